package checkpoint_test

import (
	"os"
	"testing"

	"tsmpi/internal/checkpoint/checkpointtest"
	"tsmpi/job"
	"tsmpi/solver"
	"tsmpi/solver/verify"
)

// The fixtures hold a solver's whole state, so this fails if its layout or a job's fingerprint changes.
func TestStoredSolvesResume(t *testing.T) {
	text, err := os.ReadFile("testdata/resume.toml")
	if err != nil {
		t.Fatal(err)
	}
	for _, method := range []string{"auto", "adam"} {
		j, err := job.Parse(text, "solver.method="+method)
		if err != nil {
			t.Fatal(err)
		}
		file, err := os.ReadFile("testdata/version1-" + method + ".npz")
		if err != nil {
			t.Fatal(err)
		}
		stored, err := checkpointtest.Decode(file)
		if err != nil || !j.Matches(stored.Fingerprint) {
			t.Fatalf("%s: the checkpoint is not this job's (%v)", method, err)
		}
		result, err := solver.Solve(j.Problem, solver.Options{Resume: stored.State})
		if err != nil {
			t.Fatalf("%s: %v", method, err)
		}
		distance, err := verify.Error(result.Solution, verify.Exact(*j.Exact), 0.5)
		if err != nil || result.Status != solver.Converged || result.ResumedFrom == 0 || distance.Error > 2e-3 {
			t.Errorf("%s: %s from update %d, with error %+v (%v)", method, result.Status, result.ResumedFrom, distance, err)
		}
	}
}
