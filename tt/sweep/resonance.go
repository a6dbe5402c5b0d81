package sweep

import (
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// A part of the right side that is far below the accuracy decides the solution if
// it lies at an eigenvalue near zero, and no residual of low rank would find it.
// The eigenvalues of a Kronecker sum are sums of one from each site, so there the
// near ones can be listed, as paths through the distinct partial sums.

const (
	// resonanceWindow is how near zero an eigenvalue is listed, as a share of the depth to which the spectrum reaches below zero.
	resonanceWindow = 0.05
	// maxPartialSums bounds those that are searched at a bond, and maxResonantRank those that lead into the window.
	maxPartialSums  = 2048
	maxResonantRank = 32
)

// realValues returns the indices of the real eigenvalues.
func (b *siteBasis) realValues() (indices []int) {
	for block, i := range b.form.starts[:len(b.form.starts)-1] {
		if b.form.starts[block+1] == i+1 {
			indices = append(indices, i)
		}
	}
	return indices
}

// partialSums returns for each bond, ascending, the shift plus the sums of real
// eigenvalues to its left that might still end within the window, and that window.
// The last bond has the operator's eigenvalues. It is nil if there are none, or too many.
func (e *equation) partialSums() (sums [][]float64, window float64) {
	bases := e.forward.bases
	least, spacing := make([]float64, len(bases)+1), math.Inf(1)
	for j := len(bases) - 1; j >= 0; j-- {
		first, second := math.Inf(1), math.Inf(1)
		for _, i := range bases[j].realValues() {
			v := bases[j].values[i]
			first, second = min(first, v), min(second, max(first, v))
		}
		if least[j] = least[j+1] + first; second-first > resonanceGap*e.scale {
			spacing = min(spacing, second-first)
		}
	}
	lowest := least[0] + e.sum.Shift
	window = resonanceWindow * max(-lowest, min(spacing, e.scale))
	if !(lowest <= window) {
		return nil, 0
	}
	sums = [][]float64{{e.sum.Shift}}
	for j, b := range bases {
		var next []float64
		for _, i := range b.realValues() {
			for _, sum := range sums[j] {
				if sum += b.values[i]; sum+least[j+1] > window {
					break
				}
				if j < len(bases)-1 || sum >= -window {
					next = append(next, sum)
				}
			}
		}
		slices.Sort(next)
		next = slices.CompactFunc(next, func(a, b float64) bool { return math.Abs(a-b) <= e.sameSum() })
		if len(next) == 0 || len(next) > maxPartialSums {
			return nil, 0
		}
		sums = append(sums, next)
	}
	return sums, window
}

// sameSum is the distance within which two partial sums differ only by the order of their terms.
func (e *equation) sameSum() float64 { return resonanceGap * e.scale / 8 }

// spectralFilter returns, in the sites' bases, the diagonal operator that is f(λ) at
// each eigenvalue λ within the window and zero elsewhere. It is nil if its rank would be too high.
func (e *equation) spectralFilter(sums [][]float64, window float64, f func(float64) float64) tt.Operator {
	op, last := make(tt.Operator, len(sums)-1), len(sums)-2
	live := slices.DeleteFunc(slices.Clone(sums[last+1]), func(v float64) bool { return math.Abs(v) > window })
	for j := last; j >= 0; j-- {
		b, site, before := e.forward.bases[j], tt.Site{Right: len(live)}, []float64(nil)
		if j == last {
			site.Right = 1
		}
		indices := b.realValues()
		for _, sum := range sums[j] {
			matrices := make([]*linalg.Matrix, site.Right)
			for _, i := range indices {
				to, _ := slices.BinarySearch(live, sum+b.values[i]-2*e.sameSum())
				if to == len(live) || live[to] > sum+b.values[i]+2*e.sameSum() {
					continue
				}
				weight := 1.0
				if j == last {
					weight, to = f(live[to]), 0
				}
				if matrices[to] == nil {
					m := linalg.New(len(b.values), len(b.values))
					matrices[to], site.Blocks = &m, append(site.Blocks, tt.Block{From: len(before), To: to, Weight: 1, Matrix: &m})
				}
				matrices[to].Set(i, i, weight)
			}
			if n := len(site.Blocks); n > 0 && site.Blocks[n-1].From == len(before) {
				before = append(before, sum)
			}
			if len(before) > maxResonantRank {
				return nil
			}
		}
		if len(before) == 0 {
			return nil
		}
		site.Left = len(before)
		op[j], live = site, before
	}
	return op
}

// withResonances returns start with its part at the eigenvalues near zero replaced by the
// solution's, or roughly so if the sites' forms are not diagonal, and whether zero is an eigenvalue.
func (e *equation) withResonances(w *linalg.Work, start *tt.Train, accuracy tt.Accuracy) (seeded *tt.Train, singular bool) {
	if !e.sum.Exact {
		return start, false
	}
	sums, window := e.partialSums()
	if sums == nil {
		return start, false
	}
	isZero := func(v float64) bool { return math.Abs(v) <= resonanceGap*e.scale }
	singular = slices.ContainsFunc(sums[len(sums)-1], isZero)
	for ; !isZero(window) && !singular; window /= 8 {
		inverse := e.spectralFilter(sums, window, func(v float64) float64 { return 1 / v })
		if inverse == nil {
			continue
		}
		x, one := e.rotated(w, start, true), linalg.NewScaled(1, 0)
		projection := e.spectralFilter(sums, window, func(float64) float64 { return -1 })
		sum := tt.Combination(tt.Term{Weight: one, Source: x}, tt.Term{Weight: one, Source: projection.On(x)}, tt.Term{Weight: one, Source: inverse.On(e.forward.rhs)})
		if x = accuracy.RoundSource(w, sum, x.Rank()); !x.IsZero() {
			return e.rotated(w, x, false), false
		}
	}
	return start, singular
}
