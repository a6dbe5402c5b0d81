// Package verify measures a solution against a known answer. The solver never imports it.
package verify

import (
	"errors"
	"math"

	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
)

// Exact is the known answer. A job's converts to it: verify.Exact(*job.Exact).
type Exact struct {
	// Separable tells whether Chain holds the answer. If so, a nil Chain is zero.
	Separable bool
	Chain     *problem.Chain
	// Eval is always set. x[0] is the first coordinate.
	Eval func(t float64, x []float64) float64
}

// Distance is how far a solution is from the answer. Every number is finite.
type Distance struct {
	// Error is |u - exact| / |exact| in the unweighted L2 norm of the box.
	Error float64
	// Absolute tells that the answer is zero, so that Error is the RMS of u.
	Absolute bool
	// Samples is the number of points drawn, and StandardError that of Error.
	// Both are zero where Error comes from a contraction.
	Samples       int
	StandardError float64
}

var errOverflow = errors.New("the distance from the exact solution is too large for a float64")

// Error returns the distance at time t; s.End() is the final time. It fails
// only if the answer, or the distance from it, is not finite.
//
// A separable answer is contracted with the solution, which gives two or three
// digits of any error above the rounding of their terms. Any other is sampled,
// at points that are the same in every call.
func Error(s *solution.Solution, exact Exact, t float64) (Distance, error) {
	u := s.At(t)
	if !s.Timed {
		t = 0
	}
	var d Distance
	if exact.Separable {
		distance, norm, err := contract(u, exact.Chain, t)
		if err != nil {
			return d, err
		}
		d.Error, d.Absolute = distance.Over(norm), norm.Frac == 0
	} else {
		samples, err := draw(u, exact.Eval, t, 1)
		if err != nil {
			return d, err
		}
		d.Error, d.StandardError, d.Absolute = ratio(samples, 2)
		d.Samples = len(samples)
	}
	if d.Absolute {
		stats, err := u.Stats(u.End(), nil)
		if err != nil {
			return d, err
		}
		d = Distance{Error: stats.RMS.Float(), Absolute: true}
	}
	if math.IsInf(d.Error+d.StandardError, 0) {
		return Distance{}, errOverflow
	}
	return d, nil
}

// Means are the relative mean absolute error and the relative root mean square
// error, each with its standard error.
type Means struct {
	RMAE, RMAEError, RRMSE, RRMSEError float64
}

// Sample estimates both means over the whole box and the given times, which
// count equally: the mean of |u - exact|^p over that of |exact|^p, to the
// power 1/p. It draws its points as Error does.
func Sample(s *solution.Solution, exact Exact, times ...float64) (Means, error) {
	var all []sample
	for _, t := range times {
		samples, err := draw(s.At(t), exact.Eval, t, len(times))
		if err != nil {
			return Means{}, err
		}
		// Each time has its own number of points.
		for _, point := range samples {
			point.weight -= math.Log(float64(len(samples)))
			all = append(all, point)
		}
	}
	var m Means
	var zero bool
	m.RMAE, m.RMAEError, _ = ratio(all, 1)
	if m.RRMSE, m.RRMSEError, zero = ratio(all, 2); zero {
		return Means{}, errors.New("the exact solution is zero, so there is no relative error")
	}
	return m, nil
}
