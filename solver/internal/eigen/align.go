package eigen

import (
	"math"
	"math/cmplx"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/sweep"
)

// sameValue is the distance, in their errors, up to which two eigenvalues count as one multiple value.
const sameValue = 2

// align turns the states of each multiple eigenvalue, or conjugate pair, by the orthogonal matrix that brings them nearest
// to the references of the same places (the Procrustes problem). For a simple eigenvalue that is a sign, or a phase.
func (s space) align(pairs []sweep.Eigenpair, references []*tt.Train, tolerance float64) {
	var hi int
	for lo := 0; lo < min(len(pairs), len(references)); lo = hi {
		for hi = lo + 1; hi < len(pairs) && s.together(pairs[hi-1], pairs[hi]); {
			hi++
		}
		var states, targets []*tt.Train
		for i := lo; i < hi; i++ {
			states = append(states, s.overReals(s.unit(pairs[i].X))...)
			if i < len(references) {
				targets = append(targets, s.overReals(references[i])...)
			}
		}
		overlaps := linalg.New(len(targets), len(states))
		for k := range overlaps.Data {
			overlaps.Data[k] = tt.Dot(s.w, targets[k/len(states)], states[k%len(states)]).Float()
		}
		u, values, vt := s.w.SVD(overlaps)
		if values[len(values)-1] < 0.5 {
			// These are other states than the references were. No turn makes them agree, and any could spoil their ranks.
			continue
		}
		turn, stride := s.w.Mul(u, vt), len(states)/(hi-lo)
		for k := 0; k < len(targets); k += stride {
			x := s.combination(turn.Row(k), states)
			if len(states) > 1 {
				// A sum of states has the sum of their ranks, but what is left of the others' is below their accuracy.
				x = tt.Round(s.w, x, tolerance)
			}
			pairs[lo+k/stride].X = x
		}
	}
}

// together reports whether the states of two neighbouring eigenvalues may be mixed.
func (s space) together(a, b sweep.Eigenpair) bool {
	if !s.isComplex() {
		a.Value, b.Value = complex(real(a.Value), math.Abs(imag(a.Value))), complex(real(b.Value), math.Abs(imag(b.Value)))
	}
	return cmplx.Abs(a.Value-b.Value) <= sameValue*(a.Error+b.Error)
}
