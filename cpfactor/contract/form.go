// Package contract evaluates a quadratic form on sums of rank-one terms, with
// its gradient. The form is a separated operator, so each pair of terms costs
// one recurrence along the sites. Pairs are taken in tiles, which keeps the
// memory linear in the number of terms, and tiles are shared among workers.
package contract

import (
	"slices"

	"tsmpi/cpfactor/operator"
)

// Form is a bilinear form between the terms of two groups, compiled.
type Form struct {
	// Row and Col number the groups on the left and on the right. Row is at
	// least Col, and a form within one group is symmetric.
	Row, Col int

	recurrence *Recurrence
	panels     [][]panel
	// images is the length of the images of one right term under all the blocks,
	// and adjoints that of the gradient by them, whose rows are whole lines.
	images, adjoints int
	// The operations of a Gram entry for every block, of the images, and of their adjoint.
	gramFlops, imageFlops, adjointFlops int
}

// panel is blocks that act on about the same rows, so that one matrix product
// gives the Gram matrices of all of them.
type panel struct {
	row, rows int
	blocks    []*operator.Block
	// first numbers the first block among those of the site, and image is where
	// the images start, and adjoint their gradient, for one right term.
	first, image, adjoint int
}

// NewForm compiles o, which is reduced and not nil.
func NewForm(row, col int, o *operator.Operator) *Form {
	f := &Form{Row: row, Col: col, panels: make([][]panel, len(o.Sites))}
	order := make([][]*operator.Block, len(o.Sites))
	for j, site := range o.Sites {
		f.panels[j] = panelsOf(site.Blocks())
		for i := range f.panels[j] {
			p := &f.panels[j][i]
			p.first, p.image, p.adjoint = len(order[j]), f.images, f.adjoints
			f.adjoints += lines(p.rows) * len(p.blocks)
			f.images += p.rows * len(p.blocks)
			order[j] = append(order[j], p.blocks...)
		}
		for _, b := range order[j] {
			apply, adjoint := b.Flops()
			f.gramFlops += 2 * b.Rows
			f.imageFlops += apply
			f.adjointFlops += adjoint
		}
	}
	f.recurrence = NewRecurrence(o, order)
	return f
}

// panelsOf puts each block in a panel that covers its rows and is at most twice as tall.
func panelsOf(blocks []*operator.Block) []panel {
	slices.SortStableFunc(blocks, func(a, b *operator.Block) int { return b.Rows - a.Rows })
	var panels []panel
	for _, b := range blocks {
		i := slices.IndexFunc(panels, func(p panel) bool {
			return p.row <= b.Row && b.Row+b.Rows <= p.row+p.rows && p.rows <= 2*b.Rows
		})
		if i < 0 {
			i, panels = len(panels), append(panels, panel{row: b.Row, rows: b.Rows})
		}
		panels[i].blocks = append(panels[i].blocks, b)
	}
	return panels
}

// pairFlops returns the operations for one pair of terms, of which sides need a gradient.
func (f *Form) pairFlops(sides int) int {
	flops := (1+sides)*f.gramFlops + f.recurrence.ForwardFlops + 1
	if sides > 0 {
		flops += f.recurrence.BackwardFlops
	}
	return flops
}
