package solution

import (
	"context"
	"slices"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// instant is the time axis of a function that does not depend on time.
var instant = basis.Spectral{Hi: 1, Modes: 1}

// At returns the field at time t, as a stationary slab. The norm of each
// component, after the mask, is the magnitude of its scale.
func (f Field) At(t float64) Slab {
	slab := f.slabAt(t)
	return slab.retimed(instant, valuesAt(slab.Spaces[0], 0, t))
}

// during returns the slab on another space of time, within its own span.
func (s Slab) during(time basis.Space) Slab {
	if time.Key() == s.Spaces[0].Key() {
		return s
	}
	return s.retimed(time, basis.Transfer(s.Spaces[0], time))
}

// retimed returns the slab on another space of time, given the map to its coefficients.
func (s Slab) retimed(time basis.Space, m linalg.Matrix) Slab {
	w := new(linalg.Work)
	s.Spaces = slices.Clone(s.Spaces)
	s.Spaces[0], s.Train = time, s.Train.Mapped(w, 0, m)
	if s.rank() == 0 {
		s.Components = nil
		return s
	}
	factors := slices.Clone(s.Components.Factors)
	factors[0] = w.MulT(factors[0], m)
	s.Components = s.Mask.Balanced(&cpfactor.Tensor{Scales: s.Components.Scales, Factors: factors})
	return s
}

// rank returns the number of components.
func (s Slab) rank() int {
	if s.Components == nil {
		return 0
	}
	return s.Components.Rank()
}

// maxWrittenOut is the most bond states that components are given one by one. Up
// to here that costs less than the first sketches of a randomised rounding.
const maxWrittenOut = 32

// Whole returns the slab's coefficients as one train, to within rounding.
func (s Slab) Whole(ctx context.Context, w *linalg.Work) (*tt.Train, error) {
	if s.rank() == 0 {
		return s.Train, nil
	}
	source := cpfactor.Components(s.Mask.Balanced(s.Components), int(s.Mask), tt.RightOrthogonal(w, s.Train))
	if s.rank()*s.Mask.Counts(len(s.Spaces)) > maxWrittenOut {
		return tt.Accuracy{Relative: tt.Noise}.RoundRandomised(ctx, w, source, s.Train.Rank())
	}
	out := tt.New(source.Exponent())
	for j := range s.Spaces {
		out.Append(tt.CoreOf(w, source, j))
	}
	return out, nil
}
