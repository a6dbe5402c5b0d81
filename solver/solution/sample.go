package solution

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tsmpi/simd"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// leastCells is the fewest cells that an axis is cut into. The density is taken as
// constant on each, which adds (1/512)²/12 = 3e-7 of the squared length to a variance.
const leastCells = 512

// Sampler draws points from a density, one coordinate after another, each from its
// distribution given those before it and with those after it integrated out.
type Sampler struct {
	squared bool
	// trains has each part of the quantity. With squared set they are right-orthogonal.
	trains []*tt.Train
	sites  [][]sampledSite
	// shares is the running sum of the parts' masses.
	shares []float64
}

// sampledSite is one axis of a part, cut into cells.
type sampledSite struct {
	*cells
	// after is the integral over the later sites. It is not needed for a square, where that is the identity.
	after linalg.Matrix
}

// cells has the ends of each cell of an axis, its measure, and the space's functions at its middle.
type cells struct {
	ends, measures []float64
	table          linalg.Matrix
}

// Sampler returns a sampler of an unknown at time t, or if squared is set of its squared magnitude.
// The density is against the law of each axis that has one. Mass is its integral, with the error.
func (s *Solution) Sampler(ctx context.Context, q Quantity, t float64, squared bool) (_ *Sampler, mass Number, err error) {
	density := q
	if squared {
		density = q.Squared()
	} else if len(q.Parts) > 1 {
		return nil, mass, outside("%s is complex, so only its square can be a density", q.Name)
	}
	masses, err := s.reductions(ctx, []problem.Output{Reduced(problem.Integral, density.Parts[0], map[int]float64{0: t})})
	if err != nil {
		return nil, mass, err
	}
	// The points come from the view that the mass vouches for.
	s = masses[0][0].view
	if mass = s.estimate(masses[0][0].readings, 0); !(mass.Value.Frac > 0) {
		return nil, mass, outside("the integral of %s is not positive, so it is no density", density.Name)
	}
	p, w, known := &Sampler{squared: squared}, new(linalg.Work), map[string]*cells{}
	var squares []linalg.Scaled
	for _, part := range q.Parts {
		slab := s.States[0].Fields[part.Terms[0].Fields[0].Unknown].At(t)
		train, err := slab.Whole(ctx, w)
		if err != nil {
			return nil, mass, err
		}
		train = tt.RightOrthogonal(w, train)
		norm := linalg.NewScaled(linalg.Norm(train.Core(0).Data), train.Exp)
		sites, err := cutSites(w, slab.Spaces, train, known)
		if err != nil {
			return nil, mass, err
		}
		p.trains, p.sites, squares = append(p.trains, train), append(p.sites, sites), append(squares, norm.Mul(norm))
	}
	p.shares, _ = Common(squares)
	floats.CumSum(p.shares, p.shares)
	if negative := p.negativeShare(w); negative > roughShare {
		return nil, mass, outside("%s is no density: %.0f%% of its mass along an axis is negative", q.Name, 100*negative)
	}
	return p, mass, nil
}

func cutSites(w *linalg.Work, spaces []basis.Space, train *tt.Train, known map[string]*cells) ([]sampledSite, error) {
	sites, after := make([]sampledSite, len(spaces)), linalg.Identity(1)
	for j := len(spaces) - 1; j > 0; j-- {
		c := known[spaces[j].Key()]
		if c == nil {
			ends, err := basis.Cells(spaces[j], leastCells)
			if err != nil {
				return nil, err
			}
			c = &cells{ends: ends}
			var middles []float64
			for i, hi := range ends[1:] {
				middles, c.measures = append(middles, (ends[i]+hi)/2), append(c.measures, spaces[j].Domain().Measure(ends[i], hi))
			}
			c.table, known[spaces[j].Key()] = valuesAt(spaces[j], 0, middles...), c
		}
		sites[j] = sampledSite{c, after}
		after = w.Mul(train.Core(j).Mapped(w, w.Mul(rowOf(c.measures), c.table)).Wide(), after)
		tt.Rescale(after.Data)
	}
	return sites, nil
}

// walk draws every coordinate of the given rows of points from one part. It shows each state to visit, if that is not nil.
func (p *Sampler) walk(w *linalg.Work, random *rand.Rand, part int, points linalg.Matrix, rows []int, visit func(site int, c *conditional, v []float64)) {
	first := p.trains[part].Core(0).Data
	states, next := linalg.Matrix{Rows: len(rows), Cols: len(first), Data: slices.Repeat(first, len(rows))}, linalg.Matrix{}
	for j := 1; j <= points.Cols; j++ {
		c := p.conditional(w, part, j)
		reshape(&next, len(rows), c.right)
		products := linalg.New(c.left, c.left)
		for i, row := range rows {
			v := states.Row(i)
			features := v
			if p.squared {
				linalg.Scale(1/linalg.Norm(v), v)
				simd.ScaleRows(c.left, v, v, 0, products.Data, c.left)
				features = products.Data
			}
			if visit != nil {
				visit(j, &c, v)
			}
			points.Set(row, j-1, c.draw(next.Row(i), v, features, random.Float64()))
		}
		states, next = next, states
	}
}

// negativeShare returns the largest share of an axis's conditional mass that is negative, on average over a few points.
func (p *Sampler) negativeShare(w *linalg.Work) float64 {
	const trials = 16
	if p.squared {
		return 0
	}
	shares, rows := make([]float64, len(p.sites[0])), make([]int, trials)
	p.walk(w, rand.New(rand.NewPCG(0, 0)), 0, linalg.New(1, len(shares)-1), rows, func(site int, c *conditional, v []float64) {
		before, variation := 0.0, 0.0
		for _, mass := range w.MulT(c.cumulative, rowOf(v)).Data {
			before, variation = mass, variation+math.Abs(mass-before)
		}
		shares[site] += (1 - math.Abs(before)/variation) / 2 / trials
	})
	return slices.Max(shares)
}

// Block is a number of points for one call of Draw. They outnumber an axis's cells by enough to pay for its tables.
const Block = 16 * leastCells

// Draw returns n points, with a row of x[1], x[2], ... for each. It is safe for concurrent use.
func (p *Sampler) Draw(n int, random *rand.Rand) linalg.Matrix {
	points, rows := linalg.New(n, len(p.sites[0])-1), make([][]int, len(p.trains))
	for i := range n {
		part, _ := slices.BinarySearch(p.shares[:len(rows)-1], random.Float64()*p.shares[len(rows)-1])
		rows[part] = append(rows[part], i)
	}
	for part := range rows {
		p.walk(new(linalg.Work), random, part, points, rows[part], nil)
	}
	return points
}
