package auto

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
)

// Under a natural condition a boundary layer of width w has the norm w^1.5, which no tail shows, yet it rules the slope at
// the wall. Two levels that miss it agree with each other, but not with the condition. The last witness then gets pieces
// that reach into the layer, so that a number read there has the error that it deserves.

const (
	// wallTimes and wallPoints are the numbers of times, and of points of a face at each, at which a condition is checked.
	wallTimes, wallPoints = 4, 8
	// sharedDefect is the defect of a condition, over the levels' distance in it, above which they are taken to share it.
	sharedDefect = 2
	// Truncation leaves a defect of a few times the accuracy, and two levels may have most of that in common. A layer's is far
	// larger, or is far more alike in both. So the defect over the accuracy, times that over the distance, must exceed beyondChance.
	beyondChance = 100
)

// wall is an end of a site's axis: the lower (side 0) or the upper.
type wall struct{ site, side int }

// hiddenLayers returns the walls at which the last two levels miss a natural condition alike, and which can be graded further.
func (l *Ladder) hiddenLayers() (walls []wall) {
	if l.p.Eigen != nil || l.plan != nil || l.Fine.failed() {
		return nil
	}
	// Walls that are alike in the equations and in the data share one verdict, or the cost would go as d².
	known := map[string]bool{}
	for j, space := range l.Fine.spaces() {
		for side := 0; j > 0 && side < 2; side++ {
			at := wall{j, side}
			if !hasFaceTerms(l.p, at) || !l.axes[j].CanDeepen(space, side) {
				continue
			}
			key := fmt.Sprintf("%p %d %s", l.axes[j], side, edgesKey(l.p, j))
			if _, ok := known[key]; !ok {
				known[key] = slices.ContainsFunc(defects(l.p, at), func(defect *problem.Expr) bool { return l.sharesDefect(defect, at) })
			}
			if known[key] {
				walls = append(walls, at)
			}
		}
	}
	return walls
}

func (at wall) position(p *problem.Problem) float64 {
	return [2]float64{p.Axes[at.site].Lo, p.Axes[at.site].Hi}[at.side]
}

func hasFaceTerms(p *problem.Problem, at wall) bool {
	return slices.ContainsFunc(p.Equations, func(e *problem.Expr) bool {
		return slices.ContainsFunc(e.All(), func(term problem.Term) bool {
			return slices.ContainsFunc(term.Chain.Sites[at.site].Edges, func(e problem.Edge) bool { return e.Dirac && e.At == at.position(p) })
		})
	})
}

// edgesKey is the same for sites on which the equations have the same edges.
func edgesKey(p *problem.Problem, site int) (key string) {
	for _, equation := range p.Equations {
		for _, term := range equation.All() {
			for _, e := range term.Chain.Sites[site].Edges {
				if key += fmt.Sprintf("%.2g%v", e.Weight, []any{e.Orders, e.Outer, e.Dirac}); e.Func != nil {
					key += e.Func.Key()
				}
			}
		}
	}
	return key
}

// defects returns the formulas that the natural conditions on a wall set to zero. Each is the factor of one derivative
// of the point mass there, in one equation. Those that hold a weak derivative along the face have no values, and are left out.
func defects(p *problem.Problem, at wall) (all []*problem.Expr) {
	for _, equation := range p.Equations {
		for outer := range p.Order(at.site) {
			defect, weak := &problem.Expr{}, false
			for _, term := range equation.All() {
				term.Chain = paths(term.Chain, func(j int, e problem.Edge) bool {
					return e.Dirac == (j == at.site) && (!e.Dirac || e.At == at.position(p) && e.Outer == outer)
				})
				if term.Chain == nil {
					continue
				}
				for j, site := range term.Chain.Sites {
					for i, e := range site.Edges {
						weak = weak || j != at.site && e.Outer > 0
						site.Edges[i].Dirac, site.Edges[i].Outer = false, 0
					}
				}
				defect.Terms = append(defect.Terms, term)
			}
			if defect.Terms != nil && !weak {
				all = append(all, defect)
			}
		}
	}
	return all
}

