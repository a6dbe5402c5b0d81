package nodal

import (
	"context"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// An evaluation computes formulas on a mesh, at one set of unknowns.
type evaluation struct {
	*mesh
	ctx      context.Context
	w        *linalg.Work
	unknowns []*tt.Train
	// inner is the accuracy of intermediate results.
	inner tt.Accuracy
	// slack is the largest estimated error of a composite so far.
	slack float64
	// hidden is the height of what a composite may hide between the nodes. Those of unknowns count only if wary is set.
	hidden float64
	wary   bool
	// largest is the largest norm of a tested term so far.
	largest linalg.Scaled
	// These keep what several terms share.
	values     map[[2]int]*tt.Train
	products   map[[2]*tt.Train]*tt.Train
	arguments  map[*problem.Expr]*tt.Train
	composites map[*problem.Composite]*tt.Train
}

// finest is the least relative accuracy that rounding errors let a product reach.
const finest = 1e-14

func (m *mesh) newEvaluation(ctx context.Context, w *linalg.Work, unknowns []*tt.Train, inner tt.Accuracy) *evaluation {
	return &evaluation{
		mesh: m, ctx: ctx, w: w, unknowns: unknowns, inner: tt.Accuracy{Relative: max(inner.Relative, finest), MaxRank: inner.MaxRank},
		values: map[[2]int]*tt.Train{}, products: map[[2]*tt.Train]*tt.Train{},
		arguments: map[*problem.Expr]*tt.Train{}, composites: map[*problem.Composite]*tt.Train{},
	}
}

func (e *evaluation) round(p product, targets []target, accuracy tt.Accuracy) (*tt.Train, error) {
	return round(e.ctx, e.w, p, targets, accuracy, p.guess())
}

// rounded rounds a function at the nodes.
func (e *evaluation) rounded(t *tt.Train, accuracy tt.Accuracy) (*tt.Train, error) {
	return e.round(product{factors: []factor{plain(t)}}, e.atNodes, accuracy)
}

// unknown returns an unknown at the nodes, with the order-th derivative in every core.
func (e *evaluation) unknown(k, order int) *tt.Train {
	return cached(e.values, [2]int{k, order}, func() *tt.Train {
		t := e.unknowns[k].Copy()
		for j, c := range t.Cores() {
			t.Set(j, c.Mapped(e.w, e.grids[j].table(e.w, order)))
		}
		return t
	})
}

// term returns a term under the targets of its role.
func (e *evaluation) term(term problem.Term, r role, accuracy tt.Accuracy) (*tt.Train, error) {
	t, err := e.table(e.w, term.Chain, r)
	if err != nil {
		return nil, err
	}
	p, err := e.product(term, t)
	if err != nil {
		return nil, err
	}
	if r == slope && !t.oneChannel() && accuracy.MaxRank > 0 {
		// The SVD of the coefficient of a sum of derivatives keeps one derivative in each product. A sketch that misses
		// as much as the limit drops mixes them, and products of many derivatives can swamp the operator's high modes.
		return rounding{e.ctx, e.w, p, t.targets}.from(min(p.guess()*term.Chain.Width(), slopeRoom*accuracy.MaxRank), accuracy)
	}
	return e.round(p, t.targets, accuracy)
}

// slopeRoom is how many times its limit on the rank the sketch of such a coefficient may be.
const slopeRoom = 4

// product returns a term as a product of few factors. The cost of rounding one grows as
// the product of their TT ranks, so those that are not differentiated are multiplied in pairs first.
func (e *evaluation) product(term problem.Term, t *table) (p product, err error) {
	p.chain = t
	var plains []*tt.Train
	for slot, f := range term.Fields {
		switch {
		case slot == 0 && t.role == slope:
		case f.Composite != nil:
			value, err := e.composite(f.Composite)
			if err != nil {
				return p, err
			}
			plains = append(plains, value)
		case t.orders[slot] == 0:
			plains = append(plains, e.unknown(f.Unknown, 0))
		default:
			differentiated := factor{slot: slot}
			for order := range t.orders[slot] + 1 {
				differentiated.derivatives = append(differentiated.derivatives, e.unknown(f.Unknown, order))
			}
			p.factors = append(p.factors, differentiated)
		}
	}
	// A sum of derivatives, as in u * sum(i, dx(u, i)), mostly has a far lower rank than its chain gives it.
	if len(p.factors) > 0 && len(plains) > 0 && t.oneChannel() && term.Chain.Width()*len(p.factors) > 1 {
		sum, err := e.round(p, e.atNodes, e.inner)
		if err != nil {
			return p, err
		}
		p = product{factors: []factor{plain(sum)}}
	}
	for len(plains) > 1 && len(plains)+len(p.factors) > 2 {
		pair := [2]*tt.Train(plains)
		if e.products[pair] == nil {
			if e.products[pair], err = e.round(product{factors: []factor{plain(pair[0]), plain(pair[1])}}, e.atNodes, e.inner); err != nil {
				return p, err
			}
		}
		plains = append(plains[2:], e.products[pair])
	}
	for _, value := range plains {
		p.factors = append(p.factors, plain(value))
	}
	return p, nil
}

// sum returns a formula in a role whose terms all have the same modes.
func (e *evaluation) sum(expr *problem.Expr, r role, accuracy tt.Accuracy) (total *tt.Train, err error) {
	modes, targets := e.points(), e.atNodes
	if r == tested {
		modes = e.axes.sizes()
		if targets, err = e.coefficientTargets(e.w); err != nil {
			return nil, err
		}
	}
	var parts []*tt.Train
	each := shared(accuracy, len(expr.All()))
	for _, term := range expr.All() {
		part, err := e.term(term, r, each)
		if err != nil {
			return nil, err
		}
		if r == tested {
			e.largest = e.largest.Max(normOfRounded(e.w, part, targets))
		}
		parts = append(parts, part)
	}
	return added(e.ctx, e.w, parts, modes, targets, each)
}

// shared returns the accuracy of each of several terms and of their sum, whose errors add in squares.
func shared(accuracy tt.Accuracy, terms int) tt.Accuracy {
	if terms > 1 {
		share := 1 / math.Sqrt(float64(terms+1))
		accuracy.Relative, accuracy.Absolute = accuracy.Relative*share, accuracy.Absolute.Times(share)
	}
	return accuracy
}

// added returns the rounded sum of trains that are rounded already.
func added(ctx context.Context, w *linalg.Work, parts []*tt.Train, modes []int, targets []target, accuracy tt.Accuracy) (*tt.Train, error) {
	switch len(parts) {
	case 0:
		return tt.Zero(modes), nil
	case 1:
		return parts[0], nil
	}
	widest := slices.MaxFunc(parts, func(a, b *tt.Train) int { return a.Rank() - b.Rank() }).Rank()
	return round(ctx, w, product{factors: []factor{plain(tt.Sum(parts...))}}, targets, accuracy, widest+widest/2)
}
