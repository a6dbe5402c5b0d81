package tt

import (
	"math"

	"tsmpi/simd/linalg"
)

// Rescale divides data by the power of two nearest its norm and returns that power.
func Rescale(data []float64) int { return RescaleRows(linalg.Division{}, data) }

// RescaleRows is Rescale for data that a team has divided.
func RescaleRows(rows linalg.Division, data []float64) int {
	_, exp := math.Frexp(rows.Norm(data))
	if exp < -1000 {
		rows.Scale(0, data)
		return 0
	}
	if exp != 0 {
		rows.Scale(math.Ldexp(1, -exp), data)
	}
	return exp
}

// RightOrthogonal returns t with orthonormal rows in the wide view of every
// core but the first, which then holds the norm, apart from Exp.
func RightOrthogonal(w *linalg.Work, t *Train) *Train {
	out, last := t.Copy().In(w.Store), t.Sites()-1
	var carry triangle
	for j := last - trailingOrthonormal(w, t); j >= 0; j-- {
		mark := w.Mark()
		c := carry.onRight(w, t.Core(j))
		if j == 0 {
			c = c.Clone()
			out.Exp += carry.exp + Rescale(c.Data)
		} else {
			c, carry.Matrix = orthonormalRows(w, c)
			carry.exp += Rescale(carry.Data)
		}
		out.Set(j, c)
		w.Release(mark)
	}
	return out
}

// orthonormalRows returns q, with orthonormal rows in its wide view, and r, such that c is transpose(r) times q there.
func orthonormalRows(w *linalg.Work, c Core) (q Core, r linalg.Matrix) {
	defer w.Release(w.Mark())
	rank := min(c.Left, c.Modes*c.Right)
	q, r = NewCore(rank, c.Modes, c.Right), linalg.New(rank, c.Left)
	columns := w.Temp(c.Modes*c.Right, rank)
	w.TransposeQRInto(c.Wide(), columns, r)
	q.Wide().SetTranspose(columns)
	return q, r
}

// LeftOrthogonal returns t with orthonormal columns in the tall view of every
// core but the last, which then holds the norm, apart from Exp.
func LeftOrthogonal(w *linalg.Work, t *Train) *Train {
	out, last := t.Copy().In(w.Store), t.Sites()-1
	var carry triangle
	for j := leadingOrthonormal(w, t); j <= last; j++ {
		mark, rows := w.Mark(), carry.divide(w, t.Core(j))
		c := carry.onRows(w, rows, t.Core(j))
		if j == last {
			rows.Gather(c.Data)
			out.Set(j, c.Clone())
		} else {
			q := NewCore(c.Left, c.Modes, min(c.Left*c.Modes, c.Right))
			carry.Matrix = linalg.New(q.Right, c.Right)
			rows.QRInto(c.Tall(), q.Tall(), carry.Matrix)
			rows.Gather(q.Data)
			out.Set(j, q)
			out.Exp += Rescale(carry.Data)
		}
		w.Release(mark)
	}
	return out
}

// leadingOrthonormal returns how many cores before the last, from the first on, have orthonormal columns.
func leadingOrthonormal(w *linalg.Work, t *Train) (count int) {
	for count < t.Sites()-1 && t.orthonormal(w, count, false) {
		count++
	}
	return count
}

// trailingOrthonormal returns how many cores after the first, from the last on, have orthonormal rows.
func trailingOrthonormal(w *linalg.Work, t *Train) (count int) {
	for last := t.Sites() - 1; count < last && t.orthonormal(w, last-count, true); {
		count++
	}
	return count
}

// finding is what a test has found of a core: whether its wide view has orthonormal rows, or else its tall view such columns.
type finding struct{ tested, orthonormal bool }

// orthonormal tests a site's core as a finding says. A train is asked that again and again, so what
// a team finds is kept with the core. A Work without one may be a single thread's, and keeps nothing.
// Two teams, or the goroutines that stand in for processes in a test, therefore each need their own [Train.Fetched] copy.
func (t *Train) orthonormal(w *linalg.Work, site int, rows bool) bool {
	known := new([2]finding)
	if w.Team != nil {
		known = t.cores[site].findings
	}
	f := &known[0]
	if rows {
		f = &known[1]
	}
	if !f.tested {
		c := t.Core(site)
		m := c.Tall()
		if rows {
			m = c.Wide()
		}
		*f = finding{true, orthonormal(w, m, rows)}
	}
	return f.orthonormal
}

// orthonormal reports whether the rows, or else the columns, of m are orthonormal
// to rounding. It costs a fraction of the factorisation that it can save.
func orthonormal(w *linalg.Work, m linalg.Matrix, rows bool) bool {
	n := m.Cols
	if rows {
		n = m.Rows
	}
	// A first look at the trace. So long a sum loses its smallest terms.
	if !(math.Abs(linalg.Dot(m.Data, m.Data)-float64(n)) <= Noise*float64(len(m.Data)+20*n)) {
		return false
	}
	defer w.Release(w.Mark())
	gram := w.Temp(n, n)
	w.Gemm(!rows, rows, 1, m, m, 0, gram)
	return isIdentity(gram)
}

// gramNoise times its order is how far the Gram matrix of an orthonormal core may be from the identity.
const gramNoise = 5 * Noise

// isIdentity reports whether a Gram matrix, which it overwrites, is the identity to rounding.
func isIdentity(gram linalg.Matrix) bool {
	for i := range gram.Rows {
		gram.Data[i*(gram.Rows+1)]--
	}
	return linalg.Norm(gram.Data) <= gramNoise*float64(gram.Rows)
}

// Norm returns the Euclidean norm. If t is a difference, the error is a
// rounding error of its terms, not the square root of one.
func Norm(w *linalg.Work, t *Train) linalg.Scaled {
	defer w.Release(w.Mark())
	first := leadingOrthonormal(w, t)
	last := max(first, t.Sites()-1-trailingOrthonormal(w, t))
	var left triangle
	for j := first; j < last; j++ {
		left = left.past(w, t.Core(j), false)
	}
	return linalg.NewScaled(linalg.Norm(left.onLeft(w, t.Core(last)).Data), t.Exp+left.exp)
}
