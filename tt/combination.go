package tt

import (
	"math"
	"slices"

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
func Combination(terms ...Term) Source {
	modes := terms[0].Source.Modes()
	s := &combination{offsets: [][]int{make([]int, len(modes))}, exp: math.MinInt}
	for _, t := range terms {
		if train, ok := t.Source.(*Train); t.Weight.Frac == 0 || ok && train.IsZero() {
			continue
		}
		ends := slices.Clone(s.offsets[len(s.terms)])
		for bond := range ends {
			ends[bond] += t.Source.Shape(bond).Left
		}
		s.terms, s.offsets = append(s.terms, t), append(s.offsets, ends)
		s.exp = max(s.exp, t.Weight.Exp+t.Source.Exponent())
	}
	if len(s.terms) == 0 {
		return Zero(modes)
	}
	return s
}

func (s *combination) Modes() []int  { return s.terms[0].Source.Modes() }
func (s *combination) Exponent() int { return s.exp }

func (s *combination) Shape(site int) Shape {
	_, left := s.span(len(s.terms)-1, site)
	_, right := s.span(len(s.terms)-1, site+1)
	return Shape{left, s.terms[0].Source.Shape(site).Modes, right}
}

func (s *combination) Whole(site int) Source {
	terms := slices.Clone(s.terms)
	for i, t := range terms {
		terms[i].Source = t.Source.Whole(site)
	}
	return &combination{terms, s.offsets, s.exp}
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

func (s *combination) AddLeft(w *linalg.Work, site int, l linalg.Matrix, weight float64, dst Core, side int) {
	defer w.Release(w.Mark())
	for i, t := range s.terms {
		lo, hi := s.span(i, site)
		part := w.Temp(l.Rows, hi-lo)
		part.SetColumns(l, lo)
		first, _ := s.span(i, site+1)
		t.Source.AddLeft(w, site, part, weight*s.weight(i, site), dst, side+first)
	}
}

func (s *combination) AddRight(w *linalg.Work, site int, r linalg.Matrix, weight float64, dst Core) {
	for i, t := range s.terms {
		t.Source.AddRight(w, site, r.Band(s.span(i, site+1)), weight*s.weight(i, site), dst.Band(s.span(i, site)))
	}
}
