package follow

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// mostTerms ends a series. One that needs more has large terms that cancel.
const mostTerms = 16

// taylor is rungeKutta for a rest R that commutes with K, as the correlation of constant diffusions does. Then
//
//	exp(h (K + R)) = exp((h - a) K) exp(h R) exp(a K)
//
// for any lead a, and exp(h R) is its Taylor series, whose later terms are small and so of low rank. The lead damps the high
// modes of a kink before they cost rank. It takes half of the variance that the adjoint leaves to spare.
func (s *attempt) taylor() (last stage, x *tt.Train, excess float64, err error) {
	w, length := s.Work, s.end-s.from.Time
	lead := min((1-s.mismatch*s.mismatch)/2*(s.End()-s.from.Time), length)
	var stages [3]stage
	for i, t := range []float64{s.from.Time, min(s.from.Time+lead, s.end), s.end} {
		if stages[i], err = s.stage(t); err != nil {
			return last, nil, 0, err
		}
	}
	middle, last := stages[1], stages[2]
	term := stages[0].Iterate(s.from)
	if term, err = s.state([]tt.Term{s.carried(1, term, stages[0], middle)}, middle, term.Rank()); err != nil {
		return last, nil, 0, err
	}
	// The errors of the terms add in squares.
	accuracy, guess := tt.Accuracy{Absolute: tt.Norm(w, term).Times(middle.rounding / 2 / math.Sqrt(mostTerms))}, term.Rank()
	terms := []tt.Term{s.carried(1, term, middle, last)}
	for k := 1; !term.IsZero(); k++ {
		if k > mostTerms {
			return last, nil, math.Pow(2, order), nil
		}
		next := tt.Term{Weight: linalg.NewScaled(length/float64(k), 0), Source: middle.rest.On(term)}
		if term, err = accuracy.RoundRandomised(s.ctx, w, tt.Combination(next), term.Rank()); err != nil {
			return last, nil, 0, err
		}
		terms = append(terms, s.carried(1, term, middle, last))
	}
	x, err = s.state(terms, last, guess)
	// The number of terms grows about as the root of the length.
	return last, x, math.Pow(float64(len(terms)-1)/mostTerms, 2*order), err
}

// longestSeries returns half the length of a step from time t at which the series would undo all the damping of the high
// modes: by the lead, and by the weakest diffusion since the first time.
func (f *Frame) longestSeries(t float64) float64 {
	q := f.mismatch * f.mismatch
	return (1 - q) * ((f.End()-t)/2 + t - f.knots[0].time) / q / 2
}
