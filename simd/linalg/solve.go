package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Cholesky returns the lower triangular l with a = l*transpose(l), and whether
// the symmetric a is positive definite. It leaves a unchanged.
func (w *Work) Cholesky(a Matrix) (l Matrix, ok bool) {
	n := a.Rows
	l = New(n, n)
	for i := range n {
		copy(l.Row(i), a.Row(i)[:i+1])
	}
	_, ok = lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: max(1, n), Data: l.Data})
	return l, ok
}

// CholeskySolve replaces b by the solution x of l*transpose(l)*x = b.
func (w *Work) CholeskySolve(l, b Matrix) {
	lapack64.Potrs(blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: l.Rows, Stride: max(1, l.Rows), Data: l.Data}, b.General())
}

// Solve returns the solution of a*x = b, and whether the square a is regular.
// It leaves a and b unchanged.
func (w *Work) Solve(a, b Matrix) (x Matrix, ok bool) {
	lu, x, pivots := a.Clone(), b.Clone(), make([]int, a.Rows)
	if !lapack64.Getrf(lu.General(), pivots) {
		return x, false
	}
	lapack64.Getrs(blas.NoTrans, lu.General(), x.General(), pivots)
	return x, true
}

// SymEigen returns the eigenvalues of the symmetric a, ascending, and its
// orthonormal eigenvectors as columns. It leaves a unchanged.
func (w *Work) SymEigen(a Matrix) (values []float64, vectors Matrix) {
	n := a.Rows
	values, vectors = make([]float64, n), a.Clone()
	work := make([]float64, 66*n+1)
	lapack64.Syev(lapack.EVCompute, blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: max(1, n), Data: vectors.Data}, values, work, len(work))
	return values, vectors
}
