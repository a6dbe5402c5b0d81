package adam

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adam/objective"
	"tsmpi/solver/internal/adam/strong"
	"tsmpi/solver/state"
)

// stateVersion changes when the meaning of the arrays does.
const stateVersion = 1

// The names of the optimizer's storage.
var storageNames = [...]string{"adam.parameters", "adam.mean", "adam.square"}

// State returns a copy of all that Restore needs. It is the same on every
// process, and says nothing of their number.
func (t *Trainer) State() state.Arrays {
	o := t.optimizer
	s := state.Arrays{}
	s.Set("adam.version", stateVersion)
	s.Set("adam.shape", t.shape()...)
	s.Set("adam.counters", float64(t.stage), float64(t.step), float64(t.updates), float64(t.frozen.Rank()), float64(o.factors.Rank()))
	s.Set("adam.scales", t.unit.Frac, float64(t.unit.Exp), o.amplitude, o.scale, t.flops)
	for i, name := range storageNames {
		s.Set(name, slices.Clone(o.storage[i])...)
	}
	var frozen []float64
	for _, m := range t.frozen {
		frozen = append(frozen, m.Data...)
	}
	s.Set("adam.frozen", frozen...)
	s.Set("adam.frames", slices.Concat(t.frameData()...)...)
	return s
}

// shape lists the number of modes and of parameters on each site.
func (t *Trainer) shape() (shape []float64) {
	for j, f := range t.frames {
		shape = append(shape, float64(t.spaces[j].Modes), float64(f.size))
	}
	return shape
}

// frameData lists the storage of the distinct frames. The state holds it because
// eigenvectors may come out otherwise on another processor.
func (t *Trainer) frameData() (data [][]float64) {
	seen := map[*frame]bool{}
	for _, f := range t.frames {
		if !seen[f] {
			seen[f], data = true, append(data, f.columns.Data, f.dual.Data)
		}
	}
	return data
}

// Restore continues from the state of a trainer of the same problem, whose
// stages may have had other numbers of steps, and may now be followed by more.
// After an error the trainer is unchanged.
func (t *Trainer) Restore(s state.Arrays) error {
	if !slices.Equal(s.Get("adam.version"), []float64{stateVersion}) {
		return fmt.Errorf("it holds no state of Adam in format %d", stateVersion)
	}
	if !slices.Equal(s.Get("adam.shape"), t.shape()) {
		return fmt.Errorf("its modes or conditions are not those of this job")
	}
	if err := checkArrays(s, map[string]int{"adam.counters": 5, "adam.scales": 5}); err != nil {
		return err
	}
	counters, scales := s.Get("adam.counters"), s.Get("adam.scales")
	if slices.ContainsFunc(counters, func(n float64) bool { return n < 0 || n > 1<<53 || n != math.Floor(n) }) {
		return damaged("adam.counters")
	}
	if scales[0] <= 0 || math.Abs(scales[1]) > 1<<30 || scales[2] < 0 || scales[3] <= 0 || scales[4] < 0 {
		return damaged("adam.scales")
	}
	stage, frozenRank, rank := int(counters[0]), int(counters[3]), int(counters[4])
	if stage >= len(t.stages) || frozenRank != totalRank(t.stages[:stage]) || rank != t.stages[stage].Rank {
		return fmt.Errorf("it is in stage %d, with %d frozen and %d active components, which solver.stages and solver.max_rank do not give", stage+1, frozenRank, rank)
	}
	modes := strong.Modes(t.spaces)
	frozen, storage := objective.NewComponents(modes, frozenRank, 0)
	o := newOptimizer(t.frames, modes, rank)
	lengths := map[string]int{"adam.frozen": len(storage), "adam.frames": len(slices.Concat(t.frameData()...))}
	for _, name := range storageNames {
		lengths[name] = len(o.storage[0])
	}
	if err := checkArrays(s, lengths); err != nil {
		return err
	}
	if slices.Min(s.Get("adam.square")) < 0 {
		return damaged("adam.square")
	}
	copy(storage, s.Get("adam.frozen"))
	for i, name := range storageNames {
		copy(o.storage[i], s.Get(name))
	}
	rest := s.Get("adam.frames")
	for _, data := range t.frameData() {
		rest = rest[copy(data, rest):]
	}
	t.stage, t.step, t.updates, t.frozen = stage, int(counters[1]), int(counters[2]), frozen
	t.unit, o.amplitude, o.scale, t.flops = linalg.NewScaled(scales[0], int(scales[1])), scales[2], scales[3], scales[4]
	for j := range t.frames {
		o.publish(j)
	}
	t.attach(o)
	t.settle()
	return nil
}

// checkArrays makes sure that the named arrays are finite and have the given lengths.
func checkArrays(s state.Arrays, lengths map[string]int) error {
	for _, name := range slices.Sorted(maps.Keys(lengths)) {
		if s[name].Len() != lengths[name] || slices.ContainsFunc(s.Get(name), func(x float64) bool { return !linalg.Finite(x) }) {
			return damaged(name)
		}
	}
	return nil
}

func damaged(name string) error { return fmt.Errorf("its array %s is damaged", name) }
