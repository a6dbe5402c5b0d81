package command

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"tsmpi/internal/checkpoint"
	"tsmpi/internal/progress"
	"tsmpi/internal/result"
	"tsmpi/job"
	"tsmpi/simd"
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
	job     *job.Job
	folder  *result.Folder
	display *progress.Display
	// began is when the solve would have begun, had it never been interrupted.
	began time.Time
}

// Solve solves a job and saves its result.
func (s *Session) Solve(options SolveOptions) error {
	if err := s.start(options.Machine); err != nil {
		return err
	}
	j, err := s.load(options.Source)
	if err != nil {
		return err
	}
	if options.Out == "" {
		options.Out = options.Source.name() + ".out"
	}
	v := &solve{Session: s, SolveOptions: options, job: j, display: progress.New(io.Discard)}
	var resume []byte
	if err := s.lead(func() (err error) {
		v.folder, err = result.Open(v.Out, j, result.Options{Resume: v.Resume, Force: v.Force, Note: v.note})
		if err == nil {
			resume = v.folder.Checkpoint()
		}
		return err
	}); err != nil {
		return err
	}
	if s.leads() {
		defer v.folder.Close()
	}
	res, err := v.run(s.team.Broadcast(resume))
	if err = s.agree(options.Source.blame(err)); statusOf(err) == statusUsage {
		return errors.Join(err, s.lead(v.folder.DiscardCheckpoint))
	} else if err != nil {
		return err
	}
	return s.lead(func() error { return v.save(res) })
}

// run calls the solver, from a checkpoint file if there is one.
func (v *solve) run(resume []byte) (*solver.Result, error) {
	options := solver.Options{Team: v.team, Poll: v.Requests.poll, Checkpoint: v.checkpoint}
	v.began = time.Now()
	if len(resume) > 0 {
		c, err := checkpoint.Decode(resume)
		if err != nil {
			return nil, err
		}
		options.Resume = c.State
		v.began = v.began.Add(-time.Duration(c.Seconds * float64(time.Second)))
	}
	if v.leads() && !v.Quiet {
		fmt.Fprintf(v.stderr, "solving %s in %s by %s, on %s\n", v.Source.name(),
			count(v.job.Problem.Dim(), "dimension", "dimensions"), v.job.Problem.Settings.Method, v.layout())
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

// save writes and prints the result, and returns the solve's verdict as an error.
func (v *solve) save(res *solver.Result) error {
	run := &result.Run{
		Name: v.Source.name(), Job: v.job, Result: res,
		ISA: simd.Active().String(), Version: v.version, Processes: v.team.Processes(), Threads: v.team.Threads(),
	}
	if exact := v.job.Exact; exact != nil {
		if distance, err := verify.Error(res.Solution, verify.Exact(*exact), res.Solution.End()); err == nil {
			run.Distance = &distance
		} else {
			v.note("no true error is reported: equation.exact: %v", err)
		}
	}
	saved, err := v.folder.Save(run)
	if err != nil {
		return err
	}
	where := v.Out
	if !saved {
		where = "only the checkpoint; the earlier result in " + v.Out + " stays"
	}
	if _, err := io.WriteString(v.stdout, describe(run.Summary(), where)); err != nil {
		return err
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

func describe(s *result.Summary, where string) string {
	var text strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&text, "%-15s %s\n", name, fmt.Sprintf(format, args...))
	}
	row("status", "%s", s.Status)
	if s.Status == solver.Converged && s.Estimate > s.Tolerance {
		row("error estimate", "%.2e (relative; the absolute tolerance is met)", s.Estimate)
	} else {
		row("error estimate", "%.2e (tolerance %g)", s.Estimate, s.Tolerance)
	}
	if s.Error != nil {
		remark := ""
		if s.StandardError != nil {
			remark = fmt.Sprintf(" (sampled, standard error %.1e)", *s.StandardError)
		}
		if s.ErrorIsAbsolute {
			remark += " (absolute, since the exact solution is zero)"
		}
		row("error", "%.2e%s", *s.Error, remark)
	}
	row("rank", "%d (%s)", s.Rank, s.Form)
	modes := span(s.Modes) + " per axis"
	if s.TimeModes > 1 {
		modes += fmt.Sprintf(", %d in time on %s", s.TimeModes, count(s.Slabs, "slab", "slabs"))
	}
	row("modes", "%s", modes)
	row("time", "%s, %s", progress.Duration(s.Seconds), count(s.Updates, "update", "updates"))
	row("saved", "%s", where)
	return text.String()
}

// span writes the range of some counts, such as "33" or "12 to 40".
func span(counts []int) string {
	least, most := slices.Min(counts), slices.Max(counts)
	if least == most {
		return fmt.Sprint(least)
	}
	return fmt.Sprintf("%d to %d", least, most)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
