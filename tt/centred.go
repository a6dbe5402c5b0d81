package tt

import "tsmpi/simd/linalg"

// Centred calls visit for each site, in order, with the core that t has there
// when all its other cores are orthonormal. Any map on that site alone changes
// t's norm as it changes the core's. The core is to be multiplied by 2^exp.
func Centred(w *linalg.Work, t *Train, visit func(site int, c Core, exp int)) {
	centred(w, t, func(site int, rows linalg.Division, c Core, exp int) {
		rows.Gather(c.Data)
		visit(site, c.Clone(), exp)
	})
}

// Profiles is Centred with each core as a matrix that has a row for each mode. A wide one is replaced by the
// triangle L of its factorisation L*Q, whose rows have the same inner products, each to its own precision.
func Profiles(w *linalg.Work, t *Train, visit func(site int, profile linalg.Matrix, exp int)) {
	centred(w, t, func(site int, rows linalg.Division, c Core, exp int) {
		if c.Left*c.Right <= 2*c.Modes {
			rows.Gather(c.Data)
			visit(site, c.ByMode(), exp)
			return
		}
		fibres, r := TempCore(w, c.Left, c.Right, c.Modes), linalg.New(c.Modes, c.Modes)
		rows.Each(func(_ *linalg.Work, lo, hi int) {
			for a := lo; a < hi; a++ {
				fibres.Slice(a).SetTranspose(c.Slice(a))
			}
		})
		rows.QRInto(fibres.Tall(), linalg.Matrix{}, r)
		visit(site, r.T(), exp)
	})
}

// centred is Centred with cores that are scratch, and whose left index is divided.
func centred(w *linalg.Work, t *Train, visit func(site int, rows linalg.Division, c Core, exp int)) {
	right, first := rightTriangles(w, t), leadingOrthonormal(w, t)
	var left triangle
	for j, c := range t.Cores() {
		mark, rows := w.Mark(), left.divide(w, c)
		half := left.onRows(w, rows, c)
		centre := TempCore(w, half.Left, c.Modes, right[j+1].rank(c.Right))
		if right[j+1].Data == nil {
			rows.Copy(centre.Data, half.Data)
		} else {
			rows.MulT(half.Tall(), right[j+1].Matrix, centre.Tall())
		}
		visit(j, rows, centre, t.Exp+left.exp+right[j+1].exp+RescaleRows(rows, centre.Data))
		w.Release(mark)
		if first <= j && j < t.Sites()-1 {
			left = left.past(w, c, false)
		}
	}
}
