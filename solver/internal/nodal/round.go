package nodal

import (
	"context"
	"math"
	"math/rand/v2"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// An environment has, for each state of a bond, the inner products of the source's
// part on one side with some functions of that side. It is to be multiplied by 2^exp.
type environment struct {
	linalg.Matrix
	exp int
}

// rounding turns a source into a train in three sweeps:
//
//  1. from the left, a sketch against a random train;
//  2. from the right, orthonormal bases of what the sketch sees, which is one step of subspace iteration;
//  3. from the left, the truncated SVD of each core between the bases on its two sides.
//
// The usual two sweeps use the sketch itself as the right basis. Over hundreds of sites a product of
// random matrices forgets all but its leading directions, and the second sweep restores them.
type rounding struct {
	ctx     context.Context
	w       *linalg.Work
	source  source
	targets []target
}

// spare is how many more columns than the TT rank the bases must have to be trusted.
func spare(rank int) int { return 3 + rank/8 }

// round returns the source's modes under the targets, to the given accuracy in their norm. It starts with
// room for the guessed TT rank, and widens until the result leaves room. The random numbers are the same in every call.
func round(ctx context.Context, w *linalg.Work, s source, targets []target, accuracy tt.Accuracy, guess int) (*tt.Train, error) {
	r := rounding{ctx, w, s, targets}
	for ; ; guess *= 2 {
		if accuracy.MaxRank > 0 {
			guess = min(guess, accuracy.MaxRank)
		}
		// Columns run along the lanes of the vector kernels.
		width := (guess + spare(guess) + 3) &^ 3
		bases, err := r.rightBases(width)
		if err != nil {
			return nil, err
		}
		if t, err := r.truncated(bases, width, accuracy); t != nil || err != nil {
			return t, err
		}
	}
}

// rightBases makes the first two sweeps, and returns the right environment of each bond.
func (r rounding) rightBases(width int) ([]environment, error) {
	w, sites := r.w, len(r.targets)
	random := rand.NewPCG(uint64(width), 0)
	bonds := make([]environment, sites+1)
	bonds[0].Matrix, bonds[sites].Matrix = linalg.Identity(1), linalg.Identity(1)
	for j, t := range r.targets[:sites-1] {
		if err := w.Poll(r.ctx); err != nil {
			return nil, err
		}
		mark := w.Mark()
		rows := t.size(r.source.nodes(j)) * bonds[j].Cols
		mix := w.Temp(rows, min(width, rows, r.source.states(j+1)))
		for i := range mix.Data {
			mix.Data[i] = float64(int64(random.Uint64())) / (1 << 63)
		}
		bonds[j+1] = r.advanced(bonds[j], r.source.step(w, j, false, bonds[j].Matrix), t, mix)
		w.Release(mark)
	}
	for j := sites - 1; j > 0; j-- {
		if err := w.Poll(r.ctx); err != nil {
			return nil, err
		}
		mark, t := w.Mark(), r.targets[j]
		core := r.source.step(w, j, true, bonds[j+1].Matrix)
		seen := tall(t.measure(w, false, core.closed(w, bonds[j].Matrix)), bonds[j].Cols)
		basis := w.Temp(seen.Rows, min(seen.Rows, seen.Cols))
		w.QRInto(seen, basis, w.Temp(basis.Cols, seen.Cols))
		bonds[j] = r.advanced(bonds[j+1], core, t, basis)
		w.Release(mark)
	}
	return bonds, nil
}

// truncated makes the last sweep. It returns nil if the bases prove too narrow.
func (r rounding) truncated(right []environment, width int, accuracy tt.Accuracy) (*tt.Train, error) {
	w, last := r.w, len(r.targets)-1
	defer w.Release(w.Mark())
	out := tt.Blank(last+1, 0).In(w.Store)
	left := environment{linalg.Identity(1), r.source.exponent()}
	for j, t := range r.targets {
		if err := w.Poll(r.ctx); err != nil {
			return nil, err
		}
		mark, cols := w.Mark(), right[j+1].Cols
		core := r.source.step(w, j, false, left.Matrix)
		values := core.closed(w, right[j+1].Matrix)
		measured, modes := tall(t.measure(w, false, values), cols), t.modes(w, values)
		norm := linalg.Norm(measured.Data)
		allowed := max(accuracy.Relative*norm, accuracy.Absolute.Over(linalg.Scaled{Frac: 1, Exp: left.exp + right[j+1].exp}))
		switch {
		case !linalg.Finite(norm):
			return notFinite(r.modes()), nil
		case norm == 0 || j == last && norm <= allowed:
			return tt.Zero(r.modes()), nil
		case j == last:
			out.Set(j, tt.FromModes(modes, left.Cols, 1))
			out.Exp = left.exp
			return out, nil
		}
		basis, rest, _ := tt.Accuracy{MaxRank: accuracy.MaxRank}.Split(w, measured, max(allowed/math.Sqrt(float64(last)), tt.Noise*norm))
		if cols == width && r.source.states(j+1) > width && basis.Cols+spare(basis.Cols) > width {
			return nil, nil
		}
		// With measured = U S V', the core is modes V / S. Undoing the metric on U would
		// magnify rounding errors wherever the weights are tiny.
		for k, size := range tt.SingularRows(rest) {
			linalg.Scale(1/size, rest.Row(k))
		}
		own := w.Temp(modes.Rows, left.Cols*rest.Rows)
		w.Gemm(false, true, 1, tall(modes, cols), rest, 0, tall(own, rest.Rows))
		out.Set(j, tt.FromModes(own, left.Cols, rest.Rows))
		left = r.advanced(left, core, t, basis)
		w.Release(mark)
	}
	return out, nil
}

func (r rounding) modes() []int {
	modes := make([]int, len(r.targets))
	for j, t := range r.targets {
		modes[j] = t.size(r.source.nodes(j))
	}
	return modes
}

// tall views an array as a matrix with the given number of columns.
func tall(m linalg.Matrix, cols int) linalg.Matrix { return m.Shaped(m.Rows*m.Cols/cols, cols) }

// advanced returns the environment after a step from the given one, for the functions in the
// columns of basis, whose rows are (orthonormal coordinate, column of the step).
func (r rounding) advanced(from environment, s *step, t target, basis linalg.Matrix) environment {
	next := s.combined(r.w, t.measure(r.w, true, basis.Shaped(basis.Rows/from.Cols, from.Cols*basis.Cols)))
	return environment{next, from.exp + tt.Rescale(next.Data)}
}
