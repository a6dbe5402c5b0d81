package contract

// batchSize is the most terms in a batch: the width of the widest matrix kernel.
const batchSize = 32

// View is a matrix whose rows are Stride apart.
type View struct {
	Data   []float64
	Stride int
}

// lines rounds a length up to whole cache lines.
func lines(n int) int { return (n + 7) &^ 7 }

// NewViews returns matrices of zeros with the given numbers of rows, one after
// another in memory.
func NewViews(rows []int, cols int) []View {
	size := 0
	for _, n := range rows {
		size += lines(n * cols)
	}
	storage, views := make([]float64, size), make([]View, len(rows))
	for j, n := range rows {
		views[j], storage = View{storage[:n*cols], cols}, storage[lines(n*cols):]
	}
	return views
}

// Batch is the terms of a group from Lo up to Hi, all active or all frozen.
type Batch struct {
	Group, Lo, Hi int
	Active        bool
	// Features and, if the batch is active, Gradient are for the caller to set:
	// a matrix for each site, with a row for each feature and a column for each term.
	Features, Gradient []View

	place span // in the list of all terms
}

// batches covers the rows and the columns, with no batch across an end of either.
func (t *triangle) batches(rows, cols span) []*Batch {
	var batches []*Batch
	for _, seg := range t.segments {
		for lo := seg.lo; lo < seg.hi; {
			hi := min(lo+batchSize, seg.hi)
			for _, end := range []int{rows.lo, rows.hi, cols.lo, cols.hi} {
				if end > lo {
					hi = min(hi, end)
				}
			}
			if place := (span{lo, hi}); place.meet(rows).size()+place.meet(cols).size() > 0 {
				batches = append(batches, &Batch{Group: seg.group, Lo: lo - seg.origin, Hi: hi - seg.origin, Active: seg.active, place: place})
			}
			lo = hi
		}
	}
	return batches
}
