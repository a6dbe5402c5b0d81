// Package job turns the text of a job file into the solver's problem.
package job

import (
	"tsmpi/solver/problem"
)

// Job is a job file, understood.
type Job struct {
	Problem *problem.Problem
	// Equation is equation.pde as it was typed.
	Equation string
	// Text is the job as run: TOML, with the overrides applied, that parses to the same job.
	Text []byte
	// Fingerprint identifies the mathematical problem.
	Fingerprint string
	// Exact is nil if the job has no equation.exact.
	Exact *Exact
}

// Exact is the solution that a job states, for reporting the true error.
type Exact struct {
	// Separable tells whether Chain holds the solution. If so, a nil Chain is zero.
	Separable bool
	Chain     *problem.Chain
	// Eval is always set, and is safe for concurrent use. x[0] is the job's x[1].
	Eval func(t float64, x []float64) float64
}

// Error is a fault in a job.
type Error struct {
	Key    string
	Reason string
}

func (e *Error) Error() string { return e.Key + ": " + e.Reason }

// Parse reads a job. Each override has the form key=value. Any error is an *Error.
func Parse(text []byte, overrides ...string) (*Job, error) {
	return nil, &Error{Key: "job", Reason: "not implemented"}
}

// Describe returns the problem as understood.
func (j *Job) Describe() string { return j.Equation }
