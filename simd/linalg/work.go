package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// Team is the threads and processes that share a computation. Every process
// makes the same calls in the same order.
type Team interface {
	// Workers is the number of threads on all processes together.
	Workers() int
	// Processes is the number of processes.
	Processes() int
	// Each calls do once for each of this process's workers, in parallel.
	Each(do func(worker int))
	// Sum replaces x by its sum over the processes, with the same bits on each.
	Sum(x []float64)
}

// Work does matrix arithmetic and counts its floating-point operations. With a
// Team it shares out the products that are large enough to pay for that. The
// zero value works alone. A Work serves one goroutine.
type Work struct {
	Team  Team
	Flops float64
}

// Gemm sets c to alpha*op(a)*op(b) + beta*c, where op transposes if asked to.
func (w *Work) Gemm(transA, transB bool, alpha float64, a, b Matrix, beta float64, c Matrix) {
	if len(c.Data) == 0 {
		return
	}
	w.Flops += 2 * float64(len(a.Data)) * float64(c.Cols)
	blas64.Gemm(transpose(transA), transpose(transB), alpha, a.General(), b.General(), beta, c.General())
}

func transpose(yes bool) blas.Transpose {
	if yes {
		return blas.Trans
	}
	return blas.NoTrans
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
