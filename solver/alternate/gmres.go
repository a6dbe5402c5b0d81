package alternate

import (
	"math"

	"tsmpi/simd/linalg"
)

// reduction is the factor by which a local solve cuts its residual; later sweeps do the rest.
const reduction = 0.02

// gmres returns the solution of apply(x) = b and the norm of the residual, and
// overwrites b. It stops below floor, or when apply proves singular; apply
// is taken to be preconditioned, so that its eigenvalues are near 1.
func (a *arena) gmres(apply func([]float64) []float64, b []float64, floor float64, iterations int) (x []float64, residual float64) {
	x, residual = a.take(len(b)), linalg.Norm(b)
	clear(x)
	target := max(reduction*residual, floor)
	var vectors, columns [][]float64
	var cosines, sines []float64
	next, norm, g := b, residual, []float64{residual}
	for k := 0; residual > target && k < min(iterations, len(b)); k++ {
		linalg.Scale(1/norm, next)
		vectors = append(vectors, next)
		image, top := a.take(len(b)), a.used
		copy(image, apply(next))
		next, a.used = image, top
		column := make([]float64, k+1)
		for i, v := range vectors {
			column[i] = linalg.Dot(v, next)
			linalg.Axpy(-column[i], v, next)
		}
		a.Flops += 4 * float64(len(b)*len(vectors))
		norm = linalg.Norm(next)
		for i := range k {
			column[i], column[i+1] = cosines[i]*column[i]+sines[i]*column[i+1], cosines[i]*column[i+1]-sines[i]*column[i]
		}
		diagonal := math.Hypot(column[k], norm)
		if !(diagonal > 1e-12) {
			break
		}
		cosines, sines = append(cosines, column[k]/diagonal), append(sines, norm/diagonal)
		column[k], columns = diagonal, append(columns, column)
		g = append(g, -sines[k]*g[k])
		g[k], residual = cosines[k]*g[k], math.Abs(g[k+1])
	}
	for k := len(columns) - 1; k >= 0; k-- {
		y := g[k] / columns[k][k]
		linalg.Axpy(-y, columns[k][:k], g[:k])
		linalg.Axpy(y, vectors[k], x)
	}
	return x, residual
}
