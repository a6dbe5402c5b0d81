package cpfactor

import (
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Profile returns, for each row of rows, the norm of cp + t after their first
// site is contracted with that row. With the values of a time basis as rows,
// these are the norms over space at those times. Sums of Gram matrices serve
// while cp and t cancel by less than six digits in the last row; the other
// norms are then good to about 1e-8 of their terms. Past that the sum is
// orthogonalised, which is good to a rounding error of its terms.
func Profile(w *linalg.Work, cp *Tensor, t *tt.Train, rows linalg.Matrix) []linalg.Scaled {
	if cp.Rank() == 0 {
		o := tt.RightOrthogonal(w, t)
		values := w.Mul(rows, o.Core(0).Tall())
		norms := make([]linalg.Scaled, rows.Rows)
		for i := range norms {
			norms[i] = linalg.NewScaled(linalg.Norm(values.Row(i)), o.Exp)
		}
		return norms
	}
	t = tt.RightOrthogonal(w, t)
	norms, size, ok := gramProfile(w, cp, t, rows)
	if ok {
		return norms
	}
	guess := t.Rank()
	if guess+cp.Rank() <= 64 {
		// One sketch that holds every state is cheaper than several that grow.
		guess += cp.Rank()
	}
	sum := tt.Accuracy{Relative: 3e-3, Absolute: size.Times(tt.Noise / 4)}.RoundSource(w, Components(cp, 0, t), guess)
	return Profile(w, Zero(t.Modes()), sum, rows)
}

// gramProfile is Profile by Gram matrices, for a right-orthogonal t. It also
// returns the size of the terms, and whether the last norm and the largest stand
// clear of rounding.
func gramProfile(w *linalg.Work, cp *Tensor, t *tt.Train, rows linalg.Matrix) (norms []linalg.Scaled, size linalg.Scaled, ok bool) {
	rank := cp.Rank()
	gram := linalg.Matrix{Rows: rank, Cols: rank, Data: slices.Repeat([]float64{1}, rank*rank)}
	cross := linalg.Matrix{Rows: rank, Cols: 1, Data: slices.Repeat([]float64{1}, rank)}
	for j := t.Sites() - 1; j > 0; j-- {
		for i, v := range w.MulT(cp.Factors[j], cp.Factors[j]).Data {
			gram.Data[i] *= v
		}
		cross = w.MulT(KhatriRao(cp.Factors[j], cross), t.Core(j).Wide())
	}
	source := Components(cp, 0, t)
	first := tt.CoreOf(w, source, 0).Tall()
	values, width := w.Mul(rows, first), t.Shape(0).Right
	weights := linalg.New(rows.Rows, rank)
	for i := range rows.Rows {
		copy(weights.Row(i), values.Row(i)[width:])
	}
	own, mixed := w.Mul(weights, gram), w.Mul(weights, cross)
	var largest, largestTerms float64
	floor := 3 * tt.Noise * float64(t.Sites())
	for i := range rows.Rows {
		chain := values.Row(i)[:width]
		square := linalg.Dot(chain, chain) + 2*linalg.Dot(chain, mixed.Row(i)) + linalg.Dot(weights.Row(i), own.Row(i))
		terms := linalg.Dot(values.Row(i), values.Row(i))
		largest, largestTerms = max(largest, square), max(largestTerms, terms)
		ok = square > floor*terms && largest > floor*largestTerms
		norms = append(norms, linalg.NewScaled(math.Sqrt(max(square, 0)), source.Exponent()))
	}
	return norms, linalg.NewScaled(linalg.Norm(first.Data), source.Exponent()), ok
}

// KhatriRao returns the matrix whose row i is the Kronecker product of row i of a and row i of b.
func KhatriRao(a, b linalg.Matrix) linalg.Matrix {
	out := linalg.New(a.Rows, a.Cols*b.Cols)
	for i := range a.Rows {
		dst, right := out.Row(i), b.Row(i)
		for k, v := range a.Row(i) {
			for s, x := range right {
				dst[k*len(right)+s] = v * x
			}
		}
	}
	return out
}
