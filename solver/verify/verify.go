// Package verify measures a solution against a known answer. The solver never imports it.
package verify

import (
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

// Error returns the distance at time t; s.End() is the final time. It fails
// only if the answer, or the distance from it, is not finite.
func Error(s *solution.Solution, exact Exact, t float64) (Distance, error) { panic("not built yet") }

// Means are the relative mean absolute error and the relative root mean square
// error, each with its standard error.
type Means struct {
	RMAE, RMAEError, RRMSE, RRMSEError float64
}

// Sample returns both means by importance sampling, averaged with equal weight over the given times.
func Sample(s *solution.Solution, exact Exact, times ...float64) (Means, error) {
	panic("not built yet")
}