// paths returns a copy of a chain that has only the paths all of whose edges are kept, or nil if there are none.
func paths(c *problem.Chain, keep func(site int, e problem.Edge) bool) *problem.Chain {
	out := *c
	out.Sites = slices.Clone(c.Sites)
	reached := []bool{true}
	for j, site := range c.Sites {
		next := make([]bool, site.Right)
		out.Sites[j].Edges = nil
		for _, e := range site.Edges {
			if reached[e.From] && keep(j, e) {
				out.Sites[j].Edges, next[e.To] = append(out.Sites[j].Edges, e), true
			}
		}
		reached = next
	}
	if !reached[0] {
		return nil
	}
	for j, site := range slices.Backward(out.Sites) {
		before := make([]bool, site.Left)
		out.Sites[j].Edges = slices.DeleteFunc(site.Edges, func(e problem.Edge) bool {
			before[e.From] = before[e.From] || reached[e.To]
			return !reached[e.To]
		})
		reached = before
	}
	return &out
}

// sharesDefect reports whether the fine level's defect on a wall is far above its distance from
// the coarse level's, and above what an error of its accuracy would leave in the longest wave.
func (l *Ladder) sharesDefect(defect *problem.Expr, at wall) bool {
	p, random := l.p, rand.New(rand.NewPCG(0, 0))
	inside, time := linalg.New(wallTimes*wallPoints, len(p.Axes)), p.Axes[0]
	for i := range inside.Rows {
		inside.Set(i, 0, time.Hi-(time.Hi-time.Lo)*float64(i%wallTimes)/wallTimes)
		for j, space := range l.Fine.spaces()[1:] {
			inside.Set(i, j+1, somewhere(space, random))
		}
	}
	onWall := inside.Clone()
	for i := range onWall.Rows {
		onWall.Set(i, at.site, at.position(p))
	}
	values := func(level *Level, formula *problem.Expr, points linalg.Matrix) []linalg.Scaled {
		s := &solution.Solution{Timed: p.Timed, States: []solution.State{{Fields: level.States[0]}}}
		return s.Evaluator(solution.Quantity{Parts: []*problem.Expr{formula}}).Values(points)
	}
	var size, distance, scale linalg.Scaled
	coarse := values(l.Coarse, defect, onWall)
	for i, v := range values(l.Fine, defect, onWall) {
		size, distance = size.Hypot(v), distance.Hypot(v.Add(coarse[i].Times(-1)))
	}
	if !(size.Over(distance) > sharedDefect) {
		return false
	}
	axis := p.Axes[at.site]
	for _, v := range values(l.Fine, onWave(defect, at.site, math.Pi/(axis.Hi-axis.Lo)), inside) {
		scale = scale.Hypot(v)
	}
	excess := size.Over(scale) / max(l.Fine.Accuracy, noiseFloors*l.floor())
	return excess > 1 && excess*size.Over(distance) > beyondChance
}

// onWave returns a formula with a wavenumber in the place of each derivative along a site.
func onWave(e *problem.Expr, site int, wavenumber float64) *problem.Expr {
	out := &problem.Expr{}
	for _, term := range e.Terms {
		term.Chain = paths(term.Chain, func(int, problem.Edge) bool { return true })
		edges := term.Chain.Sites[site].Edges
		for i, edge := range edges {
			for _, order := range edge.Orders {
				edges[i].Weight *= math.Pow(wavenumber, float64(order))
			}
			edges[i].Orders = make([]int, len(edge.Orders))
		}
		out.Terms = append(out.Terms, term)
	}
	return out
}

// somewhere returns a random point of an axis. On the whole line it is one at which the first function is large.
func somewhere(space basis.Space, random *rand.Rand) float64 {
	if h, ok := space.(basis.Hermite); ok {
		return h.Centre + h.Scale*random.NormFloat64()
	}
	d := space.Domain()
	return d.Lo + (d.Hi-d.Lo)*random.Float64()
}
