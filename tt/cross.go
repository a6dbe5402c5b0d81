package tt

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// Composed is the tensor whose entries are F of those of Inner. Its norm weighs mode k of site j by Roots[j][k]^2.
type Composed struct {
	F     func(float64) float64
	Inner *Train
	Roots [][]float64
	// Peaks are values of Inner near which F may be large on a set too small for samples to find.
	Peaks []float64
}

const (
	// crossRank is the default limit on the TT rank. There a sweep takes some million entries from each site.
	crossRank = 100
	// crossSweeps ends a search. The rank can triple in a sweep, so most of them are for refinement.
	crossSweeps = 12
	// callFlops is the arithmetic that takes as long as a call of F, about 25 ns.
	callFlops = 1000
)

// samplesFor returns how many points fit a basis of the given size. With optimal sampling, the
// error of a least-squares fit exceeds the best by a share of about the basis's size over the points.
func samplesFor(rank int) int { return 3*rank + 16 }

// Cross approximates the tensor from few of its entries, by TT-cross (Oseledets and Tyrtyshnikov, Linear Algebra
// Appl. 432, 2010). It returns the best train found and its relative error, the larger of its
// [Composed.Distance] and its change in the last sweep. The error is NaN if the entries are not finite.
//
// Pivots of maximal volume run to the tails of a Gaussian weight, or else to its mode, and in high dimension neither is
// typical. So each core is a least-squares fit on several times more points than its rank, drawn from the
// Christoffel function of the basis so far (Cohen and Migliorati, SMAI J. Comput. Math. 3, 2017). The ranks
// adapt by an SVD of each block of samples. The first sweep also looks through points at which Inner is extreme or
// near one of the Peaks, and later sweeps through those at which the check was worst.
func (c Composed) Cross(ctx context.Context, w *linalg.Work, accuracy Accuracy) (best *Train, distance float64, err error) {
	if accuracy.MaxRank == 0 {
		accuracy.MaxRank = crossRank
	}
	forth := newCrossing(c, rand.New(rand.NewPCG(1, 0)))
	back := forth.mirrored()
	right := back.along(w, reversed(forth.drawn(samplesFor(4))))
	probes := back.along(w, reversed(forth.peaks(w, back)))
	tolerance := accuracy.Relative / 4 / math.Sqrt(float64(len(c.Roots)))
	distance = math.Inf(1)
	var before *Train
	for sweep := range crossSweeps {
		t, left, err := forth.sweep(ctx, w, right, probes, tolerance, accuracy.MaxRank)
		if err != nil {
			return nil, 0, err
		}
		checked, worst := forth.check(w, t)
		if math.IsNaN(checked) {
			return t, checked, nil
		}
		right, probes = left, forth.along(w, worst)
		weighed := forth.weighed(t)
		if before != nil {
			// An error may lie where no sample does, but two fits on different samples seldom share it.
			own := max(checked, min(Norm(w, Sum(weighed, before.Mirrored().Negated())).Over(Norm(w, weighed)), 1))
			stalled := !(own < distance/2)
			if own <= distance {
				if best, distance = t, own; sweep%2 == 1 {
					best = t.Mirrored()
				}
			}
			if distance <= accuracy.Relative || before.Rank() == accuracy.MaxRank && t.Rank() == accuracy.MaxRank {
				break
			}
			if stalled {
				tolerance = max(tolerance/2, Noise)
			}
		}
		before, forth, back = weighed, back, forth
	}
	return best, distance, nil
}

// A crossing sweeps over a Composed in one direction.
type crossing struct {
	Composed
	// shares has the roots of each site, scaled to norm 1.
	shares [][]float64
	random *rand.Rand
}

func newCrossing(c Composed, random *rand.Rand) crossing {
	x := crossing{Composed: c, random: random}
	for _, roots := range c.Roots {
		share := slices.Clone(roots)
		linalg.Scale(1/linalg.Norm(share), share)
		x.shares = append(x.shares, share)
	}
	return x
}

