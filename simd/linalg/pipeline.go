package linalg

// Pipeline shares a back substitution in which the rows of x, one for each item, wait for all later
// rows. Stage s is the columns from stages[s] up to stages[s+1], and waits for the later stages too.
//
// Each call of do solves one tile: a part's rows, from lo up to hi, in one stage. It may read the later rows in that stage, and
// its own in the later stages. The last part begins, and each follows one stage behind the next. So p parts
// take k+p-1 steps for k stages. A process passes the rows that are solved to the one before it.
//
// If paired(i) holds, row i is solved together with row i-1, by the part of that row.
func (d Division) Pipeline(x Matrix, stages []int, paired func(row int) bool, do func(w *Work, stage, lo, hi int)) {
	first, end := d.own()
	if first == end {
		return
	}
	edge := func(part int) int {
		row := d.start(part)
		if row < d.items && paired(row) {
			row++
		}
		return row
	}
	top, bottom, count := d.start(first), d.start(end), len(stages)-1
	for step := range count + end - first - 1 {
		stageOf := func(part int) int { return count - 1 - step + end - 1 - part }
		if s := stageOf(end - 1); s >= 0 {
			d.receive(+1, x.Band(bottom, d.items), stages[s], stages[s+1])
		}
		d.each(func(w *Work, part int) {
			if s := stageOf(part); 0 <= s && s < count && edge(part) < edge(part+1) {
				defer w.Release(w.Mark())
				do(w, s, edge(part), edge(part+1))
			}
		})
		if s := stageOf(first); first > 0 && s < count {
			d.send(-1, x.Band(top, d.items), stages[s], stages[s+1])
		}
	}
	d.send(+1, x.Band(bottom, edge(end)), 0, x.Cols)
	d.receive(-1, x.Band(top, edge(first)), 0, x.Cols)
}

// send passes the columns from lo up to hi of m, if it has rows, to the next process or, if side is -1, the one before.
func (d Division) send(side int, m Matrix, lo, hi int) {
	if w := d.w; m.Rows > 0 {
		defer w.Release(w.Mark())
		message := w.Temp(m.Rows, hi-lo)
		message.SetColumns(m, lo)
		w.Team.Exchange(w.Team.Process()+side, message.Data, nil)
	}
}

// receive is the other end of send.
func (d Division) receive(side int, m Matrix, lo, hi int) {
	if w := d.w; m.Rows > 0 {
		defer w.Release(w.Mark())
		message := w.Temp(m.Rows, hi-lo)
		w.Team.Exchange(w.Team.Process()+side, nil, message.Data)
		m.SetBlock(0, lo, message)
	}
}

// Parts returns the number of parts.
func (d Division) Parts() int { return d.parts }
