package sweep

import (
	"cmp"
	"math"
	"slices"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// subspace is the search space of a local eigenproblem. It is scratch. Vectors join it in
// blocks, so that one pass over the basis and one sum over the team serve a whole block.
type subspace struct {
	*localPencil
	// rows has an orthonormal basis, then the operator's images of it and the mass's, in the first size rows of each.
	// Only the basis is whole on every process.
	rows [3]linalg.Matrix
	size int
	// loss estimates how far the basis is from orthonormal.
	loss float64
	// projected has the two operators on the basis as it was at the last solve.
	projected [2]linalg.Matrix
}

func newSubspace(p *localPencil) *subspace {
	p.operators[0].prepare(p.s.w)
	if !p.s.plain {
		p.operators[1].prepare(p.s.w)
	}
	return &subspace{localPencil: p, loss: roundoff}
}

// reserve makes room, as scratch, for so many more vectors. Most local solves end after a block or two, so it grows as it is needed.
func (v *subspace) reserve(more int) {
	n := len(v.diagonals[0])
	if min(v.size+more, n) <= v.rows[0].Rows {
		return
	}
	for k, old := range v.rows {
		if k == 2 && v.s.plain {
			v.rows[2] = v.rows[0]
			break
		}
		v.rows[k] = v.s.w.Temp(min(2*v.size+more, n), n)
		copy(v.rows[k].Data, old.Data[:v.size*n])
	}
}

// stretch is the same entries of many local vectors, which are the rows of matrices.
type stretch struct {
	w        *linalg.Work
	from, to int
}

// stretchEntries is the length of a stretch. Those of a few dozen vectors stay in the second-level cache.
const stretchEntries = 1024

// stretches calls do for those that make up the left indices from lo up to hi.
func (p *localPencil) stretches(w *linalg.Work, lo, hi int, do func(stretch)) {
	size := len(p.diagonals[0]) / p.left.rank()
	for from := lo * size; from < hi*size; from += stretchEntries {
		mark := w.Mark()
		do(stretch{w, from, min(from+stretchEntries, hi*size)})
		w.Release(mark)
	}
}

func (t stretch) of(x []float64) []float64 { return x[t.from:t.to] }

// addDots adds a*transpose(b) to the matrix that starts at sum, and has rows of the given length.
func (t stretch) addDots(a, b linalg.Matrix, sum []float64, length int) {
	if a.Rows*b.Rows > 0 {
		simd.Gemm(false, true, a.Rows, b.Rows, t.to-t.from, 1, a.Data[t.from:], a.Cols, b.Data[t.from:], b.Cols, 1, sum, length)
		t.w.Flops += float64(2 * a.Rows * b.Rows * (t.to - t.from))
	}
}

// combine sets c to alpha*transpose(y)*b + beta*c.
func (t stretch) combine(alpha float64, y, b linalg.Matrix, beta float64, c linalg.Matrix) {
	if len(y.Data) > 0 {
		t.combineInto(alpha, y, b, beta, c.Data[t.from:], c.Cols)
	}
}

// combination returns, as scratch, just the stretch of alpha*transpose(y)*b.
func (t stretch) combination(alpha float64, y, b linalg.Matrix) linalg.Matrix {
	c := t.w.Temp(y.Cols, t.to-t.from)
	t.combineInto(alpha, y, b, 0, c.Data, c.Cols)
	return c
}

func (t stretch) combineInto(alpha float64, y, b linalg.Matrix, beta float64, c []float64, length int) {
	simd.Gemm(true, false, y.Cols, t.to-t.from, y.Rows, alpha, y.Data, y.Cols, b.Data[t.from:], b.Cols, beta, c, length)
	t.w.Flops += float64(2 * len(y.Data) * (t.to - t.from))
}

// add extends the basis by what is new in the rows of x, as far as there is room, and overwrites them. They are divided as rows says.
func (v *subspace) add(rows linalg.Division, x linalg.Matrix) {
	// A pass that amplifies the vectors by κ may amplify the basis's loss of orthogonality by κ². If that would exceed
	// this, it is repeated. The loss reaches a value only through the corrections, which are small by the end.
	const mostLoss = 1e-13
	fresh, amplification := v.orthonormalise(rows, x)
	if loss := v.loss * amplification * amplification; loss <= mostLoss {
		v.loss = max(v.loss, loss)
	} else {
		x = x.Band(0, fresh.Rows)
		for i := range x.Rows {
			rows.Copy(x.Row(i), fresh.Row(i))
		}
		fresh, _ = v.orthonormalise(rows, x)
	}
	for i := range fresh.Rows {
		rows.Gather(fresh.Row(i))
		v.operators[0].apply(v.core(v.rows[1].Row(v.size)), v.core(fresh.Row(i)))
		if !v.s.plain {
			v.operators[1].apply(v.core(v.rows[2].Row(v.size)), v.core(fresh.Row(i)))
		}
		v.size++
	}
}

// orthonormalise writes what is new in the rows of x after the basis, and returns those rows and the most that it amplified any.
// It is block Gram-Schmidt with one sum: by Pythagoras, what the basis V leaves of X has the Gram matrix XX' - (XV')(VX').
func (v *subspace) orthonormalise(rows linalg.Division, x linalg.Matrix) (fresh linalg.Matrix, amplification float64) {
	w, basis := v.s.w, v.rows[0].Band(0, v.size)
	if x.Rows == 0 {
		return x, 0
	}
	defer w.Release(w.Mark())
	products := w.Temp(v.size+x.Rows, x.Rows)
	overlaps, gram := products.Band(0, v.size), products.Band(v.size, products.Rows)
	rows.Sum(products.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
		v.stretches(w, lo, hi, func(t stretch) {
			t.addDots(basis, x, sum, x.Rows)
			t.addDots(x, x, sum[len(overlaps.Data):], x.Rows)
		})
	})
	squares := gram.Diagonal()
	if v.size > 0 {
		w.Gemm(true, false, -1, overlaps, overlaps, 1, gram)
	}
	weights, amplification := orthonormalCombinations(gram, squares, v.rows[0].Rows-v.size)
	fresh, within := v.rows[0].Band(v.size, v.size+weights.Cols), times(w, overlaps, weights)
	rows.Each(func(w *linalg.Work, lo, hi int) {
		v.stretches(w, lo, hi, func(t stretch) {
			t.combine(1, weights, x, 0, fresh)
			t.combine(-1, within, basis, 1, fresh)
		})
	})
	return fresh, amplification
}