func (x crossing) mirrored() crossing {
	x.Inner, x.Roots, x.shares = x.Inner.Mirrored(), slices.Clone(x.Roots), slices.Clone(x.shares)
	slices.Reverse(x.Roots)
	slices.Reverse(x.shares)
	return x
}

// weighed returns a train in the coordinates in which the tensor's norm is Euclidean.
func (x crossing) weighed(t *Train) *Train {
	out := t.Copy()
	for j, c := range t.Cores() {
		c.Data = weighedRows(c.Tall(), x.shares[j]).Data
		out.Set(j, c)
	}
	return out
}

// A sample is some points on one side of a bond.
type sample struct {
	// inner has, for each point, the product of Inner's slices, which is to be multiplied by 2^exp.
	inner linalg.Matrix
	exp   int
	// roots are those of the weights with which the points stand for the measure.
	roots []float64
}

// joined returns two samples on one side of a bond as one.
func (s sample) joined(t sample) sample {
	data := slices.Concat(s.inner.Data, t.inner.Data)
	linalg.Scale(math.Ldexp(1, t.exp-s.exp), data[len(s.inner.Data):])
	return sample{linalg.Matrix{Rows: s.inner.Rows + t.inner.Rows, Cols: s.inner.Cols, Data: data}, s.exp, slices.Concat(s.roots, t.roots)}
}

// sweep fits the cores from the first to the last, and returns them with the samples that it chose. The given
// samples and probes lie to the right of each bond, counted from the last, and so do those returned for the mirror image.
func (x crossing) sweep(ctx context.Context, w *linalg.Work, right, probes []sample, tolerance float64, maxRank int) (*Train, []sample, error) {
	last := len(x.Roots) - 1
	t := Blank(last+1, 0)
	left := []sample{{linalg.Identity(1), 0, []float64{1}}}
	// basis has the functions that the cores so far stand for, at the left points and times their roots.
	basis, mark := linalg.Identity(1), w.Mark()
	defer w.Release(mark)
	for j, share := range x.shares {
		w.Release(mark)
		if err := w.Poll(ctx); err != nil {
			return nil, nil, err
		}
		columns := right[last-j]
		if j == last {
			columns = sample{linalg.Identity(1), 0, []float64{1}}
		}
		drawn := columns.inner.Rows
		if j < last {
			columns = columns.joined(probes[last-j])
		}
		// The team divides the modes, so the rows of what it makes are (mode, point) or (mode, function).
		inner, entries := x.Inner.FromLeft(w, j, left[j].inner), float64(basis.Rows*len(share)*columns.inner.Rows)
		modes := w.Divide(len(share), entries*float64(callFlops+2*inner.Right+2*basis.Cols), basis.Cols*len(share)*basis.Cols)
		q, r := w.QR(basis)
		fit, _ := w.Solve(r, q.T())
		values := x.fitted(w, modes, fit, inner, left[j], columns)
		if j == last {
			modes.Gather(values.Data)
			t.Set(j, FromModes(values.Shaped(len(share), basis.Cols), basis.Cols, 1))
			break
		}
		weighed := w.Temp(values.Rows, values.Cols)
		norm := weigh(w, modes, share, values, weighed, drawn)
		if !linalg.Finite(norm) {
			return Zero(x.Inner.Modes()).Times(linalg.Scaled{Frac: math.NaN()}), append(left, right[j+1:]...), nil
		}
		_, rest := modes.Truncated(weighed, func(s []float64) int {
			keep, _ := Accuracy{MaxRank: maxRank}.Keep(s, max(tolerance, Noise)*norm)
			return keep
		})
		// With weighed = U S V', the core is values V / S. Dividing U by tiny roots would magnify its rounding errors.
		for k, size := range SingularRows(rest) {
			linalg.Scale(1/size, rest.Row(k))
		}
		core := w.Temp(values.Rows, rest.Rows)
		modes.MulT(values, rest, core)
		modes.Gather(core.Data)
		if norm == 0 {
			core.Data = slices.Repeat([]float64{1 / math.Sqrt(float64(basis.Cols))}, len(core.Data))
		}
		t.Set(j, FromModes(core.Shaped(len(share), basis.Cols*core.Cols), basis.Cols, core.Cols))
		var next sample
		next, basis = x.choose(w, modes, left[j], share, inner, basis, core)
		left = append(left, next)
	}
	return t, left, nil
}

