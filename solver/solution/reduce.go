package solution

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// reducer integrates formulas over some of the axes. It keeps the nodes that it has met, so it serves only one grid.
type reducer struct {
	*Solution
	ctx context.Context
	w   *linalg.Work
	// rules has the quadratures, pins the nodes of each pinned coordinate, and kept those of each kept site.
	rules map[string]*nodes
	pins  map[float64]*nodes
	kept  map[int]*nodes
	// doubt is the multiple of its own error estimate that an inexact integral is moved by.
	// It is 1 for the copies of a witness, and so that error joins the others.
	doubt float64
	// sizing is set while only the scale of a number is sought, which needs few digits.
	sizing bool
}

// forSize returns a reducer for the scale of a formula. Only a polynomial is rounded coarsely: 1/u would not bear it.
func (r *reducer) forSize(e *problem.Expr) *reducer {
	_, composite := split(e, math.MaxInt)
	sizer := *r
	sizer.sizing = composite == nil
	return &sizer
}

// SharedBy returns the solution with its reductions done by a team, and counted. All processes must then ask for the same ones.
func (s *Solution) SharedBy(w *linalg.Work) *Solution {
	out := *s
	out.work = w
	return &out
}

func (s *Solution) newReducer(ctx context.Context) *reducer {
	return &reducer{Solution: s, ctx: ctx, w: cmp.Or(s.work, new(linalg.Work)), rules: map[string]*nodes{}, pins: map[float64]*nodes{}, kept: map[int]*nodes{}}
}

// each returns the result of do for each member of an ensemble.
func (r *reducer) each(e ensemble, do func(member) ([]linalg.Scaled, error)) (out readings, err error) {
	defer func() { r.doubt = 0 }()
	out = readings{make([][]linalg.Scaled, e.size), e.tail}
	for i := 0; i < e.size && err == nil; i++ {
		r.doubt = float64(flag(i >= firstCopy))
		out.values[i], err = do(e.member(i))
	}
	return out, err
}

// moment names an ensemble.
type moment struct {
	time     float64
	snapshot bool
}

// around returns the ensemble in which formulas are read at time t.
func (r *reducer) around(t float64, formulas ...*problem.Expr) (ensemble, error) {
	when := moment{t, (t == r.Start() || t == r.End()) && !differentiatesInTime(formulas...)}
	if known, ok := r.ensembles[when]; ok {
		return known, nil
	}
	e, err := r.ensemble(r.ctx, r.w, t, when.snapshot)
	if err == nil && r.ensembles != nil {
		r.ensembles[when] = e
	}
	return e, err
}

// reduce returns a formula reduced over the free sites, at each combination of kept points.
func (r *reducer) reduce(m member, how problem.Reducer, e *problem.Expr, g region) ([]linalg.Scaled, error) {
	volume, bounded := r.volume(g)
	switch {
	case !bounded && how != problem.Integral:
		return nil, outside("a %s over the whole line is not defined: take an integral, or pin the axes with basis = \"hermite\"", how)
	case r.pointwise(g) && how == problem.Std:
		return make([]linalg.Scaled, g.size()), nil
	case len(g.pins) > r.Dim() && !isLinearTrain(m, e):
		return r.atPoint(m, e, g), nil
	case how == problem.Std && hasDelta(e):
		return nil, outside("a delta has no standard deviation: take at(...) in its place")
	case how == problem.Std:
		return r.deviation(m, e, g)
	}
	values, err := r.integral(m, e, g)
	for i := 0; i < len(values) && how == problem.Integral; i++ {
		values[i] = values[i].Mul(volume)
	}
	return values, err
}

// volume returns the product of the lengths of the free axes that have no law. The whole
// line counts as 1, as its measure is dx already, and makes the region unbounded.
func (s *Solution) volume(g region) (volume linalg.Scaled, bounded bool) {
	volume, bounded = linalg.NewScaled(1, 0), true
	for j := 1; j <= s.Dim(); j++ {
		switch span := s.Span(j); {
		case !g.free(j) || span.Law:
		case span.Kind == basis.Line:
			bounded = false
		default:
			volume = volume.Times(span.Hi - span.Lo)
		}
	}
	return volume, bounded
}

// isLinearTrain reports whether a formula is linear in trains, so that at one point a contraction needs no networks.
func isLinearTrain(m member, e *problem.Expr) bool {
	_, rest := split(e, 1)
	return rest == nil && !slices.ContainsFunc(m, func(s Slab) bool { return s.rank() > 0 })
}

func (r *reducer) atPoint(m member, e *problem.Expr, g region) []linalg.Scaled {
	point, b := linalg.New(1, r.Dim()+1), new(batch)
	for j, x := range g.pins {
		point.Data[j] = x
	}
	b.reset(point, []int{0})
	return b.formula(e, networks(m))
}

// operands returns each slab as one train. Unless the formula differentiates in time, it is at time t alone.
func (r *reducer) operands(m member, e *problem.Expr, t float64) (out member, err error) {
	for _, slab := range m {
		if !differentiatesInTime(e) {
			slab = Field{slab}.At(t)
		}
		whole, err := slab.Whole(r.ctx, r.w)
		if err != nil {
			return nil, err
		}
		out = append(out, Slab{Spaces: slab.Spaces, Train: whole})
	}
	return out, r.w.Poll(r.ctx)
}

