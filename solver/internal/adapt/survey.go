package adapt

import (
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
)

const (
	// slow is the ratio of successive coefficients above which a split gains more than a higher degree. It is a little above layerRatio.
	slow = 0.45
	// aligned is the correlation above which coefficients come from the ends of their piece: within 9 degrees, or 0.6% of its width.
	aligned = 0.95
)

// A piece is what the coefficients on one piece of a mesh say.
type piece struct {
	lo, hi, share float64
	coef          linalg.Matrix
	amplitudes    []float64
	// local is the decay in the L2 norm. The other is the same unless the piece is degenerate.
	local decay
	decay
	// ends tells at which ends the last coefficients are concentrated. If at neither, that is at centre in [-1, 1].
	ends   [2]bool
	centre float64
	// singular is set if they fall slowly because of an end.
	singular bool
	// exposed is set if no finer layers lie beyond such an end, and graded if coarser ones lie the other way.
	exposed, graded bool
	// degenerate is set if it is singular at an end where the equation degenerates. An error
	// there acts as a wrong boundary value would, and counts by its height however narrow it is.
	degenerate bool
	// ringing is set if the very last coefficients dwarf those before. That is how
	// Galerkin's method answers, all along the axis, a boundary layer that it cannot see.
	ringing bool
}

func (p piece) degree() int { return len(p.amplitudes) - 1 }

// height returns the decay of the largest error at a singular end, where a polynomial resolves
// 1/levels² of its piece. It adds up the scales that are still finer.
func (p piece) height() decay {
	// The mildest singularity for which the narrowest piece gives three digits: x^0.05.
	const mildest = 0.1
	d := p.local
	d.exponent = max(d.exponent-1, mildest)
	d.tail *= float64(d.levels) / math.Sqrt(p.share) / min(d.exponent/2, 1)
	return d
}

// survey reads the scaled Legendre coefficients on each piece of a mesh.
func (a *Axis) survey(m basis.Mesh, coef []linalg.Matrix) []piece {
	pieces, last := make([]piece, len(coef)), len(coef)-1
	// On a narrow piece the lowest coefficients belong to the neighbours' scale.
	first := min(last, 1) * m.Joined
	for i, c := range coef {
		pieces[i] = a.read(c, first)
		pieces[i].lo, pieces[i].hi = m.Breaks[i], m.Breaks[i+1]
		pieces[i].share = (m.Breaks[i+1] - m.Breaks[i]) / (m.Breaks[last+1] - m.Breaks[0])
	}
	for i := range pieces {
		p, outermost := &pieces[i], [2]bool{i == 0, i == last}
		for side, outwards := range [2]int{1, -1} {
			if !innermost(pieces, i, -outwards) {
				continue
			}
			p.exposed = p.exposed || p.ends[side]
			if next := i + outwards; next >= 0 && next <= last && 2*p.share < pieces[next].share {
				p.graded = p.graded || p.ends[side]
				if further := next + outwards; further >= 0 && further <= last {
					p.compare(side, pieces[next], pieces[further], m.Joined+1, outermost[side] && a.power[side])
				}
			}
		}
		p.decay = p.local
		p.degenerate = p.singular && (p.ends[0] && outermost[0] && a.degenerate[0] || p.ends[1] && outermost[1] && a.degenerate[1])
		if p.degenerate {
			p.decay = p.height()
		}
	}
	return pieces
}

// innermost reports whether the layers do not go on beyond piece i in a direction.
func innermost(pieces []piece, i, direction int) bool {
	next := i + direction
	return next < 0 || next >= len(pieces) || 2*pieces[next].share > pieces[i].share
}

// read returns what one piece's own coefficients say, from the first on.
func (a *Axis) read(c linalg.Matrix, first int) piece {
	p := piece{coef: c, amplitudes: rowNorms(c)}
	p.local = fitDecay(p.amplitudes[first:], first, 2)
	// The conditions at the ends bend the last coefficients, as in the tau method.
	kept := max(c.Rows-a.needs.Order, min(first+4, c.Rows))
	straight := lastColumn(c.Band(0, kept))
	p.centre = correlation(straight, first, 1)
	if correlation(straight, first, 2) > aligned {
		p.ends = [2]bool{p.centre < aligned, p.centre > -aligned}
	}
	p.singular = p.local.ratio > slow && p.ends != [2]bool{}
	if bent := c.Rows - 2; a.needs.Order >= 2 && bent > max(first, bent/2) {
		p.ringing = linalg.Norm(p.amplitudes[bent:]) > gain*slices.Max(p.amplitudes[max(first, bent/2):bent])
	}
	return p
}

// lastColumn returns the combination of the columns that rules the last two rows. Each degree
// belongs to another scale of the other axes, so whole rows drift apart even at a singular end.
func lastColumn(c linalg.Matrix) linalg.Matrix {
	direction := c.Band(c.Rows-1, c.Rows)
	if before := c.Band(max(c.Rows-2, 0), max(c.Rows-1, 1)); linalg.Norm(before.Data) > linalg.Norm(direction.Data) {
		direction = before
	}
	return new(linalg.Work).MulT(c, direction)
}

// compare reads the power of a singularity from the two layers around it, which a low degree
// cannot do alone. Their norms from the given degree on go like the width to half the exponent.
// A piece that decays much faster has reached the scale of a layer, unless the equation has a power there, which has no scale.
func (p *piece) compare(side int, inner, outer piece, degree int, power bool) {
	// A piece's own exponent is too steep by up to this, as its first coefficients fall faster than the law.
	const bias = 2.5
	exponent := 2 * math.Log(linalg.Norm(outer.amplitudes[degree:])/linalg.Norm(inner.amplitudes[degree:])) / math.Log(outer.share/inner.share)
	// A smooth function has 2*degree + 1, and one that is not bounded less than 1.
	if outer.share > 2*inner.share && exponent > 0.5 && exponent < float64(2*degree)+0.5 && (power || p.local.exponent < exponent+bias) {
		p.ends, p.singular, p.exposed, p.graded = [2]bool{side == 0, side == 1}, true, true, true
		p.local = p.local.flattened(exponent)
	}
}

func totalTail(pieces []piece) (tail float64) {
	for _, p := range pieces {
		tail = math.Hypot(tail, p.tail)
	}
	return tail
}
