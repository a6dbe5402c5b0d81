package tt

import "tsmpi/simd/linalg"

// Resized returns t cut, or padded with zeros, to the given mode counts.
func (t *Train) Resized(modes []int) *Train {
	out := t.Copy()
	for j, n := range modes {
		out.Resize(j, n)
	}
	return out
}

// Resize replaces a site's core by its Resized.
func (t *Train) Resize(site, modes int) {
	if t.Shape(site).Modes != modes && !t.changeShares(site, modes, func(dst, src Core) {
		for a := range src.Left {
			copy(dst.Wide().Row(a), src.Wide().Row(a))
		}
	}) {
		t.Set(site, t.Core(site).Resized(modes))
	}
}

// changeShares replaces a stowed core by one with so many modes, of which each process makes the left indices that it
// holds, so that no core is sent. Do fills a band of zeros from the same band of the old core. It reports whether it could.
func (t *Train) changeShares(site, modes int, do func(dst, src Core)) bool {
	old := t.cores[site]
	data, zero := old.data.Map(modes*old.Right, func(dst, src []float64) {
		left := len(src) / (old.Modes * old.Right)
		do(Core{left, modes, old.Right, dst}, Core{left, old.Modes, old.Right, src})
	})
	if data.Len() > 0 {
		t.cores[site] = stored{Shape{old.Left, modes, old.Right}, data, zero, new([2]finding)}
	}
	return data.Len() > 0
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
		c.Band(lo, hi).mapSlices(w, m, transposed, src.Band(lo, hi))
	})
}

func (c Core) mapSlices(w *linalg.Work, m linalg.Matrix, transposed bool, src Core) {
	for a := range c.Left {
		w.Gemm(transposed, false, 1, m, src.Slice(a), 0, c.Slice(a))
	}
}

// Map applies m, or its transpose, to the mode index of a site, in place of its core. An empty m is the identity.
func (t *Train) Map(w *linalg.Work, site int, m linalg.Matrix, transposed bool) {
	modes := m.Rows
	if transposed {
		modes = m.Cols
	}
	if m.Data == nil || t.Shape(site).Right > 1 && t.changeShares(site, modes, func(dst, src Core) {
		w.Locally(dst.Left, 2*float64(len(dst.Data)*src.Modes), func(w *linalg.Work, lo, hi int) {
			dst.Band(lo, hi).mapSlices(w, m, transposed, src.Band(lo, hi))
		})
	}) {
		return
	}
	t.Set(site, t.Core(site).mapped(w, m, transposed, modes))
}

// MappedCore returns a site's core with m applied to its mode index. Of a divided train, only the result is gathered.
func (t *Train) MappedCore(w *linalg.Work, site int, m linalg.Matrix) Core {
	one := &Train{cores: []stored{t.cores[site]}}
	one.Map(w, 0, m, false)
	return one.Core(0)
}

// Mapped returns t with m applied to the mode index of one site.
func (t *Train) Mapped(w *linalg.Work, site int, m linalg.Matrix) *Train {
	out := t.Copy()
	out.Map(w, site, m, false)
	return out
}
