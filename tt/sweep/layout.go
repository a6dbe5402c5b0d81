package sweep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// block is a block of an operator in its site's basis. A nil matrix is the identity.
type block struct {
	from, to int
	weight   float64
	matrix   *linalg.Banded
}

// isDiagonal reports whether the block is diagonal on the modes.
func (b block) isDiagonal() bool { return b.matrix == nil || b.matrix.Diagonal != nil }

// site is an operator on one site, in the direction of a sweep.
type site struct {
	// byFrom and byTo have the blocks of each left and each right index.
	byFrom, byTo [][]block
}

func (s site) mirrored() site {
	flip := func(groups [][]block) [][]block {
		out := make([][]block, len(groups))
		for i, blocks := range groups {
			for _, b := range blocks {
				out[i] = append(out[i], block{b.to, b.from, b.weight, b.matrix})
			}
		}
		return out
	}
	return site{flip(s.byTo), flip(s.byFrom)}
}

// siteBasis is the Schur vectors of a site's part of the Kronecker sum.
type siteBasis struct {
	// q is empty where the part was a form already.
	q    linalg.Matrix
	form form
	// values is the diagonal of the part in this basis.
	values []float64
	// energies is nil unless some of the values are far below the entries that they come from. See rounding.go.
	energies []float64
	// rotated has the blocks' matrices in this basis.
	rotated map[*linalg.Matrix]*linalg.Banded
}

// layout is an equation's operators and right side with the sites in the order of one sweep.
type layout struct {
	// operators[0] is the one that the Kronecker sum approximates.
	operators [][]site
	bases     []*siteBasis
	// after is that of the KroneckerSum.
	after [][]float64
	// rhs is nil if there is none.
	rhs *tt.Train
}

// equation is laid out for sweeps in both directions.
type equation struct {
	forward, backward layout
	sum               *KroneckerSum
	// precision is the relative size of entries that may be dropped from beside a diagonal.
	precision float64
	// scale is the size of the terms that make up the operator's least eigenvalues, and may cancel in them.
	scale float64
}

// newEquation rotates the operators and the right side into each site's basis.
// The Kronecker sum is that of the first operator about the given vectors.
func newEquation(ctx context.Context, w *linalg.Work, operators []tt.Operator, rhs *tt.Train, vectors [][]float64, modes []int, precision float64) (*equation, error) {
	e := &equation{sum: NewKroneckerSum(operators[0], vectors), precision: precision}
	e.scale = math.Abs(e.sum.Shift)
	f, known := &e.forward, map[*linalg.Matrix]*siteBasis{}
	f.operators, f.after = make([][]site, len(operators)), e.sum.after
	var merged sums
	for j, part := range e.sum.Parts {
		if err := w.Poll(ctx); err != nil {
			return nil, err
		}
		if part == nil || known[part] == nil {
			known[part] = newSiteBasis(w, part, modes[j])
			known[part].setEnergies(part, precision)
		}
		basis := known[part]
		f.bases = append(f.bases, basis)
		// The least eigenvalue may itself be what is left of a cancellation. Site 0 can hold unknowns of any scales.
		if j > 0 && modes[j] > 2 {
			e.scale += secondLeast(basis.values)
		} else {
			e.scale += math.Abs(slices.MinFunc(basis.values, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }))
		}
		for i, op := range operators {
			f.operators[i] = append(f.operators[i], basis.site(w, op[j], &merged, precision))
		}
	}
	b := &e.backward
	b.bases, b.after = reversed(f.bases), reversed(e.sum.before)
	for _, sites := range f.operators {
		sites = reversed(sites)
		for j, s := range sites {
			sites[j] = s.mirrored()
		}
		b.operators = append(b.operators, sites)
	}
	if rhs != nil {
		f.rhs = e.rotated(w, rhs, true)
		b.rhs = f.rhs.Mirrored()
	}
	return e, nil
}

func reversed[T any](s []T) []T {
	out := slices.Clone(s)
	slices.Reverse(out)
	return out
}

