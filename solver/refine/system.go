package refine

import (
	"math"

	"tsmpi/basis"
	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
	"tsmpi/solver/alternate"
	"tsmpi/solver/discrete"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
)

// Frame is one slab's axes and the train that carries its data. The solution
// there is Lift plus an unknown in the trial functions.
type Frame struct {
	Axes discrete.Axes
	Lift *train.Train
}

// NewFrame returns the frame of the slab that follows the given ones. It
// rounds their last state to eps, or their errors would pile up as width.
func NewFrame(w *linalg.Work, p *problem.Problem, spaces []basis.Space, before []solution.Slab, eps float64) (Frame, error) {
	f := Frame{Axes: discrete.NewAxes(w, p, spaces)}
	if len(before) == 0 {
		var err error
		f.Lift, err = discrete.Lift(w, p, f.Axes)
		return f, err
	}
	boundary, err := discrete.BoundaryLift(w, p, f.Axes)
	if err != nil {
		return f, err
	}
	last, modes := before[len(before)-1], discrete.Modes(spaces)
	modes[0] = 1
	var initial []*train.Train
	for _, c := range p.Axes[0].Conditions {
		row := last.Spaces[0].Functional(true, c.Derivatives)
		state := last.Chain.Mapped(w, 0, linalg.Matrix{Rows: 1, Cols: len(row), Data: row})
		initial = append(initial, cleaned(w, state, spaces, eps).Resized(modes))
	}
	f.Lift = discrete.WithInitial(w, boundary, initial, f.Axes)
	return f, nil
}

// cleaned returns a state without the states, and the modes on periodic axes, that hold less than eps of it.
func cleaned(w *linalg.Work, state *train.Train, spaces []basis.Space, eps float64) *train.Train {
	state = train.Round(w, state, eps)
	spectrum, modes := newSpectrum(w, state, train.Norm(w, state)), state.Modes()
	for j, s := range spaces {
		if s.Periodic {
			modes[j] = spectrum.Needed(j, eps/math.Sqrt(float64(len(spaces)))) | 1
		}
	}
	return state.Resized(modes)
}

// Unknown returns the unknown that brings the lift nearest to u, which may have other mode counts.
func (f Frame) Unknown(w *linalg.Work, u *train.Train) *train.Train {
	return f.Axes.Restrict(w, train.Sum(u.Resized(f.Lift.Modes()), f.Lift.Negated()))
}

// Whole returns the lift plus an unknown, right-orthogonal so that it is cheap to measure.
func (f Frame) Whole(w *linalg.Work, unknown *train.Train) *train.Train {
	u := train.Sum(f.Lift, f.Axes.Extend(w, unknown))
	if 4*f.Lift.Width() > unknown.Width() && !f.Lift.IsZero() {
		u = train.Round(w, u, train.Noise)
	}
	return train.RightOrthogonal(w, u)
}

// system is the Galerkin equation on one slab.
type system struct {
	Frame
	w       *linalg.Work
	opts    alternate.Options
	forcing *train.Train
	metric  *metric
	// linear acts on all modes, and restricted on the trial functions.
	linear, restricted discrete.Operator
	nonlinear          *discrete.Nonlinear
	// stiffness is the size and sign of the linear terms on the smoothest function that they do not annul.
	stiffness float64
	// brief is set where a shorter slab is a better remedy than more Newton steps.
	brief bool
	// rate is the growth that the last linear solve found.
	rate float64
}

func (l *Ladder) newSystem(a attempt) (*system, error) {
	w, p, spaces := l.w, l.p, a.spaces
	s := &system{w: w, opts: alternate.Options{Precision: min(a.eps/1e3, 1e-9), Seed: p.Settings.Seed + uint64(l.Steps)<<32, Pause: l.pause}}
	var err error
	if s.Frame, err = NewFrame(w, p, spaces, l.next.Slabs, a.handover); err != nil {
		return nil, err
	}
	if s.forcing, err = discrete.Data(w, p.Terms[0], spaces); err != nil {
		return nil, err
	}
	if s.linear, err = discrete.NewOperator(w, p.Terms[1], spaces); err != nil {
		return nil, err
	}
	if s.linear == nil {
		s.linear = discrete.Identity(len(spaces), 0)
	}
	s.restricted = s.linear.Restricted(w, s.Axes)
	s.stiffness, s.metric = stiffness(s.restricted), newMetric(w, s.Axes[0])
	if l.floating {
		mean := discrete.Mean(p, spaces, s.stiffness/10)
		s.linear, s.restricted = s.linear.Plus(mean), s.restricted.Plus(mean.Restricted(w, s.Axes))
	}
	if !p.Linear() {
		s.nonlinear, err = discrete.NewNonlinear(w, p, spaces)
	}
	return s, err
}

func stiffness(op discrete.Operator) float64 {
	least := math.Inf(1)
	for _, part := range alternate.NewSplit(op).Parts {
		if part != nil && part.Rows > 1 {
			if size := linalg.Norm(part.Row(1)); size > 0 && size < math.Abs(least) {
				least = math.Copysign(size, part.At(1, 1))
			}
		}
	}
	if math.IsInf(least, 0) {
		return 1
	}
	return least
}

// linearResidual returns the terms of degree 0 and 1 at u.
func (s *system) linearResidual(u *train.Train) *train.Train {
	return train.Sum(s.forcing, s.linear.Apply(s.w, u))
}

// solve returns the unknown, starting from a guess at it.
func (s *system) solve(guess *train.Train, accuracy train.Accuracy) (alternate.Result, error) {
	if s.nonlinear != nil {
		return s.newton(guess, accuracy)
	}
	s.opts.Accuracy = accuracy
	return s.sweep(s.restricted, s.rightSide(s.linearResidual(s.Lift)), guess)
}

// rightSide returns minus the tested residual.
func (s *system) rightSide(residual *train.Train) *train.Train {
	return s.Axes.Tested(s.w, residual).Negated()
}
