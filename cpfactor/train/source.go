package train

import (
	"math"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
)

// Source is a chain that is known by what its cores do to a matrix, because
// they are too wide to write out: a CP tensor, or a product of two trains.
type Source interface {
	// Modes returns the mode count of each site.
	Modes() []int
	// Exponent is the power of two that multiplies the product of the cores.
	Exponent() int
	// FromLeft returns a site's core with its left states combined by the rows of l.
	FromLeft(w *linalg.Work, site int, l linalg.Matrix) Core
	// FromRight returns a site's core with its right states combined by the columns of r.
	FromRight(w *linalg.Work, site int, r linalg.Matrix) Core
}

// Exponent implements Source.
func (t *Train) Exponent() int { return t.Exp }

// FromLeft implements Source.
func (t *Train) FromLeft(w *linalg.Work, site int, l linalg.Matrix) Core {
	c := t.Cores[site]
	return Core{l.Rows, c.Modes, c.Right, w.Mul(l, c.Wide()).Data}
}

// FromRight implements Source.
func (t *Train) FromRight(w *linalg.Work, site int, r linalg.Matrix) Core {
	c := t.Cores[site]
	return Core{c.Left, c.Modes, r.Cols, w.Mul(c.Tall(), r).Data}
}

// components is a masked CP tensor beside a train. Between two sites its states
// are the train's, then the components' for each count of varying sites.
type components struct {
	cp     *cpfactor.Tensor
	chain  *Train
	counts int
	exp    int
}

// Components returns the sum of chain and cp as a Source, with cp masked to the
// given number of interactions as by Train.Masked.
func Components(cp *cpfactor.Tensor, interactions int, chain *Train) Source {
	s := &components{cp: cp, chain: chain, counts: 1, exp: math.MinInt32}
	if interactions > 0 && interactions < len(cp.Factors)-1 {
		s.counts += interactions
	}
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

// states returns the number of left states of a site.
func (s *components) states(site int) int {
	if site == 0 || site == len(s.chain.Cores) {
		return 1
	}
	return s.chain.Cores[site].Left + s.counts*s.cp.Rank()
}

// each calls do for each run of modes that leads a component from one state to another.
func (s *components) each(site int, do func(from, to, mode int, weight float64, values []float64)) {
	c, rank := s.chain.Cores[site], s.cp.Rank()
	state := func(bond, offset int) int { return min(offset, s.states(bond)-1) }
	for a := range rank {
		factor := s.cp.Factors[site].Row(a)
		switch {
		case site == 0:
			do(0, state(1, c.Right+a), 0, s.cp.Scales[a].Over(cpfactor.Scaled{Frac: 1, Exp: s.exp}), factor)
		case s.counts == 1:
			do(c.Left+a, state(site+1, c.Right+a), 0, 1, factor)
		default:
			for count := range s.counts {
				at := count*rank + a
				do(c.Left+at, state(site+1, c.Right+at), 0, 1, factor[:1])
				if count+1 < s.counts {
					do(c.Left+at, state(site+1, c.Right+at+rank), 1, 1, factor[1:])
				}
			}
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

func (s *components) FromLeft(w *linalg.Work, site int, l linalg.Matrix) Core {
	c := s.chain.Cores[site]
	out := NewCore(l.Rows, c.Modes, s.states(site+1))
	out.AddBlock(0, 0, s.chainWeight(site), s.chain.FromLeft(w, site, l.Resized(l.Rows, c.Left)))
	// Built with the right state first, so that the modes of a factor are contiguous.
	byState := linalg.New(out.Right, l.Rows*c.Modes)
	s.each(site, func(from, to, mode int, weight float64, values []float64) {
		for i := range l.Rows {
			linalg.Axpy(weight*l.At(i, from), values, byState.Row(to)[i*c.Modes+mode:][:len(values)])
		}
	})
	linalg.Axpy(1, byState.T().Data, out.Data)
	return out
}

func (s *components) FromRight(w *linalg.Work, site int, r linalg.Matrix) Core {
	c := s.chain.Cores[site]
	out := NewCore(s.states(site), c.Modes, r.Cols)
	out.AddBlock(0, 0, s.chainWeight(site), s.chain.FromRight(w, site, r.Band(0, c.Right)))
	s.each(site, func(from, to, mode int, weight float64, values []float64) {
		for k, v := range values {
			linalg.Axpy(weight*v, r.Row(to), out.Slice(from).Row(mode+k))
		}
	})
	return out
}

// FromCP returns cp, masked as by Train.Masked, as a train within eps times its norm.
func FromCP(w *linalg.Work, cp *cpfactor.Tensor, interactions int, eps float64) *Train {
	modes := make([]int, len(cp.Factors))
	for j, f := range cp.Factors {
		modes[j] = f.Cols
	}
	return Accuracy{Relative: eps}.Compress(w, Components(cp, interactions, Zero(modes)), 0)
}
