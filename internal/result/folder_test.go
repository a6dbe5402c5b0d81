package result

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tsmpi/basis"
	"tsmpi/job"
	"tsmpi/simd/linalg"
	"tsmpi/solver"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
	"tsmpi/tt"
)

// attempt is a job, its flags, and how its solve ends. With no status it is killed.
type attempt struct {
	problem             string
	method              problem.Method
	tolerance, estimate float64
	status              solver.Status
	seconds             float64
	resume, force       bool
}

func (a attempt) run(t *testing.T, dir string) (saved bool, err error) {
	t.Helper()
	f, j, err := a.open(dir)
	if err != nil {
		return false, err
	}
	defer f.Close()
	must(t, f.SaveCheckpoint(state.Arrays{"estimate": {linalg.Keep([]float64{a.estimate})}}, a.seconds))
	if a.status == "" {
		return false, nil
	}
	modes := []int{1, 3}
	u := solution.Of(false, solution.Slab{Spaces: []basis.Space{basis.Spectral{Hi: 1, Modes: 1}, basis.Spectral{Hi: 1, Modes: 3}}, Train: tt.Zero(modes)})
	return f.Save(&Run{Job: j, Result: &solver.Result{Solution: u, Status: a.status, Estimate: a.estimate}})
}

func (a attempt) open(dir string) (*Folder, *job.Job, error) {
	j, err := job.Parse([]byte("domain = {dim = 1, interval = [0, 1], basis = 'legendre'}\nequation.pde = 'u = 1'"))
	if err != nil {
		return nil, nil, err
	}
	j.Fingerprint, j.Text = "problem "+a.problem, fmt.Append(nil, a.problem, a.method, a.tolerance)
	j.Problem.Settings = problem.Settings{Method: a.method, Tolerance: a.tolerance}
	f, err := Open(dir, j, Options{Resume: a.resume, Force: a.force, Note: func(string, ...any) {}})
	return f, j, err
}

var (
	accurate = attempt{tolerance: 1e-8, estimate: 1e-9, status: solver.Converged, seconds: 3600}
	loose    = attempt{tolerance: 1e-3, estimate: 1e-4, status: solver.Converged}
	stalled  = attempt{tolerance: 1e-12, estimate: 1e-5, status: solver.NotConverged}
	stopped  = attempt{tolerance: 1e-8, estimate: 1e-2, status: solver.Interrupted, seconds: 3600}
	killed   = attempt{tolerance: 1e-8, estimate: 1e-3, seconds: 3600}
	other    = attempt{problem: "other", tolerance: 1e-8, estimate: 1e-9, status: solver.Converged}
)

func (a attempt) forced() attempt  { a.force = true; return a }
func (a attempt) resumed() attempt { a.resume = true; return a }

