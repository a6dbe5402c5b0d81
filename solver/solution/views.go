package solution

import (
	"fmt"
	"math"
	"slices"
)

// viewPrefix begins the names of a view's arrays in a file.
func viewPrefix(k int) string { return fmt.Sprintf("view%d_", k+1) }

// views returns the solution and then those of its views that can be compared with it, each alone and with its tolerance.
func (s *Solution) views() (all []*Solution) {
	for _, view := range append([]*Solution{s}, s.Views...) {
		if alone := *view; view == s || s.Witnessed() && view.Witnessed() {
			alone.Tolerance, alone.AbsoluteTolerance, alone.Views, alone.work = s.Tolerance, s.AbsoluteTolerance, nil, s.work
			all = append(all, &alone)
		}
	}
	return all
}

// sharper reports whether a number has more digits than another reading of it. A view that has lost
// a part of the solution may give a tiny value with a tiny error, so absolute errors are not compared.
func (n Number) sharper(other Number) bool {
	return n.finite() && !(other.finite() && math.Abs(other.Error.Over(other.Value)) <= math.Abs(n.Error.Over(n.Value)))
}

// doubts reports whether one of the numbers is not good. Only then is a further view worth its cost.
func (s *Solution) doubts(numbers []Number) bool {
	return slices.ContainsFunc(numbers, func(n Number) bool { return s.Grade(n) != Good })
}

// mend puts each of others in the place of the same number in best, if that is not good and the other is sharper.
func (s *Solution) mend(best, others []Number) {
	for i, n := range others {
		if s.Grade(best[i]) != Good && n.sharper(best[i]) {
			best[i] = n
		}
	}
}
