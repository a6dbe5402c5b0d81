package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
)

var problems = flag.Int("problems", 6, "the number of generated problems of each family")

// A third of the problems get too few modes or too low a rank. They need not converge, but must not pretend to.
func TestGeneratedProblems(t *testing.T) {
	t.Parallel()
	for name, family := range families {
		for seed := range *problems {
			t.Run(fmt.Sprint(name, "-", seed), func(t *testing.T) {
				t.Parallel()
				var stream uint64
				for _, letter := range name {
					stream = 31*stream + uint64(letter)
				}
				g := generator{rand.New(rand.NewPCG(uint64(seed), stream))}
				text := family(g)
				overrides := []string{fmt.Sprintf("solver.tolerance=1e-%d", 2+g.IntN(7)), fmt.Sprint("solver.seed=", seed)}
				switch seed % 6 {
				case 2:
					solve(t, text, append(overrides, fmt.Sprint("domain.modes=", 5+g.IntN(6)))...).checkHonest(t)
				case 5:
					solve(t, text, append(overrides, fmt.Sprint("solver.max_rank=", 1+g.IntN(3)))...).checkHonest(t)
				default:
					solve(t, text, overrides...).checkConverged(t)
				}
			})
		}
	}
}
