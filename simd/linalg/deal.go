package linalg

// mostByRows is about the most that dividing rows gains on a task that is small enough to be one of several.
// A quarter of such a task is the factorisation of small matrices, which one thread does.
const mostByRows = 4

// Tasks divides n independent tasks, which together have about the given cost and leave so many entries to send.
// It reports whether that pays: they may be too small, or so few that the team does better to share each.
func (w *Work) Tasks(n int, flops float64, entries int) (d Division, pays bool) {
	d = w.Divide(n, flops, entries)
	return d, d.parts > 1 && mostByRows*n >= w.Team.Workers()
}

// Deal does such tasks. Each falls whole to one worker if that pays, and otherwise the team does one
// after another. Results that are kept by task are completed with the Division that it returns.
func (w *Work) Deal(n int, flops float64, entries int, do func(w *Work, task int)) Division {
	d, dealt := w.Tasks(n, flops, entries)
	if !dealt {
		for task := range n {
			do(w, task)
		}
		return w.Undivided(n)
	}
	d.Each(func(w *Work, lo, hi int) {
		for task := lo; task < hi; task++ {
			do(w, task)
		}
	})
	return d
}

// Across reports whether other processes do some of the parts.
func (d Division) Across() bool { return d.across }

// GatherLists fills in the lists of the items that other processes own, which may have any lengths.
func (d Division) GatherLists(lists [][]float64) {
	if !d.across {
		return
	}
	lengths, starts := make([]float64, d.items), make([]int, d.items+1)
	for i, list := range lists {
		lengths[i] = float64(len(list))
	}
	d.Gather(lengths)
	for i, length := range lengths {
		starts[i+1] = starts[i] + int(length)
	}
	all := Floats(starts[d.items])
	first, end := d.own()
	for i := d.start(first); i < d.start(end); i++ {
		copy(all[starts[i]:], lists[i])
	}
	d.gather(all, func(part int) int { return starts[d.start(part)] })
	for i := range lists {
		lists[i] = all[starts[i]:starts[i+1]:starts[i+1]]
	}
}
