package newton

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// runaway is the growth of N over all that it had to balance, at which pseudo-time is taken to blow up.
	runaway = 1e3
	// acceleration does the same for the rate of growth. In many dimensions a blow-up is too narrow to show in a norm.
	acceleration = 8
	// settled hands back to Newton's method, once neither the bend nor the shift changes a step by more than this.
	settled = 0.1
)

// pseudoTime turns F(x) = 0 into S x' = F(x), which is stepped by the linearly implicit
// Euler method: (J + σ S) δ = F, with 1/σ the step.
type pseudoTime struct {
	// signs is S, which acts on site 0. It makes each equation run the way in which it smooths.
	signs linalg.Matrix
	sites int
	sigma float64
}

// shift returns σ S.
func (p *pseudoTime) shift() tt.Operator {
	op := tt.Identity(p.sites, p.sigma)
	op[0].Blocks[0].Matrix = &p.signs
	return op
}

// traceSigns returns the signs of the operator's traces over all sites but the first, whose size
// is n. The highest derivatives dominate a trace, so its sign is that of the principal part. It also reports whether all have one.
func traceSigns(op tt.Operator, n int) (signs linalg.Matrix, known bool) {
	right := []float64{1}
	for j := len(op) - 1; j > 0; j-- {
		left := make([]float64, op[j].Left)
		for _, b := range op[j].Blocks {
			mean := 1.0
			if b.Matrix != nil {
				mean = 0
				for i := range b.Matrix.Rows {
					mean += b.Matrix.At(i, i) / float64(b.Matrix.Rows)
				}
			}
			left[b.From] += b.Weight * mean * right[b.To]
		}
		tt.Rescale(left)
		right = left
	}
	signs, known = linalg.New(n, n), true
	for i := range n {
		trace := 0.0
		for _, b := range op[0].Blocks {
			entry := 1.0
			if b.Matrix != nil {
				entry = b.Matrix.At(i, i)
			}
			trace += b.Weight * entry * right[b.To]
		}
		signs.Set(i, i, math.Copysign(1, trace))
		known = known && trace != 0
	}
	return signs, known
}

// relax follows pseudo-time from p until the shift no longer matters, for which it returns Converged.
// It counts the steps down. A step is taken if it bends little and runs forwards, as it does
// while σ is above the rates of all growing modes.
func (s *solver) relax(p point, steps *int) (point, Outcome, error) {
	residual := tt.Norm(s.w, p.residual)
	balanced := residual.Max(p.load).Max(tt.Norm(s.w, s.right))
	size := p.norm
	if size.Frac == 0 {
		size = linalg.NewScaled(1, 0)
	}
	signs, known := traceSigns(s.jacobian, p.x.Shape(0).Modes)
	if !known && residual.Frac != 0 {
		// A degenerate diffusion shows its sign only away from a flat state.
		away := tt.Sum(p.x, p.residual.Times(linalg.NewScaled(size.Over(residual), 0)))
		slope, err := s.system.Jacobian(s.ctx, s.w, away, tt.Accuracy{Relative: forcing, MaxRank: s.jacobianRank})
		if err != nil {
			return p, Stalled, err
		}
		signs, _ = traceSigns(s.operator.Plus(slope), signs.Rows)
	}
	s.pseudo = &pseudoTime{signs: signs, sites: p.x.Sites(), sigma: residual.Over(size)}
	defer func() { s.pseudo = nil }()
	// usual is the largest rate of growth that is no sign of a blow-up: the first, or that of the terms themselves.
	usual, moved := balanced.Over(size), false
	for ; *steps > 0; *steps-- {
		s.gain = 1 / s.pseudo.sigma
		// A short step of pseudo-time still needs its digits, so nothing is negligible beside the norm.
		c, err := s.correct(p.residual, nil, point{x: p.x})
		if err != nil {
			return p, Stalled, err
		}
		t, margin := trial{bend: math.Inf(1)}, s.pseudo.sigma
		if c.usable() && tt.Dot(s.w, s.pseudo.shift().Apply(s.w, c.X), p.residual).Frac > 0 {
			if t, err = s.try(p, c, 1); err != nil {
				return p, Stalled, err
			}
		}
		if t.bend <= maxBend {
			if p = t.point; p.load.Over(balanced) > runaway {
				return p, NoSolution, nil
			}
			gain, err := s.amplification(c.X)
			if err != nil || gain*s.pseudo.sigma < settled && t.bend < settled {
				return p, Converged, err
			}
			margin = min(margin, 1/gain)
			if growth := s.pseudo.sigma - margin; !moved {
				usual, moved = max(usual, growth), true
			} else if growth > acceleration*usual {
				return p, NoSolution, nil
			}
			if err := s.linearise(p.x); err != nil {
				return p, Stalled, err
			}
		}
		// The bend is quadratic in 1/margin, where the margin is σ less the rate of growth along the step.
		s.pseudo.sigma += margin * (1/math.Sqrt(stretch(t.bend)) - 1)
	}
	if tt.Norm(s.w, p.residual).Over(balanced) > 1 {
		// The steps have only led away from a balance.
		return p, NoSolution, nil
	}
	return p, Stalled, nil
}
