package tt

import (
	"math"
	"slices"

	"tsmpi/simd/linalg"
)

const (
	// cancellation is the size, beside its terms, at which a sum of weights is taken for zero.
	cancellation = 64 * 0x1p-53
	// maxGrowth bounds the terms of a linear dependence beside their sum, and so the digits that using it costs.
	maxGrowth = 100
)

// Compressed returns the same operator with every bond index dropped that is a
// linear combination of others (the delinearisation of Hubig, McCulloch and
// Schollwöck 2017). Only weights are combined, never matrices, so identity,
// diagonal and banded blocks stay so, and a small term survives beside a huge
// one. Matrices that are multiples of one another, or of the identity, are shared.
func (op Operator) Compressed() Operator {
	return op.shared().dropDependent().Mirrored().dropDependent().Mirrored()
}

// shared returns the operator with one matrix for each set of parallel ones on a site.
func (op Operator) shared() Operator {
	out := slices.Clone(op)
	for j, site := range op {
		var distinct []marked
		found := map[*linalg.Matrix]Block{nil: {Weight: 1}}
		out[j].Blocks = slices.Clone(site.Blocks)
		for i, b := range site.Blocks {
			same, ok := found[b.Matrix]
			if !ok {
				m := newMarked(b.Matrix)
				if same = m.findParallel(distinct); same.Matrix == b.Matrix {
					distinct = append(distinct, m)
				}
				found[b.Matrix] = same
			}
			out[j].Blocks[i] = Block{b.From, b.To, b.Weight * same.Weight, same.Matrix}
		}
	}
	return out
}

// marked is a matrix with the place of its first entry that is not zero, and the next such entry over that one. Its multiples have the same.
type marked struct {
	*linalg.Matrix
	first int
	mark  float64
}

func newMarked(m *linalg.Matrix) marked {
	notZero := func(v float64) bool { return v != 0 }
	out := marked{Matrix: m, first: max(0, slices.IndexFunc(m.Data, notZero))}
	if next := slices.IndexFunc(m.Data[out.first+1:], notZero); next >= 0 {
		out.mark = m.Data[out.first+1+next] / m.Data[out.first]
	}
	return out
}

// findParallel returns m as a multiple of the identity, of one of the others, or else of itself.
func (m marked) findParallel(others []marked) Block {
	identity := m.Rows == m.Cols
	for i := 0; identity && i < len(m.Data); i++ {
		v := m.Data[i]
		if i%(m.Cols+1) == 0 {
			v -= m.Data[0]
		}
		identity = math.Abs(v) <= cancellation*math.Abs(m.Data[0])
	}
	if identity {
		return Block{Weight: m.Data[0]}
	}
	for _, other := range others {
		if math.Abs(m.mark-other.mark) > 2*cancellation*math.Abs(m.mark) && m.mark != 0 {
			continue
		}
		ratio := m.Data[other.first] / other.Data[other.first]
		if slices.EqualFunc(m.Data, other.Data, func(a, b float64) bool { return math.Abs(a-ratio*b) <= cancellation*math.Abs(a) }) {
			return Block{Weight: ratio, Matrix: other.Matrix}
		}
	}
	return Block{Weight: 1, Matrix: m.Matrix}
}

// dropDependent keeps, at each bond, only indices whose operators to the left are independent.
func (op Operator) dropDependent() Operator {
	out, carry := slices.Clone(op), linalg.Identity(1)
	for j, site := range op {
		var matrices []*linalg.Matrix
		numbers := map[*linalg.Matrix]int{}
		for _, b := range site.Blocks {
			if _, known := numbers[b.Matrix]; !known {
				numbers[b.Matrix], matrices = len(matrices), append(matrices, b.Matrix)
			}
		}
		if len(matrices) == len(site.Blocks) {
			// No two blocks share a matrix, as in a coefficient that is not separable, so only an index without a block is dependent.
			if own, ok := site.after(carry); ok {
				out[j], carry = own, linalg.Identity(site.Right)
				continue
			}
		}
		weights, columns := site.weights(carry, numbers)
		left := carry.Cols
		var kept []int
		kept, carry = independentRows(weights)
		if len(kept) == 0 {
			return nil
		}
		out[j] = Site{Left: left, Right: len(kept)}
		for to, i := range kept {
			for k, weight := range weights.Row(i) {
				if weight != 0 {
					out[j].Blocks = append(out[j].Blocks, Block{columns[k] % left, to, weight, matrices[columns[k]/left]})
				}
			}
		}
	}
	return out
}

