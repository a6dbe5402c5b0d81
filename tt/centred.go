package tt

import "tsmpi/simd/linalg"

// Centred calls visit for each site, in order, with the core that t has there
// when all its other cores are orthonormal. Any map on that site alone changes
// t's norm as it changes the core's. The core is to be multiplied by 2^exp.
func Centred(w *linalg.Work, t *Train, visit func(site int, c Core, exp int)) {
	centred(w, t, func(site int, c Core, exp int) { visit(site, c.Clone(), exp) })
}

// centred is Centred with cores that are scratch.
func centred(w *linalg.Work, t *Train, visit func(site int, c Core, exp int)) {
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
		exp := RescaleRows(rows, centre.Data)
		rows.Gather(centre.Data)
		visit(j, centre, t.Exp+left.exp+right[j+1].exp+exp)
		w.Release(mark)
		if first <= j && j < t.Sites()-1 {
			left = left.past(w, c, false)
		}
	}
}
