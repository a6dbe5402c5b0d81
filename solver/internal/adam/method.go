package adam

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adam/strong"
	"tsmpi/solver/internal/auto"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
)

const (
	// judgeEvery is the number of updates between two estimates. Before the first such there are earlyJudgements.
	judgeEvery, earlyJudgements = 2000, 8
	// recordEvery is the number of updates between two rows of the history.
	recordEvery = 200
)

// The names of a checkpoint's arrays, beside the trainer's and the ladder's.
const modesName, recordName, bestName = "modes", "stages", "best"

// Standing is what a checkpoint holds of the method itself.
type Standing struct {
	// Estimate is the latest, or negative. Judged is the update at which it was made.
	Estimate float64
	Judged   int
	Loss     float64
	// Overflowed is set if the loss is no longer finite.
	Overflowed bool
}

// Save adds the standing to a checkpoint, with the iterate that has the smallest estimate so far, if there is one.
func (s Standing) Save(arrays state.Arrays, best solution.Field) error {
	if best != nil {
		arrays.SetGroup(bestName, solution.Pack([]solution.Field{best}))
	}
	return arrays.SetRecord(recordName, s)
}

// Method trains until the estimate meets the tolerance or the stages end. The witness
// of that estimate is a level of the default method, raised only as far as it needs.
type Method struct {
	Standing
	p       *problem.Problem
	w       *linalg.Work
	trainer *Trainer
	ladder  *auto.Ladder
	best    solution.Field
	row     auto.Progress
}

