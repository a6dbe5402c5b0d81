package tt

import "tsmpi/simd/linalg"

// Centred calls visit for each site, in order, with the core that t has there
// when all its other cores are orthonormal. Any map on that site alone changes
// t's norm as it changes the core's. The core is to be multiplied by 2^exp.
func Centred(w *linalg.Work, t *Train, visit func(site int, c Core, exp int)) {
	centred(w, t, func(site int, c Core, exp int) { visit(site, c.Clone(), exp) })
}

// Profiles returns the cores of Centred, each as a matrix with a row for each mode, and their exponents. A wide one
// is replaced by the triangle L of its factorisation L*Q, whose rows have the same inner products, each to its own precision.
// Workers take turns at those factorisations, so each holds one wide matrix at a time.
func Profiles(w *linalg.Work, t *Train) (profiles []linalg.Matrix, exps []int) {
	modes, round := 0, min(w.Workers(), t.Sites())
	for j := range t.Sites() {
		if c := t.Shape(j); c.wide() {
			modes = max(modes, c.Modes)
		}
	}
	turns := w.Divide(round, 2*float64(modes*round)*float64(t.Size()/t.Sites()), round*modes*modes)
	profiles, exps = make([]linalg.Matrix, t.Sites()), make([]int, t.Sites())
	var waiting []int
	factorise := func() {
		triangles := linalg.New(round, modes*modes)
		triangle := func(turn int) linalg.Matrix {
			n := t.Shape(waiting[turn]).Modes
			return linalg.Matrix{Rows: n, Cols: n, Data: triangles.Row(turn)[:n*n]}
		}
		turns.Each(func(w *linalg.Work, lo, hi int) {
			for turn := lo; turn < min(hi, len(waiting)); turn++ {
				w.TransposeQRInto(profiles[waiting[turn]], linalg.Matrix{}, triangle(turn))
			}
		})
		turns.Gather(triangles.Data)
		for turn, site := range waiting {
			profiles[site] = triangle(turn).T()
		}
		waiting = nil
	}
	centred(w, t, func(site int, c Core, exp int) {
		exps[site] = exp
		wide := Shape{c.Left, c.Modes, c.Right}.wide()
		if !wide || turns.Owns(len(waiting)) {
			profiles[site] = c.ByMode()
		}
		if wide {
			waiting = append(waiting, site)
		}
		if len(waiting) == round || len(waiting) > 0 && site == t.Sites()-1 {
			factorise()
		}
	})
	return profiles, exps
}

// wide reports whether a profile of this shape is worth replacing by its triangle. Orthogonalising only narrows it.
func (s Shape) wide() bool { return s.Left*s.Right > 2*s.Modes }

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