// SingularRows takes the rest of a [Truncate], which is S V', replaces it by V' and returns S. The rows are made
// orthogonal again: rounding leaves some of the first in each, which a division by a small singular value would magnify.
func SingularRows(rest linalg.Matrix) (values []float64) {
	values = make([]float64, rest.Rows)
	for k := range values {
		for i := range k {
			linalg.Axpy(-linalg.Dot(rest.Row(i), rest.Row(k)), rest.Row(i), rest.Row(k))
		}
		if values[k] = linalg.Norm(rest.Row(k)); values[k] > 0 {
			linalg.Scale(1/values[k], rest.Row(k))
		}
	}
	return values
}

// fitted returns, as scratch, fit times the entries at the left points, for each mode and right point. An entry
// is F times both points' roots. The core inner is Inner's, at the left points.
func (x crossing) fitted(w *linalg.Work, modes linalg.Division, fit linalg.Matrix, inner Core, left, right sample) linalg.Matrix {
	values, scale := w.Temp(inner.Modes*fit.Rows, right.inner.Rows), math.Ldexp(1, x.Inner.Exp+left.exp+right.exp)
	modes.Each(func(w *linalg.Work, lo, hi int) {
		slice, block := w.Temp(inner.Left, inner.Right), w.Temp(inner.Left, values.Cols)
		for mode := lo; mode < hi; mode++ {
			slice.SetColumns(inner.Wide(), mode*inner.Right)
			w.Gemm(false, true, 1, slice, right.inner, 0, block)
			for i, root := range left.roots {
				row := block.Row(i)
				for k, v := range row {
					row[k] = x.F(scale*v) * root * right.roots[k]
				}
			}
			w.Gemm(false, false, 1, fit, block, 0, values.Band(mode*fit.Rows, (mode+1)*fit.Rows))
		}
	})
	return values
}

// weighedRows returns m with row i multiplied by the root of mode i modulo their number.
func weighedRows(m linalg.Matrix, roots []float64) linalg.Matrix {
	out := linalg.New(m.Rows, m.Cols)
	for top := 0; top < m.Rows; top += len(roots) {
		simd.ScaleRows(m.Cols, roots, m.Data[top*m.Cols:], m.Cols, out.Data[top*m.Cols:], m.Cols)
	}
	return out
}

// weigh sets weighed to the values times the shares of their modes, and returns its norm. It scales the columns from drawn on, in
// both matrices, down to the largest of those before. How much of the measure a probe stands for is unknown, and the next sweep finds out.
func weigh(w *linalg.Work, modes linalg.Division, share []float64, values, weighed linalg.Matrix, drawn int) float64 {
	defer w.Release(w.Mark())
	height, norms := values.Rows/len(share), w.Temp(len(share), values.Cols)
	modes.Each(func(w *linalg.Work, lo, hi int) {
		columns := w.Temp(values.Cols, height)
		for mode := lo; mode < hi; mode++ {
			own := weighed.Band(mode*height, (mode+1)*height)
			copy(own.Data, values.Data[mode*len(own.Data):])
			linalg.Scale(share[mode], own.Data)
			columns.SetTranspose(own)
			for k := range columns.Rows {
				norms.Set(mode, k, linalg.Norm(columns.Row(k)))
			}
		}
	})
	modes.Gather(norms.Data)
	byColumn, sizes, largest := norms.T(), w.Take(values.Cols), math.SmallestNonzeroFloat64/Noise/Noise
	for k := range sizes {
		size := linalg.Norm(byColumn.Row(k))
		if !linalg.Finite(size) {
			return size
		}
		if k < drawn {
			largest = max(largest, size)
		}
		if sizes[k] = min(size, largest); size > largest {
			modes.Each(func(_ *linalg.Work, lo, hi int) {
				for i := lo*height*values.Cols + k; i < hi*height*values.Cols; i += values.Cols {
					values.Data[i], weighed.Data[i] = values.Data[i]/size*largest, weighed.Data[i]/size*largest
				}
			})
		}
	}
	return linalg.Norm(sizes)
}

