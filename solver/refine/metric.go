package refine

import (
	"math"
	"slices"

	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
	"tsmpi/solver/alternate"
	"tsmpi/solver/discrete"
)

// metric is a change of the trial functions in time. The sweeps project the
// equation on a few functions of space and time. A first derivative in time is
// nearly skew, so such a projection can be singular where the equation is not.
// Under the weight e^(2(1-s))/s, for s in (0, 1], the derivative is coercive, and
// so is every projection of it. The weight is at least 1, so an error that is
// small under it is small without it.
type metric struct {
	// into takes coefficients to functions that are orthonormal under the weight, and back undoes that.
	into, back linalg.Matrix
}

func newMetric(w *linalg.Work, time *discrete.Axis) *metric {
	if time.Functionals.Rows != 1 {
		return nil
	}
	space := time.Space
	grid := space.GridOf(space.Modes + 8)
	values := w.Mul(space.Table(grid.Points, 0), time.Trial)
	for q, t := range grid.Points {
		s := (t - space.Lo) / (space.Hi - space.Lo)
		linalg.Scale(math.Sqrt(grid.Weights[q]/s)*math.Exp(1-s), values.Row(q))
	}
	_, into := w.QR(values)
	back, _ := w.Solve(into, linalg.Identity(into.Rows))
	return &metric{into, back}
}

// sweep solves op(x) = rhs, and notes how fast op lets disturbances grow.
func (s *system) sweep(op discrete.Operator, rhs, guess *train.Train) (alternate.Result, error) {
	result, err := s.metric.solve(s.w, op, rhs, guess, s.opts)
	s.rate = s.growth(alternate.NewSplit(op), result.Spread)
	return result, err
}

// solve solves op(x) = rhs under the metric, which may be nil.
func (m *metric) solve(w *linalg.Work, op discrete.Operator, rhs, guess *train.Train, opts alternate.Options) (alternate.Result, error) {
	if m == nil {
		return alternate.Solve(w, op, rhs, guess, opts)
	}
	op = slices.Clone(op)
	op[0].Blocks = slices.Clone(op[0].Blocks)
	for i, b := range op[0].Blocks {
		if b.Matrix != nil {
			similar := w.Mul(m.into, w.Mul(*b.Matrix, m.back))
			op[0].Blocks[i].Matrix = &similar
		}
	}
	result, err := alternate.Solve(w, op, rhs.Mapped(w, 0, m.into), guess.Mapped(w, 0, m.into), opts)
	result.X = result.X.Mapped(w, 0, m.back)
	return result, err
}
