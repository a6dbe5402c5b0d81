package report

import (
	"gonum.org/v1/gonum/floats"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

// searchPoints is the size of the grid on which an axis is searched. It is odd, so the grid has the centre.
const searchPoints = 41

// cut returns n evenly spaced points over the extent of a site.
func (v *view) cut(site, n int) solution.Cut {
	return solution.Cut{Site: site, At: floats.Span(make([]float64, n), v.extents[site][0], v.extents[site][1])}
}

// peak returns a coordinate for each axis at which the solution is large, since in high dimension
// most of the box may hold nothing. It fixes one after another where the rest of the train has
// the largest norm. An axis with a normal law, along which the solution may grow, stays at its mean.
func (v *view) peak(final solution.Slab) (map[int]float64, error) {
	w := new(linalg.Work)
	train, err := final.Whole(v.ctx, w)
	if err != nil {
		return nil, err
	}
	train = tt.RightOrthogonal(w, train)
	point, state := map[int]float64{}, train.Core(0).Tall()
	var table linalg.Matrix
	for j := 1; j < len(final.Spaces); j++ {
		at := v.cut(j, searchPoints).At
		if j == 1 || final.Spaces[j].Key() != final.Spaces[j-1].Key() || v.extents[j] != v.extents[j-1] {
			table = basis.Table(final.Spaces[j], at, 0)
		}
		states := w.Mul(table, train.FromLeft(w, j, state).Tall())
		best := searchPoints / 2
		for i := range at {
			// The centre stays unless another point is clearly higher.
			if linalg.Norm(states.Row(i)) > (1+1e-3)*linalg.Norm(states.Row(best)) && v.Span(j).Kind != basis.Normal {
				best = i
			}
		}
		state, point[j] = states.Band(best, best+1), at[best]
		tt.Rescale(state.Data)
	}
	return point, nil
}
