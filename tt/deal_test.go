package tt_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

func TestDealtTrainsReachEveryProcess(t *testing.T) {
	for _, divided := range []bool{false, true} {
		mpitest.Run(3, 1, func(team *mpi.Team) {
			w, done := &linalg.Work{Team: team, Store: linalg.NewStore(team)}, 0
			random := rand.New(rand.NewPCG(1, 0))
			var trains []*tt.Train
			for i := range 5 {
				trains = append(trains, tttest.Random(random, []int{9, 12, 12, 9}, 20+i).Times(linalg.NewScaled(1, i)))
			}
			given := slices.Clone(trains)
			if w.Store.Eager = divided; divided {
				given[1] = given[1].Stowed(w.Store)
			}
			rounded := tt.Deal(w, given, func(w *linalg.Work, _ int, x *tt.Train) *tt.Train {
				done++
				return tt.Round(w, x, 1e-13)
			})
			for i, x := range rounded {
				if gap := tttest.Distance(tttest.Dense(x.Fetched()), tttest.Dense(trains[i])); !(gap < 1e-12) {
					t.Errorf("train %d is off by %.1e", i, gap)
				}
			}
			if divided != (done == len(trains)) {
				t.Errorf("a process did %d tasks of %d, with divided %v", done, len(trains), divided)
			}
		})
	}
}

// A checkpoint divides trains that the unbroken run had whole.
func TestDealingDoesNotDependOnWhereTrainsLie(t *testing.T) {
	mpitest.Run(3, 1, func(team *mpi.Team) {
		w, random := &linalg.Work{Team: team, Store: linalg.NewStore(team)}, rand.New(rand.NewPCG(1, 0))
		var whole, divided []*tt.Train
		for range 3 {
			x := tttest.Random(random, []int{40, 40, 40, 40}, 40)
			whole, divided = append(whole, x), append(divided, x.Stowed(w.Store))
		}
		orthogonal := func(trains []*tt.Train) []*tt.Train {
			return tt.Deal(w, trains, func(w *linalg.Work, _ int, x *tt.Train) *tt.Train { return tt.RightOrthogonal(w, x) })
		}
		want := orthogonal(whole)
		for i, x := range orthogonal(divided) {
			for j, c := range x.Cores() {
				if !slices.Equal(c.Data, want[i].Core(j).Data) {
					t.Errorf("core %d of train %d differs", j, i)
				}
			}
		}
	})
}
