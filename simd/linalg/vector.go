package linalg

import "tsmpi/simd"

// Dot returns the inner product of x and y.
func Dot(x, y []float64) float64 { return simd.Dot(x, y) }

// Axpy adds a*x to y.
func Axpy(a float64, x, y []float64) { simd.Axpy(a, x, y) }

// Scale multiplies x by a.
func Scale(a float64, x []float64) { simd.Scale(a, x) }

// Norm returns the Euclidean norm of x, also where its square would overflow or underflow.
func Norm(x []float64) float64 { return simd.Norm(x) }
