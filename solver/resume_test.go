package solver_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"weak"

	"tsmpi/job"
	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/solver"
	"tsmpi/solver/problem"
	"tsmpi/solver/state"
)

// reaction takes several slabs and Newton steps.
const reaction = `
domain = {dim = 2, interval = [0, "2*pi"], basis = "fourier"}
time = {end = 2, initial = "1 + cos(x[1])*sin(x[2])/2"}
equation = {pde = "dt(u) = lap(u) - 6*u - u^2"}
solver = {tolerance = 1e-5}
`

var methods = map[string][]string{"auto": nil, "adam": {"solver.method=adam", "solver.stages=[{rank = 2, steps = 300}, {rank = 1, steps = 300}]"}}

func parse(t *testing.T, overrides ...string) *problem.Problem {
	t.Helper()
	j, err := job.Parse([]byte(reaction), overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return j.Problem
}

// solveFor solves until the given poll, or to the end if that is zero, and returns the last checkpoint too.
func solveFor(t *testing.T, p *problem.Problem, polls int, resume state.Arrays) (result *solver.Result, saved state.Arrays) {
	t.Helper()
	result, err := solver.Solve(p, solver.Options{
		Resume: resume,
		Poll: func() solver.Request {
			if polls--; polls == 0 {
				return solver.Stop
			}
			return solver.Continue
		},
		Checkpoint: func(a state.Arrays) error { saved = a; return nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return result, saved
}

func file(t *testing.T, result *solver.Result) []byte {
	t.Helper()
	var written bytes.Buffer
	if err := result.Solution.Write(&written); err != nil {
		t.Fatal(err)
	}
	return written.Bytes()
}

func TestStoppingAgainAndAgainChangesNoBit(t *testing.T) {
	for name, overrides := range methods {
		p := parse(t, overrides...)
		want, _ := solveFor(t, p, 0, nil)
		got, saved := solveFor(t, p, 1, nil)
		stops := 0
		for ; got.Status == solver.Interrupted; stops++ {
			got, saved = solveFor(t, p, 2+stops, saved)
		}
		if stops < 3 || got.ResumedFrom == 0 || got.Updates != want.Updates || got.Estimate != want.Estimate || !bytes.Equal(file(t, got), file(t, want)) {
			t.Errorf("%s, after %d stops: update %d of %d, estimate %g for %g", name, stops, got.Updates, want.Updates, got.Estimate, want.Estimate)
		}
	}
}

func TestLawsThatFollowTheOutputsResumeToTheSameBits(t *testing.T) {
	j, err := job.Parse([]byte(`
domain = {dim = 4, distribution = "normal(0, 1)"}
time = {end = 1, terminal = "log(8 + sum(i, x[i]^2))"}
equation = {pde = "dt(u) + lap(u)/2 = u^2/4"}
output = {now = "at(u, 0)", later = "at(at(u, t = 0.5), 0.2)"}
solver = {tolerance = 1e-4}`))
	if err != nil {
		t.Fatal(err)
	}
	want, _ := solveFor(t, j.Problem, 0, nil)
	got, saved := solveFor(t, j.Problem, 1, nil)
	stops := 0
	for ; got.Status == solver.Interrupted; stops++ {
		got, saved = solveFor(t, j.Problem, 2+stops*stops*stops, saved)
	}
	if stops < 3 || got.ResumedFrom == 0 || got.Status != solver.Converged || !bytes.Equal(file(t, got), file(t, want)) {
		t.Errorf("after %d stops the solve is %s with the estimate %g, not %g", stops, got.Status, got.Estimate, want.Estimate)
	}
}

func TestSystemsResumeToTheSameBits(t *testing.T) {
	const walls = `domain = {dim = 2, interval = [0, 1], basis = "legendre", boundary = ["u = 0", "v = 0"]}` + "\nsolver.tolerance = 1e-4\n" + `equation.unknowns = ["u", "v"]` + "\n"
	for name, text := range map[string]string{
		"nonlinear diffusion": `equation.pde = ["dt(u) = lap(u + u^3) + v", "dt(v) = lap(v) - 1e-6*u"]
			time = {end = 0.01, initial = {u = "prod(i, sin(pi*x[i])^3)/2", v = 0}}`,
		"complex values": `equation.pde = ["-lap(u) + I*v = 1", "-lap(v) + u = x[1]"]`,
		"eigenvalues": `equation.pde = ["-lap(u) + x[1]*v = E*u", "-lap(v) + x[1]*u = E*v"]
			eigen = {value = "E", count = 2}`,
	} {
		j, err := job.Parse([]byte(walls + text))
		if err != nil {
			t.Fatal(err)
		}
		want, _ := solveFor(t, j.Problem, 0, nil)
		got, saved := solveFor(t, j.Problem, 1, nil)
		for polls := 2; got.Status == solver.Interrupted; polls *= 2 {
			got, saved = solveFor(t, j.Problem, polls, saved)
		}
		if got.Status != solver.Converged || got.ResumedFrom == 0 || !bytes.Equal(file(t, got), file(t, want)) {
			t.Errorf("%s: %s from update %d, with an estimate of %g for %g", name, got.Status, got.ResumedFrom, got.Estimate, want.Estimate)
		}
	}
}

func TestResumesToATighterTolerance(t *testing.T) {
	first, saved := solveFor(t, parse(t, "solver.tolerance=1e-3"), 0, nil)
	second, _ := solveFor(t, parse(t, "solver.tolerance=1e-8"), 0, saved)
	if first.Estimate < 1e-8 || second.Status != solver.Converged || second.Estimate > 1e-8 || second.ResumedFrom == 0 {
		t.Errorf("from %g to %g: %s, from update %d", first.Estimate, second.Estimate, second.Status, second.ResumedFrom)
	}
}

func TestAdamKeepsItsModesUnderATighterTolerance(t *testing.T) {
	at := func(tolerance string) *problem.Problem {
		return parse(t, slices.Concat(methods["adam"], []string{"time.end=0.01", "time.initial=exp(2*sin(2*x[1]))/9", "equation.pde=dt(u) = lap(u)", tolerance})...)
	}
	modes := func(r *solver.Result) int { return r.Solution.Field()[0].Spaces[1].Size() }
	first, saved := solveFor(t, at("solver.tolerance=1e-4"), 3, nil)
	fresh, _ := solveFor(t, at("solver.tolerance=1e-8"), 1, nil)
	resumed, _ := solveFor(t, at("solver.tolerance=1e-8"), 0, saved)
	if modes(fresh) <= modes(first) || modes(resumed) != modes(first) || resumed.ResumedFrom == 0 {
		t.Errorf("%d modes at first, %d afresh, and %d resumed from update %d", modes(first), modes(fresh), modes(resumed), resumed.ResumedFrom)
	}
}

func TestAStateThatIsCutShortIsRefused(t *testing.T) {
	p, random := parse(t), rand.New(rand.NewPCG(0, 0))
	_, saved := solveFor(t, p, 0, nil)
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		whole := saved.Get(name)
		if len(whole) == 0 {
			continue
		}
		damaged := maps.Clone(saved)
		damaged.Set(name, whole[:random.IntN(len(whole))]...)
		if _, err := solver.Solve(p, solver.Options{Resume: damaged}); !errors.Is(err, state.ErrDamaged) {
			t.Errorf("with %d of the %d numbers of %s: %v", damaged[name].Len(), len(whole), name, err)
		}
	}
}

func TestAFailedCheckpointEndsTheSolve(t *testing.T) {
	full := errors.New("the disk is full")
	_, err := solver.Solve(parse(t), solver.Options{Poll: func() solver.Request { return solver.Save }, Checkpoint: func(state.Arrays) error { return full }})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

// The job is large enough for its products to be divided among processes.
func TestThreadsAndProcessesShareANonlinearSolve(t *testing.T) {
	p := parse(t, "domain.dim=4", "time.end=0.2", "time.initial=prod(i, 1 + cos(x[i])/2)", "solver.tolerance=1e-7")
	alone, _ := solveFor(t, p, 0, nil)
	want, _ := alone.Solution.Stats(0.2, nil)
	for processes, threads := range map[int]int{1: 3, 3: 1} {
		results := make([]*solver.Result, processes)
		mpitest.Run(processes, threads, func(team *mpi.Team) {
			results[team.Process()], _ = solver.Solve(p, solver.Options{Team: team})
		})
		for _, shared := range results {
			if shared == nil || shared.Status != solver.Converged || !bytes.Equal(file(t, shared), file(t, results[0])) {
				t.Fatalf("%d processes do not converge to the same bits", processes)
			}
		}
		got, _ := results[0].Solution.Stats(0.2, nil)
		if ratio := got.RMS.Over(want.RMS); ratio < 1-2e-7 || ratio > 1+2e-7 {
			t.Errorf("%d processes of %d threads give %g times the norm", processes, threads, ratio)
		}
	}
}

func TestResumingLetsGoOfTheCheckpoint(t *testing.T) {
	p := parse(t)
	var marker weak.Pointer[float64]
	marked := func() state.Arrays {
		_, saved := solveFor(t, p, 3, nil)
		values := make([]float64, 100)
		marker = weak.Make(&values[0])
		saved.Set("marker", values...)
		return saved
	}
	_, err := solver.Solve(p, solver.Options{Resume: marked(), Poll: func() solver.Request {
		if runtime.GC(); marker.Value() != nil {
			t.Error("the solve keeps the arrays that it resumed from")
		}
		return solver.Stop
	}})
	if err != nil {
		t.Fatal(err)
	}
}
