package linalg

import (
	"context"

	"tsmpi/simd"
)

// Work does matrix arithmetic and counts its floating-point operations. With a
// Team it shares out the products that are large enough to pay for that. The
// zero value works alone. A Work serves one goroutine. Flops counts what this
// process did, so work that the processes divide counts only in part.
type Work struct {
	Team Team
	// Store, if set, is where large trains are divided among the team's processes.
	Store *Store
	// Divided is the part of Flops that no other process repeated.
	Flops, Divided float64
	// OnPoll, if set, is called by Poll. A driver of several processes agrees
	// in it whether to stop, and cancels the context there and nowhere else.
	OnPoll func()

	// poll is set within Interruptible.
	poll  func() error
	stack stack
	// helpers has a Work for each part of shared work.
	helpers []*Work
	bounds  []int
}

// Poll returns the cause of the context's end, or nil. Long work calls it often,
// and at the same points on every process, so that all of them stop together.
func (w *Work) Poll(ctx context.Context) error {
	if w.OnPoll != nil {
		w.OnPoll()
	}
	return context.Cause(ctx)
}

// Gemm sets c to alpha*op(a)*op(b) + beta*c, where op transposes if asked to.
func (w *Work) Gemm(transA, transB bool, alpha float64, a, b Matrix, beta float64, c Matrix) {
	if len(c.Data) == 0 {
		return
	}
	m, k := shape(a, transA)
	if inner, n := shape(b, transB); m != c.Rows || n != c.Cols || inner != k {
		panic("linalg: the shapes of a product do not match")
	}
	flops := 2 * float64(len(c.Data)) * float64(k)
	w.listen(flops)
	if w.Team == nil || flops < 2*partFlops {
		w.gemm(transA, transB, m, c.Cols, k, alpha, a.Data, a.Cols, b.Data, b.Cols, beta, c.Data, c.Cols)
		return
	}
	w.shareGemm(transA, transB, flops, alpha, a, b, beta, c)
}

// shareGemm divides the rows of c, or the inner index if that is much the longest.
func (w *Work) shareGemm(transA, transB bool, flops, alpha float64, a, b Matrix, beta float64, c Matrix) {
	m, k := shape(a, transA)
	if k < 4*max(m, c.Cols) {
		w.ShareRows(flops, c, func(w *Work, lo, hi int) {
			w.gemm(transA, transB, hi-lo, c.Cols, k, alpha, a.skipping(lo, !transA), a.Cols, b.Data, b.Cols, beta, c.from(lo, 0), c.Cols)
		})
		return
	}
	defer w.Release(w.Mark())
	total := w.Take(len(c.Data))
	w.ShareSum(k, flops, total, func(w *Work, lo, hi int, sum []float64) {
		w.gemm(transA, transB, m, c.Cols, hi-lo, alpha, a.skipping(lo, transA), a.Cols, b.skipping(lo, !transB), b.Cols, 0, sum, c.Cols)
	})
	if beta != 0 {
		Axpy(beta, c.Data, total)
	}
	copy(c.Data, total)
}

// skipping returns the storage past the first n rows, or columns.
func (m Matrix) skipping(n int, rows bool) []float64 {
	if rows {
		return m.from(n, 0)
	}
	return m.from(0, n)
}

// gemm is simd.Gemm, counted.
func (w *Work) gemm(transA, transB bool, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	w.Flops += float64(2 * m * n * k)
	simd.Gemm(transA, transB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
}

func shape(a Matrix, transposed bool) (rows, cols int) {
	if transposed {
		return a.Cols, a.Rows
	}
	return a.Rows, a.Cols
}

// Mul returns a*b.
func (w *Work) Mul(a, b Matrix) Matrix {
	c := New(a.Rows, b.Cols)
	w.Gemm(false, false, 1, a, b, 0, c)
	return c
}

// TMul returns transpose(a)*b.
func (w *Work) TMul(a, b Matrix) Matrix {
	c := New(a.Cols, b.Cols)
	w.Gemm(true, false, 1, a, b, 0, c)
	return c
}

// MulT returns a*transpose(b).
func (w *Work) MulT(a, b Matrix) Matrix {
	c := New(a.Rows, b.Rows)
	w.Gemm(false, true, 1, a, b, 0, c)
	return c
}
