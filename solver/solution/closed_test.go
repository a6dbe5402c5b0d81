package solution_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/job"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

// factors is a product: its function on axis i, counted from 1.
type factors func(i int, x float64) float64

// projection returns the stationary slab nearest to a sum of products, as a train.
func projection(t testing.TB, spaces []basis.Space, terms ...factors) solution.Slab {
	t.Helper()
	slab := solution.Slab{Spaces: append([]basis.Space{basis.Spectral{Hi: 1, Modes: 1}}, spaces...)}
	var trains []*tt.Train
	for _, f := range terms {
		train := tt.New(0, tt.Core{Left: 1, Modes: 1, Right: 1, Data: []float64{1}})
		for i, space := range spaces {
			load, err := space.Load(basis.Plain(func(x float64) float64 { return f(i+1, x) }), 0)
			must(t, err)
			train.Append(tt.Core{Left: 1, Modes: len(load), Right: 1, Data: load})
		}
		trains = append(trains, train)
	}
	slab.Train = tt.Sum(trains...)
	return slab
}

func repeated(space basis.Space, dim int) []basis.Space {
	return slices.Repeat([]basis.Space{space}, dim)
}

func normal(mean, deviation, x float64) float64 {
	return math.Exp(-(x-mean)*(x-mean)/(2*deviation*deviation)) / (deviation * math.Sqrt2 * math.SqrtPi)
}

// mixture is the density 1/4 N(1, 0.5²) + 3/4 N(-0.2, 0.6²), with the same law on every axis.
func mixture(t testing.TB, spaces []basis.Space) *solution.Solution {
	share := func(i int, p float64) float64 { return math.Pow(p, float64(1/i)) }
	return solution.Of(false, projection(t, spaces,
		func(i int, x float64) float64 { return share(i, 0.25) * normal(1, 0.5, x) },
		func(i int, x float64) float64 { return share(i, 0.75) * normal(-0.2, 0.6, x) }))
}

// lines are spaces of three kinds that resolve that mixture.
func lines(dim int) (spaces []basis.Space) {
	kinds := []basis.Space{
		basis.Hermite{Centre: 0.3, Scale: 0.6, Modes: 40}, basis.Spectral{Lo: -4.5, Hi: 4.5, Modes: 64},
		basis.NewPiecewise(basis.Mesh{Breaks: []float64{-4.5, -1, 0.5, 2, 4.5}, Degrees: []int{20, 18, 18, 20}, Joined: 1}),
	}
	for i := range dim {
		spaces = append(spaces, kinds[i%len(kinds)])
	}
	return spaces
}

// compiler returns the compiler of formulas about a solution.
func compiler(t testing.TB, s *solution.Solution) *job.Queries {
	t.Helper()
	queries, err := job.NewQueries(s.Problem(), nil)
	must(t, err)
	return queries
}

func query(t testing.TB, s *solution.Solution, formula string) solution.Number {
	t.Helper()
	output, err := compiler(t, s).Output(formula)
	must(t, err)
	n, err := s.Query(t.Context(), output)
	must(t, err)
	return n
}

func quantity(t testing.TB, s *solution.Solution, formula string) solution.Quantity {
	t.Helper()
	parts, err := compiler(t, s).Field(formula)
	must(t, err)
	return solution.Quantity{Name: "value", Parts: parts}
}

// laws is u = exp(x1/2) x2 + sin(x3), with x1 normal(1, 0.5), x2 beta(2, 3) and x3 on the circle.
func laws(t testing.TB) *solution.Solution {
	spaces := []basis.Space{
		basis.Hermite{Normal: true, Centre: 1, Scale: 0.5, Modes: 14},
		basis.Beta{Family: basis.Jacobi{Alpha: 2, Beta: 1}, Hi: 1, Modes: 8}, basis.Spectral{Periodic: true, Hi: 2 * math.Pi, Modes: 21},
	}
	return solution.Of(false, projection(t, spaces,
		func(i int, x float64) float64 { return []float64{math.Exp(x / 2), x, 1}[i-1] },
		func(i int, x float64) float64 { return []float64{1, 1, math.Sin(x)}[i-1] }))
}

// growth returns the mean of exp(k x1/2) in laws. The mean of x2 is 0.4, and that of its square 0.2.
func growth(k float64) float64 { return math.Exp(k/2 + k*k/32) }

