package tt

import (
	"math"
	"slices"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// Times returns s*t.
func (t *Train) Times(s linalg.Scaled) *Train {
	out := t.Copy()
	// A power of two goes into the exponent alone, so that an orthonormal core stays so.
	frac, exp := math.Frexp(s.Frac)
	if math.Abs(frac) == 0.5 {
		s = linalg.Scaled{Frac: 2 * frac, Exp: s.Exp + exp - 1}
	}
	out.Set(0, t.Core(0).Times(s.Frac))
	out.Exp += s.Exp
	return out
}

// Times returns a new core, factor*c.
func (c Core) Times(factor float64) Core {
	c = c.Clone()
	linalg.Scale(factor, c.Data)
	return c
}

// Negated returns -t.
func (t *Train) Negated() *Train { return t.Times(linalg.Scaled{Frac: -1}) }

// Dot returns the Euclidean inner product of two trains with the same mode counts.
func Dot(w *linalg.Work, a, b *Train) linalg.Scaled {
	carry, exp := linalg.Identity(1), a.Exp+b.Exp
	for j, c := range a.Cores() {
		mark := w.Mark()
		half := w.Temp(c.Left, c.Modes*b.Shape(j).Right)
		w.Gemm(false, false, 1, carry, b.Core(j).Wide(), 0, half)
		carry = w.TMul(c.Tall(), half.Shaped(c.Left*c.Modes, b.Shape(j).Right))
		exp += Rescale(carry.Data)
		w.Release(mark)
	}
	return linalg.NewScaled(carry.Data[0], exp)
}

// Sum adds trains with the same mode counts. Their TT ranks add up.
func Sum(terms ...*Train) *Train {
	live := slices.DeleteFunc(slices.Clone(terms), (*Train).IsZero)
	switch len(live) {
	case 0:
		return Zero(terms[0].Modes())
	case 1:
		return live[0].Copy()
	}
	out := Blank(live[0].Sites(), math.MinInt)
	for _, t := range live {
		out.In(t.store).Exp = max(out.Exp, t.Exp)
	}
	last := out.Sites() - 1
	for j := range out.Sites() {
		left, right := 0, 0
		for _, t := range live {
			left, right = left+t.Shape(j).Left, right+t.Shape(j).Right
		}
		if j == 0 {
			left = 1
		}
		if j == last {
			right = 1
		}
		sum := NewCore(left, live[0].Shape(j).Modes, right)
		top, side := 0, 0
		for _, t := range live {
			weight := 1.0
			if j == 0 {
				weight = math.Ldexp(1, t.Exp-out.Exp)
			}
			sum.AddBlock(top%left, side%right, weight, t.Core(j))
			top, side = top+t.Shape(j).Left, side+t.Shape(j).Right
		}
		out.Set(j, sum)
	}
	return out
}

// AddBlock adds weight*block to c, from index top of its left bond and index side of its right bond on.
func (c Core) AddBlock(top, side int, weight float64, block Core) {
	dst := c.Data[top*c.Modes*c.Right+side:]
	if block.Right == c.Right {
		linalg.Axpy(weight, block.Data, dst)
		return
	}
	var weights [32]float64
	for i := range min(block.Right, len(weights)) {
		weights[i] = weight
	}
	for lo := 0; lo < block.Right && len(block.Data) > 0; lo += len(weights) {
		simd.AxpyColumns(block.Left*block.Modes, weights[:min(block.Right-lo, len(weights))], block.Data[lo:], block.Right, dst[lo:], c.Right)
	}
}

// Resized returns t cut, or padded with zeros, to the given mode counts.
func (t *Train) Resized(modes []int) *Train {
	out := t.Copy()
	for j, n := range modes {
		if t.Shape(j).Modes != n {
			out.Set(j, t.Core(j).Resized(n))
		}
	}
	return out
}

// Resized returns a new core that is c cut, or padded with zeros, to so many modes.
func (c Core) Resized(modes int) Core {
	return Core{c.Left, modes, c.Right, c.Wide().Resized(c.Left, modes*c.Right).Data}
}

// ByMode returns the core as a new matrix with rows mode and columns (left, right).
func (c Core) ByMode() linalg.Matrix {
	return linalg.Matrix{Rows: c.Modes, Cols: c.Left * c.Right, Data: swapped(c.Data, c.Left, c.Modes, c.Right)}
}

// FromModes is the inverse of Core.ByMode.
func FromModes(m linalg.Matrix, left, right int) Core {
	return Core{left, m.Rows, right, swapped(m.Data, m.Rows, left, right)}
}

// swapped exchanges the first two indices of an a by b by c array.
func swapped(data []float64, a, b, c int) []float64 {
	out := linalg.Floats(len(data))
	swap(out, data, a, b, c)
	return out
}

// swap is swapped with the caller's storage.
func swap(out, data []float64, a, b, c int) {
	for i := range a {
		for k := range b {
			copy(out[(k*a+i)*c:], data[(i*b+k)*c:][:c])
		}
	}
}

// Mapped returns the core with m applied to its mode index.
func (c Core) Mapped(w *linalg.Work, m linalg.Matrix) Core { return c.mapped(w, m, false, m.Rows) }

// MappedT is Mapped with the transpose of m.
func (c Core) MappedT(w *linalg.Work, m linalg.Matrix) Core { return c.mapped(w, m, true, m.Cols) }

func (c Core) mapped(w *linalg.Work, m linalg.Matrix, transposed bool, modes int) Core {
	out := NewCore(c.Left, modes, c.Right)
	out.SetMapped(w, m, transposed, c)
	return out
}

// SetMapped fills c with m, or its transpose, applied to the mode index of src.
func (c Core) SetMapped(w *linalg.Work, m linalg.Matrix, transposed bool, src Core) {
	if c.Right == 1 {
		w.Gemm(false, !transposed, 1, src.Wide(), m, 0, c.Wide())
		return
	}
	w.ShareRows(2*float64(len(c.Data)*src.Modes), c.Wide(), func(w *linalg.Work, lo, hi int) {
		for i := lo; i < hi; i++ {
			w.Gemm(transposed, false, 1, m, src.Slice(i), 0, c.Slice(i))
		}
	})
}

// Mapped returns t with m applied to the mode index of one site.
func (t *Train) Mapped(w *linalg.Work, site int, m linalg.Matrix) *Train {
	out := t.Copy()
	out.Set(site, t.Core(site).Mapped(w, m))
	return out
}

// Mirrored returns the core with its left and right bonds exchanged.
func (c Core) Mirrored() Core {
	out := NewCore(c.Right, c.Modes, c.Left)
	out.SetMirrored(new(linalg.Work), c)
	return out
}

// SetMirrored fills c with the mirror image of src.
func (c Core) SetMirrored(w *linalg.Work, src Core) {
	w.OnThreads(c.Modes, len(c.Data)).Each(func(_ *linalg.Work, lo, hi int) {
		for k := lo; k < hi; k++ {
			simd.Transpose(src.Left, src.Right, src.Data[k*src.Right:], c.Modes*src.Right, c.Data[k*c.Right:], c.Modes*c.Right)
		}
	})
}

// Mirrored returns t with its sites in reverse order.
func (t *Train) Mirrored() *Train {
	out := t.Copy()
	for j, c := range t.Cores() {
		out.Set(t.Sites()-1-j, c.Mirrored())
	}
	return out
}
