package result

import (
	"bytes"
	"fmt"
	"time"

	"tsmpi/solver"
)

// longRun is how long an unfinished solve must have run for its checkpoint to
// be protected. A shorter one is started over, with a note.
const longRun = time.Minute

// estimateSlack is the ratio within which two estimates count as equally accurate.
const estimateSlack = 2

// Refusal says why a job may not use a folder. Nothing in it has changed.
type Refusal struct{ reason string }

func (r *Refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// admit decides, before the solve, whether it may replace what the folder holds.
func (f *Folder) admit() error {
	if f.options.Resume {
		if err := f.admitResume(); err != nil {
			return err
		}
	}
	if f.options.Force {
		return nil
	}
	const remedy = "choose another folder with --out, or replace it with --force"
	dir, e, tolerance := f.store.dir, f.earlier, f.job.Problem.Settings.Tolerance
	switch {
	case e.summary != nil && !f.job.Matches(e.summary.Fingerprint):
		return refuse("%s holds the result of a different problem; %s", dir, remedy)
	case e.damage != nil:
		return refuse("%s: %v; start over with --force, which keeps the file under another name", f.store.path(CheckpointFile), e.damage)
	case e.checkpoint != nil && !f.job.Matches(e.checkpoint.Fingerprint):
		return refuse("%s holds the checkpoint of a different problem; %s", dir, remedy)
	case e.summary.beats(tolerance):
		return refuse("%s holds a more accurate result (error estimate %.2g) than the tolerance %g asks for; %s",
			dir, e.summary.Estimate, tolerance, remedy)
	case f.options.Resume:
		return nil // The folder is this solve's, whatever else has been put there since.
	case len(e.foreign) > 0:
		return refuse("%s holds files that are not part of a result, such as %q; "+
			"choose another folder with --out, or write beside them with --force", dir, e.foreign[0])
	case e.checkpoint != nil && !f.finished():
		return f.admitRestart()
	}
	return nil
}

// finished reports whether the checkpoint is the one that the earlier result ended with. That reads the whole file.
func (f *Folder) finished() bool {
	summary := f.earlier.summary
	return summary.complete() && hashes(f.store.path(CheckpointFile), summary.Checkpoint)
}

func (f *Folder) admitResume() error {
	path, c := f.store.path(CheckpointFile), f.earlier.checkpoint
	switch {
	case f.earlier.damage != nil:
		return fmt.Errorf("cannot resume from %s: %w (it is left in place)", path, f.earlier.damage)
	case c == nil:
		return refuse("cannot resume: there is no checkpoint %s; leave out --resume, or name the earlier run's folder with --out", path)
	case !f.job.Matches(c.Fingerprint):
		return refuse("cannot resume: %s is the checkpoint of a different problem (equation, domain or data)", path)
	case c.Method != f.job.Problem.Settings.Method:
		return refuse("cannot resume: %s is a checkpoint of solver.method = %q", path, c.Method)
	}
	return nil
}

// admitRestart decides whether to give up the checkpoint of a solve that has no result.
func (f *Folder) admitRestart() error {
	ran := time.Duration(f.earlier.checkpoint.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
	if ran >= longRun {
		return refuse("%s holds the checkpoint of an unfinished solve that ran for %v; "+
			"continue it with --resume, or start over with --force", f.store.dir, ran)
	}
	f.options.Note("starting over; --resume would have continued the unfinished solve in %s (%v)", f.store.dir, ran)
	return nil
}

// beats reports whether a result was asked for, and has, more accuracy than a tolerance.
func (s *Summary) beats(tolerance float64) bool {
	return s.complete() && s.Tolerance < tolerance && s.Estimate < tolerance
}

// fallsShortOf reports whether a solve missed its tolerance, or has none, and ended
// worse than an earlier one: that one met as strict a tolerance, or is so many times more accurate.
func (s *Summary) fallsShortOf(earlier *Summary, slack float64) bool {
	if !earlier.complete() || s.Status == solver.Converged && s.Estimate <= s.Tolerance {
		return false
	}
	lapsed := earlier.Status == solver.Converged && s.Status == solver.NotConverged && earlier.Tolerance <= s.Tolerance
	return lapsed || s.Estimate > slack*earlier.Estimate
}

// admitOutcome protects a better result where only the solve could tell. A rerun of the very
// same job that ends worse, as on a busy machine, is no fault, and leaves the folder as it was.
func (f *Folder) admitOutcome(outcome *Summary) (admitted bool, err error) {
	e, same := f.earlier, bytes.Equal(f.earlier.job, f.job.Text)
	switch {
	case !outcome.complete() && e.summary.complete():
		return false, nil
	case f.options.Force:
		return true, nil
	case same && outcome.Status != solver.Converged && outcome.fallsShortOf(e.summary, 1):
		f.options.Note("%s holds a better result of this job (%s, error estimate %.2g), which is left in place; --force replaces it",
			f.store.dir, e.summary.Status, e.summary.Estimate)
		if f.options.Resume {
			return false, nil
		}
		return false, f.DiscardCheckpoint()
	case !same && outcome.fallsShortOf(e.summary, estimateSlack):
		return false, fmt.Errorf("%s holds a more accurate result (error estimate %.2g against %.2g), which is left in place; "+
			"this solve is in the checkpoint, and --resume --force saves it instead", f.store.dir, e.summary.Estimate, outcome.Estimate)
	}
	return true, nil
}
