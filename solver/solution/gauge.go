package solution

import (
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// rounding is the largest relative singular value that a solve may owe to rounding alone.
const rounding = 100 * tt.Noise

// gauged is a slab in its singular vectors, under the norm of its solve.
type gauged struct {
	spaces []basis.Space
	// train is left-orthogonal, with singular[j] the singular values after site j.
	train    *tt.Train
	singular [][]float64
	// spectra[j][k] is the norm of mode k of site j.
	spectra [][]float64
	// weigh[j] leads from coefficients to that norm's, and unweigh[j] back. Both are empty for the identity.
	weigh, unweigh []linalg.Matrix
}

func newGauged(ctx context.Context, w *linalg.Work, slab Slab) (*gauged, error) {
	whole, err := slab.Whole(ctx, w)
	if err != nil {
		return nil, err
	}
	g := &gauged{spaces: slab.Spaces, weigh: make([]linalg.Matrix, len(slab.Spaces)), unweigh: make([]linalg.Matrix, len(slab.Spaces))}
	for j := 1; j < len(slab.Spaces); j++ {
		switch gram := slab.weight(j); {
		case slab.law(j) != nil && slab.law(j) == slab.law(j-1) && slab.Spaces[j] == slab.Spaces[j-1]:
			g.weigh[j], g.unweigh[j] = g.weigh[j-1], g.unweigh[j-1]
		case slab.law(j) != nil:
			g.weigh[j], g.unweigh[j] = basis.Transfer(slab.Spaces[j], slab.law(j)), basis.Transfer(slab.law(j), slab.Spaces[j])
		case gram.Rows == 0:
		case slices.Equal(gram.Data, slab.weight(j-1).Data) && j > 1:
			g.weigh[j], g.unweigh[j] = g.weigh[j-1], g.unweigh[j-1]
		default:
			g.weigh[j], g.unweigh[j] = squareRoots(w, gram)
		}
	}
	g.train = tt.RightOrthogonal(w, mapped(w, whole, g.weigh))
	carry := linalg.Identity(1)
	for j := range g.train.Sites() {
		c := g.train.FromLeft(w, j, carry)
		g.spectra = append(g.spectra, modeNorms(c))
		if j < g.train.Sites()-1 {
			// A vector whose singular value is rounding is arbitrary, and would amplify the copies' noise as nothing
			// in the solution does. If a number does depend on it, the copies show that by lacking it.
			u, values, vt := w.SVD(c.Tall())
			if keep := slices.IndexFunc(values, func(v float64) bool { return v < rounding*values[0] }); keep > 0 {
				u, values, vt = u.Resized(u.Rows, keep), values[:keep], vt.Band(0, keep)
			}
			c, carry = tt.Core{Left: c.Left, Modes: c.Modes, Right: u.Cols, Data: u.Data}, rowsTimes(vt, values)
			g.singular = append(g.singular, values)
		}
		g.train.Set(j, c)
	}
	return g, w.Poll(ctx)
}

// law returns a site's entry of Laws.
func (s Slab) law(site int) basis.Space {
	if s.Laws == nil {
		return nil
	}
	return s.Laws[site]
}

func (s Slab) hasLaws() bool {
	return slices.ContainsFunc(s.Laws, func(law basis.Space) bool { return law != nil })
}

// weighted reports whether a slab was solved in another norm than that of its spaces.
func (s Slab) weighted() bool {
	return s.hasLaws() || slices.ContainsFunc(s.Weights, func(gram linalg.Matrix) bool { return gram.Rows > 0 })
}

// underLaws returns the slabs under the laws of their solve. Far outside those, they may be of any size.
func (m member) underLaws(w *linalg.Work) member {
	m = slices.Clone(m)
	for i, slab := range m {
		m[i].Spaces, m[i].Train, m[i].Laws = slices.Clone(slab.Spaces), slab.Train.Copy(), nil
		for j, law := range slab.Laws {
			if law != nil && slab.rank() == 0 {
				m[i].Spaces[j] = law
				m[i].Train.Set(j, transferred(w, slab.Train.Core(j), slab.Spaces[j], law))
			}
		}
	}
	return m
}

// mapped returns a train with a matrix applied to each site that has one.
func mapped(w *linalg.Work, t *tt.Train, maps []linalg.Matrix) *tt.Train {
	out := t.Copy()
	for j, m := range maps {
		out.Map(w, j, m, false)
	}
	return out
}

// slab returns a train in the gauge's norm as a slab.
func (g *gauged) slab(w *linalg.Work, t *tt.Train) Slab {
	return Slab{Spaces: g.spaces, Train: mapped(w, t, g.unweigh)}
}

// squareRoots returns the root of a Gram matrix and its inverse. Directions that
// the weight hides below rounding are given that much.
func squareRoots(w *linalg.Work, gram linalg.Matrix) (root, inverse linalg.Matrix) {
	values, vectors := w.SymEigen(gram)
	floor := tt.Noise * linalg.Norm(values)
	up, down := make([]float64, len(values)), make([]float64, len(values))
	for i, v := range values {
		up[i] = math.Sqrt(max(v, floor))
		down[i] = 1 / up[i]
	}
	return w.Mul(vectors, rowsTimes(vectors.T(), up)), w.Mul(vectors, rowsTimes(vectors.T(), down))
}

// modeNorms returns the norm of each mode of a core.
func modeNorms(c tt.Core) []float64 {
	byMode, norms := c.ByMode(), make([]float64, c.Modes)
	for k := range norms {
		norms[k] = linalg.Norm(byMode.Row(k))
	}
	return norms
}

// tail has two relative singular values of a witness: the last that it kept, and the next that it would have had.
type tail struct{ last, next float64 }

func (t tail) larger(other tail) tail {
	if other.next > t.next {
		return other
	}
	return t
}

// decay returns the ratio of the next term to the last in some number, given the last one's share of it.
// In high dimension that share can be far above the singular value: say its power a < 1. The next term is taken to be
// amplified alike, so the ratio is (next/last)^a. Neither level has that term, so their distance cannot show it.
func (t tail) decay(share float64) float64 {
	if t.next == 0 {
		return 0
	}
	return math.Pow(t.next/t.last, min(max(math.Log(share)/math.Log(t.last), 0), 1))
}

// tail returns the rank of each bond without its last singular value if it may have been truncated, given
// the most that rounding can have taken. Where the values would have gone on far above that, the rank is exact.
func (g *gauged) tail(dropped float64) (ranks []int, largest tail) {
	// Singular values do not fall evenly, but seldom by so much more than their mean rate.
	const uneven = 10
	for _, values := range g.singular {
		b := len(values) - 1
		last := values[b] / values[0]
		next := last * math.Pow(last, 1/float64(b))
		if b == 0 || next > uneven*dropped || !(last < 1) {
			b = len(values)
		} else {
			largest = largest.larger(tail{last, min(next, dropped)})
		}
		ranks = append(ranks, b)
	}
	return ranks, largest
}

// truncated returns the slab with the given ranks.
func (g *gauged) truncated(w *linalg.Work, ranks []int) Slab {
	out, left := g.train.Copy(), 1
	for j, right := range append(slices.Clip(ranks), 1) {
		c := out.Core(j)
		out.Set(j, tt.Core{Left: left, Modes: c.Modes, Right: right, Data: c.Tall().Resized(left*c.Modes, right).Data})
		left = right
	}
	return g.slab(w, out)
}
