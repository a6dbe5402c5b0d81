package tt

import (
	"math"

	"tsmpi/simd/linalg"
)

// Term is a source times a weight.
type Term struct {
	Weight linalg.Scaled
	Source Source
}

// combination is a sum of terms. Its inner bonds hold theirs side by side.
type combination struct {
	terms []Term
	// offsets[i][bond] is where term i starts in a bond; one more row has the totals.
	offsets [][]int
	exp     int
}

// Combination returns the weighted sum of one or more sources with the same
// mode counts, so that it can be rounded without being written out.
func Combination(w *linalg.Work, terms ...Term) Source {
	modes := terms[0].Source.Modes()
	s := &combination{offsets: [][]int{make([]int, len(modes))}, exp: math.MinInt}
	for _, t := range terms {
		if train, ok := t.Source.(*Train); t.Weight.Frac == 0 || ok && train.IsZero() {
			continue
		}
		ends := leftRanks(w, t.Source)
		for bond, start := range s.offsets[len(s.terms)] {
			ends[bond] += start
		}
		s.terms, s.offsets = append(s.terms, t), append(s.offsets, ends)
		s.exp = max(s.exp, t.Weight.Exp+t.Source.Exponent())
	}
	if len(s.terms) == 0 {
		return Zero(modes)
	}
	return s
}

// leftRanks returns the TT rank to the left of each site. A source that does not tell is probed.
func leftRanks(w *linalg.Work, s Source) []int {
	ranks := make([]int, len(s.Modes()))
	ranks[0] = 1
	known, ok := s.(interface{ rightRank(site int) int })
	for j := range len(ranks) - 1 {
		if ok {
			ranks[j+1] = known.rightRank(j)
		} else {
			ranks[j+1] = s.FromLeft(w, j, linalg.New(1, ranks[j])).Right
		}
	}
	return ranks
}

func (t *Train) rightRank(site int) int { return t.Shape(site).Right }

func (s *combination) Modes() []int  { return s.terms[0].Source.Modes() }
func (s *combination) Exponent() int { return s.exp }

func (s *combination) rightRank(site int) int {
	_, hi := s.span(len(s.terms)-1, site+1)
	return hi
}

// span returns the indices of a bond that belong to a term. All terms share the outer bonds.
func (s *combination) span(term, bond int) (lo, hi int) {
	if bond == 0 || bond == len(s.offsets[0]) {
		return 0, 1
	}
	return s.offsets[term][bond], s.offsets[term+1][bond]
}

// weight is what a term's core on a site is multiplied by.
func (s *combination) weight(term, site int) float64 {
	if site > 0 {
		return 1
	}
	t := s.terms[term]
	return math.Ldexp(t.Weight.Frac, t.Weight.Exp+t.Source.Exponent()-s.exp)
}

func (s *combination) FromLeft(w *linalg.Work, site int, l linalg.Matrix) (out Core) {
	defer w.Release(w.Mark())
	for i, t := range s.terms {
		lo, hi := s.span(i, site)
		part := w.Temp(l.Rows, hi-lo)
		part.SetColumns(l, lo)
		c := t.Source.FromLeft(w, site, part)
		if i == 0 {
			out = NewCore(c.Left, c.Modes, s.rightRank(site))
		}
		side, _ := s.span(i, site+1)
		out.AddBlock(0, side, s.weight(i, site), c)
	}
	return out
}

func (s *combination) FromRight(w *linalg.Work, site int, r linalg.Matrix) (out Core) {
	for i, t := range s.terms {
		c := t.Source.FromRight(w, site, r.Band(s.span(i, site+1)))
		if i == 0 {
			out = NewCore(s.rightRank(site-1), c.Modes, c.Right)
		}
		top, _ := s.span(i, site)
		out.AddBlock(top, 0, s.weight(i, site), c)
	}
	return out
}
