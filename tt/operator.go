package tt

import (
	"slices"

	"tsmpi/simd/linalg"
)

// Block is Weight times Matrix, on the modes of one site, from an index
// of the left bond to one of the right. A nil Matrix is the identity. Blocks share equal matrices.
type Block struct {
	From, To int
	Weight   float64
	Matrix   *linalg.Matrix
}

// Site holds the blocks between bonds of the sizes Left and Right.
type Site struct {
	Left, Right int
	Blocks      []Block
}

// Operator is a linear operator in TT form: the sum, over the paths through its
// sites, of the Kronecker product of their blocks. Nil is zero.
type Operator []Site

// Plus returns the sum of two operators.
func (op Operator) Plus(other Operator) Operator {
	if op == nil || other == nil {
		return slices.Concat(op, other)
	}
	sum := make(Operator, len(op))
	for j, site := range op {
		top, side := site.Left, site.Right
		if j == 0 {
			top = 0
		}
		if j == len(op)-1 {
			side = 0
		}
		sum[j] = Site{top + other[j].Left, side + other[j].Right, slices.Clone(site.Blocks)}
		for _, b := range other[j].Blocks {
			sum[j].Blocks = append(sum[j].Blocks, Block{b.From + top, b.To + side, b.Weight, b.Matrix})
		}
	}
	return sum
}

// Times returns factor times the operator.
func (op Operator) Times(factor float64) Operator {
	if op == nil || factor == 0 {
		return nil
	}
	out := slices.Clone(op)
	out[0].Blocks = slices.Clone(op[0].Blocks)
	for i := range out[0].Blocks {
		out[0].Blocks[i].Weight *= factor
	}
	return out
}

// Mapped returns the operator with each matrix replaced by its image under f,
// which sees each matrix once. Identity blocks stay as they are.
func (op Operator) Mapped(f func(linalg.Matrix) linalg.Matrix) Operator {
	out, images := slices.Clone(op), map[*linalg.Matrix]*linalg.Matrix{}
	for j := range out {
		out[j].Blocks = slices.Clone(op[j].Blocks)
		for i, b := range out[j].Blocks {
			if b.Matrix != nil && images[b.Matrix] == nil {
				image := f(*b.Matrix)
				images[b.Matrix] = &image
			}
			out[j].Blocks[i].Matrix = images[b.Matrix]
		}
	}
	return out
}

// Transposed returns the transpose of the operator.
func (op Operator) Transposed() Operator { return op.Mapped(linalg.Matrix.T) }

// Mirrored returns the operator with its sites in reverse order.
func (op Operator) Mirrored() Operator {
	out := slices.Clone(op)
	for j, site := range op {
		blocks := make([]Block, len(site.Blocks))
		for i, b := range site.Blocks {
			blocks[i] = Block{b.To, b.From, b.Weight, b.Matrix}
		}
		out[len(op)-1-j] = Site{site.Right, site.Left, blocks}
	}
	return out
}

// Apply returns the operator times t, unrounded: their TT ranks multiply.
func (op Operator) Apply(w *linalg.Work, t *Train) *Train {
	if op == nil || t.IsZero() {
		return Zero(t.Modes())
	}
	out, p := t.Copy().In(w.Store), newProduct(op, t)
	for j, c := range t.Cores() {
		core := NewCore(op[j].Left*c.Left, p.modes[j], op[j].Right*c.Right)
		for _, b := range op[j].Blocks {
			p.addImage(w, core.Band(b.From*c.Left, (b.From+1)*c.Left), b.To*c.Right, b, c)
		}
		out.Set(j, core)
	}
	return out
}

// Identity returns weight times the identity on the given number of sites.
func Identity(sites int, weight float64) Operator {
	op := make(Operator, sites)
	for j := range op {
		op[j] = Site{1, 1, []Block{{Weight: 1}}}
	}
	op[0].Blocks[0].Weight = weight
	return op
}
