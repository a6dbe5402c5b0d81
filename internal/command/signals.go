package command

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"tsmpi/solver"
)

// echoTime is how long after a SIGINT another is taken for its echo: a launcher
// may pass on a signal that its processes have also had from the terminal.
const echoTime = time.Second

// Requests turns signals into requests to the solver.
type Requests struct{ stop, save atomic.Bool }

// CatchSignals makes SIGTERM and SIGINT stop a solve, and SIGUSR1 save it. A
// second SIGINT ends the process at once, which leaves its files whole.
func CatchSignals() *Requests {
	r := new(Requests)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGUSR1)
	// A log that is closed early, as by `| head`, must not cost the result.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		for received := range signals {
			if received == syscall.SIGUSR1 {
				r.save.Store(true)
				continue
			}
			r.stop.Store(true)
			if received == syscall.SIGINT {
				time.AfterFunc(echoTime, func() { signal.Reset(syscall.SIGINT) })
			}
		}
	}()
	return r
}

// poll returns the strongest request since the last call.
func (r *Requests) poll() solver.Request {
	switch {
	case r.stop.Load():
		return solver.Stop
	case r.save.Swap(false):
		return solver.Save
	}
	return solver.Continue
}
