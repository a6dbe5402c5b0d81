package cpfactor

import (
	"cmp"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// branch is a product of factors on the first sites, times a combination of
// the states that follow them.
type branch struct {
	parent *branch
	factor []float64
	states []float64
	weight float64
}

// Expand writes t as at most limit orthogonal CP components, largest first,
// leaving out about eps times its norm, or more if the limit forces that. It
// splits off one site at a time and keeps the heaviest branches.
func Expand(w *linalg.Work, t *tt.Train, eps float64, limit int) *Tensor {
	return expandBest(w, t, eps, math.Inf(1), limit)
}

// ExpandWithin is Expand, but returns nil as soon as it has left out more than twice eps.
func ExpandWithin(w *linalg.Work, t *tt.Train, eps float64, limit int) *Tensor {
	return expandBest(w, t, eps, 2*eps, limit)
}

func expandBest(w *linalg.Work, t *tt.Train, eps, most float64, limit int) *Tensor {
	o := tt.RightOrthogonal(w, t)
	// Splitting by singular vectors suits products. Splitting off mode 0 first
	// suits sums of functions of few variables, which it ends exactly.
	leaves, lost := expand(w, o, eps, most, limit, false)
	if len(leaves) > 1 || lost > eps {
		other, otherLost := expand(w, o, eps, most, limit, true)
		if cmp.Or(cmp.Compare(max(otherLost, eps), max(lost, eps)), cmp.Compare(len(other), len(leaves))) < 0 {
			leaves, lost = other, otherLost
		}
	}
	if lost > most {
		return nil
	}
	cp := Zero(t.Modes())
	factors := make([][]float64, t.Sites())
	for _, leaf := range leaves {
		for j, b := len(factors)-1, leaf; j >= 0; j, b = j-1, b.parent {
			factors[j] = b.factor
		}
		cp.Append(linalg.NewScaled(leaf.states[0], o.Exp), factors)
	}
	return cp
}

// expand returns the last branches of a right-orthogonal train and the share of its norm that they miss.
func expand(w *linalg.Work, t *tt.Train, eps, most float64, limit int, anchored bool) (level []*branch, lost float64) {
	norm := linalg.Norm(t.Core(0).Data)
	level = []*branch{{states: []float64{1}}}
	for j, c := range t.Cores() {
		states := linalg.New(len(level), c.Left)
		for i, b := range level {
			copy(states.Row(i), b.states)
		}
		cores := t.FromLeft(w, j, states)
		allowed := eps * norm / math.Sqrt(2*float64(t.Sites()))
		negligible := max(allowed/math.Sqrt(float64(len(level)+1)), tt.Noise*norm)
		var next []*branch
		for i, b := range level {
			next = append(next, b.split(w, cores.Slice(i), negligible, anchored && j > 0)...)
			lost = math.Hypot(lost, linalg.Norm(cores.Slice(i).Data))
		}
		slices.SortStableFunc(next, func(a, b *branch) int { return cmp.Compare(b.weight, a.weight) })
		dropped := 0.0
		for n := len(next); n > 0 && (n > limit || math.Hypot(dropped, next[n-1].weight) <= allowed); n-- {
			dropped, next = math.Hypot(dropped, next[n-1].weight), next[:n-1]
		}
		if level, lost = next, math.Hypot(lost, dropped); lost > most*norm {
			return nil, math.Inf(1)
		}
	}
	return level, lost / norm
}

// split takes rank-one terms with orthonormal factors out of m until what is left is negligible.
func (b *branch) split(w *linalg.Work, m linalg.Matrix, negligible float64, anchored bool) (children []*branch) {
	for len(children) <= min(m.Rows, m.Cols) && linalg.Norm(m.Data) > negligible {
		factor := linalg.New(m.Rows, 1)
		if anchored && len(children) == 0 && linalg.Norm(m.Row(0)) > negligible && !rankOne(w, m, negligible) {
			factor.Data[0] = 1
		} else {
			factor = leading(w, m)
		}
		states := w.TMul(factor, m)
		w.Gemm(false, false, -1, factor, states, 1, m)
		children = append(children, &branch{b, factor.Data, states.Data, linalg.Norm(states.Data)})
	}
	return children
}

func rankOne(w *linalg.Work, m linalg.Matrix, negligible float64) bool {
	factor, rest := leading(w, m), m.Clone()
	w.Gemm(false, false, -1, factor, w.TMul(factor, m), 1, rest)
	return linalg.Norm(rest.Data) <= negligible
}

// leading approximates the first left singular vector of m, by power iteration from its largest row.
func leading(w *linalg.Work, m linalg.Matrix) linalg.Matrix {
	row, largest := m.Band(0, 1), 0.0
	for k := range m.Rows {
		if size := linalg.Dot(m.Row(k), m.Row(k)); size > largest {
			row, largest = m.Band(k, k+1), size
		}
	}
	factor := w.MulT(m, row)
	for range 2 {
		factor = w.MulT(m, w.TMul(factor, m))
	}
	linalg.Scale(1/linalg.Norm(factor.Data), factor.Data)
	return factor
}
