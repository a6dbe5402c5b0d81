package verify

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
)

// Points are drawn in rounds, until the standard error is precision times the
// error, or the budget or the most points are spent. A point costs one unit
// for each coefficient, and modeCost for each mode of an axis.
const (
	roundSize, maxSamples = 1 << 11, 1 << 16
	precision             = 0.01
	budget, modeCost      = 2e10, 200
)

// sample holds logarithms at one point: of its importance weight, of |u - exact| and of |exact|.
type sample struct{ weight, distance, exact float64 }

// sampler draws points for a stationary solution, and compares it with the answer at time t.
type sampler struct {
	mixture *mixture
	u       *solution.Evaluator
	exact   func(t float64, x []float64) float64
	t       float64
	random  *rand.Rand
}

// draw returns importance samples, on one of so many equal parts of the budget.
// Two pilot rounds, which are not returned, first set the shares of the mixture.
func draw(u solution.Slab, exact func(float64, []float64) float64, t float64, parts int) ([]sample, error) {
	cost, rank := 0, 0
	if u.Components != nil {
		rank = u.Components.Rank()
	}
	for j := range u.Train.Sites() {
		core := u.Train.Shape(j)
		cost += core.Size() + core.Modes*(rank+modeCost)
	}
	mixture, err := newMixture(u)
	if err != nil {
		return nil, err
	}
	n := max(int(min(budget/float64(cost), maxSamples))/parts, 2*roundSize)
	s := sampler{mixture, solution.Of(false, u).Evaluator(), exact, t, rand.New(rand.NewPCG(math.Float64bits(t), 0))}
	for range 2 {
		samples, sources, err := s.round(min(n/8, roundSize))
		if err != nil {
			return nil, err
		}
		s.mixture.adapt(samples, sources)
	}
	var all []sample
	// One round alone may meet none of the rare points that set the variance.
	for wanted := min(2*roundSize, n); len(all) < wanted; {
		samples, _, err := s.round(roundSize)
		if err != nil {
			return nil, err
		}
		if all = append(all, samples...); len(all) < wanted {
			continue
		}
		value, standardError, _ := ratio(all, 2)
		if excess := standardError / (precision * value); excess > 1 {
			wanted = int(min(float64(len(all))*excess*excess, float64(n)))
		}
	}
	return all, nil
}

// round draws n samples. Row i of sources has each density's share of the mixture at sample i.
func (s *sampler) round(n int) (samples []sample, sources linalg.Matrix, err error) {
	const chunk = 384
	samples, sources = make([]sample, n), linalg.New(n, len(s.mixture.shares))
	buffer := linalg.New(chunk, len(s.mixture.axes)+1)
	for first := 0; first < n; first += chunk {
		points := buffer.Band(0, min(chunk, n-first))
		for i := range points.Rows {
			samples[first+i].weight = -s.mixture.draw(s.random, points.Row(i)[1:], sources.Row(first+i))
		}
		for i, u := range s.u.Values(points) {
			x := points.Row(i)[1:]
			exact := s.exact(s.t, x)
			if !linalg.Finite(exact) {
				return nil, sources, fmt.Errorf("the exact solution is %v at a point with x1 = %.6g", exact, x[0])
			}
			samples[first+i].exact = logAbs(linalg.NewScaled(exact, 0))
			samples[first+i].distance = logAbs(u.Add(linalg.NewScaled(-exact, 0)))
		}
	}
	return samples, sources, nil
}

func logAbs(x linalg.Scaled) float64 { return math.Log(math.Abs(x.Frac)) + float64(x.Exp)*math.Ln2 }

// adapt moves three quarters of the shares to the densities that drew the
// points which count in the integrals (population Monte Carlo). The other
// quarter stays evenly spread, which bounds the weights.
func (m *mixture) adapt(samples []sample, sources linalg.Matrix) {
	for k := range m.shares {
		m.shares[k] = 0.25 / float64(len(m.shares))
	}
	for power, share := range []float64{0.25, 0.5} {
		distance, exact := integrals(samples, float64(power+1))
		for i := range samples {
			floats.AddScaled(m.shares, share*(0.7*distance.parts[i]+0.3*exact.parts[i]), sources.Row(i))
		}
	}
	floats.Scale(1/floats.Sum(m.shares), m.shares)
}

// integral is the logarithm of a sum over samples, and each one's part of the sum.
type integral struct {
	log   float64
	parts []float64
}

// integrals returns the weighted sums of |u - exact| and of |exact|, each to a power.
func integrals(samples []sample, power float64) (distance, exact integral) {
	sum := func(value func(sample) float64) integral {
		out := integral{math.Inf(-1), make([]float64, len(samples))}
		for i, s := range samples {
			out.parts[i] = s.weight + power*value(s)
			out.log = max(out.log, out.parts[i])
		}
		if math.IsInf(out.log, -1) {
			clear(out.parts)
			return out
		}
		out.log = floats.LogSumExp(out.parts)
		for i, part := range out.parts {
			out.parts[i] = math.Exp(part - out.log)
		}
		return out
	}
	return sum(func(s sample) float64 { return s.distance }), sum(func(s sample) float64 { return s.exact })
}

// ratio returns the p-norm of u - exact over that of exact, with its standard
// error by the delta method, or else that exact was zero at every sample.
func ratio(samples []sample, power float64) (value, standardError float64, zero bool) {
	distance, exact := integrals(samples, power)
	if math.IsInf(exact.log, -1) {
		return 0, 0, true
	}
	value = math.Exp((distance.log - exact.log) / power)
	return value, value * floats.Distance(distance.parts, exact.parts, 2) / power, false
}
