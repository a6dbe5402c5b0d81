package solution

import (
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Gap compares two fields in the L2 norm of the axes' measures.
type Gap struct {
	// Distance is the norm of their difference, and Norm that of the second.
	Distance, Norm linalg.Scaled
}

// Distance compares two fields at time t. Their spaces and slabs may differ. The
// difference is orthogonalised, so its error is a rounding error of the fields.
func Distance(ctx context.Context, w *linalg.Work, a, b Field, t float64) (Gap, error) {
	c := comparison{w: w}
	return c.largest(ctx, a.At(t), b.At(t), []float64{0})
}

// Largest returns the largest distance between two fields, and the largest norm
// of the second, over the times from lo to hi. It costs about one Distance for each slab.
func Largest(ctx context.Context, w *linalg.Work, a, b Field, lo, hi float64) (largest Gap, err error) {
	lo, hi = min(lo, hi), max(lo, hi)
	if lo == hi {
		return Distance(ctx, w, a, b, lo)
	}
	cuts := slices.DeleteFunc(joints(a, b), func(t float64) bool { return t <= lo || t >= hi })
	c := comparison{w: w}
	for _, end := range append(cuts, hi) {
		first, second := a.slabAt(end), b.slabAt(end)
		// At twice as many Chebyshev points as its degree, a polynomial reaches 1/√2 of its maximum.
		times := make([]float64, 2*max(first.Spaces[0].Size(), second.Spaces[0].Size()))
		for i := range times {
			times[i] = lo + (end-lo)*(1-math.Cos(math.Pi*float64(i)/float64(len(times)-1)))/2
		}
		gap, err := c.largest(ctx, first, second, times)
		if err != nil {
			return Gap{}, err
		}
		largest, lo = Gap{largest.Distance.Max(gap.Distance), largest.Norm.Max(gap.Norm)}, end
	}
	return largest, nil
}

// comparison compares slabs, and keeps the maps between the spaces that it has met.
type comparison struct {
	w    *linalg.Work
	maps map[[2]string]linalg.Matrix
}

func (c *comparison) largest(ctx context.Context, a, b Slab, times []float64) (Gap, error) {
	if err := c.w.Poll(ctx); err != nil {
		return Gap{}, err
	}
	var trains [2]*tt.Train
	for i, slab := range []Slab{a, b} {
		whole, err := slab.Whole(ctx, c.w)
		if err != nil {
			return Gap{}, err
		}
		trains[i] = whole.Mapped(c.w, 0, valuesAt(slab.Spaces[0], 0, times...))
	}
	for j := 1; j < len(a.Spaces); j++ {
		if err := c.unite(trains[0], j, a.Spaces[j], b.Spaces[j]); err != nil {
			return Gap{}, err
		}
	}
	distances, norms := tt.Distances(c.w, trains[0], trains[1])
	gap := Gap{distances[0], norms[0]}
	for i, distance := range distances {
		gap = Gap{gap.Distance.Max(distance), gap.Norm.Max(norms[i])}
	}
	return gap, nil
}

// unite rewrites a site of t, which is in the first space, in an orthonormal basis of the sum of two spaces that begins with the second's.
func (c *comparison) unite(t *tt.Train, site int, first, second basis.Space) error {
	if basis.Nested(first, second) {
		return nil
	}
	w, key := c.w, [2]string{first.Key(), second.Key()}
	if _, known := c.maps[key]; !known {
		points, weights, err := basis.QuadratureOfSquares([]basis.Space{first, second})
		if err != nil {
			return err
		}
		beyond, own := rowsTimes(valuesAt(first, 0, points...), roots(weights)), rowsTimes(valuesAt(second, 0, points...), roots(weights))
		within := linalg.New(own.Cols, beyond.Cols)
		// The second projection removes what the basis's own rounding left.
		for range 2 {
			overlaps := w.TMul(own, beyond)
			w.Gemm(false, false, -1, own, overlaps, 1, beyond)
			linalg.Axpy(1, overlaps.Data, within.Data)
		}
		// Where the second space holds the first, only rounding is left, which is dropped.
		_, rest := tt.Truncate(w, beyond, tt.Noise*math.Sqrt(float64(beyond.Cols)), 0)
		if c.maps == nil {
			c.maps = map[[2]string]linalg.Matrix{}
		}
		c.maps[key] = linalg.Matrix{Rows: within.Rows + rest.Rows, Cols: within.Cols, Data: append(within.Data, rest.Data...)}
	}
	t.Map(w, site, c.maps[key], false)
	return nil
}

// padded returns a core with at least so many modes.
func padded(c tt.Core, modes int) tt.Core {
	if modes <= c.Modes {
		return c
	}
	return c.Resized(modes)
}

// rowsTimes multiplies each row of m by its factor, in place.
func rowsTimes(m linalg.Matrix, factors []float64) linalg.Matrix {
	for i, factor := range factors {
		linalg.Scale(factor, m.Row(i))
	}
	return m
}

func roots(x []float64) []float64 {
	out := make([]float64, len(x))
	for i, v := range x {
		out[i] = math.Sqrt(v)
	}
	return out
}
