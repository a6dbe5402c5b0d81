package auto

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/internal/march"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

// solveSlab takes the next level's march one slab further, or refines its spaces, and reports whether it has reached the end.
func (l *Ladder) solveSlab(ctx context.Context) (complete bool, err error) {
	d, err := l.discretise(ctx)
	if err != nil {
		return false, err
	}
	next, time := l.Next, l.p.Axes[0]
	if l.state == nil {
		first, err := d.Initial(ctx)
		if err != nil {
			return false, err
		}
		if !next.Rough {
			if l.refine(d, values(first)) {
				return false, l.watchStart(ctx)
			}
			// The projection of smooth data misses the boundary conditions by about the accuracy, and that of a jump by about 1.
			if mismatch, err := d.Mismatch(ctx, first); err != nil || mismatch > math.Sqrt(next.Accuracy) {
				return false, cmp.Or(err, l.restartRough(ctx))
			}
		}
		l.filter(first)
		l.state = &first
	}
	if d.stepper == nil {
		accuracy := l.accuracy()
		options := march.Options{Accuracy: accuracy.Relative, Absolute: accuracy.Absolute, MaxRank: accuracy.MaxRank, Layers: l.switches}
		if next.Rough {
			options.Layers = append([][2]float64{{time.Lo, settled(l.p)}}, l.switches...)
		}
		if l.Fine != nil && !l.Fine.failed() {
			options.Earlier = l.Fine.States[0]
		}
		if d.stepper, err = march.New(ctx, d.Discretisation, options); err != nil {
			return false, err
		}
	}
	from := l.state.Transferred(l.w, d.Spaces)
	resolved, inLayer := l.layerEnd(from.Time)
	step, err := d.stepper.Step(ctx, from, next.Control, nextStop(l.p, from.Time, resolved))
	if err != nil {
		return false, err
	}
	switch {
	case step.End.Time < resolved:
	case inLayer:
		// The spaces must have held all that is left of the layer, so a finer one begins again.
		if l.refine(d, values(step.End)) {
			l.restart()
			return false, nil
		}
	case l.refine(d, step.Slab):
		// The attempts that led to this length need not be repeated.
		next.Control.Length = step.End.Time - from.Time
		if from.Time < settled(l.p) && (step.End.Time <= settled(l.p) || l.smoothens(d, step)) {
			return false, l.watchStart(ctx)
		}
		return false, nil
	}
	l.accept(d, step)
	if from.Time >= resolved && step.End.Time < time.Hi && step.Slab[0].Rank() > dearRank {
		l.refineAhead(d, from, step.End)
	}
	return step.End.Time >= time.Hi, nil
}

const (
	// dearRank is the TT rank beyond which a slab costs far more than a look at the tails of its two ends.
	dearRank = 16
	// steepestTail bounds the growth of a tail that is foreseen for one slab.
	steepestTail = 16
)

// refineAhead enlarges the spaces that would not resolve the next slab, if their tails went on growing as they have
// between two states. That slab then need not be made twice.
func (l *Ladder) refineAhead(d *discretised, from, to galerkin.State) {
	_, early := l.tails(d, values(from))
	_, late := l.tails(d, values(to))
	if growth := linalg.Norm(late) / linalg.Norm(early); growth > 1 {
		ahead, level := *l, *l.Next
		ahead.Next, level.Resolution = &level, level.Resolution/min(growth, steepestTail)
		ahead.refine(d, values(to))
		l.spaces = ahead.spaces
	}
}

// smoothens reports whether the end of a step is better resolved than the step as a whole.
func (l *Ladder) smoothens(d *discretised, step march.Step) bool {
	_, whole := l.tails(d, step.Slab)
	_, end := l.tails(d, values(step.End))
	return linalg.Norm(end) < linalg.Norm(whole)
}

func values(s galerkin.State) (u []*tt.Train) {
	for _, v := range s.Values {
		u = append(u, v[0])
	}
	return u
}

