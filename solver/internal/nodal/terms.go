package nodal

import (
	"context"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Terms is a formula, prepared for evaluation at many trains. It serves one goroutine.
// Each unknown is a train of coefficients in the spaces.
type Terms struct {
	*mesh
	expr *problem.Expr
	// slopes has the derivative with respect to each unknown, once it is needed.
	slopes      map[int][]problem.Term
	derivatives derivatives
	// dense is set if the formula is evaluated on the whole array of nodes.
	dense *Dense
}

// Prepare takes any formula, with terms of any kind.
func Prepare(expr *problem.Expr, axes Axes) (*Terms, error) {
	grids, err := gridsFor(expr, axes, degreeOf(expr))
	if err != nil {
		return nil, err
	}
	t := &Terms{mesh: newMesh(axes, grids), expr: expr, slopes: map[int][]problem.Term{}, derivatives: derivatives{}}
	if len(grids) <= 1+denseAxes && t.size() <= arrayNodes {
		t.dense = newDense([]*problem.Expr{expr}, grids[1:])
	}
	return t, nil
}

// SetTime sets the time at which the formula is read, if site 0 has one mode.
// Until then it is the middle of that site.
func (t *Terms) SetTime(time float64) {
	if t.axes.Spaces[0].Size() == 1 && t.grids[0].points[0] != time {
		t.setTime(time)
	}
}

// rough is the accuracy of an evaluation that only finds the size of the terms.
var rough = tt.Accuracy{Relative: 0.1, MaxRank: 4}

// Value returns the coefficients of the formula at the unknowns. Where the formula is not finite, neither are they.
func (t *Terms) Value(ctx context.Context, w *linalg.Work, unknowns []*tt.Train, accuracy tt.Accuracy) (*tt.Train, error) {
	if t.dense != nil {
		return t.denseValue(ctx, w, unknowns, accuracy)
	}
	// Intermediate products can only be rounded relatively. To turn an absolute
	// accuracy into that takes a rough evaluation, which pays only at higher ranks or for a composite.
	inner, trial := accuracy, false
	for _, u := range unknowns {
		if accuracy.Absolute.Frac != 0 && (accuracy.Relative == 0 || u.Rank() > 2*rough.MaxRank || hasComposite(t.expr)) {
			inner, trial = rough, true
		}
	}
	for ; ; trial = false {
		e, outer := t.newEvaluation(ctx, w, unknowns, inner), accuracy
		if trial {
			outer = rough
		}
		value, err := e.sum(t.expr, tested, outer)
		needed := max(accuracy.Relative, min(accuracy.Absolute.Over(e.largest), rough.Relative))
		if err != nil || !trial && !(inner.Relative > needed) {
			return value, err
		}
		inner = tt.Accuracy{Relative: max(accuracy.Relative, needed/2), MaxRank: accuracy.MaxRank}
	}
}

// Jacobian returns the derivative of Value with respect to each unknown, of which nil is zero. Its
// coefficient functions are rounded to the relative accuracy.
func (t *Terms) Jacobian(ctx context.Context, w *linalg.Work, unknowns []*tt.Train, accuracy tt.Accuracy) ([]tt.Operator, error) {
	accuracy.Absolute = linalg.Scaled{}
	if t.dense != nil {
		return t.denseJacobian(ctx, w, unknowns, accuracy)
	}
	e := t.newEvaluation(ctx, w, unknowns, accuracy)
	operators := make([]tt.Operator, len(unknowns))
	for k := range operators {
		for _, term := range cached(t.slopes, k, func() []problem.Term { return t.derivatives.of(t.expr, k) }) {
			op, err := e.operator(term, accuracy)
			if err != nil {
				return nil, err
			}
			operators[k] = operators[k].Plus(op)
		}
	}
	return operators, nil
}

// operator returns the matrix of a term as a function of its slot 0.
func (e *evaluation) operator(term problem.Term, accuracy tt.Accuracy) (tt.Operator, error) {
	coefficient, err := e.term(term, slope, accuracy)
	if err != nil {
		return nil, err
	}
	sites := e.tables[tableKey{term.Chain, slope}].sites
	return multiplier(e.ctx, e.w, e.grids, coefficient, func(j int) []channel { return sites[j].channels })
}

// multiplier returns the operator <e_a, D^outer (c D^order e_b)>, summed over the channels, for a coefficient c at the nodes.
func multiplier(ctx context.Context, w *linalg.Work, grids []*grid, c *tt.Train, channels func(site int) []channel) (tt.Operator, error) {
	if c.IsZero() {
		return nil, nil
	}
	op := make(tt.Operator, len(grids))
	for j, g := range grids {
		core, modes := c.Core(j), g.space.Size()
		op[j] = tt.Site{Left: core.Left, Right: core.Right}
		// The power of two is spread over the sites, since no one float64 may hold it.
		weight := math.Ldexp(1, c.Exp*(j+1)/len(grids)-c.Exp*j/len(grids))
		fibres := core.ByMode().T()
		for pair := range fibres.Rows {
			if err := w.Poll(ctx); err != nil {
				return nil, err
			}
			m := linalg.New(modes, modes)
			for i, ch := range channels(j) {
				g.addForm(w, m, fibres.Row(pair)[i*len(g.points):][:len(g.points)], ch)
			}
			op[j].Blocks = append(op[j].Blocks, tt.Block{From: pair / core.Right, To: pair % core.Right, Weight: weight, Matrix: &m})
		}
	}
	return op, nil
}
