package march

import (
	"math"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/tt"
)

// profile is how the size of a slab varies in time: 2^exp times a matrix with a row for each
// Legendre mode, and a column for each of some orthonormal functions of x.
type profile struct {
	linalg.Matrix
	exp int
}

// newProfile returns the joint profile of trains that have the same modes in time on site 0.
func newProfile(w *linalg.Work, trains ...*tt.Train) profile {
	heads, p := make([]profile, len(trains)), profile{exp: math.MinInt32}
	for i, t := range trains {
		o := tt.RightOrthogonal(w, t)
		heads[i] = profile{o.Core(0).Tall(), o.Exp}
		p.Rows, p.Cols = heads[i].Rows, p.Cols+heads[i].Cols
		if !o.IsZero() {
			p.exp = max(p.exp, o.Exp)
		}
	}
	p.Matrix = linalg.New(p.Rows, p.Cols)
	side := 0
	for _, head := range heads {
		for k := range p.Rows {
			linalg.Axpy(math.Ldexp(1, min(head.exp-p.exp, 0)), head.Row(k), p.Row(k)[side:][:head.Cols])
		}
		side += head.Cols
	}
	return p
}

// largest returns the largest norm at the given shares of the slab.
func (p profile) largest(w *linalg.Work, shares ...float64) (norm linalg.Scaled) {
	values := w.Mul(basis.Table(galerkin.Span(0, 1, p.Rows), shares, 0), p.Matrix)
	for i := range shares {
		norm = norm.Max(linalg.NewScaled(linalg.Norm(values.Row(i)), p.exp))
	}
	return norm
}

// ends returns the norm at either end of the slab. Each is taken over a tenth of the slab, so
// that a solution which only passes through zero does not count as small.
func (p profile) ends(w *linalg.Work) (early, late linalg.Scaled) {
	return p.largest(w, 0, 0.1), p.largest(w, 0.9, 1)
}

// mean returns the root mean square of the norm.
func (p profile) mean() linalg.Scaled { return linalg.NewScaled(linalg.Norm(p.Data), p.exp) }

// layer returns the height of what the modes miss of a layer at the start of the slab, or zero if there is none.
// A layer far thinner than the slab shows in each mode with only 1/modes^1.5 of its height, so the tail understates it.
// Its modes fall slowly, and add up at the start with next to no cancellation. Those that are missing
// are taken to be smaller than the later half of those that are there, by as much as that half falls.
func (p profile) layer(w *linalg.Work) linalg.Scaled {
	half := p.Rows / 2
	size := func(k int) float64 { return linalg.Norm(p.Row(k)) }
	fall := size(p.Rows-1) / size(half)
	start, bound := basis.Table(galerkin.Span(0, 1, p.Rows), []float64{0}, 0), 0.0
	clear(start.Data[:half])
	for k, v := range start.Data {
		bound += math.Abs(v) * size(k)
	}
	height := linalg.Norm(w.Mul(start, p.Matrix).Data)
	if fall*fall > size(half)/linalg.Norm(p.Data) && height > bound/math.Sqrt2 {
		return linalg.NewScaled(height*min(fall, 1), p.exp)
	}
	return linalg.Scaled{}
}

// spectrum has the norm of each Legendre coefficient of a slab, over the error that the slab may have.
type spectrum []float64

func (p profile) spectrum(allowed linalg.Scaled) spectrum {
	s := make(spectrum, p.Rows)
	for k := range s {
		s[k] = linalg.NewScaled(linalg.Norm(p.Row(k)), p.exp).Over(allowed)
	}
	return s
}

// at returns coefficient k > 0, or what the two before it predict if that is more. A function
// that is even or odd about the middle of the slab has every other coefficient zero.
func (s spectrum) at(k int) float64 {
	if k < 3 || s[k-1] >= s[k-3] {
		return max(s[k], s[k-1])
	}
	return max(s[k], s[k-1]*math.Sqrt(s[k-1]/s[k-3]))
}

// tail estimates the error of the slab, over the one allowed, by its last coefficient.
func (s spectrum) tail() float64 { return s.at(len(s) - 1) }

// needed returns how many modes lead up to the first one from which all are small enough.
func (s spectrum) needed() int {
	k := len(s) - 1
	for k > 1 && s.at(k) <= 1 && s.at(k-1) <= 1 {
		k--
	}
	return k + 1
}

// felt returns how many modes are left without the last ones, which together stay within the error allowed at every time.
func (s spectrum) felt() int {
	k, dropped := len(s)-1, 0.0
	for ; k > 0; k-- {
		dropped += s[k] * math.Sqrt(float64(2*k+1))
		if !(dropped <= 1) {
			break
		}
	}
	return k + 1
}

// decay fits the coefficients by size*ratio^k, up to the first that is small enough. Later ones may be
// mere rounding. The ratio is in proportion to the length of the slab, unless that is near a singularity.
func (s spectrum) decay() (size, ratio float64) {
	k := s.needed() - 1
	size = max(linalg.Norm(s), 2)
	return size, math.Pow(s.at(k)/size, 1/float64(k))
}

// stretch returns how many times longer a slab of the given modes could be. It may be infinite.
func (s spectrum) stretch(modes int) float64 {
	size, ratio := s.decay()
	return math.Pow(1/size, 1/float64(modes-1)) / ratio
}

// modesFor is the inverse of stretch, up to a limit.
func (s spectrum) modesFor(stretch float64, most int) int {
	modes := fewestModes
	for modes < most && s.stretch(modes) < stretch {
		modes++
	}
	return modes
}

// logarithm returns the natural logarithm of a norm. That of zero is finite, and less than any other.
func logarithm(norm linalg.Scaled) float64 {
	if norm.Frac == 0 {
		return math.MinInt32
	}
	return math.Log(norm.Frac) + float64(norm.Exp)*math.Ln2
}
