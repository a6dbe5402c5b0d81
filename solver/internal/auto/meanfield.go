package auto

import (
	"context"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/estimate"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/solution"
	"tsmpi/tt"
	"tsmpi/tt/sweep"
)

// meanFieldStart gives the first level of a scalar problem with no data a guess, and spaces that fit it closely: the
// product of the slowest modes of the axes' mean-field operators. On spaces that do not resolve a strong
// drift, or that reach far into it, the full equations have spurious solutions of high rank.
func (l *Ladder) meanFieldStart(ctx context.Context) error {
	// Problems on one axis are cheap, so they are solved well enough to show what the last level needs.
	const margin = 100
	resolution, fit := l.Next.Resolution, l.Goal()/estimate.WitnessStep
	l.Next.Resolution = max(fit/margin, l.floor())
	for {
		d, err := l.discretise(ctx)
		if err != nil {
			return err
		}
		op, err := d.Operator(ctx, l.p.Equations)
		if err != nil {
			return err
		}
		u := d.Extended(0, meanField(l.w, op, d.Sizes()))
		if l.refine(d, []*tt.Train{u}) {
			continue
		}
		l.Next.States, l.Next.Resolution, l.Attempts = [][]solution.Field{{{d.slab(galerkin.Instant(), u)}}}, resolution, 0
		l.Next.Own, l.Next.Stop, l.spaces = 0, Stop{}, slices.Clone(l.spaces)
		for j, profile := range l.profiles(d.Discretisation, []*tt.Train{u})[1:] {
			l.spaces[j+1] = l.axes[j+1].Fitted(l.spaces[j+1], profile, l.target(fit))
		}
		return nil
	}
}

// meanField returns the self-consistent product: each axis in turn takes the slowest mode of the
// operator that the others' vectors leave it. A few rounds give the shape, which is all that is needed.
func meanField(w *linalg.Work, op tt.Operator, sizes []int) *tt.Train {
	const rounds = 3
	vectors := make([][]float64, len(op))
	for j := range vectors {
		vectors[j] = linalg.Identity(sizes[j]).Row(0)
	}
	for range rounds {
		known := map[*linalg.Matrix][]float64{}
		for j, part := range sweep.NewKroneckerSum(op, vectors).Parts {
			if part == nil {
				continue
			}
			if known[part] == nil {
				known[part] = slowestMode(w, *part)
			}
			vectors[j] = known[part]
		}
	}
	product := tt.New(0)
	for _, v := range vectors {
		product.Append(tt.Core{Left: 1, Modes: len(v), Right: 1, Data: v})
	}
	return product
}

// slowestMode returns the eigenvector whose real eigenvalue is at the end of the spectrum that is least damped.
// An axis's part of an operator is known only up to a multiple of the identity, so that eigenvalue need not be zero.
func slowestMode(w *linalg.Work, part linalg.Matrix) []float64 {
	t, _, _ := w.Schur(part)
	values, trace := make([]float64, t.Rows), 0.0
	t.CopyDiagonal(values)
	for _, v := range values {
		trace += v
	}
	slowest, shifted := slices.Min(values), part.Clone()
	if trace < 0 {
		slowest = slices.Max(values)
	}
	linalg.Axpy(-slowest, linalg.Identity(t.Rows).Data, shifted.Data)
	_, _, vt := w.SVD(shifted)
	return vt.Row(vt.Rows - 1)
}
