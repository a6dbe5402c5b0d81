// Package eigen finds the eigenvalues of least real part of a discretised problem, and
// turns the sweeps' vectors into states: real or complex, of unit norm, and aligned
// with those of a coarser solve. docs/eigenvalues.md has the method.
package eigen

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/tt"
	"tsmpi/tt/sweep"
)

// State is an eigenvalue with the coefficients of each unknown.
type State struct {
	Value complex128
	// Error estimates how far Value is from the eigenvalue of the discrete problem, and Gap is the scale of the distances between the least.
	Error, Gap float64
	// Quadratic is set if the error of Value goes as the square of that of the unknowns.
	Quadratic bool
	Unknowns  []*tt.Train
}

// Solve returns the states of the problem's eigenvalues, or as many as its spaces hold. Earlier, which may be
// nil, has the unknowns of each state of a coarser solve, on these spaces. The solve starts from them, and of
// the states that a multiple eigenvalue has, it returns those nearest to them.
func Solve(ctx context.Context, d *galerkin.Discretisation, earlier [][]*tt.Train, options sweep.EigenOptions) ([]State, sweep.Outcome, error) {
	p, w := d.Problem, d.Work
	op, err := d.Operator(ctx, p.Equations)
	if err != nil {
		return nil, 0, err
	}
	mass, err := d.Operator(ctx, p.Eigen.Mass)
	if err != nil {
		return nil, 0, err
	}
	s := space{w: w, turn: imaginaryUnit(d)}
	units := balance(w, op, d.Sizes())
	op, mass = balanced(op, units), balanced(mass, units)
	var references, guess []*tt.Train
	for _, u := range earlier {
		references = append(references, s.unit(d.Stacked(scaled(u, units, -1))))
		guess = append(guess, s.overReals(references[len(references)-1])...)
	}
	count := options.Count
	if s.isComplex() {
		options.Count *= 2
	}
	pairs, outcome, err := eigenpairs(ctx, d, op, mass, guess, options)
	if err != nil {
		return nil, outcome, err
	}
	if s.isComplex() {
		pairs = s.complexPairs(pairs)
	}
	s.align(pairs, references, options.Tolerance)
	states := make([]State, min(count, len(pairs)))
	for i := range states {
		states[i] = State{pairs[i].Value, pairs[i].Error, pairs[i].Gap, pairs[i].Quadratic, scaled(d.Unstacked(pairs[i].X), units, 1)}
		if err := normalise(d, states[i].Unknowns, i >= len(references)); err != nil {
			return nil, outcome, err
		}
	}
	return states, outcome, w.Poll(ctx)
}

// normalise scales a state so that the integral of its square is 1, and if its sign is free, so that its integral is not negative.
func normalise(d *galerkin.Discretisation, u []*tt.Train, signed bool) error {
	square := d.Norm(u)
	square = square.Mul(square)
	one := tt.New(0, tt.Core{Left: 1, Modes: 1, Right: 1, Data: []float64{1}})
	for _, s := range d.Spaces[1:] {
		// The spaces are orthonormal under a probability measure, but only a law's integrals are in it.
		if domain := s.Domain(); !domain.Law && linalg.Finite(domain.Hi-domain.Lo) {
			square = square.Times(domain.Hi - domain.Lo)
		}
		load, err := s.Load(nil, 0)
		if err != nil {
			return err
		}
		one.Append(tt.Core{Left: 1, Modes: len(load), Right: 1, Data: load})
	}
	factor := square.Sqrt().Inverse()
	if signed && tt.Dot(d.Work, one, u[0]).Frac < 0 {
		factor.Frac = -factor.Frac
	}
	for a := range u {
		u[a] = u[a].Times(factor)
	}
	return nil
}

// space is that of the iterates, over the real or the complex numbers.
type space struct {
	w *linalg.Work
	// turn multiplies site 0 by i. It is empty if the unknowns are real.
	turn linalg.Matrix
}

func (s space) isComplex() bool { return s.turn.Data != nil }

// imaginaryUnit returns space.turn. Either all unknowns are complex, or none is.
func imaginaryUnit(d *galerkin.Discretisation) (turn linalg.Matrix) {
	if n := len(d.Problem.Unknowns); d.Problem.Unknowns[0].Real {
		turn = linalg.New(n, n)
		for a := 0; a < n; a += 2 {
			turn.Set(a, a+1, -1)
			turn.Set(a+1, a, 1)
		}
	}
	return turn
}

// overReals returns vectors whose real combinations are the multiples of x.
func (s space) overReals(x *tt.Train) []*tt.Train {
	if !s.isComplex() {
		return []*tt.Train{x}
	}
	return []*tt.Train{x, x.Mapped(s.w, 0, s.turn)}
}

func (s space) unit(x *tt.Train) *tt.Train { return x.Times(tt.Norm(s.w, x).Inverse()) }

// combination returns Σ weights[i] xs[i], without the terms and the directions that are only rounding error.
func (s space) combination(weights []float64, xs []*tt.Train) *tt.Train {
	var terms []*tt.Train
	for i, x := range xs {
		if math.Abs(weights[i]) > tt.Noise {
			terms = append(terms, x.Times(linalg.NewScaled(weights[i], 0)))
		}
	}
	switch len(terms) {
	case 0:
		return tt.Zero(xs[0].Modes())
	case 1:
		return terms[0]
	}
	return tt.Round(s.w, tt.Sum(terms...), 10*tt.Noise)
}

// complexPairs returns the eigenpairs of a complex problem, given those of its real form, which has each
// value and also its conjugate. If the real form has M(u + iv) = λ(u + iv) and J multiplies by i, then
// u + Jv is a state of λ and u - Jv one of its conjugate, wherever they do not vanish.
func (s space) complexPairs(pairs []sweep.Eigenpair) (found []sweep.Eigenpair) {
	// A candidate is a state or nothing, but for its errors. This tells the two apart.
	const genuine = 0.1
	for i, pair := range pairs {
		terms, weights := []*tt.Train{pair.X}, []float64{1}
		if sign := math.Copysign(1, imag(pair.Value)); imag(pair.Value) != 0 {
			first := min(i, i+int(sign))
			terms, weights = []*tt.Train{pairs[first].X, s.overReals(pairs[first+1].X)[1]}, []float64{1, sign}
		}
		z := s.combination(weights, terms).Times(tt.Norm(s.w, terms[0]).Hypot(tt.Norm(s.w, terms[len(terms)-1])).Inverse())
		for _, other := range found {
			if cmplx.Abs(pair.Value-other.Value) <= sameValue*(pair.Error+other.Error) {
				known := s.overReals(other.X)
				z = s.combination([]float64{1, -tt.Dot(s.w, z, known[0]).Float(), -tt.Dot(s.w, z, known[1]).Float()}, slices.Insert(known, 0, z))
			}
		}
		if tt.Norm(s.w, z).Float() > genuine {
			pair.X = s.unit(z)
			found = append(found, pair)
		}
	}
	return found
}
