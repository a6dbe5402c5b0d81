package sweep

import (
	"cmp"
	"math"
	"slices"

	"tsmpi/simd/linalg"
)

const (
	// formAccuracy is how nearly a part must be triangular, or symmetric, to be
	// treated so. The local solve is then off by that share of its step.
	formAccuracy = 1e-6
	// maxRotations bounds the passes that bring a graded matrix to its form. Each
	// gains the digits that the spread of the diagonal leaves of the 16.
	maxRotations = 4
)

// form is a matrix that is upper triangular but for 2 by 2 blocks with complex
// eigenvalues: a site's or a side's part of the Kronecker sum, in its Schur vectors.
type form struct {
	// t is empty where the matrix is diagonal.
	t linalg.Matrix
	// starts has the first index of each diagonal block, and then the order.
	starts []int
}

func (f *form) order() int { return f.starts[len(f.starts)-1] }

// blocks returns the number of diagonal blocks.
func (f *form) blocks() int { return len(f.starts) - 1 }

// block returns the diagonal block that holds index i. For the order it returns their number.
func (f *form) block(i int) int {
	b, found := slices.BinarySearch(f.starts, i)
	if !found {
		b--
	}
	return b
}

// set reads the form off m, and reports whether m has nothing else, to formAccuracy.
func (f *form) set(w *linalg.Work, m linalg.Matrix) bool {
	defer w.Release(w.Mark())
	n, roots := m.Rows, diagonalRoots(w, m)
	f.starts = f.starts[:0]
	upper, lower := false, false
	for i := 0; i < n; i++ {
		f.starts = append(f.starts, i)
		if i+1 < n && isPair(m, i) {
			roots[i] = max(roots[i], math.Sqrt(math.Sqrt(-m.At(i, i+1)*m.At(i+1, i))))
			roots[i+1], upper = roots[i], true
			i++
		}
	}
	f.starts = append(f.starts, n)
	for b, lo := range f.starts[:len(f.starts)-1] {
		hi := f.starts[b+1]
		for i := lo; i < hi; i++ {
			lower = lower || exceeds(m.Row(i)[:lo], roots, formAccuracy*roots[i])
			upper = upper || exceeds(m.Row(i)[hi:], roots[hi:], formAccuracy*roots[i])
		}
	}
	f.t = resized(f.t, 0, 0)
	if upper {
		f.t = resized(f.t, n, n)
		copy(f.t.Data, m.Data)
	}
	return !lower
}

// isPair reports whether the 2 by 2 block at i is that of a complex pair in a Schur form.
func isPair(m linalg.Matrix, i int) bool {
	a, b, c, d := m.At(i, i), m.At(i, i+1), m.At(i+1, i), m.At(i+1, i+1)
	size := formAccuracy * math.Abs(a)
	return b*c < 0 && math.Abs(c) > size && math.Abs(a-d) <= max(size, formAccuracy*math.Sqrt(-b*c))
}

// diagonalRoots returns, as scratch, the square roots of the diagonal's
// magnitudes. An entry is measured by those of its row and column, which suits a
// graded matrix. The least is raised to the next, since it may be a zero eigenvalue.
func diagonalRoots(w *linalg.Work, m linalg.Matrix) []float64 {
	roots := w.Take(m.Rows)
	for i := range roots {
		roots[i] = math.Sqrt(math.Abs(m.Data[i*(m.Cols+1)]))
	}
	floor := secondLeast(roots)
	for i := range roots {
		roots[i] = max(roots[i], floor)
	}
	return roots
}

// secondLeast returns the second least magnitude in x, or the only one.
func secondLeast(x []float64) float64 {
	least, second := math.Inf(1), math.Abs(x[0])
	for i, v := range x {
		if i > 0 && math.Abs(v) < second || i == 1 {
			second = max(least, math.Abs(v))
		}
		if math.Abs(v) < least {
			least = math.Abs(v)
		}
	}
	return second
}

