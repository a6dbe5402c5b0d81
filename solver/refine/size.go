package refine

import (
	"cmp"

	"tsmpi/solver/discrete"
)

// typicalWidth is the width that the estimate of memory assumes for a solution.
const typicalWidth = 16

// Size returns the mode counts that the job sets or its data calls for, and an
// estimate of the bytes that one slab takes at those counts and a typical width.
func (l *Ladder) Size() (modes []int, bytes float64, err error) {
	p := l.p
	if modes, _, err = l.least(discrete.Intervals(p), max(p.Settings.Tolerance/10, l.floor())); err != nil {
		return nil, 0, err
	}
	data, width := 0, min(typicalWidth, p.Settings.MaxRank)
	for _, c := range discrete.Inputs(p) {
		data = max(data, c.Width())
	}
	// The data is held with the operator applied and in mirror image, and the
	// solution as two levels, a guess and the iterate. The collector doubles both.
	wide := float64(data * (1 + p.Terms[1].Width()))
	for j, a := range p.Axes {
		bytes += 2 * 8 * float64(max(modes[j], a.Modes)) * (3*wide*wide + 6*float64(width*width))
		modes[j] = cmp.Or(a.Modes, modes[j])
	}
	return modes, bytes, nil
}
