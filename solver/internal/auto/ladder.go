// Package auto is the method that needs only a tolerance. It solves the problem
// on a ladder of levels, each on finer bases and to a tighter accuracy, and answers
// with the last level but one. The last took no part in that, and is its witness:
// their distance holds truncation, rank, time and data errors alike, with all that
// the equation does to amplify them.
package auto

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adapt"
	"tsmpi/solver/internal/adjoint"
	"tsmpi/solver/internal/estimate"
	"tsmpi/solver/internal/follow"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
)

// Progress describes a resting point. One without a Stage is not worth a row of the history.
type Progress struct {
	Stage         string
	Updates, Rank int
	// Loss is the square of the last solve's own relative error. Estimate is negative until there is one.
	Loss, Estimate float64
}

// position is a resting point of the ladder: all that a checkpoint holds.
type position struct {
	// Coarse and Fine are the last two levels, and Next is the one being made. Each may be nil.
	Coarse, Fine, Next *Level
	Rungs              []estimate.Rung
	// Failed has the reason why a level after the fine one was discarded, if one was.
	Failed *Level
	// Weights has the weight of the norm on each site, or is nil. Weighed is set once they have been
	// chosen, and Direct if they are for exponential sums or an exact flow, which project nothing.
	Weights         []*adjoint.Weight
	Weighed, Direct bool
	Progress        Progress
	// Attempts counts the refinements of the next level that have not yet led to a step forward.
	Attempts int
	// spaces are those on which the next level goes on, and state is where its march stands, if it has begun.
	spaces []basis.Space
	state  *galerkin.State
	// judged is the coarse level with the fine one as its witness, and estimate its error.
	judged   *solution.Solution
	estimate estimate.Estimate
	// walls are those at which both levels miss a boundary layer.
	walls []wall
}

// Ladder is the sequence of levels. A Step changes it only when it succeeds, so it
// can be saved at any moment, and goes on to the same bits.
type Ladder struct {
	position
	w    *linalg.Work
	p    *problem.Problem
	axes []*adapt.Axis
	// switches has the layers in time after the jumps of the boundary data.
	switches [][2]float64
	// current is the discretisation that was last used. It only saves time.
	current *discretised
	// plan is set if the problem's laws follow its outputs, and planned once that is known.
	plan    follow.Plan
	planned bool
}

// Step makes one solve, or one slab, of the next level. A new level aims at the given goal.
func (l *Ladder) Step(ctx context.Context, goal float64) error {
	after := *l
	after.Progress.Updates++
	if err := after.step(ctx, goal); err != nil {
		return err
	}
	*l = after
	return nil
}

func (l *Ladder) step(ctx context.Context, goal float64) error {
	if err := l.findPlan(ctx); err != nil {
		return err
	}
	if l.Next == nil {
		if err := l.open(ctx, goal); err != nil {
			return err
		}
	}
	next := *l.Next
	l.Next = &next
	solve := l.solveStationary
	if l.plan != nil {
		solve = l.solveFollowing
	} else if l.p.Timed {
		solve = l.solveSlab
	} else if l.p.Eigen != nil {
		solve = l.solveEigen
	}
	var complete bool
	err := l.w.Interruptible(ctx, func() (err error) {
		complete, err = solve(ctx)
		return err
	})
	if stop, ok := fatal(l.p, err); ok {
		l.Next.fallsShort(1, stop)
		l.Next, complete = l.completed(), true
	} else if err != nil {
		return err
	}
	l.Progress.Stage, l.Progress.Rank = fmt.Sprint("level ", len(l.Rungs)+1), l.Next.rank()
	if !complete {
		return nil
	}
	return l.finish(ctx)
}

// floor is the tightest accuracy that a level can have.
func (l *Ladder) floor() float64 { return estimate.Floor(len(l.p.Axes)) }

