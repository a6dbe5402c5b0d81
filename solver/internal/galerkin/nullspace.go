package galerkin

import (
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Equations A u = f with a line of solutions are made regular by a bordering term:
// A u + σ c (c'u - value) = f, with a unit vector c. If f is in the range of A, the
// solution has c'u = value and the term vanishes. If not, it has to push.

// Mean returns the operator that averages over each axis along which the problem differentiates.
func Mean(w *linalg.Work, p *problem.Problem, spaces []basis.Space) (tt.Operator, error) {
	op, known := tt.Identity(len(spaces), 1), map[string]*linalg.Matrix{}
	for j, s := range spaces {
		if Order(p, j) == 0 {
			continue
		}
		if known[s.Key()] == nil {
			one, err := s.Load(nil, 0)
			if err != nil {
				return nil, err
			}
			row := linalg.Matrix{Rows: 1, Cols: len(one), Data: one}
			m := w.TMul(row, row)
			known[s.Key()] = &m
		}
		op[j].Blocks[0].Matrix = known[s.Key()]
	}
	return op, nil
}

// meanTerms returns the terms that hold the mean of each floating unknown at zero.
func (d *Discretisation) meanTerms(ctx context.Context, s stack, terms []linearTerm, time basis.Space) (means []linearTerm, err error) {
	for a := range d.Axes {
		if !Floating(d.Problem, a) {
			continue
		}
		mean, err := Mean(d.Work, d.Problem, d.On(time))
		if err != nil {
			return nil, err
		}
		mean[0].Blocks[0].Weight = d.gap(d.stacked(s, terms), s.offsets[a])
		means = append(means, linearTerm{a, a, mean})
	}
	return means, d.Work.Poll(ctx)
}

// gap returns a σ that is of the size and sign of the operator's lowest eigenvalues: its
// effect on the product of first functions that has the second one on one site.
func (d *Discretisation) gap(op tt.Operator, head int) float64 {
	site := 1
	for site < len(d.Spaces)-1 && Order(d.Problem, site) == 0 {
		site++
	}
	if d.Axes[0][site].Size() < 2 {
		return 1
	}
	x := tt.Blank(len(op), 0)
	for j, a := range d.Axes[0][1:] {
		x.Set(j+1, unitCore(a.Size(), 0))
	}
	x.Set(0, unitCore(headSize(op, head), head))
	x.Set(site, unitCore(d.Axes[0][site].Size(), 1))
	image := op.Apply(d.Work, x)
	if size := tt.Norm(d.Work, image).Float(); size > 0 {
		return math.Copysign(size, tt.Dot(d.Work, x, image).Frac)
	}
	return 1
}

// headSize returns the size of an operator's site 0, or the least that holds the given index if it is the identity there.
func headSize(op tt.Operator, index int) int {
	if i := slices.IndexFunc(op[0].Blocks, func(b tt.Block) bool { return b.Matrix != nil }); i >= 0 {
		return op[0].Blocks[i].Matrix.Cols
	}
	return index + 1
}

func unitCore(modes, k int) tt.Core {
	c := tt.NewCore(1, modes, 1)
	c.Data[k] = 1
	return c
}

// constraint says that the inner product of an iterate with a unit vector has some value.
type constraint struct {
	unit  *tt.Train
	value linalg.Scaled
}

// constrain adds the bordering term of the problem's constraint, if it has one.
func (s *System) constrain(ctx context.Context) error {
	d, w, stated := s.d, s.d.Work, s.d.Problem.Constraint
	if stated == nil {
		return nil
	}
	parts, value := slices.Repeat([]*tt.Train{tt.Zero(Sizes(d.On(s.time)))}, len(d.Axes)), linalg.NewScaled(stated.Value, 0)
	for _, r := range stated.Sum {
		for _, term := range r.Integrand.All() {
			functional, err := d.Functional(ctx, r, term)
			if err != nil {
				return err
			}
			parts[Unknown(term)] = tt.Sum(parts[Unknown(term)], functional)
		}
	}
	for a, part := range parts {
		value = value.Add(tt.Dot(w, part, s.lifts[a]).Times(-1))
		parts[a] = eachCore(w, d.Axes[a], part, (*Axis).trial, true).Times(linalg.NewScaled(d.Scales[a], 0))
	}
	c := exact.Round(w, s.stack.joined(w, parts))
	norm := tt.Norm(w, c)
	if norm.Frac == 0 {
		return &problem.Invalid{Key: "equation.constraint", Reason: "it vanishes on every function that meets the boundary conditions"}
	}
	inverse := norm.Inverse()
	s.constraint = &constraint{c.Times(inverse), value.Mul(inverse)}
	if !s.homogeneous() {
		s.border(*s.constraint)
	}
	return nil
}

func (s *System) border(c constraint) {
	sigma := s.d.gap(s.Operator, 0)
	s.Operator, s.RHS = s.Operator.Plus(projector(s.d.Work, c.unit, sigma)), tt.Sum(s.RHS, c.unit.Times(c.value.Times(sigma)))
	s.bordered = &c
}

// homogeneous reports whether every multiple of a solution solves the equations too.
func (s *System) homogeneous() bool {
	return s.RHS.IsZero() && s.d.Problem.Linear() && !s.Lifted() && !s.d.Problem.Timed
}

// Anchor completes a homogeneous system that has a constraint, given a guess that may be zero. It leaves any other as it is.
//
// In high dimension a functional such as the integral is all but orthogonal to the solution, and would border the
// equations too weakly. So they are bordered by the product nearest to the guess, and Normalised scales the result.
func (s *System) Anchor(guess *tt.Train) {
	if s.constraint == nil || s.bordered != nil {
		return
	}
	w, product := s.d.Work, tt.New(0)
	for _, n := range guess.Modes() {
		product.Append(unitCore(n, 0))
	}
	n := guess.Shape(0).Modes
	product.Set(0, tt.Core{Left: 1, Modes: n, Right: 1, Data: slices.Repeat([]float64{1}, n)})
	if !guess.IsZero() {
		product = tt.Accuracy{MaxRank: 1}.Round(w, guess)
	}
	unit, value := product.Times(tt.Norm(w, product).Inverse()), linalg.NewScaled(1, 0)
	if !guess.IsZero() {
		value = tt.Dot(w, unit, guess)
	}
	s.border(constraint{unit, value})
}

// Normalised returns the factor by which a solution of the system meets its constraint.
func (s *System) Normalised(x *tt.Train) linalg.Scaled {
	if c := s.constraint; c != nil && s.bordered.unit != c.unit {
		if dot := tt.Dot(s.d.Work, c.unit, x); dot.Frac != 0 {
			return c.value.Mul(dot.Inverse())
		}
	}
	return linalg.NewScaled(1, 0)
}

// Functional returns the train whose inner product with an unknown's coefficients is a
// reduction of a term of kind Linear. It has one mode in time, and ignores a pin there.
func (d *Discretisation) Functional(ctx context.Context, r problem.Reduction, term problem.Term) (*tt.Train, error) {
	spaces := d.On(Instant())
	op, err := d.operator(ctx, term, spaces)
	if err != nil {
		return nil, err
	}
	rows := tt.Blank(len(spaces), 0)
	for j, s := range spaces {
		row := basis.Integrals(s)
		x, pinned := r.Pins[j]
		switch {
		case j == 0:
		case pinned:
			row = basis.Table(s, []float64{x}, 0).Data
		case r.Reducer == problem.Mean:
			if row, err = s.Load(nil, 0); err != nil {
				return nil, err
			}
		}
		rows.Set(j, tt.Core{Left: 1, Modes: len(row), Right: 1, Data: slices.Clone(row)})
	}
	return op.Transposed().Apply(d.Work, balanced(rows)), nil
}

// projector returns weight * c c' for a unit vector c.
func projector(w *linalg.Work, c *tt.Train, weight float64) tt.Operator {
	c = tt.RightOrthogonal(w, c)
	op := make(tt.Operator, c.Sites())
	for j, core := range c.Cores() {
		op[j] = tt.Site{Left: core.Left * core.Left, Right: core.Right * core.Right}
		fibres, scale := core.ByMode().T(), 1.0
		if j == 0 {
			scale = math.Ldexp(weight, 2*c.Exp)
		}
		for i := range fibres.Rows {
			for k := range fibres.Rows {
				m := w.TMul(fibres.Band(i, i+1), fibres.Band(k, k+1))
				from, to := i/core.Right*core.Left+k/core.Right, i%core.Right*core.Right+k%core.Right
				op[j].Blocks = append(op[j].Blocks, tt.Block{From: from, To: to, Weight: scale, Matrix: &m})
			}
		}
	}
	return op
}

// Push returns how far a solution is from meeting the conditions that the bordering terms stand for,
// in the units of an iterate. It is zero if there are none, and stays large if the problem has no solution.
func (s *System) Push(x *tt.Train) (push linalg.Scaled) {
	w := s.d.Work
	for _, mean := range s.means {
		u, _ := s.unrounded(x, mean.unknown)
		size := s.d.Scales[mean.unknown] * math.Abs(mean.op[0].Blocks[0].Weight)
		push = push.Max(tt.Norm(w, s.d.Weighted(mean.op.Apply(w, u))).Times(1 / size))
	}
	if c := s.bordered; c != nil {
		gap := tt.Dot(w, c.unit, x).Add(c.value.Times(-1))
		push = push.Max(gap.Times(math.Copysign(1, gap.Frac)))
	}
	return push
}
