// Package nodal evaluates the parts of a formula that are not separable or not
// linear. They are formed at quadrature nodes and tested against the spaces.
//
//   - [Terms] gives nonlinear terms and their Jacobians on trains. Products are
//     de-aliased exactly, and rounded without being written out (randomised rounding:
//     Al Daas et al., SIAM J. Sci. Comput. 45, 2023). Other functions of an unknown
//     come from the Lanczos process (Druskin and Knizhnerman 1989).
//   - [Dense] does the same on whole arrays, in few dimensions.
//   - [Project] and [Operator] take data and coefficients. A function of a sum or of a
//     maximum has a train whose bond is the partial sum or maximum. The rest is left to TT-cross.
//   - [Mean] reduces a formula to a number.
//
// docs/data.md has the formulas.
package nodal

import (
	"fmt"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Axes has a space for each site, time first. Rounding is in L2 of the axes'
// measures times the product of the Weights. The list, or an entry, may be nil for 1.
type Axes struct {
	Spaces  []basis.Space
	Weights []basis.Func
	// Tail is the probability in each tail of a normal law over which Terms are held constant. See heldRule.
	Tail float64
}

func (a Axes) weight(site int) basis.Func {
	if site < len(a.Weights) {
		return a.Weights[site]
	}
	return nil
}

func (a Axes) sizes() []int {
	sizes := make([]int, len(a.Spaces))
	for j, s := range a.Spaces {
		sizes[j] = s.Size()
	}
	return sizes
}

// RankError says that no train of moderate rank holds a formula to the accuracy asked for.
type RankError struct {
	// Text quotes the formula.
	Text string
	// Rank is that of the best train found, and Reached its relative error.
	Rank    int
	Reached float64
}

func (e *RankError) Error() string {
	return fmt.Sprintf("%s has no form of low rank: at TT rank %d its relative error is still %.1g", e.Text, e.Rank, e.Reached)
}

// badFunction names the site of a function that has no quadrature.
func badFunction(site int, err error) error {
	name := "t"
	if site > 0 {
		name = fmt.Sprintf("x[%d]", site)
	}
	return &problem.Invalid{Key: "data", Reason: fmt.Sprintf("a function of %s cannot be used: %v", name, err)}
}

// notFinite returns a train of the given shape whose entries are all NaN.
func notFinite(modes []int) *tt.Train {
	t := tt.Zero(modes)
	for j, n := range modes {
		c := tt.NewCore(1, n, 1)
		fill(c.Data, math.NaN())
		t.Set(j, c)
	}
	return t
}

func hasComposite(e *problem.Expr) bool {
	return slices.ContainsFunc(e.All(), func(t problem.Term) bool {
		return slices.ContainsFunc(t.Fields, func(f problem.Field) bool { return f.Composite != nil })
	})
}

// functionsOn returns the distinct functions that a formula has on a site.
func functionsOn(e *problem.Expr, site int) (functions []basis.Func) {
	var keys []string
	add := func(f problem.Func) {
		if f != nil && !slices.Contains(keys, f.Key()) {
			keys, functions = append(keys, f.Key()), append(functions, f)
		}
	}
	problem.Walk(e, func(t problem.Term) {
		for _, edge := range t.Chain.Sites[site].Edges {
			if !edge.Dirac {
				add(edge.Func)
			}
		}
		for _, f := range t.Fields {
			if f.Composite != nil && f.Composite.Largest != nil {
				add(f.Composite.Largest[site])
			}
		}
	})
	return functions
}

// exprOf returns the formula that is one composite.
func exprOf(c *problem.Composite, sites int) *problem.Expr {
	chain := &problem.Chain{Degree: 1, Sites: make([]problem.Site, sites)}
	for j := range chain.Sites {
		chain.Sites[j] = problem.Site{Left: 1, Right: 1, Edges: []problem.Edge{{Weight: 1, Orders: []int{0}}}}
	}
	return &problem.Expr{Terms: []problem.Term{{Fields: []problem.Field{{Composite: c}}, Chain: chain}}}
}

// edgeValue returns an edge's weight times its function.
func edgeValue(e problem.Edge, x float64) float64 {
	if e.Func == nil {
		return e.Weight
	}
	return e.Weight * e.Func.Eval(x)
}

// indexOf returns the place of an item in a list, to which it is appended if it is new.
func indexOf[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}
