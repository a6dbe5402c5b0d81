package tt

import (
	"slices"

	"tsmpi/simd/linalg"
)

// Core is one site of a train: an array indexed by (left bond, mode, right
// bond), in row-major order.
type Core struct {
	Left, Modes, Right int
	Data               []float64
}

// NewCore returns a core of zeros.
func NewCore(left, modes, right int) Core {
	return Core{left, modes, right, linalg.Floats(left * modes * right)}
}

// TempCore returns a core on the scratch stack, with arbitrary values.
func TempCore(w *linalg.Work, left, modes, right int) Core {
	return Core{left, modes, right, w.Take(left * modes * right)}
}

// Clone returns c with data of its own.
func (c Core) Clone() Core { return Core{c.Left, c.Modes, c.Right, slices.Clone(c.Data)} }

// Tall views the core as a matrix with rows (left, mode) and columns right.
func (c Core) Tall() linalg.Matrix {
	return linalg.Matrix{Rows: c.Left * c.Modes, Cols: c.Right, Data: c.Data}
}

// Wide views the core as a matrix with rows left and columns (mode, right).
func (c Core) Wide() linalg.Matrix {
	return linalg.Matrix{Rows: c.Left, Cols: c.Modes * c.Right, Data: c.Data}
}

// Slice views index a of the left bond as a matrix with rows mode and columns right.
func (c Core) Slice(a int) linalg.Matrix { return c.Tall().Band(a*c.Modes, (a+1)*c.Modes) }

// Band views the left bond from lo up to hi as a core.
func (c Core) Band(lo, hi int) Core {
	return Core{hi - lo, c.Modes, c.Right, c.Wide().Band(lo, hi).Data}
}
