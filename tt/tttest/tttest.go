// Package tttest makes small tensors for tests, and writes them out by definition.
package tttest

import (
	"math"
	"math/rand/v2"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

func normals(random *rand.Rand, x []float64) []float64 {
	for i := range x {
		x[i] = random.NormFloat64()
	}
	return x
}

// Random returns a train of normal numbers.
func Random(random *rand.Rand, modes []int, rank int) *tt.Train {
	t, left := tt.New(random.IntN(7)-3), 1
	for j, n := range modes {
		if j == len(modes)-1 {
			rank = 1
		}
		c := tt.NewCore(left, n, rank)
		normals(random, c.Data)
		t.Append(c)
		left = rank
	}
	return t
}

// RandomCP returns components of normal numbers.
func RandomCP(random *rand.Rand, modes []int, rank int) *cpfactor.Tensor {
	cp := cpfactor.Zero(modes)
	for range rank {
		var factors [][]float64
		for _, n := range modes {
			factors = append(factors, normals(random, make([]float64, n)))
		}
		cp.Append(linalg.NewScaled(random.NormFloat64(), 0), factors)
	}
	return cp
}

// Dense returns every entry of t, the last site's mode running fastest.
func Dense(t *tt.Train) []float64 {
	entries := []float64{math.Ldexp(1, t.Exp)}
	for _, c := range t.Cores() {
		block := c.Modes * c.Right
		next := make([]float64, len(entries)/c.Left*block)
		for i, v := range entries {
			for k, x := range c.Data[i%c.Left*block:][:block] {
				next[i/c.Left*block+k] += v * x
			}
		}
		entries = next
	}
	return entries
}

// DenseCP is Dense for components, with zeros where over interactions of the
// sites after the first have a mode above 0, if interactions is positive.
func DenseCP(cp *cpfactor.Tensor, interactions int) []float64 {
	size := 1
	for _, f := range cp.Factors {
		size *= f.Cols
	}
	entries := make([]float64, size)
	for i := range entries {
		for a, scale := range cp.Scales {
			term, rest, varying := scale.Float(), i, 0
			for j := len(cp.Factors) - 1; j >= 0; j-- {
				f := cp.Factors[j]
				term, varying, rest = term*f.At(a, rest%f.Cols), varying+min(j, rest%f.Cols, 1), rest/f.Cols
			}
			if interactions <= 0 || varying <= interactions {
				entries[i] += term
			}
		}
	}
	return entries
}

// Distance returns |got - want| / |want|.
func Distance(got, want []float64) float64 {
	var gap, norm float64
	for i, v := range want {
		gap, norm = math.Hypot(gap, got[i]-v), math.Hypot(norm, v)
	}
	return gap / norm
}

// DenseOperator returns the matrix of an operator with square blocks, in the order of Dense.
func DenseOperator(op tt.Operator, modes []int) linalg.Matrix {
	partial := []linalg.Matrix{linalg.Identity(1)}
	for j, site := range op {
		n, size := modes[j], partial[0].Rows*modes[j]
		next := make([]linalg.Matrix, site.Right)
		for i := range next {
			next[i] = linalg.New(size, size)
		}
		for _, b := range site.Blocks {
			m := linalg.Identity(n)
			if b.Matrix != nil {
				m = *b.Matrix
			}
			for i := range size * size {
				row, col := i/size, i%size
				next[b.To].Data[i] += b.Weight * partial[b.From].At(row/n, col/n) * m.At(row%n, col%n)
			}
		}
		partial = next
	}
	return partial[0]
}
