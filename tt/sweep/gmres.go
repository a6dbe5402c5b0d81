package sweep

import (
	"math"

	"tsmpi/simd/linalg"
)

// krylov is the state of GMRES (Saad and Schultz 1986) from a zero start, on scratch.
// The search space holds one more vector u, whose image is known (GCRO: de Sturler 1996).
// If u is near the operator's slowest mode, that mode no longer holds the iteration up.
type krylov struct {
	// rows divides all long vectors, of which a process holds only its own part.
	rows linalg.Division
	// vectors is the orthonormal basis, with the next vector last.
	vectors [][]float64
	// Row k of triangle is column k of the rotated Hessenberg matrix.
	triangle          linalg.Matrix
	cosines, sines, g []float64
	// y is the coefficients of the present solution.
	y []float64
	// image is the unit vector to which the operator takes u/stretch, or nil if there is no u.
	u, image []float64
	stretch  float64
	// shares has the component along image of the right side, and then of each vector's image.
	shares []float64
	// defect is the norm of (I - A) v for the first vector v, or 1 before the first step.
	defect float64
}

// start begins to solve for the right side b, in at most the given number of steps. It overwrites b and image.
func (k *krylov) start(w *linalg.Work, whole linalg.Division, b, u, image []float64, steps int) {
	rows := whole.Packed()
	b, u, image = whole.Own(b), whole.Own(u), whole.Own(image)
	k.rows, k.defect = rows, 1
	k.u, k.image, k.stretch, k.shares = u, nil, rows.Norm(image), w.Take(steps + 1)[:0]
	if k.stretch > resonanceGap*rows.Norm(u) {
		k.image = image
		rows.Scale(1/k.stretch, image)
	}
	k.deflate(b)
	k.triangle, k.cosines, k.sines, k.g = w.Temp(steps, steps+1), w.Take(steps), w.Take(steps), w.Take(steps+1)
	k.g[0], k.y, k.vectors = rows.Norm(b), w.Take(steps)[:0], append(k.vectors[:0], b)
	if linalg.Finite(1 / k.g[0]) {
		rows.Scale(1/k.g[0], b)
	}
}

// deflate takes the component along image off v.
func (k *krylov) deflate(v []float64) {
	if k.image != nil {
		share := k.rows.Dot(k.image, v)
		k.rows.Axpy(-share, k.image, v)
		k.shares = append(k.shares, share)
	}
}

// multiple returns the coefficient of u in the present solution.
func (k *krylov) multiple() float64 {
	if k.image == nil {
		return 0
	}
	return (k.shares[0] - linalg.Dot(k.y, k.shares[1:])) / k.stretch
}

// residual is the norm of the present solution's residual.
func (k *krylov) residual() float64 { return math.Abs(k.g[len(k.y)]) }

// step takes one step, and reports whether it could. The operator is taken to
// be preconditioned, so that a column of the size of rounding error shows it singular.
func (k *krylov) step(w *linalg.Work, apply func(dst, src []float64)) bool {
	n := len(k.y)
	if n == k.triangle.Rows || k.residual() == 0 {
		return false
	}
	next, column := w.Take(len(k.vectors[0])), k.triangle.Row(n)
	apply(next, k.vectors[n])
	k.deflate(next)
	for i, v := range k.vectors {
		column[i] = k.rows.Dot(v, next)
		k.rows.Axpy(-column[i], v, next)
	}
	norm := k.rows.Norm(next)
	if n == 0 {
		if k.defect = math.Hypot(1-column[0], norm); k.image != nil {
			k.defect = math.Hypot(k.defect, k.shares[1])
		}
	}
	for i := range n {
		column[i], column[i+1] = k.cosines[i]*column[i]+k.sines[i]*column[i+1], k.cosines[i]*column[i+1]-k.sines[i]*column[i]
	}
	pivot := math.Hypot(column[n], norm)
	if !(pivot > resonanceGap && linalg.Finite(pivot)) {
		return false
	}
	if linalg.Finite(1 / norm) {
		k.rows.Scale(1/norm, next)
	}
	k.cosines[n], k.sines[n], column[n] = column[n]/pivot, norm/pivot, pivot
	k.g[n], k.g[n+1] = k.cosines[n]*k.g[n], -k.sines[n]*k.g[n]
	k.vectors, k.y = append(k.vectors, next), append(k.y[:0], k.g[:n+1]...)
	for i := n; i >= 0; i-- {
		k.y[i] /= k.triangle.At(i, i)
		linalg.Axpy(-k.y[i], k.triangle.Row(i)[:i], k.y)
	}
	return true
}

// solution sets x to the present solution.
func (k *krylov) solution(x []float64) {
	k.rows.Copy(x, k.u)
	k.rows.Scale(k.multiple(), x)
	for i, y := range k.y {
		k.rows.Axpy(y, k.vectors[i], x)
	}
}
