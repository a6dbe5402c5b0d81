package sweep

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// ritzPairs is an invariant subspace of a pencil: a*basis = b*basis*ritz.
type ritzPairs struct {
	// basis has orthonormal columns. ritz is upper triangular but for 2 by 2 blocks, and has the values in order.
	basis, ritz linalg.Matrix
	values      []complex128
}

// isSymmetricInNorm reports whether the skew part of m could be rounding error.
func isSymmetricInNorm(m linalg.Matrix) bool {
	skew := m.T()
	linalg.Axpy(-1, m.Data, skew.Data)
	return linalg.Norm(skew.Data) <= 1e-11*linalg.Norm(m.Data)
}

// shiftFor returns a shift a little under the least quotient of the diagonals. It is close to the
// wanted values, whose distances are of the order of gap, and no accident puts it on one.
func shiftFor(a, b linalg.Matrix, gap float64) float64 {
	if quotients := diagonalQuotients(a, b); len(quotients) > 0 {
		return quotients[0] - math.Phi*gap
	}
	return -math.Phi * gap
}

// pencilGap returns the scale of the distances between about the n least eigenvalues.
func pencilGap(a, b linalg.Matrix, n int) float64 {
	quotients := diagonalQuotients(a, b)
	return cmp.Or(gapOf(quotients[:min(len(quotients), n+3)]), gapOf(quotients), 1)
}

// diagonalQuotients returns the finite ones, ascending. An empty b is the identity.
func diagonalQuotients(a, b linalg.Matrix) []float64 {
	quotients := a.Diagonal()
	for i, v := range b.Diagonal() {
		quotients[i] /= v
	}
	quotients = slices.DeleteFunc(quotients, func(q float64) bool { return !linalg.Finite(q) })
	slices.Sort(quotients)
	return quotients
}

// diagonalValues returns the eigenvalues of the 1 by 1 and 2 by 2 blocks on the diagonal.
func diagonalValues(t linalg.Matrix) []complex128 {
	values := make([]complex128, t.Rows)
	for i := 0; i < t.Rows; i++ {
		if values[i] = complex(t.At(i, i), 0); i+1 == t.Rows {
			break
		}
		half := (t.At(i, i) - t.At(i+1, i+1)) / 2
		if square := -half*half - t.At(i, i+1)*t.At(i+1, i); square > 0 {
			values[i] = complex(t.At(i, i)-half, math.Sqrt(square))
			values[i+1] = cmplx.Conj(values[i])
			i++
		}
	}
	return values
}

// leastPairs returns the n eigenvalues λ of least real part, and one more if that completes a pair. An empty b is the identity.
// It works with (a - shift*b)⁻¹ b, whose eigenvalues are θ = 1/(λ - shift): the least λ then keep their digits beside any
// large ones, and b may be singular.
func leastPairs(w *linalg.Work, a, b linalg.Matrix, n int, gap float64) (r ritzPairs, ok bool) {
	// infinite is the share of the largest θ below which λ counts as infinite. A constraint's defective θ = 0 is computed as about √eps.
	const infinite = 1e-7
	size, shifted, shift := a.Rows, a.Clone(), shiftFor(a, b, gap)
	if b.Data == nil {
		b = linalg.Identity(size)
	}
	linalg.Axpy(-shift, b.Data, shifted.Data)
	t, ok := w.Solve(shifted, b)
	var q linalg.Matrix
	if ok && isSymmetricInNorm(t) {
		// In descending order the wanted values need few exchanges.
		var thetas []float64
		linalg.Scale(-1, t.Data)
		thetas, q = w.SymEigen(t)
		clear(t.Data)
		for i, theta := range thetas {
			t.Set(i, i, -theta)
		}
	} else if ok {
		t, q, ok = w.Schur(t)
	}
	placed, work, largest := 0, make([]float64, size), 0.0
	for _, theta := range diagonalValues(t) {
		largest = max(largest, cmplx.Abs(theta))
	}
	for ok && placed < min(n, size) {
		thetas, best, least := diagonalValues(t), -1, math.Inf(1)
		for i := placed; i < size; i++ {
			if value := real(1 / thetas[i]); value < least && cmplx.Abs(thetas[i]) > infinite*largest {
				best, least = i, value
			}
		}
		if best < 0 {
			break
		}
		// An exchange is refused only between values that are nearly equal, whose order does not matter.
		gonum.Implementation{}.Dtrexc(lapack.UpdateSchur, size, t.Data, size, q.Data, size, best, placed, work)
		if placed++; placed < size && t.At(placed, placed-1) != 0 {
			placed++
		}
	}
	if placed == 0 {
		return r, false
	}
	r.basis = q.Resized(size, placed)
	r.ritz, ok = w.Solve(t.Resized(placed, placed), linalg.Identity(placed))
	linalg.Axpy(shift, linalg.Identity(placed).Data, r.ritz.Data)
	r.values = diagonalValues(r.ritz)
	return r, ok
}

