package march

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// spareRank is the number of directions that a bond keeps below the accuracy, where they gather weight.
	// freshRank is the number that each sweep adds. On the oscillator chain half as many double the
	// error, and twice as many double the work.
	spareRank, freshRank = 2, 8
	// arnoldiMargin is how much more accurate than the truncation of a bond its exponentials are.
	arnoldiMargin = 10
)

// tangent integrates x' = A x by the projector splitting of Lubich, Oseledets and Vandereycken (2015), which physicists
// know as one-site TDVP. A sweep moves each core forwards in time, and each bond backwards, under A projected on the
// bases either side. On leaving a bond it truncates the basis, and enriches it with A x as AMEn does.
//
// It is a value: a sweep returns a new one, so that a step can be taken again.
type tangent struct {
	// x has its norm in the first core. It, the operator and the environments are mirrored after each sweep.
	x           *tt.Train
	ahead, back []bandedSite
	mirrored    bool
	// environments[j] is A on the basis of bond j, on the side away from the norm.
	environments []environment
	// accuracy is the relative error allowed on each bond.
	accuracy float64
	maxRank  int
	// lost sums what the rank limit has dropped, relative to the norm.
	lost float64
}

// newTangent starts from a left-orthogonal train. It has no operator yet.
func newTangent(x *tt.Train, accuracy float64, maxRank int) tangent {
	return tangent{x: x.Mirrored(), mirrored: true, accuracy: accuracy, maxRank: maxRank}
}

// under returns the integrator with another operator.
func (g tangent) under(ctx context.Context, w *linalg.Work, a tt.Operator) (tangent, error) {
	g = g.turned()
	if g.ahead, g.back = newBandedSites(a), newBandedSites(a.Mirrored()); g.mirrored {
		g.ahead, g.back = g.back, g.ahead
	}
	g.environments = slices.Repeat([]environment{{{weight: 1}}}, len(a)+1)
	for j := range len(a) - 1 {
		if err := w.Poll(ctx); err != nil {
			return g, err
		}
		g.environments[j+1] = g.ahead[j].past(w, g.environments[j], g.x.Core(j))
	}
	return g.turned(), nil
}

func (g tangent) turned() tangent {
	g.x, g.ahead, g.back, g.mirrored = g.x.Mirrored(), g.back, g.ahead, !g.mirrored
	g.environments = slices.Clone(g.environments)
	slices.Reverse(g.environments)
	return g
}

// train returns x, left-orthogonal, after an even number of sweeps.
func (g tangent) train() *tt.Train { return g.x.Mirrored() }

// sweep advances by h. It reports false if h is too long: for a Krylov space, or for the ranks to keep up with the solution.
func (g tangent) sweep(ctx context.Context, w *linalg.Work, h float64) (next tangent, ok bool, err error) {
	g.x, g.environments = g.x.Copy(), slices.Clone(g.environments)
	x, mark := g.x, w.Mark()
	defer w.Release(mark)
	random, accuracy := rand.New(rand.NewPCG(math.Float64bits(x.Core(0).Data[0]), 0)), max(g.accuracy/arnoldiMargin, tt.Noise)
	for j, site := range g.ahead {
		w.Release(mark)
		c, left, right := x.Core(j), g.environments[j], g.environments[j+1]
		rows := site.divide(w, left, c, right)
		if c.Data, err = arnoldiFlow(ctx, w, rows, site.onCore(left, c, right), h, c.Data, accuracy); c.Data == nil {
			return g, false, err
		}
		if j == x.Sites()-1 {
			x.Exp += tt.Rescale(c.Data)
			x.Set(j, c)
			break
		}
		kept, crowded := g.truncated(rows, c, x.Shape(j+1))
		if crowded && h != 0 {
			return g, false, nil
		}
		q := site.enriched(w, rows, kept, left, c, random)
		x.Set(j, q)
		left = site.past(w, left, q)
		bond := rows.TMul(q.Tall(), c.Tall())
		rows = w.Divide(bond.Rows, float64(len(bond.Data)*(left.cost()+right.cost())), len(bond.Data))
		if bond.Data, err = arnoldiFlow(ctx, w, rows, onBond(left, bond, right), -h, bond.Data, accuracy); bond.Data == nil {
			return g, false, err
		}
		g.environments[j+1] = left
		x.Set(j+1, x.FromLeft(w, j+1, bond))
	}
	return g.turned(), true, nil
}

// truncated returns, as scratch with divided rows, the basis that a core needs for its right bond. The bond is crowded
// if the core, which could have more directions there, needs all that it has: the solution may then have been held back.
func (g *tangent) truncated(rows linalg.Division, c tt.Core, next tt.Shape) (kept linalg.Matrix, crowded bool) {
	kept, _ = rows.Truncated(c.Tall(), func(s []float64) int {
		norm, keep := linalg.Norm(s), len(s)
		for keep > 1 && linalg.Norm(s[keep-1:]) <= g.accuracy*norm {
			keep--
		}
		if g.maxRank > 0 && keep > g.maxRank {
			g.lost += linalg.Norm(s[g.maxRank:]) / norm
			return g.maxRank
		}
		crowded = keep == c.Right && keep < min(c.Left*c.Modes, next.Modes*next.Right)
		return min(keep+spareRank, len(s))
	})
	return kept, crowded
}

// enriched returns the orthonormal core, whole, that spans the kept columns and some random combinations of those of c's images.
func (p bandedSite) enriched(w *linalg.Work, rows linalg.Division, kept linalg.Matrix, left environment, c tt.Core, random *rand.Rand) tt.Core {
	fresh := min(freshRank, kept.Rows-kept.Cols)
	q, mix := tt.NewCore(c.Left, c.Modes, kept.Cols+fresh), w.Temp(p.Right*c.Right, fresh)
	for i := range mix.Data {
		mix.Data[i] = random.NormFloat64()
	}
	rows.SetColumns(q.Tall(), 0, kept)
	rows.Each(func(w *linalg.Work, lo, hi int) {
		sum := w.Temp((hi-lo)*c.Modes, fresh)
		for to, image := range p.images(w, left, c, lo, hi) {
			w.Gemm(false, false, 1, image, mix.Band(to*c.Right, (to+1)*c.Right), float64(min(to, 1)), sum)
		}
		q.Band(lo, hi).Tall().SetBlock(0, kept.Cols, sum)
	})
	rows.QRInto(q.Tall(), q.Tall(), w.Temp(q.Right, q.Right))
	rows.Gather(q.Data)
	return q
}
