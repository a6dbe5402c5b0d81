package solver_test

import (
	"strings"
	"testing"

	"tsmpi/solver"
)

func TestAnOverflowIsBlamedOnTheRate(t *testing.T) {
	result, _ := solveFor(t, parse(t, "solver.method=adam", "solver.stages=[{rank = 2, steps = 300, rate = 1e200}]"), 0, nil)
	if result.Status != solver.NotConverged || result.Updates == 300 || !strings.Contains(result.Advice, "lower the rate") {
		t.Errorf("%s after %d updates: %s", result.Status, result.Updates, result.Advice)
	}
}
