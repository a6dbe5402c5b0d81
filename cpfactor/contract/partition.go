package contract

import (
	"math"
	"sort"
)

// Group is a set of terms of one kind. Each has a vector of Dims[j] features
// on site j. The first Frozen need no gradient.
type Group struct {
	Dims          []int
	Frozen, Terms int
}

// Pairs is the sum of forms over the pairs of terms that have an active term,
// or, if no term at all is active, over all pairs.
type Pairs struct {
	Groups []Group
	Forms  []*Form
}

// segment is the frozen or the active terms of a group, from lo up to hi in the
// list of all terms. The group starts at origin.
type segment struct {
	span
	group, origin int
	active        bool
}

type span struct{ lo, hi int }

func (s span) meet(t span) span {
	lo := max(s.lo, t.lo)
	return span{lo, max(lo, min(s.hi, t.hi))}
}

func (s span) size() int { return s.hi - s.lo }

// triangle is the pairs (i, j) of terms with j <= i.
type triangle struct {
	segments []segment
	// cost is the operations for one pair of terms of two segments.
	cost     [][]float64
	terms    int
	constant bool // no term is active
}

func (p Pairs) triangle() *triangle {
	t := &triangle{constant: true}
	for g, group := range p.Groups {
		split, end := t.terms+group.Frozen, t.terms+group.Terms
		t.segments = append(t.segments, segment{span{t.terms, split}, g, t.terms, false}, segment{span{split, end}, g, t.terms, true})
		t.terms, t.constant = end, t.constant && split == end
	}
	for _, row := range t.segments {
		costs := make([]float64, len(t.segments))
		for i, col := range t.segments {
			for _, f := range p.Forms {
				if f.Row == row.group && f.Col == col.group && (t.constant || row.active || col.active) {
					costs[i] += float64(f.pairFlops(count(row.active, col.active)))
				}
			}
		}
		t.cost = append(t.cost, costs)
	}
	return t
}

func count(flags ...bool) (n int) {
	for _, f := range flags {
		if f {
			n++
		}
	}
	return n
}

// weigh returns the operations and the number of the pairs in a rectangle.
func (t *triangle) weigh(rows, cols span) (flops, pairs float64) {
	// below counts the pairs with i < r, j < c and j <= i.
	below := func(r, c int) float64 {
		c = min(r, c)
		return float64(c)*float64(c+1)/2 + float64(r-c)*float64(c)
	}
	for a, row := range t.segments {
		for b, col := range t.segments {
			if r, c := row.meet(rows), col.meet(cols); t.cost[a][b] > 0 {
				n := below(r.hi, c.hi) - below(r.lo, c.hi) - below(r.hi, c.lo) + below(r.lo, c.lo)
				flops, pairs = flops+n*t.cost[a][b], pairs+n
			}
		}
	}
	return flops, pairs
}

// Size returns about how many operations the sum takes, and on how many pairs.
func (p Pairs) Size() (flops, pairs float64) {
	t := p.triangle()
	return t.weigh(span{0, t.terms}, span{0, t.terms})
}

// rectangle returns the pairs of one of several workers. The triangle is cut
// into strips of rows and each strip into columns, so that the pieces cost the
// same and are nearly square. A worker then needs about terms*sqrt(2/workers)
// of the terms, which is what bounds the work that is repeated.
func (t *triangle) rectangle(worker, workers int) (rows, cols span) {
	all := span{0, t.terms}
	total, pairs := t.weigh(all, all)
	if total == 0 {
		return rows, cols
	}
	side := int(math.Ceil(math.Sqrt(pairs / float64(workers))))
	// cut returns the place where a rising cost reaches part/whole of its end.
	cut := func(cost func(int) float64, part, whole int) int {
		if part == whole {
			return t.terms
		}
		goal := cost(t.terms) * float64(part) / float64(whole)
		return sort.Search(t.terms, func(i int) bool { return cost(i)+cost(i+1) >= 2*goal })
	}
	above := func(row int) float64 {
		flops, _ := t.weigh(span{0, row}, all)
		return flops
	}
	for before := 0; ; {
		after := int(math.Round(above(min(t.terms, rows.hi+side)) / total * float64(workers)))
		after = max(after, before+1)
		rows = span{rows.hi, cut(above, after, workers)}
		if worker < after {
			left := func(col int) float64 {
				flops, _ := t.weigh(rows, span{0, col})
				return flops
			}
			return rows, span{cut(left, worker-before, after-before), cut(left, worker-before+1, after-before)}
		}
		before = after
	}
}
