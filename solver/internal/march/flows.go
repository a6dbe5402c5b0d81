package march

import (
	"context"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// course is the solution at the nodes of a slab.
type course struct {
	// nodes are left-orthogonal, and end is the last of them before it was rounded. Both are nil if the slab is too long.
	nodes []*tt.Train
	end   *tt.Train
	// stretch is how many times longer the flow would let the slab be, and lost the relative error due to the rank limit.
	stretch, lost float64
}

// flow follows the solution from a start through some shares of a slab, of which the first is 0 and the last 1.
// A complex solution turns by about the given angle on the way.
type flow func(ctx context.Context, a attempt, start *tt.Train, shares []float64, turn float64) (course, error)

// exactly is the flow of a Kronecker sum. It keeps the TT ranks, and passes on no error.
func (m explicit) exactly(ctx context.Context, a attempt, start *tt.Train, shares []float64, _ float64) (course, error) {
	w, p := m.d.Work, m.propagator(a.length()/ticks)
	nodes := []*tt.Train{start}
	for i, share := range shares[1:] {
		node, err := p.apply(ctx, w, int(math.Round((share-shares[i])*ticks)), nodes[i])
		if err != nil {
			return course{}, err
		}
		nodes = append(nodes, node)
	}
	return course{nodes: nodes, end: nodes[len(nodes)-1], stretch: math.Inf(1)}, nil
}

// mostSteps bounds the steps that are tried for one slab. It leaves room for four to a node, and for a graded start.
const mostSteps = 64

// walk chooses the steps from node to node, as shares of a slab. The nodes resolve the solution in time, so one step often does.
type walk struct {
	reached, longest float64
	tried            int
}

// to steps as far as the given share, and reports whether mostSteps were enough. The function tries one
// step, and returns how many times longer it could have been. The step counts as taken if that is 1 or more.
func (k *walk) to(share float64, step func(from, h float64) (stretch float64, err error)) (bool, error) {
	for ; k.reached < share; k.tried++ {
		if k.tried == mostSteps {
			return false, nil
		}
		pieces := max(math.Ceil((share-k.reached)/k.longest), 1)
		h := (share - k.reached) / pieces
		stretch, err := step(k.reached, h)
		if err != nil {
			return false, err
		}
		if !(stretch >= 1) {
			k.longest = h * max(safety*stretch, 1.0/widestChange)
			continue
		}
		k.reached, k.longest = k.reached+h, max(k.longest, h*safety*stretch)
		if pieces == 1 {
			k.reached = share
		}
	}
	return true, nil
}

// room returns how many times longer the slab could be for the number of its steps.
func (k *walk) room() float64 {
	if k.reached < 1 {
		return k.reached / 2
	}
	return mostSteps / float64(k.tried)
}

// byTangents is the flow of a linear equation that damps little. It works in the frame that turns with the solution,
// where the operator is smaller by the mean frequency.
func (m explicit) byTangents(ctx context.Context, a attempt, start *tt.Train, shares []float64, turn float64) (course, error) {
	w, steady := m.d.Work, m.e.A
	if turn != 0 {
		spin, quarter := tt.Identity(m.sites, -turn/a.length()), m.rotation(math.Pi/2)
		spin[0].Blocks[0].Matrix = &quarter
		steady = steady.Plus(spin).Compressed()
	}
	g, err := newTangent(start, max(a.lasting/math.Sqrt(float64(m.sites))/2, finest), m.maxRank).under(ctx, w, steady)
	if err != nil {
		return course{}, err
	}
	advance := func(g tangent, from, h float64) (tangent, bool, error) {
		return m.tangentStep(ctx, g, steady, a.from.Time+from*a.length(), h*a.length())
	}
	// A step of no length enriches the bases.
	if g, _, err = advance(g, 0, 0); err != nil {
		return course{}, err
	}
	rounding, steps := tt.Accuracy{Relative: a.inside / undamped}, walk{longest: 1}
	c := course{nodes: []*tt.Train{rounding.Round(w, start)}}
	middle, before, gap := len(shares)/2, g, 0.0
	for i, share := range shares[1:] {
		if i == middle-1 {
			before = g
		}
		arrived, err := steps.to(share, func(from, h float64) (float64, error) {
			next, ok, err := advance(g, from, h)
			if !ok {
				return 0.25, err
			}
			g = next
			return 2, nil
		})
		if !arrived {
			return course{stretch: steps.room()}, err
		}
		c.end = g.train().Mapped(w, 0, m.rotation(turn*share))
		c.nodes = append(c.nodes, rounding.Round(w, c.end))
		if i != middle {
			continue
		}
		// One step across the two longest intervals has at least four times their error.
		once, ok, err := advance(before, shares[i-1], share-shares[i-1])
		if err != nil {
			return course{}, err
		}
		if ok {
			gap = tt.Norm(w, tt.Sum(once.train(), g.train().Negated())).Over(tt.Norm(w, g.train())) / 3
		}
		if c.stretch = math.Cbrt(max(a.lasting, g.lost) / gap); c.stretch < 1 {
			return course{stretch: c.stretch}, nil
		}
	}
	c.stretch, c.lost = min(c.stretch, steps.room()), g.lost
	return c, nil
}

// tangentStep advances by h from time t, in a sweep there and one back, which makes it symmetric. Where the operator
// varies, the two sweeps are the two exponentials of a commutator-free Magnus method of order 4 (Blanes and Moan 2006).
func (m explicit) tangentStep(ctx context.Context, g tangent, steady tt.Operator, t, h float64) (next tangent, ok bool, err error) {
	w, gauss := m.d.Work, math.Sqrt(3)/6
	var samples [2]tt.Operator
	for i := 0; m.e.Varying != nil && i < len(samples); i++ {
		if samples[i], err = m.e.Varying(ctx, t+h*(0.5+gauss*float64(2*i-1))); err != nil {
			return g, false, err
		}
	}
	for i := range samples {
		if m.e.Varying != nil {
			op := steady.Plus(samples[i].Times(0.5 + 2*gauss)).Plus(samples[1-i].Times(0.5 - 2*gauss))
			if g, err = g.under(ctx, w, op.Compressed()); err != nil {
				return g, false, err
			}
		}
		if g, ok, err = g.sweep(ctx, w, h/2); !ok {
			return g, false, err
		}
	}
	return g, true, nil
}

// rate returns op x + F(t, x), rounded. The guess is of its TT rank.
func (m explicit) rate(ctx context.Context, op tt.Operator, t float64, x *tt.Train, accuracy tt.Accuracy, guess int) (*tt.Train, error) {
	w, one := m.d.Work, linalg.NewScaled(1, 0)
	terms := []tt.Term{{Weight: one, Source: op.On(x)}}
	if m.e.F != nil {
		f, err := m.e.F(ctx, t, x, accuracy)
		if err != nil {
			return nil, err
		}
		terms = append(terms, tt.Term{Weight: one, Source: f})
	}
	return accuracy.RoundRandomised(ctx, w, tt.Combination(terms...), guess)
}

// turning returns the mean angular speed of x in the complex plane, and how fast x changes apart from that and from its size.
func (m explicit) turning(ctx context.Context, t float64, x *tt.Train) (speed, spread float64, err error) {
	w := m.d.Work
	rate, err := m.rate(ctx, m.e.A, t, x, tt.Accuracy{Relative: loosest * loosest}, x.Rank())
	if err != nil || rate.IsZero() {
		return 0, 0, err
	}
	square := tt.Dot(w, x, x)
	if m.complex() {
		speed = tt.Dot(w, x.Mapped(w, 0, m.rotation(math.Pi/2)), rate).Over(square)
	}
	along := tt.Dot(w, x, rate).Over(square)
	return speed, math.Sqrt(max(tt.Dot(w, rate, rate).Over(square)-speed*speed-along*along, 0)), nil
}

// complex reports whether all the unknowns are complex.
func (k kroneckerSum) complex() bool { return 2*len(k.groups) == k.unknowns }

// rotation returns the matrix on the unknowns that turns each complex one by an angle.
func (k kroneckerSum) rotation(angle float64) linalg.Matrix {
	m := linalg.Identity(k.unknowns)
	sin, cos := math.Sincos(angle)
	for _, g := range k.groups {
		if g.size == 2 {
			m.SetBlock(g.first, g.first, linalg.Matrix{Rows: 2, Cols: 2, Data: []float64{cos, -sin, sin, cos}})
		}
	}
	return m
}
