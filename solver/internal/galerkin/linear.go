package galerkin

import (
	"context"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// linearTerm is a term of kind Linear as an operator on coefficients, from one unknown to one equation.
type linearTerm struct {
	equation, unknown int
	op                tt.Operator
}

// Unknown returns the unknown of a term of kind Linear.
func Unknown(term problem.Term) int {
	return term.Fields[slices.IndexFunc(term.Fields, problem.Field.HasUnknown)].Unknown
}

// linearTerms assembles the terms of kind Linear of one formula for each equation. The matrices in x are remembered.
func (d *Discretisation) linearTerms(ctx context.Context, equations []*problem.Expr, time basis.Space) (terms []linearTerm, err error) {
	for k, e := range equations {
		spaces := d.On(time)
		for j, a := range d.Axes[k][1:] {
			spaces[j+1] = a.forForms
		}
		for _, term := range e.Part(problem.Linear).All() {
			op, err := d.operator(ctx, term, spaces)
			if err != nil {
				return nil, err
			}
			if op != nil {
				terms = append(terms, linearTerm{k, Unknown(term), op})
			}
		}
	}
	return terms, nil
}

// restriction names a matrix between two axes.
type restriction struct {
	rows, cols *Axis
	matrix     *linalg.Matrix
}

// restricted returns op from one unknown's coordinates in x to one equation's. It leaves site 0 as it is.
// The matrices that it makes are looked up in known, and added to it.
func (d *Discretisation) restricted(op tt.Operator, equation, unknown int, known map[restriction]*linalg.Matrix) tt.Operator {
	out := slices.Clone(op)
	for j := range out {
		rows, cols := d.Axes[equation][j], d.Axes[unknown][j]
		out[j].Blocks = slices.Clone(op[j].Blocks)
		for i, b := range op[j].Blocks {
			key := restriction{rows, cols, b.Matrix}
			switch {
			case j == 0:
				out[j].Blocks[i].Weight *= d.Scales[unknown] / d.Scales[equation]
			case b.Matrix != nil || rows != cols:
				if known[key] == nil {
					m := between(d.Work, rows, b.Matrix, cols)
					d.perturb(m)
					known[key] = &m
				}
				out[j].Blocks[i].Matrix = known[key]
			}
		}
	}
	return out
}

// stack lays out site 0 of an iterate: the coordinates in time of each unknown in turn.
type stack struct {
	times []*Axis
	// offsets has the first index of each unknown, and then the size of the site.
	offsets []int
}

func newStack(times []*Axis) stack {
	s := stack{times, []int{0}}
	for a, time := range times {
		s.offsets = append(s.offsets, s.offsets[a]+time.Size())
	}
	return s
}

// plainStack returns the stack in which each of the unknowns has all the functions of a space.
func plainStack(unknowns int, time basis.Space) stack {
	return newStack(slices.Repeat([]*Axis{NewAxis(time, nil)}, unknowns))
}

func (s stack) size() int { return s.offsets[len(s.times)] }

// embedded returns the operator, whose site 0 is on coefficients in time, between one unknown's and one equation's places.
func (s stack) embedded(w *linalg.Work, op tt.Operator, equation, unknown int) tt.Operator {
	out := slices.Clone(op)
	out[0].Blocks = slices.Clone(op[0].Blocks)
	for i, b := range op[0].Blocks {
		if b.Matrix == nil && len(s.times) == 1 {
			continue
		}
		rows, cols := s.times[equation], s.times[unknown]
		block := linalg.Identity(rows.Size())
		if b.Matrix != nil || rows != cols {
			block = between(w, rows, b.Matrix, cols)
		}
		m := s.placed(block, equation, unknown)
		out[0].Blocks[i].Matrix = &m
	}
	return out
}

// placed returns the matrix on site 0 that has only the given block.
func (s stack) placed(block linalg.Matrix, equation, unknown int) linalg.Matrix {
	m := linalg.New(s.size(), s.size())
	for i := range block.Rows {
		copy(m.Row(s.offsets[equation] + i)[s.offsets[unknown]:], block.Row(i))
	}
	return m
}

// joined tests one train for each equation in time, and stacks them.
func (s stack) joined(w *linalg.Work, parts []*tt.Train) *tt.Train {
	placed := make([]*tt.Train, len(parts))
	for k, part := range parts {
		head := s.times[k].tested(w, part.Core(0))
		placed[k] = part.Copy()
		c := tt.NewCore(1, s.size(), head.Right)
		copy(c.Data[s.offsets[k]*head.Right:], head.Data)
		placed[k].Set(0, c)
	}
	return tt.Sum(placed...)
}

// part returns one unknown of an iterate, with coefficients in time.
func (s stack) part(w *linalg.Work, x *tt.Train, unknown int) *tt.Train {
	out, head := x.Copy(), x.Core(0).Tall().Band(s.offsets[unknown], s.offsets[unknown+1])
	out.Set(0, s.times[unknown].extended(w, tt.Core{Left: 1, Modes: head.Rows, Right: head.Cols, Data: head.Data}))
	return out
}

// stacked returns the sum of the terms as one operator on iterates.
func (d *Discretisation) stacked(s stack, terms []linearTerm) (op tt.Operator) {
	for _, t := range terms {
		op = op.Plus(s.embedded(d.Work, d.restricted(t.op, t.equation, t.unknown, d.restrictions), t.equation, t.unknown))
	}
	if op == nil {
		return tt.Identity(len(d.Spaces), 0)
	}
	return op.Compressed()
}

// withPadding adds the identity on the padding of each unknown that its own equation does not hold,
// as in the mixed form q + dx(u) = 0, dx(q) = f. No term has a diagonal there for the padding to repeat.
func (d *Discretisation) withPadding(op tt.Operator, s stack, terms []linearTerm) tt.Operator {
	for k, axes := range d.Axes {
		padded := slices.ContainsFunc(axes[1:], func(a *Axis) bool { return a.Padding > 0 })
		if !padded || slices.ContainsFunc(terms, func(t linearTerm) bool { return t.equation == k && t.unknown == k }) {
			continue
		}
		unpadded := tt.Identity(len(axes), -1)
		for j := 1; j < len(axes); j++ {
			size := axes[j].Size()
			mask := linalg.Identity(size-axes[j].Padding).Resized(size, size)
			unpadded[j].Blocks = []tt.Block{{Weight: unpadded[j].Blocks[0].Weight, Matrix: &mask}}
		}
		op = op.Plus(s.embedded(d.Work, tt.Identity(len(axes), 1).Plus(unpadded), k, k))
	}
	return op
}

// Operator returns the terms of kind Linear of one formula for each equation, as an operator on iterates that have
// one mode in time. The formulas are not to depend on time.
func (d *Discretisation) Operator(ctx context.Context, equations []*problem.Expr) (tt.Operator, error) {
	terms, err := d.linearTerms(ctx, equations, Instant())
	if err != nil {
		return nil, err
	}
	return d.stacked(plainStack(len(d.Axes), Instant()), terms), nil
}