// weights returns a row for each right index, with the weight of each matrix from each left index that the columns
// of carry keep. It has only the columns that occur, and lists them as the matrix's number times carry.Cols plus the index.
func (s Site) weights(carry linalg.Matrix, numbers map[*linalg.Matrix]int) (weights linalg.Matrix, columns []int) {
	each := func(do func(to, column int, weight float64)) {
		for _, b := range s.Blocks {
			first := numbers[b.Matrix] * carry.Cols
			for from, factor := range carry.Row(b.From) {
				if factor != 0 {
					do(b.To, first+from, b.Weight*factor)
				}
			}
		}
	}
	each(func(_, column int, _ float64) { columns = append(columns, column) })
	slices.Sort(columns)
	columns = slices.Compact(columns)
	weights, sizes := linalg.New(s.Right, max(len(columns), 1)), linalg.New(s.Right, len(columns))
	each(func(to, column int, weight float64) {
		k, _ := slices.BinarySearch(columns, column)
		accumulate(weight, []float64{1}, weights.Row(to)[k:], sizes.Row(to)[k:])
	})
	return weights, columns
}

// after returns the site with its left indices combined by the columns of carry, and whether each right index still has a block.
func (s Site) after(carry linalg.Matrix) (Site, bool) {
	out, reached := Site{Left: carry.Cols, Right: s.Right}, make([]bool, s.Right)
	for _, b := range s.Blocks {
		for from, factor := range carry.Row(b.From) {
			if factor*b.Weight != 0 {
				out.Blocks, reached[b.To] = append(out.Blocks, Block{from, b.To, factor * b.Weight, b.Matrix}), true
			}
		}
	}
	return out, !slices.Contains(reached, false)
}

// accumulate adds a*x to sum and its magnitude to size, and clears entries that have cancelled.
func accumulate(a float64, x, sum, size []float64) {
	for i, v := range x {
		sum[i], size[i] = sum[i]+a*v, size[i]+math.Abs(a*v)
		if math.Abs(sum[i]) < cancellation*size[i] {
			sum[i] = 0
		}
	}
}

// independentRows chooses rows of m, sparse ones first, by Gaussian elimination.
// Row i of m is the combination of the kept ones that row i of factors gives.
func independentRows(m linalg.Matrix) (kept []int, factors linalg.Matrix) {
	order, entries := make([]int, m.Rows), make([]int, m.Rows)
	for i := range order {
		order[i] = i
		for _, v := range m.Row(i) {
			if v != 0 {
				entries[i]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return entries[a] - entries[b] })
	// A row of the echelon form is followed by minus the combination of kept rows that was taken off it.
	var echelon [][]float64
	var pivots []int
	combinations := make([][]float64, m.Rows)
	for _, i := range order {
		row := append(slices.Clone(m.Row(i)), make([]float64, len(kept))...)
		size := make([]float64, len(row))
		for k, e := range echelon {
			if v := row[pivots[k]]; v != 0 {
				accumulate(-v/e[pivots[k]], e, row, size)
				row[pivots[k]] = 0
			}
		}
		pivot, terms := 0, 0.0
		for k, v := range row[:m.Cols] {
			terms = max(terms, size[k])
			if math.Abs(v) > math.Abs(row[pivot]) {
				pivot = k
			}
		}
		independent := linalg.Norm(row[:m.Cols]) != 0
		if !independent && terms <= maxGrowth*linalg.Norm(m.Row(i)) {
			combinations[i] = row[m.Cols:]
			linalg.Scale(-1, combinations[i])
			continue
		}
		if independent {
			echelon, pivots = append(echelon, append(row, 1)), append(pivots, pivot)
		}
		combinations[i] = append(make([]float64, len(kept)), 1)
		kept = append(kept, i)
	}
	factors = linalg.New(m.Rows, len(kept))
	for i, c := range combinations {
		copy(factors.Row(i), c)
	}
	return kept, factors
}
