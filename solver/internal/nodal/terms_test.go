package nodal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

var polynomials = []struct {
	formula string
	truth   sample
}{
	{"u^3 - 2*u^2", func(_ []float64, u func(...int) float64) float64 { return u() * u() * (u() - 2) }},
	{"sum(i, dx(u, i)^2)", func(x []float64, u func(...int) float64) float64 {
		return total(x, func(i int) float64 { return u(i) * u(i) })
	}},
	{"t*x[2]*u*sum(i, dx(u, i))", func(x []float64, u func(...int) float64) float64 {
		return x[0] * x[2] * u() * total(x, func(i int) float64 { return u(i) })
	}},
	{"dx(u^2, 1, 1) + u*dt(u)", func(_ []float64, u func(...int) float64) float64 {
		return 2*u()*u(1, 1) + 2*u(1)*u(1) + u()*u(0)
	}},
	{"dx(u, 1)*dx(u, 2)*dx(u, 1, 2)", func(_ []float64, u func(...int) float64) float64 { return u(1) * u(2) * u(1, 2) }},
}

// mixed returns a span of time and axes of several kinds.
func mixed(dim int) Axes {
	return Axes{Spaces: []basis.Space{
		basis.Spectral{Lo: 1, Hi: 1.5, Modes: 2},
		basis.Spectral{Periodic: true, Hi: 3, Modes: 5},
		basis.Spectral{Lo: -1, Hi: 2, Modes: 4},
		basis.Hermite{Normal: true, Scale: 0.5, Modes: 3},
		basis.Spectral{Hi: 1, Modes: 3},
	}[:dim+1]}
}

var tight = tt.Accuracy{Relative: 1e-12}

// checkJacobian compares the Jacobian with a central difference of the value.
func checkJacobian(t *testing.T, terms *Terms, u *tt.Train, tolerance float64) {
	t.Helper()
	const h = 1e-5
	w, v := new(linalg.Work), smooth(9, terms.axes, 1)
	at := func(step float64) []float64 {
		return tttest.Dense(must(terms.Value(t.Context(), w, []*tt.Train{tt.Sum(u, v.Times(linalg.NewScaled(step, 0)))}, tight)))
	}
	slope := at(h)
	linalg.Axpy(-1, at(-h), slope)
	linalg.Scale(0.5/h, slope)
	near(t, "the Jacobian", tttest.Dense(must(terms.Jacobian(t.Context(), w, []*tt.Train{u}, tight))[0].Apply(w, v)), slope, tolerance)
}

func TestPolynomialsAreExact(t *testing.T) {
	for _, dim := range []int{2, 4} {
		for _, c := range polynomials {
			t.Run(fmt.Sprint(c.formula, dim), func(t *testing.T) {
				axes := mixed(dim)
				axes.Weights = []basis.Func{nil, nil, basis.Plain(math.Exp)}
				u, terms := smooth(1, axes, 3), must(Prepare(equation(dim, c.formula, problem.Nonlinear), axes))
				near(t, "the value", tttest.Dense(must(terms.Value(t.Context(), new(linalg.Work), []*tt.Train{u}, tight))), integrated(axes, 4, u, c.truth), 1e-11)
				checkJacobian(t, terms, u, 1e-6)
			})
		}
	}
}

// squares returns 1 + a sum(i, x[i]^2) on Normal axes of deviation 1.
func squares(axes Axes, a float64) *tt.Train {
	t := tt.Zero(axes.sizes())
	t.Set(0, tt.Core{Left: 1, Modes: 1, Right: 2, Data: []float64{1, 1}})
	for j := 1; j < t.Sites(); j++ {
		c := tt.NewCore(2, t.Shape(j).Modes, 2)
		c.Slice(0).Set(0, 0, 1)
		c.Slice(1).Set(0, 1, 1)
		c.Slice(0).Set(0, 1, a)
		c.Slice(0).Set(2, 1, a*math.Sqrt2)
		t.Set(j, c)
	}
	t.Set(t.Sites()-1, t.FromRight(new(linalg.Work), t.Sites()-1, linalg.Matrix{Rows: 2, Cols: 1, Data: []float64{0, 1}}))
	return t
}

// radial returns a function of the radius that has a TT rank of 5, as the benchmarks' solutions do.
func radial(axes Axes) *tt.Train {
	w, dim := new(linalg.Work), len(axes.Spaces)-1
	terms := must(Prepare(equation(dim, "u^4", problem.Nonlinear), axes))
	return must(terms.Value(context.Background(), w, []*tt.Train{squares(axes, 1/math.Sqrt(float64(dim)))}, tight))
}

func TestCubeOfAThousandAxes(t *testing.T) {
	const dim = 1000
	axes, w := like(dim, basis.Hermite{Normal: true, Scale: 1, Modes: 7}), new(linalg.Work)
	terms := must(Prepare(equation(dim, "u^3", problem.Nonlinear), axes))
	cube := must(terms.Value(t.Context(), w, []*tt.Train{squares(axes, 0.01)}, tt.Accuracy{Relative: 1e-9}))
	point := make([]float64, dim+1)
	for j := range point {
		point[j] = 1.5 * math.Sin(float64(j*j))
	}
	want := math.Pow(1+0.01*total(point, func(i int) float64 { return point[i] * point[i] }), 3)
	probe := tt.Zero(cube.Modes())
	for j, s := range axes.Spaces {
		s.Values(probe.Core(j).Data, point[j], 0)
	}
	got := tt.Dot(new(linalg.Work), cube, probe).Float()
	if near(t, "a value", []float64{got}, []float64{want}, 1e-9); cube.Rank() != 4 {
		t.Errorf("the TT rank is %d, not 4", cube.Rank())
	}
}

func TestCancellationEndsAProduct(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	axes := mixed(4)
	_, err := must(Prepare(equation(4, "u^2", problem.Nonlinear), axes)).Value(ctx, new(linalg.Work), []*tt.Train{smooth(1, axes, 2)}, tight)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}

func BenchmarkValue(b *testing.B) {
	for _, formula := range []string{"u^3", "sum(i, dx(u, i)^2)"} {
		b.Run(formula, func(b *testing.B) {
			axes, w := like(100, basis.Hermite{Normal: true, Scale: 1, Modes: 7}), new(linalg.Work)
			u, terms := radial(axes), must(Prepare(equation(100, formula, problem.Nonlinear), axes))
			for b.Loop() {
				must(terms.Value(b.Context(), w, []*tt.Train{u}, tt.Accuracy{Relative: 1e-7}))
			}
		})
	}
}
