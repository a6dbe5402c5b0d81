package linalg

import (
	"math"

	"tsmpi/simd"
)

// Banded is a matrix together with the place of its entries that are not
// zero, so that products with it skip the rest.
type Banded struct {
	Matrix
	// Diagonal is the diagonal of a square matrix that has nothing else, or nil.
	Diagonal []float64
	strips   []strip
}

// strip says that the rows from top up to bottom are zero outside the columns from lo up to hi.
type strip struct{ top, bottom, lo, hi int }

// stripRows is the height of the product kernel's register tile.
const stripRows = 8

// NewBanded finds the band of m. An entry counts as zero if it is rounding
// error beside the largest of its row and also beside the largest of its column.
func NewBanded(m Matrix) *Banded {
	const noise = 16 * roundoff
	// Magnitudes are in the order of their bits, which compare several times faster.
	rowMax, colMax := make([]uint64, m.Rows), make([]uint64, m.Cols)
	for i := range m.Rows {
		var largest uint64
		for j, v := range m.Row(i) {
			bits := math.Float64bits(v) &^ (1 << 63)
			largest, colMax[j] = max(largest, bits), max(colMax[j], bits)
		}
		rowMax[i] = largest
	}
	isZero := func(i, j int) bool {
		return m.At(i, j) == 0 || math.Abs(m.At(i, j)) < noise*math.Float64frombits(min(rowMax[i], colMax[j]))
	}
	b, diagonal := &Banded{Matrix: m}, m.Rows == m.Cols
	for top := 0; top < m.Rows; top += stripRows {
		s := strip{top, min(top+stripRows, m.Rows), m.Cols, 0}
		for i := s.top; i < s.bottom; i++ {
			lo, hi := 0, m.Cols
			for lo < hi && isZero(i, lo) {
				lo++
			}
			for lo < hi && isZero(i, hi-1) {
				hi--
			}
			if lo < hi {
				s.lo, s.hi, diagonal = min(s.lo, lo), max(s.hi, hi), diagonal && lo == i && hi == i+1
			}
		}
		s.lo = min(s.lo, s.hi)
		if last := len(b.strips) - 1; last >= 0 && b.strips[last].lo == s.lo && b.strips[last].hi == s.hi {
			b.strips[last].bottom = s.bottom
		} else {
			b.strips = append(b.strips, s)
		}
	}
	if diagonal {
		b.Diagonal = m.Diagonal()
	}
	return b
}

// Cost returns the operations of a product with one column.
func (b *Banded) Cost() int {
	if b.Diagonal != nil {
		return 2 * b.Rows
	}
	cost := 0
	for _, s := range b.strips {
		cost += 2 * (s.bottom - s.top) * (s.hi - s.lo)
	}
	return cost
}

// MulBatch sets y_i to alpha*b*x_i + beta*y_i, where x is matrices x_i, one
// below another. So is y, but its rows are stride apart.
func (w *Work) MulBatch(alpha float64, b *Banded, x Matrix, beta float64, y []float64, stride int) {
	batch, cols := x.Rows/b.Cols, x.Cols
	switch {
	case b.Diagonal != nil && stride == cols:
		defer w.Release(w.Mark())
		factors := w.Take(b.Rows * cols)
		w.gemm(false, false, b.Rows, cols, 1, alpha, b.Diagonal, 1, w.ones(cols), cols, 0, factors, cols)
		multiply := simd.MulAdd
		if beta == 0 {
			multiply = simd.Mul
		} else if beta != 1 {
			Scale(beta, y[:len(x.Data)])
		}
		for at := 0; at < len(x.Data); at += len(factors) {
			multiply(y[at:][:len(factors)], factors, x.Data[at:])
		}
		w.Flops += 2 * float64(len(x.Data))
	case cols == 1 && stride == 1:
		w.gemm(false, true, batch, b.Rows, b.Cols, alpha, x.Data, b.Cols, b.Data, b.Cols, beta, y, b.Rows)
	default:
		for i := range batch {
			for _, s := range b.strips {
				w.gemm(false, false, s.bottom-s.top, cols, s.hi-s.lo, alpha, b.from(s.top, s.lo), b.Cols, x.from(i*b.Cols+s.lo, 0), cols, beta, y[(i*b.Rows+s.top)*stride:], stride)
			}
		}
	}
}

// ones returns scratch that is filled with 1.
func (w *Work) ones(n int) []float64 {
	x := w.Take(n)
	for i := range x {
		x[i] = 1
	}
	return x
}
