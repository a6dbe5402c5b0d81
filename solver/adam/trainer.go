// Package adam trains CP factors with Adam on the weighted residual, in stages.
package adam

import (
	"errors"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
)

var errPending = errors.New("adam: not built yet")

// Trainer holds an iteration.
type Trainer struct{}

// New returns a trainer at the start of the first stage.
func New(p *problem.Problem, spaces []basis.Space, team linalg.Team) (*Trainer, error) {
	return nil, errPending
}

// Check reports the faults that New would.
func Check(p *problem.Problem, spaces []basis.Space) error { return nil }

// Bytes estimates the memory of one process.
func Bytes(p *problem.Problem, spaces []basis.Space) float64 { return 0 }

// Step makes one update and returns the loss before it.
func (t *Trainer) Step() float64 { return 0 }

// Done reports whether the last stage has taken all its steps.
func (t *Trainer) Done() bool { return true }

// Stage returns the number of the current stage, from 1.
func (t *Trainer) Stage() int { return 1 }

// Rank counts the frozen and the active components.
func (t *Trainer) Rank() int { return 0 }

// Updates counts the updates of all stages.
func (t *Trainer) Updates() int { return 0 }

// Flops counts the operations so far, on all processes.
func (t *Trainer) Flops() float64 { return 0 }

// StepFlops counts the operations of the next update.
func (t *Trainer) StepFlops() float64 { return 0 }

// Solution returns the current iterate.
func (t *Trainer) Solution() *solution.Solution { return nil }

// State returns all that Restore needs.
func (t *Trainer) State() state.Arrays { return nil }

// Restore continues from a state.
func (t *Trainer) Restore(state.Arrays) error { return errPending }

// Split divides the seconds of an update among its parts.
type Split struct{ Transforms, Products, Contraction, Optimizer, Allreduce float64 }

// StageTiming is the cost of one update in a stage.
type StageTiming struct {
	Rank                             int
	FlopsPerUpdate, SecondsPerUpdate float64
	Split
	BusiestFlops   float64
	AllreduceBytes int
}

// Bench times an update of each stage.
func Bench(p *problem.Problem, spaces []basis.Space, team linalg.Team) ([]StageTiming, error) {
	return nil, errPending
}
