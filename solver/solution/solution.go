// Package solution is what a solve returns: functions of space and time, with
// their values, functionals and statistics, and an error for each such number.
//
// A solution carries a witness, which is the same from a finer solve. The error
// of a number combines its distance from the witness's with its spread over
// randomly perturbed copies of the witness, as in stochastic arithmetic
// (Vignes 1993). Samples are drawn by conditional distributions (Dolgov,
// Anaya-Izquierdo, Fox and Scheichl 2020).
package solution

import (
	"fmt"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Slab is a real function over one span of time: Train plus the masked
// Components. Both hold coefficients in the orthonormal functions of Spaces.
type Slab struct {
	// Spaces[0] is the span of time, with Legendre polynomials, and Spaces[i] is
	// x[i]. A stationary solution has one constant mode on [0, 1] for time.
	Spaces []basis.Space
	// Train may be zero, but not nil.
	Train *tt.Train
	// Components, which may be nil, is a further part in CP form. Mask applies to it alone.
	Components *cpfactor.Tensor
	Mask       cpfactor.Mask
	// Weights is set on a witness whose solve measured errors in a product weight.
	// It has each site's Gram matrix in that weight, or an empty matrix for the identity.
	Weights []linalg.Matrix
	// Laws, in place of Weights, has for each site the same functions under the normal law in which the solve measured
	// errors, or nil. The Gram matrix of a much narrower law would be singular to rounding.
	Laws []basis.Space
}

// Field is a real function of space and time. Its slabs follow each other in
// ascending time. They have the same axes, but their spaces may differ.
type Field []Slab

// Unknown names a field. A complex unknown is two, its real and then its imaginary part.
type Unknown struct {
	Name            string
	Real, Imaginary bool
}

// Eigenvalue is an eigenvalue with an estimate of its absolute error.
type Eigenvalue struct {
	Real, Imaginary, Error float64
	// Spacing is the scale of the distances between the least eigenvalues, by which a solve judges one that is zero. It is not stored.
	Spacing float64
}

// State has a field for each unknown.
type State struct {
	Fields []Field
	// Witness is Fields from a finer solve, with slabs of its own. Where it is nil, no error is known.
	Witness []Field
	// Eigenvalue is nil unless the state is an eigenstate.
	Eigenvalue *Eigenvalue
}

// Solution is the answer to a problem. Its methods read the first state, and
// those that take no formula read that state's first field.
type Solution struct {
	Timed bool
	// Backward is set if the solve ran from the last time to the first.
	Backward bool
	// ValidFrom is the time from which on, in the direction of the solve, the tolerance holds.
	ValidFrom float64
	// Unknowns names the fields of a state. Nil stands for one real unknown, u.
	Unknowns []Unknown
	// States has one entry, unless the problem asks for several eigenstates.
	States []State
	// Tolerance and AbsoluteTolerance are the job's.
	Tolerance, AbsoluteTolerance float64
	// Safety times the distance to the witness estimates an error. Less than 1 counts as 1.
	Safety float64
	// Shared is a relative error that the witness has too, such as that of the data. At 1 the solve has failed, and every error is infinite.
	Shared float64
	// Views are further solves of the same problem in other norms, with the same states and
	// unknowns and a witness each. An output is taken from the solution or view that gives it the most digits,
	// and any other number from a view only if the solution does not give it well.
	Views []*Solution

	// forPictures is set by ForPictures, which also keeps the ensembles that it has made.
	forPictures bool
	ensembles   map[moment]ensemble
	// work, if it is not nil, does the reductions.
	work *linalg.Work
}

// Of returns the solution that is one real function, with no witness.
func Of(timed bool, slabs ...Slab) *Solution {
	return &Solution{Timed: timed, States: []State{{Fields: []Field{slabs}}}}
}

// Field returns the first field of the first state, which for most problems is the only one.
func (s *Solution) Field() Field { return s.States[0].Fields[0] }

// Dim returns the number of coordinates, time aside.
func (s *Solution) Dim() int { return len(s.Field()[0].Spaces) - 1 }

// Witnessed reports whether errors can be estimated. They cannot in a file of version 1.
func (s *Solution) Witnessed() bool { return s.States[0].Witness != nil }

// State returns the solution that has only eigenstate k, counted from 0.
func (s *Solution) State(k int) (*Solution, error) {
	if k < 0 || k >= len(s.States) {
		return nil, fmt.Errorf("there is no state %d: the solution has %d, counted from 0", k, len(s.States))
	}
	out := *s
	out.States, out.Views, out.ensembles = s.States[k:k+1], nil, nil
	for _, view := range s.Views {
		if view, err := view.State(k); err == nil {
			out.Views = append(out.Views, view)
		}
	}
	return &out, nil
}

// ForPictures returns the solution with errors that come from the distance to the witness alone, and a grid's
// scale from that grid alone. They cost far less and serve for a whole picture, but any one may vanish by accident.
// A solve in a weighted norm keeps its full estimates: where the weight is small, it and its witness may agree and both be wrong.
// The result is not safe for concurrent use.
func (s *Solution) ForPictures() *Solution {
	out := *s
	out.forPictures, out.Views = !s.Witnessed() || !s.States[0].Witness[0].slabAt(s.End()).weighted(), nil
	out.ensembles = map[moment]ensemble{}
	for _, view := range s.Views {
		out.Views = append(out.Views, view.ForPictures())
	}
	return &out
}

// Names returns the unknown of each field.
func (s *Solution) Names() []Unknown {
	if s.Unknowns == nil {
		return []Unknown{{Name: "u"}}
	}
	return s.Unknowns
}

// Size returns the most functions that any field has on each site, and the most slabs.
func (s *Solution) Size() (modes []int, slabs int) {
	modes = make([]int, s.Dim()+1)
	for _, state := range s.States {
		for _, field := range state.Fields {
			slabs = max(slabs, len(field))
			for _, slab := range field {
				for j, space := range slab.Spaces {
					modes[j] = max(modes[j], space.Size())
				}
			}
		}
	}
	return modes, slabs
}

// Problem returns the axes and the unknowns, as a problem with no equations. job.NewQueries compiles formulas for it.
func (s *Solution) Problem() *problem.Problem {
	families := map[basis.Kind]problem.Family{basis.Interval: problem.Legendre, basis.Circle: problem.Fourier, basis.Line: problem.Hermite, basis.Normal: problem.Normal}
	p := &problem.Problem{Timed: s.Timed, Backward: s.Backward}
	for site := range s.Dim() + 1 {
		span := s.Span(site)
		p.Axes = append(p.Axes, problem.Axis{Lo: span.Lo, Hi: span.Hi, Family: families[span.Kind], Law: span.Law, Center: span.Mean, Scale: span.Deviation})
	}
	for _, u := range s.Names() {
		p.Unknowns = append(p.Unknowns, problem.Unknown{Name: u.Name, Real: u.Real, Imaginary: u.Imaginary})
	}
	return p
}