// orthonormalCombinations returns at most so many combinations of some vectors, as columns, that are orthonormal by their Gram matrix.
// The vectors are what is left of others, whose squared norms are given. The amplification is the largest norm of a combination of those at unit norm.
func orthonormalCombinations(gram linalg.Matrix, squares []float64, most int) (weights linalg.Matrix, amplification float64) {
	// The Gram matrix has too few digits for a combination that is amplified more. Its vector is left out.
	const limit = 1e6
	n, count := gram.Rows, 0
	found, images := linalg.New(n, n), linalg.New(n, n)
	for i := 0; i < n && count < most; i++ {
		next, image := found.Row(count), images.Row(count)
		clear(next)
		next[i] = 1
		copy(image, gram.Row(i))
		for k := range count {
			overlap := linalg.Dot(next, images.Row(k))
			linalg.Axpy(-overlap, found.Row(k), next)
			linalg.Axpy(-overlap, images.Row(k), image)
		}
		square, uncancelled := linalg.Dot(next, image), 0.0
		for k, weight := range next {
			uncancelled += weight * weight * squares[k]
		}
		if growth := math.Sqrt(uncancelled / square); growth < limit {
			linalg.Scale(1/math.Sqrt(square), next)
			linalg.Scale(1/math.Sqrt(square), image)
			count, amplification = count+1, max(amplification, growth)
		}
	}
	return found.Band(0, count).T(), amplification
}

