package vecblas

import (
	"gonum.org/v1/gonum/blas"

	"tsmpi/simd"
)

// Both routines halve their triangle until it is small, so that nearly all the
// work is in products of rectangles.

// half splits n near its middle, on a vector's boundary if n is large enough.
func half(n int) int {
	if n > 8 {
		return (n/2 + 7) &^ 7
	}
	return n / 2
}

// Dsyrk sets one triangle of c, which is n by n, to that of
// alpha*op(a)*transpose(op(a)) + beta*c, where op(a) is n by k.
func (impl Implementation) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	const small = 24
	trans := tA != blas.NoTrans
	if k == 0 {
		impl.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
		return
	}
	if n <= small {
		var full [small * small]float64
		simd.Gemm(trans, !trans, n, n, k, alpha, a, lda, a, lda, 0, full[:], small)
		for i := range n {
			lo, hi := 0, i+1
			if ul == blas.Upper {
				lo, hi = i, n
			}
			row, sums := c[i*ldc:][lo:hi], full[i*small:][lo:hi]
			if beta != 0 {
				simd.Axpy(beta, row, sums)
			}
			copy(row, sums)
		}
		return
	}
	h := half(n)
	rest := a[h:]
	if !trans {
		rest = a[h*lda:]
	}
	impl.Dsyrk(ul, tA, h, k, alpha, a, lda, beta, c, ldc)
	if ul == blas.Upper {
		simd.Gemm(trans, !trans, h, n-h, k, alpha, a, lda, rest, lda, beta, c[h:], ldc)
	} else {
		simd.Gemm(trans, !trans, n-h, h, k, alpha, rest, lda, a, lda, beta, c[h*ldc:], ldc)
	}
	impl.Dsyrk(ul, tA, n-h, k, alpha, rest, lda, beta, c[h*ldc+h:], ldc)
}

// Dtrsm replaces b, which is m by n, by the x that solves op(a)*x = alpha*b or,
// on the right side, x*op(a) = alpha*b, for a triangular a.
func (impl Implementation) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if m == 0 || n == 0 {
		return
	}
	if alpha != 1 {
		for i := range m {
			impl.Dscal(n, alpha, b[i*ldb:], 1)
		}
	}
	trans := (tA != blas.NoTrans) != (s == blas.Right)
	t := triangle{lda: lda, trans: trans, lower: (ul == blas.Lower) != trans, unit: d == blas.Unit}
	if s == blas.Left {
		t.solve(m, n, a, b, ldb)
		return
	}
	x := make([]float64, n*m)
	simd.Transpose(m, n, b, ldb, x, m)
	t.solve(n, m, a, x, m)
	simd.Transpose(n, m, x, m, b, ldb)
}

// triangle says how to read op(a) from a. Lower describes op(a).
type triangle struct {
	lda                int
	trans, lower, unit bool
}

// offset is the place in a of row i and column j of op(a).
func (t triangle) offset(i, j int) int {
	if t.trans {
		return j*t.lda + i
	}
	return i*t.lda + j
}

// solve replaces b, which is m by n, by the inverse of op(a) times b.
func (t triangle) solve(m, n int, a, b []float64, ldb int) {
	if m <= 8 {
		t.substitute(m, n, a, b, ldb)
		return
	}
	h := half(m)
	first, size, second := 0, h, h
	if !t.lower {
		first, size, second = h, m-h, 0
	}
	t.solve(size, n, a[t.offset(first, first):], b[first*ldb:], ldb)
	simd.Gemm(t.trans, false, m-size, n, size, -1, a[t.offset(second, first):], t.lda, b[first*ldb:], ldb, 1, b[second*ldb:], ldb)
	t.solve(m-size, n, a[t.offset(second, second):], b[second*ldb:], ldb)
}

// substitute is solve, row by row.
func (t triangle) substitute(m, n int, a, b []float64, ldb int) {
	for done := range m {
		i, known := done, 0
		if !t.lower {
			i, known = m-1-done, m-done
		}
		row, pivot := b[i*ldb:][:n], 1.0
		if !t.unit {
			pivot = a[t.offset(i, i)]
		}
		// A narrow row is not worth a kernel, and a tiny pivot has no reciprocal.
		if n < 4 || pivot*pivot == 0 {
			for j, sum := range row {
				for p := known; p < known+done; p++ {
					sum -= a[t.offset(i, p)] * b[p*ldb+j]
				}
				row[j] = sum / pivot
			}
			continue
		}
		if done > 0 {
			simd.Gemm(t.trans, false, 1, n, done, -1, a[t.offset(i, known):], t.lda, b[known*ldb:], ldb, 1, row, n)
		}
		simd.Scale(1/pivot, row)
	}
}
