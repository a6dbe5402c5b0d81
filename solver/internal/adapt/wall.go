package adapt

import (
	"math"
	"slices"

	"tsmpi/basis"
)

// depths are the shares of an axis down to which a wall is graded, in turn, in search of a layer. Within the
// last, the rounding of the coefficients leaves a slope no digit.
var depths = []float64{1e-6, 1e-10}

// meshOf returns the mesh of an interval's space, if it has pieces or can be given some.
func (a *Axis) meshOf(space basis.Space) (m basis.Mesh, ok bool) {
	switch s := space.(type) {
	case *basis.Piecewise:
		m, ok = s.Mesh(), true
	case basis.Spectral:
		m, ok = a.onePiece(s, s.Modes-1), true
	}
	return m, ok && !m.Periodic
}

// deepened returns the mesh with layers at its lower (side 0) or upper end, down to the next of the depths, and whether it has any new ones.
func (a *Axis) deepened(space basis.Space, side int) (basis.Mesh, bool) {
	m, ok := a.meshOf(space)
	if !ok {
		return m, false
	}
	last := len(m.Degrees) - 1
	end, inner, length := m.Breaks[side*(last+1)], m.Breaks[side*last+1-side], m.Breaks[last+1]-m.Breaks[0]
	// A stage that would add only one layer is passed over.
	stage := slices.IndexFunc(depths, func(depth float64) bool { return depth*length < grading*grading*math.Abs(inner-end) })
	if stage < 0 {
		return m, false
	}
	plans := make([]plan, last+1)
	for i, degree := range m.Degrees {
		plans[i].degrees = []int{degree}
	}
	// Each new piece is a fifth as wide as the last. A polynomial's degree on it falls as its coefficients do, to the least.
	own := &plans[side*last]
	for width, degree := inner-end, own.degrees[0]; math.Abs(width) > depths[stage]*length && grading*math.Abs(width) >= a.narrowest(end); {
		width, degree = grading*width, (2*degree+2)/3
		own.breaks, own.degrees = append(own.breaks, end+width), append(own.degrees, degree)
	}
	if side == 0 {
		slices.Reverse(own.breaks)
		slices.Reverse(own.degrees)
	}
	m = a.rebuild(m, plans)
	return m, len(own.breaks) > 0 && m.Size() <= limit(new(basis.Piecewise))*3/2
}

// CanDeepen reports whether Deepened would change a space.
func (a *Axis) CanDeepen(space basis.Space, side int) bool {
	_, ok := a.deepened(space, side)
	return ok
}

// Deepened returns the space graded further towards its lower (side 0) or upper end, if it can be.
func (a *Axis) Deepened(space basis.Space, side int) basis.Space {
	if m, ok := a.deepened(space, side); ok {
		return basis.NewPiecewise(m)
	}
	return space
}
