package alternate

import (
	"math"
	"math/rand/v2"
	"slices"

	"tsmpi/cpfactor"
	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
	"tsmpi/solver/discrete"
)

// frame is what is known of one train's orthonormal states on one side of a bond.
type frame struct {
	// own is the operator between these states, and part its one-sided mean.
	own  projected
	part *schur
	// image is the operator from the unknown's states to these.
	image projected
	rhs   overlap
}

// bond has the frames of the unknown and of its preconditioned residual.
type bond struct{ x, z frame }

// direction is the equation with its sites in the order of one sweep.
type direction struct {
	op    discrete.Operator
	rhs   *train.Train
	split *Split
}

// sweeper always sweeps from the first site to the last, and then mirrors
// everything. Bonds that it has passed describe what is left of them, and the
// others what is right of them.
type sweeper struct {
	w           *linalg.Work
	opts        Options
	ahead, back direction
	mirrored    bool
	x           *train.Train
	bonds       []bond
	parts       map[*linalg.Matrix]*schur
	random      *rand.Rand
	// kept is the most states that the last sweep's rounding left at a bond.
	kept int
}

func newSweeper(w *linalg.Work, op discrete.Operator, rhs, guess *train.Train, opts Options) *sweeper {
	split := NewSplit(op)
	s := &sweeper{
		w: w, opts: opts, mirrored: true,
		ahead: direction{mirrored(op), rhs.Mirrored(), split.mirrored()}, back: direction{op, rhs, split},
		bonds: make([]bond, len(op)+1), parts: map[*linalg.Matrix]*schur{}, random: rand.New(rand.NewPCG(opts.Seed, 1)),
	}
	start := guess
	if guess.IsZero() {
		start = train.Accuracy{Relative: 1e-2, Width: 6}.Round(w, rhs)
	}
	s.x = train.RightOrthogonal(w, start).Mirrored()
	one := projected{states: []linalg.Matrix{linalg.Identity(1)}}
	edge := frame{own: one, image: one, rhs: overlap{Matrix: linalg.Identity(1)}}
	edge.part = s.part(0, one)
	last := len(op) - 1
	s.bonds[0], s.bonds[last+1], s.kept = bond{edge, edge}, bond{edge, edge}, start.Width()
	for j, c := range s.x.Cores[:last] {
		s.advance(j, c, s.widened(train.NewCore(s.bonds[j].z.rhs.Rows, c.Modes, 0)))
	}
	if guess.IsZero() {
		clear(s.x.Cores[last].Data)
	}
	s.turn()
	return s
}

func (s *sweeper) turn() {
	s.x, s.ahead, s.back, s.mirrored = s.x.Mirrored(), s.back, s.ahead, !s.mirrored
	slices.Reverse(s.bonds)
}

func (s *sweeper) solution() *train.Train {
	if s.mirrored {
		return s.x.Mirrored()
	}
	return s.x.Copy()
}

// rounding is the accuracy to which states are dropped: fine enough for the sweeps to settle within the one asked for.
func (s *sweeper) rounding() train.Accuracy {
	a := s.opts.Accuracy
	a.Relative, a.Absolute = a.Relative/3, a.Absolute.Times(1.0/3)
	return a
}

// sweep solves for each core in turn. It returns an estimate of the error before it, and the solution's norm.
func (s *sweeper) sweep() (moved, norm cpfactor.Scaled, err error) {
	var squares, residual cpfactor.Scaled
	kept, last := 1, len(s.x.Cores)-1
	for j := range s.x.Cores {
		step := s.improve(j)
		squares = squares.Add(step.Mul(step))
		c := s.x.Cores[j]
		norm = cpfactor.NewScaled(linalg.Norm(c.Data), s.x.Exp)
		if err := s.opts.Pause(); err != nil || math.IsNaN(norm.Frac-norm.Frac) {
			return step, norm, err
		}
		if j == last {
			break
		}
		a := s.rounding()
		allowed := norm.Times(a.Relative).Max(a.Absolute).Times(1 / math.Sqrt(float64(last))).Max(norm.Times(train.Noise))
		basis, rest := train.Truncate(s.w, c.Tall(), allowed.Over(cpfactor.Scaled{Frac: 1, Exp: s.x.Exp}), a.Width)
		kept = max(kept, basis.Cols)
		c.Data = s.w.Mul(basis, rest).Data
		z, exp := s.correction(j, s.bonds[j].z, c)
		residual = residual.Max(cpfactor.NewScaled(linalg.Norm(z.Data), exp))
		extra, _ := s.correction(j, s.bonds[j].x, c)
		q, _ := s.w.QR(beside(basis, extra.Tall()))
		s.x.Cores[j] = train.Core{Left: c.Left, Modes: c.Modes, Right: q.Cols, Data: q.Data}
		s.x.Cores[j+1] = s.x.FromLeft(s.w, j+1, s.w.TMul(q, c.Tall()))
		s.advance(j, s.x.Cores[j], s.widened(z))
	}
	s.kept = kept
	s.turn()
	return squares.Sqrt().Max(residual.Times(0.5)), norm, nil
}

