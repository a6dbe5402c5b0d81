package galerkin

import (
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// data is Data. It rounds nothing that is separable.
func (a *assembler) data(ctx context.Context, e *problem.Expr, spaces []basis.Space) (*tt.Train, error) {
	parts := []*tt.Train{tt.Zero(Sizes(spaces))}
	var rest []problem.Term
	for _, term := range e.All() {
		if len(term.Fields) > 0 {
			rest = append(rest, term)
			continue
		}
		part := tt.Blank(len(spaces), term.Chain.Exp)
		for j, site := range term.Chain.Sites {
			c, err := a.core(ctx, site, spaces[j], j)
			if err != nil {
				return nil, err
			}
			part.Set(j, c)
		}
		parts = append(parts, balanced(part))
	}
	if rest != nil {
		part, err := a.compositeData(ctx, &problem.Expr{Terms: rest}, spaces)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return tt.Sum(parts...), nil
}

// core returns one site of a chain of degree 0.
func (a *assembler) core(ctx context.Context, site problem.Site, s basis.Space, j int) (tt.Core, error) {
	core := tt.NewCore(site.Left, s.Size(), site.Right)
	for _, e := range site.Edges {
		load, err := a.load(ctx, e, s, j)
		if err != nil {
			return core, err
		}
		addFibre(core, e.From, e.To, e.Weight, load)
	}
	return core, nil
}

// load returns the inner products of an edge, without its weight, with the functions of a space. They are not to be changed.
func (a *assembler) load(ctx context.Context, e problem.Edge, s basis.Space, site int) ([]float64, error) {
	key := placed{edgeKey(e), s.Key()}
	if load, ok := a.loads[key]; ok {
		return load, nil
	}
	if err := a.w.Poll(ctx); err != nil {
		return nil, err
	}
	var load []float64
	if e.Dirac {
		load = slices.Clone(s.PointLoad(e.At, e.Outer))
		linalg.Scale(problem.ValueAt(e.Func, e.At), load)
	} else {
		var err error
		if load, err = s.Load(function(e), e.Outer); err != nil {
			return nil, BadFunction(site, err)
		}
	}
	a.loads[key] = load
	return load, nil
}

// addFibre adds weight*coef to the modes that join two bond indices.
func addFibre(c tt.Core, from, to int, weight float64, coef []float64) {
	slice := c.Slice(from)
	for k, v := range coef {
		slice.Data[k*c.Right+to] += weight * v
	}
}

// balanced rescales the bonds of t in place, so that what lies left of each index
// has a norm near 1. Terms whose sizes part by more than a float64 can hold, and
// meet again, then keep their digits.
func balanced(t *tt.Train) *tt.Train {
	sizes := []float64{0}
	for j, c := range t.Cores() {
		c = c.Clone()
		next := slices.Repeat([]float64{math.Inf(-1)}, c.Right)
		for a, size := range sizes {
			fibres := c.Slice(a).T()
			for b := range next {
				next[b] = max(next[b], size+math.Log2(linalg.Norm(fibres.Row(b))))
			}
		}
		for i := range c.Data {
			from, to := sizes[i/(c.Modes*c.Right)], next[i%c.Right]
			if math.IsInf(from+to, 0) {
				c.Data[i] = 0
			} else if c.Data[i] != 0 {
				c.Data[i] = math.Ldexp(c.Data[i], int(from)-int(to))
			}
		}
		t.Set(j, c)
		sizes = next
	}
	if !math.IsInf(sizes[0], 0) {
		t.Exp += int(sizes[0])
	}
	return t
}
