package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts the test binary on the PATH as tsmpi.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tsmpi": main}) }

func TestScripts(t *testing.T) {
	shipped, err := filepath.Abs("../../jobs")
	must(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": expectStatus, "within": expectWithin,
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("JOBS", shipped)
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/jobs"))
		},
	})
}

// expectStatus is the script command "status N program args...".
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	if got := exitStatus(ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// expectWithin is the script command "within FILE KEY LEAST MOST", for a number
// in a JSON file. A key such as stages.0.rank descends into it.
func expectWithin(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	for key := range strings.SplitSeq(args[1], ".") {
		if i, err := strconv.Atoi(key); err == nil {
			value = value.([]any)[i]
		} else {
			value = value.(map[string]any)[key]
		}
	}
	var bounds [2]float64
	ts.Check(json.Unmarshal([]byte("["+args[2]+","+args[3]+"]"), &bounds))
	if x, ok := value.(float64); !ok || x < bounds[0] || x > bounds[1] {
		ts.Fatalf("%s is %v, want it within %v", args[1], value, bounds)
	}
}

// exitStatus is -1 for a program that was killed or did not start.
func exitStatus(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := err.(interface{ ExitCode() int }); ok {
		return exit.ExitCode()
	}
	return -1
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

// expect runs a command, checks its exit status, and returns what it printed.
func expect(t *testing.T, status int, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); exitStatus(err) != status {
		t.Fatalf("%v: got %v, want exit status %d\n%s%s", cmd.Args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}