// open begins a level.
func (l *Ladder) open(ctx context.Context, goal float64) error {
	rungs := slices.Clone(l.Rungs)
	for i := range rungs {
		// An excess is over the job's tolerance, and the goal may be a looser one.
		rungs[i].Excess *= min(l.Goal()/goal, 1)
	}
	if l.p.Timed && Small(l.p) {
		// Half a digit more costs a march on whole arrays about a tenth, and often saves a whole march.
		goal = max(goal/3, l.floor())
	}
	if err := l.weigh(ctx); err != nil {
		return err
	}
	next := &Level{Accuracy: goal, MaxRank: l.maxRank(), Rough: roughStart(l.p), Deepened: l.walls != nil}
	switch {
	case l.Fine != nil:
		next.Accuracy, next.Rough, next.Control = estimate.Next(rungs, goal, l.floor()), l.Fine.Rough, l.Fine.Control.Again()
	case l.needsFirstLook() && l.Weights == nil:
		next.Accuracy = estimate.Rough(goal)
	}
	if len(l.Rungs) == 1 && l.p.Timed {
		// A march on the way to the goal would cost nearly as much as the one that it prepares.
		next.Accuracy = min(next.Accuracy, goal)
	}
	if len(l.Rungs) == 1 && l.mayWeigh() {
		// A second rough level shows whether the plain norm serves.
		next.Accuracy = max(next.Accuracy, l.Fine.Accuracy/estimate.WitnessStep)
	}
	next.Resolution = next.Accuracy
	if l.Weights != nil && l.Fine != nil {
		// What the weight leaves of the amplification concerns rounding alone: it grows with the dimension, and each axis's own error does not.
		next.Resolution = max(next.Accuracy, min(goal, l.Fine.Resolution/estimate.WitnessStep))
	}
	if l.p.Eigen != nil && l.Fine != nil && l.Fine.Resolution > l.Fine.Accuracy {
		next.Resolution = quadraticResolution(next.Accuracy)
	}
	l.Next, l.state, l.Attempts = next, nil, 0
	if l.plan != nil {
		l.startFollowing()
		return nil
	}
	return l.startSpaces(ctx)
}

// denseDim is the dimension up to which a train is about as large as the whole array, so that accuracy is cheap and no weight is needed.
const denseDim = 3

// Small reports whether a problem is solved on whole arrays or on single matrices, which are too small to share among workers.
func Small(p *problem.Problem) bool { return p.Dim() < denseDim || p.Timed && p.Dim() == denseDim }

// needsFirstLook reports whether a rough level pays. A stationary problem starts from it, and it costs little where
// the cost follows the rank. It also finds the sizes that scales and an absolute tolerance need.
func (l *Ladder) needsFirstLook() bool {
	p := l.p
	return !p.Timed || p.Dim() > denseDim && l.plan == nil || len(p.Unknowns) > 1 || p.Settings.AbsoluteTolerance > 0
}

// maxRank returns the limit on the TT rank of a level. It is above the job's own, or no level could show what that costs.
func (l *Ladder) maxRank() int { return max(2*l.p.Settings.MaxRank, 128) }

// finish makes the next level the finest, and judges the one before.
func (l *Ladder) finish(ctx context.Context) error {
	next := l.Next
	l.noteOverlooked(next)
	if err := l.noteUnseen(ctx); err != nil {
		return err
	}
	l.Next, l.spaces, l.state, l.current = nil, nil, nil, nil
	if l.Coarse != nil && next.Own > max(l.estimate.Relative, l.Fine.Own) {
		// It knows less than the two before it, which stay.
		l.Failed = &Level{Stop: next.Stop, MaxRank: next.MaxRank}
		return nil
	}
	l.Coarse, l.Fine, l.Failed = l.Fine, next, nil
	l.Rungs = append(slices.Clip(l.Rungs), estimate.Rung{Accuracy: l.Fine.Accuracy})
	if err := l.judge(ctx); err != nil {
		return err
	}
	return l.checkPush()
}

// judge estimates the error of the coarse level. That is quick beside the solves, which would be lost if it were cut short.
func (l *Ladder) judge(ctx context.Context) (err error) {
	l.estimate, l.Progress.Estimate, l.walls = estimate.Unknown(), -1, nil
	if l.Coarse == nil {
		return nil
	}
	last := &l.Rungs[len(l.Rungs)-1]
	l.judged = l.witnessed(l.Coarse, l.Fine)
	l.estimate, err = estimate.Judge(context.WithoutCancel(ctx), l.w, l.p, l.judged, l.layers(), func(gap float64) float64 {
		last.Gap = gap
		return estimate.Safety(l.Rungs, noiseFloors*l.floor())
	})
	last.Excess, l.Progress.Estimate = l.estimate.Excess, l.estimate.Relative
	if err == nil && estimate.Deep(l.Rungs, l.Goal(), l.floor()) {
		l.walls = l.hiddenLayers()
	}
	return err
}

// Judge estimates the error of any solution that has a level as its witness. Of their
// distance, only as much as the levels' own is extrapolated.
func (l *Ladder) Judge(ctx context.Context, s *solution.Solution) (estimate.Estimate, error) {
	return estimate.Judge(context.WithoutCancel(ctx), l.w, l.p, s, l.layers(), func(gap float64) float64 {
		least, own := estimate.Safety(nil, 0), estimate.Safety(l.Rungs, noiseFloors*l.floor())
		if gap <= l.estimate.Gap {
			return own
		}
		return least + (own-least)*l.estimate.Gap/gap
	})
}

