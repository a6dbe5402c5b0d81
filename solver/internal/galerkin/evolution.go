package galerkin

import (
	"context"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/nodal"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Evolution is a problem in the form x' = A x + F(t, x), discrete in x alone. Site 0 of x runs over the unknowns.
type Evolution struct {
	A tt.Operator
	// F is nil if it is zero. Its result is not rounded, and its accuracy is that of its nonlinear terms.
	F func(ctx context.Context, t float64, x *tt.Train, accuracy tt.Accuracy) (*tt.Train, error)
	// Varying is nil unless F(t, x) = B(t) x with separable coefficients. It then returns B(t).
	Varying func(ctx context.Context, t float64) (tt.Operator, error)

	d     *Discretisation
	stack stack
	// lifts carries the boundary data of each unknown, which is constant in time.
	lifts []*tt.Train
	// F is the sum of these: a constant, data that varies in time, and the terms that are nonlinear or have coefficients that vary in time.
	constant *tt.Train
	forcing  []*problem.Expr
	rest     nonlinear
}

// Evolution returns the problem as an Evolution, or nil if it has no such form: each equation must
// have a constant times its own unknown's first time derivative and no other, and essential data must not move.
func (d *Discretisation) Evolution(ctx context.Context) (*Evolution, error) {
	m := len(d.Axes)
	steady, forcing, rest := make([]*problem.Expr, m), make([]*problem.Expr, m), make([]*problem.Expr, m)
	for k := range m {
		rate, ok := explicitRate(d.Problem, k)
		if !ok {
			return nil, nil
		}
		for _, term := range rate {
			switch {
			case term.Kind() != problem.Nonlinear && Autonomous(term):
				steady[k] = with(steady[k], term)
			case term.Kind() == problem.Data:
				forcing[k] = with(forcing[k], term)
			default:
				rest[k] = with(rest[k], term)
			}
		}
	}
	e := &Evolution{d: d, stack: plainStack(m, Instant()), forcing: forcing}
	terms, err := d.linearTerms(ctx, steady, Instant())
	if err != nil {
		return nil, err
	}
	if e.lifts, err = d.Lift(ctx, Instant()); err != nil {
		return nil, err
	}
	known, err := d.known(ctx, steady, terms, e.lifts, Instant())
	if err != nil {
		return nil, err
	}
	if e.rest, err = d.newNonlinear(rest, Instant()); err != nil {
		return nil, err
	}
	e.A, e.constant = d.stacked(e.stack, terms), e.stack.joined(d.Work, known)
	driven := !e.constant.IsZero() || slices.ContainsFunc(forcing, func(f *problem.Expr) bool { return f != nil })
	if e.rest != nil || driven {
		e.F = e.remainder
	}
	if e.rest != nil && !driven && separableLinear(rest) && !slices.ContainsFunc(e.lifts, func(lift *tt.Train) bool { return !lift.IsZero() }) {
		e.Varying = func(ctx context.Context, t float64) (tt.Operator, error) {
			pinned := make([]*problem.Expr, m)
			for k, formula := range rest {
				pinned[k] = nodal.Pin(formula, 0, t)
			}
			return d.Operator(ctx, pinned)
		}
	}
	return e, nil
}

// separableLinear reports whether each term of the formulas is a chain times one unknown.
func separableLinear(formulas []*problem.Expr) bool {
	return !slices.ContainsFunc(formulas, func(e *problem.Expr) bool {
		return slices.ContainsFunc(e.All(), func(t problem.Term) bool { return t.Kind() != problem.Linear || len(t.Fields) > 1 })
	})
}

func with(e *problem.Expr, term problem.Term) *problem.Expr {
	return &problem.Expr{Terms: append(e.All(), term)}
}

// explicitRate returns the terms of an unknown's time derivative, if its equation can be solved for that by a division.
func explicitRate(p *problem.Problem, k int) (rate []problem.Term, ok bool) {
	moves := func(c problem.Essential) bool {
		return slices.ContainsFunc(c.Data.All(), func(t problem.Term) bool { return !Autonomous(t) })
	}
	if u := p.Unknowns[k]; len(u.Initial) != 1 || slices.ContainsFunc(slices.Concat(u.Conditions...), moves) {
		return nil, false
	}
	var mass linalg.Scaled
	for _, term := range p.Equations[k].All() {
		if len(term.Fields) != 1 || term.Fields[0].Composite != nil {
			if takesRate(term) {
				return nil, false
			}
			rate = append(rate, term)
			continue
		}
		rated := where(term, func(e problem.Edge) bool { return e.Orders[0] > 0 })
		if len(rated.Chain.Sites[0].Edges) > 0 {
			factor, constant := rateFactor(rated.Chain)
			if !constant || term.Fields[0].Unknown != k {
				return nil, false
			}
			mass = mass.Add(factor)
		}
		for _, timed := range []bool{false, true} {
			part := where(term, func(e problem.Edge) bool { return e.Orders[0] == 0 && (e.Func != nil) == timed })
			if len(part.Chain.Sites[0].Edges) > 0 {
				rate = append(rate, part)
			}
		}
	}
	for i, term := range rate {
		rate[i] = where(term, func(problem.Edge) bool { return true })
		for n := range rate[i].Chain.Sites[0].Edges {
			rate[i].Chain.Sites[0].Edges[n].Weight /= -mass.Frac
		}
		rate[i].Chain.Exp -= mass.Exp
	}
	return rate, mass.Frac != 0
}

// where returns a copy of the term with only the chosen edges on site 0.
func where(term problem.Term, keep func(problem.Edge) bool) problem.Term {
	c := *term.Chain
	c.Sites = slices.Clone(c.Sites)
	c.Sites[0].Edges = slices.DeleteFunc(slices.Clone(c.Sites[0].Edges), func(e problem.Edge) bool { return !keep(e) })
	return problem.Term{Fields: term.Fields, Chain: &c}
}

// rateFactor returns c if a chain is c times the first time derivative, and whether it is.
func rateFactor(c *problem.Chain) (factor linalg.Scaled, constant bool) {
	simple := func(j int, e problem.Edge) float64 {
		if j == 0 && e.Func == nil && e.Orders[0] == 1 || j > 0 && plain(e) {
			return 1
		}
		return 0
	}
	all := pathSum(c, func(int, problem.Edge) float64 { return 1 })
	return pathSum(c, func(_ int, e problem.Edge) float64 { return e.Weight }), pathSum(c, simple) == all
}

// remainder is Evolution.F.
func (e *Evolution) remainder(ctx context.Context, t float64, x *tt.Train, accuracy tt.Accuracy) (*tt.Train, error) {
	d := e.d
	e.rest.setTime(t)
	values, err := e.rest.tested(ctx, d, e.Slab(x), accuracy)
	if err != nil {
		return nil, err
	}
	for k, forcing := range e.forcing {
		if forcing != nil {
			value, err := d.data(ctx, nodal.Pin(forcing, 0, t), d.On(Instant()))
			if err != nil {
				return nil, err
			}
			values[k] = tt.Sum(values[k], d.Tested(k, value))
		}
	}
	return tt.Sum(e.constant, e.stack.joined(d.Work, values)), nil
}

// Iterate returns the x of a state. It is not rounded, so the ranks of the unknowns and of their lifts add up.
func (e *Evolution) Iterate(s State) *tt.Train {
	parts := make([]*tt.Train, len(e.lifts))
	for a, lift := range e.lifts {
		parts[a] = e.d.Tested(a, tt.Sum(s.Values[a][0], lift.Negated()))
	}
	return e.stack.joined(e.d.Work, parts)
}

// State is the inverse of Iterate.
func (e *Evolution) State(t float64, x *tt.Train) State {
	s := State{Time: t, Spaces: e.d.Spaces}
	for _, u := range e.Slab(x) {
		s.Values = append(s.Values, []*tt.Train{u})
	}
	return s
}

// Slab returns the coefficients of each unknown, from a train whose site 0 runs over the
// unknowns and, within each, over Legendre modes in time. They are not rounded.
func (e *Evolution) Slab(x *tt.Train) []*tt.Train {
	s := plainStack(len(e.lifts), Span(0, 1, x.Shape(0).Modes/len(e.lifts)))
	u := make([]*tt.Train, len(e.lifts))
	for a, lift := range e.lifts {
		u[a] = e.d.Extended(a, s.part(e.d.Work, x, a))
		if !lift.IsZero() {
			u[a] = tt.Sum(u[a], lift.Resized(u[a].Modes()))
		}
	}
	return u
}
