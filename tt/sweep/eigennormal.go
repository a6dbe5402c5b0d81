package sweep

import (
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// A projection of an operator that is far from normal has Ritz values anywhere in its numerical range,
// which for a drift along d axes reaches d times further left than on one. Such values would displace the true
// ones. So each site is given a basis in which the lowest modes of its part are orthogonal to all others.

// The condition number of such a basis is bounded. It amplifies the errors of a
// state, and where terms couple the sites, its square amplifies those terms.
const worstCondition, worstCoupledCondition = 1e4, 10

// similarity has a basis for each site, as columns, and its inverse. Both are empty where the basis stays.
type similarity struct{ bases, inverses []linalg.Matrix }

// newSimilarity returns the bases that separate the given number of modes on each site of a Kronecker sum.
func newSimilarity(w *linalg.Work, sum *KroneckerSum, modes int) similarity {
	s := similarity{make([]linalg.Matrix, len(sum.Parts)), make([]linalg.Matrix, len(sum.Parts))}
	limit := worstCondition
	if !sum.Exact {
		limit = worstCoupledCondition
	}
	for j, part := range sum.Parts {
		if twin := slices.Index(sum.Parts, part); twin < j {
			s.bases[j], s.inverses[j] = s.bases[twin], s.inverses[twin]
			continue
		}
		for n := modes; part != nil && n > 0 && s.bases[j].Data == nil && !isSymmetric(w, *part); n /= 2 {
			s.bases[j], s.inverses[j] = separating(w, *part, n, limit)
		}
	}
	return s
}

// separating returns the n lowest eigenvectors of m, then an orthonormal basis of the invariant
// subspace of the others, and the inverse of that matrix. Both are empty if its condition is over the limit.
func separating(w *linalg.Work, m linalg.Matrix, n int, limit float64) (basis, inverse linalg.Matrix) {
	gap := pencilGap(m, linalg.Matrix{}, n)
	right, ok := leastPairs(w, m, linalg.Matrix{}, n, gap)
	if !ok {
		return basis, inverse
	}
	n = len(right.values)
	left, ok := leastPairs(w, m.T(), linalg.Matrix{}, n, gap)
	pairs, vectors := eigenvectors(w, right.ritz, right.basis.T(), slices.Repeat([]float64{formAccuracy * gap}, n), n)
	if !ok || len(left.values) != n || len(pairs) != n {
		return basis, inverse
	}
	// The other right eigenvectors are orthogonal to these left ones.
	all, _ := w.QR(left.basis.Resized(m.Rows, m.Rows))
	all.SetBlock(0, 0, vectors.T())
	// The first rows of the inverse are the left eigenvectors.
	if undone, ok := w.Solve(all, linalg.Identity(m.Rows)); ok && linalg.Norm(undone.Band(0, n).Data) < limit {
		return all, undone
	}
	return basis, inverse
}

// operator returns op in the new bases.
func (s similarity) operator(w *linalg.Work, op tt.Operator) tt.Operator {
	out, images := slices.Clone(op), map[[2]*float64]*linalg.Matrix{}
	for j, basis := range s.bases {
		out[j].Blocks = slices.Clone(op[j].Blocks)
		for i, b := range out[j].Blocks {
			if basis.Data == nil || b.Matrix == nil {
				continue
			}
			key := [2]*float64{&basis.Data[0], &b.Matrix.Data[0]}
			if images[key] == nil {
				image := w.Mul(s.inverses[j], w.Mul(*b.Matrix, basis))
				images[key] = &image
			}
			out[j].Blocks[i].Matrix = images[key]
		}
	}
	return out
}

// mapped returns t with a matrix, unless it is empty, applied on each site.
func mapped(w *linalg.Work, matrices []linalg.Matrix, t *tt.Train) *tt.Train {
	out := t.Copy()
	for j, m := range matrices {
		out.Map(w, j, m, false)
	}
	return out
}
