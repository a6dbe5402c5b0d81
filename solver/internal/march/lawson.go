package march

import (
	"context"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// The Runge-Kutta pair of orders 5 and 4 of Dormand and Prince (1980). Its last stage is the first of the next step.
var (
	// StageTicks are the times of the stages. The last is the length of the step.
	StageTicks   = []int{0, 18, 27, 72, 80, 90, 90}
	StageWeights = [][]float64{
		{},
		{1. / 5},
		{3. / 40, 9. / 40},
		{44. / 45, -56. / 15, 32. / 9},
		{19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
		{9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
		{35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
	}
	ErrorWeights = []float64{71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40}
)

// embeddedMargin is how far the error of order 4 may exceed that allowed in a step, which goes on with order 5.
const embeddedMargin = 16

// lawson takes Runge-Kutta steps on exp(-t K) x (Lawson 1967), for x' = K x + N(t, x) with the Kronecker sum K.
// No stage is earlier than the one before, so K may damp as much as it likes.
type lawson struct {
	explicit
	// rest is A - K. N is that and F.
	rest tt.Operator
}

// stage is a state and its N.
type stage struct{ x, slope *tt.Train }

// follow is a flow.
func (m lawson) follow(ctx context.Context, a attempt, start *tt.Train, shares []float64, _ float64) (course, error) {
	w, now := m.d.Work, stage{x: start}
	var err error
	if now.slope, err = m.rate(ctx, m.rest, a.from.Time, start, m.slopeAccuracy(a, start), start.Rank()); err != nil {
		return course{}, err
	}
	rounding, steps := tt.Accuracy{Relative: a.inside / undamped}, walk{longest: 1}
	c := course{nodes: []*tt.Train{rounding.Round(w, start)}}
	for _, share := range shares[1:] {
		arrived, err := steps.to(share, func(from, h float64) (float64, error) {
			next, stretch, err := m.step(ctx, a, now, from, h)
			if stretch >= 1 {
				now = next
			}
			return stretch, err
		})
		if !arrived {
			return course{stretch: steps.room()}, err
		}
		c.nodes = append(c.nodes, rounding.Round(w, now.x))
	}
	c.end, c.stretch = now.x, steps.room()
	return c, nil
}

// slopeAccuracy returns the error in N that would move x by what the whole slab may pass on.
func (m lawson) slopeAccuracy(a attempt, x *tt.Train) tt.Accuracy {
	norm := tt.Norm(m.d.Work, x).Max(a.negligible)
	return tt.Accuracy{Relative: finest, Absolute: norm.Times(a.lasting / a.length()), MaxRank: m.maxRank}
}

// step advances by a share h of the slab, and returns how many times longer that could have been.
func (m lawson) step(ctx context.Context, a attempt, now stage, from, h float64) (next stage, stretch float64, err error) {
	w, length, last := m.d.Work, h*a.length(), len(StageTicks)-1
	flow, slopes := m.propagator(length/float64(StageTicks[last])), []*tt.Train{now.slope}
	// sum returns the flows of x, which may be nil, and of the weighted slopes, to the time of a stage.
	sum := func(i int, x *tt.Train, weights []float64, accuracy tt.Accuracy) (*tt.Train, error) {
		var terms []tt.Term
		for j := -1; j < len(weights); j++ {
			y, weight, lag := x, 1.0, StageTicks[i]
			if j >= 0 {
				y, weight, lag = slopes[j], length*weights[j], lag-StageTicks[j]
			}
			if y == nil || weight == 0 {
				continue
			}
			op, err := flow.over(ctx, w, lag)
			if err != nil {
				return nil, err
			}
			terms = append(terms, tt.Term{Weight: linalg.NewScaled(weight, 0), Source: op.On(y)})
		}
		return accuracy.RoundRandomised(ctx, w, tt.Combination(terms...), now.x.Rank())
	}
	for i := 1; i <= last; i++ {
		// An error in an inner stage reaches the result only through h N.
		accuracy := a.accuracy(1, m.maxRank)
		if i == last {
			accuracy = a.accuracy(1/h, m.maxRank)
		}
		if next.x, err = sum(i, now.x, StageWeights[i], accuracy); err != nil || !linalg.Finite(tt.Norm(w, next.x).Frac) {
			return next, 0, err
		}
		t := a.from.Time + from*a.length() + length*float64(StageTicks[i])/float64(StageTicks[last])
		if next.slope, err = m.rate(ctx, m.rest, t, next.x, m.slopeAccuracy(a, next.x), slopes[i-1].Rank()); err != nil {
			return next, 0, err
		}
		slopes = append(slopes, next.slope)
	}
	allowed := tt.Norm(w, next.x).Max(a.negligible).Times(max(embeddedMargin*a.lasting*h, finest))
	gap, err := sum(last, nil, ErrorWeights, tt.Accuracy{Relative: 0.3, Absolute: allowed.Times(loosest)})
	if err != nil {
		return next, 0, err
	}
	excess := tt.Norm(w, gap).Over(allowed)
	if !linalg.Finite(excess) {
		return next, 0, nil
	}
	return next, min(math.Pow(excess, -1.0/4), widestChange), nil
}
