package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"tsmpi/internal/result"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
)

// A launch of many more processes than cores takes most of a minute, so make test leaves it to make test-many.
var many = flag.Int("processes", 0, "run the tests of any processes on this many, under Open MPI")

// eachLayout runs a subtest for each number of processes under each family.
func eachLayout(t *testing.T, test func(alone, launched site)) {
	if *many > 0 {
		s := newSite(t)
		test(s, s.under(mpitest.OpenMPI.Find(t), *many))
		return
	}
	mpitest.UnderBoth(t, func(t *testing.T, l mpitest.Launcher) {
		for _, processes := range []int{1, 2, 3, 7} {
			t.Run(strconv.Itoa(processes), func(t *testing.T) {
				s := newSite(t)
				test(s, s.under(l, processes))
			})
		}
	})
}

// firstUpdate returns the loss of a solve of one update, and Adam's first
// moment, which is then a multiple of the gradient.
func (s site) firstUpdate(out string) (loss float64, gradient []float64) {
	rows := strings.Fields(strings.ReplaceAll(string(s.file(out, result.HistoryFile)), " ", ""))
	loss, err := strconv.ParseFloat(strings.Split(rows[1], ",")[3], 64)
	must(s.T, err)
	gradient = s.checkpoint(out).State.Get("adam.mean")
	if loss == 0 || floats.Norm(gradient, 2) == 0 {
		s.Fatalf("the loss is %v and the gradient %v", loss, gradient)
	}
	return loss, gradient
}

func (s site) sameFirstUpdate(out, reference string) {
	wantLoss, want := s.firstUpdate(reference)
	loss, got := s.firstUpdate(out)
	distance := floats.Distance(got, want, 2) / floats.Norm(want, 2)
	if agree := distance < 1e-12 && math.Abs(loss/wantLoss-1) < 1e-12; !agree {
		s.Errorf("the gradient is off by %g, and the loss is %v for %v", distance, loss, wantLoss)
	}
}

// At rank 24 each of 64 processes has a part of the cubic terms.
func TestLossAndGradientOnAnyProcesses(t *testing.T) {
	eachLayout(t, func(alone, launched site) {
		args := "cubic.toml" + adam(1, 24) + noTolerance
		alone.tsmpi(0, args+" --threads 1 --out alone")
		launched.tsmpi(0, args+" --out launched")
		alone.sameFirstUpdate("launched", "alone")
	})
}

// Adam has two components here, so most layouts have more processes than that.
func TestBothMethodsConvergeOnAnyProcesses(t *testing.T) {
	eachLayout(t, func(_, s site) {
		for out, args := range map[string]string{
			"auto": "decay.toml",
			"adam": "cubic.toml --set domain.modes=3 --set solver.method=adam --set solver.stages=[{rank=2,steps=250,rate=0.3}]",
		} {
			stdout, stderr := s.tsmpi(0, args+" --out "+out)
			if strings.Count(stdout, "converged") != 1 || strings.Count(stderr, "solving") != 1 {
				s.Errorf("not just process 0 has spoken:\n%s%s", stdout, stderr)
			}
			got := s.summary(out)
			if *got.Error > 3*got.Tolerance || got.Processes != s.processes || got.Threads > max(runtime.NumCPU()/s.processes, 1) {
				s.Errorf("%s: error %g, with %+v", out, *got.Error, got)
			}
		}
	})
}

