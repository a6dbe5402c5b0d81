// Package version1 migrates checkpoints of format version 1, whose state is one
// list of numbers in a fixed order, to named arrays.
//
// The most accurate level of the old solve becomes the first level of the new
// ladder, which then makes a witness of its own. Adam's arrays stay as they are.
package version1

import (
	"errors"
	"maps"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adam"
	"tsmpi/solver/internal/auto"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
)

const listName = "run"

// Is reports whether arrays have format version 1.
func Is(arrays state.Arrays) bool {
	_, ok := arrays[listName]
	return ok
}

// tally and row have the fields of the solver's own.
type tally struct {
	Seconds, Flops float64
	History        []row
}

type row struct {
	Update, Rank            int
	Stage                   string
	Loss, Estimate, Seconds float64
}

// level is a solve over the whole span of time, or over its beginning.
type level struct {
	field         solution.Field
	accuracy, own float64
}

// Migrate returns the arrays in today's layout, with the time and the history as a record of the given name.
func Migrate(w *linalg.Work, p *problem.Problem, old state.Arrays, tallyName string) (state.Arrays, error) {
	r := &reader{numbers: old.Get(listName), sites: len(p.Axes)}
	t, updates := tally{Seconds: r.float(), Flops: r.float()}, r.int()
	t.History = list(r, func() row { return row{r.int(), r.int(), r.text(), r.float(), r.float(), r.float()} })
	coarse, fine, next := r.level(), r.level(), r.level()
	// The gap between the levels, counters and flags.
	r.skip(11)
	if next != nil {
		// The next attempt.
		r.spaces()
		r.train()
		r.skip(5)
	}
	arrays := maps.Clone(old)
	delete(arrays, listName)
	var err error
	if p.Settings.Method == problem.Adam {
		best := r.field()
		for i := range best {
			best[i].Mask = cpfactor.Mask(p.Interactions)
		}
		standing := adam.Standing{Judged: r.int(), Estimate: r.float(), Loss: r.float()}
		if !linalg.Finite(standing.Loss) {
			standing.Loss, standing.Overflowed = 0, true
		}
		if !r.damaged {
			err = standing.Save(arrays, best)
		}
	}
	if r.damaged || len(r.numbers) > 0 {
		return nil, state.ErrDamaged
	}
	kept := level{}
	for _, v := range []*level{next, coarse, fine} {
		if v != nil && v.own < 0.01 {
			kept = *v
		}
	}
	return arrays, errors.Join(err, arrays.SetRecord(tallyName, t), auto.SaveFirst(w, p, arrays, kept.field, max(kept.accuracy, kept.own), updates))
}

func (r *reader) level() *level {
	if r.int() != 1 {
		return nil
	}
	v := &level{r.field(), r.float(), r.float()}
	for i := range v.field {
		v.field[i].Components = nil
	}
	// Its rates of growth, its limit and its norms.
	list(r, r.float)
	r.skip(5)
	return v
}
