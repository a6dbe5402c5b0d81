package linalg

import (
	"math"
	"slices"

	"tsmpi/simd"
)

// Finite reports whether x is neither infinite nor NaN.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Dot returns the inner product of x and y.
func Dot(x, y []float64) float64 { return simd.Dot(x, y) }

// Axpy adds a*x to y.
func Axpy(a float64, x, y []float64) { simd.Axpy(a, x, y) }

// Scale multiplies x by a.
func Scale(a float64, x []float64) { simd.Scale(a, x) }

// Norm returns the Euclidean norm of x, also where its square would overflow or underflow.
func Norm(x []float64) float64 { return simd.Norm(x) }

// IsZero reports whether x has only zeros.
func IsZero(x []float64) bool { return !slices.ContainsFunc(x, func(v float64) bool { return v != 0 }) }
