package nodal

import (
	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// A source is a train of values at nodes whose bonds are too wide to write out.
type source interface {
	// states returns the size of the bond before a site, which is 1 at both ends.
	states(bond int) int
	// nodes returns the number of values on a site.
	nodes(site int) int
	// exponent is the power of two that multiplies the product of the cores.
	exponent() int
	// step contracts a core with the columns of carry, whose rows are the states of its left bond or, if backward, its right.
	step(w *linalg.Work, site int, backward bool, carry linalg.Matrix) *step
}

// A step is a core times a carry: an array indexed by (node, state of the other bond, column of the carry).
// The team divides the nodes. Each worker computes its own when they are first used, and only small contractions of them are sent.
type step struct {
	// Division is that of the nodes.
	linalg.Division
	// rows has a row for each node. It has data, in scratch, only once the step is closed.
	rows linalg.Matrix
	cols int
	// fill sets the rows of some nodes from first on, at a cost of flops for all. It takes batch nodes at a time.
	fill  func(w *linalg.Work, rows linalg.Matrix, first int)
	flops float64
	batch int
}

// cacheEntries is how many intermediate numbers a batch of nodes may make, to stay in the second-level cache.
const cacheEntries = 1 << 15

// newStep returns a step with so many nodes, states and columns, whose fill needs so many entries of scratch for each node.
func newStep(w *linalg.Work, nodes, states, cols int, flops float64, entries int, fill func(w *linalg.Work, rows linalg.Matrix, first int)) *step {
	// A contraction has about as many columns as the carry, and leaves them for each state. A factorisation follows it.
	d := w.Divide(nodes, flops+2*float64(nodes*cols*cols)*float64(states+cols), 2*states*cols)
	return &step{d, linalg.Matrix{Rows: nodes, Cols: states * cols}, cols, fill, flops, max(1, cacheEntries/entries)}
}

// each calls do for the nodes from lo up to hi, with their rows. It fills those if fresh is set: in scratch, unless the step keeps them.
func (s *step) each(w *linalg.Work, lo, hi int, fresh bool, do func(node int, row []float64)) {
	for first := lo; first < hi; first += s.batch {
		mark, count := w.Mark(), min(s.batch, hi-first)
		var rows linalg.Matrix
		if s.rows.Data == nil {
			rows = w.Temp(count, s.rows.Cols)
		} else {
			rows = s.rows.Band(first, first+count)
		}
		if fresh {
			s.fill(w, rows, first)
			w.Flops += s.flops * float64(count) / float64(s.rows.Rows)
		}
		for i := range count {
			do(first+i, rows.Row(i))
		}
		w.Release(mark)
	}
}

// closed contracts the states with the rows of m, and keeps the step for combined. The result is in scratch,
// and indexed by (node, column of the carry, column of m). Its nodes are divided.
func (s *step) closed(w *linalg.Work, m linalg.Matrix) linalg.Matrix {
	out := w.Temp(s.rows.Rows, s.cols*m.Cols)
	s.rows = w.Temp(s.rows.Rows, s.rows.Cols)
	s.Each(func(w *linalg.Work, lo, hi int) {
		s.each(w, lo, hi, true, func(q int, row []float64) {
			simd.Gemm(true, false, s.cols, m.Cols, m.Rows, 1, row, s.cols, m.Data, m.Cols, 0, out.Row(q), m.Cols)
			w.Flops += 2 * float64(len(row)*m.Cols)
		})
	})
	return out
}

// combined contracts the nodes and the carry's columns with m, which is indexed by (node, column of
// the carry, column of the result). The nodes of m may be divided. The result has a row for each state.
func (s *step) combined(m linalg.Matrix) linalg.Matrix {
	out := linalg.New(s.rows.Cols/s.cols, m.Cols/s.cols)
	s.Sum(out.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
		s.each(w, lo, hi, s.rows.Data == nil, func(q int, row []float64) {
			simd.Gemm(false, false, out.Rows, out.Cols, s.cols, 1, row, s.cols, m.Row(q), out.Cols, 1, sum, out.Cols)
			w.Flops += 2 * float64(len(row)*out.Cols)
		})
	})
	return out
}