func TestOutputsMatchClosedForms(t *testing.T) {
	density, e := mixture(t, lines(60)), math.Exp(0.5)
	overlap := func(m1, s1, m2, s2 float64) float64 { return math.Pow(normal(m1, math.Hypot(s1, s2), m2), 60) }
	square := overlap(1, 0.5, 1, 0.5)/16 + 9*overlap(0, 0.6, 0, 0.6)/16
	for s, cases := range map[*solution.Solution]map[string]float64{
		density: {
			"integral(u)": 1, "integral(x[1]*x[60]*u)": 0.25 + 0.75*0.04, "integral(x[3]*dx(u, 3))": -1, "integral(u^2)": square,
			"integral(at(u, x[2] = 0.3))":   normal(1, 0.5, 0.3)/4 + 3*normal(-0.2, 0.6, 0.3)/4,
			"integral(step(x[3] - 1)*u)":    0.125 + 0.375*math.Erfc(2/math.Sqrt2),
			"integral(delta(x[2] - 0.3)*u)": normal(1, 0.5, 0.3)/4 + 3*normal(-0.2, 0.6, 0.3)/4,
			"at(lap(u)/u, 1)":               -240,
			"integral(u*lap(u))":            -60 * (2*overlap(1, 0.5, 1, 0.5)/16 + 9*overlap(0, 0.6, 0, 0.6)/16/0.72),
		},
		laws(t): {
			"mean(u)": 0.4 * growth(1), "integral(u)": 0.8 * math.Pi * growth(1), "std(u)": math.Sqrt(0.2*growth(2) - 0.16*growth(1)*growth(1) + 0.5),
			"std(at(dx(u, 2) - x[2], x[1] = 1))": 0.2, "mean(at(u^3, x[1] = 1, x[2] = 1))": e*e*e + 1.5*e,
			"mean(at(exp(u), x[2] = 0))": 1.2660658777520084, "std(at(u^2, x[2] = 0))": math.Sqrt(0.125),
			"at(sum(i, dx(u, i)^2)*u + x[1], [1, 0.5, 0])": (e*e/16+e*e+1)*e/2 + 1, "at(max(i, x[i])*exp(u), [1, 0, 2])": 2 * math.Exp(math.Sin(2)),
			"mean(x[1]^2)": 1.25, "integral(delta(x[1] - 2)*delta(x[3])*u^2)": normal(1, 0.5, 2) * math.Exp(2) * 0.2,
		},
	} {
		for formula, want := range cases {
			near(t, formula, query(t, s, formula).Value, want, 1e-7*math.Abs(want))
		}
	}
	for _, formula := range []string{"mean(u)", "integral(delta(x[1])*u^3)", "std(delta(x[1])*u)"} {
		output, err := compiler(t, laws(t)).Output(formula)
		must(t, err)
		s := laws(t)
		if formula == "mean(u)" {
			s = mixture(t, lines(3))
		}
		if _, err := s.Outputs(t.Context(), output); !errors.As(err, new(solution.Outside)) {
			t.Errorf("%s gave %v", formula, err)
		}
	}
}

func TestTimeDerivativesAndFieldsOnDifferentSpaces(t *testing.T) {
	// u = t x and v = (1 + t) x², on [0, 1].
	time := basis.Spectral{Hi: 2, Modes: 2}
	field := func(space basis.Space, constant, power float64) solution.Field {
		slab := projection(t, repeated(space, 1), func(_ int, x float64) float64 { return math.Pow(x, power) })
		slab.Spaces[0] = time
		slab.Train.Set(0, tt.Core{Left: 1, Modes: 2, Right: 1, Data: []float64{constant + 1, 1 / math.Sqrt(3)}})
		return solution.Field{slab}
	}
	pieces := basis.NewPiecewise(basis.Mesh{Breaks: []float64{0, 0.3, 1}, Degrees: []int{2, 2}, Joined: 1})
	s := &solution.Solution{Timed: true, Unknowns: []solution.Unknown{{Name: "u"}, {Name: "v"}}}
	s.States = []solution.State{{Fields: []solution.Field{field(basis.Spectral{Hi: 1, Modes: 2}, 0, 1), field(pieces, 1, 2)}}}
	for formula, want := range map[string]float64{
		"integral(u*v)": 1.5, "integral(at(t*dt(u)*v, t = 0.5))": 0.1875, "at(dt(v) - u, 0.5)": -0.75,
		"std(3*u - dx(v, 1))": 0, "integral(at(t*u^2*v, t = 0.5))": 0.0375,
	} {
		near(t, formula, query(t, s, formula).Value, want, 1e-12)
	}
	s.Backward = true
	near(t, "backwards", query(t, s, "at(v, 1)").Value, 1, 1e-14)
}

