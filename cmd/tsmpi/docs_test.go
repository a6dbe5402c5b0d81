package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"tsmpi/jobs"
	"tsmpi/mpi/mpitest"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	// A block of TOML is a job if its first line names the file.
	jobName = regexp.MustCompile(`^# ([\w-]+\.toml)`)
	// A command that is meant to fail says so in a comment.
	statedStatus = regexp.MustCompile(`#.*exit status (\d)`)
	launch       = regexp.MustCompile(`^mpirun -n (\d+) (.*)`)
	// These set up the machine, which a test must not.
	notRun = regexp.MustCompile(`^(#|$|sudo |sbatch |git clone |cd tsmpi$)`)
)

// TestDocumentedCommands runs the sh blocks of each page in order, in one folder
// beside a copy of jobs/. Targets of make are only looked up: CI runs them.
func TestDocumentedCommands(t *testing.T) {
	root, err := filepath.Abs("../..")
	must(t, err)
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/commands.md", "docs/cluster.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(filepath.Join(dir, "jobs"), os.DirFS(filepath.Join(root, "jobs"))))
			commands := 0
			for _, block := range fencedBlock.FindAllStringSubmatch(string(read(t, root, page)), -1) {
				language, text := block[1], block[2]
				if name := jobName.FindStringSubmatch(text); language == "toml" && name != nil {
					must(t, os.WriteFile(filepath.Join(dir, name[1]), []byte(text), 0o666))
				}
				for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", ""), "\n") {
					if language == "sh" && !notRun.MatchString(line) {
						commands++
						t.Run(strconv.Itoa(commands), func(t *testing.T) { runDocumented(t, root, dir, line) })
					}
				}
			}
			if commands == 0 {
				t.Error("the page shows no command")
			}
		})
	}
}

func runDocumented(t *testing.T, root, dir, line string) {
	line = strings.NewReplacer("go run ./cmd/tsmpi", "tsmpi", "./tsmpi ", "tsmpi ").Replace(line)
	cmd := exec.Command("bash", "-o", "pipefail", "-c", `make() { command make -n -C "$0" "$@"; }; `+line, root)
	if parts := launch.FindStringSubmatch(line); parts != nil {
		processes, _ := strconv.Atoi(parts[1])
		cmd = mpitest.OpenMPI.Find(t).Command(t, min(processes, 3), "bash", "-c", "exec "+parts[2])
	}
	cmd.Dir = dir
	status := 0
	if stated := statedStatus.FindStringSubmatch(line); stated != nil {
		status, _ = strconv.Atoi(stated[1])
	}
	expect(t, status, cmd)
}

func TestShippedJobsPassCheck(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, j := range jobs.All() {
		for _, args := range [][]string{{"init", j.Name}, {"check", j.Name + ".toml"}} {
			cmd := exec.Command("tsmpi", args...)
			cmd.Dir = dir
			expect(t, 0, cmd)
		}
	}
}
