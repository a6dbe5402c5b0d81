package acceptance

import (
	"testing"

	"tsmpi/solver"
	"tsmpi/tools/accuracy/cases"
)

// smaller returns the form of a case that the tests have time for. `make accuracy` runs them all in full.
func smaller(c cases.Case) cases.Case {
	switch c.Job {
	case "poisson", "heat", "wave":
		c.Dim = min(c.Dim, 10)
	case "allen-cahn", "cubic-periodic", "reaction", "torsion":
		c.Dim = min(c.Dim, 4)
	case "fokker-planck":
		c.Target = 2e-2
	case "random-diffusion":
		c.Target = 1e-4
	}
	return c
}

func TestShippedCases(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, c := range cases.All() {
		if c = smaller(c); seen[c.Name()] {
			continue
		}
		seen[c.Name()] = true
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			result, truth, err := c.Run(0, patience)
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%s: error %.2g, estimate %.2g, rank %d, %.2f s", result.Status, truth, result.Estimate, result.Rank, result.Seconds)
			if result.Status != solver.Converged || truth > c.Target {
				t.Errorf("the target of %g is missed. %s", c.Target, result.Advice)
			}
		})
	}
}
