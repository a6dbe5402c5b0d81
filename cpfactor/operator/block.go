package operator

import (
	"math"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// Block is a matrix that is zero outside Rows rows from Row and Cols columns
// from Col. Data holds that part by rows, or only its diagonal. Blocks come
// from an Algebra, never change, and are equal only if their pointers are.
type Block struct {
	Row, Col, Rows, Cols int
	Diagonal             bool
	Data                 []float64
	id                   int
}

// Term is a multiple of a block. The zero value is the zero matrix.
type Term struct {
	Weight float64
	Block  *Block
}

// Times returns x*t.
func (t Term) Times(x float64) Term { return Term{x * t.Weight, t.Block} }

// Algebra makes blocks and remembers their products, so that sites which carry
// the same matrices share storage and work. It serves one goroutine.
type Algebra struct {
	Work       *linalg.Work
	catalog    catalog
	blocks     []*Block
	products   map[[2]*Block]Term
	transposes map[*Block]Term
}

// NewAlgebra returns an algebra whose products go through w.
func NewAlgebra(w *linalg.Work) *Algebra {
	return &Algebra{Work: w, products: map[[2]*Block]Term{}, transposes: map[*Block]Term{}}
}

// Diagonal returns the matrix whose entry (row+i, col+i) is values[i].
func (a *Algebra) Diagonal(row, col int, values []float64) Term {
	for len(values) > 0 && values[0] == 0 {
		row, col, values = row+1, col+1, values[1:]
	}
	for len(values) > 0 && values[len(values)-1] == 0 {
		values = values[:len(values)-1]
	}
	n := len(values)
	return a.intern(Block{Row: row, Col: col, Rows: n, Cols: n, Diagonal: true, Data: append([]float64(nil), values...)})
}

// Identity returns the matrix with n ones down the diagonal from (row, col).
func (a *Algebra) Identity(row, col, n int) Term {
	ones := make([]float64, n)
	for i := range ones {
		ones[i] = 1
	}
	return a.Diagonal(row, col, ones)
}

// Dense returns the matrix that holds m from (row, col).
func (a *Algebra) Dense(row, col int, m linalg.Matrix) Term {
	top, bottom, left, right, diagonal := -1, 0, m.Cols, 0, true
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			if v == 0 {
				continue
			}
			if top < 0 {
				top, left = i, j
			}
			diagonal = diagonal && i-top == j-left
			bottom, left, right = i+1, min(left, j), max(right, j+1)
		}
	}
	if top < 0 {
		return Term{}
	}
	b := Block{Row: row + top, Col: col + left, Rows: bottom - top, Cols: right - left, Diagonal: diagonal}
	for i := top; i < bottom; i++ {
		if diagonal {
			b.Data = append(b.Data, m.At(i, left+i-top))
		} else {
			b.Data = append(b.Data, m.Row(i)[left:right]...)
		}
	}
	return a.intern(b)
}

// intern scales b so that its largest entry is about 1, and returns the one
// block that has those entries.
func (a *Algebra) intern(b Block) Term {
	weight := 0.0
	for _, v := range b.Data {
		if !(math.Abs(v) <= 1.0001*math.Abs(weight)) { // ties go to the first, whatever the rounding
			weight = v
		}
	}
	if weight == 0 {
		return Term{}
	}
	for i := range b.Data {
		b.Data[i] /= weight
	}
	id, fresh := a.catalog.find([]int{b.Row, b.Col, b.Rows, b.Cols}, b.Data)
	if fresh {
		b.id = id
		a.blocks = append(a.blocks, &b)
	}
	return Term{weight, a.blocks[id]}
}

// Product returns the matrix product x*y.
func (a *Algebra) Product(x, y Term) Term {
	if x.Block == nil || y.Block == nil {
		return Term{}
	}
	key := [2]*Block{x.Block, y.Block}
	t, known := a.products[key]
	if !known {
		t = a.multiply(x.Block, y.Block)
		a.products[key] = t
	}
	return t.Times(x.Weight * y.Weight)
}

func (a *Algebra) multiply(x, y *Block) Term {
	lo, hi := max(x.Col, y.Row), min(x.Col+x.Cols, y.Row+y.Rows)
	if lo >= hi {
		return Term{}
	}
	n, inX, inY := hi-lo, lo-x.Col, lo-y.Row
	switch {
	case x.Diagonal && y.Diagonal:
		values := make([]float64, n)
		simd.Mul(values, x.Data[inX:], y.Data[inY:])
		return a.Diagonal(x.Row+inX, y.Col+inY, values)
	case x.Diagonal:
		m := linalg.New(n, y.Cols)
		simd.ScaleRows(y.Cols, x.Data[inX:inX+n], y.Data[inY*y.Cols:], y.Cols, m.Data, m.Cols)
		return a.Dense(x.Row+inX, y.Col, m)
	case y.Diagonal:
		m := linalg.New(x.Rows, n)
		simd.AxpyColumns(x.Rows, y.Data[inY:inY+n], x.Data[inX:], x.Cols, m.Data, m.Cols)
		return a.Dense(x.Row, y.Col+inY, m)
	}
	m := linalg.New(x.Rows, y.Cols)
	simd.Gemm(false, false, m.Rows, m.Cols, n, 1, x.Data[inX:], x.Cols, y.Data[inY*y.Cols:], y.Cols, 0, m.Data, m.Cols)
	return a.Dense(x.Row, y.Col, m)
}