// NewMethod starts the method, or resumes it if there are arrays. Mode counts that the job leaves out
// are chosen once: a resumed solve keeps the earlier ones, whatever its tolerance now is.
func NewMethod(ctx context.Context, w *linalg.Work, p *problem.Problem, resume state.Arrays) (*Method, error) {
	m := &Method{Standing: Standing{Estimate: -1}, p: p, w: w}
	var err error
	if m.ladder, err = auto.NewLadder(ctx, w, p, resume); err != nil {
		return nil, err
	}
	spaces, err := resumedSpaces(p, resume.Get(modesName))
	if resume == nil {
		spaces, err = Spaces(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	if m.trainer, err = New(p, spaces, w.Team); err != nil || resume == nil {
		return m, err
	}
	if err := m.trainer.Restore(resume); err != nil {
		return nil, &problem.Invalid{Key: "solver", Reason: "the checkpoint does not fit this job: " + err.Error()}
	}
	if group := resume.Group(bestName); len(group) > 0 {
		fields, err := solution.Unpack(group, len(p.Axes), w.Store)
		if err != nil || len(fields) != 1 {
			return nil, state.ErrDamaged
		}
		m.best = fields[0]
	}
	return m, resume.Record(recordName, &m.Standing)
}

// Save adds the last resting point to a checkpoint.
func (m *Method) Save(arrays state.Arrays) error {
	maps.Copy(arrays, m.trainer.State())
	var modes []float64
	for _, n := range strong.Modes(m.trainer.spaces) {
		modes = append(modes, float64(n))
	}
	arrays.Set(modesName, modes...)
	return errors.Join(m.ladder.Save(arrays), m.Standing.Save(arrays, m.best))
}

// Progress describes the last resting point.
func (m *Method) Progress() auto.Progress {
	m.row.Updates = m.trainer.Updates()
	return m.row
}

func (m *Method) describe() auto.Progress {
	return auto.Progress{Stage: fmt.Sprint("stage ", m.trainer.Stage()), Updates: m.trainer.Updates(), Rank: m.trainer.Rank(), Loss: m.Loss, Estimate: m.Estimate}
}

// Advance makes one update or, where an estimate is due, one step towards it.
func (m *Method) Advance(ctx context.Context) (done bool, err error) {
	m.row = auto.Progress{}
	n, ended := m.trainer.Updates(), m.trainer.Done() || m.Overflowed
	if m.Judged != n && (ended || n%judgeEvery == 0 || n < judgeEvery && n%(judgeEvery/earlyJudgements) == 0) {
		return m.judge(ctx)
	}
	if ended {
		return true, nil
	}
	row, flops := m.describe(), m.trainer.Flops()
	if loss := m.trainer.Step(); linalg.Finite(loss) {
		m.Loss = loss
	} else {
		m.Overflowed = true
	}
	// The partition gives the processes equal shares.
	m.w.Flops += (m.trainer.Flops() - flops) / float64(m.trainer.processes())
	if row.Loss = m.Loss; n%recordEvery == 0 {
		m.row = row
	}
	return false, nil
}

// judge estimates the error of the iterate if the ladder is fine enough to witness it, and otherwise takes a step on the ladder.
func (m *Method) judge(ctx context.Context) (met bool, err error) {
	// A level this far ahead of the iterate witnesses it for a while. One at a tolerance that Adam may never reach could cost far more.
	const lead = 1e3
	l := m.ladder
	goal := max(l.Goal(), min(math.Abs(m.Estimate), 1)/lead)
	if !l.Resting() {
		return false, l.Step(ctx, goal)
	}
	answer, witnessed, err := m.better(ctx)
	if err != nil {
		return false, err
	}
	if l.Exhausted().Limit == auto.None && (!witnessed || answer.Estimate.Excess <= 1 && !l.Confirmed()) {
		return false, l.Step(ctx, goal)
	}
	m.best, m.Estimate, m.Judged = answer.Solution.Field(), answer.Estimate.Relative, m.trainer.Updates()
	m.row = m.describe()
	return answer.Estimate.Excess <= 1, nil
}

// better returns the better of the present iterate and the best earlier one,
// and whether the ladder is fine enough to witness its error.
func (m *Method) better(ctx context.Context) (best *auto.Answer, witnessed bool, err error) {
	slab, err := m.trainer.Iterate()
	if err != nil {
		return nil, false, err
	}
	if !finite(slab.Components) {
		slab.Components = cpfactor.Zero(slab.Train.Modes())
	}
	for _, field := range []solution.Field{{slab}, m.best} {
		if field == nil {
			continue
		}
		s, e, seen, err := m.ladder.Witness(ctx, field)
		if err != nil {
			return nil, false, err
		}
		if best == nil || e.Relative < best.Estimate.Relative {
			best, witnessed = &auto.Answer{Solution: s, Estimate: e, Form: problem.CP, Rank: field[0].Components.Rank()}, seen
		}
	}
	return best, witnessed, nil
}

func finite(t *cpfactor.Tensor) bool {
	return !slices.ContainsFunc(t.Scales, func(s linalg.Scaled) bool { return !linalg.Finite(s.Frac) }) &&
		!slices.ContainsFunc(t.Factors, func(f linalg.Matrix) bool { return !linalg.Finite(linalg.Norm(f.Data)) })
}

// Answer returns the iterate with the smallest estimate.
func (m *Method) Answer(ctx context.Context) (*auto.Answer, error) {
	answer, _, err := m.better(ctx)
	if err != nil {
		return nil, err
	}
	if m.Judged != m.trainer.Updates() {
		answer.Row, answer.Estimate = m.describe(), m.ladder.Unconfirmed(answer.Estimate)
		answer.Row.Estimate = answer.Estimate.Relative
	}
	switch answer.Stop = m.ladder.Exhausted(); {
	case answer.Limit == auto.Divergence:
	case m.Overflowed:
		answer.Stop = auto.Stop{Limit: auto.Steps, Advice: "Adam's loss overflowed, and it stopped early; lower the rate in solver.stages"}
	default:
		answer.Stop = auto.Stop{Limit: auto.Steps, Advice: `Adam took all its steps; add stages or steps to solver.stages, raise the mode counts, or use solver.method = "auto"`}
	}
	return answer, nil
}
