package solver_test

import (
	"bytes"
	"io"
	"testing"

	"tsmpi/internal/checkpoint"
	"tsmpi/internal/checkpoint/checkpointtest"
	"tsmpi/internal/report"
	"tsmpi/job"
	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/solver"
	"tsmpi/solver/problem"
	"tsmpi/solver/state"
)

const box = `domain = {dim = 4, interval = [-1, 1], basis = "legendre", boundary = "u = 0"}` + "\nsolver.tolerance = 1e-3\n"

// kinds has a job for each way in which trains are made.
var kinds = map[string]string{
	"linear":           box + `equation.pde = "-lap(u) + 5*sum(i, 1, d-1, x[i]*x[i+1])*u + 20*u = 1"`,
	"drift and output": box + `equation.pde = "-lap(u) + 3*x[2]*dx(u, 1) = 1"` + "\noutput.centre = \"at(u, 0)\"",
	"composite data":   box + `equation.pde = "-lap(u) = 1/(2 + sum(i, x[i]^2))"`,
	"nonlinear":        box + `equation.pde = "-lap(u) + u^3 = 4*prod(i, 1 - x[i]^2)"`,
	"CP form":          box + `equation.pde = "-lap(u) = prod(i, sin(pi*x[i]))"` + "\nsolver.form = \"cp\"",
	"eigenvalues":      box + `equation.pde = "-lap(u) + 3*x[1]*x[2]*u = E*u"` + "\neigen = {value = \"E\", count = 2}",
	"time steps":       box + `equation.pde = "dt(u) = lap(u) - 3*x[1]*x[2]*u"` + "\ntime = {end = 0.1, initial = \"prod(i, cos(pi*x[i]/2))\"}",
	"a hidden layer": `domain = {dim = 4, interval = [0, 1], basis = "legendre", boundary = "dn(u) = 0"}
		equation.pde = "(u^3 + u)/1e-10 - lap(u) = (2 + x[1])/1e-10"
		solver.tolerance = 1e-2`,
	"whole arrays": reaction,
	"laws that follow": `domain = {dim = 4, distribution = "normal(0, 1)"}
		time = {end = 1, terminal = "log(8 + sum(i, x[i]^2))"}
		equation.pde = "dt(u) + lap(u)/2 = u^2/4"
		output.now = "at(u, 0)"
		solver.tolerance = 1e-3`,
}

// saved is what process 0 has of a solve on three.
type saved struct {
	solution, checkpoint, report bytes.Buffer
	divided                      bool
	status                       solver.Status
}

// solveOnThree solves as the command does, until the given poll. With eager set, even the smallest trains are divided.
func solveOnThree(t *testing.T, p *problem.Problem, eager bool, polls int, resume state.Arrays) *saved {
	out := new(saved)
	mpitest.Run(3, 1, func(team *mpi.Team) {
		store, polls := linalg.NewStore(team), polls
		store.Eager = eager
		result, err := solver.Solve(p, solver.Options{
			Team: team, Store: store, Resume: resume,
			Poll: func() solver.Request {
				if polls--; polls == 0 {
					return solver.Stop
				}
				return solver.Continue
			},
			Checkpoint: func(a state.Arrays) error {
				out.checkpoint.Reset()
				return (&checkpoint.Checkpoint{State: a}).Write(&out.checkpoint)
			},
		})
		if err != nil {
			t.Error(err)
			return
		}
		page := io.Discard
		if team.Process() == 0 {
			page, out.divided, out.status = &out.report, result.Solution.Divided(), result.Status
		}
		result.Seconds, result.History = 0, nil
		if err := report.Write(page, report.Run{Result: result}); err != nil {
			t.Error(err)
		}
		store.Lead(func() { err = result.Solution.Write(&out.solution) })
		if err != nil || result.Solution.Fetched().Divided() {
			t.Errorf("writing gave %v, or the fetched solution is still divided", err)
		}
	})
	return out
}

// The divided solve is stopped early, resumed to its end, and resumed once more with all its levels.
func TestDividingTrainsChangesNoBit(t *testing.T) {
	for name, text := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j, err := job.Parse([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			whole, stopped := solveOnThree(t, j.Problem, false, 0, nil), solveOnThree(t, j.Problem, true, 3, nil)
			c, err := checkpointtest.Decode(stopped.checkpoint.Bytes())
			if err != nil {
				t.Fatal(err)
			}
			if c, err = checkpointtest.Decode(solveOnThree(t, j.Problem, true, 0, c.State).checkpoint.Bytes()); err != nil {
				t.Fatal(err)
			}
			divided := solveOnThree(t, j.Problem, true, 0, c.State)
			if whole.divided || !divided.divided || divided.status != solver.Converged {
				t.Errorf("divided: %v and %v; the second is %s", whole.divided, divided.divided, divided.status)
			}
			if !bytes.Equal(whole.solution.Bytes(), divided.solution.Bytes()) || !bytes.Equal(whole.report.Bytes(), divided.report.Bytes()) {
				t.Error("the solutions or their reports differ")
			}
		})
	}
}
