package alternate

import (
	"math"

	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
)

// preconditioner inverts left ⊗ I ⊗ I + I ⊗ site ⊗ I + I ⊗ I ⊗ right + shift on a core.
type preconditioner struct {
	left, site, right *schur
	shift             float64
	// inverse has the reciprocal of each diagonal entry, indexed by (mode, left, right).
	inverse []complex128
}

func size(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }

func newPreconditioner(left, site, right *schur, shift float64) *preconditioner {
	p := &preconditioner{left, site, right, shift, make([]complex128, 0, len(left.values)*len(site.values)*len(right.values))}
	for _, m := range site.values {
		for _, l := range left.values {
			for _, r := range right.values {
				sum, scale := m+l+r+complex(shift, 0), size(m)+size(l)+size(r)+math.Abs(shift)
				// A sum that cancels to rounding is a resonance. It is left for GMRES to fail on.
				if size(sum) <= 1e-13*scale {
					sum = complex(scale, 0)
				}
				if sum == 0 {
					sum = 1
				}
				square := 1 / (real(sum)*real(sum) + imag(sum)*imag(sum))
				p.inverse = append(p.inverse, complex(real(sum)*square, -imag(sum)*square))
			}
		}
	}
	return p
}

// turn applies the three orthogonal matrices to the outer indices of a core, or their transposes.
func (p *preconditioner) turn(w *linalg.Work, c train.Core, transposed bool) train.Core {
	if p.left.q.Data != nil {
		out := train.NewCore(c.Left, c.Modes, c.Right)
		w.Gemm(transposed, false, 1, p.left.q, c.Wide(), 0, out.Wide())
		c = out
	}
	if p.right.q.Data != nil {
		out := train.NewCore(c.Left, c.Modes, c.Right)
		w.Gemm(false, !transposed, 1, c.Tall(), p.right.q, 0, out.Tall())
		c = out
	}
	return c
}

func (p *preconditioner) solve(w *linalg.Work, c train.Core) train.Core {
	m := p.turn(w, c, true).ByMode()
	if p.site.q.Data != nil {
		m = w.TMul(p.site.q, m)
	}
	if len(p.left.rotations)+len(p.site.rotations)+len(p.right.rotations)+len(p.left.upper)+len(p.site.upper)+len(p.right.upper) == 0 {
		for i, v := range p.inverse {
			m.Data[i] *= real(v)
		}
	} else {
		p.substitute(w, m.Data)
	}
	if p.site.q.Data != nil {
		m = w.Mul(p.site.q, m)
	}
	return p.turn(w, train.FromModes(m, c.Left, c.Right), false)
}

// substitute solves the triangular system in place, from the last entry to the first.
func (p *preconditioner) substitute(w *linalg.Work, data []float64) {
	modes, left, right := len(p.site.values), len(p.left.values), len(p.right.values)
	x := make([]complex128, len(data))
	for i, v := range data {
		x[i] = complex(v, 0)
	}
	rotate := func(inverse bool) {
		p.site.rotate(x, left*right, inverse)
		p.left.rotate(x, right, inverse)
		p.right.rotate(x, 1, inverse)
	}
	rotate(true)
	for k := modes - 1; k >= 0; k-- {
		p.site.eliminate(x, k, left*right)
		slab := x[k*left*right:][:left*right]
		for a := left - 1; a >= 0; a-- {
			p.left.eliminate(slab, a, right)
			row, inverse := slab[a*right:][:right], p.inverse[(k*left+a)*right:][:right]
			for b := right - 1; b >= 0; b-- {
				if p.right.upper != nil {
					for c, v := range p.right.upper[b*right+b+1 : (b+1)*right] {
						row[b] -= v * row[b+1+c]
					}
				}
				row[b] *= inverse[b]
			}
		}
	}
	rotate(false)
	for i, v := range x {
		data[i] = real(v)
	}
	for _, s := range []*schur{p.site, p.left, p.right} {
		w.Flops += 4 * float64(len(x)*len(s.upper)/len(s.values))
	}
}

const (
	// reduction is the factor by which a local solve cuts its residual; later sweeps do the rest.
	reduction     = 0.02
	maxIterations = 120
)

// gmres returns the solution of apply(x) = b, which it overwrites, and the norm
// of the residual. It stops below floor, or when apply proves singular; apply
// is taken to be preconditioned, so that its eigenvalues are near 1.
func gmres(w *linalg.Work, apply func([]float64) []float64, b []float64, floor float64) (x []float64, residual float64) {
	x, residual = make([]float64, len(b)), linalg.Norm(b)
	target := max(reduction*residual, floor)
	var vectors, columns [][]float64
	var cosines, sines []float64
	next, norm, g := b, residual, []float64{residual}
	for k := 0; residual > target && k < min(maxIterations, len(b)); k++ {
		linalg.Scale(1/norm, next)
		vectors = append(vectors, next)
		next = apply(next)
		column := make([]float64, k+1)
		for i, v := range vectors {
			column[i] = linalg.Dot(v, next)
			linalg.Axpy(-column[i], v, next)
		}
		w.Flops += 4 * float64(len(b)*len(vectors))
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
