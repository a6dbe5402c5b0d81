// Package adapt chooses the basis of one axis: the first one from the data, and
// each later one from the coefficients of a solution. Its decisions are pure functions.
//
// A solution enters as a profile: the n by k matrix of its centred core on the
// axis, in the coefficients of the space and over the solution's norm. The norm
// of row a is the part of the solution that lies in function a. A target is the
// axis's share of the relative error. It must exceed the error of the algebraic
// solve, whose noise no basis resolves.
//
// Pieces follow Gui and Babuška, "The h, p and h-p versions of the finite element
// method in 1 dimension" (1986). The choice between a higher degree and a split
// is that of Mavriplis, "Adaptive mesh strategies for the spectral element method" (1994).
package adapt

import (
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
)

const (
	// rounding is the relative error of a projection.
	rounding = 1e-14
	// gain is the factor by which a witness should cut the error. The gap
	// between the two is then within a tenth of the error itself.
	gain = 10
)

// Needs is what a problem asks of one axis.
type Needs struct {
	Axis problem.Axis
	// Order is the highest derivative along the axis.
	Order int
	// Data are the factors on this axis of the forcing and of the initial and boundary data.
	// Coefficients are those that multiply an unknown or stand inside a composite. Nil entries are ignored.
	Data, Coefficients []basis.Func
	// Leading has those of Coefficients that multiply the highest derivative.
	Leading []basis.Func
	// Potentials and Drifts are the coefficients of u and of its slope along the axis, with the other axes
	// at their middles, where nothing drives the solution. A potential has the sign that it has beside -lap(u).
	Potentials, Drifts []basis.Func
	// Points are the places of point sources.
	Points []float64
	// Sources and SourcePoints are those of Data and Points that belong to the equation, and so act at all times.
	Sources      []basis.Func
	SourcePoints []float64
	// Pins are the places at which outputs are read.
	Pins []float64
	// Nonlinear is set if the problem has a nonlinear term or a composite.
	Nonlinear bool
	// Eigen is set if the solution may have modes that nothing drives.
	Eigen bool
	// Density is set if the equation has a line of solutions, as that of a stationary density has.
	Density bool
	Timed   bool
	// Waves is set if the equation carries a kink or a jump along, where diffusion would smooth it in its place.
	Waves bool
	// RoughStart is set if the initial data has a kink or a jump, also inside a composite.
	RoughStart bool
}

// Axis makes the decisions for one axis. It never changes, so axes that are alike can share one.
type Axis struct {
	needs Needs
	// plain is the axis's space without pieces, of any size.
	plain basis.Space
	// cuts are the points inside the axis at which pieces must meet, ascending.
	cuts []float64
	// data and coefficients are the expansions in the plain space, if there are no cuts.
	data, coefficients []expansion
	// exact, if positive, is a number of levels that holds the solution exactly.
	exact int
	// stride is the longest step between the wavenumbers that the coefficients couple.
	stride int
	// degenerate tells at which ends a coefficient vanishes or is infinite. Power tells which of those are
	// singular points of the equation: a leading coefficient vanishes there, or any is infinite.
	degenerate, power [2]bool
	// landmarks are those of an axis of Hermite functions.
	landmarks []landmark
}

// New studies the functions on an axis. Its error is a *basis.FunctionError.
func New(needs Needs) (*Axis, error) {
	needs.Data, needs.Coefficients = present(needs.Data), present(needs.Coefficients)
	a := &Axis{needs: needs, plain: Fixed(needs.Axis, 1)}
	if h, ok := a.plain.(basis.Hermite); ok && !h.Normal {
		a.plain, a.landmarks = a.placeOnData(h), a.findLandmarks()
		a.centreAmongLandmarks()
	}
	if s, ok := a.plain.(basis.Spectral); ok {
		a.cuts = a.findCuts(s)
		a.findDegenerate(s)
	}
	if len(a.cuts) > 0 {
		return a, nil
	}
	return a, a.expandAll()
}

// Fixed returns the axis's space without pieces, with the given number of modes or, on a circle, the next odd one.
func Fixed(axis problem.Axis, modes int) basis.Space {
	switch {
	case axis.Family == problem.Fourier:
		return basis.Spectral{Periodic: true, Lo: axis.Lo, Hi: axis.Hi, Modes: modes | 1, Law: axis.Law}
	case axis.Family == problem.Normal || axis.Family == problem.Hermite:
		h := basis.Hermite{Normal: axis.Family == problem.Normal, Centre: axis.Center, Scale: axis.Scale, Modes: modes}
		if math.IsNaN(h.Centre) {
			h.Centre = 0
		}
		if h.Scale == 0 {
			h.Scale = 1
		}
		return h
	case axis.Law && (axis.Alpha != 0 || axis.Beta != 0):
		return basis.Beta{Family: basis.Jacobi{Alpha: axis.Alpha, Beta: axis.Beta}, Lo: axis.Lo, Hi: axis.Hi, Modes: modes}
	}
	return basis.Spectral{Lo: axis.Lo, Hi: axis.Hi, Modes: modes, Law: axis.Law}
}

