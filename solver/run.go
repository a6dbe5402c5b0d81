package solver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"tsmpi/mpi"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/refine"
	"tsmpi/solver/state"
)

// The reasons for which a solve is cut short.
var (
	errStopped   = errors.New("stopped on request")
	errOutOfTime = errors.New("out of time")
)

const (
	// The processes agree on requests and on the clock after this much work, or this many pauses.
	pollFlops  = 5e7
	pollPauses = 64
	// These name the arrays of the state that are not the trainer's: the tape, and the modes that Adam trains on.
	runKey, modesKey = "run", "modes"
)

// tally is what a solve has done.
type tally struct {
	updates int
	// flops counts the ladder's and the fit's operations.
	flops   float64
	history []Record
}

// run is what both methods share: the clock, the history, the ladder behind the estimate, and checkpoints.
type run struct {
	p      *problem.Problem
	opts   Options
	work   *linalg.Work
	ladder *refine.Ladder
	// now is the present tally, and settled that of the last point from which the solve can resume.
	now, settled tally
	resumedFrom  int
	// began is moved back by the time that earlier runs took.
	began, saved time.Time
	polledFlops  float64
	pauses       int
	// halt is why the solve must end, once it must.
	halt error
	// stages is the state of the Adam method, if that is the one.
	stages *stages
}

func newRun(p *problem.Problem, opts Options) (*run, error) {
	if opts.Team == nil {
		opts.Team = mpi.Alone(1)
	}
	r := &run{p: p, opts: opts, work: &linalg.Work{Team: opts.Team}, began: time.Now(), saved: time.Now()}
	var err error
	if r.ladder, err = refine.New(r.work, p, r.pause); err != nil {
		return nil, err
	}
	if p.Settings.Method == problem.Adam {
		if r.stages, err = newStages(p, opts.Team, opts.Resume[modesKey]); err != nil {
			return nil, err
		}
	}
	if opts.Resume != nil {
		tape := state.Reader(opts.Resume[runKey])
		r.transfer(tape)
		if err = tape.Err(); err != nil {
			return nil, err
		}
		if r.stages != nil {
			if err = r.stages.trainer.Restore(opts.Resume); err != nil {
				return nil, &problem.Invalid{Key: "solver", Reason: "the checkpoint does not fit this job: " + err.Error()}
			}
		}
		r.now, r.work.Flops, r.resumedFrom = r.settled, r.settled.flops, r.settled.updates
	}
	return r, nil
}

// transfer writes the state to a tape, or reads it from one.
func (r *run) transfer(t *state.Tape) {
	seconds := r.seconds()
	t.Float(&seconds, &r.settled.flops)
	r.began = time.Now().Add(-time.Duration(seconds * float64(time.Second)))
	t.Int(&r.settled.updates)
	state.List(t, &r.settled.history, func(row *Record) {
		t.Int(&row.Update, &row.Rank)
		t.Text(&row.Stage)
		t.Float(&row.Loss, &row.Estimate, &row.Seconds)
	})
	r.ladder.Transfer(t)
	if r.stages != nil {
		r.stages.transfer(t, len(r.p.Axes))
	}
}

func (r *run) seconds() float64 { return time.Since(r.began).Seconds() }

// settle marks a point from which the solve can resume.
func (r *run) settle() {
	r.now.flops = r.work.Flops
	r.settled = r.now
}

// record adds a row to the history.
func (r *run) record(stage string, rank int, loss, estimate float64) {
	row := Record{r.now.updates, stage, rank, capped(loss), capped(estimate), r.seconds()}
	r.now.history = append(r.now.history, row)
	if r.opts.Progress != nil {
		r.opts.Progress(row)
	}
}

// capped returns x, or the largest float64 in place of infinity and NaN.
func capped(x float64) float64 {
	if math.IsNaN(x) {
		return math.MaxFloat64
	}
	return min(x, math.MaxFloat64)
}

// pause is called between small pieces of the ladder's or the fit's work.
func (r *run) pause() error {
	if r.stages == nil {
		r.now.updates++
	}
	if r.pauses++; r.pauses < pollPauses && r.work.Flops-r.polledFlops < pollFlops {
		return r.halt
	}
	return r.poll()
}

// poll lets the processes agree on what to do, saves a checkpoint if that is due, and returns why to stop.
func (r *run) poll() error {
	if r.halt != nil {
		return r.halt
	}
	r.pauses, r.polledFlops = 0, r.work.Flops
	request, s := Continue, r.p.Settings
	if r.opts.Poll != nil {
		request = r.opts.Poll()
	}
	if s.CheckpointEvery > 0 && time.Since(r.saved) >= s.CheckpointEvery {
		request = max(request, Save)
	}
	agreed := []float64{float64(request), r.seconds()}
	r.opts.Team.Max(agreed)
	switch {
	case Request(agreed[0]) == Stop:
		r.halt = cmp.Or(r.checkpoint(), errStopped)
	case s.MaxTime > 0 && agreed[1] >= s.MaxTime.Seconds():
		r.halt = errOutOfTime
	case Request(agreed[0]) == Save:
		r.halt = r.checkpoint()
	}
	return r.halt
}

// cutShort reports whether err only ends the solve early, and leaves a result to return.
func cutShort(err error) bool { return errors.Is(err, errStopped) || errors.Is(err, errOutOfTime) }

func (r *run) checkpoint() error {
	arrays := state.Arrays{}
	if r.stages != nil {
		maps.Copy(arrays, r.stages.trainer.State())
		arrays[modesKey] = r.stages.modes
	}
	var err error
	failed := []float64{0}
	if r.opts.Team.Process() == 0 && r.opts.Checkpoint != nil {
		var tape state.Tape
		r.transfer(&tape)
		arrays[runKey] = tape.Numbers
		if err = r.opts.Checkpoint(arrays); err != nil {
			failed[0] = 1
		}
	}
	r.opts.Team.Max(failed)
	if r.saved = time.Now(); failed[0] == 0 {
		return nil
	}
	if err == nil {
		err = errors.New("process 0 failed")
	}
	return fmt.Errorf("cannot save a checkpoint: %w", err)
}

// climb takes one step on the ladder.
func (r *run) climb(goal float64) (complete bool, err error) {
	if complete, err = r.ladder.Step(goal); err == nil {
		r.settle()
	}
	return complete, err
}
