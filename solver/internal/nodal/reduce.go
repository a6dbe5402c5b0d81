package nodal

import (
	"context"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Mean returns the integral of a formula in the measures of the sites that are not pinned,
// and an estimate of its absolute error. For a polynomial in the unknowns the quadrature is exact.
// Otherwise it is repeated with twice the nodes, and the change counts as error.
func Mean(ctx context.Context, w *linalg.Work, expr *problem.Expr, axes Axes, unknowns []*tt.Train, pins map[int]float64, accuracy tt.Accuracy) (value, slack linalg.Scaled, err error) {
	degree := degreeOf(expr)
	value, slack, err = meanAt(ctx, w, expr, axes, unknowns, pins, accuracy, degree)
	if err != nil || !hasComposite(expr) {
		return value, slack, err
	}
	coarse := value
	value, slack, err = meanAt(ctx, w, expr, axes, unknowns, pins, accuracy, 2*degree+1)
	return value, slack.Add(value.Add(coarse.Times(-1)).Abs()), err
}

func meanAt(ctx context.Context, w *linalg.Work, expr *problem.Expr, axes Axes, unknowns []*tt.Train, pins map[int]float64, accuracy tt.Accuracy, degree int) (value, slack linalg.Scaled, err error) {
	grids, err := gridsFor(expr, axes, degree)
	if err != nil {
		return value, slack, err
	}
	for site, x := range pins {
		grids[site] = newGrid(axes.Spaces[site], nil, []float64{x})
	}
	e := newMesh(axes, grids).newEvaluation(ctx, w, unknowns, accuracy)
	e.wary = true
	for _, term := range expr.All() {
		p, err := e.product(term, newTable(term.Chain, grids, argument))
		if err != nil {
			return value, slack, err
		}
		part := integral(w, p, grids)
		value = value.Add(part)
		if len(e.products)+len(e.composites) > 0 || p.chain == nil { // something was rounded
			slack = slack.Add(part.Abs().Times(e.inner.Relative + e.slack))
		}
	}
	return value, slack.Add(linalg.NewScaled(e.hidden, 0)), nil
}

// integral returns the quadrature of a source over the grids.
func integral(w *linalg.Work, s source, grids []*grid) linalg.Scaled {
	carry, exp := linalg.Identity(1), s.exponent()
	for j, g := range grids {
		mark := w.Mark()
		carry = s.step(w, j, false, carry).combined(linalg.Matrix{Rows: len(g.weights), Cols: 1, Data: g.weights})
		exp += tt.Rescale(carry.Data)
		w.Release(mark)
	}
	return linalg.NewScaled(carry.Data[0], exp)
}
