package follow

import (
	"context"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/internal/march"
	"tsmpi/tt"
)

const (
	// order is the power of a step's length by which its excess grows.
	order = 5
	// safety keeps a suggested length below the one predicted to just pass, and widestChange bounds the ratio of two lengths.
	safety, widestChange = 0.85, 8
	// shortest is the least length of a step, as a share of the span.
	shortest = 1e-9
	// A step that fails though it is shorter than the share stiff of the span is taken to fail in the tails of the
	// laws, where polynomials are far from the solution. More of them is then held constant, up to widestTail.
	stiff, widestTail = 1.0 / 512, 1e-3
)

// Step is one accepted step.
type Step struct {
	From, To galerkin.State
	// Next is the control of the next step.
	Next march.Control
	// DataError is the largest relative error of a formula that is not separable.
	DataError float64
	// Tail is the march's, or more if the step had to raise it.
	Tail float64
	// rate is the time derivative at the end, if an output takes it.
	rate *galerkin.State
}

// Step advances a state, at most to the time limit. Of a control it uses Length and Slabs.
func (m March) Step(ctx context.Context, from galerkin.State, c march.Control, limit float64) (Step, error) {
	span := m.End() - m.p.Axes[0].Lo
	start, stop := m.segment(from.Time)
	limit = min(limit, stop.time)
	// Each level takes more steps between two knots, so that two differ also in what no accuracy binds: the values between the steps.
	length := (stop.time - start.time) / float64(1+m.Level*(m.Level+1)/2)
	if c.Length > 0 {
		length = min(length, c.Length)
	}
	if m.commutes {
		length = min(length, m.longestSeries(from.Time))
	}
	for {
		s := attempt{March: m, ctx: ctx, start: start, stop: stop, from: from, end: limit}
		if pieces := math.Ceil((limit-from.Time)/length - (1-safety)/2); pieces > 1 {
			s.end = from.Time + (limit-from.Time)/pieces
		}
		// Errors add up, so a step gets its share of the span. Short ones get 1/(8 + n) after n steps, which sums to a logarithm.
		length = s.end - from.Time
		s.allowed = max(m.Accuracy*max(length/span, 1/float64(8+c.Slabs)), 10*tt.Noise)
		step, excess, err := s.try()
		if err != nil {
			return step, err
		}
		c.Length = length / widestChange
		if linalg.Finite(excess) {
			c.Length = length * max(min(safety*math.Pow(excess, -1.0/order), widestChange), 1.0/widestChange)
		}
		if excess <= 1 {
			c.Slabs++
			step.Next, step.Tail = c, m.Tail
			return step, nil
		}
		if length < stiff*span && !m.p.Linear() && m.tail() < widestTail {
			m.Tail = min(m.tail()*widestChange, widestTail)
		}
		if length = c.Length; length < shortest*span {
			return step, &march.Failure{Cause: march.BlowUp, Time: from.Time}
		}
	}
}

// An attempt is a step between two knots, which may fail.
type attempt struct {
	March
	ctx         context.Context
	start, stop knot
	from        galerkin.State
	end         float64
	// allowed is the relative error that it may make.
	allowed   float64
	dataError float64
}

// try returns the step, and its error over the one allowed.
func (s *attempt) try() (Step, float64, error) {
	method := s.rungeKutta
	if s.commutes {
		method = s.taylor
	}
	last, x, excess, err := method()
	if err != nil || !(excess <= 1) {
		return Step{}, excess, err
	}
	step := Step{From: s.from, To: last.State(s.end, x), DataError: s.dataError}
	if s.rated && s.end == s.End() {
		rate, err := s.slope(last, last.A, x)
		if err != nil {
			return step, 0, err
		}
		state := last.State(s.end, rate)
		step.rate = &state
	}
	return step, excess, nil
}

// state returns the sum of some terms, rounded as a state of a stage.
func (s *attempt) state(terms []tt.Term, at stage, guess int) (*tt.Train, error) {
	accuracy := tt.Accuracy{Relative: at.rounding / 2, MinRank: s.minRank()}
	x, err := accuracy.RoundRandomised(s.ctx, s.Work, tt.Combination(terms...), guess)
	if err == nil && s.MaxRank > 0 && x.Rank() > s.MaxRank {
		err = &march.Failure{Cause: march.RankLimit, Time: s.from.Time}
	}
	return x, err
}
