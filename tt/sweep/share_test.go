package sweep_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/sweep"
	"tsmpi/tt/tttest"
)

// shared runs compute alone, and on three processes with one, two and one threads, which must agree in
// every bit. It returns both results, and the first process's operations over those of the run alone.
func shared[T any](t *testing.T, compute func(w *linalg.Work) T) (alone, together T, share float64) {
	var one linalg.Work
	alone = compute(&one)
	results := make([]T, 3)
	mpitest.Communicators(len(results), func(comm mpi.Communicator) {
		team := mpi.Join(comm, 1+comm.Process()%2)
		defer team.Close()
		w := linalg.Work{Team: team}
		if results[comm.Process()] = compute(&w); comm.Process() == 0 {
			share = w.Flops / one.Flops
		}
	})
	if !reflect.DeepEqual(results[0], results[1]) || !reflect.DeepEqual(results[0], results[2]) {
		t.Error("the processes disagree")
	}
	return alone, results[0], share
}

// The solution is made up, with TT ranks at which it pays to divide the middle sites.
func TestProcessesShareASolve(t *testing.T) {
	modes := []int{6, 8, 72, 72, 8, 6}
	for name, c := range map[string]struct {
		skewSite int
		share    float64
	}{"symmetric": {-1, 0.4}, "a drift in the middle": {3, 0.45}} {
		random := rand.New(rand.NewPCG(1, 0))
		var op tt.Operator
		coupling := tt.Identity(len(modes), 0.02)
		for j, n := range modes {
			op = op.Plus(oneSite(len(modes), j, randomMatrix(random, n, 1, j != c.skewSite)))
			if m := randomMatrix(random, n, 0.1, true); j == 2 || j == 3 {
				coupling[j].Blocks[0].Matrix = &m
			}
		}
		op = op.Plus(coupling).Compressed()
		want := tttest.Random(random, modes, 1)
		for j, n := range modes {
			ranks := []int{1, 6, 40, 40, 40, 6, 1}
			want.Set(j, tt.NewCore(ranks[j], n, ranks[j+1]))
			for i := range want.Core(j).Data {
				want.Core(j).Data[i] = random.NormFloat64()
			}
		}
		rhs, guess := op.Apply(new(linalg.Work), want), tt.Sum(want, tttest.Random(random, modes, 1))
		_, got, share := shared(t, func(w *linalg.Work) sweep.Result {
			result, _ := sweep.Solve(t.Context(), w, op, rhs, guess, sweep.Options{Accuracy: tt.Accuracy{Relative: 1e-5}})
			return result
		})
		if gap := relativeGap(got.X, want); got.Outcome != sweep.Converged || !(gap < 1e-5) || share > c.share {
			t.Errorf("%s: %v, off by %.1e, with %.2f of the work on one worker of four", name, got.Outcome, gap, share)
		}
	}
}

func TestProcessesShareAnEigenproblem(t *testing.T) {
	p := oscillators(5, 40, rising, 0.1)
	random := rand.New(rand.NewPCG(1, 0))
	var guess []*tt.Train
	for range 4 {
		guess = append(guess, tttest.Random(random, p.modes, 12))
	}
	alone, together, share := shared(t, func(w *linalg.Work) []sweep.Eigenpair {
		pairs, _, _ := sweep.Eigen(t.Context(), w, p.op, p.mass, p.modes, slices.Clone(guess), sweep.EigenOptions{Count: 3, Tolerance: 1e-9, Accuracy: 1e-4})
		return pairs
	})
	for i, pair := range together {
		if gap := real(pair.Value - alone[i].Value); !(gap*gap < 1e-16) {
			t.Errorf("value %d is %v, and %v alone", i, pair.Value, alone[i].Value)
		}
	}
	if len(together) != 3 || share > 0.8 {
		t.Errorf("%d values, with %.2f of the work on one worker of four", len(together), share)
	}
}
