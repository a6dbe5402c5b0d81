package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tsmpi/internal/checkpoint"
	"tsmpi/internal/checkpoint/checkpointtest"
	"tsmpi/internal/result"
	"tsmpi/mpi/mpitest"
)

// site is a folder with the jobs of testdata/jobs, and a way to start tsmpi in it.
type site struct {
	*testing.T
	dir      string
	launcher mpitest.Launcher
	// processes is zero for a run without a launcher.
	processes int
}

func newSite(t *testing.T) site {
	s := site{T: t, dir: t.TempDir()}
	must(t, os.CopyFS(s.dir, os.DirFS("testdata/jobs")))
	return s
}

func (s site) under(l mpitest.Launcher, processes int) site {
	s.launcher, s.processes = l, processes
	return s
}

// shell returns the command that runs a script in each process, with the
// process's number in $PROCESS.
func (s site) shell(script string, args ...string) *exec.Cmd {
	program := slices.Concat([]string{"sh", "-c", "PROCESS=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-0}}; " + script, "sh"}, args)
	cmd := exec.CommandContext(s.Context(), program[0], program[1:]...)
	if s.processes > 0 {
		cmd = s.launcher.Command(s.T, s.processes, program...)
	}
	cmd.Dir = s.dir
	return cmd
}

// tsmpi runs the command with arguments that hold no spaces, and checks its exit status.
func (s site) tsmpi(status int, args string) (stdout, stderr string) {
	s.Helper()
	return expect(s.T, status, s.shell(`exec tsmpi "$@"`, strings.Fields(args)...))
}

func (s site) file(out, name string) []byte {
	s.Helper()
	data, err := result.ReadFile(filepath.Join(s.dir, out), name)
	must(s.T, err)
	return data
}

func (s site) summary(out string) (summary result.Summary) {
	s.Helper()
	must(s.T, json.Unmarshal(s.file(out, result.SummaryFile), &summary))
	return summary
}

func (s site) checkpoint(out string) *checkpoint.Checkpoint {
	s.Helper()
	c, err := checkpointtest.Decode(s.file(out, result.CheckpointFile))
	must(s.T, err)
	return c
}

// running is a solve in progress.
type running struct {
	cmd    *exec.Cmd
	stderr *bufio.Reader
	// processes are tsmpi's own, not the launcher's.
	processes []*os.Process
}

// start begins a solve, and returns when its progress has shown a text.
func (s site) start(until, args string) *running {
	s.Helper()
	r := &running{cmd: s.shell(`echo $$ >pid.$PROCESS; exec tsmpi "$@"`, strings.Fields(args)...)}
	pipe, err := r.cmd.StderrPipe()
	must(s.T, err)
	must(s.T, r.cmd.Start())
	r.stderr = bufio.NewReader(pipe)
	for shown := ""; !strings.Contains(shown, until); {
		line, err := r.stderr.ReadString('\n')
		if shown += line; err != nil {
			s.Fatalf("tsmpi %s ended with %v before it showed %q:\n%s", args, r.cmd.Wait(), until, shown)
		}
	}
	for process := range max(s.processes, 1) {
		pid, err := strconv.Atoi(strings.TrimSpace(string(read(s.T, s.dir, fmt.Sprint("pid.", process)))))
		must(s.T, err)
		p, err := os.FindProcess(pid)
		must(s.T, err)
		r.processes = append(r.processes, p)
	}
	return r
}

// wait returns the exit status and the rest of the standard error.
func (r *running) wait() (status int, stderr string) {
	rest, _ := io.ReadAll(r.stderr) // A failure to read shows in the status.
	return exitStatus(r.cmd.Wait()), string(rest)
}

// oneMessage checks that the processes together gave one message, which has a text in it.
func oneMessage(t *testing.T, stderr, text string) {
	t.Helper()
	if strings.Count(stderr, "tsmpi: ") != 1 || !strings.Contains(stderr, text) {
		t.Errorf("want one message about %q, got:\n%s", text, stderr)
	}
}

// adam returns the flags that select Adam, with one stage for each rank.
func adam(steps int, ranks ...int) string {
	var stages []string
	for _, rank := range ranks {
		stages = append(stages, fmt.Sprintf("{rank=%d,steps=%d}", rank, steps))
	}
	return " --set solver.method=adam --set solver.stages=[" + strings.Join(stages, ",") + "]"
}

const noTolerance = " --set solver.tolerance=0"
