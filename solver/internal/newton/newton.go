// Package newton solves A x + N(x) = b for a tensor train x by an inexact Newton method.
//
// Every test is made on corrections, never on residuals, in which the operator
// amplifies the iterate's rounding. Steps are damped by the natural monotonicity
// test (Deuflhard, Newton Methods for Nonlinear Problems, 2004, chapter 3), which
// from zero is a continuation in the load. Where the Jacobian is singular or the
// damping collapses, pseudo-transient continuation takes over (Kelley and Keyes,
// SIAM J. Numer. Anal. 35, 1998). Each train is only as accurate as the step that
// it serves, which keeps the TT ranks of early steps low.
package newton

import (
	"context"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// System is the equation A x + N(x) = b. The solution is x plus a lift that only the System knows.
type System interface {
	// Linear returns A and b.
	Linear() (tt.Operator, *tt.Train)
	// IsLinear reports whether N is absent. Value and Jacobian are then not called.
	IsLinear() bool
	// Norm returns the norm of the solution that x stands for.
	Norm(w *linalg.Work, x *tt.Train) linalg.Scaled
	// Value returns N(x) to the larger of the relative and the absolute accuracy.
	// Where N has no finite value at x, neither has the train.
	Value(ctx context.Context, w *linalg.Work, x *tt.Train, accuracy tt.Accuracy) (*tt.Train, error)
	// Jacobian returns N'(x), with its coefficients rounded to the accuracy.
	Jacobian(ctx context.Context, w *linalg.Work, x *tt.Train, accuracy tt.Accuracy) (tt.Operator, error)
}

// Options steer a solve.
type Options struct {
	// Accuracy is the error to stop at, relative to System.Norm, and the largest TT rank.
	Accuracy tt.Accuracy
	// Brief is for a caller who can shorten a time step instead. The solve takes few
	// steps, damps little, and gives up where it would need pseudo-time.
	Brief bool
	// Energy, unless it is empty, multiplies the equation on site 0 before it is projected.
	Energy linalg.Matrix
	// Seed starts the sweeps' enrichment.
	Seed uint64
}

// Outcome tells why a solve ended.
type Outcome int

// The outcomes.
const (
	Converged Outcome = iota
	// RankLimit means that the accuracy needs more than the largest TT rank.
	RankLimit
	// Stalled means that further steps or sweeps gained nothing.
	Stalled
	// Abandoned means that a brief solve gave up.
	Abandoned
	// NoSolution means that continuation met a fold and pseudo-time then ran away,
	// as it does when the equation has no real solution.
	NoSolution
	// Singular means that the linear system is singular to working precision.
	Singular
	// Rounding means that the linear system amplifies rounding errors beyond the accuracy.
	Rounding
)

// Result is the best iterate of a solve.
type Result struct {
	X *tt.Train
	// Error estimates the norm of X's error.
	Error   linalg.Scaled
	Outcome Outcome
}

// Solve solves a system, linear or not, from a guess, which may be zero.
func Solve(ctx context.Context, w *linalg.Work, system System, guess *tt.Train, opts Options) (Result, error) {
	s := &solver{ctx: ctx, w: w, system: system, opts: opts, guess: guess, jacobianRank: firstJacobianRank}
	s.operator, s.right = system.Linear()
	if system.IsLinear() {
		return s.solveLinear(guess)
	}
	return s.iterate(guess)
}

// solver holds what lasts from step to step.
type solver struct {
	ctx      context.Context
	w        *linalg.Work
	system   System
	opts     Options
	operator tt.Operator
	right    *tt.Train
	guess    *tt.Train

	// jacobian is A + N' at some recent iterate, with N' rounded to jacobianRank.
	jacobian     tt.Operator
	jacobianRank int
	// gain estimates the norm of the inverse Jacobian. It turns errors of N into errors of x.
	gain float64
	// pseudo is nil outside pseudo-time.
	pseudo *pseudoTime
}

// allowed returns the error that a solution of the given norm may have.
func (s *solver) allowed(norm linalg.Scaled) linalg.Scaled {
	return norm.Times(max(s.opts.Accuracy.Relative, 4*tt.Noise)).Max(s.opts.Accuracy.Absolute)
}
