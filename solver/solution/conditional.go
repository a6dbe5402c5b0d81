package solution

import (
	"math"

	"tsmpi/simd/linalg"
)

// conditional is what it takes to draw one coordinate, given the state v after the earlier ones.
type conditional struct {
	*cells
	left, right int
	// Row c of matrices is the core on cell c. Row c of cumulative times v, or for a square
	// times the products v[a]*v[b], is the mass up to the end of that cell.
	matrices, cumulative linalg.Matrix
}

func (p *Sampler) conditional(w *linalg.Work, part, site int) conditional {
	core, s := p.trains[part].Core(site), p.sites[part][site]
	c := conditional{cells: s.cells, left: core.Left, right: core.Right, matrices: w.Mul(s.table, core.ByMode())}
	n := len(s.measures)
	if p.squared {
		c.cumulative = linalg.New(n, c.left*c.left)
		for i := range n {
			m := c.matrices.Band(i, i+1).Shaped(c.left, c.right)
			w.Gemm(false, true, 1, m, m, 0, c.cumulative.Band(i, i+1).Shaped(c.left, c.left))
		}
	} else {
		c.cumulative = w.Mul(c.matrices.Shaped(n*c.left, c.right), s.after).Shaped(n, c.left)
	}
	rowsTimes(c.cumulative, s.measures)
	for i := 1; i < n; i++ {
		linalg.Axpy(1, c.cumulative.Row(i-1), c.cumulative.Row(i))
	}
	return c
}

// draw returns the coordinate at which the mass reaches the given share, and sets next to the state after it.
// The features are v, or its products. Where the density dips below zero, it finds one of the crossings.
func (c *conditional) draw(next, v, features []float64, share float64) float64 {
	lo, hi := -1, c.cumulative.Rows-1
	total := linalg.Dot(c.cumulative.Row(hi), features)
	below, above := 0.0, 1.0
	for hi-lo > 1 {
		middle := (lo + hi) / 2
		if mass := linalg.Dot(c.cumulative.Row(middle), features) / total; mass < share {
			lo, below = middle, mass
		} else {
			hi, above = middle, mass
		}
	}
	clear(next)
	matrix := c.matrices.Row(hi)
	for a, entry := range v {
		linalg.Axpy(entry/math.Abs(total), matrix[a*c.right:][:c.right], next)
	}
	within := (share - below) / (above - below)
	if !(within >= 0 && within <= 1) {
		within = share
	}
	return c.ends[hi] + (c.ends[hi+1]-c.ends[hi])*within
}
