package sweep

import (
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// frame is what is known of one train's orthonormal basis on one side of a bond.
type frame struct {
	// own has each operator between this basis and itself.
	own []environment
	// image has each operator from the unknown's basis to this one. It is own in the unknown's frames.
	image []environment
	// form is this side's part of the Kronecker sum.
	form form
	rhs  overlap
	// mass is the weight on site 0 between this basis and itself, if there is one on this side.
	mass linalg.Matrix
	// turn, unless it is empty, is a rotation of the basis that its core does not have: the basis is that core times turn.
	turn linalg.Matrix
}

// bond has the frames of the unknown, x, and of its preconditioned residual, z.
type bond struct {
	x, z frame
	// stowed has the data of its large matrices while they are divided among the processes.
	stowed []linalg.Kept
}

// rank is the size of the basis.
func (f *frame) rank() int { return f.own[0].rank() }

// newBond returns a bond at an end of the train, whose storage can serve any other.
func newBond(operators int) bond {
	var b bond
	for _, f := range []*frame{&b.x, &b.z} {
		for range operators {
			f.own, f.image = append(f.own, unitEnvironment()), append(f.image, unitEnvironment())
		}
		f.form.starts, f.rhs.Matrix = []int{0, 1}, linalg.Identity(1)
	}
	b.x.image = b.x.own
	return b
}

// large returns the matrices of the bond that grow with the square of the TT rank.
func (b *bond) large() (all []*linalg.Matrix) {
	for i := range b.x.own {
		all = append(all, &b.x.own[i].all, &b.z.own[i].all, &b.z.image[i].all)
	}
	return append(all, &b.x.rhs.Matrix, &b.x.form.t)
}

// stow divides the bond among the processes until fetch, if so many bonds of its size are large.
func (b *bond) stow(store *linalg.Store, bonds int) {
	if !store.Pays(len(b.x.own[0].all.Data) * bonds) {
		return
	}
	for _, m := range b.large() {
		b.stowed, m.Data = append(b.stowed, store.Stow(m.Data, 1)), nil
	}
}

func (b *bond) fetch() {
	for i, kept := range b.stowed {
		b.large()[i].Data = kept.Fetch()
	}
	b.stowed = nil
}

// advance sets a frame past site j from the one before it, given the orthonormal
// core there. It rotates the basis to the Schur vectors of this side's part, and
// returns the new core, the core of its test functions, and the rotation, which
// is empty if there was none. All are scratch. If lazy is set, the rotation may be
// left out of both cores, and is then the frame's turn: that saves a product, and the gather after it.
func (s *sweeper) advance(j int, from, to *frame, c tt.Core, lazy bool) (core, test tt.Core, rotation linalg.Matrix) {
	w, own := s.w, &to.own[0]
	to.turn = linalg.Matrix{}
	side := w.Temp(c.Right, c.Right)
	test = s.dual(j, from, to, c)
	own.project(w, &from.own[0], s.ahead.operators[0][j], test, c, true)
	for pass := 0; !to.form.set(w, s.side(side, j+1, own)) && pass < maxRotations; pass++ {
		q := schurVectors(w, side)
		for index, known := range own.structures {
			if known != scalar {
				rotate(w, own.matrix(index), q)
			}
		}
		// Where the eigenvalues span many orders, rounding took the small ones when the matrices were formed.
		least := slices.Min(diagonalRoots(w, s.side(side, j+1, own)))
		lost := roundoff*linalg.Norm(side.Data) > s.precision*max(least*least, s.scale)
		rotation, to.turn = composed(w, rotation, q), composed(w, to.turn, q)
		if lost || !lazy {
			c.Data, to.turn = times(w, c.Tall(), to.turn).Data, linalg.Matrix{}
			test = s.dual(j, from, to, c)
		}
		if lost {
			own.project(w, &from.own[0], s.ahead.operators[0][j], test, c, true)
		}
	}
	for i := 1; i < len(to.own); i++ {
		to.own[i].project(w, &from.own[i], s.ahead.operators[i][j], test, c, true)
	}
	for i := range to.own {
		e := &to.own[i]
		for index, known := range e.structures {
			if known == full && isDiagonal(w, e.matrix(index), s.precision) {
				e.structures[index] = diagonal
			}
		}
	}
	if s.ahead.rhs != nil {
		to.rhs.project(w, from.rhs, s.ahead.rhs.Core(j), test)
		if to.turn.Data != nil {
			to.rhs.Matrix = w.TMul(to.turn, to.rhs.Matrix)
		}
	}
	to.turn.Data = slices.Clone(to.turn.Data)
	return c, test, rotation
}

// composed returns a*b as scratch, or b if a is empty.
func composed(w *linalg.Work, a, b linalg.Matrix) linalg.Matrix {
	if a.Data == nil {
		return b
	}
	return times(w, a, b)
}

// side sets m to the operator on the basis left of a bond, with the sites right of it at their means.
func (s *sweeper) side(m linalg.Matrix, bond int, e *environment) linalg.Matrix {
	clear(m.Data)
	for index, weight := range s.ahead.after[bond] {
		linalg.Axpy(weight, e.matrix(index).Data, m.Data)
	}
	return m
}

// weighted reports whether the sites that the sweep has passed have a weight.
func (s *sweeper) weighted() bool { return !s.mirrored && s.opts.Weight.Data != nil }

// dual returns the core of the test functions past site j. With no weight on the
// sites up to j it is c. Otherwise they are the weighted basis functions,
// combined so that they are dual to the basis.
func (s *sweeper) dual(j int, from, to *frame, c tt.Core) tt.Core {
	if !s.weighted() {
		return c
	}
	w := s.w
	test, weighted := tt.TempCore(w, c.Left, c.Modes, c.Right), tt.TempCore(w, c.Left, c.Modes, c.Right)
	rows := w.Divide(c.Left, 2*float64(len(c.Data))*float64(c.Left+2*c.Right), len(c.Data))
	if j == 0 {
		w.Gemm(true, false, 1, s.weight, c.Tall(), 0, weighted.Tall())
	} else {
		transposed := w.Temp(c.Left, c.Left)
		transposed.SetTranspose(from.mass)
		rows.Mul(1, transposed, c.Wide(), 0, weighted.Wide())
	}
	to.mass = resized(to.mass, c.Right, c.Right)
	copy(to.mass.Data, rows.TMul(weighted.Tall(), c.Tall()).Data)
	inverse, ok := w.Solve(to.mass, linalg.Identity(c.Right))
	if !ok {
		to.mass = linalg.Identity(c.Right)
		return c
	}
	rows.MulT(weighted.Tall(), inverse, test.Tall())
	rows.Gather(test.Data)
	return test
}