// accept adds a slab to the next level.
func (l *Ladder) accept(d *discretised, step march.Step) {
	next, span := l.Next, galerkin.Span(l.state.Time, step.End.Time, step.Slab[0].Shape(0).Modes)
	slabs := make([]solution.Slab, len(step.Slab))
	for a, u := range step.Slab {
		slabs[a] = d.slab(span, u)
	}
	l.appendSlabs(slabs)
	next.Control = step.Next
	l.noteNorms(d, values(step.End))
	l.noteDataError(d.DataError())
	if step.Shortfall > 0 {
		stop := roundedOff
		if step.Cause == march.RankLimit {
			stop = tooHighRank(l.p)
		}
		next.fallsShort(step.Shortfall, stop)
	}
	l.state, l.Attempts, l.Progress.Loss = &step.End, 0, math.Pow(max(next.Accuracy, step.Shortfall), 2)
}

// appendSlabs adds a slab of each unknown to the next level. Once those are many, the processes divide even small ones.
func (l *Ladder) appendSlabs(slabs []solution.Slab) {
	fields := make([]solution.Field, len(slabs))
	for a, slab := range slabs {
		if l.Next.States != nil {
			fields[a] = l.Next.States[0][a]
		}
		if l.w.Store.Pays(slab.Train.Size() * len(slabs) * (len(fields[a]) + 1)) {
			slab.Train = slab.Train.Stowed(l.w.Store)
		}
		fields[a] = append(slices.Clip(fields[a]), slab)
	}
	l.Next.States = [][]solution.Field{fields}
}

// restart takes the next level's march back to the first time, on the spaces that it has by now.
func (l *Ladder) restart() {
	next := l.Next
	next.States, next.Norms, next.Control, l.state = nil, nil, march.Control{}, nil
	if l.Fine != nil {
		next.Control = l.Fine.Control.Again()
	}
}

// nextStop returns the first time after t at which a slab must end: the given one, a rough point of the data, or the end.
func nextStop(p *problem.Problem, t, given float64) float64 {
	stop := p.Axes[0].Hi
	if given > t {
		stop = min(stop, given)
	}
	formulas := inputs(p)
	for _, f := range functionsOn(0, slices.Concat(formulas.equations, formulas.boundary)...) {
		for _, feature := range basis.FeaturesOf(f, p.Axes[0].Lo, p.Axes[0].Hi) {
			for _, at := range []float64{feature.At - feature.Width, feature.At + feature.Width} {
				if at > t {
					stop = min(stop, at)
				}
			}
		}
	}
	return stop
}

// completed returns the next level, continued to the end of time by its last state. With no state at all, it is zero.
func (l *Ladder) completed() *Level {
	level, time := *l.Next, l.p.Axes[0]
	if level.Sizes != nil {
		return l.completedFollowing()
	}
	if !l.p.Timed && level.States != nil || l.state != nil && l.state.Time >= time.Hi {
		return &level
	}
	level.Own = 1
	fields := make([]solution.Field, len(l.p.Unknowns))
	for a := range fields {
		spaces := slices.Concat([]basis.Space{galerkin.Span(time.Lo, time.Hi, 1)}, l.spaces[1:])
		still := tt.Zero(galerkin.Sizes(spaces))
		if l.state != nil {
			spaces = slices.Concat([]basis.Space{galerkin.Span(l.state.Time, time.Hi, 1)}, l.state.Spaces[1:])
			still = l.state.Values[a][0]
		}
		if level.States != nil {
			fields[a] = slices.Clip(level.States[0][a])
		}
		fields[a] = append(fields[a], solution.Slab{Spaces: spaces, Train: still})
	}
	level.States = [][]solution.Field{fields}
	if l.p.Eigen != nil {
		level.States = slices.Repeat(level.States, l.p.Eigen.Count)
	}
	return &level
}
