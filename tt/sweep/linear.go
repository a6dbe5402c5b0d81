package sweep

import (
	"context"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// linearSolver is the local solver of op(x) = rhs.
type linearSolver struct {
	*sweeper
	krylov krylov
	// reduction is the error, beside its step, at which a local solve leaves the rest to later sweeps.
	reduction float64
	// laboured is set once a local solve has run out of iterations far from its goal.
	laboured bool
	// resonant is set once a local operator that is a Kronecker sum has been singular.
	resonant bool
	// gain is the solution's norm over that of the right side, as the last local solve saw them.
	gain float64
	// trials has an entry for each site, in the caller's order.
	trials []trial
	// noise is the error that the rounding of the matrices causes, as this sweep has seen it.
	noise linalg.Scaled
}

// load returns the right side tested against two frames, as scratch, times 2^-exp.
func (s *linearSolver) load(left *frame, j int, right *frame) (f tt.Core, exp int) {
	w, rhs := s.w, s.ahead.rhs
	c := rhs.Core(j)
	f = tt.TempCore(w, left.rank(), c.Modes, right.rank())
	defer w.Release(w.Mark())
	half := tt.TempCore(w, c.Left, c.Modes, f.Right)
	w.Gemm(false, true, 1, c.Tall(), right.rhs.Matrix, 0, half.Tall())
	exp = left.rhs.exp + right.rhs.exp + rhs.Exp + tt.Rescale(half.Data)
	s.rowsOf(left, j).Mul(1, left.rhs.Matrix, half.Wide(), 0, f.Wide())
	return f, exp
}

// preconditioner returns that of a local operator between two frames, on scratch.
func (s *linearSolver) preconditioner(op *localOperator, left *frame, j int, right *frame) preconditioner {
	p := s.newPreconditioner(left, j, right)
	p.setPivots(op.diagonal(s.w, p.rows, true), s.scale)
	if !s.sum.Exact {
		p.damp(*op)
	}
	return p
}

// maxShift is a number of binary orders by which numbers near 1 can move, and their squares stay in range.
const maxShift = 200

// shifted multiplies c by 2^exp. Beyond the range of a float it keeps only the direction.
func shifted(rows linalg.Division, c tt.Core, exp int) tt.Core {
	_, size := math.Frexp(rows.Norm(c.Data))
	if exp = max(-maxShift-size, min(exp, maxShift-size)); exp != 0 {
		rows.Scale(math.Ldexp(1, min(exp, 1000)), c.Data)
	}
	return c
}

// commonExponent rescales f, which is times 2^exp, for a sum with something of
// the size 2^other. It returns the new exponent and the other's factor.
func commonExponent(rows linalg.Division, f tt.Core, exp, other int) (int, float64) {
	if other-exp > maxShift || other-exp < -maxShift && rows.Norm(f.Data) == 0 {
		rows.Scale(math.Ldexp(1, min(exp-other, 0)), f.Data)
		exp = other
	}
	return exp, math.Ldexp(1, other-exp)
}

// trial is what GMRES last found on a site: the share of a residual that the preconditioner leaves, and the size of the core.
type trial struct {
	defect float64
	size   int
}

// smallDefect is the defect below which one step with the preconditioner is the whole local solve. That halves
// its cost, and leaves less than a sweep is taken to leave anyway (leastContraction).
const smallDefect = 0.2

// vouches reports whether the defect was small, in a local space at least half as large as that of x.
func (t *trial) vouches(x tt.Core) bool { return t.defect < smallDefect && 2*t.size >= len(x.Data) }

func (s *linearSolver) trial(j int) *trial {
	if s.mirrored {
		j = len(s.trials) - 1 - j
	}
	return &s.trials[j]
}

func (s *linearSolver) improve(ctx context.Context, j int) (linalg.Scaled, error) {
	w, rows, left, right, x := s.w, s.rows, &s.bonds[j].x, &s.bonds[j+1].x, s.centre[0]
	defer w.Release(w.Mark())
	op := s.localOperator(0, left, j, right)
	op.prepare(w)
	p := s.preconditioner(&op, left, j, right)
	r, exp := s.load(left, j, right)
	norm := rows.Norm(x.Data)
	if norm == 0 {
		s.exp = exp
	}
	exp, factor := commonExponent(rows, r, exp, s.exp)
	w.OnThreads(x.Left, len(x.Data)).Scale(factor, x.Data)
	load, image := rows.Norm(r.Data), tt.TempCore(w, x.Left, x.Modes, x.Right)
	op.apply(image, x)
	rows.Axpy(-1, image.Data, r.Data)
	p.solve(r)
	moved := rows.Norm(r.Data)
	var err error
	exact, last := s.sum.Exact && !p.resonant || moved == 0, s.trial(j)
	if !exact {
		p.solve(image)
	}
	norm *= factor
	switch {
	case exact:
		rows.Axpy(1, r.Data, x.Data)
	case !s.eager && last.vouches(x) && rows.Norm(image.Data) > (1-smallDefect)*norm:
		rows.Axpy(1, r.Data, x.Data)
		moved /= 1 - last.defect
	default:
		moved, err = s.iterate(ctx, &op, &p, x, image, r, s.allowed(linalg.NewScaled(norm, exp), exp))
		*last = trial{s.krylov.defect, len(x.Data)}
	}
	s.resonant = s.resonant || s.sum.Exact && p.resonant
	if load > 0 {
		s.gain = rows.Norm(x.Data) / load
	}
	s.noise = s.noise.Hypot(linalg.NewScaled(s.ahead.bases[j].roundingError(w, &p, x), exp))
	s.exp = exp + tt.RescaleRows(rows, x.Data)
	return linalg.NewScaled(moved, exp), err
}

// iterate adds a step to x by GMRES, given the preconditioned image of x and the
// preconditioned residual. An error far below allowed is not worth removing. It
// returns the size of the step and of what it left undone.
func (s *linearSolver) iterate(ctx context.Context, op *localOperator, p *preconditioner, x, image, r tt.Core, allowed float64) (float64, error) {
	w, rows, k := s.w, s.rows, &s.krylov
	norm := rows.Norm(x.Data)
	k.start(w, rows, r.Data, x.Data, image.Data, min(s.opts.MaxIterations, len(r.Data)))
	apply := func(dst, src []float64) {
		defer w.Release(w.Mark())
		in, out := x, x
		if in.Data, out.Data = src, dst; len(src) < len(x.Data) {
			in.Data, out.Data = w.Take(len(x.Data)), w.Take(len(x.Data))
			copy(rows.Own(in.Data), src)
			defer copy(dst, rows.Own(out.Data))
		}
		rows.Gather(in.Data)
		op.apply(out, in)
		p.solve(out)
	}
	// The error is the residual times the norm of the inverse. A solution is rich in
	// the slowest modes, so x and the step both give lower bounds on that norm.
	inverse, first := 1.0, k.residual()
	if k.image != nil {
		inverse = max(1, norm/k.stretch)
	}
	undone, goal := inverse*first, 0.0
	for k.step(w, apply) {
		inverse = max(inverse, linalg.Norm(k.y)/first)
		undone, goal = inverse*k.residual(), s.reduction*max(math.Hypot(linalg.Norm(k.y), k.multiple()*norm), allowed)
		if undone <= goal || k.residual() <= roundoff*norm {
			break
		}
		if err := w.Poll(ctx); err != nil {
			return 0, err
		}
	}
	k.defect = max(k.defect, 1-1/inverse)
	step := w.Take(len(k.u))
	k.solution(step)
	k.rows.Axpy(1, step, k.u)
	s.laboured = s.laboured || undone > max(10*goal, allowed, 1e4*roundoff*norm)
	return math.Hypot(k.rows.Norm(step), undone), nil
}

func (s *linearSolver) corrections(j int) (z, enrichment tt.Core) {
	right := &s.bonds[j+1].z
	half := newRightHalf(s.w, s.rows, s.ahead.operators[0][j], &right.image[0], s.centre[0])
	correction := func(left *frame) tt.Core {
		op := s.localOperator(0, left, j, right)
		r, exp := s.load(left, j, right)
		exp, factor := commonExponent(op.rows, r, exp, left.image[0].exp+right.image[0].exp+s.exp)
		half.addClosed(&left.image[0], op.rows, r, -factor)
		p := s.preconditioner(&op, left, j, right)
		p.solve(r)
		return shifted(op.rows, r, exp-s.exp)
	}
	return correction(&s.bonds[j].z), correction(&s.bonds[j].x)
}
