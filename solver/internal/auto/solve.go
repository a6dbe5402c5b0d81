package auto

import (
	"context"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/estimate"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
)

// Answer is a solution and what is known of it.
type Answer struct {
	Solution *solution.Solution
	Estimate estimate.Estimate
	// Stop is what kept it from the tolerance, if anything did.
	Stop
	Form  problem.Form
	Rank  int
	Notes []string
	// Row, if it has a Stage, is a last row for the history.
	Row Progress
	// Abridged is set if the end of the context kept it from being the answer of an unbroken solve.
	Abridged bool
}

// solve decides, after each level of its ladder, whether to stop.
type solve struct {
	ladder *Ladder
	// stated is the problem as the job has it. The ladder's differs if that has no data.
	stated *problem.Problem
	// answer is set once it has stopped, and stepped if its last advance took a step.
	answer  *Answer
	stepped bool
}

func newSolve(ctx context.Context, w *linalg.Work, p *problem.Problem, resume state.Arrays) (*solve, error) {
	solved := p
	if homogeneous(p) {
		solved = withProbe(p)
	}
	ladder, err := NewLadder(ctx, w, solved, resume)
	return &solve{ladder: ladder, stated: p}, err
}

// advance takes a step on the ladder, unless the levels so far decide the matter.
func (m *solve) advance(ctx context.Context) (done bool, err error) {
	m.stepped = false
	if m.ladder.p != m.stated && floats(m.stated) {
		return true, nil
	}
	if m.ladder.Resting() {
		if m.answer, err = m.conclude(ctx); m.answer != nil || err != nil {
			return true, err
		}
	}
	m.stepped = true
	return false, m.ladder.Step(ctx, m.ladder.Goal())
}

// Confirmed reports whether the levels looked deep enough for their estimate to count. That
// takes three, which show the order of convergence, unless two are enough or differ only by rounding.
// And they must not both miss a boundary layer.
func (l *Ladder) Confirmed() bool {
	return l.walls == nil && estimate.Deep(l.Rungs, l.Goal(), l.floor()) && (len(l.Rungs) > 2 || l.twoSuffice() || l.estimate.Gap <= noiseFloors*l.floor())
}

// twoSuffice reports whether two levels can be trusted. In time they can, except that a nonlinear equation never
// forgets a rough start, and that outputs which need a weight amplify what two levels of one rank have both cut off.
func (l *Ladder) twoSuffice() bool {
	return l.p.Timed && (l.p.Linear() || !l.Fine.Rough) && (l.Weights == nil || l.Fine.rank() > l.Coarse.rank())
}

// conclude returns the answer, or nil if the ladder should climb further.
func (m *solve) conclude(ctx context.Context) (*Answer, error) {
	l := m.ladder
	if stop := l.Exhausted(); stop.Limit != None && !(l.estimate.Excess <= 1 && l.Confirmed()) {
		return m.settle(ctx, stop)
	}
	if l.Coarse == nil {
		return nil, nil
	}
	answer, err := m.withinLimits(ctx, l.judged, l.estimate)
	if err != nil {
		return nil, err
	}
	// dominant is the factor by which the job's limits must outweigh the levels' own error for further levels to be useless.
	const dominant = 20
	e := answer.Estimate
	switch {
	case l.worthSharpening(e):
	case e.Excess <= 1 && l.Confirmed():
		return answer, nil
	case e.Excess > 1 && e.Gap > dominant*max(l.estimate.Gap, l.Coarse.Accuracy), l.Exhausted().Limit != None:
		return answer, nil
	}
	return nil, nil
}

// smallLevel bounds the numbers in a level, times their TT rank, for which a further level takes only milliseconds.
// However small a core is, it costs as much as smallestCore of them.
const smallLevel, smallestCore = 3e5, 64

// worthSharpening reports whether the answer has its estimate only from what the witness may hide, and a deeper one costs next to nothing.
// After a search for a layer it would do harm: two levels that both have one, far below their accuracy, may share their errors there.
func (l *Ladder) worthSharpening(e estimate.Estimate) bool {
	size := 0
	for _, slab := range slices.Concat(l.Fine.States[0]...) {
		for j := range slab.Train.Sites() {
			c := slab.Train.Shape(j)
			size += max(c.Size()*c.Right, smallestCore)
		}
	}
	return size < smallLevel && l.p.Eigen == nil && l.Fine.Sizes == nil && !l.Fine.Deepened && l.Exhausted().Limit == None &&
		estimate.Blunt(l.Rungs) && e.Gap < estimate.Hidden*l.Fine.Accuracy
}

// settle returns the best answer that the ladder has, which something kept from getting better.
func (m *solve) settle(ctx context.Context, stop Stop) (*Answer, error) {
	ctx = context.WithoutCancel(ctx)
	s, e, err := m.ladder.best(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := m.withinLimits(ctx, s, e)
	if err == nil && stop.Limit != None {
		answer.Stop = stop
	}
	return answer, err
}

// best returns the most accurate level there is, complete or not, with an estimate that errs on the safe side.
func (l *Ladder) best(ctx context.Context) (*solution.Solution, estimate.Estimate, error) {
	if l.Coarse == nil {
		level := l.Fine
		if level == nil {
			begun := *l
			if begun.Next == nil {
				begun.Next = &Level{}
				begun.spaces, _ = l.FirstSpaces(1)
			}
			level = begun.completed()
		}
		s := l.witnessed(level, level)
		s.Shared = 1
		e, err := l.judgeAlone(ctx, s)
		return s, e, err
	}
	if l.Fine.Own > max(l.Coarse.Own, l.Coarse.Accuracy) {
		return l.judged, l.estimate, nil
	}
	// The fine level has no witness, so the coarse one stands in: their distance overstates its error.
	s, e := l.witnessed(l.Fine, l.Coarse), l.estimate
	if s.Shared = l.judged.Shared; !l.Confirmed() {
		s.Shared = min(s.Shared+l.Fine.Accuracy, 1)
	}
	if len(l.p.Outputs) > 0 || l.p.Eigen != nil {
		e, err := l.Judge(ctx, s)
		return s, l.Unconfirmed(e), err
	}
	s.Safety, s.ValidFrom = l.judged.Safety, l.judged.ValidFrom
	e.Relative += s.Shared - l.judged.Shared
	return s, l.Unconfirmed(e), nil
}

// judgeAlone returns the estimate of a solution that has no witness worth the name. It still has the values of the outputs.
func (l *Ladder) judgeAlone(ctx context.Context, s *solution.Solution) (estimate.Estimate, error) {
	e, err := l.Judge(ctx, s)
	unknown := estimate.Unknown()
	unknown.Outputs = e.Outputs
	return unknown, err
}

// Unconfirmed returns an estimate that cannot meet the tolerance unless the ladder is Confirmed.
func (l *Ladder) Unconfirmed(e estimate.Estimate) estimate.Estimate {
	if !l.Confirmed() {
		e.Excess = estimate.Unknown().Excess
	}
	return e
}

// best returns the best solution so far, in the form that the job asks for.
func (m *solve) best(ctx context.Context) (answer *Answer, err error) {
	if answer = m.answer; answer == nil {
		if answer, err = m.settle(ctx, Stop{}); err != nil {
			return nil, err
		}
	}
	if m.ladder.p != m.stated {
		return m.zeroAnswer(ctx, answer)
	}
	if m.stated.Settings.Form == problem.CP && m.ladder.Coarse != nil && answer.Limit != Divergence {
		return m.fitted(ctx, answer)
	}
	return answer, nil
}
