package sweep

import (
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// structure says what is known of an environment's matrix.
type structure uint8

const (
	full structure = iota
	diagonal
	// scalar is a multiple of the identity.
	scalar
)

// environment is an operator's sites on one side of a bond, between a test and a
// trial basis of that side: a matrix for each index of the operator's bond, times 2^exp.
type environment struct {
	// all has the matrices, one below another.
	all        linalg.Matrix
	structures []structure
	exp        int
}

// unitEnvironment is what lies beyond an end of the train.
func unitEnvironment() environment {
	return environment{all: linalg.Identity(1), structures: []structure{scalar}}
}

// rank is the size of the test basis.
func (e *environment) rank() int { return e.all.Rows / len(e.structures) }

func (e *environment) matrix(index int) linalg.Matrix {
	rows := e.rank()
	return e.all.Band(index*rows, (index+1)*rows)
}

// cost returns the operations that the full matrices take for each entry of a result.
func (e *environment) cost() (cost int) {
	for _, s := range e.structures {
		if s == full {
			cost += 2 * e.all.Cols
		}
	}
	return cost
}

// cost returns the operations that the blocks take for each entry of a core.
func (s site) cost() (cost int) {
	for _, blocks := range s.byTo {
		for _, b := range blocks {
			cost += 2
			if !b.isDiagonal() {
				cost += b.matrix.Cost() / b.matrix.Rows
			}
		}
	}
	return cost
}

// term is a core times a weight. With no data it is zero.
type term struct {
	tt.Core
	weight float64
}

// onLeft returns the rows from lo up to hi of one matrix, applied to the left index of x.
func (e *environment) onLeft(w *linalg.Work, index int, x tt.Core, lo, hi int) term {
	m := e.matrix(index)
	if e.structures[index] == scalar {
		return term{x.Band(lo, hi), m.Data[0]}
	}
	out := tt.TempCore(w, hi-lo, x.Modes, x.Right)
	if e.structures[index] == full {
		w.Gemm(false, false, 1, m.Band(lo, hi), x.Wide(), 0, out.Wide())
		return term{out, 1}
	}
	for i := lo; i < hi; i++ {
		w.Gemm(false, false, 1, m.Entry(i, i), x.Wide().Band(i, i+1), 0, out.Wide().Band(i-lo, i-lo+1))
	}
	return term{out, 1}
}

// addTo sets sum to beta*sum plus the block applied to the modes of x, where beta is 0 or 1.
func (b block) addTo(w *linalg.Work, sum tt.Core, beta float64, x term) {
	if b.matrix != nil {
		w.MulBatch(b.weight*x.weight, b.matrix, x.Tall(), beta, sum.Data, sum.Right)
		return
	}
	if beta == 0 {
		clear(sum.Data)
	}
	linalg.Axpy(b.weight*x.weight, x.Data, sum.Data)
}

// combine returns the sum of the blocks, each applied to its operand. Blocks whose operand is zero drop out.
func combine(w *linalg.Work, blocks []block, operand func(block) term) (sum term) {
	owned := false
	for _, b := range blocks {
		x := operand(b)
		switch {
		case x.Data == nil:
		case sum.Data == nil && b.matrix == nil:
			sum = term{x.Core, b.weight * x.weight}
		case owned:
			b.addTo(w, sum.Core, 1, x)
		default:
			fresh := tt.TempCore(w, x.Left, x.Modes, x.Right)
			b.addTo(w, fresh, 0, x)
			if sum.Data != nil {
				linalg.Axpy(sum.weight, sum.Data, fresh.Data)
			}
			sum, owned = term{fresh, 1}, true
		}
	}
	return sum
}

// fewTerms is the operator rank up to which lists of terms stay off the heap.
const fewTerms = 16

// leftHalf calls visit, for each right index of the operator, with the left
// environment and the site applied to x, for the left test functions from lo up
// to hi. It leaves out the blocks that skip, if it is not nil, picks.
func leftHalf(w *linalg.Work, left *environment, at site, x tt.Core, lo, hi int, skip func(block) bool, visit func(to int, t term)) {
	var few [fewTerms]term
	images := slices.Grow(few[:0], len(at.byFrom))[:len(at.byFrom)]
	for from, blocks := range at.byFrom {
		if slices.ContainsFunc(blocks, func(b block) bool { return skip == nil || !skip(b) }) {
			images[from] = left.onLeft(w, from, x, lo, hi)
		}
	}
	for to, blocks := range at.byTo {
		mark := w.Mark()
		t := combine(w, blocks, func(b block) term {
			if skip != nil && skip(b) {
				return term{}
			}
			return images[b.from]
		})
		if t.Data != nil {
			visit(to, t)
		}
		w.Release(mark)
	}
}

// project sets e to the environment past a site, from the one before it and the
// cores of the test and trial bases. If those are dual to each other, an index
// that only identities lead to keeps a multiple of the identity.
func (e *environment) project(w *linalg.Work, before *environment, at site, test, trial tt.Core, dual bool) {
	e.all, e.exp = resized(e.all, len(at.byTo)*test.Right, trial.Right), before.exp
	e.structures = e.structures[:0]
	for _, blocks := range at.byTo {
		s := full
		if dual && !slices.ContainsFunc(blocks, func(b block) bool { return b.matrix != nil || before.structures[b.from] != scalar }) {
			s = scalar
		}
		e.structures = append(e.structures, s)
	}
	flops := float64(len(test.Data)/test.Right*trial.Right) * float64(before.cost()+at.cost()+e.cost()*test.Right/trial.Right)
	// add adds the terms of the left test functions from lo up to hi to all, which has the columns of x.
	add := func(w *linalg.Work, all linalg.Matrix, x tt.Core, lo, hi int) {
		leftHalf(w, before, at, x, lo, hi, func(b block) bool { return e.structures[b.to] == scalar }, func(to int, t term) {
			w.Gemm(true, false, t.weight, test.Band(lo, hi).Tall(), t.Tall(), 1, all.Band(to*test.Right, (to+1)*test.Right))
		})
	}
	if 2*test.Left <= min(w.Workers(), trial.Right) {
		shareColumns(w, flops, e.all, trial, func(w *linalg.Work, all linalg.Matrix, x tt.Core) { add(w, all, x, 0, test.Left) })
	} else {
		w.ShareSum(test.Left, flops, e.all.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
			add(w, linalg.Matrix{Rows: e.all.Rows, Cols: e.all.Cols, Data: sum}, trial, lo, hi)
		})
	}
	for to, blocks := range at.byTo {
		if e.structures[to] != scalar {
			continue
		}
		m, value := e.matrix(to), 0.0
		for _, b := range blocks {
			value += b.weight * before.matrix(b.from).Data[0]
		}
		for i := range m.Rows {
			m.Set(i, i, value)
		}
	}
	if !dual {
		e.exp += tt.Rescale(e.all.Data)
	}
}

