package linalg

import "gonum.org/v1/gonum/blas/blas64"

// Dot returns the inner product of x and y.
func Dot(x, y []float64) float64 { return blas64.Implementation().Ddot(len(x), x, 1, y, 1) }

// Axpy adds a*x to y.
func Axpy(a float64, x, y []float64) { blas64.Implementation().Daxpy(len(x), a, x, 1, y, 1) }

// Scale multiplies x by a.
func Scale(a float64, x []float64) { blas64.Implementation().Dscal(len(x), a, x, 1) }

// Norm returns the Euclidean norm of x, also where its square would overflow or underflow.
func Norm(x []float64) float64 { return blas64.Implementation().Dnrm2(len(x), x, 1) }