// addCentres starts the basis. The centres are whole, so the processes share that only if it pays for gathering them again.
func (v *subspace) addCentres() {
	w, centre := v.s.w, v.s.centre
	defer w.Release(w.Mark())
	x := w.Temp(len(centre), v.rows[0].Cols)
	rows := w.Divide(v.left.rank(), float64((4*x.Rows+passFlops)*len(x.Data)), len(x.Data))
	for i, c := range centre {
		rows.Copy(x.Row(i), c.Data)
	}
	v.add(rows, x)
}

// passFlops is what a pass over an entry in memory is worth, in operations.
const passFlops = 20

// probe adds the unit vectors at the given places, if the basis lacks most of them or has less than the least size.
// No correction leads to a state that is orthogonal to the basis by a symmetry, but it shows in the diagonal.
func (v *subspace) probe(places []int, least int) {
	w, incumbents := v.s.w, v.size
	defer w.Release(w.Mark())
	for _, place := range places {
		held := 0.0
		for i := range incumbents {
			held += v.rows[0].At(i, place) * v.rows[0].At(i, place)
		}
		if held < 0.5 || v.size < least {
			unit := w.Zeros(v.rows[0].Cols)
			unit[place] = 1
			v.add(v.s.rows, linalg.Matrix{Rows: 1, Cols: len(unit), Data: unit})
		}
	}
}

// project extends the projected operators to the whole basis, and returns them. The second is empty for the identity.
func (v *subspace) project() (pencil [2]linalg.Matrix) {
	s, n, known := v.s, v.size, v.projected[0].Rows
	defer s.w.Release(s.w.Mark())
	count := len(pencil)
	if s.plain {
		count = 1
	}
	sums := s.w.Temp(count, n*n)
	if known < n {
		s.rows.Sum(sums.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
			v.stretches(w, lo, hi, func(t stretch) {
				for k := range count {
					basis, images := v.rows[0], v.rows[k+1]
					t.addDots(basis.Band(0, n), images.Band(known, n), sum[k*n*n+known:], n)
					t.addDots(basis.Band(known, n), images.Band(0, known), sum[k*n*n+known*n:], n)
				}
			})
		})
	}
	for k := range count {
		pencil[k] = sums.Band(k, k+1).Shaped(n, n).Clone()
		pencil[k].SetBlock(0, 0, v.projected[k])
		s.symmetric = s.symmetric && isSymmetricInNorm(pencil[k])
	}
	v.projected = pencil
	return pencil
}

// solve returns the n Ritz pairs of least real part. Among values that are equal to within the tolerance it prefers
// the span of the first functions, the incumbents, so that a multiple eigenvalue's states do not wander from site to site.
func (v *subspace) solve(n, incumbents int) (ritzPairs, bool) {
	s, w := v.s, v.s.w
	pencil := v.project()
	favoured, bias := pencil[0].Clone(), 0.0
	if len(s.values) > 0 {
		bias = s.allowed(0) / 4
	}
	for i := range incumbents {
		for k := range incumbents {
			if !s.plain {
				favoured.Row(i)[k] -= bias * pencil[1].At(i, k)
			} else if i == k {
				favoured.Row(i)[k] -= bias
			}
		}
	}
	r, ok := leastPairs(w, favoured, pencil[1], n, s.gap)
	if !ok {
		return r, false
	}
	// The values are those of the subspace, without the bias.
	if r.ritz = w.TMul(r.basis, w.Mul(pencil[0], r.basis)); !s.plain {
		r.ritz, ok = w.Solve(w.TMul(r.basis, w.Mul(pencil[1], r.basis)), r.ritz)
	}
	r.values = diagonalValues(r.ritz)
	return r, ok
}

