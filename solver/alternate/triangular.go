package alternate

import (
	"cmp"
	"math"
	"math/cmplx"
)

// triangular is a real Schur form t as G T G*, with G unitary and made of 2 by 2
// blocks, and T complex upper triangular. Two such forms can be solved against
// each other an entry at a time.
type triangular struct {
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

func size(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }

func complexes(x []float64) []complex128 {
	z := make([]complex128, len(x))
	for i, v := range x {
		z[i] = complex(v, 0)
	}
	return z
}

func (s *schur) complexForm() *triangular {
	if s.triangular != nil {
		return s.triangular
	}
	form, t, n := &triangular{values: complexes(s.values)}, s.t, s.t.Rows
	upper := complexes(t.Data)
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
		form.rotations = append(form.rotations, r)
		i++
	}
	for i := range n {
		form.values[i] = upper[i*n+i]
		for k := i + 1; k < n; k++ {
			if size(upper[i*n+k]) > 1e-10*(size(upper[i*n+i])+size(upper[k*n+k])) {
				form.upper = upper
			}
		}
	}
	s.triangular = form
	return form
}

// rotate applies G, or its inverse, to the middle index of an array whose last index has the given length.
func (t *triangular) rotate(x []complex128, inner int, inverse bool) {
	for _, r := range t.rotations {
		if inverse {
			r = r.inverse()
		}
		for start := r.at * inner; start < len(x); start += len(t.values) * inner {
			top, bottom := x[start:][:inner], x[start+inner:][:inner]
			for i := range top {
				top[i], bottom[i] = r.apply(top[i], bottom[i])
			}
		}
	}
}

// eliminate takes the solved slices after slice i, each of the given length, off slice i.
func (t *triangular) eliminate(x []complex128, i, length int) {
	n, dst := len(t.values), x[i*length:][:length]
	for k := i + 1; k < n && t.upper != nil; k++ {
		factor := t.upper[i*n+k]
		for c, v := range x[k*length:][:length] {
			dst[c] -= factor * v
		}
	}
}

// substitute solves the sum of three forms on the three indices of data, and a
// shift, in place, from the last entry to the first.
func substitute(first, second, third *triangular, shift float64, data []float64, guard *resonance) {
	x, rows, cols := complexes(data), len(second.values), len(third.values)
	rotate := func(inverse bool) {
		first.rotate(x, rows*cols, inverse)
		second.rotate(x, cols, inverse)
		third.rotate(x, 1, inverse)
	}
	rotate(true)
	for i := len(first.values) - 1; i >= 0; i-- {
		first.eliminate(x, i, rows*cols)
		slab := x[i*rows*cols:][:rows*cols]
		for k := rows - 1; k >= 0; k-- {
			second.eliminate(slab, k, cols)
			row, base := slab[k*cols:][:cols], first.values[i]+second.values[k]+complex(shift, 0)
			terms := size(first.values[i]) + size(second.values[k])
			for b := cols - 1; b >= 0; b-- {
				value, sum := row[b], base+third.values[b]
				for c := b + 1; c < cols && third.upper != nil; c++ {
					value -= third.upper[b*cols+c] * row[c]
				}
				if guard.cancelled(size(sum), terms) {
					sum = complex(cmp.Or(terms+guard.scale, 1), 0)
				}
				square := 1 / (real(sum)*real(sum) + imag(sum)*imag(sum))
				row[b] = value * complex(real(sum)*square, -imag(sum)*square)
			}
		}
	}
	rotate(false)
	for i, v := range x {
		data[i] = real(v)
	}
}
