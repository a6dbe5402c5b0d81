package tt

import (
	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// triangle times 2^exp is the triangular factor of the cores on one side of a
// bond, with a column for each index of the bond. It is empty if they are orthonormal.
type triangle struct {
	linalg.Matrix
	exp int
}

// rank returns the size that the triangle gives a bond of the given size.
func (r triangle) rank(bond int) int {
	if r.Data == nil {
		return bond
	}
	return r.Rows
}

// factorFlops is about the cost of a product and a factorisation of an array with so many columns, for each of their steps.
func factorFlops(entries, cols int) float64 { return 3 * float64(entries) * float64(cols) }

// divide plans a factorisation of c, with the triangle on its left, by its left index. The result is gathered once.
func (r triangle) divide(w *linalg.Work, c Core) linalg.Division {
	entries := r.rank(c.Left) * c.Modes * c.Right
	return w.Divide(r.rank(c.Left), factorFlops(entries, max(c.Left, c.Right)), entries/2)
}

// onRows is onLeft for this process's rows.
func (r triangle) onRows(w *linalg.Work, rows linalg.Division, c Core) Core {
	if r.Data == nil {
		return c
	}
	out := TempCore(w, r.Rows, c.Modes, c.Right)
	rows.Mul(1, r.Matrix, c.Wide(), 0, out.Wide())
	return out
}

// onLeft returns c with the triangle applied to its left index, as scratch or as c itself.
func (r triangle) onLeft(w *linalg.Work, c Core) Core {
	if r.Data == nil {
		return c
	}
	out := TempCore(w, r.Rows, c.Modes, c.Right)
	w.Gemm(false, false, 1, r.Matrix, c.Wide(), 0, out.Wide())
	return out
}

// onRight is onLeft for the right index.
func (r triangle) onRight(w *linalg.Work, c Core) Core {
	if r.Data == nil {
		return c
	}
	out := TempCore(w, c.Left, c.Modes, r.Rows)
	w.Gemm(false, true, 1, c.Tall(), r.Matrix, 0, out.Tall())
	return out
}

// passage is a pass over one site, from left to right or, if leftward is set, back. A team
// divides its modes, since then it exchanges nothing but triangles.
type passage struct {
	linalg.Division
	w        *linalg.Work
	modes    int
	leftward bool
}

// newPassage plans a pass over cores like c, with so many modes.
func newPassage(w *linalg.Work, c Core, modes int, leftward bool) passage {
	return passage{w.Divide(modes, factorFlops(c.Left*modes*c.Right, max(c.Left, c.Right)), c.Left*c.Right), w, modes, leftward}
}

// unfold returns, as scratch, c with m applied to the bond by which the pass enters, unless m is empty. It has a
// column for each index of the other bond, and a band of rows for each mode. Those that c lacks are zero.
func (p passage) unfold(m linalg.Matrix, c Core) linalg.Matrix {
	near, far, stride := c.Left, c.Right, c.Modes*c.Right
	if p.leftward {
		near, far = far, near
	}
	height := triangle{Matrix: m}.rank(near)
	out := p.w.Temp(p.modes*height, far)
	p.Each(func(w *linalg.Work, lo, hi int) {
		for k := lo; k < hi; k++ {
			switch band := out.Band(k*height, (k+1)*height); {
			case k >= c.Modes:
				clear(band.Data)
			case m.Data != nil:
				simd.Gemm(false, p.leftward, height, far, near, 1, m.Data, near, c.Data[k*c.Right:], stride, 0, band.Data, far)
				w.Flops += 2 * float64(height*far*near)
			case p.leftward:
				simd.Transpose(far, near, c.Data[k*c.Right:], stride, band.Data, far)
			default:
				for i := range near {
					copy(band.Row(i), c.Data[i*stride+k*c.Right:])
				}
			}
		}
	})
	return out
}

// triangleOf returns the triangular factor of what unfold returned.
func (p passage) triangleOf(m linalg.Matrix) linalg.Matrix {
	r := linalg.New(min(m.Rows, m.Cols), m.Cols)
	p.QRInto(m, linalg.Matrix{}, r)
	return r
}

// past returns the triangle of the same side, with one more core. That is on its left if leftward is set.
func (r triangle) past(w *linalg.Work, c Core, leftward bool) triangle {
	defer w.Release(w.Mark())
	p := newPassage(w, c, c.Modes, leftward)
	r.Matrix = p.triangleOf(p.unfold(r.Matrix, c))
	r.exp += Rescale(r.Data)
	return r
}

// rightTriangles returns the triangle of the cores to the right of each bond but the first.
func rightTriangles(w *linalg.Work, t *Train) []triangle {
	right := make([]triangle, t.Sites()+1)
	for j := t.Sites() - 1 - trailingOrthonormal(w, t); j > 0; j-- {
		right[j] = right[j+1].past(w, t.Core(j), true)
	}
	return right
}
