package job_test

import (
	"os"
	"path/filepath"
	"testing"
	"tsmpi/job"
)

func TestShipped(t *testing.T) {
	a, _ := filepath.Glob("../jobs/*.toml")
	b, _ := filepath.Glob("../jobs/*/*.toml")
	for _, f := range append(a, b...) {
		text, _ := os.ReadFile(f)
		j, err := job.Parse(text)
		if err != nil {
			t.Error(f, err)
			continue
		}
		t.Log(f, "\n"+j.Describe())
	}
}
