package solver

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"tsmpi/mpi"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adam"
	"tsmpi/solver/internal/auto"
	"tsmpi/solver/problem"
	"tsmpi/solver/state"
)

// method is an iteration that goes from one resting point to the next. Every process makes the same calls.
type method interface {
	// Advance goes on to the next resting point, and reports whether there is nothing
	// left to do. If it fails, or its context ends, the method stays where it was.
	Advance(ctx context.Context) (done bool, err error)
	// Progress describes the last resting point.
	Progress() auto.Progress
	// Answer returns the best solution so far. Once the context has ended it does only what is quick.
	Answer(ctx context.Context) (*auto.Answer, error)
	// Save adds the last resting point to a checkpoint. It may be called during Advance.
	Save(state.Arrays) error
}

// tally is what a solve has done, resumed runs included.
type tally struct {
	Seconds float64
	// Flops is the sum over the processes, and BusiestFlops the most that one did.
	Flops, BusiestFlops float64
	History             []Record
}

// run is what both methods share: the clock, the history and checkpoints.
type run struct {
	p      *problem.Problem
	opts   Options
	work   *linalg.Work
	method method
	tally  tally
	// began is moved back by the time that earlier runs took.
	began time.Time
	// distinct is the operations of this run with those that processes repeat counted once, and busiest the most that one did.
	distinct, busiest float64
	watch             watch
}

func newRun(ctx context.Context, p *problem.Problem, opts Options) (*run, error) {
	if opts.Team == nil {
		opts.Team = mpi.Alone(1)
	}
	r := &run{p: p, opts: opts, work: &linalg.Work{Team: opts.Team, Store: cmp.Or(opts.Store, linalg.NewStore(opts.Team))}, began: time.Now()}
	r.opts.Resume = nil // The method takes what it needs, and the rest is garbage.
	resume, err := r.restore(opts.Resume)
	if err != nil {
		return nil, err
	}
	if p.Settings.Method == problem.Adam {
		r.method, err = adam.NewMethod(ctx, r.work, p, resume)
	} else {
		r.method, err = auto.New(ctx, r.work, p, resume)
	}
	return r, err
}

func (r *run) seconds() float64 { return time.Since(r.began).Seconds() }

// solve advances the method until it is done or cut short.
func (r *run) solve(caller context.Context) (*Result, error) {
	resumedFrom := r.method.Progress().Updates
	// The context ends in poll alone, where all processes agree to it.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(caller))
	defer cancel(nil)
	r.watch = newWatch(caller, cancel)
	r.work.OnPoll = r.poll
	var err error
	for done := false; !done && err == nil; {
		if done, err = r.method.Advance(ctx); err == nil {
			r.rest()
		}
		if !done && err == nil {
			err = r.work.Poll(ctx)
		}
	}
	if err != nil && !cutShort(err) {
		return nil, err
	}
	// A signal may be followed by a kill, so the checkpoint comes first.
	if err := r.checkpoint(); err != nil {
		return nil, err
	}
	answer, failure := r.method.Answer(ctx)
	if failure != nil {
		return nil, failure
	}
	if answer.Row.Stage != "" {
		r.record(answer.Row)
	}
	if cause := context.Cause(ctx); err == nil && errors.Is(cause, errStopped) && answer.Abridged {
		err = cause
	}
	return r.result(answer, err, resumedFrom), nil
}

// rest notes that the method has reached a resting point.
func (r *run) rest() {
	r.watch.unsaved = true
	if progress := r.method.Progress(); progress.Stage != "" {
		r.record(progress)
	}
}

// count moves the operations that the processes have done into the tally. Every process calls it.
func (r *run) count() {
	w := r.work
	sum, most := []float64{w.Flops, w.Divided + (w.Flops-w.Divided)/float64(r.opts.Team.Processes())}, []float64{w.Flops}
	r.opts.Team.Sum(sum)
	r.opts.Team.Max(most)
	r.tally.Flops, r.tally.BusiestFlops = r.tally.Flops+sum[0], r.tally.BusiestFlops+most[0]
	r.distinct, r.busiest, w.Flops, w.Divided = r.distinct+sum[1], r.busiest+most[0], 0, 0
}

// record adds a row to the history.
func (r *run) record(p auto.Progress) {
	row := Record{p.Updates, p.Stage, p.Rank, capped(p.Loss), capped(p.Estimate), r.seconds()}
	r.tally.History = append(r.tally.History, row)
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
