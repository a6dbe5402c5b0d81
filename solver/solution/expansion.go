package solution

import (
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// expansion is a formula as one train of its values at nodes, times the roots of
// their weights. Its Euclidean norm is the L2 norm over the free sites.
type expansion struct {
	train *tt.Train
	// roots[j] is the constant function 1 on a free site, and nil on any other.
	roots [][]float64
}

// expand returns the expansion of a formula. It is exact if the formula is linear in the unknowns.
func (r *reducer) expand(m member, e *problem.Expr, g region) (expansion, error) {
	m, err := r.operands(m, e, g.pins[0])
	if err != nil {
		return expansion{}, err
	}
	terms, rest := split(e, 1)
	if rest != nil {
		if m, terms, err = r.withProjected(m, terms, rest, g); err != nil {
			return expansion{}, err
		}
	}
	x, trains := expansion{roots: make([][]float64, r.Dim()+1)}, make([]*tt.Train, len(terms))
	for i, term := range terms {
		trains[i] = tt.Blank(r.Dim()+1, exponent(m, term))
		for _, field := range term.Fields {
			trains[i].In(m[field.Unknown].Train.Store())
		}
	}
	modes := make([]int, r.Dim()+1)
	for j := range modes {
		var spaces []basis.Space
		var edges []problem.Edge
		for _, slab := range m {
			spaces = append(spaces, slab.Spaces[j])
		}
		for _, term := range terms {
			edges = append(edges, term.Chain.Sites[j].Edges...)
		}
		n, err := r.nodesOf(g, j, true, spaces, edges)
		if err != nil {
			return expansion{}, err
		}
		weights := roots(n.weights)
		if modes[j] = len(weights); g.free(j) {
			x.roots[j] = weights
		}
		for i, term := range terms {
			trains[i].Set(j, r.termCore(m, term, j, n, weights))
		}
	}
	for i, t := range trains {
		trains[i] = tt.RightOrthogonal(r.w, t)
	}
	x.train = tt.RightOrthogonal(r.w, tt.Sum(append(trains, tt.Zero(modes))...))
	return x, r.w.Poll(r.ctx)
}

// termCore returns one core of a term of degree up to one. Its states are the chain's times the field's.
func (r *reducer) termCore(m member, term problem.Term, j int, n *nodes, weights []float64) tt.Core {
	site, left, right := term.Chain.Sites[j], 1, 1
	for _, field := range term.Fields {
		left, right = m[field.Unknown].Train.Shape(j).Left, m[field.Unknown].Train.Shape(j).Right
	}
	core := tt.NewCore(site.Left*left, len(weights), site.Right*right)
	for _, edge := range site.Edges {
		factor, at, table := lastFactor(m, term, edge, j, n)
		core.AddBlock(edge.From*left, edge.To*right, 1, factor.MappedCore(r.w, at, weighted(table, n.times(weights, edge))))
	}
	return core
}

// norm returns the Euclidean norm.
func (x expansion) norm() linalg.Scaled {
	return linalg.NewScaled(linalg.Norm(x.train.Core(0).Data), x.train.Exp)
}

// withoutMean returns a core less its mean over the nodes, and that mean, given the constant function.
func withoutMean(w *linalg.Work, c tt.Core, constant []float64) (varying, mean tt.Core) {
	mean = c.Mapped(w, rowOf(constant))
	varying = mean.Mapped(w, linalg.Matrix{Rows: c.Modes, Cols: 1, Data: constant})
	linalg.Scale(-1, varying.Data)
	linalg.Axpy(1, c.Data, varying.Data)
	return varying, mean
}

// centred returns the expansion less its mean over the free sites, as a sum of
// orthogonal terms: constant up to a site, and varying along it. So a large mean costs it no digits.
func (x expansion) centred(w *linalg.Work) expansion {
	out := x.train.Copy()
	last := out.Sites() - 1
	for j, c := range x.train.Cores() {
		// The first states have varied already, and the others have been constant so far.
		core := tt.NewCore(2*c.Left, c.Modes, 2*c.Right)
		core.AddBlock(0, 0, 1, c)
		core.AddBlock(c.Left, c.Right, 1, c)
		if x.roots[j] != nil {
			varying, _ := withoutMean(w, c, x.roots[j])
			core.AddBlock(c.Left, 0, 1, varying)
			core.AddBlock(c.Left, c.Right, -1, varying)
		}
		if j == 0 {
			core = core.Band(1, 2)
		}
		if j == last {
			core = tt.Core{Left: core.Left, Modes: core.Modes, Right: 1, Data: core.Tall().Resized(core.Left*core.Modes, 1).Data}
		}
		out.Set(j, core)
	}
	return expansion{tt.RightOrthogonal(w, out), x.roots}
}

// deviation returns the standard deviation over the free sites, at each combination of kept points.
func (r *reducer) deviation(m member, e *problem.Expr, g region) ([]linalg.Scaled, error) {
	x, err := r.expand(m, e, g)
	if err != nil {
		return nil, err
	}
	if x = x.centred(r.w); len(g.kept) == 0 {
		return []linalg.Scaled{x.norm()}, nil
	}
	values, err := contract(r.w, x.train.Sites(), g.lastKept(x.train.Sites()), func(j int) (rung, error) {
		c := x.train.Core(j)
		return rung{1, 1, []leg{{first: c, last: c}}, g.kept[j] != nil}, r.w.Poll(r.ctx)
	})
	for i, v := range values {
		values[i] = v.Sqrt()
		values[i].Exp += x.train.Exp
	}
	return values, err
}

// largestRMS returns the largest root mean square of a quantity at some times. On the whole line
// the mean is over the length that holds the quantity: 1/∫ρ², with ρ the marginal density of its square.
func (r *reducer) largestRMS(q Quantity, m member, times []float64) (largest linalg.Scaled, err error) {
	m = m.underLaws(r.w)
	for _, t := range times {
		var sum linalg.Scaled
		for _, part := range q.Parts {
			x, err := r.forSize(part).expand(m, part, region{pins: map[int]float64{0: t}})
			if err != nil {
				return largest, err
			}
			sum = sum.Hypot(x.norm().Mul(r.concentration(x).Sqrt()))
		}
		largest = largest.Max(sum)
	}
	return largest, nil
}

// concentration returns the product of ∫ρ² over the free whole-line axes.
func (r *reducer) concentration(x expansion) linalg.Scaled {
	product := linalg.NewScaled(1, 0)
	onLine := func(j int) bool { return x.roots[j] != nil && r.Span(j).Kind == basis.Line }
	if _, bounded := r.volume(region{}); bounded || x.norm().Frac == 0 {
		return product
	}
	tt.Centred(r.w, x.train, func(j int, c tt.Core, _ int) {
		if onLine(j) {
			sum, norm := 0.0, linalg.Norm(c.Data)
			for i, v := range modeNorms(c) {
				if x.roots[j][i] > 0 {
					density := v * v / (norm * norm * x.roots[j][i])
					sum += density * density
				}
			}
			product = product.Times(sum)
		}
	})
	return product
}

// magnitude returns a lower bound on the mean over kept points of the integral of a formula's absolute
// value, which is exact for a product. It integrates against a product of signs, chosen site by site.
// The RMS would not do: for a density in 50 dimensions it overstates the mass by 14 digits.
func (r *reducer) magnitude(x expansion, g region) linalg.Scaled {
	state, exp := linalg.Identity(1), x.train.Exp
	for j := range x.train.Sites() {
		rows := x.train.FromLeft(r.w, j, state).Tall()
		_, _, directions := r.w.SVD(rows)
		signs := slices.Repeat([]float64{1 / float64(rows.Rows)}, rows.Rows)
		if g.free(j) {
			copy(signs, x.roots[j])
		}
		for i := range signs {
			signs[i] = math.Copysign(signs[i], linalg.Dot(rows.Row(i), directions.Row(0)))
		}
		state = r.w.Mul(rowOf(signs), rows)
		exp += tt.Rescale(state.Data)
	}
	return linalg.NewScaled(state.Data[0], exp).Abs()
}

// integrandSize returns the size that a reduction would have if nothing cancelled in it. At a point, or
// for a deviation, that is the mean magnitude of the integrand over all the axes.
func (r *reducer) integrandSize(m member, how problem.Reducer, e *problem.Expr, g region) (linalg.Scaled, error) {
	if how == problem.At || len(g.pins) > r.Dim() {
		return r.largestRMS(Quantity{Parts: []*problem.Expr{e}}, m, []float64{g.pins[0]})
	}
	x, err := r.forSize(e).expand(m, e, g)
	if err != nil {
		return linalg.Scaled{}, err
	}
	size := r.magnitude(x, g)
	// Where the pins lie on a boundary or a node, the integrand itself vanishes.
	if len(g.pins) > 1 {
		whole := region{pins: map[int]float64{0: g.pins[0]}, kept: g.kept}
		if x, err = r.forSize(e).expand(m, e, whole); err != nil {
			return size, err
		}
		size = size.Max(r.magnitude(x, whole))
	}
	if how == problem.Integral {
		volume, _ := r.volume(g)
		size = size.Mul(volume)
	}
	return size, nil
}
