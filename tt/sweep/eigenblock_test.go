package sweep

import (
	"math"
	"math/rand/v2"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

func normals(random *rand.Rand, rows, cols int) linalg.Matrix {
	m := linalg.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m
}

// Each way of splitting is held to the singular values of the cores side by side.
func TestASplitOfStatesIsHonestAndNearlyBest(t *testing.T) {
	for name, c := range map[string]struct {
		states, left, right int
		// alike is set if the states have the same leading left singular vectors.
		alike bool
	}{
		"two":                       {2, 20, 16, false},
		"one by one":                {5, 40, 20, false},
		"sketched":                  {5, 12, 40, true},
		"a sketch that fails":       {5, 8, 40, false},
		"one by one, then sketched": {20, 16, 14, true},
		"few rows":                  {4, 1, 30, false},
	} {
		const modes, allowed = 12, 1e-6
		random, alone := rand.New(rand.NewPCG(1, 0)), new(linalg.Work)
		cores, lefts := make([]tt.Core, c.states), normals(random, c.left*modes, c.right)
		for i := range cores {
			rights := normals(random, c.right, c.right)
			for k := range c.right {
				linalg.Scale(math.Pow(0.3, float64(k))/100, rights.Row(k))
			}
			if !c.alike {
				lefts = normals(random, c.left*modes, c.right)
			}
			cores[i] = tt.Core{Left: c.left, Modes: modes, Right: c.right, Data: alone.Mul(lefts, rights).Data}
		}
		all := splitter{w: alone, rows: alone.Undivided(c.left)}.joined(cores)
		_, values, _ := alone.SVD(all)
		best, _ := tt.Accuracy{}.Keep(values, allowed)
		mpitest.Run(3, 1, func(team *mpi.Team) {
			w := &linalg.Work{Team: team}
			split := splitter{w, w.Divide(c.left, 1e9, 0), tt.Accuracy{}, allowed}
			basis, rest, dropped := split.of(cores, func(rows, cols int) linalg.Matrix { return normals(rand.New(rand.NewPCG(2, 0)), rows, cols) })
			split.rows.Gather(basis.Data)
			gap := tttest.Distance(w.Mul(basis, rest).Data, all.Data) * linalg.Norm(all.Data)
			skew := tttest.Distance(w.TMul(basis, basis).Data, linalg.Identity(basis.Cols).Data)
			if !(dropped <= allowed && math.Abs(gap-dropped) < 1e-6*allowed && skew < 1e-14 && basis.Cols <= best+1) {
				t.Errorf("%s: drops %.3e and says %.3e, at rank %d for %d, orthonormal to %.1e", name, gap, dropped, basis.Cols, best, skew)
			}
		})
	}
}

func TestTrainsSideBySideAreThoseGiven(t *testing.T) {
	mpitest.Run(2, 2, func(team *mpi.Team) {
		random, modes := rand.New(rand.NewPCG(1, 0)), []int{2, 12, 12, 12}
		trains := []*tt.Train{tttest.Random(random, modes, 3), tttest.Random(random, modes, 12).Times(linalg.NewScaled(-1, 70)), tttest.Random(random, modes, 10)}
		trains = append(trains, trains[0])
		all := sideBySide(&linalg.Work{Team: team}, trains, tt.Accuracy{Relative: 1e-12})
		for i, given := range trains {
			label, one := linalg.New(len(trains), 1), all.Copy()
			label.Data[i] = 1
			one.Set(len(modes)-1, all.FromRight(new(linalg.Work), len(modes)-1, label))
			want := tttest.Dense(given)
			linalg.Scale(1/linalg.Norm(want), want)
			if gap := tttest.Distance(tttest.Dense(one), want); !(gap < 1e-11) {
				t.Errorf("train %d is off by %.1e", i, gap)
			}
		}
	})
}

// The third vector is a combination of the first two, and the fourth nearly so.
func TestDependentVectorsAreLeftOutOfABlock(t *testing.T) {
	w, x := new(linalg.Work), normals(rand.New(rand.NewPCG(1, 0)), 5, 30)
	clear(x.Row(2))
	linalg.Scale(1e-3, x.Row(3))
	for _, i := range []int{2, 3} {
		linalg.Axpy(1, x.Row(0), x.Row(i))
		linalg.Axpy(-2, x.Row(1), x.Row(i))
	}
	linalg.Scale(1e-14, x.Row(4))
	gram := w.MulT(x, x)
	weights, amplification := orthonormalCombinations(gram, gram.Diagonal(), 9)
	q := w.TMul(weights, x)
	if q.Rows != 4 || amplification < 1e3 || !(tttest.Distance(w.MulT(q, q).Data, linalg.Identity(4).Data) < 1e-15*amplification*amplification) {
		t.Errorf("%d vectors, amplified by %.1e, with the Gram matrix %v", q.Rows, amplification, w.MulT(q, q))
	}
}
