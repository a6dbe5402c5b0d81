package sweep

import (
	"encoding/binary"
	"math"
	"slices"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// KroneckerSum approximates an operator A by Shift*I plus the sum over the sites
// j of Parts[j], acting on site j alone. It is the mean field about a product of
// unit vectors v: up to a multiple of the identity, Parts[j] is A with every other
// site i replaced by its mean v[i]' A v[i].
type KroneckerSum struct {
	// Parts has nil for a part that is zero. Sites with equal parts share one matrix.
	Parts []*linalg.Matrix
	Shift float64
	// Exact is set if the operator is a Kronecker sum. The vectors then do not matter.
	Exact bool

	// before and after have, for each bond and each index of the operator's, its mean on either side.
	before, after [][]float64
}

// NewKroneckerSum returns the Kronecker sum near op about the given vectors, one
// for each site and of any length but zero. With no vectors, it keeps just those
// terms of op that act on at most one site. The operator's blocks are square.
func NewKroneckerSum(op tt.Operator, vectors [][]float64) *KroneckerSum {
	sites := len(op)
	k := &KroneckerSum{Parts: make([]*linalg.Matrix, sites), Exact: isKroneckerSum(op)}
	if k.Exact {
		vectors = nil
	}
	means := blockMeans(op, vectors)
	k.before, k.after = make([][]float64, sites+1), make([][]float64, sites+1)
	k.before[0], k.after[sites] = []float64{1}, []float64{1}
	for j := range op {
		i := sites - 1 - j
		k.before[j+1], k.after[i] = make([]float64, op[j].Right), make([]float64, op[i].Left)
		for n, b := range op[j].Blocks {
			k.before[j+1][b.To] += k.before[j][b.From] * b.Weight * means[j][n]
		}
		for n, b := range op[i].Blocks {
			k.after[i][b.From] += k.after[i+1][b.To] * b.Weight * means[i][n]
		}
	}
	k.Shift = k.after[0][0]
	var known sums
	for j, site := range op {
		var terms []tt.Block
		for n, b := range site.Blocks {
			b.Weight *= k.before[j][b.From] * k.after[j+1][b.To]
			if b.Matrix != nil && b.Weight != 0 {
				terms = append(terms, b)
				k.Shift -= b.Weight * means[j][n]
			}
		}
		if len(terms) > 0 {
			k.Parts[j] = known.of(terms)
		}
	}
	return k
}

// isKroneckerSum reports whether no path of the operator takes two blocks that are not the identity.
func isKroneckerSum(op tt.Operator) bool {
	taken := []int{0}
	for _, s := range op {
		next := make([]int, s.Right)
		for _, b := range s.Blocks {
			count := taken[b.From]
			if b.Matrix != nil {
				count++
			}
			next[b.To] = max(next[b.To], count)
		}
		taken = next
	}
	return taken[0] <= 1
}

// blockMeans returns the mean of each block's matrix.
func blockMeans(op tt.Operator, vectors [][]float64) [][]float64 {
	means := make([][]float64, len(op))
	for j, site := range op {
		means[j] = make([]float64, len(site.Blocks))
		for n, b := range site.Blocks {
			switch {
			case b.Matrix == nil:
				means[j][n] = 1
			case vectors != nil:
				means[j][n] = mean(*b.Matrix, vectors[j])
			}
		}
	}
	return means
}

// mean returns v' m v / v' v. Where m is indefinite and that is slight beside
// the size of m v, it returns zero, since each zero leaves one more environment
// diagonal and no preconditioner would notice the difference.
func mean(m linalg.Matrix, v []float64) float64 {
	const slight = 0.05
	product, image := 0.0, 0.0
	for i, x := range v {
		y := linalg.Dot(m.Row(i), v)
		product, image = product+x*y, image+y*y
	}
	square := linalg.Dot(v, v)
	if math.Abs(product) < slight*math.Sqrt(image*square) {
		for i := range m.Rows {
			for k := range i {
				if m.At(i, k)*m.At(k, i) > m.At(i, i)*m.At(k, k) {
					return 0
				}
			}
		}
	}
	return product / square
}

// sums forms weighted sums of matrices, each distinct one once.
type sums struct {
	numbers map[*linalg.Matrix]uint32
	formed  map[string]*linalg.Matrix
}

// of returns the sum of the blocks' weighted matrices. Weights that differ in their last 6 bits may count as equal.
func (s *sums) of(blocks []tt.Block) *linalg.Matrix {
	if s.formed == nil {
		s.numbers, s.formed = map[*linalg.Matrix]uint32{}, map[string]*linalg.Matrix{}
	}
	var key []byte
	for _, b := range blocks {
		if s.numbers[b.Matrix] == 0 {
			s.numbers[b.Matrix] = uint32(len(s.numbers) + 1)
		}
		key = binary.LittleEndian.AppendUint32(key, s.numbers[b.Matrix])
		key = binary.LittleEndian.AppendUint64(key, (math.Float64bits(b.Weight)+32)>>6)
	}
	if s.formed[string(key)] == nil {
		sum := linalg.New(blocks[0].Matrix.Rows, blocks[0].Matrix.Cols)
		for _, b := range blocks {
			linalg.Axpy(b.Weight, b.Matrix.Data, sum.Data)
		}
		s.formed[string(key)] = &sum
	}
	return s.formed[string(key)]
}

// DominantVectors returns a unit vector for each site, whose product is near a multiple of t, which is not zero.
func DominantVectors(w *linalg.Work, t *tt.Train) [][]float64 {
	// From the last site on, since a rounded train is left-orthogonal.
	t = tt.LeftOrthogonal(w, t)
	vectors, carry := make([][]float64, t.Sites()), linalg.Identity(1)
	for j := t.Sites() - 1; j >= 0; j-- {
		vector, rest := tt.Truncate(w, t.FromRight(w, j, carry).Wide().T(), 0, 1)
		tt.Rescale(rest.Data)
		vectors[j], carry = vector.Data, rest.T()
	}
	return vectors
}

// damped returns the vectors with less of the modes in which a graded matrix is
// huge. Even a trace of those would swamp its mean.
func damped(op tt.Operator, vectors [][]float64) [][]float64 {
	// A polynomial basis of moderate degree has a diagonal within this range, and stays as it is.
	const spread = 1e4
	for j, site := range op {
		factors := slices.Repeat([]float64{1}, len(vectors[j]))
		for _, b := range site.Blocks {
			if b.Matrix == nil {
				continue
			}
			diagonal := b.Matrix.Diagonal()
			if least := secondLeast(diagonal); least > 0 && slices.Min(diagonal)*slices.Max(diagonal) >= 0 {
				for k, v := range diagonal {
					factors[k] = max(factors[k], math.Abs(v)/(spread*least))
				}
			}
		}
		simd.Divide(vectors[j], factors)
		tt.Rescale(vectors[j])
	}
	return vectors
}

// smoothed returns the vectors after a step of inverse iteration with each site's
// mean field. It turns the factors of a right side into those of its solution, roughly.
func smoothed(w *linalg.Work, op tt.Operator, vectors [][]float64) [][]float64 {
	k, out := NewKroneckerSum(op, vectors), slices.Clone(vectors)
	for j, part := range k.Parts {
		if part == nil {
			continue
		}
		m, shift := part.Clone(), k.after[0][0]-mean(*part, vectors[j])
		for i := range m.Rows {
			m.Data[i*(m.Cols+1)] += shift
		}
		if x, ok := w.Solve(m, linalg.Matrix{Rows: m.Rows, Cols: 1, Data: vectors[j]}); ok && linalg.Norm(x.Data) > 0 {
			tt.Rescale(x.Data)
			out[j] = x.Data
		}
	}
	return out
}
