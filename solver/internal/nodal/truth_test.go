package nodal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/basis"
	"tsmpi/job"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// equation compiles dt(u) + formula = 0 on the unit box, and returns the terms of one kind.
func equation(dim int, formula string, kind problem.Kind) *problem.Expr {
	j := must(job.Parse(fmt.Appendf(nil, "[domain]\ndim = %d\ninterval = [0, 1]\nbasis = 'fourier'\n[time]\nend = 1\ninitial = 0\n[equation]\npde = 'dt(u) + %s = 0'\n", dim, formula)))
	return j.Problem.Equations[0].Part(kind)
}

var instant = basis.Spectral{Hi: 1, Modes: 1}

// like returns one instant of time and dim equal axes.
func like(dim int, s basis.Space) Axes {
	return Axes{Spaces: append([]basis.Space{instant}, slices.Repeat([]basis.Space{s}, dim)...)}
}

// smooth returns a train of norm 1 whose coefficients decay.
func smooth(seed uint64, axes Axes, rank int) *tt.Train {
	t := tttest.Random(rand.New(rand.NewPCG(seed, 0)), axes.sizes(), rank)
	for _, c := range t.Cores() {
		for i := range c.Data {
			c.Data[i] *= math.Pow(0.3, float64(i/c.Right%c.Modes))
		}
	}
	return t.Times(tt.Norm(new(linalg.Work), t).Inverse())
}

// mapped applies a matrix to each index of an array.
func mapped(array []float64, matrices []linalg.Matrix) []float64 {
	for _, m := range matrices {
		array = new(linalg.Work).Mul(m, linalg.Matrix{Rows: m.Cols, Cols: len(array) / m.Cols, Data: array}).T().Data
	}
	return array
}

// A sample gives a formula its arguments at one node: u(1, 1, 2) is the derivative in x[1], x[1] and x[2].
type sample func(x []float64, u func(sites ...int) float64) float64

// integrated returns the coefficients of a formula by a product of rules of the given degree. The unknown may be nil.
func integrated(axes Axes, degree int, unknown *tt.Train, f sample) []float64 {
	var points [][]float64
	var tests []linalg.Matrix
	size := 1
	for _, s := range axes.Spaces {
		x, weights := must(s.Rule(degree)).Nodes()
		test := basis.Table(s, x, 0)
		for q, weight := range weights {
			linalg.Scale(weight, test.Row(q))
		}
		points, tests, size = append(points, x), append(tests, test.T()), size*len(x)
	}
	values, x, known := make([]float64, size), make([]float64, len(points)), map[int][]float64{}
	for i := range values {
		for j, rest := len(x)-1, i; j >= 0; j-- {
			x[j], rest = points[j][rest%len(points[j])], rest/len(points[j])
		}
		values[i] = f(x, func(sites ...int) float64 {
			key := 0
			for _, j := range sites {
				key += 1 << (3 * j)
			}
			return cached(known, key, func() []float64 {
				var tables []linalg.Matrix
				for j, s := range axes.Spaces {
					tables = append(tables, basis.Table(s, points[j], key>>(3*j)&7))
				}
				return mapped(tttest.Dense(unknown), tables)
			})[i]
		})
	}
	return mapped(values, tests)
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if gap := tttest.Distance(got, want); !(gap <= tolerance) {
		t.Errorf("%s is off by %.2g, more than %.2g", what, gap, tolerance)
	}
}

func total(x []float64, f func(i int) float64) (sum float64) {
	for i := 1; i < len(x); i++ {
		sum += f(i)
	}
	return sum
}
