package refine

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/solver/discrete"
)

// energyWeight returns the matrix that makes an equation in time coercive. The
// sweeps project it on a few functions of space and time, and such a projection
// of a derivative can be singular where the equation is not. Tested against u in
// a first-order equation, or dt(u) in a second-order one, and under the weight
// e^(2(1-s))/s for s in (0, 1], it gives an energy, and so does every projection.
func energyWeight(w *linalg.Work, time *discrete.Axis) linalg.Matrix {
	order, space := time.Functionals.Rows, time.Space
	if order == 0 {
		return linalg.Matrix{}
	}
	grid := space.GridOf(space.Modes + 8)
	tests := w.Mul(space.Table(grid.Points, order-1), time.Trial)
	for q, t := range grid.Points {
		s := (t - space.Lo) / (space.Hi - space.Lo)
		linalg.Scale(grid.Weights[q]*math.Exp(2*(1-s))/s, tests.Row(q))
	}
	return w.TMul(tests, w.Mul(space.Table(grid.Points, 0), time.Trial))
}
