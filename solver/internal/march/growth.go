package march

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

const (
	// steepestGrowth bounds the exponent of a disturbance's growth within a slab. Much beyond it, collocation damps what should grow.
	steepestGrowth = 8
	// mostGrowthSlabs bounds the slabs that this may cost. A mode that needs more gains over 800 digits.
	mostGrowthSlabs = 256
)

// longestUnder returns the longest slab that follows growth at the given rate.
func longestUnder(rate, span float64) float64 {
	return max(steepestGrowth/max(rate, 0), span/mostGrowthSlabs)
}

// growthRate estimates how fast the fastest disturbance of the solution grows. A nil one says zero.
type growthRate struct {
	d *galerkin.Discretisation
	// samples are the shares of a slab at which the rate is taken.
	samples []float64
	// constant is set if the rate never changes, and known once it has been found.
	constant, known bool
	rate            float64
}

func newGrowthRate(d *galerkin.Discretisation) *growthRate {
	g := &growthRate{d: d, samples: []float64{0.5}, constant: true}
	for _, e := range d.Problem.Equations {
		for _, term := range e.All() {
			if term.Kind() != problem.Data && !galerkin.Autonomous(term) {
				// A slab holds about one period of a coefficient.
				g.samples, g.constant = []float64{0.125, 0.375, 0.625, 0.875}, false
			}
			g.constant = g.constant && term.Kind() != problem.Nonlinear
		}
	}
	return g
}

// over returns the mean and the largest rate over a slab.
func (g *growthRate) over(ctx context.Context, slab []*tt.Train, lo, hi float64) (mean, most float64, err error) {
	if g == nil {
		return 0, 0, nil
	}
	most = math.Inf(-1)
	for _, share := range g.samples {
		if !g.known {
			t, u := lo+share*(hi-lo), make([]*tt.Train, len(slab))
			crude := tt.Accuracy{Relative: loosest, MaxRank: 3}
			for a := range u {
				u[a] = g.d.Round(galerkin.At(g.d.Work, slab[a], galerkin.Span(lo, hi, slab[a].Shape(0).Modes), t, 0), crude)
			}
			m, err := g.d.Frozen(ctx, t, u, crude)
			if err != nil {
				return 0, 0, err
			}
			time := g.d.Problem.Axes[0]
			if g.rate, err = abscissa(ctx, g.d.Work, m, g.d.Sizes(), time.Hi-time.Lo); err != nil {
				return 0, 0, err
			}
			g.known = g.constant
		}
		mean, most = mean+g.rate/float64(len(g.samples)), max(most, g.rate)
	}
	return mean, most, nil
}

// abscissa estimates the largest real part of a λ with (Σ λ^k m[k]) v = 0, over the v that are a product
// of one function for each axis. It is Hartree's method: each axis in turn takes its rightmost mode, in the mean field of
// the others. The result is exact for a Kronecker sum, and is zero where there is none to be had.
func abscissa(ctx context.Context, w *linalg.Work, m []tt.Operator, modes []int, span float64) (rate float64, err error) {
	field := newMeanField(m, modes)
	// The first pass starts from the mean over all modes, so that it sees terms which vanish on smooth functions.
	for range 2 {
		solved, after, before := map[string]bool{}, field.after(), field.heads()
		for j := 1; j < len(modes); j++ {
			if kind := field.kinds[j]; !solved[kind] {
				if err := w.Poll(ctx); err != nil {
					return 0, err
				}
				var projector linalg.Matrix
				if rate, projector = rightmost(w, field.local(j, before, after), math.Phi/span); projector.Data == nil {
					return 0, nil
				}
				solved[kind], field.densities[kind] = true, partialTrace(projector, modes[j])
			}
			before = field.advanced(j, before)
		}
	}
	return rate, nil
}

// meanField contracts operators with a density matrix on each axis. Axes with the same blocks share one.
type meanField struct {
	ops       []tt.Operator
	modes     []int
	kinds     []string
	densities map[string]linalg.Matrix
}

func newMeanField(ops []tt.Operator, modes []int) meanField {
	f := meanField{ops, modes, make([]string, len(modes)), map[string]linalg.Matrix{}}
	for j := 1; j < len(modes); j++ {
		kind := fmt.Append(nil, modes[j])
		for _, op := range ops {
			for i := 0; op != nil && i < len(op[j].Blocks); i++ {
				b := op[j].Blocks[i]
				kind = fmt.Appendf(kind, "%d %d %x %p,", b.From, b.To, math.Float64bits(b.Weight), b.Matrix)
			}
		}
		f.kinds[j] = string(kind)
		if f.densities[f.kinds[j]].Data == nil {
			f.densities[f.kinds[j]] = partialTrace(linalg.Identity(modes[j]), modes[j])
		}
	}
	return f
}

// mean returns the weight of a block times the trace of its matrix against the site's density.
func (f meanField) mean(site int, b tt.Block) float64 {
	if b.Matrix == nil {
		return b.Weight
	}
	return b.Weight * linalg.Dot(b.Matrix.Data, f.densities[f.kinds[site]].Data)
}

// after returns, for each operator and site, the mean of the sites after it, from each index of the bond.
func (f meanField) after() [][][]float64 {
	after := make([][][]float64, len(f.ops))
	for k, op := range f.ops {
		after[k] = make([][]float64, len(f.modes))
		after[k][len(f.modes)-1] = []float64{1}
		for j := len(op) - 1; j > 1; j-- {
			after[k][j-1] = make([]float64, op[j].Left)
			for _, b := range op[j].Blocks {
				after[k][j-1][b.From] += f.mean(j, b) * after[k][j][b.To]
			}
		}
	}
	return after
}

