package nodal

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

const (
	// maxDegree ends the search for a polynomial. It gives twelve digits of a function
	// whose nearest singularity is a tenth of the argument's range from the end of that range.
	maxDegree = 48
	// minDegree is the least that is trusted: its Gauss rule reaches three deviations of a normal argument.
	minDegree = 4
	// The coefficients of a kink fall only as a power of the degree. So its series may fall short, once
	// it has degreesPerDigit for each digit asked for. That keeps two levels from stopping at the same one.
	degreesPerDigit = 4
)

// lanczos returns f(g) for a function g at the nodes. The Lanczos process on multiplication by g gives the
// polynomials p_k(g) that are orthonormal in the norm of the rounding,
//
//	beta_k p_{k+1} = (g - alpha_k) p_k - beta_{k-1} p_{k-1},   p_0 constant,
//
// and f(g) is the sum of c_k p_k(g) with c = f(T) e_0, for the tridiagonal T of the alphas and betas. So the
// range of g need not be known, and values that g takes only on a negligible set do not raise the degree. Each p_k is
// rounded only as finely as its coefficient needs. The slack is the size of the last coefficients.
func (e *evaluation) lanczos(f problem.Func, g *tt.Train, smooth bool) (approximation, error) {
	one, size := e.unit()
	// With g = mean + spread p_1, the later steps multiply by p_1, and so lose no digits to the mean.
	mean := e.dot(g, one).Over(size)
	p1, err := e.rounded(tt.Sum(g, one.Times(size.Times(-mean))), tt.Accuracy{Relative: e.inner.Relative, Absolute: size.Times(finest * math.Abs(mean))})
	if err != nil {
		return approximation{}, err
	}
	norm := normOfRounded(e.w, p1, e.atNodes)
	spread := norm.Over(size)
	if !(spread > 0) {
		return approximation{Train: one.Times(size.Times(f.Eval(mean + spread)))}, nil
	}
	multiplier := p1.Times(linalg.NewScaled(1/spread, 0))
	polynomials := []*tt.Train{one, p1.Times(norm.Inverse())}
	alphas, betas := []float64{0}, []float64{1}
	var c []float64
	var tail float64
	accuracy := e.inner
	for k := 1; ; k++ {
		next, err := e.round(product{factors: []factor{plain(multiplier), plain(polynomials[k])}}, e.atNodes, accuracy)
		if err != nil {
			return approximation{}, err
		}
		alphas = append(alphas, e.dot(next, polynomials[k]).Float())
		c = expansion(e.w, func(x float64) float64 { return f.Eval(mean + spread*x) }, alphas, betas, e.inner.Relative)
		if !linalg.Finite(linalg.Norm(c)) {
			return approximation{Train: notFinite(e.points())}, nil
		}
		// Two coefficients count, since every other one vanishes for an even or odd function.
		tail = linalg.NewScaled(math.Hypot(c[k], c[k-1]), 0).Over(linalg.NewScaled(linalg.Norm(c), 0))
		enough := !smooth && float64(k) >= -degreesPerDigit*math.Log10(e.inner.Relative) && tail <= shortfall/2*e.inner.Relative
		if k >= minDegree && (tail <= e.inner.Relative || enough) || k == maxDegree {
			break
		}
		accuracy.Relative = min(e.inner.Relative/min(tail, 1), rough.Relative)
		next, err = e.rounded(tt.Sum(next, polynomials[k].Times(linalg.NewScaled(-alphas[k], 0)), polynomials[k-1].Times(linalg.NewScaled(-betas[k-1], 0))), accuracy)
		if err != nil {
			return approximation{}, err
		}
		norm = normOfRounded(e.w, next, e.atNodes)
		if norm.Float() <= finest*(math.Abs(alphas[k])+betas[k-1]) { // g takes only k+1 values
			tail = 0
			break
		}
		polynomials, betas = append(polynomials, next.Times(norm.Inverse())), append(betas, norm.Float())
	}
	for k, p := range polynomials {
		polynomials[k] = p.Times(size.Times(c[k]))
	}
	// The memory of a sum grows as the square of its terms, so the last ones go first, a few at a time.
	const few = 6
	share := tt.Accuracy{Absolute: size.Times(linalg.Norm(c) * e.inner.Relative / math.Sqrt(maxDegree/(few-1.0))), MaxRank: e.inner.MaxRank}
	for rest := len(polynomials) - few; rest > 1; rest -= few - 1 {
		if polynomials[rest], err = added(e.ctx, e.w, polynomials[rest:], nil, e.atNodes, share); err != nil {
			return approximation{}, err
		}
		polynomials = polynomials[:rest+1]
	}
	value, err := added(e.ctx, e.w, polynomials, nil, e.atNodes, e.inner)
	return approximation{value, tail}, err
}

// expansion returns f(T) e_0 for the tridiagonal T with the given diagonal and off-diagonal. An eigenvalue at
// which f is not finite is left out if its share of e_0 is negligible.
func expansion(w *linalg.Work, f func(float64) float64, alphas, betas []float64, negligible float64) []float64 {
	t := linalg.New(len(alphas), len(alphas))
	for k, alpha := range alphas {
		t.Set(k, k, alpha)
		if k > 0 {
			t.Set(k, k-1, betas[k-1])
		}
	}
	values, vectors := w.SymEigen(t)
	for i, share := range vectors.Row(0) {
		values[i] = share * f(values[i])
		if !linalg.Finite(values[i]) && math.Abs(share) < negligible {
			values[i] = 0
		}
	}
	return w.Mul(vectors, linalg.Matrix{Rows: len(values), Cols: 1, Data: values}).Data
}

// unit returns the constant function of norm 1 at the nodes, and the norm of the function 1.
func (m *mesh) unit() (one *tt.Train, size linalg.Scaled) {
	one, size = tt.Zero(m.points()), linalg.NewScaled(1, 0)
	for j, n := range one.Modes() {
		c, norm := tt.NewCore(1, n, 1), linalg.Norm(m.atNodes[j].roots)
		fill(c.Data, 1/norm)
		one.Set(j, c)
		size = size.Times(norm)
	}
	return one, size
}

// dot returns the inner product of two functions at the nodes.
func (e *evaluation) dot(a, b *tt.Train) linalg.Scaled {
	return tt.Dot(e.w, measured(e.w, a, e.atNodes), measured(e.w, b, e.atNodes))
}
