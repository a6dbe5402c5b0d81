package linalg

import (
	"math"

	"tsmpi/simd"
)

// What the singular value and eigenvalue iterations have in common.

const (
	// roundoff is the relative error of one operation.
	roundoff = 0x1p-53
	// maxSweeps bounds the sweeps spent on one value; two or three are usual.
	maxSweeps = 100
)

// normalise scales x by a power of two, to a norm near 1, so that
// squares are safe. It returns the exponent that undoes this, and whether x is finite.
func normalise(x []float64) (exponent int, finite bool) {
	size := Norm(x)
	if !Finite(size) {
		return 0, false
	}
	_, exponent = math.Frexp(size)
	// In two steps, since one factor might overflow.
	Scale(math.Ldexp(1, -exponent/2), x)
	Scale(math.Ldexp(1, exponent/2-exponent), x)
	return exponent, true
}

// givens returns the rotation that takes (f, g) to (r, 0). Both come from a
// normalised matrix, so they are not huge, and if tiny they are as good as zero.
func givens(f, g float64) (c, s, r float64) {
	square := f*f + g*g
	if square < 0x1p-1000 {
		return 1, 0, f
	}
	// The root and the division overlap, and a sweep waits for little else.
	r = math.Sqrt(square)
	inverse := 1 / square
	return f * r * inverse, g * r * inverse, r
}

// rotateRows avoids Row, whose copy of the Matrix costs more than a short rotation.
func rotateRows(a *Matrix, i, j int, c, s float64) {
	simd.Rot(a.Data[i*a.Cols:][:a.Cols], a.Data[j*a.Cols:], c, s)
}

func swapRows(a Matrix, i, j int) {
	rotateRows(&a, i, j, 0, 1)
	Scale(-1, a.Row(j))
}

// wilkinson returns the eigenvalue of the matrix with rows (a, b) and (b, c)
// that is nearer to c. The entry b is not zero.
func wilkinson(a, b, c float64) float64 {
	half := (a - c) / 2
	return c - b*b/(half+math.Copysign(math.Sqrt(half*half+b*b), half))
}

// arrange sorts values, downward if sign is -1, scales them by 2^exponent, and
// moves the rows of each of vectors along with them.
func arrange(values []float64, sign float64, exponent int, vectors ...Matrix) {
	for i := range values {
		best := i
		for j := i + 1; j < len(values); j++ {
			if sign*values[j] < sign*values[best] {
				best = j
			}
		}
		if best != i {
			values[i], values[best] = values[best], values[i]
			for _, v := range vectors {
				swapRows(v, i, best)
			}
		}
		values[i] = math.Ldexp(values[i], exponent)
	}
}

func fillNaN(x []float64) {
	for i := range x {
		x[i] = math.NaN()
	}
}
