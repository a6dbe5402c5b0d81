package galerkin

import (
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// State is the unknowns at one time.
//
// Its trains hold coefficients in Spaces, with one mode on site 0. Where the
// norm has a weight, orthogonalising them as they are would lose the digits
// that the weight protects: round them only through a Discretisation.
type State struct {
	Time float64
	// Spaces has the space of each site. That of site 0 is nil.
	Spaces []basis.Space
	// Values[a] has unknown a and then, if it is of second order in time, its rate.
	// For an unknown with no time derivative it is only a guess, and may be zero.
	Values [][]*tt.Train
}

// Initial returns the state at the first time. It rounds nothing that is separable, since a tiny part of it may grow.
func (d *Discretisation) Initial(ctx context.Context) (State, error) {
	spaces := d.On(Instant())
	s := State{Time: d.Problem.Axes[0].Lo, Spaces: d.Spaces}
	for _, unknown := range d.Problem.Unknowns {
		values := []*tt.Train{tt.Zero(Sizes(spaces))}
		for k, data := range unknown.Initial {
			value, err := d.data(ctx, data, spaces)
			if err != nil {
				return s, err
			}
			values = append(values[:k], d.perturbed(value))
		}
		s.Values = append(s.Values, values)
	}
	return s, nil
}

// Transferred returns the state projected on other spaces.
func (s State) Transferred(w *linalg.Work, spaces []basis.Space) State {
	out := State{Time: s.Time, Spaces: spaces, Values: make([][]*tt.Train, len(s.Values))}
	for a, values := range s.Values {
		for _, v := range values {
			out.Values[a] = append(out.Values[a], Transfer(w, v, s.Spaces, spaces))
		}
	}
	return out
}

// Transfer returns the L2 projection of u from one list of spaces on another. It leaves a site whose new space is nil.
func Transfer(w *linalg.Work, u *tt.Train, from, to []basis.Space) *tt.Train {
	out, known := u.Copy().In(w.Store), map[[2]string]linalg.Matrix{}
	for j, s := range to {
		if s == nil || s == from[j] || from[j].Key() == s.Key() {
			continue
		}
		if basis.Nested(from[j], s) {
			out.Resize(j, s.Size())
			continue
		}
		key := [2]string{from[j].Key(), s.Key()}
		if known[key].Data == nil {
			known[key] = basis.Transfer(from[j], s)
		}
		out.Map(w, j, known[key], false)
	}
	return out
}

// At returns a derivative in time of a train on a span, at one time.
func At(w *linalg.Work, u *tt.Train, time basis.Space, t float64, order int) *tt.Train {
	return u.Mapped(w, 0, basis.Table(time, []float64{t}, order))
}

// Mismatch returns the relative distance of the first state from the nearest one that meets the essential conditions.
func (d *Discretisation) Mismatch(ctx context.Context, first State) (float64, error) {
	// Over so short a span, the mean of the boundary data is its first value.
	const moment = 1e-9
	time := d.Problem.Axes[0]
	lifts, err := d.Lift(ctx, Span(time.Lo, time.Lo+moment*max(time.Hi-time.Lo, math.Abs(time.Lo)), 1))
	if err != nil {
		return 0, err
	}
	var values, gaps []*tt.Train
	for a, lift := range lifts {
		value, gap := first.Values[a][0], tt.Zero(lift.Modes())
		if u := d.Problem.Unknowns[a]; len(u.Initial) > 0 && len(slices.Concat(u.Conditions...)) > 0 {
			rest := tt.Sum(value, lift.Negated())
			gap = tt.Sum(rest, d.Extended(a, d.Tested(a, rest)).Negated())
		}
		values, gaps = append(values, value), append(gaps, gap)
	}
	return d.Norm(gaps).Over(d.Norm(values).Max(d.Norm(lifts))), nil
}
