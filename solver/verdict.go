package solver

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"tsmpi/solver/internal/auto"
	"tsmpi/solver/problem"
)

// result judges an answer. The estimate alone decides. Cause is what cut the solve short, if anything did.
func (r *run) result(a *auto.Answer, cause error, resumedFrom int) *Result {
	s, e := r.p.Settings, a.Estimate
	r.count()
	res := &Result{
		Solution: a.Solution, Status: NotConverged, Estimate: capped(e.Relative), Form: string(a.Form), Rank: a.Rank,
		ValidFrom: e.ValidFrom, Notes: a.Notes, Updates: r.method.Progress().Updates, ResumedFrom: resumedFrom,
		Flops: r.tally.Flops, BusiestFlops: r.tally.BusiestFlops, History: r.tally.History, Seconds: r.seconds(),
	}
	if s.Method == problem.Auto && r.busiest > 0 {
		res.Gain = r.distinct / r.busiest
	}
	for i, number := range e.Outputs {
		res.Outputs = append(res.Outputs, Output{r.p.Outputs[i].Name, number.Value, number.Error})
	}
	for _, state := range a.Solution.States {
		if state.Eigenvalue != nil {
			res.Eigenvalues = append(res.Eigenvalues, Eigenvalue{state.Eigenvalue.Real, state.Eigenvalue.Imaginary, state.Eigenvalue.Error})
		}
	}
	switch {
	case errors.Is(cause, errStopped):
		res.Status = Interrupted
	case a.Limit == auto.Divergence:
		res.Limit, res.Advice = string(a.Limit), a.Advice
	case s.Tolerance == 0 && s.AbsoluteTolerance == 0:
		res.Status = Finished
	case e.Excess <= 1:
		res.Status = Converged
	case errors.Is(cause, errOutOfTime):
		res.Limit, res.Advice = "time", fmt.Sprintf("the time limit of %v ran out; raise solver.max_time and add --resume", s.MaxTime)
	case errors.Is(cause, errOutOfMemory):
		res.Limit, res.Advice = "memory", fmt.Sprintf(
			"going on would need more than the %s of memory that this process may use; give it more and add --resume, or raise solver.tolerance",
			humanize.IBytes(r.opts.MemoryLimit))
	default:
		res.Limit, res.Advice = string(a.Limit), a.Advice
	}
	return res
}
