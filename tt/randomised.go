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
		out = a.RoundOrthogonal(w, out)
		if exact || withRoom(out.Rank()) <= rank {
			return out, nil
		}
	}
}

// withRoom returns the rank of a sketch that captures a train of the given rank.
func withRoom(rank int) int { return rank + rank/3 + 6 }

// sketch returns, for each bond, at most rank combinations of what lies to its
// left, as rows, and whether they lose nothing.
func sketch(ctx context.Context, w *linalg.Work, s Source, rank int) (sketches []linalg.Matrix, exact bool, err error) {
	modes := s.Modes()
	// Drawing the numbers would take as long as using them, so each site has its own window on one list.
	random, numbers := rand.New(rand.NewPCG(uint64(rank), 0)), []float64(nil)
	sketches, exact = make([]linalg.Matrix, len(modes)), true
	sketches[0] = linalg.Identity(1)
	for j := range len(modes) - 1 {
		if err := w.Poll(ctx); err != nil {
			return nil, false, err
		}
		m := s.FromLeft(w, j, sketches[j]).Tall()
		switch {
		case m.Rows <= min(m.Cols, rank):
		case m.Cols <= rank:
			r := linalg.New(m.Cols, m.Cols)
			w.QRInto(m, linalg.Matrix{}, r)
			m = r
		default:
			size, offset := rank*m.Rows, windowStep*j
			for numbers = slices.Grow(numbers, max(offset+size-len(numbers), 0)); len(numbers) < offset+size; {
				numbers = append(numbers, random.Float64()-0.5)
			}
			m, exact = w.Mul(linalg.Matrix{Rows: rank, Cols: m.Rows, Data: numbers[offset:][:size]}, m), false
		}
		Rescale(m.Data)
		sketches[j+1] = m
	}
	return sketches, exact, nil
}

// windowStep is how far the window of random numbers moves from site to site. It is a prime, so that no shape realigns it.
const windowStep = 101

// project returns the source projected on the right bases that its sketches span, as a right-orthogonal train.
func project(ctx context.Context, w *linalg.Work, s Source, sketches []linalg.Matrix) (*Train, error) {
	out := Blank(len(sketches), s.Exponent()).In(w.Store)
	carry := linalg.Identity(1)
	for j := len(sketches) - 1; j >= 0; j-- {
		if err := w.Poll(ctx); err != nil {
			return nil, err
		}
		out.Exp += Rescale(carry.Data)
		c := s.FromRight(w, j, carry)
		if j > 0 {
			mark := w.Mark()
			q, _ := orthonormalRows(w, triangle{Matrix: sketches[j]}.onLeft(w, c))
			c, carry = q, w.MulT(c.Wide(), q.Wide())
			w.Release(mark)
		}
		out.Set(j, c)
	}
	return out, nil
}

// RoundSource is RoundRandomised for work that is too short to need cancelling.
func (a Accuracy) RoundSource(w *linalg.Work, s Source, guess int) *Train {
	out, _ := a.RoundRandomised(context.Background(), w, s, guess) // Only the context's end is an error.
	return out
}
