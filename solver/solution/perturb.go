package solution

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// perturbation makes copies of a witness that are as far from it as the solution
// is. Truncation and rounding err in the tangent space of a train: in one core
// at a time, while the others are orthonormal. So each core gets noise in that
// gauge, with the spectrum of the difference from the solution. At a point, the noise is
// multiplied by the interface functions, which is how it grows with the dimension.
type perturbation struct {
	*gauged
	// distance is the relative one from the solution.
	distance float64
	// amplitudes[j][k] is the norm of the noise in mode k of site j.
	amplitudes [][]float64
}

// newPerturbation takes two slabs with the same space of time.
func (s *Solution) newPerturbation(ctx context.Context, w *linalg.Work, u, finer Slab) (*perturbation, error) {
	g, err := newGauged(ctx, w, finer)
	if err != nil {
		return nil, err
	}
	coarse, err := u.Whole(ctx, w)
	if err != nil {
		return nil, err
	}
	coarse = coarse.Copy()
	for j, space := range finer.Spaces {
		c, from := coarse.Core(j), u.Spaces[j]
		if law := finer.law(j); law != nil && from.Size() > law.Size() { // modes must be dropped in that norm
			c, from = transferred(w, c, from, law), law
		}
		coarse.Set(j, transferred(w, c, from, space))
	}
	p, norm := &perturbation{gauged: g}, linalg.Norm(g.spectra[0])
	tt.Centred(w, tt.Sum(tt.RightOrthogonal(w, mapped(w, coarse, g.weigh)), g.train.Negated()), func(j int, c tt.Core, exp int) {
		amplitudes := modeNorms(c)
		p.distance = linalg.NewScaled(linalg.Norm(amplitudes), exp).Over(linalg.NewScaled(norm, g.train.Exp))
		rounding, shared := tt.Noise/4*norm/math.Sqrt(float64(c.Modes)), sharedSpectrum(g.spectra[j], s.Shared)
		for k, gap := range amplitudes {
			gap = math.Ldexp(gap, exp-g.train.Exp)
			// The axes share the error of the solve. Each has to itself its rounding and the modes
			// that the solution lacks, and a span of time has all of it, as it may vanish at any one time.
			if k < u.Spaces[j].Size() && (j > 0 || c.Modes == 1) {
				gap = math.Hypot(gap, shared[k]) / math.Sqrt(float64(len(g.spaces)))
			}
			amplitudes[k] = math.Hypot(gap, rounding)
		}
		p.amplitudes = append(p.amplitudes, amplitudes)
	})
	return p, w.Poll(ctx)
}

// sharedSpectrum spreads the relative error that both levels have over the modes of a site. It is not a multiple of the
// solution: a term that both round away is as likely in a weak mode as in a strong one, and a slope feels the weak ones more.
// So it falls evenly on the modes that stand above it. The others have it as a share of themselves.
func sharedSpectrum(spectrum []float64, share float64) []float64 {
	level, above := share*linalg.Norm(spectrum), 0.0
	for _, size := range spectrum {
		if size > level {
			above++
		}
	}
	shared := make([]float64, len(spectrum))
	for k, size := range spectrum {
		if shared[k] = share * size; size > level {
			shared[k] = level / math.Sqrt(above)
		}
	}
	return shared
}

// overlap returns a space on the times that two slabs share, which holds both.
func overlap(a, b Slab) basis.Spectral {
	lo, hi := a.times()
	start, end := b.times()
	return basis.Spectral{Lo: max(lo, start), Hi: min(hi, end), Modes: max(a.Spaces[0].Size(), b.Spaces[0].Size())}
}

// transferred returns a core projected on another space.
func transferred(w *linalg.Work, c tt.Core, from, to basis.Space) tt.Core {
	if basis.Nested(from, to) && from.Size() <= to.Size() {
		return padded(c, to.Size())
	}
	return c.Mapped(w, basis.Transfer(from, to))
}

// draw returns one copy. A singular vector U with value σ becomes U + noise/σ, of norm 1 again.
// One with σ below the noise counts for less than the noise does already, and is changed only by σ/|noise|.
func (p *perturbation) draw(w *linalg.Work, random *rand.Rand) Slab {
	out := p.train.Copy()
	for j, c := range out.Cores() {
		noisy, entry := tt.NewCore(c.Left, c.Modes, c.Right), 1/math.Sqrt(float64(c.Left*c.Right))
		column := linalg.Norm(p.amplitudes[j]) / math.Sqrt(float64(c.Right))
		kept, added := ones(1, c.Right).Data, slices.Repeat([]float64{entry}, c.Right)
		for b := 0; b < c.Right && j < len(p.singular) && column > 0; b++ {
			share := min(column/p.singular[j][b], p.singular[j][b]/column)
			kept[b] = 1 / math.Hypot(1, share)
			added[b] = kept[b] * share * entry / column
		}
		var signs uint64
		for i := range c.Left * c.Modes {
			from, to, amplitude := c.Tall().Row(i), noisy.Tall().Row(i), p.amplitudes[j][i%c.Modes]
			for b := range to {
				if signs <<= 1; b%64 == 0 {
					signs = random.Uint64()
				}
				to[b] = kept[b]*from[b] + math.Copysign(added[b]*amplitude, math.Float64frombits(signs))
			}
		}
		out.Set(j, noisy)
	}
	return p.slab(w, out)
}
