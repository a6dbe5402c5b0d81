package march

import (
	"context"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// propagator is exp(t K) for a Kronecker sum K, at the times t that are multiples of a tick.
// For a real unknown it is the Kronecker product of the axes' exponentials.
type propagator struct {
	kroneckerSum
	tick      float64
	flows     map[*linalg.Matrix]*linalg.Flow
	operators map[int]tt.Operator
}

func (k kroneckerSum) propagator(tick float64) *propagator {
	return &propagator{k, tick, map[*linalg.Matrix]*linalg.Flow{}, map[int]tt.Operator{}}
}

// over returns exp(ticks tick K). Its bond has one index for each unknown.
func (p *propagator) over(ctx context.Context, w *linalg.Work, ticks int) (tt.Operator, error) {
	if ticks == 0 {
		return tt.Identity(p.sites, 1), nil
	}
	if known := p.operators[ticks]; known != nil {
		return known, nil
	}
	var sum tt.Operator
	for _, g := range p.groups {
		op, factors := make(tt.Operator, p.sites), map[*linalg.Matrix][]*linalg.Matrix{nil: {nil}}
		for j, a := range g.axes {
			if factors[a] == nil {
				if err := w.Poll(ctx); err != nil {
					return nil, err
				}
				if p.flows[a] == nil {
					p.flows[a] = linalg.NewFlow(w, *a, p.tick)
				}
				factors[a] = g.parts(p.flows[a].At(w, ticks))
			}
			op[j] = g.site(factors[a])
		}
		sum = sum.Plus(g.closed(op, p.unknowns))
	}
	p.operators[ticks] = sum
	return sum, nil
}

// parts returns a matrix itself or, for a complex group, its real and imaginary parts.
func (g group) parts(m linalg.Matrix) []*linalg.Matrix {
	n, parts := m.Rows/g.size, make([]*linalg.Matrix, g.size)
	for i := range parts {
		part := m.Band(i*n, (i+1)*n).Resized(n, n)
		parts[i] = &part
	}
	return parts
}

// site multiplies by one axis's factor. The bond holds the power of i gathered so far, 0 or 1.
func (g group) site(parts []*linalg.Matrix) tt.Site {
	site := tt.Site{Left: g.size, Right: g.size}
	for from := range g.size {
		for i, m := range parts {
			site.Blocks = append(site.Blocks, tt.Block{From: from, To: (from + i) % 2, Weight: float64(1 - 2*from*i), Matrix: m})
		}
	}
	return site
}

// closed completes a chain of factors with the product z. The last site keeps the real part, so from
// bond index 0 the chain is Re z and from index 1 it is -Im z. Site 0 turns those into the action of z on the unknowns.
func (g group) closed(op tt.Operator, unknowns int) tt.Operator {
	last := &op[len(op)-1]
	last.Right, last.Blocks = 1, slices.DeleteFunc(last.Blocks, func(b tt.Block) bool { return b.To != 0 })
	for i, b := range op[0].Blocks {
		head := linalg.New(unknowns, unknowns)
		for row := range g.size {
			head.Set(g.first+row, g.first+(row+b.From)%2, float64(1-2*row*b.From)*headOf(b, 1).At(0, 0))
		}
		op[0].Blocks[i].From, op[0].Blocks[i].Matrix = 0, &head
	}
	op[0].Left = 1
	return op
}

// apply returns exp(ticks tick K) x, left-orthogonal and right to rounding.
func (p *propagator) apply(ctx context.Context, w *linalg.Work, ticks int, x *tt.Train) (*tt.Train, error) {
	op, err := p.over(ctx, w, ticks)
	if err != nil {
		return nil, err
	}
	if p.unknowns > 1 {
		return tt.Accuracy{Relative: finest}.RoundRandomised(ctx, w, op.On(x), x.Rank())
	}
	out := x.Copy()
	for j, site := range op {
		if m := site.Blocks[0].Matrix; m != nil {
			out.Map(w, j, *m, false)
		}
	}
	return tt.LeftOrthogonal(w, out), nil
}