func TestUnequalThreadsAndKernels(t *testing.T) {
	s := newSite(t).under(mpitest.MPICH.Find(t), 2)
	expect(t, 0, s.shell(`[ $PROCESS = 0 ] && exec tsmpi torsion.toml --threads 3 || exec tsmpi torsion.toml --threads 1 --isa generic`))
	if got := s.summary("torsion.out"); got.ISA != "generic" || got.Threads != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyProcessZeroNeedsTheFiles(t *testing.T) {
	s := newSite(t).under(mpitest.MPICH.Find(t), 2)
	elsewhere := t.TempDir()
	for _, flag := range []string{"--quiet", "--resume"} {
		expect(t, 0, s.shell(`[ $PROCESS = 0 ] || cd "$1"; exec tsmpi decay.toml $2`, elsewhere, flag))
	}
	if written, err := os.ReadDir(elsewhere); len(written) > 0 || err != nil {
		t.Errorf("process 1 wrote %v, %v", written, err)
	}
}

func TestOtherCommandsNeverStartMPI(t *testing.T) {
	mpitest.UnderBoth(t, func(t *testing.T, l mpitest.Launcher) {
		for args, once := range map[string]string{"--help": "Usage", "check decay.toml": "chain widths"} {
			stdout, _ := expect(t, 0, newSite(t).under(l, 3).shell("TSMPI_LIBMPI=./missing.so exec tsmpi "+args))
			if strings.Count(stdout, once) != 1 {
				t.Errorf("%s printed:\n%s", args, stdout)
			}
		}
	})
}

func TestAJobThatCannotUseItsProcessesSaysSo(t *testing.T) {
	s := newSite(t).under(mpitest.MPICH.Find(t), 2)
	for dim, idle := range map[string]bool{"1": true, "5": false} {
		_, stderr := s.tsmpi(0, "torsion.toml --set solver.tolerance=1e-2 --force --set domain.dim="+dim)
		if lines := strings.Split(stderr, "\n"); strings.Contains(lines[1], "cannot use more than one") != idle || strings.Contains(stderr, "arithmetic only 1.0 times") == idle {
			t.Errorf("in %s dimensions:\n%s", dim, stderr)
		}
	}
}

func TestBenchUnderALauncher(t *testing.T) {
	stdout, _ := newSite(t).under(mpitest.MPICH.Find(t), 2).tsmpi(0, "bench cubic.toml --json"+adam(1, 4))
	var got struct {
		Processes int
		Stages    []struct{ Rank int }
	}
	must(t, json.Unmarshal([]byte(stdout), &got))
	if fmt.Sprint(got) != "{2 [{4}]}" {
		t.Errorf("got %s", stdout)
	}
}

func TestAnErrorOnAnyProcessEndsThemAll(t *testing.T) {
	mpitest.UnderBoth(t, func(t *testing.T, l mpitest.Launcher) {
		for name, c := range map[string]struct {
			script, message string
			status          int
		}{
			"bad flag":        {"tsmpi decay.toml --nonsense", "--nonsense", 2},
			"bad job":         {"tsmpi decay.toml --set domain.dim=0", "domain.dim", 2},
			"last process":    {"tsmpi decay.toml --threads=$((1 - PROCESS))", "--threads", 2},
			"different jobs":  {"tsmpi decay.toml --set solver.seed=$PROCESS", "share one job", 2},
			"not converged":   {"tsmpi decay.toml --set domain.modes=4 --out short", "stopped short", 3},
			"missing library": {"env TSMPI_LIBMPI=./libmpi.so tsmpi decay.toml", "cannot load", 1},
			"wrong library":   {"env TSMPI_LIBMPI=" + l.Other + " tsmpi decay.toml", "does not match the launcher", 1},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s := newSite(t).under(l, 3)
				_, stderr := expect(t, c.status, s.shell("exec "+c.script))
				oneMessage(t, stderr, c.message)
				if _, err := os.Stat(filepath.Join(s.dir, "decay.out")); err == nil {
					t.Error("a result folder was made")
				}
			})
		}
	})
}

// The race detector runs this one, and sees into the generic kernels only.
func TestThreadsAgreeWithOne(t *testing.T) {
	s := newSite(t)
	args := "cubic.toml --isa generic" + adam(1, 14) + noTolerance
	s.tsmpi(0, args+" --threads 1 --out one")
	s.tsmpi(0, args+" --threads 3 --out three")
	s.sameFirstUpdate("three", "one")
	s.tsmpi(0, "torsion.toml --isa generic --threads 3")
}

var large = flag.Bool("large", false, "run the test of divided trains on a job that takes minutes, and check its memory")

// In the large job the answer and its witness have over 200 MB, which no process may ever hold whole: not to save them, nor to draw them, nor to resume.
func TestDividedTrainsAreSavedAndResumed(t *testing.T) {
	alone, dim := newSite(t), "24"
	if *large {
		dim = "100"
	}
	eight := alone.under(mpitest.OpenMPI.Find(t), 8)
	path, err := filepath.Abs("../../bench/jobs/coupled.toml")
	must(t, err)
	must(t, os.Symlink(path, filepath.Join(alone.dir, "coupled.toml")))
	job := "coupled.toml --set domain.dim=" + dim + " --threads 1 -q --out "
	alone.tsmpi(0, job+"one")
	var solutions [][]byte
	for _, flags := range []string{"", " --resume"} {
		eight.tsmpi(0, job+"eight"+flags)
		if got, one := eight.summary("eight").PeakMemory, alone.summary("one").PeakMemory; *large && 3*got >= one {
			t.Errorf("with the flags %q a process needs %d bytes, and one alone %d", flags, got, one)
		}
		solutions = append(solutions, eight.file("eight", result.SolutionFile))
	}
	if !bytes.Equal(solutions[0], solutions[1]) {
		t.Error("the resumed solve has other bits")
	}
	var fields []solution.Field
	for _, file := range [][]byte{solutions[0], alone.file("one", result.SolutionFile)} {
		s, err := solution.Read(file)
		must(t, err)
		fields = append(fields, s.Field())
	}
	gap, err := solution.Distance(t.Context(), new(linalg.Work), fields[0], fields[1], 1)
	if must(t, err); !(gap.Distance.Over(gap.Norm) < 2e-6) {
		t.Errorf("the solutions differ by %g", gap.Distance.Over(gap.Norm))
	}
}
