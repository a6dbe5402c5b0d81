package tt

import (
	"slices"

	"tsmpi/simd/linalg"
)

// Deal returns a train for each of the given ones, which do makes from it at about the cost of rounding it.
// The team deals them out whole (see [linalg.Work.Deal]), so do may use no other Work than its own, and read no divided train but t.
func Deal(w *linalg.Work, trains []*Train, do func(w *linalg.Work, i int, t *Train) *Train) []*Train {
	// A small factorisation takes several times as long as a product of as many operations.
	const slowness = 8
	flops, entries := 0.0, 0
	for _, t := range trains {
		flops, entries = flops+slowness*factorFlops(t.Size(), t.Rank()), entries+t.Size()
	}
	// The sizes decide, and not where the trains lie, which may differ after a checkpoint.
	if trains = slices.Clone(trains); slices.ContainsFunc(trains, func(t *Train) bool { return w.Store.Pays(t.Size()) }) {
		// No process is to hold it whole.
		flops = 0
	} else {
		for i, t := range trains {
			if t.Divided() {
				trains[i] = t.Fetched()
			}
		}
	}
	out, lists := make([]*Train, len(trains)), make([][]float64, len(trains))
	d := w.Deal(len(trains), flops, entries, func(w *linalg.Work, i int) { out[i] = do(w, i, trains[i]) })
	if !d.Across() {
		return out
	}
	for i, t := range out {
		if t != nil {
			lists[i] = t.packed()
		}
	}
	d.GatherLists(lists)
	for i, list := range lists {
		out[i] = unpacked(list, w.Store)
	}
	return out
}

// packed returns the exponent, and then the shape and the entries of each core.
func (t *Train) packed() []float64 {
	list := append(make([]float64, 0, 1+3*t.Sites()+t.Size()), float64(t.Exp))
	for _, c := range t.Cores() {
		list = append(append(list, float64(c.Left), float64(c.Modes), float64(c.Right)), c.Data...)
	}
	return list
}

// unpacked is the inverse of packed. The train keeps the list's storage, unless it is large enough for the store.
func unpacked(list []float64, store *linalg.Store) *Train {
	var cores []Core
	for rest := list[1:]; len(rest) > 0; {
		s := Shape{int(rest[0]), int(rest[1]), int(rest[2])}
		end := 3 + s.Size()
		cores, rest = append(cores, Core{s.Left, s.Modes, s.Right, rest[3:end:end]}), rest[end:]
	}
	t := Blank(len(cores), int(list[0])).In(store)
	for j, c := range cores {
		t.Set(j, c)
	}
	return t
}
