package command

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"tsmpi/internal/limits"
	"tsmpi/internal/progress"
	"tsmpi/internal/result"
	"tsmpi/job"
	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/solver"
	"tsmpi/solver/state"
	"tsmpi/solver/verify"
)

// SolveOptions are the arguments of Solve.
type SolveOptions struct {
	Source  Source
	Machine Machine
	// Out is the result folder. Empty stands for NAME.out.
	Out                  string
	Resume, Force, Quiet bool
	Requests             *Requests
}

// solve is one run of the solver. Only process 0 has its folder and display.
type solve struct {
	*Session
	SolveOptions
	memory  limits.Memory
	poll    func() solver.Request
	job     *job.Job
	store   *linalg.Store
	folder  *result.Folder
	display *progress.Display
	// began is when the solve would have begun, had it never been interrupted.
	began time.Time
}

// Solve solves a job, or each of a sweep, and saves the result.
func (s *Session) Solve(options SolveOptions) error {
	if err := s.start(options.Machine); err != nil {
		return err
	}
	file, err := s.open(options.Source)
	if err != nil {
		return err
	}
	if options.Out == "" {
		options.Out = options.Source.name() + ".out"
	}
	memory := limits.MemoryEach(s.team.Neighbours())
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(collectedShare*memory.Bytes)))
	limits.BoundGarbage()
	v := &solve{Session: s, SolveOptions: options, memory: memory, poll: options.Requests.poller()}
	if len(file.Swept) > 0 {
		return solveSweep(v, file)
	}
	return v.solveCase(file, 0)
}

// collectedShare is the share of a process's memory at which garbage is collected however
// little there is. The runtime's guide advises leaving a tenth for what it does not see.
const collectedShare = 0.9

// solveCase solves one of a file's jobs into the folder Out.
func (v *solve) solveCase(file *job.File, index int) (err error) {
	s := v.Session
	v.display = progress.New(io.Discard)
	v.job, err = file.Case(index)
	if err := s.agree(v.Source.blame(err)); err != nil {
		return err
	}
	v.store = linalg.NewStore(s.team)
	if err := s.lead(func() (err error) {
		v.folder, err = result.Open(v.Out, v.job, result.Options{Resume: v.Resume, Force: v.Force, Note: v.note})
		return err
	}); err != nil {
		return err
	}
	if s.leads() {
		defer v.folder.Close()
	}
	res, err := v.run()
	if err = s.agree(v.Source.blame(err)); statusOf(err) == statusUsage {
		return errors.Join(err, s.lead(v.folder.DiscardCheckpoint))
	} else if err != nil {
		return err
	}
	run := &result.Run{
		Name: v.Source.name(), Job: v.job, Result: res,
		ISA: simd.Active().String(), Version: v.version, Processes: v.team.Processes(), Threads: v.team.Threads(),
	}
	divided := res.Solution.Divided()
	if divided {
		v.compare(run)
		run.Draw()
	}
	traffic := s.team.Traffic()
	most := []float64{limits.PeakMemory(), float64(traffic.Messages), float64(traffic.Bytes)}
	s.team.Max(most)
	run.Use = result.Use{PeakMemory: int64(most[0]), Messages: int64(most[1]), MessageBytes: int64(most[2])}
	v.store.Lead(func() {
		if !divided {
			v.compare(run)
		}
		err = v.save(run)
	})
	runtime.KeepAlive(res) // Process 0 fetches the others' shares of it.
	return s.agree(err)
}

// run calls the solver, from the checkpoint if that was asked for.
func (v *solve) run() (*solver.Result, error) {
	options := solver.Options{Team: v.team, Store: v.store, Poll: v.poll, Checkpoint: v.checkpoint, MemoryLimit: uint64(v.memory.Bytes)}
	v.began = time.Now()
	if v.Resume {
		var err error
		if options.Resume, err = v.resume(); err != nil {
			return nil, err
		}
	}
	if v.leads() && !v.Quiet {
		fmt.Fprintf(v.stderr, "solving %s in %s by %s, on %s\n", v.Source.name(),
			count(v.job.Problem.Dim(), "dimension", "dimensions"), v.job.Problem.Settings.Method, v.layout())
	}
	if why := solver.Alone(v.job.Problem); why != "" && v.leads() && v.team.Processes() > 1 {
		fmt.Fprintf(v.stderr, "note: this job cannot use more than one of its %d processes, since %s; a [sweep] of many cases would use them all\n",
			v.team.Processes(), why)
	}
	if v.leads() && !v.Quiet {
		v.display = progress.New(v.stderr)
		defer v.display.Close()
		options.Progress = v.display.Show
	}
	return solver.Solve(v.job.Problem, options)
}

func (v *solve) checkpoint(arrays state.Arrays) error {
	return v.folder.SaveCheckpoint(arrays, time.Since(v.began).Seconds())
}

// note tells the user something that --quiet does not hide.
func (v *solve) note(format string, args ...any) {
	v.display.Clear()
	fmt.Fprintf(v.stderr, "tsmpi: "+format+"\n", args...)
}

// compare sets a run's true error, if the job has an exact solution.
func (v *solve) compare(run *result.Run) {
	res, exacts := run.Result, make([]*verify.Exact, len(v.job.Exacts))
	for k, exact := range v.job.Exacts {
		exacts[k] = (*verify.Exact)(exact)
	}
	if slices.ContainsFunc(exacts, func(e *verify.Exact) bool { return e != nil }) {
		if distance, err := verify.Largest(res.Solution, exacts, res.Solution.End()); err == nil {
			run.Distance = &distance
		} else if v.leads() {
			v.note("no true error is reported: equation.exact: %v", err)
		}
	}
}

// save writes and prints the result, and returns the solve's verdict as an error.
func (v *solve) save(run *result.Run) error {
	res := run.Result
	saved, err := v.folder.Save(run)
	if err != nil {
		return err
	}
	where := v.Out
	if !saved {
		where = "no new result; the earlier one in " + v.Out + " stays"
	}
	if _, err := io.WriteString(v.stdout, describe(run, where)); err != nil {
		return err
	}
	// A gain below the square root of their number wastes most of the processes. A solve that stopped short had not reached its ranks.
	if all := v.team.Processes(); !v.Quiet && res.Status == solver.Converged && res.Gain > 0 && all > 1 && res.Gain < math.Sqrt(float64(all)) && solver.Alone(v.job.Problem) == "" {
		v.note("the %d processes shortened the arithmetic only %.1f times, since at rank %d there is little to divide; "+
			"fewer would do, or a [sweep] of many cases", all, res.Gain, res.Rank)
	}
	if res.Limit == "memory" {
		v.note("the limit on memory comes from %s", v.memory.Source)
	}
	switch res.Status {
	case solver.NotConverged:
		return &exitError{statusNotConverged, errors.New("stopped short of the tolerance: " + res.Advice)}
	case solver.Interrupted:
		return &exitError{statusInterrupted, errors.New("interrupted; the checkpoint is saved, and --resume continues from it")}
	}
	return nil
}

// layout says what the session computes on.
func (s *Session) layout() string {
	return fmt.Sprintf("%s, %s, %s kernels", count(s.team.Processes(), "process", "processes"),
		count(s.team.Workers(), "thread", "threads in all"), simd.Active())
}
