package nodal

import (
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// A transfer builds the train of a chain times a function f of a ridge, from the last site to the first.
// With s the sum or maximum of the parts before site j, and psi the orthonormal functions that the cores
// from j on stand for, it holds F_j(s) = <psi, f> as a piecewise polynomial. It starts with F = f, and
//
//	G(s)[a, k] = integral of e_a(x) F_{j+1}(s + g_j(x))[k]
//
// has an SVD over the likely values of s, whose right factor is core j and whose left factor is F_j.
// With a chain, F has a block for each of its states. Each integral smooths F, so that kinks
// cost something only on the last few sites, and the work is linear in the dimension.
type transfer struct {
	ctx   context.Context
	w     *linalg.Work
	chain *problem.Chain
	ridge ridge
	sites []*quadrature
	// laws has those of s before each site, and at the end. steps has each part's own.
	laws  []laws
	steps []law
	// sizes has the norm of what lies to the left of each state of each bond. F is held times that.
	sizes [][]linalg.Scaled
}

func newTransfer(ctx context.Context, w *linalg.Work, chain *problem.Chain, r ridge, sites []*quadrature, weighted bool) *transfer {
	t := &transfer{ctx: ctx, w: w, chain: chain, ridge: r, sites: sites, sizes: [][]linalg.Scaled{{linalg.NewScaled(1, chain.Exp)}}}
	variances := map[*quadrature]float64{}
	variance, start := 0.0, 0.0
	for _, q := range sites {
		variance += cached(variances, q, func() float64 { _, _, own := moments(q.plain); return own })
		if r.largest {
			start = min(start, q.lo)
		}
	}
	rates := ratesFor(math.Sqrt(variance))
	now := laws{lawOf([]atom{{start, 1}}, start, start, rates)}
	if weighted {
		now = append(now, now[0])
	}
	known := map[*quadrature]laws{}
	for j, q := range sites {
		own := cached(known, q, func() (own laws) {
			for _, atoms := range [][]atom{q.plain, q.weighted}[:len(now)] {
				own = append(own, lawOf(atoms, q.lo, q.hi, rates))
			}
			return own
		})
		t.laws, t.steps, now = append(t.laws, now), append(t.steps, own[0]), slices.Clone(now)
		for i := range now {
			if now[i] = t.laws[j][i].plus(own[i]); t.takesMaximum(j) {
				now[i] = t.laws[j][i].max(own[i])
			}
		}
		squares := make([]linalg.Scaled, chain.Sites[j].Right)
		for _, e := range chain.Sites[j].Edges {
			size := t.sizes[j][e.From].Times(e.Weight * q.norms[slices.Index(q.kinds, kindOf(e))])
			squares[e.To] = squares[e.To].Add(size.Mul(size))
		}
		for i, square := range squares {
			squares[i] = square.Sqrt()
		}
		t.sizes = append(t.sizes, squares)
	}
	t.laws = append(t.laws, now)
	return t
}

func (t *transfer) takesMaximum(site int) bool {
	return t.ridge.largest && len(t.ridge.parts[site]) > 0
}

// aboveNoise is the ratio of what an SVD drops to the error of one panel, of which there are about ten.
const aboveNoise = 4

// A stage is F on one bond.
type stage struct {
	piecewise
	// rank is the length of each state's block.
	rank int
	// norm is the weighted size of F.
	norm float64
	// features are places where F is rough or thin.
	features []basis.Feature
}

// cuts returns where the panels of a bond start from.
func (t *transfer) cuts(bond int, features []basis.Feature) []float64 {
	var cuts []float64
	first := t.laws[bond][0]
	for _, l := range t.laws[bond] {
		if cuts == nil || math.Abs(l.mean-first.mean) > 2*math.Sqrt(first.variance) {
			cuts = append(cuts, l.cuts()...)
		}
	}
	for _, f := range features {
		// The first panels see whatever is wider than a tenth of a deviation.
		if f.Width < math.Sqrt(first.variance)/10 {
			cuts = append(cuts, around(f.At, f.Width)...)
		}
	}
	return cutsWithin(first.lo, first.hi, cuts)
}

// first returns f itself as the stage of the last bond, and the estimate of its error.
func (t *transfer) first(f profile, tolerance float64) (s stage, slack float64, err error) {
	end := t.laws[len(t.sites)]
	s.rank, s.features = 1, f.features(end[0].lo, end[0].hi)
	for i, feature := range s.features {
		// A kink or jump gets a panel so narrow that its error is within the tolerance.
		if deviation := math.Sqrt(end[0].variance); feature.Kind == basis.Kink {
			s.features[i].Width = deviation * math.Sqrt(tolerance) / 2
		} else if feature.Kind != basis.Thin {
			s.features[i].Width = deviation * tolerance / 2
		}
	}
	s.piecewise, s.norm, slack, err = sampling{cols: 1, weight: end.weight, norm: linalg.Norm, sample: func(p *panel) error {
		nodes, _ := interpolation()
		for i, node := range nodes {
			x := p.node(node)
			if v := f.eval(x); linalg.Finite(v) {
				p.values.Data[i] = v
			} else if beside := f.eval(p.node(node * inset)); linalg.Finite(beside) { // a lone point, as in sin(s)/s
				p.values.Data[i] = beside
			} else if end.root(x, p.lo, p.hi) > max(tolerance, math.Sqrt(finest)) && i > 0 && i < len(nodes)-1 {
				return &basis.FunctionError{Fault: basis.NotFinite, X: x}
			}
		}
		return nil
	}}.refine(t.w, t.cuts(len(t.sites), s.features), tolerance)
	return s, slack, err
}

// train returns the cores, and an estimate of their relative error, which is some times the tolerance of each site.
func (t *transfer) train(f profile, tolerance float64) (approximation, error) {
	s, slack, err := t.first(f, tolerance)
	out := tt.Blank(len(t.sites), 0)
	for j := len(t.sites) - 1; j >= 0 && err == nil; j-- {
		var own float64
		var c tt.Core
		if s, c, own, err = t.step(j, s, tolerance); err == nil {
			out.Set(j, c)
			slack = math.Hypot(slack, own)
		}
	}
	if err != nil {
		return approximation{}, err
	}
	// On the first bond s has one value, and F is the norm.
	norm := s.piecewise[0].coef.Data[0]
	out = out.Times(t.sizes[len(t.sites)][0].Times(norm))
	if norm != 0 {
		slack /= math.Abs(norm)
	}
	for _, q := range t.sites {
		slack = math.Hypot(slack, q.slack)
	}
	return approximation{out, slack}, nil
}

// step returns the stage before a site, the site's core, and the absolute error that it adds.
func (t *transfer) step(site int, next stage, tolerance float64) (s stage, core tt.Core, slack float64, err error) {
	w, q, left := t.w, t.sites[site], t.chain.Sites[site].Left
	defer w.Release(w.Mark())
	in := t.integrator(site, next, tolerance)
	block := q.modes * next.rank
	// measured returns some blocks in the orthonormal coordinates of the weighted norm.
	measured := func(values []float64) linalg.Matrix {
		blocks := tt.Core{Left: len(values) / block, Modes: q.modes, Right: next.rank, Data: values}
		return measuredCore(w, blocks, q.target).Wide()
	}
	s.features = slices.Clone(next.features)
	for i, f := range s.features {
		if !t.ridge.largest {
			s.features[i].At, s.features[i].Width = f.At-t.steps[site].mean, math.Hypot(f.Width, math.Sqrt(t.steps[site].variance))
		}
	}
	s.piecewise, s.norm, slack, err = sampling{
		cols: left * block, weight: t.laws[site].weight,
		norm: func(value []float64) float64 { return linalg.Norm(measured(value).Data) },
		sample: func(p *panel) error {
			in.sample(p)
			return w.Poll(t.ctx)
		},
	}.refine(w, t.cuts(site, s.features), tolerance)
	if err != nil {
		return s, core, 0, err
	}
	// The rows of the SVD are (node, state), each times the root of its probability.
	nodes, _ := interpolation()
	all := linalg.Matrix{Cols: block}
	for _, p := range s.piecewise {
		for i, node := range nodes {
			root := t.laws[site].root(p.node(node), p.node((node+nodes[max(i-1, 0)])/2), p.node((node+nodes[min(i+1, panelNodes-1)])/2))
			if p.lo == p.hi {
				root = 1 / math.Sqrt(panelNodes)
			}
			if linalg.Scale(root, p.values.Row(i)); root*p.size > tolerance*s.norm/panelNodes || all.Rows == 0 {
				all.Rows, all.Data = all.Rows+left, append(all.Data, p.values.Row(i)...)
			}
		}
	}
	weighed := measured(all.Data)
	norm := linalg.Norm(weighed.Data)
	// The panels' errors must not pass for part of F. They would raise the rank, by functions
	// whose L2 norm is small and whose powers are huge.
	u, rest, dropped := tt.Accuracy{}.Split(w, weighed, max(aboveNoise*tolerance, tt.Noise)*norm)
	// With weighed = U S V', the core is U' all / S, and F is the measured G times V.
	s.rank, core = u.Cols, tt.Core{Left: u.Cols, Modes: q.modes, Right: next.rank, Data: w.TMul(u, all).Data}
	for k, size := range tt.SingularRows(rest) {
		if size > 0 {
			linalg.Scale(1/size, core.Wide().Row(k))
		}
	}
	for _, p := range s.piecewise {
		p.coef, p.values = w.MulT(measured(p.coef.Data), rest).Shaped(panelNodes, left*s.rank), linalg.Matrix{}
	}
	return s, core, math.Hypot(slack, dropped), nil
}
