package tttest

import (
	"reflect"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
)

// Shared runs compute alone, and on three processes with one, two and one threads, which must agree in
// every bit. It returns both results, and the first process's operations over those of the run alone.
func Shared[T any](t *testing.T, compute func(w *linalg.Work) T) (alone, together T, share float64) {
	t.Helper()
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

// Stowing gives the Work of a team a store that divides even the smallest trains.
func Stowing(w *linalg.Work) *linalg.Store {
	if w.Team != nil {
		w.Store = linalg.NewStore(w.Team)
		w.Store.Eager = true
	}
	return w.Store
}
