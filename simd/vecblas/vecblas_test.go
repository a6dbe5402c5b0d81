package vecblas

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"tsmpi/simd/simdtest"
)

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// Each routine gets random arguments, and must leave all memory as gonum's own does.
func TestAgainstGonum(t *testing.T) {
	const ld = 53
	simdtest.EachSet(t, func(t *testing.T, rng *rand.Rand) {
		memory := make([]float64, 3*ld*ld)
		for i := range memory {
			memory[i] = (rng.Float64() - 0.5) / 4
		}
		for i := range ld {
			memory[i*ld+i] += 2 // keeps the triangles well conditioned
		}
		trials := 400
		if testing.Short() {
			trials = 10
		}
		for range trials {
			size := func() int { return rng.IntN(pick(rng, 4, ld)) }
			m, n, k, incX, incY := size(), size(), size(), pick(rng, 1, 1, 3, -2), pick(rng, 1, 1, 2, -1)
			alpha, beta := pick(rng, 0, 1, -0.6), pick(rng, 0, 1, 0.4)
			tA, tB := pick(rng, blas.NoTrans, blas.Trans, blas.ConjTrans), pick(rng, blas.NoTrans, blas.Trans)
			side, ul, diag := pick(rng, blas.Left, blas.Right), pick(rng, blas.Upper, blas.Lower), pick(rng, blas.Unit, blas.NonUnit)
			for name, call := range map[string]func(f blas.Float64, a, x, y []float64){
				"Ddot":  func(f blas.Float64, a, x, y []float64) { a[0] = f.Ddot(n, x, incX, y, incY) },
				"Dnrm2": func(f blas.Float64, a, x, _ []float64) { a[0] = f.Dnrm2(n, x, incX) },
				"Daxpy": func(f blas.Float64, _, x, y []float64) { f.Daxpy(n, alpha, x, incX, y, incY) },
				"Dscal": func(f blas.Float64, _, x, _ []float64) { f.Dscal(n, alpha, x, incX) },
				"Drot":  func(f blas.Float64, _, x, y []float64) { f.Drot(n, x, incX, y, incY, 0.6, 0.8) },
				"Dgemv": func(f blas.Float64, a, x, y []float64) {
					if tA != blas.NoTrans && incY == 1 {
						y = y[:n] // off amd64, gonum clears the whole slice if beta is 0
					}
					f.Dgemv(tA, m, n, alpha, a, ld, x, incX, beta, y, incY)
				},
				"Dger":  func(f blas.Float64, a, x, y []float64) { f.Dger(m, n, alpha, x, incX, y, incY, a, ld) },
				"Dgemm": func(f blas.Float64, a, x, y []float64) { f.Dgemm(tA, tB, m, n, k, alpha, a, ld, x, ld, beta, y, ld) },
				"Dsyrk": func(f blas.Float64, a, _, y []float64) { f.Dsyrk(ul, tA, n, k, alpha, a, ld, beta, y, ld) },
				"Dtrsm": func(f blas.Float64, a, _, y []float64) { f.Dtrsm(side, ul, tA, diag, m, n, alpha, a, ld, y, ld) },
			} {
				got, want := slices.Clone(memory), slices.Clone(memory)
				call(Implementation{}, got, got[ld*ld:], got[2*ld*ld:])
				call(gonum.Implementation{}, want, want[ld*ld:], want[2*ld*ld:])
				if !floats.EqualApprox(got, want, 1e-14) {
					t.Fatalf("%s: m %d, n %d, k %d, increments %d %d, alpha %v, beta %v, %c%c%c%c%c", name, m, n, k, incX, incY, alpha, beta, tA, tB, side, ul, diag)
				}
			}
		}
	})
}

// spy notes which of the heavy routines are called.
type spy struct {
	Implementation
	called map[string]bool
}

func (s spy) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	s.called["Dgemm"] = true
	s.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
}

func (s spy) Dtrsm(side blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	s.called["Dtrsm"] = true
	s.Implementation.Dtrsm(side, ul, tA, d, m, n, alpha, a, lda, b, ldb)
}

func TestGonumSolvesThroughIt(t *testing.T) {
	const n = 70
	s := spy{called: map[string]bool{}}
	defer blas64.Use(blas64.Implementation())
	blas64.Use(s)
	rng := rand.New(rand.NewPCG(1, 2))
	var a, inverse, unit mat.Dense
	a.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, mat.NewDense(n, n, nil))
	if err := inverse.Inverse(&a); err != nil || !s.called["Dtrsm"] {
		t.Errorf("Inverse: error %v, called %v", err, s.called)
	}
	clear(s.called)
	unit.Mul(&a, &inverse)
	if !s.called["Dgemm"] || !mat.EqualApprox(&unit, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), 1e-11) {
		t.Errorf("Mul: called %v, or a wrong product", s.called)
	}
}