// choose draws the next left sample from the last one's points, each extended by every mode, and returns the basis there. It is given
// that at the last points, and the core by modes. Half of the probability follows the measure, and half the leverage of the candidates.
func (x crossing) choose(w *linalg.Work, modes linalg.Division, from sample, share []float64, inner Core, basis, core linalg.Matrix) (next sample, chosen linalg.Matrix) {
	defer w.Release(w.Mark())
	points, total := basis.Rows, linalg.Dot(from.roots, from.roots)
	slice := func(mode int) linalg.Matrix { return core.Band(mode*basis.Cols, (mode+1)*basis.Cols) }
	candidates, odds := w.Temp(len(share)*points, core.Cols), w.Take(len(share)*points)
	modes.Each(func(w *linalg.Work, lo, hi int) {
		for mode := lo; mode < hi; mode++ {
			w.Gemm(false, false, share[mode], basis, slice(mode), 0, candidates.Band(mode*points, (mode+1)*points))
		}
	})
	q := w.Temp(candidates.Rows, min(candidates.Rows, core.Cols))
	modes.QRInto(candidates, q, w.Temp(q.Cols, core.Cols))
	modes.Each(func(_ *linalg.Work, lo, hi int) {
		for i := lo * points; i < hi*points; i++ {
			root := from.roots[i%points] * share[i/points]
			odds[i] = linalg.Dot(q.Row(i), q.Row(i))/float64(q.Cols) + root*root/total
		}
	})
	modes.Gather(odds)
	inclusion(odds, samplesFor(core.Cols))
	// Systematic sampling, parent by parent, gives nearly every parent a child. So the
	// sample keeps its spread over a thousand sites, where independent draws would soon share one ancestor.
	next, chosen = sample{inner: linalg.Matrix{Cols: inner.Right}}, linalg.Matrix{Cols: core.Cols}
	position, row := x.random.Float64(), w.Temp(1, core.Cols)
	for parent, root := range from.roots {
		for _, mode := range x.random.Perm(len(share)) {
			if position += odds[mode*points+parent]; position < 1 {
				continue
			}
			position--
			factor := share[mode] / math.Sqrt(odds[mode*points+parent])
			w.Gemm(false, false, factor, basis.Band(parent, parent+1), slice(mode), 0, row)
			next.roots, next.inner.Data = append(next.roots, factor*root), append(next.inner.Data, inner.Slice(parent).Row(mode)...)
			chosen.Rows, chosen.Data = chosen.Rows+1, append(chosen.Data, row.Data...)
		}
	}
	next.inner.Rows = chosen.Rows
	next.exp = from.exp + Rescale(next.inner.Data)
	return next, chosen
}

// inclusion turns odds into probabilities that are proportional to them, but at most 1, and sum to at most count.
func inclusion(odds []float64, count int) {
	for certain := -1; ; {
		now, rest := 0, 0.0
		for _, p := range odds {
			if p >= 1 && certain >= 0 {
				now++
			} else {
				rest += p
			}
		}
		if now == certain || rest == 0 {
			return
		}
		for i, p := range odds {
			if p < 1 || certain < 0 {
				odds[i] = min(1, p/rest*float64(count-now))
			}
		}
		certain = now
	}
}
