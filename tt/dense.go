package tt

import (
	"math"

	"tsmpi/simd/linalg"
)

// Dense returns every entry of t, the last site's mode running fastest, times 2^-exp.
func (t *Train) Dense(w *linalg.Work) (entries []float64, exp int) {
	all, exp := linalg.Identity(1), t.Exp
	for j := range t.Sites() {
		all = t.FromLeft(w, j, all).Tall()
		exp += Rescale(all.Data)
	}
	return all.Data, exp
}

// FromDense returns 2^exp times the entries, in the order of Dense, as a left-orthogonal train of full rank.
func FromDense(w *linalg.Work, entries []float64, exp int, modes []int) *Train {
	t, rest := New(exp), linalg.Matrix{Rows: 1, Cols: len(entries), Data: entries}
	for _, n := range modes[:len(modes)-1] {
		left := rest.Rows
		var q linalg.Matrix
		q, rest = w.QR(rest.Shaped(left*n, rest.Cols/n))
		t.Append(Core{left, n, q.Cols, q.Data})
	}
	t.Append(Core{rest.Rows, rest.Cols, 1, rest.Clone().Data})
	return t
}

// Dense returns the matrix of an operator with square blocks, in the order of Train.Dense.
func (op Operator) Dense(modes []int) linalg.Matrix {
	// From the last site on, so that a block's entry multiplies whole rows.
	behind := []linalg.Matrix{linalg.Identity(1)}
	for j := len(op) - 1; j >= 0; j-- {
		n, inner := modes[j], behind[0].Rows
		next := make([]linalg.Matrix, op[j].Left)
		for i := range next {
			next[i] = linalg.New(n*inner, n*inner)
		}
		for _, b := range op[j].Blocks {
			m, sum, rest := b.Matrix, next[b.From], behind[b.To]
			if m == nil {
				identity := linalg.Identity(n)
				m = &identity
			}
			if inner == 1 {
				linalg.Axpy(b.Weight*rest.Data[0], m.Data, sum.Data)
				continue
			}
			for i, v := range m.Data {
				for k := 0; v != 0 && k < inner; k++ {
					linalg.Axpy(b.Weight*v, rest.Row(k), sum.Row(i/n*inner + k)[i%n*inner:])
				}
			}
		}
		behind = next
	}
	return behind[0]
}

// Magnitudes returns the operator with each weight and entry replaced by its magnitude.
func (op Operator) Magnitudes() Operator {
	out := op.Mapped(func(m linalg.Matrix) linalg.Matrix {
		m = m.Clone()
		for i, v := range m.Data {
			m.Data[i] = math.Abs(v)
		}
		return m
	})
	for _, site := range out {
		for i, b := range site.Blocks {
			site.Blocks[i].Weight = math.Abs(b.Weight)
		}
	}
	return out
}
