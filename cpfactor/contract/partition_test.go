package contract

import (
	"math/rand/v2"
	"testing"

	"tsmpi/cpfactor/operator"
	"tsmpi/simd/linalg"
)

func TestSharesCoverEachPairOnce(t *testing.T) {
	identity := operator.Kronecker([]operator.Term{operator.NewAlgebra(&linalg.Work{}).Identity(0, 0, 3)})
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var p Pairs
		var active []bool
		for g := range 1 + rng.IntN(3) {
			group := Group{Dims: []int{3}, Terms: 1 + rng.IntN(70)}
			group.Frozen = rng.IntN(group.Terms)
			for i := range group.Terms {
				active = append(active, i >= group.Frozen)
			}
			p.Groups = append(p.Groups, group)
			for col := range g + 1 {
				p.Forms = append(p.Forms, NewForm(g, col, identity))
			}
		}
		workers, n := 1+rng.IntN(80), len(active)
		visits := make([]int, n*n)
		for worker := range workers {
			p.Share(worker, workers).eachPair(func(i, j int) { visits[i*n+j]++ })
		}
		for k, got := range visits {
			if want := count(active[k/n] || active[k%n]); got != want {
				t.Fatalf("%d workers on %+v take the pair (%d, %d) %d times", workers, p.Groups, k/n, k%n, got)
			}
		}
	}
}

// eachPair visits the ordered pairs that the tiles stand for.
func (s *Share) eachPair(visit func(i, j int)) {
	for _, b := range s.bands {
		for _, c := range b.columns {
			for _, left := range b.rows[c.first:] {
				for k := range left.place.size() * c.width {
					i, j := left.place.lo+k/c.width, c.batch.place.lo+c.offset+k%c.width
					if visit(i, j); left != c.batch {
						visit(j, i)
					}
				}
			}
		}
	}
}
