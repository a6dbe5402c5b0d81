package linalg

// Sharing divides the arithmetic that fills an array, and a collective then completes
// it on every process. Over a run of steps with one [Division], each process needs only
// its own part, and the collective comes once. How work is cut depends only on numbers
// that all processes have alike, so they get the same bits.

const (
	// partFlops is the least work worth handing to a thread: about 5 µs.
	partFlops = 3e5
	// A collective takes as long as messageFlops of arithmetic, and entryFlops
	// more for each entry: about 10 µs, and 1 ns.
	messageFlops = 5e5
	entryFlops   = 50
)

// Team is the threads and processes that share a computation. Every process
// makes the same calls in the same order.
type Team interface {
	// Workers is the number of threads on all processes together.
	Workers() int
	// Processes is the number of processes, and Process the caller's, from 0.
	Processes() int
	Process() int
	// FirstWorker is the number of a process's first worker. Past the last process it is Workers.
	FirstWorker(process int) int
	// Threads is the number of the caller's workers.
	Threads() int
	// Each calls do once for each of this process's workers, in parallel.
	Each(do func(worker int))
	// Sum replaces x by its sum over the processes, with the same bits on each.
	Sum(x []float64)
	// Allgather completes x, of which process p has x[bounds[p]:bounds[p+1]].
	Allgather(x []float64, bounds []int)
	// Exchange sends one vector to a peer, and receives another from it. Either may be empty.
	Exchange(peer int, send, receive []float64)
}

// Division cuts items, such as the rows of a matrix, into parts for a team. Across
// processes, part p falls to worker p. Otherwise each process does all parts, on its threads.
//
// Its methods take arrays that have an equal run of entries for each item. A process
// reads and writes only the runs of its own items, unless a method says otherwise.
type Division struct {
	w            *Work
	items, parts int
	across       bool
	// packed is set if arrays have only the runs of this process's items.
	packed bool
}

// Workers returns the size of the team.
func (w *Work) Workers() int {
	if w.Team == nil {
		return 1
	}
	return w.Team.Workers()
}

// Divide plans steps on so many items. Each step has about the given cost, and leaves so many entries to send.
func (w *Work) Divide(items int, flops float64, entries int) Division {
	return w.divide(items, items, flops, entries)
}

func (w *Work) divide(items, maxParts int, flops float64, entries int) Division {
	if w.Team == nil || flops < 2*partFlops || maxParts < 2 {
		return w.Undivided(items)
	}
	all := int(min(float64(min(w.Team.Workers(), maxParts)), flops/partFlops))
	local := min(all, max(1, w.Team.Workers()/w.Team.Processes()))
	if saved := flops/float64(local) - flops/float64(all); saved > messageFlops+entryFlops*float64(entries) {
		return Division{w: w, items: items, parts: all, across: true}
	}
	return Division{w: w, items: items, parts: local}
}

// Locally divides work that only this process does among its threads.
func (w *Work) Locally(items int, flops float64, do func(w *Work, lo, hi int)) {
	d, before := w.Undivided(items), w.Flops
	if w.Team != nil {
		d.parts = max(1, min(w.Team.Threads(), items, int(flops/partFlops)))
	}
	d.Each(do)
	w.Divided += w.Flops - before
}

// Undivided returns the division in which one thread of each process does everything.
func (w *Work) Undivided(items int) Division { return Division{w: w, items: items, parts: 1} }

// OnThreads divides a pass over so many entries in memory among each process's threads. No message pays for that.
func (w *Work) OnThreads(items, entries int) Division {
	return w.Divide(items, entryFlops*float64(entries), entries)
}

// start returns the first item of a part.
func (d Division) start(part int) int { return min(part, d.parts) * d.items / d.parts }

// own returns the parts that this process does.
func (d Division) own() (lo, hi int) {
	if !d.across {
		return 0, d.parts
	}
	team := d.w.Team
	first := team.FirstWorker(team.Process())
	return min(first, d.parts), min(first+team.Threads(), d.parts)
}

// each calls do for each of this process's parts. A part's Work has no team, and
// is the same in every call with that division.
func (d Division) each(do func(w *Work, part int)) {
	w := d.w
	defer w.Store.setApart(w.Store.setApart(true))
	if d.parts == 1 {
		w.Alone(func() { do(w, 0) })
		return
	}
	lo, hi := d.own()
	for len(w.helpers) < hi-lo {
		w.helpers = append(w.helpers, new(Work))
	}
	first, threads := w.Team.FirstWorker(w.Team.Process()), w.Team.Threads()
	w.Team.Each(func(worker int) {
		for part := lo + worker - first; part < hi; part += threads {
			do(w.helpers[part-lo], part)
		}
	})
	for _, helper := range w.helpers {
		if d.across {
			w.Divided += helper.Flops
		}
		w.Flops, helper.Flops = w.Flops+helper.Flops, 0
	}
}

// Alone calls do with the team set aside.
func (w *Work) Alone(do func()) {
	team := w.Team
	w.Team = nil
	do()
	w.Team = team
}

// Each calls do for each of this process's parts, with its items from lo up to hi. It frees the scratch that do takes.
func (d Division) Each(do func(w *Work, lo, hi int)) {
	d.each(func(w *Work, part int) {
		defer w.Release(w.Mark())
		do(w, d.start(part), d.start(part+1))
	})
}

// Sum sets out, on every process, to a sum over the items. Each call of do adds the terms of its items to sum.
func (d Division) Sum(out []float64, do func(w *Work, lo, hi int, sum []float64)) {
	w := d.w
	defer w.Release(w.Mark())
	lo, hi := d.own()
	others := w.Temp(max(hi-lo-1, 0), padded(len(out)))
	clear(out)
	d.each(func(w *Work, part int) {
		defer w.Release(w.Mark())
		sum := out
		if part > lo {
			sum = others.Row(part - lo - 1)[:len(out)]
			clear(sum)
		}
		do(w, d.start(part), d.start(part+1), sum)
	})
	for i := range others.Rows {
		Axpy(1, others.Row(i)[:len(out)], out)
	}
	if d.across {
		w.Team.Sum(out)
	}
}

// Gather fills in the runs of x that other processes own.
func (d Division) Gather(x []float64) {
	d.gather(x, func(part int) int { return d.start(part) * (len(x) / d.items) })
}

// gather is Gather for parts that start at the given entries.
func (d Division) gather(x []float64, start func(part int) int) {
	if !d.across {
		return
	}
	w := d.w
	w.bounds = w.bounds[:0]
	for process := range w.Team.Processes() + 1 {
		w.bounds = append(w.bounds, start(min(w.Team.FirstWorker(process), d.parts)))
	}
	w.Team.Allgather(x, w.bounds)
}

// ShareRows has the team fill out, if flops, the cost of that, outweighs the
// trouble. Each call of do writes the rows from lo up to hi, and nothing else.
func (w *Work) ShareRows(flops float64, out Matrix, do func(w *Work, lo, hi int)) {
	d := w.Divide(out.Rows, flops, len(out.Data))
	d.Each(do)
	d.Gather(out.Data)
}

// ShareSum sets out to a sum over n items, with the team if that pays. Each call
// of do adds the terms of the items from lo up to hi to sum.
func (w *Work) ShareSum(n int, flops float64, out []float64, do func(w *Work, lo, hi int, sum []float64)) {
	w.Divide(n, flops, 2*len(out)).Sum(out, do)
}
