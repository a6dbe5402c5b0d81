package sweep

import (
	"slices"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// rightHalf has, for each left index of the operator, the site and the right environment applied to a core. They are scratch.
type rightHalf struct {
	w *linalg.Work
	// rows divides their left index.
	rows  linalg.Division
	cores []tt.Core
}

// newRightHalf takes x, whose rows are divided, and an environment between two bases that are not dual.
func newRightHalf(w *linalg.Work, rows linalg.Division, at site, right *environment, x tt.Core) rightHalf {
	halves := make([]tt.Core, len(at.byFrom))
	for from := range halves {
		halves[from] = tt.TempCore(w, x.Left, x.Modes, right.rank())
	}
	rows.Each(func(w *linalg.Work, lo, hi int) {
		for _, half := range halves {
			clear(half.Band(lo, hi).Data)
		}
		image := tt.TempCore(w, hi-lo, x.Modes, right.rank())
		for to, blocks := range at.byTo {
			w.Gemm(false, true, 1, x.Band(lo, hi).Tall(), right.matrix(to), 0, image.Tall())
			for _, b := range blocks {
				b.addTo(w, halves[b.from].Band(lo, hi), 1, term{image, 1})
			}
		}
	})
	return rightHalf{w, rows, halves}
}

// addClosed adds factor times a left environment, applied to the half, to y, whose rows are divided.
// Only the cores that meet a full matrix are gathered, and none if y is so much smaller that summing it sends less.
func (h rightHalf) addClosed(e *environment, rows linalg.Division, y tt.Core, factor float64) {
	if h.rows.Across() && 2*y.Left < len(h.cores)*h.cores[0].Left && !slices.ContainsFunc(e.structures, func(s structure) bool { return s != full }) {
		defer h.w.Release(h.w.Mark())
		total := h.w.Take(len(y.Data))
		h.rows.Sum(total, func(w *linalg.Work, lo, hi int, sum []float64) {
			columns := w.Temp(y.Left, hi-lo)
			for from, half := range h.cores {
				columns.SetColumns(e.matrix(from), lo)
				w.Gemm(false, false, 1, columns, half.Band(lo, hi).Wide(), 1, linalg.Matrix{Rows: y.Left, Cols: y.Modes * y.Right, Data: sum})
			}
		})
		rows.Axpy(factor, total, y.Data)
		return
	}
	for from, half := range h.cores {
		if e.structures[from] == full {
			h.rows.Gather(half.Data)
		}
	}
	rows.Each(func(w *linalg.Work, lo, hi int) {
		for from, half := range h.cores {
			m := e.matrix(from)
			if e.structures[from] == full {
				w.Gemm(false, false, factor, m.Band(lo, hi), half.Wide(), 1, y.Band(lo, hi).Wide())
				continue
			}
			for i := lo; i < hi; i++ {
				linalg.Axpy(factor*m.At(i, i), half.Wide().Row(i), y.Wide().Row(i))
			}
		}
	})
}
