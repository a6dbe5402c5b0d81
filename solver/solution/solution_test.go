package solution_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/solution/solutiontest"
	"tsmpi/tt"
)

var shapes = []solutiontest.Shape{
	{Dim: 1, Modes: 5, Rank: 2},
	{Dim: 1, Modes: 1, Slabs: 1, Width: 2},
	{Dim: 2, Modes: 4},
	{Dim: 2, Modes: 4, Slabs: 3, Rank: 3, Width: 2, Interactions: 2},
	{Dim: 3, Modes: 3, Slabs: 2, Rank: 9, Width: 3},
	{Dim: 3, Modes: 3, Slabs: 2, Rank: 4, Width: 2, Interactions: 1},
	{Dim: 4, Modes: 3, Rank: 3, Width: 2, Interactions: 2},
}

func near(t *testing.T, what any, got linalg.Scaled, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got.Float()-want) <= tolerance) {
		t.Errorf("%+v: got %v, want %v", what, got.Float(), want)
	}
}

func TestValuesMatchTheDefinition(t *testing.T) {
	for _, shape := range shapes {
		s := solutiontest.Random(1, shape)
		points := solutiontest.Points(2, s, 230)
		points.Set(0, 0, 0)
		points.Set(1, 0, 0.5)
		points.Set(2, 0, s.End())
		for i, got := range s.Evaluator().Values(points) {
			near(t, shape, got, solutiontest.Value(s, points.Row(i)), 1e-12)
		}
		at := solution.Of(false, s.Field().At(points.At(5, 0))).Evaluator().Values(points.Band(5, 6))
		near(t, shape, at[0], solutiontest.Value(s, points.Row(5)), 1e-12)
	}
}

func TestGridsMatchTheDefinition(t *testing.T) {
	for _, shape := range shapes {
		s := solutiontest.Random(3, shape)
		point := solutiontest.Points(4, s, 1).Data
		cuts := []solution.Cut{{Site: shape.Dim, At: []float64{0, 1.1, 2}}, {At: []float64{0.2, 0.4}}, {Site: 1, At: []float64{-1, 0.3}}}[:min(shape.Dim+1, 3)]
		pins := map[int]float64{}
		for j := 2; j < shape.Dim; j++ {
			pins[j] = point[j]
		}
		numbers, err := s.Grid(t.Context(), s.Quantities()[0], problem.Mean, pins, cuts...)
		must(t, err)
		for i, got := range numbers[0] {
			for _, cut := range slices.Backward(cuts) {
				point[cut.Site], i = cut.At[i%len(cut.At)], i/len(cut.At)
			}
			near(t, shape, got.Value, solutiontest.Value(s, point), 1e-12)
		}
	}
}

// moments returns the mean and the deviation over the free axes by exact quadrature.
func moments(s *solution.Solution, time float64, fixed map[int]float64) (mean, std float64) {
	const nodes = 9
	gauss, gaussWeights := basis.Legendre().Gauss(nodes)
	rows, weights := [][]float64{{time}}, []float64{1}
	for j := 1; j <= s.Dim(); j++ {
		span := s.Span(j)
		var nextRows [][]float64
		var nextWeights []float64
		for i, row := range rows {
			for k := range nodes {
				x, weight := span.Lo+(span.Hi-span.Lo)*(gauss[k]+1)/2, gaussWeights[k]
				if span.Kind == basis.Circle {
					x, weight = span.Hi*float64(k)/nodes, 1.0/nodes
				}
				if at, ok := fixed[j]; ok {
					x = at
				}
				nextRows, nextWeights = append(nextRows, append(slices.Clone(row), x)), append(nextWeights, weights[i]*weight)
			}
		}
		rows, weights = nextRows, nextWeights
	}
	values := s.Evaluator().Values(linalg.Matrix{Rows: len(rows), Cols: s.Dim() + 1, Data: slices.Concat(rows...)})
	for i, v := range values {
		mean += weights[i] * v.Float()
	}
	for i, v := range values {
		std += weights[i] * (v.Float() - mean) * (v.Float() - mean)
	}
	return mean, math.Sqrt(std)
}

// cancel adds to each slab's components their negatives, a little smaller.
func cancel(s *solution.Solution) {
	for i := range s.Field() {
		slab := &s.Field()[i]
		slab.Train.Exp -= 24
		for a := range slab.Components.Rank() {
			slab.Components.Append(slab.Components.Scales[a].Times(1e-7-1), slab.Components.Component(a))
		}
	}
}

func TestStatsMatchQuadrature(t *testing.T) {
	for _, shape := range shapes {
		for _, cancelling := range []bool{false, true} {
			s := solutiontest.Random(5, shape)
			if cancelling {
				cancel(s)
			}
			for _, fixed := range []map[int]float64{nil, {1: 0.4}, {shape.Dim: 2}, {1: -1, min(2, shape.Dim): 0.7}} {
				time := 0.6 * s.End()
				got, err := s.Stats(time, fixed)
				if err != nil {
					t.Fatal(err)
				}
				mean, std := moments(s, time, fixed)
				volume := math.Pow(3, float64(shape.Dim-len(fixed)))
				what := []any{shape, cancelling, fixed}
				near(t, what, got.Mean, mean, 1e-13)
				near(t, what, got.Std, std, 1e-13)
				near(t, what, got.RMS, math.Hypot(mean, std), 1e-13)
				near(t, what, got.Integral, mean*volume, 1e-11)
				near(t, what, linalg.NewScaled(got.Log10Volume, 0), math.Log10(volume), 1e-13)
			}
		}
	}
}

