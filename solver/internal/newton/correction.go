package newton

import (
	"cmp"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// forcing is the relative accuracy of a correction, and of the Jacobian. Each step gains
	// two digits at best; a correction with more digits has nearly the rank of the solution.
	forcing = 1e-2
	// settledShort is how far from their accuracy brief sweeps may stall. Such a correction still gains a digit, and its error is counted.
	settledShort = 10
	// errorShare is the part of the allowed error that each of its three sources gets: the
	// sweeps, the rounding of N and the rounding of x.
	errorShare = 1.0 / 3
	// firstJacobianRank limits the rank of the Jacobian's coefficients, since a sweep's cost is
	// proportional to it. The limit doubles whenever a new Jacobian fails to contract.
	firstJacobianRank = 8
	// probeRank is enough for a solve of which only the size is wanted.
	probeRank = 4
	// boldRank bounds the rank of N, over that of x, far from the solution. After a step that overshoots, N can have any rank.
	boldRank = 3
	// noisy is the relative error below which a residual may be all rounding error, as the operator amplifies
	// that. It has full rank, and a correction would take any rank to follow it, so boldRank bounds that too.
	noisy = 1e3 * tt.Noise
)

// point is an iterate with its residual b - A x - N(x).
type point struct {
	x, residual *tt.Train
	// norm is the solution's and load is that of N(x). noise bounds how far the rounding of N moves the root.
	norm, load, noise linalg.Scaled
}

func (p point) finite() bool { return linalg.Finite(p.load.Frac) && linalg.Finite(p.norm.Frac) }

// boldLimit is the rank that boldRank allows beside the iterate.
func (p point) boldLimit() int { return boldRank * (p.x.Rank() + probeRank) }

// negligible returns the error that each source may make. It stays above the rounding errors, which add up over the sites.
func (s *solver) negligible(norm linalg.Scaled) linalg.Scaled {
	return s.allowed(norm).Times(errorShare).Max(norm.Times(tt.Noise * float64(s.right.Sites())))
}

// evaluate returns the point at x, accurate enough for a step of the expected length.
// load is the norm of N near x, or zero if that is not known.
func (s *solver) evaluate(x *tt.Train, expected, load linalg.Scaled) (point, error) {
	p := point{x: x, norm: s.system.Norm(s.w, x)}
	noise := s.negligible(p.norm).Max(expected.Times(forcing / 10))
	accuracy := tt.Accuracy{Relative: max(noise.Over(p.norm)*forcing, tt.Noise), MaxRank: 2 * s.opts.Accuracy.MaxRank}
	if s.gain > 0 {
		accuracy.Absolute = noise.Times(1 / s.gain)
	}
	if load.Frac != 0 && s.gain > 0 {
		accuracy.Relative = max(accuracy.Absolute.Over(load), tt.Noise)
	}
	accuracy.Relative = min(accuracy.Relative, forcing/10)
	bold := expected.Over(p.norm) > forcing
	if limit := p.boldLimit(); bold && (accuracy.MaxRank == 0 || accuracy.MaxRank > limit) {
		accuracy.MaxRank = limit
	}
	value, err := s.system.Value(s.ctx, s.w, x, accuracy)
	if err != nil && bold && s.ctx.Err() == nil {
		// The step went too far for N to have a low rank. Any other fault will show again on a shorter one.
		p.load.Frac = math.NaN()
		return p, nil
	}
	if err != nil {
		return p, err
	}
	p.load = tt.Norm(s.w, value)
	if bold && value.Rank() >= accuracy.MaxRank {
		accuracy.Relative = 10 * forcing
	}
	p.noise = p.load.Times(accuracy.Relative).Max(accuracy.Absolute).Times(s.gain)
	p.residual = tt.Sum(s.right, s.operator.Apply(s.w, x).Negated(), value.Negated())
	return p, s.ctx.Err()
}

// linearise forms the Jacobian at x.
func (s *solver) linearise(x *tt.Train) error {
	slope, err := s.system.Jacobian(s.ctx, s.w, x, tt.Accuracy{Relative: forcing / 3, MaxRank: s.jacobianRank})
	s.jacobian = s.operator.Plus(slope)
	return err
}

// matrix returns what a step inverts: the Jacobian, plus the shift of pseudo-time.
func (s *solver) matrix() tt.Operator {
	if s.pseudo == nil {
		return s.jacobian
	}
	return s.jacobian.Plus(s.pseudo.shift())
}

// amplification returns |J⁻¹ v| / |v|, roughly. It is one step of inverse iteration, and from a
// solution, which is itself an image of J⁻¹, it comes close to the norm of J⁻¹.
func (s *solver) amplification(v *tt.Train) (float64, error) {
	rough := tt.Accuracy{Relative: 0.3, MaxRank: probeRank}
	if v = rough.Round(s.w, v); v.IsZero() {
		return 0, nil
	}
	r, err := s.sweep(s.matrix(), v, tt.Zero(v.Modes()), rough)
	if err != nil {
		return 0, err
	}
	gain := tt.Norm(s.w, r.X).Over(tt.Norm(s.w, v))
	if !linalg.Finite(gain) {
		return 0, nil
	}
	return gain, nil
}

// correction is the solution of a linearised equation.
type correction struct {
	Result
	length linalg.Scaled
}

// correct solves the linearised equation for a right side, to the forcing term or what is negligible at a point.
// The difference of two iterates may have twice their rank.
func (s *solver) correct(rhs, guess *tt.Train, p point) (correction, error) {
	if guess == nil {
		guess = tt.Zero(rhs.Modes())
	}
	accuracy := tt.Accuracy{Relative: forcing, Absolute: s.negligible(p.norm), MaxRank: 2 * s.opts.Accuracy.MaxRank}
	if p.x == s.guess {
		// A first correction that was rounded to zero would leave a witness equal to its guess, which is the solution that it is to judge.
		accuracy.MinRank = 1
	}
	if limit := p.boldLimit(); accuracy.Absolute.Over(p.norm) < noisy {
		accuracy.MaxRank = min(cmp.Or(accuracy.MaxRank, limit), limit)
	}
	r, err := s.sweep(s.matrix(), rhs, guess, accuracy)
	if err != nil {
		return correction{}, err
	}
	c := correction{r, tt.Norm(s.w, r.X)}
	if c.Outcome == Abandoned && c.Error.Over(accuracy.Allowed(c.length)) <= settledShort {
		c.Outcome = Converged
	}
	return c, nil
}

// usable reports whether the sweeps found a direction, which they do not if the Jacobian is singular.
func (c correction) usable() bool {
	return linalg.Finite(c.length.Frac) && (c.Outcome == Converged || c.Outcome != Abandoned && c.Error.Over(c.length) < 0.5)
}

// advance returns x + share*c, rounded to what the next step will not notice, and the bound on that rounding.
func (s *solver) advance(p point, c correction, share float64) (*tt.Train, linalg.Scaled) {
	rounding := s.negligible(p.norm).Max(c.length.Times(share * forcing / 10))
	accuracy := tt.Accuracy{Absolute: rounding, MaxRank: s.opts.Accuracy.MaxRank}
	return accuracy.Round(s.w, tt.Sum(p.x, c.X.Times(linalg.NewScaled(share, 0)))), rounding
}
