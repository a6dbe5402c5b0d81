package auto

import (
	"context"
	"fmt"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/estimate"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
)

// In high dimension no one norm serves both a value at a point and an integral, or two points that are far apart.
// Such outputs are dealt into groups, and the problem is solved for each group that the earlier solves leave in doubt.

// nearAxes is the number of axes on which two outputs may differ and still share a norm. Each costs a factor of a few in accuracy.
const nearAxes = 8

// near reports whether two reductions can share a norm. An axis with a law gets no weight in any,
// but in an evolution a normal law follows the outputs.
func near(p *problem.Problem, a, b problem.Reduction) bool {
	apart := 0
	for j := 1; j < len(p.Axes); j++ {
		x, pinned := a.Pins[j]
		if y, ok := b.Pins[j]; (!p.Axes[j].Law || p.Timed && p.Axes[j].Family == problem.Normal) && (ok != pinned || x != y) {
			apart++
		}
	}
	return apart <= nearAxes
}

// grouped returns the problem once for each group of its outputs. An output that combines reductions of several groups
// is served through those. Integrals come first, since their norm serves most other questions too.
func grouped(p *problem.Problem) []*problem.Problem {
	var groups []*problem.Problem
	add := func(output problem.Output, share float64) {
		i := slices.IndexFunc(groups, func(g *problem.Problem) bool { return near(p, g.Outputs[0].Reductions[0], output.Reductions[0]) })
		if i < 0 {
			group := *p
			i, group.Outputs, groups = len(groups), nil, append(groups, &group)
		}
		groups[i].Settings.Tolerance = min(groups[i].Settings.Tolerance, share*p.Settings.Tolerance)
		groups[i].Outputs = append(groups[i].Outputs, output)
	}
	for _, output := range p.Outputs {
		switch {
		case len(output.Reductions) == 0:
		case !slices.ContainsFunc(output.Reductions, func(r problem.Reduction) bool { return !near(p, r, output.Reductions[0]) }):
			add(output, 1)
		default:
			for _, r := range output.Reductions {
				part := solution.Reduced(r.Reducer, r.Integrand, r.Pins)
				part.Name = output.Name
				add(part, 1/float64(len(output.Reductions)))
			}
		}
	}
	if len(groups) < 2 || p.Eigen != nil {
		return []*problem.Problem{p}
	}
	slices.SortStableFunc(groups, func(a, b *problem.Problem) int {
		return min(len(a.Outputs[0].Reductions[0].Pins), nearAxes+1) - min(len(b.Outputs[0].Reductions[0].Pins), nearAxes+1)
	})
	return groups
}

// Method is the method auto: one solve for each group of outputs, and for most problems just one.
type Method struct {
	w      *linalg.Work
	p      *problem.Problem
	solves []*solve
	// answers has those of the solves that are done, with nil for one that was not needed.
	answers []*Answer
}

// New starts the method, or resumes it if there are arrays.
func New(ctx context.Context, w *linalg.Work, p *problem.Problem, resume state.Arrays) (*Method, error) {
	m := &Method{w: w, p: p}
	for k, group := range grouped(p) {
		own := resume
		if k > 0 {
			if own = resume.Group(viewName(k)); len(own) == 0 {
				own = nil
			}
		}
		s, err := newSolve(ctx, w, group, own)
		if err != nil {
			return nil, err
		}
		m.solves = append(m.solves, s)
	}
	return m, nil
}

func viewName(k int) string { return fmt.Sprint("view", k) }

// Save adds the solves to a checkpoint.
func (m *Method) Save(arrays state.Arrays) error {
	for k, s := range m.solves[1:] {
		own := state.Arrays{}
		if err := s.ladder.Save(own); err != nil {
			return err
		}
		arrays.SetGroup(viewName(k+1), own)
	}
	return m.solves[0].ladder.Save(arrays)
}

// Progress describes the last step.
func (m *Method) Progress() Progress {
	current := m.solves[min(len(m.answers), len(m.solves)-1)]
	progress := current.ladder.Progress
	if !current.stepped {
		progress.Stage = ""
	}
	for _, s := range m.solves {
		if s != current {
			progress.Updates += s.ladder.Progress.Updates
		}
	}
	return progress
}

// Advance takes a step in the first solve that is not done.
func (m *Method) Advance(ctx context.Context) (done bool, err error) {
	s := m.solves[len(m.answers)]
	if len(m.answers) > 0 && s.ladder.Progress.Updates == 0 {
		known, err := m.merged(ctx, s.stated, m.answers)
		if err != nil {
			return false, err
		}
		if known.Estimate.Excess <= 1 || known.Limit == Divergence {
			m.answers = append(m.answers, nil)
			return len(m.answers) == len(m.solves), nil
		}
	}
	if done, err = s.advance(ctx); done && err == nil {
		m.answers = append(m.answers, s.answer)
	}
	return len(m.answers) == len(m.solves), err
}

// Answer returns the best solution so far, in the form that the job asks for.
func (m *Method) Answer(ctx context.Context) (*Answer, error) {
	var answers []*Answer
	for k, s := range m.solves {
		if k == 0 || s.ladder.Fine != nil {
			answer, err := s.best(ctx)
			if err != nil || len(m.solves) == 1 {
				return answer, err
			}
			answers = append(answers, answer)
		}
	}
	answer, err := m.merged(ctx, m.p, answers)
	if err == nil && len(m.answers) < len(m.solves) {
		answer.Estimate.Excess = estimate.Unknown().Excess
	}
	return answer, err
}

// merged returns the first of some answers with the others as its views, judged by the outputs of a problem.
func (m *Method) merged(ctx context.Context, p *problem.Problem, answers []*Answer) (*Answer, error) {
	out, main := *answers[0], *answers[0].Solution
	for _, a := range answers[1:] {
		if a == nil {
			continue
		}
		main.Views, out.Rank, out.Abridged = append(main.Views, a.Solution), max(out.Rank, a.Rank), out.Abridged || a.Abridged
		if a.Estimate.Excess > max(out.Estimate.Excess, 1) {
			out.Stop, out.Estimate.Excess = a.Stop, a.Estimate.Excess
		}
	}
	worst := out.Estimate.Excess
	err := out.Estimate.SetOutputs(context.WithoutCancel(ctx), p, main.SharedBy(m.w))
	if out.Solution = &main; worst > 1 {
		out.Estimate.Excess = max(out.Estimate.Excess, worst)
	}
	if out.Limit == None {
		out.Stop = Stop{Rounding, "each part of an output meets the tolerance, but they cancel, and their combination does not; ask for the parts at a tighter solver.tolerance"}
	}
	return &out, err
}
