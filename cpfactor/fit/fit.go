// Package fit finds CP components for a tensor that is given as a train.
//
// No single method does that well. Alternating least squares finds an exact low
// rank at once, but stalls near 1e-4 on sums of exponentials and cancels its way
// towards sums of one-variable functions. So Fit draws components from three
// places: seeds that the caller proposes, an orthogonal expansion of the tensor,
// and the leading terms of what is still missing. It polishes them by
// alternating least squares, with a ridge that keeps them from cancelling.
package fit

import (
	"context"
	"math"
	"slices"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Options steer a fit.
type Options struct {
	// Allowed is the norm of the error to stop at.
	Allowed linalg.Scaled
	MaxRank int
	// Seeds, if set, returns candidate components. Their scales and their factors on site 0 are ignored.
	Seeds func() *cpfactor.Tensor
	// Effort scales the work after which no more components are tried. At 1 that takes some seconds.
	Effort float64
}

// maxFactors bounds the rank times the number of sites, and with it the cost of using the result.
const maxFactors = 1 << 16

// trial is a set of components with its error, relative to the target's norm.
type trial struct {
	cp  *cpfactor.Tensor
	err float64
}

// search is one fit, of a target of norm 1.
type search struct {
	w    *linalg.Work
	opts Options
	// eps is the relative error to reach.
	eps float64
	// target is in bases that hold only what it needs of each site's modes.
	target *tt.Train
	bases  []linalg.Matrix
	// ended reports whether the context has ended, and cost counts the work so far by sweepCost.
	ended func() bool
	cost  float64
}

// fullEffort is the work, by sweepCost, that an Effort of 1 allows.
const fullEffort = 2e10

// sweepCost models the work of one sweep of alternating least squares at a CP rank: on each site, a Gram
// matrix, its Cholesky factor, and the contraction with the target. No choice depends on a counter or a clock.
func (s *search) sweepCost(rank int) (cost float64) {
	r := float64(rank)
	for j := range s.target.Sites() {
		c := s.target.Shape(j)
		cost += r * (r*r/3 + 4*r*float64(c.Modes) + 6*float64(c.Size()))
	}
	return cost
}

// Fit returns the fewest components that it finds within the allowed error of
// the target. If it finds none, or the context ends, it returns the nearest and false.
func Fit(ctx context.Context, w *linalg.Work, target *tt.Train, opts Options) (cp *cpfactor.Tensor, ok bool) {
	norm := tt.Norm(w, target)
	eps := opts.Allowed.Over(norm)
	if norm.Frac == 0 || eps >= 1 {
		return cpfactor.Zero(target.Modes()), true
	}
	unit := tt.Round(w, target.Times(norm.Inverse()), eps/10)
	s := &search{w: w, opts: opts, eps: 0.9 * eps, ended: func() bool { return w.Poll(ctx) != nil }}
	s.opts.MaxRank = min(opts.MaxRank, max(maxFactors/unit.Sites(), 64))
	s.reduce(unit)
	best := s.run(unit)
	for a := range best.cp.Scales {
		best.cp.Scales[a] = best.cp.Scales[a].Mul(norm)
	}
	return best.cp, best.err <= s.eps
}

// run returns the best trial, in the target's own modes.
func (s *search) run(unit *tt.Train) trial {
	// No CP rank is below the TT rank, and an exact one is seldom much above it.
	least := min(s.target.Rank(), s.opts.MaxRank)
	best := s.grow(trial{cpfactor.Zero(s.target.Modes()), 1}, min(least+1, s.opts.MaxRank))
	if best.err > s.eps && s.opts.Seeds != nil && !s.ended() {
		if seeded := s.selected(s.opts.Seeds()); seeded.err < best.err {
			best = s.polish(seeded)
		}
	}
	if best.err <= s.eps || s.ended() {
		return s.restored(best)
	}
	limit, direct := s.opts.MaxRank, cpfactor.ExpandWithin(s.w, unit, s.eps/2, s.opts.MaxRank)
	if direct != nil {
		limit = direct.Rank() / 2
	}
	if best = s.grow(best, limit); best.err > s.eps && direct != nil {
		return trial{direct, s.eps}
	}
	return s.restored(best)
}

// reduce finds the span of each site's fibres, and writes the target in those bases.
func (s *search) reduce(unit *tt.Train) {
	s.target = unit.Copy()
	tt.Centred(s.w, unit, func(j int, c tt.Core, exp int) {
		allowed := math.Ldexp(max(s.eps/10/math.Sqrt(float64(unit.Sites())), tt.Noise), -exp)
		basis, _ := tt.Truncate(s.w, c.ByMode(), allowed, 0)
		s.bases = append(s.bases, basis)
		s.target.Set(j, unit.Core(j).Mapped(s.w, basis.T()))
	})
	s.target = tt.RightOrthogonal(s.w, s.target)
	s.target.Set(0, s.target.Core(0).Times(math.Ldexp(1, s.target.Exp)))
	s.target.Exp = 0
}

// restored returns a trial in the target's own modes.
func (s *search) restored(t trial) trial {
	cp := &cpfactor.Tensor{Scales: t.cp.Scales}
	for j, basis := range s.bases {
		cp.Factors = append(cp.Factors, s.w.MulT(t.cp.Factors[j], basis))
	}
	return trial{cp, t.err}
}

func (s *search) measured(cp *cpfactor.Tensor) trial {
	sum := 0.0
	for _, norm := range cpfactor.Profile(s.w, cp, s.target.Negated(), linalg.Identity(s.target.Shape(0).Modes)) {
		sum = math.Hypot(sum, norm.Float())
	}
	return trial{cp, sum}
}

// spent reports whether the search must end.
func (s *search) spent() bool {
	return s.ended() || s.cost > s.opts.Effort*fullEffort
}

// grow adds the leading terms of what is missing, half as many again each time,
// until the error is reached, the rank is limit, or more components stop paying.
func (s *search) grow(best trial, limit int) trial {
	for poor := 0; best.err > s.eps && best.cp.Rank() < limit && poor < 2; {
		rank := best.cp.Rank()
		more := min(max(rank/2, (s.target.Rank()+1)/2), limit-rank)
		missing := tt.Accuracy{Relative: 0.05, MaxRank: 2*more + 8}.RoundSource(s.w, cpfactor.Components(best.cp, 0, s.target.Negated()), 0)
		cp := &cpfactor.Tensor{Scales: slices.Clone(best.cp.Scales)}
		for _, f := range best.cp.Factors {
			cp.Factors = append(cp.Factors, f.Clone())
		}
		terms := cpfactor.Expand(s.w, missing.Negated(), 0.1, more)
		for a, scale := range terms.Scales {
			cp.Append(scale, terms.Component(a))
		}
		next := s.polish(s.measured(cp))
		// A round pays if twice its order of convergence would reach the error within the limit.
		order := math.Log(best.err/next.err) / math.Log(float64(rank+more)/float64(max(rank, 1)))
		if poor++; order > 0.7 && next.err*math.Pow(float64(rank+more)/float64(s.opts.MaxRank), 2*order) < s.eps {
			poor = 0
		}
		if next.err < best.err {
			best = next
		}
		if s.spent() {
			break
		}
	}
	return best
}
