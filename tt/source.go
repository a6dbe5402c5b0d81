package tt

import (
	"tsmpi/simd/linalg"
)

// Source is a train that is known by what its cores do to a matrix, because
// they are too wide to write out: a CP tensor, or a product of two trains.
type Source interface {
	// Modes returns the mode count of each site.
	Modes() []int
	// Exponent is the power of two that multiplies the product of the cores.
	Exponent() int
	// FromLeft returns a site's core with its left bond combined by the rows of l.
	FromLeft(w *linalg.Work, site int, l linalg.Matrix) Core
	// FromRight returns a site's core with its right bond combined by the columns of r.
	FromRight(w *linalg.Work, site int, r linalg.Matrix) Core
}

// Exponent implements Source.
func (t *Train) Exponent() int { return t.Exp }

// FromLeft implements Source.
func (t *Train) FromLeft(w *linalg.Work, site int, l linalg.Matrix) Core {
	c := t.Core(site)
	return Core{l.Rows, c.Modes, c.Right, w.Mul(l, c.Wide()).Data}
}

// FromRight implements Source.
func (t *Train) FromRight(w *linalg.Work, site int, r linalg.Matrix) Core {
	c := t.Core(site)
	return Core{c.Left, c.Modes, r.Cols, w.Mul(c.Tall(), r).Data}
}
