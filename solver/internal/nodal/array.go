package nodal

import (
	"context"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// arrayNodes is the most nodes that are written out. Their transforms take some tens of
	// milliseconds, as does the rounding of a product of two trains of TT rank 20.
	arrayNodes = 1 << 21
	// denseAxes is the most axes on which Terms enumerates the paths of a chain.
	denseAxes = 3
)

// arrayOf returns all entries of a train, with the last site's mode running fastest.
func arrayOf(w *linalg.Work, t *tt.Train) []float64 {
	entries, exp := t.Dense(w)
	linalg.Scale(math.Ldexp(1, exp), entries)
	return entries
}

// trainOf rounds an array with the given modes to a train.
func trainOf(ctx context.Context, w *linalg.Work, array []float64, modes []int, targets []target, accuracy tt.Accuracy, guess int) (*tt.Train, error) {
	// The middle core holds the array, and identities spell out the indices on both its sides.
	exact := tt.Blank(len(modes), 0)
	left, right, lo := 1, 1, 0
	for hi := len(modes) - 1; lo < hi; {
		if left*modes[lo] <= right*modes[hi] {
			exact.Set(lo, tt.Core{Left: left, Modes: modes[lo], Right: left * modes[lo], Data: linalg.Identity(left * modes[lo]).Data})
			left, lo = left*modes[lo], lo+1
		} else {
			exact.Set(hi, tt.Core{Left: right * modes[hi], Modes: modes[hi], Right: right, Data: linalg.Identity(right * modes[hi]).Data})
			right, hi = right*modes[hi], hi-1
		}
	}
	exact.Set(lo, tt.Core{Left: left, Modes: modes[lo], Right: right, Data: array})
	return round(ctx, w, product{factors: []factor{plain(exact)}}, targets, accuracy, guess)
}

// timeFirst returns the array whose columns, one for each mode of site 0, are those of m.
func timeFirst(m linalg.Matrix) []float64 { return m.T().Data }

// atTimes returns the unknowns as Dense takes them, at the nodes of site 0, and their largest TT rank.
func (t *Terms) atTimes(w *linalg.Work, unknowns []*tt.Train) (u [][]linalg.Matrix, rank int) {
	u = make([][]linalg.Matrix, len(unknowns))
	for k, train := range unknowns {
		rates, used := t.dense.rates[k]
		if !used {
			continue
		}
		array, modes := arrayOf(w, train), train.Shape(0).Modes
		coef := linalg.Matrix{Rows: modes, Cols: len(array) / modes, Data: array}
		for r := range rates + 1 {
			u[k] = append(u[k], w.Mul(t.grids[0].table(w, r), coef).T())
		}
		rank = max(rank, train.Rank())
	}
	return u, rank
}

func (t *Terms) denseValue(ctx context.Context, w *linalg.Work, unknowns []*tt.Train, accuracy tt.Accuracy) (*tt.Train, error) {
	targets, err := t.coefficientTargets(w)
	if err != nil {
		return nil, err
	}
	time := t.grids[0]
	u, rank := t.atTimes(w, unknowns)
	values, coef := linalg.New(t.dense.size, len(time.points)), linalg.New(time.space.Size(), t.dense.size)
	t.dense.Eval(w, time.points, u, []linalg.Matrix{values})
	time.test(w, coef, values.T(), 0)
	return trainOf(ctx, w, coef.Data, t.axes.sizes(), targets, accuracy, rank+rank/2+1)
}

func (t *Terms) denseJacobian(ctx context.Context, w *linalg.Work, unknowns []*tt.Train, accuracy tt.Accuracy) (operators []tt.Operator, err error) {
	u, rank := t.atTimes(w, unknowns)
	operators = make([]tt.Operator, len(unknowns))
	t.dense.coefficients(w, t.grids[0].points, u, func(r *region, s *sum, values linalg.Matrix) {
		if err != nil {
			return
		}
		m := newMesh(t.axes, slices.Concat(t.grids[:1], r.grids))
		var coefficient *tt.Train
		if coefficient, err = trainOf(ctx, w, timeFirst(values), m.points(), m.atNodes, accuracy, rank+1); err != nil {
			return
		}
		var op tt.Operator
		op, err = multiplier(ctx, w, m.grids, coefficient, func(j int) []channel { return []channel{{s.outer[j], s.orders[j]}} })
		operators[s.unknown] = operators[s.unknown].Plus(op)
	})
	return operators, err
}
