package galerkin

import (
	"context"
	"fmt"
	"slices"

	"tsmpi/basis"
	"tsmpi/solver/internal/nodal"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Formulas that are not separable are evaluated at quadrature nodes, which is dear.
// So what does not depend on time is made once, with one mode there.

// nodalAxes returns the spaces with the weights of the norm.
func (a *assembler) nodalAxes(spaces []basis.Space) nodal.Axes {
	axes := nodal.Axes{Spaces: spaces, Weights: make([]basis.Func, len(spaces))}
	for j, weight := range a.weights {
		if weight != nil {
			axes.Weights[j] = weight
		}
	}
	return axes
}

// Autonomous reports whether a term has no function of time.
func Autonomous(term problem.Term) bool {
	autonomous := true
	problem.Walk(&problem.Expr{Terms: []problem.Term{term}}, func(t problem.Term) {
		timed := slices.ContainsFunc(t.Chain.Sites[0].Edges, func(e problem.Edge) bool { return e.Func != nil }) ||
			slices.ContainsFunc(t.Fields, func(f problem.Field) bool {
				return f.Composite != nil && f.Composite.Largest != nil && f.Composite.Largest[0] != nil
			})
		autonomous = autonomous && !timed
	})
	return autonomous
}

// takesRate reports whether a term has a time derivative.
func takesRate(term problem.Term) (found bool) {
	problem.Walk(&problem.Expr{Terms: []problem.Term{term}}, func(t problem.Term) { found = found || t.Chain.Order(0) > 0 })
	return found
}

func atInstant(spaces []basis.Space) []basis.Space {
	return append([]basis.Space{Instant()}, spaces[1:]...)
}

// compositeData is data for terms that have composites. The terms are projected together, since they may cancel.
func (a *assembler) compositeData(ctx context.Context, e *problem.Expr, spaces []basis.Space) (*tt.Train, error) {
	key, on := "", spaces
	if !slices.ContainsFunc(e.Terms, func(t problem.Term) bool { return !Autonomous(t) }) {
		key, on = fmt.Sprint(e.Terms), atInstant(spaces)
	}
	t := a.composites[key].data
	if t == nil {
		var slack float64
		var err error
		if t, slack, err = nodal.Project(ctx, a.w, e, a.nodalAxes(on), tt.Accuracy{Relative: a.accuracy}); err != nil {
			return nil, err
		}
		a.dataError = max(a.dataError, slack)
		if key != "" {
			a.composites[key] = composite{data: t, terms: e.Terms}
		}
	}
	return t.Resized(Sizes(spaces)), nil
}

// compositeOperator is operator for a term that has composites.
func (a *assembler) compositeOperator(ctx context.Context, term problem.Term, spaces []basis.Space) (tt.Operator, error) {
	if !Autonomous(term) || takesRate(term) {
		op, slack, err := nodal.Operator(ctx, a.w, term, a.nodalAxes(spaces), a.coefficientAccuracy(spaces))
		a.dataError = max(a.dataError, slack)
		return op, err
	}
	key := fmt.Sprint(term)
	for _, s := range spaces[1:] {
		// Equations with unlike conditions have unlike forms on pieces.
		if pieces, ok := s.(*basis.Piecewise); ok {
			key += pieces.Key()
		}
	}
	if a.composites[key].op == nil {
		op, slack, err := nodal.Operator(ctx, a.w, term, a.nodalAxes(atInstant(spaces)), a.coefficientAccuracy(spaces))
		if err != nil || op == nil {
			return nil, err
		}
		// With one mode, each block in time is a number.
		for i, b := range op[0].Blocks {
			if b.Matrix != nil {
				op[0].Blocks[i] = tt.Block{From: b.From, To: b.To, Weight: b.Weight * b.Matrix.Data[0]}
			}
		}
		a.dataError, a.composites[key] = max(a.dataError, slack), composite{op: op, terms: []problem.Term{term}}
	}
	return a.composites[key].op, nil
}

// coefficientAccuracy returns the accuracy of a coefficient. With only one or two bonds its singular values are far apart,
// so that two levels cut it at the same rank and share that error. There a higher rank costs little.
func (a *assembler) coefficientAccuracy(spaces []basis.Space) tt.Accuracy {
	const fewSites, margin = 4, 30
	if len(spaces) > fewSites {
		return tt.Accuracy{Relative: a.accuracy}
	}
	return tt.Accuracy{Relative: max(a.accuracy/margin, tt.Noise)}
}

// composite is what was made of some terms. It is filed under their addresses, which holding them keeps unique.
type composite struct {
	terms []problem.Term
	data  *tt.Train
	op    tt.Operator
}
