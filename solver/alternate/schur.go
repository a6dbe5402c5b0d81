package alternate

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"tsmpi/simd/linalg"
)

// schur is a matrix as q t q', with q orthogonal and t upper triangular but for
// 2 by 2 blocks on its diagonal. Eigenvectors would not do: those of a
// derivative in time are dependent to rounding beyond about 25 modes.
type schur struct {
	// q is empty where it is the identity, and t where it is diagonal.
	q, t linalg.Matrix
	// values is the diagonal of t.
	values []float64
	// triangular is made when it is first needed.
	triangular *triangular
}

// newSchur decomposes m, to the few digits that a preconditioner needs. It takes a matrix that is not finite for zero.
func newSchur(w *linalg.Work, m linalg.Matrix) *schur {
	n := m.Rows
	switch size := linalg.Norm(m.Data); {
	case !linalg.Finite(size):
		return &schur{values: make([]float64, n)}
	case nearly(m, 0, 1e-7):
		return &schur{values: diagonal(m)}
	case nearly(m, 1, 1e-7):
		values, q := w.SymEigen(m)
		return &schur{q: q, values: values}
	}
	var impl gonum.Implementation
	t, tau, work := m.Clone(), make([]float64, n-1), make([]float64, 32*n)
	impl.Dgehd2(n, 0, n-1, t.Data, n, tau, work)
	q := t.Clone()
	impl.Dorghr(n, 0, n-1, q.Data, n, tau, work, len(work))
	impl.Dhseqr(lapack.EigenvaluesAndSchur, lapack.SchurOrig, n, 0, n-1, t.Data, n, make([]float64, n), make([]float64, n), q.Data, n, work, len(work))
	w.Flops += 25 * float64(n*n*n)
	return &schur{q: q, t: t, values: diagonal(t)}
}

func diagonal(m linalg.Matrix) []float64 {
	values := make([]float64, m.Rows)
	for i := range values {
		values[i] = m.At(i, i)
	}
	return values
}

// nearly reports whether each entry off the diagonal is within eps of mirror
// times its mirror image, on the scale of the diagonal in its row and column.
func nearly(m linalg.Matrix, mirror, eps float64) bool {
	roots, floor := diagonal(m), 1e-3*eps*eps*linalg.Norm(m.Data)
	for i, v := range roots {
		roots[i] = math.Sqrt(math.Abs(v))
	}
	for i := range m.Rows {
		for k, v := range m.Row(i) {
			if i != k && !(math.Abs(v-mirror*m.At(k, i)) <= eps*max(roots[i]*roots[k], math.Abs(v))+floor) {
				return false
			}
		}
	}
	return true
}

// resonance guards the divisions of a preconditioner.
type resonance struct {
	// scale is the size of the operator's mean, which is part of each divisor and may have cancelled in it.
	scale float64
	found bool
}

// cancelled reports whether a sum of terms of the given size is only rounding error.
func (r *resonance) cancelled(sum, terms float64) bool {
	if sum > 1e-13*(terms+r.scale) {
		return false
	}
	r.found = true
	return true
}

// reciprocal returns 1/(a+b). Where they cancel it returns a moderate number, and leaves GMRES to fail.
func (r *resonance) reciprocal(a, b float64) float64 {
	if r.cancelled(math.Abs(a+b), math.Abs(b)) {
		return 1 / cmp.Or(math.Abs(b)+r.scale, 1)
	}
	return 1 / (a + b)
}

// solve overwrites each column of x with the solution of (t + its shift) y = x.
func (s *schur) solve(w *linalg.Work, x linalg.Matrix, shifts []float64, guard *resonance) {
	t, n := s.t, s.t.Rows
	for hi := n; hi > 0; {
		lo := hi - 1
		if lo > 0 && t.At(lo, lo-1) != 0 {
			lo--
		}
		for i := lo; i < hi && hi < n; i++ {
			w.Gemm(false, false, -1, linalg.Matrix{Rows: 1, Cols: n - hi, Data: t.Row(i)[hi:]}, x.Band(hi, n), 1, x.Band(i, i+1))
		}
		top, bottom := x.Row(lo)[:len(shifts)], x.Row(hi - 1)[:len(shifts)]
		a, b, c, d := t.At(lo, lo), t.At(lo, hi-1), t.At(hi-1, lo), t.At(hi-1, hi-1)
		if hi-lo == 1 {
			for i, shift := range shifts {
				top[i] *= guard.reciprocal(a, shift)
			}
		} else {
			for i, shift := range shifts {
				scale := 1 / ((a+shift)*(d+shift) - b*c)
				top[i], bottom[i] = scale*((d+shift)*top[i]-b*bottom[i]), scale*((a+shift)*bottom[i]-c*top[i])
			}
		}
		hi = lo
	}
}
