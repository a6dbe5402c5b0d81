package auto

import (
	"context"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adapt"
	"tsmpi/solver/internal/follow"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/internal/march"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

var wildTails = Stop{Modes, "the solution is too rough or too stiff for polynomials under a normal law, and its nonlinear terms had to be " +
	"held constant in the tails; raise solver.tolerance or, in few dimensions, state the problem on an interval"}

// findPlan sets the plan of a problem that follows its outputs. Having looked is remembered, and only saves time.
func (l *Ladder) findPlan(ctx context.Context) (err error) {
	if l.planned {
		return nil
	}
	l.plan, err = follow.New(ctx, l.w, l.p)
	// A restoring drift may be stiff, and in few dimensions implicit steps are cheap. But they cannot start from a kink.
	if l.plan != nil && Small(l.p) && l.plan.Confined() && !slices.ContainsFunc(l.axes[1:], (*adapt.Axis).Blind) {
		l.plan = nil
	}
	l.planned = err == nil
	return err
}

// startFollowing chooses the modes with which the next level begins.
func (l *Ladder) startFollowing() {
	var earlier Level
	if l.Fine != nil && !l.Fine.failed() {
		earlier = *l.Fine
	}
	l.Next.Sizes, l.Next.Control = l.plan[0].FirstSizes(earlier.Sizes, earlier.Accuracy), march.Control{}
	l.spaces = l.plan[0].Spaces(l.Next.Sizes)
}

// reached returns the time up to which the next level has slabs.
func (l *Ladder) reached() float64 {
	if l.Next.States == nil {
		return l.p.Axes[0].Lo
	}
	return l.Next.spaces()[0].Domain().Hi
}

// solveFollowing is solveSlab for a problem that has a plan.
func (l *Ladder) solveFollowing(ctx context.Context) (complete bool, err error) {
	next, reached := l.Next, l.reached()
	m := follow.March{
		Frame: l.plan.After(reached), Work: l.w, Accuracy: next.Accuracy, Tail: next.Tail,
		Level: len(l.Rungs), MaxRank: 2 * next.MaxRank, Scales: l.scales(), Noise: l.seed(),
	}
	refine := func(s galerkin.State) bool {
		before := next.Sizes
		next.Sizes = m.Needed(s)
		return !slices.Equal(next.Sizes, before)
	}
	if l.state == nil {
		first, slack, err := m.Initial(ctx, next.Sizes)
		if err != nil || refine(first) {
			return false, err
		}
		l.state = &first
		l.noteDataError(slack)
	}
	step, err := m.Step(ctx, m.Resized(*l.state, next.Sizes), next.Control, nextStop(l.p, l.state.Time, l.state.Time))
	if err != nil || refine(step.To) {
		return false, err
	}
	l.noteDataError(step.DataError)
	if next.Tail = step.Tail; next.Tail > 0 {
		next.fallsShort(next.Tail, wildTails)
	}
	l.state, next.Control, l.Progress.Loss = &step.To, step.Next, next.Accuracy*next.Accuracy
	if step.To.Time > reached {
		slabs, lost := m.Slabs(step, reached)
		l.appendSlabs(slabs)
		if lost > next.Accuracy/10 {
			next.fallsShort(lost, roundedOff)
		}
	}
	norms := make([]linalg.Scaled, len(step.To.Values))
	copy(norms, next.Norms)
	for a, u := range values(step.To) {
		norms[a] = norms[a].Max(tt.Norm(l.w, u))
	}
	next.Norms, complete = norms, step.To.Time >= l.p.Axes[0].Hi
	if !complete && step.To.Time >= m.End() {
		l.state, next.Control = nil, march.Control{}
	}
	return complete, nil
}

// completedFollowing is completed for a problem that has a plan. A state says little outside its own law, so the rest is zero.
func (l *Ladder) completedFollowing() *Level {
	level, rest := *l.Next, *l
	if reached, end := l.reached(), l.p.Axes[0].Hi; reached < end {
		spaces := slices.Concat([]basis.Space{galerkin.Span(reached, end, 1)}, l.spaces[1:])
		rest.Next, level.Own = &level, 1
		rest.appendSlabs(slices.Repeat([]solution.Slab{{Spaces: spaces, Train: tt.Zero(galerkin.Sizes(spaces))}}, len(l.p.Unknowns)))
	}
	return &level
}
