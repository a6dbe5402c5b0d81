package follow

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/march"
	"tsmpi/tt"
)

// embeddedMargin is how far the error of order 4 may exceed that allowed in a step, which goes on with order 5.
const embeddedMargin = 8

// rungeKutta takes a step of the pair of Dormand and Prince, whose stages never go back in time. It returns
// the last stage, the state there, and its error over the one allowed.
func (s *attempt) rungeKutta() (last stage, x *tt.Train, excess float64, err error) {
	ticks := march.StageTicks
	w, stages, slopes := s.Work, make([]stage, len(ticks)), make([]*tt.Train, len(ticks))
	// weighted returns the slopes times the length and some weights, carried to the latest stage.
	weighted := func(weights []float64) (terms []tt.Term) {
		for i, weight := range weights {
			if weight != 0 && !slopes[i].IsZero() {
				terms = append(terms, s.carried(weight*(s.end-s.from.Time), slopes[i], stages[i], last))
			}
		}
		return terms
	}
	var first *tt.Train
	for i, tick := range ticks {
		if i == 0 || tick != ticks[i-1] {
			node := float64(tick) / float64(ticks[len(ticks)-1])
			if last, err = s.stage((1-node)*s.from.Time + node*s.end); err != nil {
				return last, nil, 0, err
			}
		}
		if stages[i] = last; i == 0 {
			first = last.Iterate(s.from)
			x = first
		}
		if x, err = s.state(append(weighted(march.StageWeights[i]), s.carried(1, first, stages[0], last)), last, x.Rank()); err != nil {
			return last, nil, 0, err
		}
		if !linalg.Finite(tt.Norm(w, x).Frac) {
			return last, nil, math.Inf(1), nil
		}
		if slopes[i], err = s.slope(last, last.rest, x); err != nil {
			return last, nil, 0, err
		}
		if i == 0 && !x.IsZero() {
			slopes[0] = s.reshifted(x, slopes[0])
		}
	}
	terms, allowed := weighted(march.ErrorWeights), tt.Norm(w, x).Times(embeddedMargin*s.allowed)
	if terms == nil {
		return last, x, 0, nil
	}
	gap, err := tt.Accuracy{Relative: 0.3, Absolute: allowed.Times(0.01)}.RoundRandomised(s.ctx, w, tt.Combination(terms...), x.Rank())
	if err != nil {
		return last, nil, 0, err
	}
	return last, x, tt.Norm(w, gap).Over(allowed), nil
}

// reshifted moves the attempt's shift towards zero, as far as the growth of the state x is slower, and returns x's slope after that.
// With any other shift, steps would err even at an equilibrium.
func (s *attempt) reshifted(x, slope *tt.Train) *tt.Train {
	planned := s.start.shift
	growth := planned + tt.Dot(s.Work, x, slope).Over(tt.Dot(s.Work, x, x))
	s.start.shift = min(max(growth, min(planned, 0)), max(planned, 0))
	if s.start.shift == planned {
		return slope
	}
	return tt.Sum(slope, x.Times(linalg.NewScaled(planned-s.start.shift, 0)))
}