// newSiteBasis brings a part to its form. A graded one takes several passes, each from the part itself.
func newSiteBasis(w *linalg.Work, part *linalg.Matrix, modes int) *siteBasis {
	defer w.Release(w.Mark())
	b, m := &siteBasis{rotated: map[*linalg.Matrix]*linalg.Banded{}}, linalg.New(modes, modes)
	if part != nil {
		copy(m.Data, part.Data)
	}
	for pass := 0; !b.form.set(w, m) && pass < maxRotations; pass++ {
		q := schurVectors(w, m)
		if pass > 0 {
			q = times(w, b.q, q)
		}
		b.q = q.Clone()
		copy(m.Data, part.Data)
		rotate(w, m, b.q)
	}
	b.values = m.Diagonal()
	return b
}

// site returns an operator's site in this basis, with at most one matrix between any two indices.
func (b *siteBasis) site(w *linalg.Work, at tt.Site, merged *sums, precision float64) site {
	s, blocks := site{make([][]block, at.Left), make([][]block, at.Right)}, slices.Clone(at.Blocks)
	add := func(next block) {
		s.byFrom[next.from], s.byTo[next.to] = append(s.byFrom[next.from], next), append(s.byTo[next.to], next)
	}
	blocks = slices.DeleteFunc(blocks, func(next tt.Block) bool {
		if next.Matrix == nil {
			add(block{next.From, next.To, next.Weight, nil})
		}
		return next.Matrix == nil
	})
	order := func(a, b tt.Block) int { return cmp.Or(a.From-b.From, a.To-b.To) }
	slices.SortStableFunc(blocks, order)
	var single []tt.Block
	for len(blocks) > 0 {
		first, n := blocks[0], 1
		for n < len(blocks) && order(first, blocks[n]) == 0 {
			n++
		}
		if n > 1 {
			first.Weight, first.Matrix = 1, merged.of(blocks[:n])
		}
		single, blocks = append(single, first), blocks[n:]
	}
	b.rotate(w, single, precision)
	for _, next := range single {
		add(block{next.From, next.To, next.Weight, b.rotated[next.Matrix]})
	}
	return s
}

// rotate adds the matrices of some blocks to those that are known in this basis. The team divides them.
func (b *siteBasis) rotate(w *linalg.Work, blocks []tt.Block, precision float64) {
	var fresh []*linalg.Matrix
	for _, next := range blocks {
		if _, known := b.rotated[next.Matrix]; !known {
			b.rotated[next.Matrix], fresh = nil, append(fresh, next.Matrix)
		}
	}
	n := len(b.values)
	all, bands := linalg.New(len(fresh)*n, n), make([]*linalg.Banded, len(fresh))
	w.Deal(len(fresh), 4*float64(len(all.Data))*float64(b.q.Rows), len(all.Data), func(w *linalg.Work, i int) {
		m := all.Band(i*n, (i+1)*n)
		if copy(m.Data, fresh[i].Data); b.q.Data != nil {
			rotate(w, m, b.q)
		}
		if isDiagonal(w, m, precision) {
			values := m.Diagonal()
			clear(m.Data)
			for k, v := range values {
				m.Set(k, k, v)
			}
		}
	}).Gather(all.Data)
	w.OnThreads(len(fresh), len(all.Data)).Each(func(_ *linalg.Work, lo, hi int) {
		for i := lo; i < hi; i++ {
			bands[i] = linalg.NewBanded(all.Band(i*n, (i+1)*n))
		}
	})
	for i, m := range fresh {
		b.rotated[m] = bands[i]
	}
}

// into returns c in this basis, as scratch or as c itself.
func (b *siteBasis) into(w *linalg.Work, c tt.Core) tt.Core {
	if b.q.Data == nil {
		return c
	}
	out := tt.TempCore(w, c.Left, c.Modes, c.Right)
	out.SetMapped(w, b.q, true, c)
	return out
}

// rotated returns t in the sites' bases, or back from them.
func (e *equation) rotated(w *linalg.Work, t *tt.Train, into bool) *tt.Train {
	out := t.Copy()
	for j, b := range e.forward.bases {
		out.Map(w, j, b.q, into)
	}
	return out
}
