// Package vecblas is gonum's BLAS with the routines that carry LAPACK's work
// replaced by the kernels of package simd. Pass an Implementation to blas64.Use.
package vecblas

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"tsmpi/simd"
)

// Implementation is a row-major blas.Float64 that runs on the calling
// goroutine. What the kernels do not cover, such as a negative increment, goes
// to the embedded one.
type Implementation struct{ gonum.Implementation }

// Ddot returns the inner product of x and y.
func (impl Implementation) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if incX != 1 || incY != 1 {
		return impl.Implementation.Ddot(n, x, incX, y, incY)
	}
	return simd.Dot(x[:n], y)
}

// Daxpy adds alpha*x to y.
func (impl Implementation) Daxpy(n int, alpha float64, x []float64, incX int, y []float64, incY int) {
	if incX != 1 || incY != 1 || alpha == 0 {
		impl.Implementation.Daxpy(n, alpha, x, incX, y, incY)
		return
	}
	simd.Axpy(alpha, x[:n], y)
}

// Dscal multiplies x by alpha.
func (impl Implementation) Dscal(n int, alpha float64, x []float64, incX int) {
	if incX != 1 || alpha == 0 {
		impl.Implementation.Dscal(n, alpha, x, incX)
		return
	}
	simd.Scale(alpha, x[:n])
}

// Dnrm2 returns the Euclidean norm of x.
func (impl Implementation) Dnrm2(n int, x []float64, incX int) float64 {
	if incX != 1 {
		return impl.Implementation.Dnrm2(n, x, incX)
	}
	return simd.Norm(x[:n])
}

// Drot applies a plane rotation to x and y.
func (impl Implementation) Drot(n int, x []float64, incX int, y []float64, incY int, c, s float64) {
	if incX != 1 || incY != 1 {
		impl.Implementation.Drot(n, x, incX, y, incY, c, s)
		return
	}
	simd.Rot(x[:n], y, c, s)
}

// Dgemv sets y to alpha*op(a)*x + beta*y, where a is m by n.
func (impl Implementation) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	switch {
	case incX < 1 || incY < 1 || m < 1 || n < 1:
		impl.Implementation.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	case tA == blas.NoTrans:
		simd.Gemm(false, false, m, 1, n, alpha, a, lda, x, incX, beta, y, incY)
	default:
		simd.Gemm(true, false, n, 1, m, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// Dger adds alpha*x*transpose(y) to a, which is m by n.
func (impl Implementation) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if incX < 1 || incY < 1 {
		impl.Implementation.Dger(m, n, alpha, x, incX, y, incY, a, lda)
		return
	}
	simd.Gemm(false, true, m, n, 1, alpha, x, incX, y, incY, 1, a, lda)
}

// Dgemm sets c to alpha*op(a)*op(b) + beta*c.
func (Implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	simd.Gemm(tA != blas.NoTrans, tB != blas.NoTrans, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
}