// product returns the product of one factor over all axes, as a component or as a chain.
func product(dim int, factor func(axis int) []float64, asChain bool) *solution.Solution {
	s := solutiontest.Random(0, solutiontest.Shape{Dim: dim, Modes: 3})
	slab := s.Field()[0]
	factors := [][]float64{{1}}
	for j := 1; j <= dim; j++ {
		factors = append(factors, factor(j))
	}
	if !asChain {
		slab.Components.Append(linalg.NewScaled(1, 0), factors)
		return s
	}
	slab.Train.Exp = 0
	for j, f := range factors {
		slab.Train.Set(j, tt.Core{Left: 1, Modes: len(f), Right: 1, Data: f})
	}
	return s
}

func log2(x linalg.Scaled) linalg.Scaled {
	return linalg.NewScaled(math.Log2(x.Frac)+float64(x.Exp), 0)
}

func TestProductsBeyondTheRangeOfAFloat(t *testing.T) {
	const dim = 2000
	for _, asChain := range []bool{false, true} {
		for _, sizes := range [][2]float64{{10, 10}, {0.1, 0.1}, {1e30, 1e-30}} {
			size := func(axis int) float64 { return sizes[(axis-1)/(dim/2)] }
			s := product(dim, func(axis int) []float64 { return []float64{size(axis), size(axis) / 2, 0} }, asChain)
			point := solutiontest.Points(1, s, 1)
			value, mean := 0.0, 0.0
			for j := 1; j <= dim; j++ {
				mean += math.Log2(size(j))
				value += math.Log2(size(j) * (1 + basis.Table(s.Field()[0].Spaces[j], point.Data[j:j+1], 0).Data[1]/2))
			}
			near(t, sizes, log2(s.Evaluator().Values(point)[0]), value, 1e-7)
			stats, _ := s.Stats(1, nil)
			near(t, sizes, log2(stats.Mean), mean, 1e-7)
			near(t, sizes, log2(stats.Std), mean+dim*math.Log2(1.25)/2, 1e-7)
			near(t, sizes, log2(stats.Integral), mean+dim*math.Log2(3), 1e-7)
		}
	}
}

// The mask leaves 1 + the sum of mode 1 over the axes, which is 2^-1000 of the component's norm.
func TestMaskThatKeepsLittleOfAComponent(t *testing.T) {
	const dim = 4000
	s := product(dim, func(int) []float64 { return []float64{1, 1, 0} }, false)
	s.Field()[0].Mask = 1
	point, want := solutiontest.Points(1, s, 1), 1.0
	for j := 1; j <= dim; j++ {
		want += basis.Table(s.Field()[0].Spaces[j], point.Data[j:j+1], 0).Data[1]
	}
	near(t, "value", s.Evaluator().Values(point)[0], want, 1e-9)
	stats, _ := s.Stats(1, nil)
	near(t, "mean", stats.Mean, 1, 1e-11)
	near(t, "std", stats.Std, math.Sqrt(dim), 1e-9)
}

func TestLargeMeanCostsTheDeviationNoDigits(t *testing.T) {
	for _, asChain := range []bool{false, true} {
		stats, _ := product(9, func(int) []float64 { return []float64{1, 1e-13, 0} }, asChain).Stats(1, nil)
		near(t, asChain, stats.Std, 3e-13, 1e-15)
	}
}

func TestStatsRefusesWhatIsOutside(t *testing.T) {
	s := solutiontest.Random(1, solutiontest.Shape{Dim: 2, Modes: 3, Slabs: 2, Rank: 1})
	for _, c := range []struct {
		time  float64
		fixed map[int]float64
		want  string
	}{
		{1.001, nil, "t = 1.001 is outside the time span [0, 1]"},
		{1, map[int]float64{0: 0}, "no axis x0"},
		{1, map[int]float64{3: 0}, "no axis x3"},
		{1, map[int]float64{1: -1.1}, "x1 = -1.1 is outside the interval [-1, 2]"},
		{1, map[int]float64{2: math.NaN()}, "x2 = NaN is not a finite number"},
	} {
		if _, err := s.Stats(c.time, c.fixed); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	end, _ := s.Stats(1, map[int]float64{1: 2, 2: 1})
	past, err := s.Stats(1+1e-12, map[int]float64{1: 2 + 1e-12, 2: 7})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "just past the ends, and two periods on", past.Mean, end.Mean.Float(), 1e-14)
}

func TestNumbersKeepTheirExponent(t *testing.T) {
	for want, x := range map[string]linalg.Scaled{"0": {}, "-0.375": {Frac: -0.75, Exp: -1}, "1.15e+602": {Frac: 0.5, Exp: 2001}, "-8.71e-603": {Frac: -0.5, Exp: -1999}} {
		if got := string(solution.AppendNumber(nil, x, 3)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkValues(b *testing.B) {
	for name, shape := range map[string]solutiontest.Shape{
		"components": {Dim: 100, Modes: 33, Rank: 100, Width: 2, Interactions: 1},
		"chain":      {Dim: 9, Modes: 64, Width: 16},
		"small":      {Dim: 10, Modes: 16, Rank: 4},
	} {
		b.Run(name, func(b *testing.B) {
			s := solutiontest.Random(1, shape)
			e, points := s.Evaluator(), solutiontest.Points(1, s, 1000)
			for b.Loop() {
				e.Values(points)
			}
		})
	}
}
