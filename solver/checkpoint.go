package solver

import (
	"errors"
	"fmt"
	"time"

	"tsmpi/solver/internal/version1"
	"tsmpi/solver/state"
)

// tallyName names the array of a checkpoint that holds the tally.
const tallyName = "tally"

// restore reads the tally of a checkpoint, and returns the arrays in today's layout.
func (r *run) restore(arrays state.Arrays) (state.Arrays, error) {
	if arrays == nil {
		return nil, nil
	}
	if version1.Is(arrays) {
		var err error
		if arrays, err = version1.Migrate(r.work, r.p, arrays, tallyName); err != nil {
			return nil, err
		}
	}
	if err := arrays.Record(tallyName, &r.tally); err != nil {
		return nil, err
	}
	r.began = r.began.Add(-time.Duration(r.tally.Seconds * float64(time.Second)))
	return arrays, nil
}

// checkpoint hands the last resting point to the caller on process 0. If that fails, it fails on every process.
func (r *run) checkpoint() error {
	var err error
	failed := []float64{0}
	r.count()
	r.work.Store.Lead(func() {
		if r.opts.Checkpoint == nil {
			return
		}
		arrays := state.Arrays{}
		r.tally.Seconds = r.seconds()
		if err = errors.Join(arrays.SetRecord(tallyName, r.tally), r.method.Save(arrays)); err == nil {
			err = r.opts.Checkpoint(arrays)
		}
		if err != nil {
			failed[0] = 1
		}
	})
	r.opts.Team.Max(failed)
	r.watch.saved, r.watch.unsaved = time.Now(), false
	if failed[0] == 0 {
		return nil
	}
	if err == nil {
		err = errors.New("process 0 failed")
	}
	return fmt.Errorf("cannot save a checkpoint: %w", err)
}
