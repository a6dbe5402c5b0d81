package formula

// allowance bounds the time and memory that a job's formulas take to compile, in
// units of about 50 ns. It grows with the dimension, to leave room for a million
// terms at d = 1000. Counting, unlike a clock, refuses the same jobs everywhere.
func (s *Scope) allowance() int { return 12_000_000 + 80_000*min(s.Dim, 1000) }

func (b *builder) spend(work int) {
	if b.scope.work += work; b.scope.work > b.scope.allowance() {
		panic(b.inseparable(b.here, "lower the dimension or the power, or write a nested sum as a product of sums or with lap",
			"expands past the limit on the size of a job's formulas"))
	}
}

// forecast watches a long series of tasks, and gives up as soon as it is plain
// that the rest would pass the limit.
type forecast struct {
	// left counts the tasks to come, and mark is the work done before the current one.
	left, mark int
	// recent is what the last few tasks took.
	recent [4]int
}

func (b *builder) forecast(tasks int) forecast { return forecast{left: tasks, mark: b.scope.work} }

// done notes the end of a task.
func (f *forecast) done(b *builder) {
	f.left--
	f.recent[f.left%len(f.recent)], f.mark = b.scope.work-f.mark, b.scope.work
	// Tasks that shrink, as the rows of a triangle do, take half of the plain estimate.
	if rest := min(f.recent[0], f.recent[1], f.recent[2], f.recent[3]) * f.left / 2; rest > b.scope.allowance() {
		b.spend(rest)
	}
}
