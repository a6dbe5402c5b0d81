package tt

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"tsmpi/simd/linalg"
)

// RoundRandomised rounds a source without writing out its cores. It multiplies the
// source by a random train to find the bases that matter, at a
// cost linear in the source's rank. The sketch starts a little above
// guess and doubles until the result leaves room in it. It is linear in the
// source, so terms that cancel cost no more digits than they do in Round. The
// random numbers are the same in every call.
func (a Accuracy) RoundRandomised(ctx context.Context, w *linalg.Work, s Source, guess int) (*Train, error) {
	// With no guess, a first sketch of rank 24 is cheap, and holds most data.
	for rank := withRoom(min(cmp.Or(guess, 10)*5/4+2, max(guess, 14))); ; rank *= 2 {
		sketches, exact, err := sketch(ctx, w, s, rank)
		if err != nil {
			return nil, err
		}
		out, err := project(ctx, w, s, sketches)
		if err != nil {
			return nil, err
		}
		out = a.RoundOrthogonal(w, out, nil)
		if exact || withRoom(out.Rank()) <= rank {
			return out, nil
		}
	}
}

// withRoom returns the rank of a sketch that captures a train of the given rank.
func withRoom(rank int) int { return rank + rank/3 + 6 }

// divideSource plans a pass over a core of a source, with one bond combined in so many ways, which are the items. The
// other bond is contracted or factored after that, and leaves about as many combinations to send.
func divideSource(w *linalg.Work, items int, core Shape, rank, entries int) linalg.Division {
	wide := max(core.Left, core.Right)
	return w.Divide(items, 4*float64(items*core.Modes*wide)*float64(min(rank, wide)), 2*rank*wide+entries)
}

// sketch returns, for each bond, at most rank combinations of what lies to its
// left, as rows, and whether they lose nothing. The team divides the rows of the sketch before.
func sketch(ctx context.Context, w *linalg.Work, s Source, rank int) (sketches []linalg.Matrix, exact bool, err error) {
	modes := s.Modes()
	// Drawing the numbers would take as long as using them, so each site has its own window on one list.
	var numbers []float64
	sketches, exact = make([]linalg.Matrix, len(modes)), true
	sketches[0] = linalg.Identity(1)
	defer w.Release(w.Mark())
	for j := range len(modes) - 1 {
		if err := w.Poll(ctx); err != nil {
			return nil, false, err
		}
		l, shape, whole := sketches[j], s.Shape(j), s.Whole(j)
		height, rows := l.Rows*shape.Modes, divideSource(w, l.Rows, shape, rank, 0)
		m := linalg.New(min(height, shape.Right, rank), shape.Right)
		lossy := m.Rows < min(height, shape.Right)
		if lossy && numbers == nil {
			numbers, exact = w.Take(rank*rank*slices.Max(modes)+windowStep*len(modes)), false
			Draw(numbers, uint64(rank), 0)
		}
		mark := w.Mark()
		c := TempCore(w, l.Rows, shape.Modes, shape.Right)
		rows.Each(func(w *linalg.Work, lo, hi int) {
			clear(c.Band(lo, hi).Data)
			whole.AddLeft(w, j, l.Band(lo, hi), 1, c.Band(lo, hi), 0)
		})
		switch {
		case lossy:
			copy(m.Data, rows.TMul(linalg.Matrix{Rows: height, Cols: rank, Data: numbers[windowStep*j:][:height*rank]}, c.Tall()).Data)
		case m.Rows == height:
			rows.Gather(c.Data)
			copy(m.Data, c.Data)
		default:
			rows.QRInto(c.Tall(), linalg.Matrix{}, m)
		}
		w.Release(mark)
		Rescale(m.Data)
		sketches[j+1] = m
	}
	return sketches, exact, nil
}

// windowStep is how far the window of random numbers moves from site to site. It is a prime, so that no shape realigns it.
const windowStep = 101

// Draw fills x with the uniform numbers from -1 to 1 that belong to two seeds. Sixteen bits for each are enough for a sketch.
func Draw(x []float64, seed1, seed2 uint64) {
	var random rand.PCG
	random.Seed(seed1, seed2)
	var bits uint64
	for i := range x {
		if bits >>= 16; i%4 == 0 {
			bits = random.Uint64()
		}
		x[i] = (float64(int16(bits)) + 0.5) / (1 << 15)
	}
}

// project returns the source projected on the right bases that its sketches span, as a right-orthogonal train.
func project(ctx context.Context, w *linalg.Work, s Source, sketches []linalg.Matrix) (*Train, error) {
	out := Blank(len(sketches), s.Exponent()).In(w.Store)
	carry := linalg.Identity(1)
	for j := len(sketches) - 1; j > 0; j-- {
		if err := w.Poll(ctx); err != nil {
			return nil, err
		}
		var q Core
		q, carry = projectSite(w, s.Whole(j), j, sketches[j], carry)
		out.Set(j, q)
		out.Exp += Rescale(carry.Data)
	}
	first := NewCore(1, s.Shape(0).Modes, carry.Cols)
	s.AddRight(w, 0, carry, 1, first)
	out.Set(0, first)
	return out, nil
}

// projectSite returns the right-orthogonal core q that spans sketch*c, where c is the source's core times carry,
// and the next carry, c*q'. The team divides the columns of carry. Until q is gathered, a part has its rows of
// q' in the order (mode, column).
func projectSite(w *linalg.Work, s Source, site int, sketch, carry linalg.Matrix) (q Core, next linalg.Matrix) {
	defer w.Release(w.Mark())
	shape := s.Shape(site)
	height := shape.Modes * carry.Cols
	q = NewCore(min(sketch.Rows, height), shape.Modes, carry.Cols)
	columns := divideSource(w, carry.Cols, shape, sketch.Rows, len(q.Data))
	all, seen, basis := w.Take(shape.Left*height), w.Temp(height, sketch.Rows), w.Temp(height, q.Left)
	part := func(lo, hi int) Core { return Core{shape.Left, shape.Modes, hi - lo, columns.Run(all, lo, hi)} }
	columns.Each(func(w *linalg.Work, lo, hi int) {
		c, own, image := part(lo, hi), w.Temp(carry.Rows, hi-lo), w.Temp(sketch.Rows, shape.Modes*(hi-lo))
		own.SetColumns(carry, lo)
		clear(c.Data)
		s.AddRight(w, site, own, 1, c)
		w.Gemm(false, false, 1, sketch, c.Wide(), 0, image)
		seen.Band(lo*shape.Modes, hi*shape.Modes).SetTranspose(image)
	})
	columns.QRInto(seen, basis, w.Temp(q.Left, sketch.Rows))
	next, mirror := linalg.New(shape.Left, q.Left), TempCore(w, q.Right, q.Modes, q.Left)
	columns.Sum(next.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
		own := basis.Band(lo*shape.Modes, hi*shape.Modes)
		w.Gemm(false, false, 1, part(lo, hi).Wide(), own, 0, linalg.Matrix{Rows: next.Rows, Cols: next.Cols, Data: sum})
		swap(mirror.Band(lo, hi).Data, own.Data, q.Modes, hi-lo, q.Left)
	})
	columns.Gather(mirror.Data)
	q.SetMirrored(w, mirror)
	return q, next
}

// RoundSource is RoundRandomised for work that is too short to need cancelling.
func (a Accuracy) RoundSource(w *linalg.Work, s Source, guess int) *Train {
	out, _ := a.RoundRandomised(context.Background(), w, s, guess) // Only the context's end is an error.
	return out
}
