package sweep

import (
	"cmp"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// localPencil is both operators between two frames, with their diagonals.
type localPencil struct {
	s           *eigenSolver
	left, right *frame
	j           int
	operators   [2]localOperator
	// diagonals are whole on every process.
	diagonals [2][]float64
	// floors has the least quotient of the diagonals for each left index, or -∞ if the mass's is not all positive.
	floors []float64
}

func (s *eigenSolver) localPencil(left *frame, j int, right *frame) *localPencil {
	p := &localPencil{s: s, left: left, right: right, j: j, floors: s.w.Take(left.rank())}
	rows := s.w.OnThreads(left.rank(), left.rank()*s.centre[0].Modes*right.rank())
	for i := range p.operators {
		p.operators[i] = s.localOperator(i, left, j, right)
		p.diagonals[i] = p.operators[i].diagonal(s.w, rows, true)
	}
	rows.Each(func(_ *linalg.Work, lo, hi int) {
		for i := lo; i < hi; i++ {
			p.floors[i] = leastQuotient(rows.Run(p.diagonals[0], i, i+1), rows.Run(p.diagonals[1], i, i+1))
		}
	})
	return p
}

// leastQuotient returns the least a[i]/b[i], or -∞ if some b[i] is not positive.
func leastQuotient(a, b []float64) float64 {
	least := math.Inf(1)
	for i, v := range b[:len(a)] {
		if !(v > 0) {
			return math.Inf(-1)
		} else if a[i] < least*v {
			least = a[i] / v
		}
	}
	return least
}

// core views a vector as a core between the frames.
func (p *localPencil) core(x []float64) tt.Core {
	return tt.Core{Left: p.left.rank(), Modes: p.operators[0].modes, Right: p.right.rank(), Data: x}
}

// isJacobi reports whether the preconditioner only divides by its pivots, as it does for a symmetric problem.
func (p *localPencil) isJacobi() bool {
	return p.left.form.t.Rows+p.s.ahead.bases[p.j].form.t.Rows+p.right.form.t.Rows == 0
}

// setPivots fills pivots with a stretch of the diagonal of |op - value*mass|. None is less than half the
// gap: an exact inverse would only give the vector back, and a positive one always leads downwards.
func (p *localPencil) setPivots(pivots []float64, t stretch, value float64) {
	least, masses, size := p.s.gap/2, t.of(p.diagonals[1]), len(p.diagonals[0])/len(p.floors)
	copy(pivots, t.of(p.diagonals[0]))
	linalg.Axpy(-value, masses, pivots)
	if slices.Min(p.floors[t.from/size:(t.to-1)/size+1]) >= value+least {
		return
	}
	for i, b := range masses {
		switch pivot := pivots[i]; {
		case b > 0 && pivot >= b*least:
		case b != 0:
			pivots[i] = math.Copysign(max(math.Abs(pivot), math.Abs(b)*least), b)
		case math.Abs(pivot) <= resonanceGap*p.s.scale:
			pivots[i] = cmp.Or(p.s.scale, 1)
		}
	}
}

// precondition applies, roughly, the inverse of |op - value*mass| to r, which is divided as rows says.
func (p *localPencil) precondition(w *linalg.Work, rows linalg.Division, r []float64, value float64) {
	defer w.Release(w.Mark())
	inverse := p.s.newPreconditioner(p.left, p.j, p.right)
	inverse.w, inverse.rows, inverse.pivots = w, rows, w.Take(len(r))
	rows.Each(func(w *linalg.Work, lo, hi int) {
		p.stretches(w, lo, hi, func(t stretch) { p.setPivots(t.of(inverse.pivots), t, value) })
	})
	inverse.solve(p.core(r))
}

// lowest returns the places of the n least quotients of the diagonals, ascending, and those quotients.
func (p *localPencil) lowest(n int) (places []int, quotients []float64) {
	size := len(p.diagonals[0]) / len(p.floors)
	excluded := func(q float64) bool { return len(places) == n && q >= quotients[n-1] }
	for row, floor := range p.floors {
		for i := row * size; i < (row+1)*size && !excluded(floor); i++ {
			q := p.diagonals[0][i] / p.diagonals[1][i]
			if !linalg.Finite(q) || excluded(q) {
				continue
			}
			at, _ := slices.BinarySearch(quotients, q)
			places, quotients = slices.Insert(places, at, i), slices.Insert(quotients, at, q)
			places, quotients = places[:min(len(places), n)], quotients[:min(len(places), n)]
		}
	}
	return places, quotients
}