// correct sets the rows of out to the preconditioned residuals of some Ritz pairs. For each it
// returns a row with the square of that correction's norm, and its product with the residual.
func (v *subspace) correct(out linalg.Matrix, found ritzPairs) linalg.Matrix {
	w, rows, sums := v.s.w, v.s.rows, linalg.New(out.Rows, 2)
	defer w.Release(w.Mark())
	shifted, jacobi := times(w, found.basis, found.ritz), v.isJacobi()
	rows.Sum(sums.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
		v.stretches(w, lo, hi, func(t stretch) {
			t.combine(1, found.basis, v.rows[1], 0, out)
			t.combine(-1, shifted, v.rows[2], 1, out)
			residual, pivots := w.Take(t.to-t.from), w.Take(t.to-t.from)
			for i := 0; i < out.Rows && jacobi; i++ {
				correction := t.of(out.Row(i))
				copy(residual, correction)
				v.setPivots(pivots, t, real(found.values[i]))
				simd.Divide(correction, pivots)
				sum[2*i] += linalg.Dot(correction, correction)
				sum[2*i+1] += linalg.Dot(correction, residual)
				w.Flops += float64(7 * len(pivots))
			}
		})
	})
	if !jacobi {
		v.substitute(out, found.values, sums)
	}
	return sums
}

// substitute preconditions the residuals in the rows of out by back substitution, and fills in the sums of correct.
// Where each left index waits for the later ones, workers do better to take a residual each.
func (v *subspace) substitute(out linalg.Matrix, values []complex128, sums linalg.Matrix) {
	one := func(w *linalg.Work, rows linalg.Division, i int, sum []float64) {
		defer w.Release(w.Mark())
		correction, residual := out.Row(i), w.Take(out.Cols)
		rows.Copy(residual, correction)
		v.precondition(w, rows, correction, real(values[i]))
		rows.Sum(sum, func(_ *linalg.Work, lo, hi int, sum []float64) {
			own := rows.Run(correction, lo, hi)
			sum[0], sum[1] = linalg.Dot(own, own), linalg.Dot(own, rows.Run(residual, lo, hi))
		})
	}
	// A back substitution takes about as long as this many operations for each entry, since its products are thin.
	const cost = 500
	tasks, pays := v.s.w.Tasks(out.Rows, cost*float64(len(out.Data)), 2*len(out.Data))
	if !pays || v.left.form.t.Rows == 0 {
		for i := range out.Rows {
			one(v.s.w, v.s.rows, i, sums.Row(i))
		}
		return
	}
	for i := range out.Rows {
		v.s.rows.Gather(out.Row(i))
	}
	tasks.Sum(sums.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
		for i := lo; i < hi; i++ {
			one(w, w.Undivided(v.left.rank()), i, sum[2*i:][:2])
		}
	})
	tasks.Gather(out.Data)
}

// massNorms returns the norm of the mass's image of each combination of the basis that the columns of y give.
func (v *subspace) massNorms(y linalg.Matrix) []float64 {
	norms := slices.Repeat([]float64{1}, y.Cols)
	if v.s.plain {
		return norms
	}
	// The mass may be so large or small that its squares overflow or underflow.
	unit := cmp.Or(linalg.Norm(v.projected[1].Data), 1)
	v.s.rows.Sum(norms, func(w *linalg.Work, lo, hi int, sum []float64) {
		v.stretches(w, lo, hi, func(t stretch) {
			images := t.combination(1/unit, y, v.rows[2])
			for i := range sum {
				sum[i] += linalg.Dot(images.Row(i), images.Row(i))
			}
		})
	})
	for i, square := range norms {
		norms[i] = unit * math.Sqrt(square)
	}
	return norms
}

// store sets the centres to the combinations of the basis that the columns of y give, each times its weight.
func (v *subspace) store(y linalg.Matrix, weights []float64) {
	s, like := v.s, v.core(nil)
	s.centre = slices.Grow(s.centre, y.Cols)[:y.Cols]
	for i := range s.centre {
		reshape(&s.centre[i], like.Left, like.Modes, like.Right)
	}
	s.rows.Each(func(w *linalg.Work, lo, hi int) {
		v.stretches(w, lo, hi, func(t stretch) {
			x := t.combination(1, y, v.rows[0])
			for i, c := range s.centre {
				linalg.Scale(weights[i], x.Row(i))
				copy(t.of(c.Data), x.Row(i))
			}
		})
	})
}
