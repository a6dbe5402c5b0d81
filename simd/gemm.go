package simd

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// Gemm sets c to alpha*op(a)*op(b) + beta*c, where op transposes if asked to,
// op(a) is m by k and op(b) is k by n. The matrices are row-major, with rows lda,
// ldb and ldc apart. If beta is 0, c is not read.
func Gemm(transA, transB bool, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	op := map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}
	gonum.Implementation{}.Dgemm(op[transA], op[transB], m, n, k, alpha, a, max(1, lda), b, max(1, ldb), beta, c, max(1, ldc))
}