// shareColumns divides the right index of x, and the columns of out with it, for a team that a left index is too short for.
// Each call of do adds to some columns of out, which start as zeros, given those of x.
func shareColumns(w *linalg.Work, flops float64, out linalg.Matrix, x tt.Core, do func(w *linalg.Work, out linalg.Matrix, x tt.Core)) {
	defer w.Release(w.Mark())
	transposed := w.Temp(out.Cols, out.Rows)
	w.ShareRows(flops, transposed, func(w *linalg.Work, lo, hi int) {
		own, part := linalg.Matrix{Rows: out.Rows, Cols: hi - lo, Data: w.Zeros(out.Rows * (hi - lo))}, tt.TempCore(w, x.Left, x.Modes, hi-lo)
		part.Tall().SetColumns(x.Tall(), lo)
		do(w, own, part)
		transposed.Band(lo, hi).SetTranspose(own)
	})
	out.SetTranspose(transposed)
}

// overlap is the right side's sites on one side of a bond, tested against a basis, times 2^exp.
type overlap struct {
	linalg.Matrix
	exp int
}

// project sets o to the overlap past a site, whose right side and test functions are given.
func (o *overlap) project(w *linalg.Work, before overlap, rhs, test tt.Core) {
	o.Matrix = resized(o.Matrix, test.Right, rhs.Right)
	flops := 2 * float64(test.Left*test.Modes*rhs.Right*(rhs.Left+test.Right))
	w.ShareSum(test.Left, flops, o.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
		half := times(w, before.Band(lo, hi), rhs.Wide()).Shaped((hi-lo)*test.Modes, rhs.Right)
		w.Gemm(true, false, 1, test.Band(lo, hi).Tall(), half, 0, linalg.Matrix{Rows: o.Rows, Cols: o.Cols, Data: sum})
	})
	o.exp = before.exp + tt.Rescale(o.Data)
}
