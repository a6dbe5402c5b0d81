package solver

import (
	"fmt"

	"tsmpi/solver/auto"
	"tsmpi/solver/refine"
)

// solveByAuto climbs the ladder until the method has an answer.
func (r *run) solveByAuto() (*Result, error) {
	m := &auto.Method{Work: r.work, Problem: r.p, Ladder: r.ladder, Pause: r.pause}
	var answer *auto.Answer
	var err error
	for answer == nil && err == nil {
		if r.ladder.Resting() {
			if answer, err = m.Conclude(); answer != nil || err != nil {
				break
			}
		}
		if _, err = r.climb(m.Goal()); err == nil {
			r.recordStep()
			err = r.poll()
		}
	}
	if answer == nil && cutShort(err) {
		answer, err = m.Settle(refine.None)
	}
	if err != nil && !cutShort(err) {
		return nil, err
	}
	r.record("fit", answer.Rank, r.ladder.Status().Loss, answer.Estimate.Relative())
	return r.result(answer, 0)
}

// recordStep adds the ladder's last solve to the history, and to the point from which to resume.
func (r *run) recordStep() {
	status, estimate := r.ladder.Status(), -1.0
	if r.ladder.Coarse != nil {
		estimate = r.ladder.Doubt().Relative()
	}
	r.record(fmt.Sprintf("level %d", status.Level), status.Width, status.Loss, estimate)
	r.settle()
}