// noiseFloors is the gap, in units of the floor, up to which two levels differ by rounding alone. It allows for a condition number of 1e3.
const noiseFloors = 1e3

// witnessed returns a level as a solution that has another as its witness. Its eigenvalues have their gaps,
// plus what the witness's own sweeps left, as errors.
func (l *Ladder) witnessed(level, witness *Level) *solution.Solution {
	p := l.p
	s := &solution.Solution{
		Timed: p.Timed, Backward: p.Backward, Tolerance: p.Settings.Tolerance, AbsoluteTolerance: p.Settings.AbsoluteTolerance,
		Shared: min(witness.Own+estimate.Rounding(len(p.Axes)), 1),
	}
	if p.Eigen == nil {
		s.Shared = min(s.Shared+estimate.Hidden*witness.Accuracy, 1)
	}
	for _, u := range p.Unknowns {
		s.Unknowns = append(s.Unknowns, solution.Unknown{Name: u.Name, Real: u.Real, Imaginary: u.Imaginary})
	}
	for k, fields := range level.States {
		state := solution.State{Fields: inJobTime(p, fields), Witness: inJobTime(p, witness.States[k])}
		if k < min(len(level.Eigenvalues), len(witness.Eigenvalues)) {
			v, other := level.Eigenvalues[k], witness.Eigenvalues[k]
			v.Error = math.Hypot(v.Real-other.Real, v.Imaginary-other.Imaginary) + other.Error
			state.Eigenvalue = &v
		}
		s.States = append(s.States, state)
	}
	return s
}

// Resting reports whether the ladder stands between two levels.
func (l *Ladder) Resting() bool { return l.Next == nil && l.Fine != nil }

// Goal returns the relative accuracy at which a level should meet the job's tolerance.
func (l *Ladder) Goal() float64 {
	s := l.p.Settings
	tolerance := s.Tolerance
	if absolute := linalg.NewScaled(s.AbsoluteTolerance, 0); l.Fine == nil && s.AbsoluteTolerance > 0 {
		tolerance = 1
	} else if l.Fine != nil && len(l.p.Outputs) == 0 && l.p.Eigen == nil {
		tolerance = max(tolerance, absolute.Over(l.Fine.norm()))
	} else if tolerance == 0 {
		tolerance = absolute.Over(l.estimate.Size)
	}
	return estimate.Goal(tolerance, l.floor())
}

// Exhausted returns what makes a further level pointless, if anything does.
func (l *Ladder) Exhausted() Stop {
	fine := cmp.Or(l.Failed, l.Fine)
	switch {
	case fine == nil || fine.Stop.Limit == Rank && fine.MaxRank < l.maxRank():
		return Stop{}
	case fine == l.Failed:
		return fine.Stop
	case fine.failed() && l.p.Timed && fine.Stop.Limit != Modes:
		return fine.Stop
	case l.Coarse == nil || l.needsWeight() || l.walls != nil:
		return Stop{}
	case fine.Stop.Limit != None && l.Coarse.Stop.Limit != None && fine.Own > l.Coarse.Own/2:
		return fine.Stop
	case fine.Accuracy > l.floor() && !estimate.Stagnant(l.Rungs):
		return Stop{}
	case fine.Stop.Limit != None:
		return fine.Stop
	}
	if stop, ok := l.vanishingOutput(); ok {
		return stop
	}
	switch e := l.estimate; {
	case e.Decay < settledError:
		return vanishing
	case e.Gap < settledError:
		return roundedOff
	case slices.ContainsFunc(l.axes[1:], (*adapt.Axis).Blind):
		return roughUnderLaw
	case len(l.p.Outputs) > 0:
		return unsettledOutput
	}
	return stagnant
}

// checkPush refuses data that equations with a line of solutions cannot balance. The term that picks one of
// them then has to push. A push that comes from too few modes or too low a rank changes from level to level.
func (l *Ladder) checkPush() error {
	if l.Coarse == nil || l.Fine.failed() {
		return nil
	}
	const steady = 0.05
	if push := l.Fine.Push; math.Abs(push-l.Coarse.Push) >= steady*push || push <= 2*l.Fine.Own+max(l.Fine.Accuracy, noiseFloors*l.floor()) {
		return nil
	}
	if l.p.Constraint != nil {
		return &problem.Invalid{Key: "equation.constraint", Reason: "no solution of the equation meets it: a constraint " +
			"picks one from a line of solutions, and this equation with its boundary conditions has one solution or none"}
	}
	return &problem.Invalid{Key: "equation.pde", Reason: "the problem has no solution: a constant can be added to u, so the " +
		"forcing must balance the flux through the boundary (on a periodic box, have zero mean), and it does not"}
}