// First returns a space that holds the data to the given relative accuracy, and
// whether some data is beyond every space. It also holds any tiny part of the
// data that stands out from the decay of the rest, since that may resonate. An
// accuracy of zero asks for all of the data, as far as a moderate size allows.
func (a *Axis) First(accuracy float64) (space basis.Space, beyond bool) {
	if a.Blind() {
		return withLevels(a.plain, blindLevels(accuracy)), false
	}
	if a.wantsPieces(accuracy) {
		return a.firstPieces(accuracy)
	}
	levels, beyond := a.firstLevels(accuracy)
	return a.Covering(withLevels(a.plain, levels), accuracy, false), beyond
}

// Tail estimates the norm of the part of the solution that the space misses.
func (a *Axis) Tail(space basis.Space, profile linalg.Matrix) float64 {
	if a.Blind() {
		return 0
	}
	if p, ok := space.(*basis.Piecewise); ok {
		return totalTail(a.survey(p.Mesh(), p.Pieces(profile)))
	}
	return a.plainDecay(space, profile).tail
}

// Refine returns a space whose Tail should be within the target, though at most
// about twice as large. That is the same space if its own Tail is, or if it is at its limit, when ok is false.
func (a *Axis) Refine(space basis.Space, profile linalg.Matrix, target float64) (next basis.Space, ok bool) {
	target = max(target, rounding)
	if !(a.Tail(space, profile) > target) {
		return space, true
	}
	if p, pieces := space.(*basis.Piecewise); pieces {
		next = a.refinePieces(p, profile, target)
	} else {
		next = a.refinePlain(space, profile, target, limit(space))
	}
	return next, next.Key() != space.Key()
}

// Finer returns the space for a witness: one whose Tail should be within the
// target and far below that of space, so that two solutions differ by what the
// first one missed. It is the same space if that holds the solution exactly. If the
// limit on the size keeps it from even halving an error above the target, ok is false.
func (a *Axis) Finer(space basis.Space, profile linalg.Matrix, target float64) (next basis.Space, ok bool) {
	target = max(target, rounding)
	if a.Blind() {
		next = a.grown(space, max(blindLevels(target), space.Size()+max(2, space.Size()/4)), limit(space))
		return next, next != space
	}
	// What is far below the target need not fall further, and may be noise that cannot.
	goal := max(min(target, a.Tail(space, profile)/gain), target/gain, rounding)
	if p, pieces := space.(*basis.Piecewise); pieces {
		return a.finerPieces(p, profile, goal)
	}
	return a.finerPlain(space, profile, goal)
}

// Doubled returns a space of the same kind with about twice the functions, within the limit.
func (a *Axis) Doubled(space basis.Space) basis.Space {
	n := space.Size()
	if _, pieces := space.(*basis.Piecewise); !pieces {
		return a.grown(space, 2*levelsIn(space, n), limit(space))
	}
	flat := linalg.Matrix{Rows: n, Cols: 1, Data: slices.Repeat([]float64{1 / math.Sqrt(float64(n))}, n)}
	next, _ := a.Refine(space, flat, 0)
	return next
}

// limit returns the size at which Refine stops. A witness may be half as large again.
func limit(space basis.Space) int {
	switch space.(type) {
	case basis.Spectral:
		return problem.MaxModes
	case *basis.Piecewise:
		// Their basis and forms are dense, and cost the cube of this: about a second.
		return 1024
	}
	// With the witness, the outermost Gauss-Hermite weight is then about to underflow.
	return 256
}

// present returns the functions that are not nil.
func present(functions []basis.Func) (kept []basis.Func) {
	for _, f := range functions {
		if f != nil {
			kept = append(kept, f)
		}
	}
	return kept
}

// Narrowest returns the share of its axis that the narrowest piece of a space has.
func Narrowest(space basis.Space) float64 {
	share := 1.0
	if p, ok := space.(*basis.Piecewise); ok {
		breaks, d := p.Mesh().Breaks, p.Domain()
		for i, x := range breaks[1:] {
			share = min(share, (x-breaks[i])/(d.Hi-d.Lo))
		}
	}
	return share
}
