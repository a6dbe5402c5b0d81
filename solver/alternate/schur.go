package alternate

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"tsmpi/simd/linalg"
)

// schur is a real matrix as Q G T G* Q', with Q orthogonal, G unitary and made
// of 2 by 2 blocks, and T upper triangular. Eigenvectors would not do: those of
// a derivative in time are dependent to rounding beyond about 25 modes.
type schur struct {
	// q is empty where it is the identity.
	q         linalg.Matrix
	rotations []rotation
	values    []complex128
	// upper is T, or nil where it is diagonal.
	upper []complex128
}

// rotation is the block [[a, -conj(b)], [b, conj(a)]] of G, on rows at and at+1.
type rotation struct {
	at   int
	a, b complex128
}

// inverse returns the block's conjugate transpose.
func (r rotation) inverse() rotation { return rotation{r.at, cmplx.Conj(r.a), -r.b} }

func (r rotation) apply(x, y complex128) (complex128, complex128) {
	return r.a*x - cmplx.Conj(r.b)*y, r.b*x + cmplx.Conj(r.a)*y
}

// newSchur decomposes m, or the n by n zero matrix if m is nil or not finite.
func newSchur(w *linalg.Work, m *linalg.Matrix, n int) *schur {
	s := &schur{values: make([]complex128, n)}
	if m == nil {
		return s
	}
	size := linalg.Norm(m.Data)
	switch {
	case math.IsNaN(size - size):
	case nearly(*m, size, 0):
		for i := range n {
			s.values[i] = complex(m.At(i, i), 0)
		}
	case nearly(*m, size, 1):
		var values []float64
		values, s.q = w.SymEigen(*m)
		for i, v := range values {
			s.values[i] = complex(v, 0)
		}
	default:
		s.triangulate(w, m.Clone(), size)
	}
	return s
}

// nearly reports whether each entry off the diagonal is near mirror times
// its mirror image, on the scale of the diagonal in its row and column.
func nearly(m linalg.Matrix, size, mirror float64) bool {
	for i := range m.Rows {
		for k, v := range m.Row(i) {
			if i != k && math.Abs(v-mirror*m.At(k, i)) > 1e-7*math.Sqrt(math.Abs(m.At(i, i)*m.At(k, k)))+1e-15*size {
				return false
			}
		}
	}
	return true
}

func (s *schur) triangulate(w *linalg.Work, t linalg.Matrix, size float64) {
	n := t.Rows
	var impl gonum.Implementation
	tau, work := make([]float64, n-1), make([]float64, 64*n+4160)
	impl.Dgehrd(n, 0, n-1, t.Data, n, tau, work, len(work))
	s.q = t.Clone()
	impl.Dorghr(n, 0, n-1, s.q.Data, n, tau, work, len(work))
	impl.Dhseqr(lapack.EigenvaluesAndSchur, lapack.SchurOrig, n, 0, n-1, t.Data, n, make([]float64, n), make([]float64, n), s.q.Data, n, work, len(work))
	w.Flops += 25 * float64(n*n*n)
	upper := make([]complex128, n*n)
	for i := range n {
		for k := max(i-1, 0); k < n; k++ {
			upper[i*n+k] = complex(t.At(i, k), 0)
		}
	}
	for i := 0; i+1 < n; i++ {
		if t.At(i+1, i) == 0 {
			continue
		}
		// LAPACK leaves the block with an equal diagonal, so (b, iω) is an eigenvector.
		b, omega := t.At(i, i+1), math.Sqrt(math.Abs(t.At(i, i+1)*t.At(i+1, i)))
		norm := math.Hypot(b, omega)
		r := rotation{i, complex(b/norm, 0), complex(0, omega/norm)}
		transposed := rotation{i, r.a, -cmplx.Conj(r.b)}
		for k := range n {
			upper[i*n+k], upper[(i+1)*n+k] = r.inverse().apply(upper[i*n+k], upper[(i+1)*n+k])
		}
		for k := range n {
			upper[k*n+i], upper[k*n+i+1] = transposed.apply(upper[k*n+i], upper[k*n+i+1])
		}
		s.rotations = append(s.rotations, r)
		i++
	}
	for i := range n {
		s.values[i] = upper[i*n+i]
		for _, v := range upper[i*n+i+1 : (i+1)*n] {
			if math.Abs(real(v))+math.Abs(imag(v)) > 1e-13*size {
				s.upper = upper
			}
		}
	}
}

// rotate applies G, or its inverse, to the middle index of an array whose last index has the given length.
func (s *schur) rotate(x []complex128, inner int, inverse bool) {
	for start := 0; start < len(x) && len(s.rotations) > 0; start += len(s.values) * inner {
		for _, r := range s.rotations {
			if inverse {
				r = r.inverse()
			}
			top, bottom := x[start+r.at*inner:][:inner], x[start+(r.at+1)*inner:][:inner]
			for i := range top {
				top[i], bottom[i] = r.apply(top[i], bottom[i])
			}
		}
	}
}

// eliminate takes the solved slices after slice i, each of the given length, off slice i.
func (s *schur) eliminate(x []complex128, i, length int) {
	if s.upper == nil {
		return
	}
	n, dst := len(s.values), x[i*length:][:length]
	for k := i + 1; k < n; k++ {
		factor := s.upper[i*n+k]
		for c, v := range x[k*length:][:length] {
			dst[c] -= factor * v
		}
	}
}
