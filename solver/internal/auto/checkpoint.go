package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/estimate"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
	"tsmpi/tt"
)

// The names of a checkpoint's arrays. The first is a record of a position's exported fields, and the others are
// groups of fields: of each level, and of the next level's spaces and the state of its march.
const (
	recordName = "ladder"
	spacesName = "spaces"
	marchName  = "march"
)

// levels yields each level with its name, in one order on all processes.
func (p *position) levels() iter.Seq2[string, *Level] {
	return func(yield func(string, *Level) bool) {
		_ = yield("coarse", p.Coarse) && yield("fine", p.Fine) && yield("next", p.Next)
	}
}

// Save adds the ladder to a checkpoint.
func (l *Ladder) Save(arrays state.Arrays) error { return l.save(arrays) }

func (p *position) save(arrays state.Arrays) error {
	for name, level := range p.levels() {
		if level != nil && level.States != nil {
			arrays.SetGroup(name, solution.Pack(slices.Concat(level.States...)))
		}
	}
	if p.Next != nil {
		spaces := slices.Concat([]basis.Space{galerkin.Instant()}, p.spaces[1:])
		arrays.SetGroup(spacesName, solution.Pack([]solution.Field{{{Spaces: spaces, Train: tt.Zero(galerkin.Sizes(spaces))}}}))
	}
	if s := p.state; s != nil {
		var fields []solution.Field
		for _, v := range slices.Concat(s.Values...) {
			fields = append(fields, solution.Field{{Spaces: slices.Concat([]basis.Space{galerkin.Instant()}, s.Spaces[1:]), Train: v}})
		}
		arrays.SetGroup(marchName, solution.Pack(fields))
		arrays.Set(marchName+"_time", s.Time)
	}
	return arrays.SetRecord(recordName, p)
}

// SaveFirst adds to a checkpoint a ladder whose first level is a scalar field that was solved to the given
// accuracy. If the field stops short of the end of time, the level goes on from there. It may be empty.
func SaveFirst(w *linalg.Work, p *problem.Problem, arrays state.Arrays, field solution.Field, accuracy float64, updates int) error {
	at := position{Progress: Progress{Updates: updates, Estimate: -1}}
	if len(field) == 0 {
		return at.save(arrays)
	}
	level, last := &Level{Accuracy: accuracy, Resolution: accuracy, States: [][]solution.Field{{field}}}, field[len(field)-1]
	level.Norms = []linalg.Scaled{tt.Norm(w, last.Train)}
	if end := last.Spaces[0].Domain().Hi; end < p.Axes[0].Hi {
		at.Next, at.spaces = level, last.Spaces
		at.state = &galerkin.State{Time: end, Spaces: last.Spaces, Values: make([][]*tt.Train, 1)}
		for order := range max(len(p.Unknowns[0].Initial), 1) {
			at.state.Values[0] = append(at.state.Values[0], galerkin.At(w, last.Train, last.Spaces[0], end, order))
		}
	} else {
		at.Fine, at.Rungs = level, []estimate.Rung{{Accuracy: accuracy}}
	}
	return at.save(arrays)
}

// NewLadder returns an empty ladder, or the one in the arrays if there are any.
func NewLadder(ctx context.Context, w *linalg.Work, p *problem.Problem, resume state.Arrays) (*Ladder, error) {
	l := &Ladder{w: w, p: p, switches: switches(p)}
	var err error
	if l.axes, err = adapters(p); err != nil {
		return nil, err
	}
	if resume != nil {
		if err := l.load(resume); err != nil {
			return nil, fmt.Errorf("%w: %w", state.ErrDamaged, err)
		}
	}
	return l, l.judge(ctx)
}

var errIncomplete = errors.New("its parts do not fit together")

func (l *Ladder) load(arrays state.Arrays) error {
	if err := arrays.Record(recordName, &l.position); err != nil {
		return err
	}
	sites, unknowns := len(l.p.Axes), len(l.p.Unknowns)
	for name, level := range l.levels() {
		group := arrays.Group(name)
		if level == nil || level == l.Next && len(group) == 0 {
			continue
		}
		fields, err := solution.Unpack(group, sites, l.w.Store)
		if err != nil || len(fields) == 0 || len(fields)%unknowns != 0 {
			return cmp.Or(err, errIncomplete)
		}
		level.States = slices.Collect(slices.Chunk(fields, unknowns))
	}
	levels := 0
	for _, level := range []*Level{l.Coarse, l.Fine} {
		if level != nil {
			levels++
		}
	}
	for _, level := range l.levels() {
		if level != nil && level.Sizes != nil && (len(level.Sizes) != sites || slices.Min(level.Sizes) < 1) {
			return errIncomplete
		}
	}
	if min(len(l.Rungs), 2) != levels || l.Coarse != nil && l.Fine == nil || l.Weights != nil && len(l.Weights) != sites {
		return errIncomplete
	}
	if l.Next == nil {
		return nil
	}
	fields, err := solution.Unpack(arrays.Group(spacesName), sites, nil)
	if err != nil || len(fields) != 1 {
		return cmp.Or(err, errIncomplete)
	}
	l.spaces = fields[0][0].Spaces
	return l.loadMarch(arrays)
}

func (l *Ladder) loadMarch(arrays state.Arrays) error {
	time := arrays.Get(marchName + "_time")
	if len(time) != 1 {
		return nil
	}
	fields, err := solution.Unpack(arrays.Group(marchName), len(l.p.Axes), l.w.Store)
	if err != nil {
		return err
	}
	l.state = &galerkin.State{Time: time[0], Values: make([][]*tt.Train, len(l.p.Unknowns))}
	for a, u := range l.p.Unknowns {
		for range max(len(u.Initial), 1) {
			if len(fields) == 0 {
				return errIncomplete
			}
			l.state.Spaces, l.state.Values[a], fields = fields[0][0].Spaces, append(l.state.Values[a], fields[0][0].Train), fields[1:]
		}
	}
	return nil
}