// exceeds reports whether some |x[i]| is over factor*bounds[i].
func exceeds(x, bounds []float64, factor float64) bool {
	bounds = bounds[:len(x)]
	for i, v := range x {
		if !(math.Abs(v) <= factor*bounds[i]) {
			return true
		}
	}
	return false
}

// isDiagonal reports whether m is diagonal to a relative eps.
func isDiagonal(w *linalg.Work, m linalg.Matrix, eps float64) bool {
	if m.Rows > 1 && math.Abs(m.At(0, 1)) > eps*(math.Abs(m.At(0, 0))+math.Abs(m.At(1, 1))) {
		return false
	}
	defer w.Release(w.Mark())
	roots := diagonalRoots(w, m)
	for i, root := range roots {
		if exceeds(m.Row(i)[:i], roots, eps*root) || exceeds(m.Row(i)[i+1:], roots[i+1:], eps*root) {
			return false
		}
	}
	return true
}

// isSymmetric reports whether m is symmetric to formAccuracy.
func isSymmetric(w *linalg.Work, m linalg.Matrix) bool {
	defer w.Release(w.Mark())
	roots, skew := diagonalRoots(w, m), w.Temp(m.Rows, m.Rows)
	skew.SetTranspose(m)
	linalg.Axpy(-1, m.Data, skew.Data)
	for i, root := range roots {
		if exceeds(skew.Row(i)[:i], roots, formAccuracy*root) {
			return false
		}
	}
	return true
}

// schurVectors returns, as scratch, an orthogonal q for which q' m q is a form.
// Rows and columns are first sorted by their diagonal entries, largest first,
// which is the order in which the QR algorithm keeps small eigenvalues' digits.
// It is run on the transpose and read backwards, so that those come first in the
// form: the leading rows of a core are where a QR factorisation leaves its rounding.
func schurVectors(w *linalg.Work, m linalg.Matrix) linalg.Matrix {
	n := m.Rows
	q := w.Temp(n, n)
	defer w.Release(w.Mark())
	order, sorted, vectors := w.Take(n), w.Temp(n, n), w.Temp(n, n)
	for i := range order {
		order[i] = float64(i)
	}
	size := func(i float64) float64 { return math.Abs(m.Data[int(i)*(n+1)]) }
	slices.SortStableFunc(order, func(a, b float64) int { return cmp.Compare(size(b), size(a)) })
	for i, from := range order {
		src := m.Row(int(from))
		for k, col := range order {
			sorted.Data[k*n+i] = src[int(col)]
		}
	}
	ok := linalg.Finite(linalg.Norm(m.Data))
	switch {
	case ok && isSymmetric(w, sorted):
		w.SymEigenInto(sorted, w.Take(n), vectors)
	case ok && w.SchurInto(sorted, sorted, vectors):
		for i := range n {
			slices.Reverse(vectors.Row(i))
		}
	default:
		vectors = linalg.Identity(n)
	}
	for i, to := range order {
		copy(q.Row(int(to)), vectors.Row(i))
	}
	return q
}

// resized returns m in another shape, with arbitrary values, in its own storage if that has room.
func resized(m linalg.Matrix, rows, cols int) linalg.Matrix {
	if size := rows * cols; cap(m.Data) < size {
		m.Data = linalg.Floats(size + size/8)
	}
	return linalg.Matrix{Rows: rows, Cols: cols, Data: m.Data[:rows*cols]}
}

// rotate replaces m by q' m q.
func rotate(w *linalg.Work, m, q linalg.Matrix) {
	defer w.Release(w.Mark())
	half := w.Temp(m.Rows, m.Cols)
	w.Gemm(false, false, 1, m, q, 0, half)
	w.Gemm(true, false, 1, q, half, 0, m)
}

// times returns a*b as scratch.
func times(w *linalg.Work, a, b linalg.Matrix) linalg.Matrix {
	out := w.Temp(a.Rows, b.Cols)
	w.Gemm(false, false, 1, a, b, 0, out)
	return out
}
