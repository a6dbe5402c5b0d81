package basis

import (
	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// foldBatch is the most columns that a folded transform takes at once.
const foldBatch = 32

// folded halves the work of a transform on points that are symmetric about the
// middle. Even modes see only the sums of mirrored values and odd modes only
// their differences, which simd.Mirror puts in the upper and the lower rows.
type folded struct {
	// even and odd are the parts of a table that meet those rows.
	even, odd linalg.Matrix
}

func fold(table linalg.Matrix) folded {
	points := table.Rows
	f := folded{linalg.New((points+1)/2, (table.Cols+1)/2), linalg.New(points/2, table.Cols/2)}
	for i := range f.even.Rows {
		for k, v := range table.Row(i) {
			if k%2 == 0 {
				f.even.Set(i, k/2, v)
			} else if i < f.odd.Rows {
				f.odd.Set(f.odd.Rows-1-i, k/2, v)
			}
		}
	}
	return f
}

// flops returns the operations for one column.
func (f folded) flops() float64 {
	return float64(2 * (len(f.even.Data) + len(f.odd.Data) + f.odd.Rows))
}

// toValues sets dst to the table times coef.
func (f folded) toValues(dst, coef linalg.Matrix) {
	n, e, o := coef.Cols, f.even, f.odd
	simd.Gemm(false, false, e.Rows, n, e.Cols, 1, e.Data, e.Cols, coef.Data, 2*n, 0, dst.Data, n)
	simd.Gemm(false, false, o.Rows, n, o.Cols, 1, o.Data, o.Cols, coef.Data[n:], 2*n, 0, dst.Data[e.Rows*n:], n)
	simd.Mirror(dst.Rows, n, dst.Data, n, dst.Data, n)
}

// toCoefficients sets dst to the table's transpose times values. Scratch holds
// foldBatch columns of values.
func (f folded) toCoefficients(dst, values linalg.Matrix, scratch []float64) {
	all, e, o := values.Cols, f.even, f.odd
	for from := 0; from < all; from += foldBatch {
		n := min(foldBatch, all-from)
		simd.Mirror(values.Rows, n, values.Data[from:], all, scratch, n)
		simd.Gemm(true, false, e.Cols, n, e.Rows, 1, e.Data, e.Cols, scratch, n, 0, dst.Data[from:], 2*all)
		if o.Cols > 0 {
			simd.Gemm(true, false, o.Cols, n, o.Rows, 1, o.Data, o.Cols, scratch[e.Rows*n:], n, 0, dst.Data[all+from:], 2*all)
		}
	}
}
