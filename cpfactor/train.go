package cpfactor

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// components is a masked CP tensor beside a train. Between two sites its states
// are the train's, then the components' for each count of varying sites.
type components struct {
	cp    *Tensor
	chain *tt.Train
	mask  Mask
	exp   int
}

// Components returns the sum of chain and cp as a Source, with cp masked to the
// given number of interactions as by Mask.
func Components(cp *Tensor, interactions int, chain *tt.Train) tt.Source {
	s := &components{cp: cp, chain: chain, mask: Mask(interactions), exp: math.MinInt32}
	if !chain.IsZero() {
		s.exp = chain.Exp
	}
	for _, scale := range cp.Scales {
		if scale.Frac != 0 {
			s.exp = max(s.exp, scale.Exp)
		}
	}
	if s.exp == math.MinInt32 {
		s.exp = 0
	}
	return s
}

func (s *components) Modes() []int  { return s.chain.Modes() }
func (s *components) Exponent() int { return s.exp }

func (s *components) Shape(site int) tt.Shape {
	return tt.Shape{Left: s.states(site), Modes: s.chain.Shape(site).Modes, Right: s.states(site + 1)}
}

func (s *components) Whole(site int) tt.Source {
	return &components{s.cp, s.chain.FetchedAt(site), s.mask, s.exp}
}

// states returns the number of left states of a site.
func (s *components) states(site int) int {
	if site == 0 || site == s.chain.Sites() {
		return 1
	}
	return s.chain.Shape(site).Left + s.mask.Counts(s.chain.Sites())*s.cp.Rank()
}

// each calls do for each run of modes that leads a component from one state to another.
func (s *components) each(site int, do func(from, to, mode int, weight float64, values []float64)) {
	c, rank := s.chain.Shape(site), s.cp.Rank()
	state := func(bond, offset int) int { return min(offset, s.states(bond)-1) }
	steps := s.mask.Steps(site, s.chain.Sites(), c.Modes)
	for a := range rank {
		weight := 1.0
		if site == 0 {
			weight = s.cp.Scales[a].Over(linalg.Scaled{Frac: 1, Exp: s.exp})
		}
		for _, step := range steps {
			from, to := state(site, c.Left+step.From*rank+a), state(site+1, c.Right+step.To*rank+a)
			do(from, to, step.Lo, weight, s.cp.Factors[site].Row(a)[step.Lo:step.Hi])
		}
	}
}

// chainWeight is what the train's core on a site is multiplied by.
func (s *components) chainWeight(site int) float64 {
	if site > 0 {
		return 1
	}
	return math.Ldexp(1, min(s.chain.Exp-s.exp, 0))
}

func (s *components) AddLeft(w *linalg.Work, site int, l linalg.Matrix, factor float64, dst tt.Core, side int) {
	c := s.chain.Shape(site)
	s.chain.AddLeft(w, site, l.Resized(l.Rows, c.Left), factor*s.chainWeight(site), dst, side)
	// Built with the right state first, so that the modes of a factor are contiguous.
	byState := linalg.New(s.states(site+1), l.Rows*c.Modes)
	s.each(site, func(from, to, mode int, weight float64, values []float64) {
		for i := range l.Rows {
			linalg.Axpy(weight*l.At(i, from), values, byState.Row(to)[i*c.Modes+mode:][:len(values)])
		}
	})
	dst.AddBlock(0, side, factor, tt.Core{Left: l.Rows, Modes: c.Modes, Right: byState.Rows, Data: byState.T().Data})
}

func (s *components) AddRight(w *linalg.Work, site int, r linalg.Matrix, factor float64, dst tt.Core) {
	c := s.chain.Shape(site)
	s.chain.AddRight(w, site, r.Band(0, c.Right), factor*s.chainWeight(site), dst.Band(0, c.Left))
	s.each(site, func(from, to, mode int, weight float64, values []float64) {
		for k, v := range values {
			linalg.Axpy(factor*weight*v, r.Row(to), dst.Slice(from).Row(mode+k))
		}
	})
}

// FromCP returns cp, masked as by Mask, as a train within eps times its norm.
func FromCP(w *linalg.Work, cp *Tensor, interactions int, eps float64) *tt.Train {
	modes := make([]int, len(cp.Factors))
	for j, f := range cp.Factors {
		modes[j] = f.Cols
	}
	return tt.Accuracy{Relative: eps}.RoundSource(w, Components(cp, interactions, tt.Zero(modes)), 0)
}
