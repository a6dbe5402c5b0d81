package solution

import (
	"math/rand/v2"
	"testing"

	"tsmpi/basis"
	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/tt/tttest"
)

// The true error and a deviation come from an expansion, which is larger than the solution.
func TestExpansionOfADividedSolutionIsDivided(t *testing.T) {
	mpitest.Run(3, 1, func(team *mpi.Team) {
		store, space := linalg.NewStore(team), basis.Spectral{Hi: 1, Modes: 5}
		store.Eager = true
		expanded := func(store *linalg.Store) expansion {
			train := tttest.Random(rand.New(rand.NewPCG(1, 0)), []int{1, 5, 5, 5}, 4).Stowed(store)
			s := Of(false, Slab{Spaces: []basis.Space{instant, space, space, space}, Train: train})
			x, err := s.newReducer(t.Context()).expand(member(s.Field()), s.Quantities()[0].Parts[0], region{pins: map[int]float64{0: 0}})
			if err != nil {
				t.Error(err)
			}
			return x
		}
		if whole, x := expanded(nil), expanded(store); !x.train.Divided() || x.norm() != whole.norm() {
			t.Errorf("divided: %v, with the norm %v in place of %v", x.train.Divided(), x.norm(), whole.norm())
		}
	})
}
