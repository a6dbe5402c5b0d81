package tt

import (
	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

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
	out.Mirror(new(linalg.Work))
	return out
}

// Mirror puts the sites in reverse order.
func (t *Train) Mirror(w *linalg.Work) {
	t.Reverse()
	for j, c := range t.Cores() {
		mirror := NewCore(c.Right, c.Modes, c.Left)
		mirror.SetMirrored(w, c)
		t.Set(j, mirror)
	}
}
