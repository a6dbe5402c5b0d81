package contract

import (
	"tsmpi/cpfactor"
	"tsmpi/simd"
)

// open prepares the batch's matrices that have a row for each term.
func (s *Share) open(b *Batch) {
	for j, byTerm := range b.featuresByTerm {
		dim, x := s.groups[b.Group].Dims[j], b.Features[j]
		simd.Transpose(dim, b.place.size(), x.Data, x.Stride, byTerm, dim)
	}
	for _, byTerm := range b.gradientByTerm {
		clear(byTerm)
	}
}

// close adds the gradient that the batch got as a right side to the rest.
func (s *Share) close(b *Batch) {
	width := b.place.size()
	for j, byTerm := range b.gradientByTerm {
		dim, g := s.groups[b.Group].Dims[j], b.Gradient[j]
		simd.Transpose(width, dim, byTerm, dim, s.spare, width)
		simd.AxpyColumns(dim, ones[:width], s.spare, width, g.Data, g.Stride)
	}
}

var ones = func() (x [batchSize * batchSize]float64) {
	fill(x[:], 1)
	return x
}()

func (s *Share) contractColumn(c *column, scale cpfactor.Scaled) float64 {
	images := s.images
	if c.kept != nil {
		images = c.kept
	}
	if !c.ready && !c.fleeting {
		for j := range c.form.panels {
			c.project(images, j)
		}
		c.ready = c.kept != nil
	}
	if c.pulls {
		clear(s.adjoint[:c.form.images*c.width])
	}
	sum := 0.0
	for _, left := range c.rows {
		sum += s.contractTile(c, left, images, scale)
	}
	if c.pulls {
		c.pull(s.adjoint)
	}
	return sum
}

// place returns where a panel's images are. Those of a fleeting column start
// again on each site.
func (c *column) place(images []float64, j int, p *panel) []float64 {
	if c.fleeting {
		return images[(p.image-c.form.panels[j][0].image)*c.width:]
	}
	return images[p.image*c.width:]
}

// project applies the blocks of site j to the right terms. A panel's images are
// one matrix, with a column for each block and term.
func (c *column) project(images []float64, j int) {
	y := c.batch.Features[j]
	for k := range c.form.panels[j] {
		p := &c.form.panels[j][k]
		stride := len(p.blocks) * c.width
		z := c.place(images, j, p)[:p.rows*stride]
		for _, b := range p.blocks {
			clear(z[:(b.Row-p.row)*stride])
			clear(z[(b.Row-p.row+b.Rows)*stride:])
		}
		for i, b := range p.blocks {
			b.Apply(c.width, y.Data[c.offset:], y.Stride, z[(b.Row-p.row)*stride+i*c.width:], stride)
		}
	}
}

// pull takes the gradient by the images, which has a row for each block and
// term, back to the right terms.
func (c *column) pull(adjoint []float64) {
	for j, panels := range c.form.panels {
		byTerm := c.batch.gradientByTerm[j]
		dim := len(byTerm) / c.batch.place.size()
		for _, p := range panels {
			for i, b := range p.blocks {
				z := adjoint[(p.image+i*p.rows)*c.width+b.Row-p.row:]
				b.ApplyRight(c.width, z, p.rows, byTerm[c.offset*dim:], dim)
			}
		}
	}
}

// padded returns the least row length from height up at which width rows are
// whole vectors. A load stalls on a recent store of part of one.
func padded(height, width int) int {
	for height*width%8 != 0 {
		height++
	}
	return height
}

// contractTile sums the form over the pairs of left's terms and the column's.
// A tile off the diagonal stands for its mirror image too. One on the diagonal
// is symmetric, so its gradient is twice that of its left side.
func (s *Share) contractTile(c *column, left *Batch, images []float64, scale cpfactor.Scaled) float64 {
	t, height := &s.tape, left.place.size()
	stride := padded(height, c.width)
	t.Start(c.form.recurrence, stride*c.width)
	for row := t.partial[:t.n]; stride > height && len(row) > 0; row = row[stride:] {
		clear(row[height:stride])
	}
	for j, panels := range c.form.panels {
		x, grams := left.Features[j], t.Inputs(j)
		if c.fleeting {
			c.project(images, j)
		}
		for i := range panels {
			p := &panels[i]
			m := len(p.blocks) * c.width
			simd.Gemm(true, false, m, height, p.rows, 1, c.place(images, j, p), m, x.Data[p.row*x.Stride:], x.Stride, 0, grams[p.first*t.n:], stride)
		}
		t.Forward(j)
	}
	pairs, lacking := t.Result()
	factor := lacking.Mul(scale).Float()
	sum := factor * simd.Dot(pairs, ones[:])
	pull := c.batch.Active && left != c.batch
	if left != c.batch {
		sum *= 2
	}
	if !left.Active && !pull {
		return sum
	}
	fill(t.Seed(), 2*factor)
	for j := len(c.form.panels) - 1; j >= 0; j-- {
		adjoint := t.Backward(j)
		if c.fleeting {
			c.project(images, j)
		}
		for i := range c.form.panels[j] {
			p := &c.form.panels[j][i]
			m, grams := len(p.blocks)*c.width, adjoint[p.first*t.n:]
			if left.Active {
				g := left.Gradient[j]
				simd.Gemm(false, false, p.rows, height, m, 1, c.place(images, j, p), m, grams, stride, 1, g.Data[p.row*g.Stride:], g.Stride)
			}
			if pull {
				dim := s.groups[left.Group].Dims[j]
				simd.Gemm(false, false, m, p.rows, height, 1, grams, stride, left.featuresByTerm[j][p.row:], dim, 1, s.adjoint[p.image*c.width:], p.rows)
			}
		}
	}
	return sum
}