// Transpose returns the transpose of t.
func (a *Algebra) Transpose(t Term) Term {
	b := t.Block
	out, known := a.transposes[b]
	if !known {
		if b.Diagonal {
			out = a.Diagonal(b.Col, b.Row, b.Data)
		} else {
			out = a.Dense(b.Col, b.Row, linalg.Matrix{Rows: b.Rows, Cols: b.Cols, Data: b.Data}.T())
		}
		a.transposes[b] = out
	}
	return out.Times(t.Weight)
}

// hull returns the smallest block, without data, that covers the terms.
func hull(terms []Term) Block {
	h := *terms[0].Block
	for _, t := range terms {
		b := t.Block
		bottom, right := max(h.Row+h.Rows, b.Row+b.Rows), max(h.Col+h.Cols, b.Col+b.Cols)
		h.Diagonal = h.Diagonal && b.Diagonal && h.Row-h.Col == b.Row-b.Col
		h.Row, h.Col = min(h.Row, b.Row), min(h.Col, b.Col)
		h.Rows, h.Cols = bottom-h.Row, right-h.Col
	}
	h.Data = nil
	return h
}

// size is the number of entries that b stores.
func (b *Block) size() int {
	if b.Diagonal {
		return b.Rows
	}
	return b.Rows * b.Cols
}

// Add returns the sum of terms, of which there is at least one and none is zero.
func (a *Algebra) Add(terms ...Term) Term {
	sum := total(terms)
	if sum.Diagonal {
		return a.Diagonal(sum.Row, sum.Col, sum.Data)
	}
	return a.Dense(sum.Row, sum.Col, linalg.Matrix{Rows: sum.Rows, Cols: sum.Cols, Data: sum.Data})
}

// total returns the sum of terms, of which there is at least one, as a block
// that belongs to no algebra.
func total(terms []Term) *Block {
	h := hull(terms)
	h.Data = make([]float64, h.size())
	for _, t := range terms {
		h.add(t)
	}
	return &h
}

// add adds a term that b covers to b.
func (b *Block) add(t Term) {
	x := t.Block
	down, along := x.Row-b.Row, x.Col-b.Col
	for i := range x.Rows {
		switch {
		case b.Diagonal:
			b.Data[down+i] += t.Weight * x.Data[i]
		case x.Diagonal:
			b.Data[(down+i)*b.Cols+along+i] += t.Weight * x.Data[i]
		default:
			simd.Axpy(t.Weight, x.Data[i*x.Cols:][:x.Cols], b.Data[(down+i)*b.Cols+along:])
		}
	}
}

// Apply sets the Rows rows at dst to the stored part of b times the matrix x.
// Both have the given number of columns, and rows ldx and ldd apart.
func (b *Block) Apply(cols int, x []float64, ldx int, dst []float64, ldd int) {
	if b.Diagonal {
		simd.ScaleRows(cols, b.Data, x[b.Col*ldx:], ldx, dst, ldd)
		return
	}
	simd.Gemm(false, false, b.Rows, cols, b.Cols, 1, b.Data, b.Cols, x[b.Col*ldx:], ldx, 0, dst, ldd)
}

// ApplyRight adds the matrix x, which has Rows columns, times the stored part
// of b to the columns of dst from Col. It is the adjoint of Apply, transposed.
func (b *Block) ApplyRight(rows int, x []float64, ldx int, dst []float64, ldd int) {
	if b.Diagonal {
		simd.AxpyColumns(rows, b.Data, x, ldx, dst[b.Col:], ldd)
		return
	}
	simd.Gemm(false, false, rows, b.Cols, b.Rows, 1, x, ldx, b.Data, b.Cols, 1, dst[b.Col:], ldd)
}

// Flops returns the operations of Apply on one column and of ApplyRight on one row.
func (b *Block) Flops() (apply, applyRight int) {
	if b.Diagonal {
		return b.Rows, 2 * b.Rows
	}
	return 2 * len(b.Data), 2 * len(b.Data)
}

// Matrix returns b as a dense matrix of the given shape.
func (b *Block) Matrix(rows, cols int) linalg.Matrix {
	m := linalg.New(rows, cols)
	(&Block{Rows: rows, Cols: cols, Data: m.Data}).add(Term{1, b})
	return m
}
