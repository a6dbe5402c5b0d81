package nodal

import (
	"slices"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// A factor is a function at the nodes. Entry k has the k-th derivative in every core, and
// the chain says which to take on each site. A factor with one entry needs no slot in a chain.
type factor struct {
	derivatives []*tt.Train
	slot        int
}

func plain(t *tt.Train) factor { return factor{derivatives: []*tt.Train{t}} }

// A product is the pointwise product of a chain, which may be nil, and some factors, as a source.
// Its states are the tuples of theirs, and its nodes are (channel, point).
type product struct {
	chain   *table
	factors []factor
}

func (p product) site(j int) tableSite {
	if p.chain != nil {
		return p.chain.sites[j]
	}
	return tableSite{1, 1, p.factors[0].derivatives[0].Shape(j).Modes, oneChannel, unitLink}
}

// These make the site of the chain 1.
var (
	oneChannel = []channel{{}}
	unitLink   = []link{{}}
)

func (p product) nodes(site int) int { return len(p.site(site).channels) * p.site(site).points }

func (p product) states(bond int) int {
	if bond == 0 {
		return 1
	}
	states := p.site(bond - 1).right
	for _, f := range p.factors {
		states *= f.derivatives[0].Shape(bond - 1).Right
	}
	return states
}

func (p product) exponent() (exp int) {
	if p.chain != nil {
		exp = p.chain.chain.Exp
	}
	for _, f := range p.factors {
		exp += f.derivatives[0].Exp
	}
	return exp
}

// guess returns the TT rank to expect: that of the widest part, and a little for each other.
func (p product) guess() int {
	widest, sum := 1, 0
	if p.chain != nil {
		widest = p.chain.chain.Width()
		sum = widest - 1
	}
	for _, f := range p.factors {
		rank := f.derivatives[0].Rank()
		widest, sum = max(widest, rank), sum+rank
	}
	return widest + max(sum-widest, 0)/2
}

func (p product) step(w *linalg.Work, site int, backward bool, carry linalg.Matrix) *step {
	s := p.site(site)
	near, far := s.left, s.right
	if backward {
		near, far = far, near
	}
	// The cores are turned so that their left bonds meet the carry. The factors
	// have in states there and out on the other side, each times the columns.
	cores := make([][]tt.Core, len(p.factors))
	in := len(carry.Data) / near
	out, flops, largest := in, float64(in), in
	for i, f := range slices.Backward(p.factors) {
		cores[i] = make([]tt.Core, len(f.derivatives))
		for order, d := range f.derivatives {
			c := d.Core(site)
			if cores[i][order] = c; backward {
				cores[i][order] = tt.TempCore(w, c.Right, c.Modes, c.Left)
				cores[i][order].SetMirrored(w, c)
			}
		}
		flops += 2 * float64(out) * float64(cores[i][0].Right)
		out = out / cores[i][0].Left * cores[i][0].Right
		largest = max(largest, out)
	}
	flops *= float64(s.points * len(s.links))
	return newStep(w, len(s.channels)*s.points, far*out/carry.Cols, carry.Cols, flops, largest, func(w *linalg.Work, rows linalg.Matrix, first int) {
		c := contraction{cores: make([]tt.Core, len(cores)), cols: carry.Cols, stride: rows.Cols}
		// A single link sets every entry.
		if len(s.links) != 1 || far*len(s.channels) > 1 || len(cores) == 0 {
			clear(rows.Data)
			c.beta = 1
		}
		for _, l := range s.links {
			from, to, top := l.from, l.to, l.channel*s.points
			if backward {
				from, to = to, from
			}
			for i, f := range p.factors {
				if c.cores[i] = cores[i][0]; len(f.derivatives) > 1 {
					c.cores[i] = cores[i][l.orders[f.slot]]
				}
			}
			if c.lo, c.hi = max(first-top, 0), min(first+rows.Rows-top, s.points); c.lo < c.hi {
				c.add(w, rows.Data[(top+c.lo-first)*rows.Cols+to*out:], carry.Data[from*in:][:in], l.values)
			}
		}
	})
}

// A contraction multiplies a carry by the Kronecker product of the cores' slices at the points from lo up to hi.
type contraction struct {
	cores []tt.Core
	// cols is the number of the carry's columns, and stride the distance between two points in the result.
	cols, lo, hi, stride int
	// beta multiplies what the result held before. It is 1 if there are no cores.
	beta float64
}

// add adds the product at each point, times that point's entry of values (nil is all ones), to dst, which begins at point lo.
// It takes the cores from the last to the first. Between two of them the array is indexed by
//
//	(left states of the cores to come, point, right states of the cores done, column)
//
// so that every product is a GEMM along contiguous rows.
func (c contraction) add(w *linalg.Work, dst, carry, values []float64) {
	defer w.Release(w.Mark())
	// A row has rest entries. Rows are down apart, and points across.
	rest, down, across := c.cols, c.cols, 0
	count, front := c.hi-c.lo, len(carry)/c.cols
	for i := len(c.cores) - 1; i > 0; i-- {
		core := c.cores[i]
		front /= core.Left
		size := core.Right * rest
		next := w.Take(front * count * size)
		// The carry itself is the same for all points, so one product serves them.
		together := 1
		if across == 0 {
			together = count
		}
		for f := range front {
			for q := 0; q < count; q += together {
				simd.Gemm(true, false, together*core.Right, rest, core.Left, 1, core.Data[(c.lo+q)*core.Right:], core.Modes*core.Right,
					carry[f*core.Left*down+q*across:], down, 0, next[(f*count+q)*size:], rest)
			}
		}
		carry, rest, down, across = next, size, count*size, size
	}
	for q := c.lo; q < c.hi; q++ {
		alpha := 1.0
		if values != nil {
			alpha = values[q]
		}
		if len(c.cores) == 0 {
			linalg.Axpy(alpha, carry, dst[(q-c.lo)*c.stride:][:rest])
			continue
		}
		core := c.cores[0]
		simd.Gemm(true, false, core.Right, rest, core.Left, alpha, core.Data[q*core.Right:], core.Modes*core.Right,
			carry[(q-c.lo)*across:], down, c.beta, dst[(q-c.lo)*c.stride:], rest)
	}
}
