package tt

import (
	"slices"
	"tsmpi/simd/linalg"
)

// Profiles returns the cores of Centred, each as a matrix with a row for each mode, and their exponents. A wide one
// is replaced by the triangle L of its factorisation L*Q, whose rows have the same inner products, each to its own precision.
// Where workers outnumber the sites, its columns are cut into bands, and their triangles stand side by side.
func Profiles(w *linalg.Work, t *Train) (profiles []linalg.Matrix, exps []int) {
	profiles, exps = make([]linalg.Matrix, t.Sites()), make([]int, t.Sites())
	n := newNarrower(w, t, profiles)
	centred(w, t, func(site int, c Core, exp int) {
		exps[site] = exp
		bands := min(max(w.Workers()/t.Sites(), 1), c.Left, Shape{c.Left, c.Modes, c.Right}.squares())
		if bands == 0 {
			profiles[site] = c.ByMode()
		}
		for k := range bands {
			n.add(site, c.Band(k*c.Left/bands, (k+1)*c.Left/bands))
		}
	})
	n.flush()
	return profiles, exps
}

// squares returns how many bands a profile of this shape has that are each worth replacing by a triangle.
func (s Shape) squares() int { return s.Left * s.Right / (2 * s.Modes) }

// narrower factorises bands of profiles. The workers take turns, so each holds one at a time.
type narrower struct {
	w     *linalg.Work
	turns linalg.Division
	// waiting has the bands of this round, with their entries only where the turn is this process's.
	waiting []band
	count   int
	// modes is the most that a band has.
	modes    int
	profiles []linalg.Matrix
}

type band struct {
	site int
	linalg.Matrix
}

func newNarrower(w *linalg.Work, t *Train, profiles []linalg.Matrix) *narrower {
	n := &narrower{w: w, waiting: make([]band, w.Workers()), profiles: profiles}
	for j := range t.Sites() {
		// Orthogonalising makes no core wider.
		if c := t.Shape(j); c.squares() > 0 {
			n.modes = max(n.modes, c.Modes)
		}
	}
	round := len(n.waiting)
	n.turns = w.Divide(round, 2*float64(n.modes)*float64(t.Size())*min(float64(round)/float64(t.Sites()), 1), round*n.modes*n.modes)
	return n
}

func (n *narrower) add(site int, c Core) {
	b := &n.waiting[n.count]
	b.site, b.Rows, b.Cols = site, c.Modes, c.Left*c.Right
	if n.turns.Owns(n.count) {
		b.Data = slices.Grow(b.Data[:0], len(c.Data))[:len(c.Data)]
		n.w.OnThreads(c.Left, len(c.Data)).Each(func(_ *linalg.Work, lo, hi int) {
			for a := lo; a < hi; a++ {
				b.SetBlock(0, a*c.Right, c.Slice(a))
			}
		})
	}
	if n.count++; n.count == len(n.waiting) {
		n.flush()
	}
}

// flush adds the triangles of the waiting bands to their profiles.
func (n *narrower) flush() {
	if n.count == 0 {
		return
	}
	defer n.w.Release(n.w.Mark())
	all := n.w.Temp(len(n.waiting), n.modes*n.modes)
	triangle := func(turn int) linalg.Matrix {
		b := n.waiting[turn]
		return linalg.Matrix{Rows: min(b.Rows, b.Cols), Cols: b.Rows, Data: all.Row(turn)[:min(b.Rows, b.Cols)*b.Rows]}
	}
	n.turns.Each(func(w *linalg.Work, lo, hi int) {
		for turn := lo; turn < min(hi, n.count); turn++ {
			w.TransposeQRInto(n.waiting[turn].Matrix, linalg.Matrix{}, triangle(turn))
		}
	})
	n.turns.Gather(all.Data)
	for turn, b := range n.waiting[:n.count] {
		before, l := n.profiles[b.site], triangle(turn).T()
		n.profiles[b.site] = before.Resized(l.Rows, before.Cols+l.Cols)
		n.profiles[b.site].SetBlock(0, before.Cols, l)
	}
	n.count = 0
}
