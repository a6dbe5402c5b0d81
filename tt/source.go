package tt

import (
	"tsmpi/simd/linalg"
)

// Source is a train that is known by what its cores do to a matrix, because
// they are too wide to write out: a CP tensor, or a product of two trains.
type Source interface {
	// Modes returns the mode count of each site.
	Modes() []int
	// Shape returns that of a site's core.
	Shape(site int) Shape
	// Exponent is the power of two that multiplies the product of the cores.
	Exponent() int
	// Whole returns the source with one site's core at hand, so that each worker can use that by itself.
	Whole(site int) Source
	// AddLeft adds weight times a site's core, with its left bond combined by the rows of l, to dst from right index side on.
	AddLeft(w *linalg.Work, site int, l linalg.Matrix, weight float64, dst Core, side int)
	// AddRight adds weight times a site's core, with its right bond combined by the columns of r, to dst.
	AddRight(w *linalg.Work, site int, r linalg.Matrix, weight float64, dst Core)
}

// CoreOf writes out one core of a source.
func CoreOf(w *linalg.Work, s Source, site int) Core {
	shape := s.Shape(site)
	out := NewCore(shape.Left, shape.Modes, shape.Right)
	s.AddLeft(w, site, linalg.Identity(shape.Left), 1, out, 0)
	return out
}

// Exponent implements Source.
func (t *Train) Exponent() int { return t.Exp }

// Whole implements Source.
func (t *Train) Whole(site int) Source { return t.FetchedAt(site) }

// FetchedAt is Fetched for one site.
func (t *Train) FetchedAt(site int) *Train {
	if t.cores[site].data.Store() == nil {
		return t
	}
	out := t.Copy()
	out.cores[site].data = linalg.Keep(t.Core(site).Data)
	return out
}

// AddLeft implements Source.
func (t *Train) AddLeft(w *linalg.Work, site int, l linalg.Matrix, weight float64, dst Core, side int) {
	c := t.Core(site)
	if c.Right == dst.Right {
		w.Gemm(false, false, weight, l, c.Wide(), 1, dst.Wide())
		return
	}
	defer w.Release(w.Mark())
	block := TempCore(w, l.Rows, c.Modes, c.Right)
	w.Gemm(false, false, 1, l, c.Wide(), 0, block.Wide())
	dst.AddBlock(0, side, weight, block)
}

// AddRight implements Source.
func (t *Train) AddRight(w *linalg.Work, site int, r linalg.Matrix, weight float64, dst Core) {
	w.Gemm(false, false, weight, t.Core(site).Tall(), r, 1, dst.Tall())
}

// FromLeft returns a site's core with its left bond combined by the rows of l.
func (t *Train) FromLeft(w *linalg.Work, site int, l linalg.Matrix) Core {
	c := t.Core(site)
	return Core{l.Rows, c.Modes, c.Right, w.Mul(l, c.Wide()).Data}
}

// FromRight returns a site's core with its right bond combined by the columns of r.
func (t *Train) FromRight(w *linalg.Work, site int, r linalg.Matrix) Core {
	c := t.Core(site)
	return Core{c.Left, c.Modes, r.Cols, w.Mul(c.Tall(), r).Data}
}
