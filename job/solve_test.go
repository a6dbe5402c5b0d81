package job_test

import (
	"math"
	"testing"

	"tsmpi/job"
	"tsmpi/solver"
)

// Many faces share one chain for dn(g), which the solver must read only on the faces.
func TestRobinDataOnManyFacesSolves(t *testing.T) {
	j, err := job.Parse([]byte(`
		params.g = "prod(i, 1 + x[i]^3/10)"
		domain = {dim = 100, interval = [0, 1], basis = "legendre", boundary = "dn(u) + u = dn(g) + g"}
		equation.pde = "lap(u) = lap(g)"`))
	if err != nil {
		t.Fatal(err)
	}
	result, err := solver.Solve(j.Problem, solver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	stats, err := result.Solution.Stats(0, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := stats.Mean.Float(), math.Pow(1.025, 100); result.Status != solver.Converged || math.Abs(got/want-1) > 1e-6 {
		t.Errorf("%s with the mean %v, want %v", result.Status, got, want)
	}
}
