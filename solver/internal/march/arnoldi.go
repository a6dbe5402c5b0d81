package march

import (
	"context"
	"math"

	"tsmpi/simd/linalg"
)

// mostArnoldi bounds the Krylov vectors of one exponential. A step that needs more is too long.
const mostArnoldi = 30

// localMap adds the rows from lo up to hi of A v to sum, which has only those.
type localMap func(w *linalg.Work, sum, v []float64, lo, hi int)

// arnoldiFlow returns exp(h A) v to a relative accuracy, from a Krylov space of A (Saad 1992), or nil if that
// would need too many vectors. The error is taken to be the first term of the Taylor series outside the space.
// The team divides the rows of the Krylov vectors. The given vector and the result are whole.
func arnoldiFlow(ctx context.Context, w *linalg.Work, rows linalg.Division, apply localMap, h float64, v []float64, accuracy float64) ([]float64, error) {
	norm := rows.Norm(v)
	if norm == 0 || h == 0 {
		return v, nil
	}
	defer w.Release(w.Mark())
	basis, hessenberg := w.Temp(mostArnoldi+1, len(v)), w.Temp(mostArnoldi+1, mostArnoldi+1)
	clear(hessenberg.Data)
	whole := w.OnThreads(len(v), len(v))
	whole.Copy(basis.Row(0), v)
	whole.Scale(1/norm, basis.Row(0))
	m := 0
	for term := 1.0; !(term <= accuracy); m++ {
		if err := w.Poll(ctx); err != nil || m == mostArnoldi {
			return nil, err
		}
		known, next := basis.Band(0, m+1), basis.Band(m+1, m+2)
		if m > 0 {
			rows.Gather(known.Row(m))
		}
		rows.Each(func(w *linalg.Work, lo, hi int) {
			sum := rows.Run(next.Data, lo, hi)
			clear(sum)
			apply(w, sum, known.Row(m), lo, hi)
		})
		// Classical Gram-Schmidt needs one sum. The Arnoldi relation, on which the error rests, holds whatever orthogonality it loses.
		column := rows.Dots(known, next)
		rows.Combine(-1, column, known, 1, next)
		size := rows.Norm(next.Data)
		hessenberg.SetBlock(0, m, column)
		if hessenberg.Set(m+1, m, size); size > 0 {
			rows.Scale(1/size, next.Data)
		}
		term *= math.Abs(h) * size / float64(m+1)
	}
	weights, out := linalg.NewFlow(w, hessenberg.Resized(m+1, m+1), h).At(w, 1).Resized(m+1, 1), linalg.New(1, len(v))
	rows.Combine(norm, weights, basis.Band(0, m+1), 0, out)
	rows.Gather(out.Data)
	return out.Data, nil
}
