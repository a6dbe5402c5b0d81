package sweep

import (
	"cmp"
	"context"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Options steer a solve.
type Options struct {
	// Accuracy is the error to stop at, with the largest and the least TT rank to keep.
	Accuracy tt.Accuracy
	// Weight, unless it is empty, multiplies the equation on site 0 before it is
	// projected. It leaves the solution as it is. If it makes the operator
	// coercive, no local system can be singular.
	Weight linalg.Matrix
	// MaxIterations, if positive, is for a caller who can make the equation
	// easier, say by a shorter time step. The solve then ends as Stalled as soon as a
	// local solve is far from done after that many iterations, or the sweeps gain slowly.
	MaxIterations int
	// Seed starts the residual's train.
	Seed uint64
}

// Outcome tells why a solve ended.
type Outcome int

// The outcomes.
const (
	// Converged means that the estimated error is within the accuracy.
	Converged Outcome = iota
	// RankLimit means that the accuracy needs more than the largest TT rank.
	RankLimit
	// Stalled means that further sweeps gained nothing.
	Stalled
	// Singular means that the operator is singular to working precision.
	Singular
	// Rounding means that the operator amplifies rounding errors beyond the accuracy.
	Rounding
)

// String returns the outcome in words.
func (o Outcome) String() string {
	return [...]string{"converged", "at the rank limit", "stalled", "singular", "limited by rounding"}[o]
}

// Result is a solution and what is known of it.
type Result struct {
	X       *tt.Train
	Outcome Outcome
	// Error estimates the norm of X's error, with what the operator's conditioning makes of rounding.
	Error linalg.Scaled
}

const (
	// defaultIterations bounds a local solve, and with it the Krylov vectors in memory.
	defaultIterations = 150
	// firstSweeps may move a train by as much as its norm. If later ones do, the projected equations are unstable.
	firstSweeps = 3
	// settledShort is how far from its accuracy a brief solve ends if its sweeps gain slowly. They then move by
	// little more than they truncate, and the last factor would cost several more, at a higher rank.
	settledShort = 2
	// maxConditionEps bounds cond(A)*eps. Above it, rounding alone can make a singular system look solvable.
	maxConditionEps = 1e-4
)

// Solve solves op(x) = rhs. The guess may be nil. The only error is the cause of the context's end.
func Solve(ctx context.Context, w *linalg.Work, op tt.Operator, rhs, guess *tt.Train, opts Options) (Result, error) {
	if rhs.IsZero() {
		return Result{X: tt.Zero(rhs.Modes())}, nil
	}
	op = op.Compressed()
	if op == nil {
		return Result{tt.Zero(rhs.Modes()), Singular, tt.Norm(w, rhs)}, nil
	}
	if isSmall(rhs.Modes()) {
		return solveDense(w, op, rhs, opts.Accuracy), nil
	}
	brief := opts.MaxIterations > 0
	opts.MaxIterations = cmp.Or(opts.MaxIterations, defaultIterations)
	s, err := newLinearSolver(ctx, w, op, rhs, guess, opts)
	if err != nil {
		return Result{}, err
	}
	r, err := s.run(ctx, brief)
	lost := r.Outcome != Converged && r.Outcome != RankLimit && !(r.Error.Over(tt.Norm(w, r.X)) < maxConditionEps)
	if err == nil && lost && !brief && order(rhs.Modes()) <= mostWrittenOut {
		r = solveDense(w, op, rhs, opts.Accuracy)
	}
	return r, err
}

// run sweeps until the error is within the accuracy, or no longer falls.
func (s *linearSolver) run(ctx context.Context, brief bool) (Result, error) {
	accuracy, c := s.opts.Accuracy, newControl()
	var p progress
	for !c.done {
		var err error
		s.rounding, s.reduction = scaled(accuracy, c.truncation), c.reduction
		s.eager, s.noise = c.wary(), linalg.Scaled{}
		p, err = s.sweep(ctx, s)
		if err != nil {
			return Result{}, err
		}
		if !linalg.Finite(p.moved.Frac) || !linalg.Finite(p.norm.Frac) {
			return Result{tt.Zero(s.forward.rhs.Modes()), Stalled, tt.Norm(s.w, s.forward.rhs)}, nil
		}
		// It is no use to solve far more accurately than the equation is known.
		accuracy.Absolute = s.opts.Accuracy.Absolute.Max(s.noise.Times(finalShare))
		slow := p.moved.Over(c.moved) > 1.0/3
		c = c.next(p, accuracy)
		settled := c.sweeps > 2 && slow && c.error.Over(accuracy.Allowed(p.norm)) < settledShort
		adrift := c.sweeps > firstSweeps && p.moved.Over(p.norm) > 0.5
		if brief && (s.laboured || adrift || settled || c.setbacks > 1) || s.resonant && c.setbacks > 0 {
			break
		}
	}
	// What a sweep had to keep, the result keeps too, or it would be no start for another solve.
	final := scaled(accuracy, min(finalShare, c.truncation))
	result := Result{s.train(s.w, s.centre[0], final), c.outcome, c.error.Hypot(final.Allowed(p.norm)).Hypot(s.noise)}
	// Near a resonance the operator's terms cancel, and their rounding is as good as a
	// load. No residual shows that error, since x does solve a nearby equation.
	return result.conditioned(roundoff*s.scale*s.gain, s.resonant, p.norm, s.opts.Accuracy), nil
}

// conditioned returns the result with the error that rounding causes, which is conditionEps times the norm.
func (r Result) conditioned(conditionEps float64, resonant bool, norm linalg.Scaled, accuracy tt.Accuracy) Result {
	r.Error = r.Error.Max(norm.Times(conditionEps))
	switch {
	case resonant || !(conditionEps <= maxConditionEps):
		r.Outcome, r.Error = Singular, r.Error.Max(norm)
	case r.Outcome == Converged && r.Error.Over(accuracy.Allowed(norm)) > 1:
		r.Outcome = Rounding
	}
	return r
}

// newLinearSolver starts from the guess, or else from zero in the leading bases of the right side.
func newLinearSolver(ctx context.Context, w *linalg.Work, op tt.Operator, rhs, guess *tt.Train, opts Options) (*linearSolver, error) {
	start, cold := guess, guess == nil || guess.IsZero()
	if cold {
		start = tt.Accuracy{Relative: 1e-2, MaxRank: 6}.Round(w, rhs)
	} else {
		start = tt.LeftOrthogonal(w, start)
	}
	var vectors [][]float64
	if !isKroneckerSum(op) {
		vectors = damped(op, DominantVectors(w, start))
		if cold {
			vectors = smoothed(w, op, smoothed(w, op, vectors))
		}
	}
	precision := min(max(opts.Accuracy.Relative*1e-3, 1e-14), 1e-9)
	e, err := newEquation(ctx, w, []tt.Operator{op}, rhs, vectors, rhs.Modes(), precision)
	if err != nil {
		return nil, err
	}
	if cold {
		// On the scale of a solution, so that a resonant part is measured against it.
		start = start.Times(linalg.NewScaled(1/cmp.Or(e.scale, 1), 0))
	}
	start, singular := e.withResonances(w, start, scaled(opts.Accuracy, finalShare))
	s, err := newSweeper(ctx, w, e, start, opts)
	if err != nil {
		return nil, err
	}
	if cold {
		clear(s.centre[0].Data)
	}
	return &linearSolver{sweeper: s, resonant: singular, trials: make([]trial, len(op))}, nil
}
