package linalg

// Share calls do for each item below n. Each call may write only its own
// entries of out, which must start as zeros. Where flops, the cost of all the
// calls, outweighs the trouble, the team divides the items; out then ends the
// same on every process.
func (w *Work) Share(n int, flops float64, out []float64, do func(w *Work, item int)) {
	w.Flops += flops
	const threadFlops, flopsPerNumberSent = 2e6, 200
	if w.Team == nil || w.Team.Workers() == 1 || flops < threadFlops ||
		w.Team.Processes() > 1 && flops < threadFlops*float64(w.Team.Processes())+flopsPerNumberSent*float64(len(out)) {
		for item := range n {
			do(&Work{}, item)
		}
		return
	}
	workers := w.Team.Workers()
	w.Team.Each(func(worker int) {
		for item := worker * n / workers; item < (worker+1)*n/workers; item++ {
			do(&Work{}, item)
		}
	})
	w.Team.Sum(out)
}
