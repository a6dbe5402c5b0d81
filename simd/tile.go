package simd

// The Go twins of the kernels under Gemm. All sizes are at least 1.

// panelGo does c[i*ldc+j] = alpha*s + beta*c[i*ldc+j], where s sums
// a[i*down+p*along]*b[p*ldb+j] over p < k.
func panelGo(m, n, k int, alpha float64, a []float64, down, along int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	for j := 0; j < n; j += 4 {
		stripGo(m, min(4, n-j), k, alpha, a, down, along, b[j:], ldb, beta, c[j:], ldc)
	}
}

// stripGo is panelGo for up to four columns.
func stripGo(m, n, k int, alpha float64, a []float64, down, along int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	i := 0
	for ; n == 4 && i+2 <= m; i += 2 {
		var s0, s1, s2, s3, t0, t1, t2, t3 float64
		for p, ia, ib := 0, i*down, 0; p < k; p, ia, ib = p+1, ia+along, ib+ldb {
			x, y, row := a[ia], a[ia+down], b[ib:ib+4:ib+4]
			s0, s1, s2, s3 = s0+x*row[0], s1+x*row[1], s2+x*row[2], s3+x*row[3]
			t0, t1, t2, t3 = t0+y*row[0], t1+y*row[1], t2+y*row[2], t3+y*row[3]
		}
		for j, s := range [...]float64{s0, s1, s2, s3, t0, t1, t2, t3} {
			blend(alpha*s, beta, &c[(i+j/4)*ldc+j%4])
		}
	}
	for ; i < m; i++ {
		for j := range n {
			s := 0.0
			for p := range k {
				s += a[i*down+p*along] * b[p*ldb+j]
			}
			blend(alpha*s, beta, &c[i*ldc+j])
		}
	}
}

// dotsGo is panelGo where s sums a[i*lda+p]*b[j*ldb+p].
func dotsGo(m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	for i := range m {
		for j := range n {
			blend(alpha*dotGo(a[i*lda:][:k], b[j*ldb:][:k]), beta, &c[i*ldc+j])
		}
	}
}

func blend(s, beta float64, c *float64) {
	if beta != 0 {
		s += beta * *c
	}
	*c = s
}

func transposeGo(rows, cols int, src []float64, lds int, dst []float64, ldd int) {
	for i := range rows {
		for j, v := range src[i*lds:][:cols] {
			dst[j*ldd+i] = v
		}
	}
}

func packGo(rows, cols int, src []float64, lds int, dst []float64, ldd int) {
	for i := range rows {
		copy(dst[i*ldd:][:cols], src[i*lds:])
	}
}