func TestMarginalsMatchClosedForms(t *testing.T) {
	s, at := mixture(t, lines(100)), []float64{-1, 0, 0.7}
	numbers, err := s.Grid(t.Context(), s.Quantities()[0], problem.Integral, nil, solution.Cut{Site: 70, At: at}, solution.Cut{Site: 2, At: at[1:]})
	must(t, err)
	for i, n := range numbers[0] {
		x, y := at[i/2], at[1+i%2]
		near(t, i, n.Value, normal(1, 0.5, x)*normal(1, 0.5, y)/4+3*normal(-0.2, 0.6, x)*normal(-0.2, 0.6, y)/4, 1e-8)
	}
	s, at = laws(t), []float64{0, 0.5, 1}
	for formula, want := range map[string]func(x float64) float64{
		"std u":    func(x float64) float64 { return math.Sqrt(x*x*(growth(2)-growth(1)*growth(1)) + 0.5) },
		"mean u^2": func(x float64) float64 { return x*x*growth(2) + 0.5 },
		"mean u^3": func(x float64) float64 { return x*x*x*growth(3) + 1.5*x*growth(1) },
	} {
		how, text, _ := strings.Cut(formula, " ")
		numbers, err := s.Grid(t.Context(), quantity(t, s, text), problem.Reducer(how), nil, solution.Cut{Site: 2, At: at})
		must(t, err)
		for i, n := range numbers[0] {
			near(t, formula, n.Value, want(at[i]), 1e-9)
		}
	}
}

// The function of Ishigami and Homma (1990): sin x1 + 7 sin² x2 + 0.1 x3⁴ sin x1.
func TestSobolIndicesOfIshigami(t *testing.T) {
	s := solution.Of(false, projection(t, repeated(basis.Spectral{Lo: -math.Pi, Hi: math.Pi, Modes: 30}, 3),
		func(i int, x float64) float64 { return []float64{math.Sin(x), 1, 1 + 0.1*x*x*x*x}[i-1] },
		func(i int, x float64) float64 { return []float64{1, 7 * math.Sin(x) * math.Sin(x), 1}[i-1] }))
	pi4 := math.Pow(math.Pi, 4)
	v1, v2, v13 := (1+0.02*pi4)*(1+0.02*pi4)/2, 49.0/8, 0.01*pi4*pi4*8/225
	stats, err := s.Statistics(t.Context(), s.Quantities()[0].Parts[0], 1, nil, true)
	must(t, err)
	for i, want := range [][2]float64{{v1, v1 + v13}, {v2, v2}, {0, v13}} {
		near(t, i, stats.First[i].Value, want[0]/(v1+v2+v13), 1e-12)
		near(t, i, stats.Total[i].Value, want[1]/(v1+v2+v13), 1e-12)
	}
	stats, err = s.Statistics(t.Context(), s.Quantities()[0].Parts[0], 1, map[int]float64{2: 1}, true)
	if must(t, err); !slices.Equal(stats.Free, []int{1, 3}) {
		t.Errorf("the free axes are %v", stats.Free)
	}
	near(t, "with x2 pinned", stats.Total[1].Value, v13/(v1+v13), 1e-12)
}

