package solver

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"
	"time"
)

// The reasons for which a solve is cut short.
var (
	errStopped     = errors.New("stopped on request")
	errOutOfTime   = errors.New("out of time")
	errOutOfMemory = errors.New("out of memory")
)

// cutShort reports whether err only ends the solve early, and leaves a result to return.
func cutShort(err error) bool {
	return errors.Is(err, errStopped) || errors.Is(err, errOutOfTime) || errors.Is(err, errOutOfMemory)
}

const (
	// agreeEvery is about how often several processes ask each other whether to stop. That costs a message,
	// so they skip polls, but at most mostSkipped: the polls may come much more slowly from one moment to the next.
	agreeEvery  = 10 * time.Millisecond
	mostSkipped = 16
	// firstCheckpoint is when a solve first saves itself. The gaps then double, up to solver.checkpoint_every.
	firstCheckpoint = 2 * time.Second
	// liveShare is the share of the memory limit that live data may fill. The rest is for the next
	// large product, and for garbage.
	liveShare = 0.5
)

// watch is the state of the polls.
type watch struct {
	caller context.Context
	cancel context.CancelCauseFunc
	ended  bool
	// skip is the number of polls between two agreements, of which skipped have passed.
	skip, skipped int
	agreed        time.Time
	// saved is the time of the last checkpoint. Unsaved is set if the method has moved on since.
	began, saved, measured time.Time
	unsaved                bool
}

func newWatch(caller context.Context, cancel context.CancelCauseFunc) watch {
	now := time.Now()
	return watch{caller: caller, cancel: cancel, agreed: now, began: now, saved: now, measured: now}
}

// poll lets the processes agree on what to do, saves a checkpoint if that is due, and ends the context if the solve must stop.
func (r *run) poll() {
	v, s := &r.watch, r.p.Settings
	if v.skipped++; v.ended || v.skipped <= v.skip {
		return
	}
	now, request, full := time.Now(), Continue, 0.0
	if r.opts.Poll != nil {
		request = r.opts.Poll()
	}
	if v.caller.Err() != nil {
		request = Stop
	}
	if gap := min(s.CheckpointEvery, max(firstCheckpoint, v.saved.Sub(v.began))); gap > 0 && v.unsaved && now.Sub(v.saved) >= gap {
		request = max(request, Save)
	}
	if now.Sub(v.measured) >= agreeEvery {
		if v.measured = now; exceeds(r.opts.MemoryLimit) {
			full = 1
		}
	}
	agreed := []float64{float64(request), now.Sub(r.began).Seconds(), full, now.Sub(v.agreed).Seconds()}
	if team := r.opts.Team; team.Processes() > 1 {
		team.Max(agreed)
		v.skip = int(min(float64(v.skipped)*agreeEvery.Seconds()/agreed[3], mostSkipped))
	}
	v.skipped, v.agreed = 0, now
	var cause error
	switch {
	case Request(agreed[0]) == Stop:
		cause = errStopped
	case agreed[2] > 0:
		cause = errOutOfMemory
	case s.MaxTime > 0 && agreed[1] >= s.MaxTime.Seconds():
		cause = errOutOfTime
	case Request(agreed[0]) == Save:
		cause = r.checkpoint()
	}
	if v.ended = cause != nil; v.ended {
		v.cancel(cause)
	}
}

// The runtime's names for the data that the last collection found live, and for that with the garbage since.
const live, held = "/gc/heap/live:bytes", "/memory/classes/heap/objects:bytes"

func heapBytes(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// exceeds reports whether live data fills more than its share of a limit. Zero is no limit.
func exceeds(limit uint64) bool {
	over := func(name string, share float64) bool { return float64(heapBytes(name)) > share*float64(limit) }
	if limit == 0 || !over(live, liveShare) && !over(held, 1.5*liveShare) {
		return false
	}
	runtime.GC()
	return over(live, liveShare)
}
