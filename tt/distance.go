package tt

import (
	"math"
	"slices"

	"tsmpi/simd/linalg"
)

// Distances returns, for each mode of the first site, the norms that a-b and b have there. The error
// of a distance is a rounding error of the trains. Where their mode counts differ, zeros fill the shorter.
//
// The difference is never written out. Site by site, a is split into its projection on b's
// orthonormal basis and a remainder, of which only the triangular factor is kept.
func Distances(w *linalg.Work, a, b *Train) (distances, norms []linalg.Scaled) {
	last, modes := b.Sites()-1, max(a.Shape(0).Modes, b.Shape(0).Modes)
	// With one mode there is one norm, which either end gives. So start where b is orthonormal already.
	leftward := modes > 1 || last > 1 && b.orthonormal(w, last, true)
	mark := w.Mark()
	defer w.Release(mark)
	// Both parts of a are times 2^remainder.exp.
	projection, remainder, ofB := linalg.Identity(1), triangle{linalg.New(1, 1), a.Exp}, triangle{exp: b.Exp}
	for step := range last {
		j := step
		if leftward {
			j = last - step
		}
		x, y := a.Core(j), b.Core(j)
		p := newPassage(w, y, max(x.Modes, y.Modes), leftward)
		within, beyond, basis := p.unfold(projection, x), p.unfold(remainder.Matrix, x), p.unfold(ofB.Matrix, y)
		if ofB.Data != nil || !isIdentity(p.TMul(basis, basis)) {
			whole := basis
			basis = w.Temp(whole.Rows, min(whole.Rows, whole.Cols))
			ofB.Matrix = linalg.New(basis.Cols, whole.Cols)
			p.QRInto(whole, basis, ofB.Matrix)
			ofB.exp += Rescale(ofB.Data)
		}
		both := linalg.New(basis.Cols+within.Cols, within.Cols)
		// The second projection removes what the basis's own rounding left.
		for range 2 {
			overlaps := p.TMul(basis, within)
			p.Mul(-1, basis, overlaps, 1, within)
			linalg.Axpy(1, overlaps.Data, both.Data)
		}
		stacked := p.triangleOf(within).Resized(2*within.Cols, within.Cols)
		stacked.SetBlock(within.Cols, 0, p.triangleOf(beyond))
		projection, remainder.Matrix = both.Band(0, basis.Cols), both.Band(basis.Cols, both.Rows)
		w.QRInto(stacked, linalg.Matrix{}, remainder.Matrix)
		remainder.exp += Rescale(both.Data)
		w.Release(mark)
	}
	x, y := a.Core(last), b.Core(last)
	if leftward {
		x, y = a.Core(0), b.Core(0)
	}
	size := max(x.Modes, y.Modes)
	p := passage{w.Undivided(size), w, size, leftward}
	within, beyond, second := p.unfold(projection, x), p.unfold(remainder.Matrix, x), p.unfold(ofB.Matrix, y)
	for k := range modes {
		run := func(m linalg.Matrix) []float64 { return m.Shaped(modes, len(m.Data)/modes).Row(k) }
		norms = append(norms, linalg.NewScaled(linalg.Norm(run(second)), ofB.exp))
		distances = append(distances, distance(append(slices.Clone(run(within)), run(beyond)...), remainder.exp, run(second), ofB.exp))
	}
	return distances, norms
}

// distance returns the norm of x*2^xExp - y*2^yExp, where zeros fill y to the length of x. It overwrites both.
func distance(x []float64, xExp int, y []float64, yExp int) linalg.Scaled {
	xExp, yExp = xExp+Rescale(x), yExp+Rescale(y)
	exp := linalg.NewScaled(linalg.Norm(x), xExp).Max(linalg.NewScaled(linalg.Norm(y), yExp)).Exp
	// Only a vector of zeros can have an exponent far above that.
	linalg.Scale(math.Ldexp(1, min(xExp-exp, 2)), x)
	linalg.Axpy(-math.Ldexp(1, min(yExp-exp, 2)), y, x)
	return linalg.NewScaled(linalg.Norm(x), exp)
}