func TestWhatMayBeReplaced(t *testing.T) {
	const (
		replaced = "replaced"
		kept     = "kept"
	)
	brief, unlucky, adam := stopped, stalled, accurate
	brief.seconds, unlucky.estimate, adam.method = 5, 1e-2, problem.Adam
	short := attempt{tolerance: 1e-8, estimate: 1.5e-9, status: solver.NotConverged}
	for name, c := range map[string]struct {
		attempts []attempt
		// want is replaced, kept or a part of the last attempt's error.
		want    string
		refusal bool
	}{
		"the same job":               {[]attempt{accurate, accurate}, replaced, false},
		"the same job, doing worse":  {[]attempt{stalled, unlucky}, kept, false},
		"the same job, doing better": {[]attempt{unlucky, stalled}, replaced, false},
		"worse, but forced":          {[]attempt{stalled, unlucky.forced()}, replaced, false},
		"the same job, just short":   {[]attempt{accurate, short}, kept, false},
		"another, just short":        {[]attempt{adam, short}, "more accurate", false},
		"a tighter tolerance":        {[]attempt{loose, accurate}, replaced, false},
		"another method":             {[]attempt{accurate, adam}, replaced, false},
		"a looser tolerance":         {[]attempt{accurate, loose}, "more accurate", true},
		"a looser tolerance, forced": {[]attempt{accurate, loose.forced()}, replaced, false},
		"a stall":                    {[]attempt{accurate, stalled}, "more accurate", false},
		"a stall, then forced":       {[]attempt{accurate, stalled, stalled.resumed().forced()}, replaced, false},
		"a stall that gains":         {[]attempt{loose, stalled}, replaced, false},
		"another problem":            {[]attempt{accurate, other}, "different problem", true},
		"another problem, forced":    {[]attempt{accurate, other.forced()}, replaced, false},
		"another's checkpoint":       {[]attempt{killed, other}, "different problem", true},
		"an interrupted rerun":       {[]attempt{accurate, stopped}, kept, false},
		"an interrupted forced run":  {[]attempt{other, stopped.forced()}, kept, false},
		"interrupted twice":          {[]attempt{stopped, stopped.resumed()}, replaced, false},
		"restart of a long run":      {[]attempt{stopped, accurate}, "--resume", true},
		"restart of a killed rerun":  {[]attempt{loose, killed, accurate}, "--resume", true},
		"restart, forced":            {[]attempt{killed, accurate.forced()}, replaced, false},
		"restart of a brief run":     {[]attempt{brief, accurate}, replaced, false},
		"resume":                     {[]attempt{killed, accurate.resumed()}, replaced, false},
		"resume, but looser":         {[]attempt{accurate, loose.resumed()}, "more accurate", true},
		"resume of nothing":          {[]attempt{accurate.resumed()}, "no checkpoint", true},
		"resume of another problem":  {[]attempt{killed, other.resumed().forced()}, "different problem", true},
		"resume of another method":   {[]attempt{killed, adam.resumed()}, "solver.method", true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "out")
			var before map[string]string
			var saved bool
			var err error
			for _, a := range c.attempts {
				before = snapshot(t, dir)
				saved, err = a.run(t, dir)
			}
			got := map[bool]string{true: replaced, false: kept}[saved]
			if err != nil {
				got = err.Error()
			}
			if _, refusal := errors.AsType[*Refusal](err); !strings.Contains(got, c.want) || refusal != c.refusal {
				t.Fatalf("got %q (refusal: %v), want %q", got, refusal, c.want)
			}
			after := snapshot(t, dir)
			if saved {
				last := c.attempts[len(c.attempts)-1]
				if s := parseSummary([]byte(after[SummaryFile])); s.Estimate != last.estimate || len(after) != 1+len(resultFiles) {
					t.Errorf("%d files, with the summary %+v", len(after), s)
				}
				return
			}
			if last := c.attempts[len(c.attempts)-1]; !c.refusal && (err != nil || last.status == solver.Interrupted) {
				before[CheckpointFile] = after[CheckpointFile]
			}
			if !maps.Equal(before, after) {
				t.Error("the folder has changed")
			}
		})
	}
}

func TestFilesThatAreNotOursSurvive(t *testing.T) {
	for name, kept := range map[string]string{
		"notes.txt": "notes.txt", JobFile: JobFile + ".bak", SummaryFile: SummaryFile + ".bak", CheckpointFile: CheckpointFile + ".bak",
	} {
		const mine = `{"status": "mine"}`
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(mine), 0o666))
		_, err := accurate.run(t, dir)
		if _, refusal := errors.AsType[*Refusal](err); !refusal || !maps.Equal(snapshot(t, dir), map[string]string{name: mine}) {
			t.Errorf("%s: got %v", name, err)
		}
		for range 2 {
			if saved, err := accurate.forced().run(t, dir); !saved || snapshot(t, dir)[kept] != mine {
				t.Errorf("%s: forced, got %v and %v", name, saved, err)
			}
		}
	}
}

func TestDiscardCheckpoint(t *testing.T) {
	dir := t.TempDir()
	for range 2 { // In an empty folder, and then beside a result.
		before := snapshot(t, dir)
		f, _, err := accurate.open(dir)
		must(t, err)
		must(t, f.SaveCheckpoint(state.Arrays{"bad": {linalg.Keep([]float64{1})}}, 1))
		must(t, f.DiscardCheckpoint())
		f.Close()
		if !maps.Equal(before, snapshot(t, dir)) {
			t.Error("the folder has changed")
		}
		_, err = accurate.run(t, dir)
		must(t, err)
	}
}
