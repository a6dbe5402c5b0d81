package nodal

import (
	"context"
	"math"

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
	return rounding{ctx, w, s, targets}.from(limited(guess, accuracy), accuracy)
}

// limited returns a TT rank, or the accuracy's limit if that is less.
func limited(rank int, accuracy tt.Accuracy) int {
	if accuracy.MaxRank > 0 {
		return min(rank, accuracy.MaxRank)
	}
	return rank
}

// from is round, but it makes room for the guess even beyond the limit on the rank.
func (r rounding) from(guess int, accuracy tt.Accuracy) (*tt.Train, error) {
	for ; ; guess = limited(2*guess, accuracy) {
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
	bonds := make([]environment, sites+1)
	bonds[0].Matrix, bonds[sites].Matrix = linalg.Identity(1), linalg.Identity(1)
	for j, t := range r.targets[:sites-1] {
		if err := w.Poll(r.ctx); err != nil {
			return nil, err
		}
		mark := w.Mark()
		core := r.site(j, false, bonds[j])
		rows := t.size(r.source.nodes(j)) * bonds[j].Cols
		mix := w.Temp(rows, min(width, rows, r.source.states(j+1)))
		core.coordinates.Each(func(_ *linalg.Work, lo, hi int) {
			for k := lo; k < hi; k++ {
				tt.Draw(core.coordinates.Run(mix.Data, k, k+1), uint64(width), uint64(j)<<32|uint64(k))
			}
		})
		bonds[j+1] = core.advanced(mix)
		w.Release(mark)
	}
	for j := sites - 1; j > 0; j-- {
		if err := w.Poll(r.ctx); err != nil {
			return nil, err
		}
		mark := w.Mark()
		core := r.site(j, true, bonds[j+1])
		seen := tall(core.measured(core.closed(w, bonds[j].Matrix)), bonds[j].Cols)
		basis := w.Temp(seen.Rows, min(seen.Rows, seen.Cols))
		core.coordinates.QRInto(seen, basis, w.Temp(basis.Cols, seen.Cols))
		bonds[j] = core.advanced(basis)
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
	for j := range r.targets {
		if err := w.Poll(r.ctx); err != nil {
			return nil, err
		}
		mark, cols := w.Mark(), right[j+1].Cols
		core := r.site(j, false, left)
		values := core.closed(w, right[j+1].Matrix)
		measured := tall(core.measured(values), cols)
		modes, rows := core.modes(values, measured), core.coordinates
		norm := rows.Norm(measured.Data)
		allowed := max(accuracy.Relative*norm, accuracy.Absolute.Over(linalg.Scaled{Frac: 1, Exp: left.exp + right[j+1].exp}))
		switch {
		case !linalg.Finite(norm):
			return notFinite(r.modes()), nil
		case norm == 0 || j == last && norm <= allowed:
			return tt.Zero(r.modes()), nil
		case j == last:
			rows.Gather(modes.Data)
			out.Set(j, tt.FromModes(modes, left.Cols, 1))
			out.Exp = left.exp
			return out, nil
		}
		basis, rest := rows.Truncated(measured, func(values []float64) int {
			keep, _ := tt.Accuracy{MaxRank: accuracy.MaxRank}.Keep(values, max(allowed/math.Sqrt(float64(last)), tt.Noise*norm))
			return keep
		})
		if cols == width && r.source.states(j+1) > width && basis.Cols+spare(basis.Cols) > width {
			return nil, nil
		}
		// With measured = U S V', the core is modes V / S. Undoing the metric on U would
		// magnify rounding errors wherever the weights are tiny.
		for k, size := range tt.SingularRows(rest) {
			linalg.Scale(1/size, rest.Row(k))
		}
		own := w.Temp(modes.Rows, left.Cols*rest.Rows)
		rows.MulT(tall(modes, cols), rest, tall(own, rest.Rows))
		rows.Gather(own.Data)
		out.Set(j, tt.FromModes(own, left.Cols, rest.Rows))
		left = core.advanced(basis)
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

// A site is a step of a rounding, with the target of its nodes.
type site struct {
	*step
	w      *linalg.Work
	target target
	from   environment
	// coordinates divides the target's orthonormal coordinates, and its modes. If those are the nodes, nothing is gathered between the two.
	coordinates linalg.Division
}

func (r rounding) site(j int, backward bool, from environment) site {
	s := site{step: r.source.step(r.w, j, backward, from.Matrix), w: r.w, target: r.targets[j], from: from}
	if s.coordinates = s.Division; s.target.mixing().Rows > 0 {
		// The work is a product with the nodes and a factorisation, on about as many columns as the step has.
		entries := s.target.mixing().Rows * from.Cols * from.Cols
		s.coordinates = r.w.Divide(s.target.mixing().Rows, float64(entries)*float64(2*s.rows.Rows+4*from.Cols), entries)
	}
	return s
}

// measured returns the orthonormal coordinates of some values at the nodes. Both are divided, but it completes the values if the target mixes them.
func (s site) measured(values linalg.Matrix) linalg.Matrix {
	if s.target.mixing().Rows > 0 {
		s.Gather(values.Data)
	}
	return s.target.measure(s.w, s.coordinates, false, values)
}

// modes returns the result's modes, divided as the coordinates are, given what measured took and returned.
func (s site) modes(values, measured linalg.Matrix) linalg.Matrix {
	switch t := s.target; {
	case t.test.Rows == 0:
		return values
	case t.metric.Rows == 0:
		return measured.Shaped(t.test.Rows, values.Cols)
	}
	return times(s.w, s.coordinates, s.target.test, false, values)
}

// advanced returns the environment after the step, for the functions in the columns of
// basis, whose rows are (orthonormal coordinate, column of the step) and are divided.
func (s site) advanced(basis linalg.Matrix) environment {
	if s.target.mixing().Rows > 0 {
		s.coordinates.Gather(basis.Data)
	}
	next := s.combined(s.target.measure(s.w, s.Division, true, basis.Shaped(basis.Rows/s.cols, s.cols*basis.Cols)))
	return environment{next, s.from.exp + tt.Rescale(next.Data)}
}
