package galerkin

import (
	"context"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// System is the equations Operator x + N(x) = RHS of one slab of time, or of a stationary problem.
type System struct {
	Operator tt.Operator
	RHS      *tt.Train
	// Energy is the weight on site 0 under which the equations are coercive. It is empty if they have no time derivative.
	Energy linalg.Matrix

	d     *Discretisation
	time  basis.Space
	stack stack
	// lifts has, for each unknown, the coefficients of what carries its boundary and initial data.
	lifts     []*tt.Train
	nonlinear nonlinear
	// means and constraint are what was added to make the equations regular. See nullspace.go.
	means                []linearTerm
	constraint, bordered *constraint
	// iterate is the last for which unrounded was called in a slab, and unknowns has the results. A slab's norm, values and end all need them.
	iterate  *tt.Train
	unknowns []*tt.Train
}

// System returns the equations on a span of time that begins with the given state.
// A stationary problem takes Instant and no state.
func (d *Discretisation) System(ctx context.Context, time basis.Space, start State) (*System, error) {
	w, p := d.Work, d.Problem
	s := &System{d: d, time: time, stack: timeStack(w, p, time)}
	s.Energy = s.stack.energy(w)
	terms, err := d.linearTerms(ctx, p.Equations, time)
	if err != nil {
		return nil, err
	}
	if s.means, err = d.meanTerms(ctx, s.stack, terms, time); err != nil {
		return nil, err
	}
	terms = append(terms, s.means...)
	if s.lifts, err = d.Lift(ctx, time); err != nil {
		return nil, err
	}
	known, err := d.known(ctx, p.Equations, terms, s.lifts, time)
	if err != nil {
		return nil, err
	}
	for a, axis := range s.stack.times {
		for k := range axis.Functionals.Rows {
			s.addInitial(known, terms, a, k, start.Values[a][k])
		}
	}
	s.Operator, s.RHS = d.withPadding(d.stacked(s.stack, terms), s.stack, terms), s.stack.joined(w, known).Negated()
	if err := s.constrain(ctx); err != nil {
		return nil, err
	}
	s.nonlinear, err = d.newNonlinear(parts(p, problem.Nonlinear), time)
	return s, err
}

// timeStack returns the stack of a slab. Unknowns of the same order in time share their axis.
func timeStack(w *linalg.Work, p *problem.Problem, time basis.Space) stack {
	byOrder, times := map[int]*Axis{}, make([]*Axis, len(p.Unknowns))
	for a, unknown := range p.Unknowns {
		order := len(unknown.Initial)
		if byOrder[order] == nil {
			byOrder[order] = newTimeAxis(w, time, order)
		}
		times[a] = byOrder[order]
	}
	return newStack(times)
}

// energy returns System.Energy.
func (s stack) energy(w *linalg.Work) linalg.Matrix {
	if !slices.ContainsFunc(s.times, func(a *Axis) bool { return !a.Free() }) {
		return linalg.Matrix{}
	}
	sum := linalg.New(s.size(), s.size())
	for a, time := range s.times {
		linalg.Axpy(1, s.placed(energy(w, time), a, a).Data, sum.Data)
	}
	return sum
}

// known returns, for each equation, its data plus its linear terms at the lifts, tested in x.
func (d *Discretisation) known(ctx context.Context, equations []*problem.Expr, terms []linearTerm, lifts []*tt.Train, time basis.Space) ([]*tt.Train, error) {
	known := make([]*tt.Train, len(d.Axes))
	for k, e := range equations {
		sum, err := d.data(ctx, e.Part(problem.Data), d.On(time))
		if err != nil {
			return nil, err
		}
		sum = d.perturbed(sum)
		for _, t := range terms {
			if t.equation == k {
				sum = tt.Sum(sum, t.op.Apply(d.Work, lifts[t.unknown]))
			}
		}
		known[k] = d.Tested(k, sum)
	}
	return known, nil
}

// addInitial adds to an unknown's lift the polynomial in time that gives its derivative of
// the given order its initial value, and adds what the linear terms make of that to known.
func (s *System) addInitial(known []*tt.Train, terms []linearTerm, unknown, order int, value *tt.Train) {
	d, w, time := s.d, s.d.Work, s.stack.times[unknown]
	lacking := d.Tested(unknown, tt.Sum(value, At(w, s.lifts[unknown], s.time, s.time.Domain().Lo, order).Negated()))
	lacking = lacking.Mapped(w, 0, time.Lifting.T().Band(order, order+1).T())
	s.lifts[unknown] = tt.Sum(s.lifts[unknown], d.Extended(unknown, lacking))
	for _, t := range terms {
		if t.unknown != unknown {
			continue
		}
		op := d.restricted(t.op, t.equation, unknown, d.restrictions)
		if s.stack.times[t.equation] == time && time.Functionals.Rows == 1 {
			// The test functions do not see the lifting functions themselves.
			op = withoutIdentity(op)
		}
		known[t.equation] = tt.Sum(known[t.equation], op.Apply(w, lacking))
	}
}

// withoutIdentity returns op less the paths that are the identity on site 0, and less the bond indices that only they use.
func withoutIdentity(op tt.Operator) tt.Operator {
	out := make(tt.Operator, len(op))
	// renamed numbers the indices that a path still reaches, from 1.
	renamed, reached := []int{1}, 1
	for j, site := range op {
		next, kept := make([]int, site.Right), tt.Site{Left: reached}
		for _, b := range site.Blocks {
			if renamed[b.From] == 0 || j == 0 && b.Matrix == nil {
				continue
			}
			if next[b.To] == 0 {
				kept.Right++
				next[b.To] = kept.Right
			}
			b.From, b.To = renamed[b.From]-1, next[b.To]-1
			kept.Blocks = append(kept.Blocks, b)
		}
		if kept.Right == 0 {
			return nil
		}
		out[j], renamed, reached = kept, next, kept.Right
	}
	return out
}

// Zero returns the iterate at which the unknowns are their lifts.
func (s *System) Zero() *tt.Train { return tt.Zero(s.RHS.Modes()) }

// Iterate returns the iterate nearest to one train of coefficients for each unknown.
// Those are on the system's span of time, with any number of modes there. Their ranks add up.
func (s *System) Iterate(u []*tt.Train) *tt.Train {
	parts := make([]*tt.Train, len(u))
	for a, t := range u {
		parts[a] = s.d.Tested(a, tt.Sum(t.Resized(s.lifts[a].Modes()), s.lifts[a].Negated()))
	}
	return s.stack.joined(s.d.Work, parts)
}

// unrounded returns the coefficients of an unknown at an iterate, and whether it has a lift to add to its ranks.
func (s *System) unrounded(x *tt.Train, unknown int) (u *tt.Train, lifted bool) {
	if x != s.iterate {
		s.iterate, s.unknowns = x, make([]*tt.Train, len(s.lifts))
	}
	if u = s.unknowns[unknown]; u == nil {
		u = tt.Sum(s.lifts[unknown], s.d.Extended(unknown, s.stack.part(s.d.Work, x, unknown)))
	}
	if s.unknowns[unknown] = u; s.Energy.Data == nil {
		s.iterate, s.unknowns = nil, nil
	}
	return u.Copy(), !s.lifts[unknown].IsZero()
}

// Slab returns the coefficients of each unknown at an iterate. The accuracy is in the units of the iterate.
func (s *System) Slab(x *tt.Train, accuracy tt.Accuracy) []*tt.Train {
	u := make([]*tt.Train, len(s.lifts))
	for a := range u {
		var lifted bool
		if u[a], lifted = s.unrounded(x, a); lifted || len(u) > 1 {
			u[a] = s.d.roundUnknown(a, u[a], accuracy)
		}
	}
	return u
}

// End returns the state at the end of the span.
func (s *System) End(x *tt.Train, accuracy tt.Accuracy) State {
	end := State{Time: s.time.Domain().Hi, Spaces: s.d.Spaces, Values: make([][]*tt.Train, len(s.lifts))}
	for a, time := range s.stack.times {
		u, _ := s.unrounded(x, a)
		for order := range max(time.Functionals.Rows, 1) {
			// An error in the rate moves the value by itself times the span.
			scaled := accuracy
			if order > 0 {
				scaled.Absolute = accuracy.Absolute.Times(1 / (end.Time - s.time.Domain().Lo))
			}
			end.Values[a] = append(end.Values[a], s.d.roundUnknown(a, At(s.d.Work, u, s.time, end.Time, order), scaled))
		}
	}
	return end
}

// roundUnknown is Round with the absolute accuracy in the units of an iterate.
func (d *Discretisation) roundUnknown(unknown int, u *tt.Train, accuracy tt.Accuracy) *tt.Train {
	accuracy.Absolute = accuracy.Absolute.Times(d.Scales[unknown])
	return d.Round(u, accuracy)
}

// Lifted reports whether some unknown has a lift.
func (s *System) Lifted() bool {
	return slices.ContainsFunc(s.lifts, func(lift *tt.Train) bool { return !lift.IsZero() })
}
