package solution

import (
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/nodal"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// accuracy is that of the roundings in a formula that is not contracted exactly:
// well inside the tolerance, and finer than any plot needs, but above rounding error.
func (r *reducer) accuracy() tt.Accuracy {
	if r.sizing {
		return tt.Accuracy{Relative: roughShare}
	}
	return tt.Accuracy{Relative: min(max(r.Tolerance/goodMultiple, 100*tt.Noise), 1e-5)}
}

// onCommonSpaces returns the trains of a member, projected on the largest of their spaces on each
// site. Unless the formula differentiates in time, its one mode in time is placed at t.
func (r *reducer) onCommonSpaces(m member, t float64) (axes nodal.Axes, trains []*tt.Train) {
	for j := range m[0].Spaces {
		widest := slices.MaxFunc(m, func(a, b Slab) int { return a.Spaces[j].Size() - b.Spaces[j].Size() })
		axes.Spaces = append(axes.Spaces, widest.Spaces[j])
	}
	for _, slab := range m {
		train := slab.Train.Copy()
		for j, space := range axes.Spaces {
			train.Set(j, transferred(r.w, train.Core(j), slab.Spaces[j], space))
		}
		if r.sizing {
			train = r.accuracy().Round(r.w, train)
		}
		trains = append(trains, train)
	}
	if axes.Spaces[0].Size() == 1 {
		axes.Spaces[0] = basis.Spectral{Lo: t - 0.5, Hi: t + 0.5, Modes: 1}
	}
	return axes, trains
}

// nodalIntegral integrates any formula in the measures of the free sites.
func (r *reducer) nodalIntegral(m member, e *problem.Expr, g region) (linalg.Scaled, error) {
	axes, trains := r.onCommonSpaces(m, g.pins[0])
	value, slack, err := nodal.Mean(r.ctx, r.w, e, axes, trains, g.pins, r.accuracy())
	return value.Add(slack.Times(r.doubt)), err
}

// withProjected returns the member with one more field, the projection of
// a formula on its spaces, and the terms with one more, which is that field.
func (r *reducer) withProjected(m member, terms []problem.Term, e *problem.Expr, g region) (member, []problem.Term, error) {
	axes, trains := r.onCommonSpaces(m, g.pins[0])
	prepared, err := nodal.Prepare(e, axes)
	if err != nil {
		return nil, nil, err
	}
	prepared.SetTime(g.pins[0])
	projected, err := prepared.Value(r.ctx, r.w, trains, r.accuracy())
	return append(slices.Clip(m), Slab{Spaces: axes.Spaces, Train: projected}), append(terms, unknown(len(m), r.Dim()).Terms...), err
}
