package linalg

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
)

// stowMany stows more arrays than a store remembers.
func stowMany(s *Store) (arrays [][]float64, kept []Kept) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 3 * len(s.recent) {
		arrays = append(arrays, random(rng, 1, leastStowed+101*i).Data)
		kept = append(kept, s.Stow(slices.Clone(arrays[i]), 1))
	}
	return arrays, kept
}

func TestStowedArraysAreDividedAndComeBack(t *testing.T) {
	mpitest.Run(3, 1, func(team *mpi.Team) {
		arrays, kept := stowMany(NewStore(team))
		for _, i := range []int{0, 4, 0, 8, 1, 2, 3, 4, 0} {
			if own := len(kept[i].share.data); own > len(arrays[i])/3+1 {
				t.Errorf("a process of three keeps %d of %d entries", own, len(arrays[i]))
			}
			if !slices.Equal(kept[i].Fetch(), arrays[i]) {
				t.Errorf("array %d has changed", i)
			}
		}
	})
}

func TestProcessZeroFetchesAloneWhileItLeads(t *testing.T) {
	mpitest.Run(3, 1, func(team *mpi.Team) {
		s := NewStore(team)
		arrays, kept := stowMany(s)
		led := false
		s.Lead(func() {
			led = true
			runtime.GC()
			for i, k := range slices.Backward(kept) {
				if !slices.Equal(k.Fetch(), arrays[i]) || s.Stow(arrays[i], 1).Store() != nil {
					t.Errorf("array %d has changed, or one process has stowed it", i)
				}
			}
		})
		if led != (team.Process() == 0) || !slices.Equal(kept[0].Fetch(), arrays[0]) {
			t.Errorf("process %d: led is %v, or the processes are out of step", team.Process(), led)
		}
	})
}

func TestAFetchOutOfStepPanics(t *testing.T) {
	for name, fetch := range map[string]func(w *Work, kept []Kept){
		"different arrays": func(w *Work, kept []Kept) { kept[w.Team.Process()].Fetch() },
		"within a part":    func(w *Work, kept []Kept) { w.Undivided(1).Each(func(*Work, int, int) { kept[0].Fetch() }) },
	} {
		mpitest.Run(2, 1, func(team *mpi.Team) {
			defer func() {
				if recover() == nil {
					t.Errorf("%s: no panic", name)
				}
			}()
			w := &Work{Team: team, Store: NewStore(team)}
			_, kept := stowMany(w.Store)
			fetch(w, kept)
		})
	}
}
