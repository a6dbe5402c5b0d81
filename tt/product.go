package tt

import (
	"tsmpi/simd/linalg"
)

// product is an operator times a train. An index of its bond is a pair: the
// operator's index, and then the train's, which runs fastest.
type product struct {
	op    Operator
	x     *Train
	modes []int
	bands map[*linalg.Matrix]*linalg.Banded
}

// On returns the operator times t as a Source, so that it can be rounded
// without being written out. The operator's matrices may be rectangular.
func (op Operator) On(t *Train) Source {
	if op == nil {
		return Zero(t.Modes())
	}
	return newProduct(op, t)
}

func newProduct(op Operator, t *Train) *product {
	p := &product{op, t, t.Modes(), map[*linalg.Matrix]*linalg.Banded{}}
	for j, site := range op {
		for _, b := range site.Blocks {
			if b.Matrix == nil {
				continue
			}
			p.modes[j] = b.Matrix.Rows
			if p.bands[b.Matrix] == nil {
				p.bands[b.Matrix] = linalg.NewBanded(*b.Matrix)
			}
		}
	}
	return p
}

func (p *product) Modes() []int  { return p.modes }
func (p *product) Exponent() int { return p.x.Exp }

func (p *product) Shape(site int) Shape {
	x := p.x.Shape(site)
	return Shape{p.op[site].Left * x.Left, p.modes[site], p.op[site].Right * x.Right}
}

func (p *product) Whole(site int) Source {
	return &product{p.op, p.x.FetchedAt(site), p.modes, p.bands}
}

// addImage adds the block, applied to the modes of c, to dst from right index side on.
func (p *product) addImage(w *linalg.Work, dst Core, side int, b Block, c Core) {
	if b.Matrix == nil {
		dst.AddBlock(0, side, b.Weight, c)
		return
	}
	w.MulBatch(b.Weight, p.bands[b.Matrix], c.Tall(), 1, dst.Data[side:], dst.Right)
}

func (p *product) AddLeft(w *linalg.Work, site int, l linalg.Matrix, weight float64, dst Core, side int) {
	defer w.Release(w.Mark())
	at, c := p.op[site], p.x.Core(site)
	part, image := w.Temp(l.Rows, c.Left), TempCore(w, l.Rows, c.Modes, c.Right)
	for from := range at.Left {
		part.SetColumns(l, from*c.Left)
		w.Gemm(false, false, weight, part, c.Wide(), 0, image.Wide())
		for _, b := range at.Blocks {
			if b.From == from {
				p.addImage(w, dst, side+b.To*c.Right, b, image)
			}
		}
	}
}

func (p *product) AddRight(w *linalg.Work, site int, r linalg.Matrix, weight float64, dst Core) {
	defer w.Release(w.Mark())
	at, c := p.op[site], p.x.Core(site)
	image := TempCore(w, c.Left, c.Modes, r.Cols)
	for to := range at.Right {
		w.Gemm(false, false, weight, c.Tall(), r.Band(to*c.Right, (to+1)*c.Right), 0, image.Tall())
		for _, b := range at.Blocks {
			if b.To == to {
				p.addImage(w, dst.Band(b.From*c.Left, (b.From+1)*c.Left), 0, b, image)
			}
		}
	}
}