// hasDelta reports whether a term of a formula has a point mass.
func hasDelta(e *problem.Expr) bool {
	return slices.ContainsFunc(e.All(), func(term problem.Term) bool {
		return term.Chain != nil && slices.ContainsFunc(term.Chain.Sites, func(site problem.Site) bool {
			return slices.ContainsFunc(site.Edges, func(edge problem.Edge) bool { return edge.Dirac })
		})
	})
}

// split returns the terms that are products of at most so many unknowns, and the others. Either may be nil.
func split(e *problem.Expr, degree int) (plain []problem.Term, rest *problem.Expr) {
	for _, term := range e.All() {
		switch {
		case term.Chain == nil:
		case len(term.Fields) <= degree && !slices.ContainsFunc(term.Fields, func(f problem.Field) bool { return f.Composite != nil }):
			plain = append(plain, term)
		default:
			rest = &problem.Expr{Terms: append(rest.All(), term)}
		}
	}
	return plain, rest
}

// integral integrates in the measures of the free sites. Terms up to degree two are contracted exactly.
func (r *reducer) integral(m member, e *problem.Expr, g region) ([]linalg.Scaled, error) {
	m, err := r.operands(m, e, g.pins[0])
	if err != nil {
		return nil, err
	}
	sum := make([]linalg.Scaled, g.size())
	terms, rest := split(e, 2)
	switch {
	case rest == nil:
	case hasDelta(rest):
		return nil, outside("a delta may multiply at most two factors of the unknowns: take at(...) in its place")
	case len(g.kept) == 0:
		sum[0], err = r.nodalIntegral(m, rest, g)
	default:
		m, terms, err = r.withProjected(m, terms, rest, g)
	}
	if err != nil {
		return nil, err
	}
	for _, term := range terms {
		values, err := contract(r.w, r.Dim()+1, g.lastKept(r.Dim()+1), func(site int) (rung, error) { return r.rung(m, term, g, site) })
		if err != nil {
			return nil, err
		}
		for i, v := range values {
			v.Exp += exponent(m, term)
			sum[i] = sum[i].Add(v)
		}
	}
	return sum, nil
}

// exponent returns the power of two that multiplies a term's edges and its fields' cores.
func exponent(m member, term problem.Term) int {
	exp := term.Chain.Exp
	for _, field := range term.Fields {
		exp += m[field.Unknown].Train.Exp
	}
	return exp
}

// rung returns one site of a term of degree up to two.
func (r *reducer) rung(m member, term problem.Term, g region, j int) (rung, error) {
	site := term.Chain.Sites[j]
	var spaces []basis.Space
	for _, field := range term.Fields {
		spaces = append(spaces, m[field.Unknown].Spaces[j])
	}
	if spaces == nil {
		spaces = m[0].Spaces[j : j+1]
	}
	n, err := r.nodesOf(g, j, false, spaces, site.Edges)
	if err != nil {
		return rung{}, err
	}
	out := rung{left: site.Left, right: site.Right, kept: g.kept[j] != nil}
	for _, edge := range site.Edges {
		l := leg{from: edge.From, to: edge.To}
		weights := n.times(n.weights, edge)
		last, at, table := lastFactor(m, term, edge, j, n)
		switch {
		case len(term.Fields) == 2 && g.free(j):
			// The quadrature is summed into a mass matrix first, which for the plain product in one space is the identity.
			l.first, l.last = m[term.Fields[0].Unknown].Train.Core(j), last.Core(at)
			if edge.Func != nil || edge.Dirac || edge.Weight != 1 || slices.Max(edge.Orders) > 0 || spaces[0].Key() != spaces[1].Key() {
				l.last = l.last.Mapped(r.w, r.w.TMul(n.table(spaces[0], edge.Orders[0]), weighted(table, weights)))
			}
		case len(term.Fields) == 2:
			l.first = m[term.Fields[0].Unknown].Train.Core(j).Mapped(r.w, n.table(spaces[0], edge.Orders[0]))
			l.last = last.MappedCore(r.w, at, weighted(table, weights))
		case out.kept:
			l.last, l.table = last.Core(at), weighted(table, weights)
		default:
			l.last = last.MappedCore(r.w, at, r.w.Mul(rowOf(weights), table))
		}
		out.legs = append(out.legs, l)
	}
	return out, r.w.Poll(r.ctx)
}

// lastFactor returns the train and the site that have the core of a term's last field, or of 1 if it has none, and the table of its modes at the nodes.
func lastFactor(m member, term problem.Term, edge problem.Edge, site int, n *nodes) (*tt.Train, int, linalg.Matrix) {
	last := len(term.Fields) - 1
	if last < 0 {
		return tt.New(0, asCore(ones(1, 1))), 0, ones(len(n.points), 1)
	}
	slab := m[term.Fields[last].Unknown]
	return slab.Train, site, n.table(slab.Spaces[site], edge.Orders[last])
}

// weighted returns a table with each row times its weight. It leaves the table as it is.
func weighted(table linalg.Matrix, weights []float64) linalg.Matrix {
	if slices.ContainsFunc(weights, func(v float64) bool { return v != 1 }) {
		return rowsTimes(table.Clone(), weights)
	}
	return table
}