// source returns the right-hand side on site j with the sites left of it tested against a frame.
func (s *sweeper) source(j int, left frame) source {
	return source{s.ahead.rhs.FromLeft(s.w, j, left.rhs.Matrix), left.rhs.exp}
}

// residual returns rhs - op(x) tested against two frames, times 2^-exp, where x has core c on site j.
func (s *sweeper) residual(j int, left, right frame, c train.Core) (r train.Core, exp int) {
	f := s.source(j, left).finish(s.w, right.rhs)
	r = applyLeft(s.w, left.image, s.ahead.op[j], c).finish(s.w, right.image)
	fExp, rExp := f.exp+s.ahead.rhs.Exp, left.image.exp+right.image.exp+s.x.Exp
	switch {
	case linalg.Norm(f.Data) == 0:
		fExp = rExp
	case linalg.Norm(c.Data) == 0:
		rExp = fExp
	}
	exp = max(fExp, rExp)
	linalg.Scale(-math.Ldexp(1, rExp-exp), r.Data)
	linalg.Axpy(math.Ldexp(1, fExp-exp), f.Data, r.Data)
	return r, exp
}

func (s *sweeper) preconditioner(j int, left, right frame) *preconditioner {
	split := s.ahead.split
	part := s.parts[split.Parts[j]]
	if part == nil || split.Parts[j] == nil {
		part = newSchur(s.w, split.Parts[j], s.x.Cores[j].Modes)
		s.parts[split.Parts[j]] = part
	}
	// Each of the three parts holds the operator's mean, which should count once.
	return newPreconditioner(left.part, part, right.part, split.shifts[j]-2*split.mean())
}

// improve solves for the core on site j, and returns how far it moved, with what it left undone.
func (s *sweeper) improve(j int) cpfactor.Scaled {
	left, right, c := s.bonds[j].x, s.bonds[j+1].x, s.x.Cores[j]
	r, exp := s.residual(j, left, right, c)
	p := s.preconditioner(j, left, right)
	c.Data = slices.Clone(c.Data)
	linalg.Scale(math.Ldexp(1, min(s.x.Exp-exp, 0)), c.Data)
	step, undone := gmres(s.w, func(v []float64) []float64 {
		x := train.Core{Left: c.Left, Modes: c.Modes, Right: c.Right, Data: v}
		return p.solve(s.w, applyLeft(s.w, left.own, s.ahead.op[j], x).finish(s.w, right.own)).Data
	}, p.solve(s.w, r).Data, 1e-17*linalg.Norm(c.Data))
	linalg.Axpy(1, step, c.Data)
	s.x.Cores[j], s.x.Exp = c, exp+train.Rescale(c.Data)
	return cpfactor.NewScaled(math.Hypot(linalg.Norm(step), undone), exp)
}

// correction returns the preconditioned residual between a left frame and the residual's own right frame.
func (s *sweeper) correction(j int, left frame, c train.Core) (e train.Core, exp int) {
	right := s.bonds[j+1].z
	r, exp := s.residual(j, left, right, c)
	e = s.preconditioner(j, left, right).solve(s.w, r)
	return e, exp + train.Rescale(e.Data)
}

// widened returns orthonormal states for the residual: those of z, and random
// smooth ones up to a number that keeps pace with the unknown's width.
func (s *sweeper) widened(z train.Core) train.Core {
	extra := linalg.New(z.Left*z.Modes, max(min(4+s.kept/4, 24)-z.Right, 0))
	for i := range extra.Data {
		extra.Data[i] = (s.random.Float64() - 0.5) / float64(1+i/extra.Cols%z.Modes)
	}
	q, _ := s.w.QR(beside(z.Tall(), extra))
	return train.Core{Left: z.Left, Modes: z.Modes, Right: q.Cols, Data: q.Data}
}

func beside(a, b linalg.Matrix) linalg.Matrix {
	out := a.Resized(a.Rows, a.Cols+b.Cols)
	for i := range b.Rows {
		copy(out.Row(i)[a.Cols:], b.Row(i))
	}
	return out
}

// advance carries both frames past site j, where the trains have the orthonormal cores x and z.
func (s *sweeper) advance(j int, x, z train.Core) {
	from, to, site := s.bonds[j], &s.bonds[j+1], s.ahead.op[j]
	to.x.own = applyLeft(s.w, from.x.own, site, x).tested(s.w, x)
	to.z.own = applyLeft(s.w, from.z.own, site, z).tested(s.w, z)
	to.x.image, to.z.image = to.x.own, applyLeft(s.w, from.z.image, site, x).tested(s.w, z).rescaled()
	to.x.rhs, to.z.rhs = s.source(j, from.x).tested(s.w, x), s.source(j, from.z).tested(s.w, z)
	to.x.part, to.z.part = s.part(j+1, to.x.own), s.part(j+1, to.z.own)
}

func (s *sweeper) part(bond int, own projected) *schur {
	m := s.ahead.split.side(bond, own)
	return newSchur(s.w, &m, m.Rows)
}