func TestSamplesHaveTheMomentsOfTheirDensity(t *testing.T) {
	const n = 20000
	real := mixture(t, lines(7))
	// The square of N(1, 0.5²) + 2i N(-1, 0.5²) is a mixture of two laws of variance 1/8, with the shares 1/5 and 4/5.
	pair := &solution.Solution{Unknowns: []solution.Unknown{{Name: "u", Real: true}, {Name: "u", Imaginary: true}}, States: make([]solution.State, 1)}
	for k, mean := range []float64{1, -1} {
		part := projection(t, lines(2), func(i int, x float64) float64 { return float64(1+k/i) * normal(mean, 0.5, x) })
		pair.States[0].Fields = append(pair.States[0].Fields, solution.Field{part})
	}
	// exp(x/2) tilts the law N(1, 0.5²) to N(1.125, 0.5²).
	tilted := solution.Of(false, projection(t, repeated(laws(t).Field()[0].Spaces[1], 2), func(_ int, x float64) float64 { return math.Exp(x / 2) }))
	for _, c := range []struct {
		s                          *solution.Solution
		squared                    bool
		mean, variance, covariance float64
	}{{real, false, 0.1, 0.25*1.25 + 0.75*0.4 - 0.01, 0.27}, {pair, true, -0.6, 0.765, 0.64}, {tilted, false, 1.125, 0.25, 0}} {
		sampler, _, err := c.s.Sampler(t.Context(), c.s.Quantities()[0], 1, c.squared)
		must(t, err)
		x := sampler.Draw(n, rand.New(rand.NewPCG(1, 2))).T()
		for j := range x.Rows {
			mean, variance := stat.MeanVariance(x.Row(j), nil)
			covariance := stat.Covariance(x.Row(j), x.Row((j+1)%x.Rows), nil)
			if max(math.Abs(mean-c.mean), math.Abs(variance-c.variance), math.Abs(covariance-c.covariance)) > 4*math.Sqrt(c.variance/n) {
				t.Errorf("x%d: got %v, %v and %v, want %+v", j+1, mean, variance, covariance, c)
			}
		}
	}
	if _, _, err := laws(t).Sampler(t.Context(), laws(t).Quantities()[0], 1, false); err == nil || !strings.Contains(err.Error(), "negative") {
		t.Errorf("a function that changes sign gave %v", err)
	}
}

func TestDistanceKeepsItsDigitsBetweenDifferentSpaces(t *testing.T) {
	const gap = 1e-11
	f := func(scale float64) factors {
		return func(i int, x float64) float64 { return math.Pow(scale, float64(1/i)) * normal(0.2, 0.6, x) }
	}
	pieces := func(joint float64) basis.Space {
		return basis.NewPiecewise(basis.Mesh{Breaks: []float64{-1, joint, 1}, Degrees: []int{24, 25}, Joined: 1})
	}
	a := projection(t, []basis.Space{basis.Hermite{Scale: 0.5, Modes: 44}, pieces(0.1), pieces(0), basis.Spectral{Lo: -1, Hi: 1, Modes: 30}}, f(1+gap))
	b := projection(t, []basis.Space{basis.Hermite{Centre: 0.4, Scale: 0.7, Modes: 50}, pieces(-0.3), basis.Spectral{Lo: -1, Hi: 1, Modes: 28}, basis.Spectral{Lo: -1, Hi: 1, Modes: 33}}, f(1))
	got, err := solution.Distance(t.Context(), new(linalg.Work), solution.Field{a}, solution.Field{b}, 1)
	must(t, err)
	near(t, "the relative distance", linalg.NewScaled(got.Distance.Over(got.Norm), 0), gap, gap/100)
}

func TestLargestFindsTheWorstTimeAcrossSlabs(t *testing.T) {
	// A function of time on the given slabs, times 1 on two axes. The second is held as a component.
	field := func(f func(float64) float64, cp bool, joints ...float64) (out solution.Field) {
		for i, hi := range joints[1:] {
			slab := projection(t, repeated(basis.Spectral{Hi: 1, Modes: 1 + i}, 2), func(int, float64) float64 { return 1 })
			slab.Spaces[0] = basis.Spectral{Lo: joints[i], Hi: hi, Modes: 14}
			load, err := slab.Spaces[0].Load(basis.Plain(f), 0)
			must(t, err)
			if slab.Train.Set(0, tt.Core{Left: 1, Modes: 14, Right: 1, Data: load}); cp {
				slab.Components = cpfactor.Expand(new(linalg.Work), slab.Train, 0, 1)
				slab.Train = tt.Zero(slab.Train.Modes())
			}
			out = append(out, slab)
		}
		return out
	}
	a := field(func(t float64) float64 { return math.Exp(t) + 1e-9*math.Sin(t) }, false, 0, 0.4, 1, 2, 3)
	b := field(math.Exp, true, 0, 0.7, 1.9, 3)
	for span, want := range map[[2]float64]float64{{0, 3}: 1, {3, 2.5}: math.Sin(2.5), {0.5, 0.5}: math.Sin(0.5)} {
		got, err := solution.Largest(t.Context(), new(linalg.Work), a, b, span[0], span[1])
		must(t, err)
		near(t, span, got.Distance, 1e-9*want, 1e-11)
		near(t, span, got.Norm, math.Exp(max(span[0], span[1])), 1e-12)
	}
}
