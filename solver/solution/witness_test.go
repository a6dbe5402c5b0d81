package solution_test

import (
	"math"
	"slices"
	"testing"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
	"tsmpi/solver/solution/solutiontest"
)

// witnessed returns a solution with a witness, as a ladder would leave them.
func witnessed(u, finer solution.Slab, tolerance float64) *solution.Solution {
	s := solution.Of(false, u)
	s.States[0].Witness, s.Tolerance, s.Safety = []solution.Field{{finer}}, tolerance, 1.5
	return s
}

// honest checks that no value is wrong by more than 3 times its error, and that the median error is within 10 times the truth.
func honest(t *testing.T, what any, s *solution.Solution, formula string, points linalg.Matrix, exact func(x []float64) float64) {
	t.Helper()
	numbers, err := s.Evaluator(quantity(t, s, formula)).Numbers(points)
	must(t, err)
	var ratios []float64
	for i, n := range numbers {
		ratios = append(ratios, math.Abs(n.Value.Float()-exact(points.Row(i)[1:]))/n.Error.Float())
	}
	if slices.Sort(ratios); !(ratios[len(ratios)-1] <= 3 && ratios[len(ratios)/2] >= 0.1) {
		t.Errorf("%v, %s: the true error is up to %.2g times the estimate, and at the median %.2g times", what, formula, ratios[len(ratios)-1], ratios[len(ratios)/2])
	}
}

// The distance to the witness changes sign some 20 times along each axis, and the estimate must not vanish with it.
func TestErrorsHoldWhereTheDistanceVanishes(t *testing.T) {
	f := func(_ int, x float64) float64 { return 1 / (1.3 - x) }
	for _, dim := range []int{1, 2, 30} {
		on := func(modes int) solution.Slab {
			return projection(t, repeated(basis.Spectral{Lo: -1, Hi: 1, Modes: modes}, dim), f)
		}
		s := witnessed(on(20), on(23), 1e-6)
		product := func(x []float64) float64 {
			value := 1.0
			for _, v := range x {
				value *= f(0, v)
			}
			return value
		}
		points := solutiontest.Points(1, s, 2000)
		honest(t, dim, s, "u", points, product)
		honest(t, dim, s, "dx(u, 1)", points, func(x []float64) float64 { return product(x) * f(0, x[0]) })
	}
}

// Both levels have the same error in a weak mode. It is within Shared of the norm, but far more than that of the slope.
func TestASharedErrorCountsInASlope(t *testing.T) {
	const shared = 1e-5
	slab := projection(t, repeated(basis.Spectral{Lo: -1, Hi: 1, Modes: 10}, 1), func(_ int, x float64) float64 { return 3 + 0.03*math.Exp(x) + shared*x*x })
	s := witnessed(slab, slab, 1e-3)
	s.Shared = shared
	if n := query(t, s, "at(dx(u, 1), 0.8)"); math.Abs(n.Value.Float()-0.03*math.Exp(0.8)) > 3*n.Error.Float() || s.Grade(n) != solution.Good {
		t.Errorf("the slope is %v +- %v", n.Value.Float(), n.Error.Float())
	}
}

// peaks returns the first terms of the series of h/(1 - h/2), for a Gaussian h. They are all large at the origin, but small in L2.
func peaks(t *testing.T, dim, terms int) solution.Slab {
	var series []factors
	for k := range terms {
		series = append(series, func(i int, x float64) float64 {
			return math.Pow(0.5, float64(k*(1/i))) * math.Exp(-float64(k+1)*x*x)
		})
	}
	return projection(t, repeated(basis.Hermite{Scale: 0.45, Modes: 44}, dim), series...)
}

func TestATermThatBothLevelsDropCountsWhereItIsAmplified(t *testing.T) {
	slab := peaks(t, 40, 3)
	s := witnessed(slab, slab, 1e-5)
	s.Shared = 1e-7
	peak := query(t, s, "at(u, 0)")
	if wrong := 2 - peak.Value.Float(); s.Grade(peak) != solution.Withheld || wrong > 3*peak.Error.Float() {
		t.Errorf("the peak is wrong by %v, and its error is %v", wrong, peak.Error.Float())
	}
	if norm := query(t, s, "integral(u^2)"); s.Grade(norm) != solution.Good {
		t.Errorf("the norm has the relative error %v", norm.Relative())
	}
}

func TestAnExactRankKeepsAPeakInHighDimension(t *testing.T) {
	s := mixture(t, lines(100))
	s = witnessed(s.Field()[0], s.Field()[0], 1e-8)
	for _, formula := range []string{"at(u, 1)", "integral(u)", "integral((x[1] - 0.1)*u)"} {
		if n := query(t, s, formula); s.Grade(n) != solution.Good {
			t.Errorf("%s has the relative error %v", formula, n.Relative())
		}
	}
}

// A term at the level of rounding, which peaks where the solution is small, is no reason to doubt the value there.
func TestRoundingInTheRankDoesNotAmplifyTheCopies(t *testing.T) {
	const dim = 40
	slab := projection(t, repeated(basis.Spectral{Periodic: true, Hi: 2 * math.Pi, Modes: 3}, dim),
		func(_ int, x float64) float64 { return 1 + 0.3*math.Cos(x) },
		func(i int, x float64) float64 { return (1 - math.Cos(x)) * []float64{1, 1e-30}[1/i] })
	s := witnessed(slab, slab, 1e-6)
	s.Shared = 1e-7
	if n := query(t, s, "at(u, pi)"); n.Error.Over(n.Value) > 1e-5 {
		t.Errorf("%v has the error %v", n.Value.Float(), n.Error.Float())
	}
}

func TestAQuotientOfTailsDoesNotVanish(t *testing.T) {
	on := func(modes int) solution.Slab {
		return projection(t, repeated(basis.Spectral{Lo: -8, Hi: 8, Modes: modes}, 1), func(_ int, x float64) float64 { return math.Exp(-x * x) })
	}
	s := witnessed(on(80), on(90), 1e-7)
	for formula, want := range map[string]solution.Grade{
		"1/at(u, 7)": solution.Withheld, "at(u, 7)/at(u, 6)": solution.Withheld, "at(u, 7)/at(u, 0)": solution.Good, "integral(x*u)/integral(u)": solution.Good,
	} {
		if n := query(t, s, formula); s.Grade(n) != want {
			t.Errorf("%s is %v +- %v, and has grade %v", formula, n.Value.Float(), n.Error.Float(), s.Grade(n))
		}
	}
}

func TestAFailedSolveHasNoGoodNumber(t *testing.T) {
	s := witnessed(line(t, 1, 0, 0), line(t, 1, 0, 0), 1e-6)
	s.Shared = 1
	if n := query(t, s, "at(u, 0)"); s.Grade(n) != solution.Withheld {
		t.Errorf("its zero has the error %v", n.Error)
	}
}

func TestGrades(t *testing.T) {
	s := &solution.Solution{Tolerance: 1e-6, AbsoluteTolerance: 1e-12}
	for c, want := range map[[2]float64]solution.Grade{
		{2.9e-5, 1}: solution.Good, {3.1e-5, 1}: solution.Rough, {0.009, 1}: solution.Rough, {0.011, 1}: solution.Withheld,
		{1e-11, 1e-20}: solution.Good, {0, 0}: solution.Good, {math.NaN(), 1}: solution.Withheld,
	} {
		if got := s.Grade(solution.Number{Error: linalg.NewScaled(c[0], 0), Scale: linalg.NewScaled(c[1], 0)}); got != want {
			t.Errorf("an error of %v on a scale of %v has grade %v", c[0], c[1], got)
		}
	}
}
