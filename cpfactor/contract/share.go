package contract

import (
	"slices"

	"tsmpi/cpfactor"
)

const (
	// batchSize is the most terms in a batch: the width of the widest matrix kernel.
	batchSize = 32
	// tapeSize is the most numbers that a tile should keep on its tape, so that
	// they are still in the second-level cache for the sweep back.
	tapeSize = 48 << 10
)

// View is a matrix whose rows are Stride apart.
type View struct {
	Data   []float64
	Stride int
}

// Batch is the terms of a group from Lo up to Hi, all active or all frozen.
type Batch struct {
	Group, Lo, Hi int
	Active        bool
	// Features and, if the batch is active, Gradient are for the caller to set:
	// a matrix for each site, with a row for each feature and a column for each term.
	Features, Gradient []View

	place span // in the list of all terms
	// The same with a row for each term, where the right side of a tile needs a gradient.
	featuresByTerm, gradientByTerm [][]float64
}

// Share is one worker's part of a sum over pairs.
type Share struct {
	// Batches lists the terms that the part involves.
	Batches []*Batch
	// Flops is the operations of Contract.
	Flops float64

	groups          []Group
	columns         []column
	tape            Tape
	images, adjoint []float64
	spare           []float64
}

// column is the tiles of one form that have the same right terms: width of
// those in a batch, from offset.
type column struct {
	form          *Form
	batch         *Batch
	offset, width int
	rows          []*Batch
	// pulls is whether the right terms get a gradient from any of the tiles.
	pulls bool
	// kept holds the images of frozen terms, from the first use on.
	kept  []float64
	ready bool
	// fleeting images are made on each site when needed, and again on the way
	// back. That is quicker than memory if they are many, cheap and used once.
	fleeting bool
}

// Share returns the part of one of several workers.
func (p Pairs) Share(worker, workers int) *Share {
	t := p.triangle()
	rows, cols := t.rectangle(worker, workers)
	cols.hi = max(cols.lo, min(cols.hi, rows.hi))
	rows.lo = min(rows.hi, max(rows.lo, cols.lo))
	batches := t.batches(rows, cols)
	s := &Share{groups: p.Groups}
	used := map[*Batch]bool{}
	for _, right := range batches {
		for _, f := range p.Forms {
			if f.Col != right.Group || right.place.meet(cols).size() == 0 {
				continue
			}
			var lefts []*Batch
			for _, left := range batches {
				inside := left.Group == f.Row && left.place.meet(rows).size() > 0 && left.place.lo >= right.place.lo
				if inside && (t.constant || left.Active || right.Active) {
					lefts, used[left], used[right] = append(lefts, left), true, true
				}
			}
			if lefts != nil {
				s.addColumns(f, right, lefts)
			}
		}
	}
	s.Batches = slices.DeleteFunc(batches, func(b *Batch) bool { return !used[b] })
	return s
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

// addColumns plans the tiles between right and the lefts, and reserves their storage.
func (s *Share) addColumns(f *Form, right *Batch, lefts []*Batch) {
	height, pulls := 0, false
	for _, left := range lefts {
		height = max(height, left.place.size())
		pull := right.Active && left != right
		if pull {
			s.byTerm(left, &left.featuresByTerm)
			s.byTerm(right, &right.gradientByTerm)
		}
		pulls = pulls || pull
		s.Flops += float64(left.place.size()*right.place.size()) * float64(f.pairFlops(count(left.Active, pull)))
	}
	keep := !right.Active && s.groups[right.Group].Frozen <= batchSize
	width := max(8, tapeSize/(height*(f.recurrence.inputs+f.recurrence.states))&^7)
	fleeting := len(lefts) == 1 && right.Active && f.imageFlops <= f.images && f.images*min(width, right.place.size()) > tapeSize
	s.Flops += float64(right.place.size() * (count(!keep, fleeting)*f.imageFlops + count(pulls)*f.adjointFlops))
	for offset := 0; offset < right.place.size(); offset += width {
		c := column{form: f, batch: right, offset: offset, width: min(width, right.place.size()-offset), rows: lefts, pulls: pulls, fleeting: fleeting}
		if keep {
			grow(&c.kept, f.images*c.width)
		} else {
			grow(&s.images, f.images*c.width)
		}
		grow(&s.adjoint, count(pulls)*f.images*c.width)
		s.tape.Reserve(f.recurrence, padded(height, c.width)*c.width)
		s.columns = append(s.columns, c)
	}
}

// byTerm allocates a batch's matrices with a row for each term, once.
func (s *Share) byTerm(b *Batch, matrices *[][]float64) {
	if *matrices == nil {
		dims := s.groups[b.Group].Dims
		for _, v := range NewViews(dims, b.place.size()) {
			*matrices = append(*matrices, v.Data)
		}
		grow(&s.spare, slices.Max(dims)*b.place.size())
	}
}

// NewViews returns matrices of zeros with the given numbers of rows, one after
// another in memory.
func NewViews(rows []int, cols int) []View {
	size := 0
	for _, n := range rows {
		size += (n*cols + 7) &^ 7
	}
	storage, views := make([]float64, size), make([]View, len(rows))
	for j, n := range rows {
		views[j], storage = View{storage[:n*cols], cols}, storage[(n*cols+7)&^7:]
	}
	return views
}

// Contract returns the worker's part of the sum, and adds its gradient to the
// batches. The terms of group g count scales[g] times. The features of frozen
// terms must not change between calls.
func (s *Share) Contract(scales []cpfactor.Scaled) float64 {
	for _, b := range s.Batches {
		s.open(b)
	}
	sum := 0.0
	for i := range s.columns {
		c := &s.columns[i]
		sum += s.contractColumn(c, scales[c.form.Row].Mul(scales[c.form.Col]))
	}
	for _, b := range s.Batches {
		s.close(b)
	}
	return sum
}
