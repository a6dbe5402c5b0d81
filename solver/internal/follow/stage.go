package follow

import (
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/internal/nodal"
	"tsmpi/tt"
)

// A stage is the equation x' = K x + rest x + F(t, x) at one time, where K is the frame's own drift, diffusion and shift.
type stage struct {
	*galerkin.Evolution
	time   float64
	spaces []basis.Space
	rest   tt.Operator
	// rounding is the relative error that rounding may leave in the state.
	rounding float64
}

// inward is the share of a step by which formulas are read inside its ends, where they may jump.
const inward = 1e-12

func (s *attempt) stage(t float64) (stage, error) {
	// With time pinned, each linear term is a matrix.
	p, margin := *s.p, inward*(s.end-s.from.Time)
	p.Equations = slices.Clone(p.Equations)
	for k, e := range p.Equations {
		p.Equations[k] = nodal.Pin(e, 0, min(max(t, s.from.Time+margin), s.end-margin))
	}
	d, err := s.discretise(s.ctx, &p, s.spacesAt(t, sizesOf(s.from), s.floor()), 0)
	if err != nil {
		return stage{}, err
	}
	e, err := d.Evolution(s.ctx)
	if err != nil {
		return stage{}, err
	}
	s.dataError = max(s.dataError, d.DataError())
	// An error in mode k of a narrow law is σ^-k times as large in a k-th derivative: an output's, or the equation's own.
	narrowest := 1.0
	for j, first := range s.spacesAt(p.Axes[0].Lo, sizesOf(s.from), s.floor())[1:] {
		narrowest = min(narrowest, narrowing(first, d.Spaces[j+1]))
	}
	rounding := max(s.allowed*math.Pow(narrowest, float64(max(s.order, s.restOrder))), 10*tt.Noise)
	return stage{Evolution: e, time: t, spaces: d.Spaces, rest: e.A.Plus(s.minusK(d.Spaces)).Compressed(), rounding: rounding}, nil
}

// minusK returns the negative of the frame's own operator. For laws of mean m(t) and variance v(t) that is
//
//	K = shift + the sum over the axes of  -m' D - v'/2 D² + κ (v D² - (x - m) D),
//
// whose last part multiplies mode k by -κ k.
func (s *attempt) minusK(spaces []basis.Space) tt.Operator {
	// State 0 of -K has met no derivative yet, and state 1 has.
	minus, forms := make(tt.Operator, len(spaces)), map[basis.Space][]linalg.Matrix{}
	minus[0] = tt.Site{Left: 1, Right: 2, Blocks: []tt.Block{{Weight: 1}, {To: 1, Weight: -s.start.shift}}}
	for j := 1; j < len(minus); j++ {
		space := spaces[j]
		if forms[space] == nil {
			first, _ := space.Form(nil, 0, 1) // only a function that is not nil can fail
			second, _ := space.Form(nil, 0, 2)
			degree := linalg.New(space.Size(), space.Size())
			for k := range degree.Rows {
				degree.Set(k, k, float64(k))
			}
			forms[space] = []linalg.Matrix{first, second, degree}
		}
		rate := law{}.plus(1/(s.stop.time-s.start.time), s.stop.laws[j].plus(-1, s.start.laws[j]))
		right := min(2, len(minus)-j)
		minus[j] = tt.Site{Left: 2, Right: right, Blocks: []tt.Block{{From: 1, To: right - 1, Weight: 1}}}
		for i, weight := range []float64{rate.mean, rate.variance / 2, s.start.pulls[j]} {
			if weight != 0 {
				minus[j].Blocks = append(minus[j].Blocks, tt.Block{To: right - 1, Weight: weight, Matrix: &forms[space][i]})
			}
		}
		if right > 1 {
			minus[j].Blocks = append(minus[j].Blocks, tt.Block{Weight: 1})
		}
	}
	return minus
}

// carried returns weight exp((to - from) K) x, in the later stage's spaces.
func (s *attempt) carried(weight float64, x *tt.Train, from, to stage) tt.Term {
	x = x.Copy()
	for j := 1; j < x.Sites() && to.time != from.time; j++ {
		c := x.Core(j)
		own, factors := tt.NewCore(c.Left, c.Modes, c.Right), make([]float64, c.Modes)
		ratio := narrowing(from.spaces[j], to.spaces[j]) * math.Exp(-s.start.pulls[j]*(to.time-from.time))
		factors[0] = 1
		for k := 1; k < c.Modes; k++ {
			factors[k] = factors[k-1] * ratio
		}
		for a := range c.Left {
			simd.ScaleRows(c.Right, factors, c.Slice(a).Data, c.Right, own.Slice(a).Data, c.Right)
		}
		x.Set(j, own)
	}
	whole, fraction := math.Modf(s.start.shift * (to.time - from.time) / math.Ln2)
	return tt.Term{Weight: linalg.NewScaled(weight*math.Exp2(fraction), int(whole)), Source: x}
}

// slope returns op x + F(t, x), as accurately as the step needs it.
func (s *attempt) slope(at stage, op tt.Operator, x *tt.Train) (*tt.Train, error) {
	w, one := s.Work, linalg.NewScaled(1, 0)
	accuracy := tt.Accuracy{Relative: at.rounding / 4, Absolute: tt.Norm(w, x).Times(at.rounding / 4 / (s.end - s.from.Time))}
	var terms []tt.Term
	if op != nil {
		terms = append(terms, tt.Term{Weight: one, Source: op.On(x)})
	}
	if at.F != nil {
		f, err := at.F(s.ctx, at.time, x, accuracy)
		if err != nil {
			return nil, err
		}
		terms = append(terms, tt.Term{Weight: one, Source: f})
	}
	if terms == nil {
		return tt.Zero(x.Modes()), nil
	}
	return accuracy.RoundRandomised(s.ctx, w, tt.Combination(terms...), x.Rank())
}
