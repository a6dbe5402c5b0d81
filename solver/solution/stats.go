package solution

import "tsmpi/cpfactor"

// Stats are unweighted statistics over the axes that are not pinned.
type Stats struct {
	Mean, Std, RMS, Integral cpfactor.Scaled
	Log10Volume              float64
}

// End returns the final time, or 1 for a stationary solution.
func (s *Solution) End() float64 { return s.Slabs[len(s.Slabs)-1].Spaces[0].Hi }

// Stats returns the statistics at time t, with x[i] pinned to fixed[i] (from
// 1). Pass End for the final time or a stationary solution. An error is the
// caller's: an axis that does not exist, or a time or place outside the box.
func (s *Solution) Stats(t float64, fixed map[int]float64) (Stats, error) { panic("not built yet") }
