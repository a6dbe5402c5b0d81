// Package solver takes a problem and returns its solution with an estimate of
// its error. It reads and writes no files and prints nothing.
package solver

import (
	"context"

	"tsmpi/mpi"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
)

// Status tells how a solve ended.
type Status string

// The ways a solve ends. Finished is for a solve that was given no tolerance.
const (
	Converged    Status = "converged"
	Finished     Status = "finished"
	NotConverged Status = "not_converged"
	Interrupted  Status = "interrupted"
)

// Request is what the caller wants of a running solve. A larger one wins.
type Request int

// The requests. Stop saves a checkpoint first.
const (
	Continue Request = iota
	Save
	Stop
)

// Record is one row of a solve's history. Every number is finite.
type Record struct {
	Update int
	// Stage names the phase of the solve, such as "stage 1", "level 2" or "fit".
	Stage string
	Rank  int
	Loss  float64
	// Estimate is the latest estimate of the relative error; negative before there is one.
	Estimate float64
	Seconds  float64
}

// Options connect a solve to its caller. Each may be left out. In a team of
// several processes, every process calls Solve with the same problem and Resume.
type Options struct {
	Team *mpi.Team
	// Store, if set, is the team's, and the result's solution stays divided in it. Otherwise each process gets the whole.
	Store *linalg.Store
	// Resume is the state that Checkpoint was given in an earlier solve of the same problem.
	Resume state.Arrays
	// Progress is called with each new row of the history.
	Progress func(Record)
	// Poll is called often, on every process, and returns what was requested
	// since the last call. The processes agree on the largest request.
	Poll func() Request
	// Checkpoint is called on process 0: at the set interval, on request, and
	// at the end of a solve, so that it can go on with a tighter tolerance.
	// If it fails, Solve returns an error on every process. It must read divided arrays before it returns.
	Checkpoint func(state.Arrays) error
	// MemoryLimit, if not zero, is the number of bytes that this process may use. The solve stops short of it.
	MemoryLimit uint64
}

// Output is one of the numbers that the job asks for, with an estimate of its absolute error.
type Output struct {
	Name         string
	Value, Error linalg.Scaled
}

// Eigenvalue is an eigenvalue with an estimate of its absolute error.
type Eigenvalue struct{ Real, Imaginary, Error float64 }

// Result is the outcome of a solve. Every number is finite.
type Result struct {
	// Solution is the best one found, whatever the status.
	Solution *solution.Solution
	Status   Status
	// Limit is what stopped a solve short: "rank", "modes", "time", "rounding",
	// "steps", "memory" or "divergence". Advice says so in a sentence, with what to change.
	Limit, Advice string
	// Estimate is of the relative L2 error, in the sense of the tolerance.
	Estimate float64
	// Outputs are in the order of their names, and Eigenvalues ascend in their real parts.
	Outputs     []Output
	Eigenvalues []Eigenvalue
	// ValidFrom is set if the tolerance holds only from that time on, because the first state is rough.
	ValidFrom *float64
	// Notes are sentences that the user should read, whatever the status.
	Notes []string
	// BusiestFlops is the most operations that one process did.
	BusiestFlops float64
	// Gain is the factor by which the processes of this run shortened its arithmetic. It is zero for Adam, which Bench measures.
	Gain float64
	// Form is "cp", or "train" where the unknown had no compact CP form.
	Form string
	// Rank counts the unknown's components, or its states in the form "train".
	Rank                 int
	Updates, ResumedFrom int
	Flops, Seconds       float64
	// History includes the rows from before a resume.
	History []Record
}

// Solve solves p. A fault of the problem is a *problem.Invalid. Every process
// of a team returns the same result or error.
func Solve(p *problem.Problem, opts Options) (*Result, error) {
	return SolveContext(context.Background(), p, opts)
}

// SolveContext is Solve, which the end of the context interrupts as a Stop request does.
func SolveContext(ctx context.Context, p *problem.Problem, opts Options) (*Result, error) {
	r, err := newRun(context.WithoutCancel(ctx), p, opts)
	if err != nil {
		return nil, err
	}
	res, err := r.solve(ctx)
	if err == nil && r.opts.Store != r.work.Store {
		res.Solution = res.Solution.Fetched()
	}
	return res, err
}
