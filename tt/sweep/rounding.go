package sweep

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// A matrix is assembled with errors of about roundoff*sqrt(|m[i,i] m[k,k]|). That is harmless where it is
// graded, as on a geometric mesh. But where a coefficient spans many orders under global polynomials, its
// small eigenvalues are what is left of large entries. No residual shows that error: x solves a nearby equation.

// deviations turns the typical effect of that rounding into a bound. One or two modes make up all of it, so it scatters as one normal variable does.
const deviations = 3

// setEnergies notes q[:,k]' |diag(part)| q[:,k] for each Schur vector, if one of them exceeds its eigenvalue by a factor that matters.
func (b *siteBasis) setEnergies(part *linalg.Matrix, precision float64) {
	if b.q.Data == nil {
		return
	}
	energies := make([]float64, len(b.values))
	for i, entry := range part.Diagonal() {
		for k, v := range b.q.Row(i) {
			energies[k] += math.Abs(entry) * v * v
		}
	}
	least := secondLeast(b.values)
	for k, v := range b.values {
		if roundoff*energies[k] > precision*max(math.Abs(v), least) {
			b.energies = energies
		}
	}
}

// roundingError returns how far the rounding of a site's matrices may move the centre x, by the preconditioner of that site.
func (b *siteBasis) roundingError(w *linalg.Work, p *preconditioner, x tt.Core) float64 {
	if b.energies == nil {
		return 0
	}
	defer w.Release(w.Mark())
	load := tt.TempCore(w, x.Left, x.Modes, x.Right)
	p.rows.Each(func(w *linalg.Work, lo, hi int) {
		sizes := w.Take(x.Right)
		for i := lo; i < hi; i++ {
			clear(sizes)
			for k, energy := range b.energies {
				for l, v := range x.Slice(i).Row(k) {
					sizes[l] += energy * v * v
				}
			}
			for k, energy := range b.energies {
				for l, size := range sizes {
					load.Slice(i).Set(k, l, roundoff*math.Sqrt(energy*size))
				}
			}
		}
	})
	p.solve(load)
	return deviations * p.rows.Norm(load.Data)
}
