package solver_test

import (
	"testing"

	"tsmpi/solver"
)

// The data is the same in both jobs, but the second solution makes five turns.
func TestAdamsModesInTimeFollowTheSolution(t *testing.T) {
	for pde, want := range map[string][2]int{"dt(u) = dx(u, 1)/10": {9, 9}, "dt(u) = 16*dx(u, 1)": {24, 45}} {
		size, err := solver.Check(parse(t, "solver.method=adam", "equation.pde="+pde))
		if err != nil || size.Modes[0] < want[0] || size.Modes[0] > want[1] {
			t.Errorf("%s: modes %v, want %d to %d in time (%v)", pde, size.Modes, want[0], want[1], err)
		}
	}
}