// heads returns site 0 of each operator, with a row for each index of the bond that holds a matrix on the unknowns.
func (f meanField) heads() []linalg.Matrix {
	heads := make([]linalg.Matrix, len(f.ops))
	for k, op := range f.ops {
		if op != nil {
			heads[k] = linalg.New(op[0].Right, f.modes[0]*f.modes[0])
			for _, b := range op[0].Blocks {
				linalg.Axpy(b.Weight, headOf(b, f.modes[0]).Data, heads[k].Row(b.To))
			}
		}
	}
	return heads
}

// advanced carries the heads across the mean of one site.
func (f meanField) advanced(site int, before []linalg.Matrix) []linalg.Matrix {
	next := make([]linalg.Matrix, len(before))
	for k, op := range f.ops {
		if op != nil {
			next[k] = linalg.New(op[site].Right, before[k].Cols)
			for _, b := range op[site].Blocks {
				linalg.Axpy(f.mean(site, b), before[k].Row(b.From), next[k].Row(b.To))
			}
		}
	}
	return next
}

// local returns each operator as a matrix on the unknowns and the modes of one site.
func (f meanField) local(site int, before []linalg.Matrix, after [][][]float64) []linalg.Matrix {
	unknowns, n := f.modes[0], f.modes[site]
	local := make([]linalg.Matrix, len(f.ops))
	for k, op := range f.ops {
		local[k] = linalg.New(unknowns*n, unknowns*n)
		for i := 0; op != nil && i < len(op[site].Blocks); i++ {
			b := op[site].Blocks[i]
			for entry, weight := range before[k].Row(b.From) {
				addBlock(local[k], entry/unknowns, entry%unknowns, weight*b.Weight*after[k][site][b.To], headOf(b, n))
			}
		}
	}
	return local
}

// addBlock adds weight*block to the given block row and block column of m.
func addBlock(m linalg.Matrix, row, col int, weight float64, block linalg.Matrix) {
	for i := range block.Rows {
		linalg.Axpy(weight, block.Row(i), m.Row(row*block.Rows + i)[col*block.Cols:][:block.Cols])
	}
}

// partialTrace returns the transposed sum of the n by n diagonal blocks of a matrix, scaled to trace 1.
func partialTrace(m linalg.Matrix, n int) linalg.Matrix {
	sum, trace := linalg.New(n, n), 0.0
	for i := range m.Rows {
		linalg.Axpy(1, m.Row(i)[i/n*n:][:n], sum.Row(i%n))
		trace += m.At(i, i)
	}
	linalg.Scale(1/trace, sum.Data)
	return sum.T()
}

// rightmost returns the largest real part of an eigenvalue of the matrix polynomial Σ λ^k m[k], and a multiple of that
// eigenvalue's spectral projector, which is empty on failure. The leading matrix may be singular, so it works
// with θ = 1/(λ - shift), which are the eigenvalues of (A - shift B)⁻¹ B for the companion pencil A - λ B.
func rightmost(w *linalg.Work, m []linalg.Matrix, shift float64) (rate float64, projector linalg.Matrix) {
	const (
		// infinite is the share of the largest θ below which λ is taken for infinite: well above the square root of the rounding error.
		infinite = 1e-6
		// lowFirst breaks the tie among undamped waves in favour of the slowest, which is the nearest to instability.
		lowFirst = 1e-3
		// offset keeps the inverse iteration's matrix regular.
		offset = 1e-9
	)
	degree, n := len(m)-1, m[0].Rows
	a, b := linalg.New(degree*n, degree*n), linalg.New(degree*n, degree*n)
	for k := range degree {
		addBlock(a, degree-1, k, -1, m[k])
		if k > 0 {
			addBlock(a, k-1, k, 1, linalg.Identity(n))
			addBlock(b, k-1, k-1, 1, linalg.Identity(n))
		}
	}
	addBlock(b, degree-1, degree-1, 1, m[degree])
	linalg.Axpy(-shift, b.Data, a.Data)
	inverted, regular := w.Solve(a, b)
	schur, _, converged := w.Schur(inverted)
	if !regular || !converged {
		return 0, linalg.Matrix{}
	}
	thetas, largest := make([]complex128, schur.Rows), 0.0
	for i := range thetas {
		thetas[i] = complex(schur.At(i, i), 0)
		if i > 0 && schur.At(i, i-1) != 0 {
			thetas[i] += cmplx.Sqrt(complex(schur.At(i, i-1)*schur.At(i-1, i), 0))
			thetas[i-1] = thetas[i]
		}
		largest = max(largest, cmplx.Abs(thetas[i]))
	}
	best, score := complex(0, 0), math.Inf(-1)
	for _, theta := range thetas {
		lambda := complex(shift, 0) + 1/theta
		if s := real(lambda) - lowFirst*math.Abs(imag(lambda)); cmplx.Abs(theta) > infinite*largest && s > score {
			best, score, rate = theta, s, real(lambda)
		}
	}
	// The inverse of a polynomial that nearly vanishes at θ, and at its conjugate, is nearly their projector.
	identity := linalg.Identity(inverted.Rows)
	linalg.Axpy(-real(best)*(1+offset), identity.Data, inverted.Data)
	if imag(best) != 0 {
		linalg.Axpy(real(best)*offset, identity.Data, inverted.Data)
		inverted = w.Mul(inverted, inverted)
		linalg.Axpy(imag(best)*imag(best)*(1+offset), identity.Data, inverted.Data)
	}
	if projector, regular = w.Solve(inverted, identity); !regular {
		return 0, linalg.Matrix{}
	}
	return rate, projector
}