// eigenvectors returns the first count eigenpairs of a Ritz matrix, and those that repeat or complete the last, without their
// trains. Their vectors are the rows of the matrix, given those of the Schur vectors. errors has the error of each value.
func eigenvectors(w *linalg.Work, ritz, basis linalg.Matrix, errors []float64, count int) ([]Eigenpair, linalg.Matrix) {
	n, t := ritz.Rows, ritz.Clone()
	for i := range n {
		// Coupling within the errors would make the vectors of a multiple eigenvalue arbitrary, and perhaps parallel.
		for k := range n {
			if i != k && math.Abs(t.At(i, k)) <= min(errors[i], errors[k]) || i > k+1 {
				t.Set(i, k, 0)
			}
		}
	}
	var eigen mat.Eigen
	var y mat.CDense
	if !eigen.Factorize(mat.NewDense(n, n, t.Data), mat.EigenRight) {
		return nil, linalg.Matrix{}
	}
	eigen.VectorsTo(&y)
	values, order := eigen.Values(nil), make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(real(values[a]), real(values[b])) })
	var pairs []Eigenpair
	combinations := linalg.New(n, n)
	for k, i := range order {
		if k >= count && distance(values[i], pairs[count-1].Value) > 4*errors[count-1] {
			break
		}
		// The phase at which y'y is real and positive makes the real and the imaginary part orthogonal.
		var square complex128
		first := i
		if imag(values[i]) < 0 {
			first--
		}
		for row := range n {
			square += y.At(row, first) * y.At(row, first)
		}
		for row := range n {
			z := y.At(row, first) * cmplx.Rect(1, -cmplx.Phase(square)/2)
			if combinations.Set(k, row, real(z)); first != i {
				combinations.Set(k, row, imag(z))
			}
		}
		pairs = append(pairs, Eigenpair{Value: values[i], Error: errors[k]})
	}
	return pairs, w.Mul(combinations.Band(0, len(pairs)), basis)
}

// isSmallPencil reports whether the eigenproblem is written out. On one axis sweeps would
// need a Schur form of nearly that order anyway, and the whole spectrum can skip nothing.
func isSmallPencil(modes []int) bool {
	return order(modes) <= float64(max(200, min(modes[0], 4)*slices.Max(modes)*2)) && order(modes) <= largestPencil
}

// largestPencil is the largest order of an eigenproblem that is written out. Its Schur form takes some seconds.
const largestPencil = 2000

// eigenDense solves the eigenproblem written out.
func eigenDense(w *linalg.Work, op, mass tt.Operator, modes []int, opts EigenOptions) ([]Eigenpair, Outcome, error) {
	// spare is the most repetitions of the last value that are returned.
	const spare = 8
	a, b := op.Dense(modes), linalg.Matrix{}
	if mass != nil {
		b = mass.Dense(modes)
	}
	gap := pencilGap(a, b, opts.Count)
	found, ok := leastPairs(w, a, b, opts.Count+spare, gap)
	if !ok {
		return nil, Singular, nil
	}
	errors := make([]float64, len(found.values))
	for i, v := range found.values {
		errors[i] = noiseOfValue * (cmplx.Abs(v) + gap)
	}
	pairs, vectors := eigenvectors(w, found.ritz, found.basis.T(), errors, opts.Count)
	for i := range pairs {
		pairs[i].Gap, pairs[i].X = gap, tt.Round(w, tt.FromDense(w, vectors.Row(i), 0, modes), min(opts.Accuracy, opts.Tolerance))
	}
	return pairs, Converged, nil
}
