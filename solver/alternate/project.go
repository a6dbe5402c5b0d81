package alternate

import (
	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
)

// projected is the operator's sites on one side of a bond, between two sets of
// orthonormal states: a matrix for each of its own states, times 2^exp.
type projected struct {
	states []linalg.Matrix
	// scalars is not zero for a state whose matrix is that multiple of the identity.
	scalars []float64
	exp     int
}

// term is a core times a weight.
type term struct {
	train.Core
	weight float64
}

// halfway is the operator's sites up to and including one, applied to a core:
// a term for each right state of the operator.
type halfway struct {
	states []term
	// scalars is as in projected, should the same core be the test functions.
	scalars            []float64
	left, modes, right int
	exp                int
}

func (a *arena) applyLeft(left projected, at site, x train.Core) halfway {
	h := halfway{make([]term, len(at.into)), make([]float64, len(at.into)), left.states[0].Rows, x.Modes, x.Right, left.exp}
	images := make([]term, len(left.states))
	for s, m := range left.states {
		if images[s] = (term{x, left.scalars[s]}); left.scalars[s] == 0 {
			images[s] = term{a.onLeft(m, false, x), 1}
		}
	}
	var summed []int
	cost := 0
	for to, blocks := range at.into {
		if len(blocks) == 1 && blocks[0].Matrix == nil {
			b := blocks[0]
			h.states[to], h.scalars[to] = term{images[b.From].Core, b.Weight * images[b.From].weight}, b.Weight*left.scalars[b.From]
			continue
		}
		summed = append(summed, to)
		for _, b := range blocks {
			cost += b.cost(h.modes)
		}
	}
	sums := a.core(len(summed)*h.left, h.modes, h.right)
	clear(sums.Data)
	for i, to := range summed {
		h.states[to] = term{sums.Band(i*h.left, (i+1)*h.left), 1}
	}
	// The team divides the left states of each sum, unless there is only one right state to multiply at a time.
	chunk := 1
	if h.right == 1 {
		chunk = h.left
	}
	a.Share(sums.Left/chunk, float64(cost*h.left*h.modes*h.right), sums.Data, func(w *linalg.Work, item int) {
		row := item * chunk % h.left
		for _, b := range at.into[summed[item*chunk/h.left]] {
			b.addTo(w, sums.Band(item*chunk, (item+1)*chunk), term{images[b.From].Band(row, row+chunk), images[b.From].weight})
		}
	})
	return h
}

// finish applies the sites to the right, and returns the core without its power of two.
func (a *arena) finish(h halfway, right projected) train.Core {
	y := a.core(h.left, h.modes, right.states[0].Rows)
	clear(y.Data)
	for s, t := range h.states {
		if right.scalars[s] != 0 {
			linalg.Axpy(t.weight*right.scalars[s], t.Data, y.Data)
		} else {
			a.Gemm(false, true, t.weight, t.Tall(), right.states[s], 1, y.Tall())
		}
	}
	return y
}

// project returns the projection past a site, between the cores test and trial.
// Only if they are dual to each other can a state's matrix be a multiple of the identity.
func (a *arena) project(left projected, at site, test, trial train.Core, dual bool) projected {
	defer func(top int) { a.used = top }(a.used)
	h := a.applyLeft(left, at, trial)
	all := linalg.New(len(h.states)*test.Right, h.right)
	p := projected{scalars: make([]float64, len(h.states)), exp: h.exp}
	for s, t := range h.states {
		m := all.Band(s*test.Right, (s+1)*test.Right)
		if p.states = append(p.states, m); dual && h.scalars[s] != 0 {
			p.scalars[s] = h.scalars[s]
			linalg.Axpy(h.scalars[s], linalg.Identity(m.Rows).Data, m.Data)
		} else {
			a.Gemm(true, false, t.weight, test.Tall(), t.Tall(), 0, m)
		}
	}
	if !dual {
		p.exp += train.Rescale(all.Data)
	}
	return p
}

// overlap is the right-hand side's sites on one side of a bond, tested against
// orthonormal states, times 2^exp.
type overlap struct {
	linalg.Matrix
	exp int
}

// overlap returns the overlap past a site, whose right-hand side and test functions are given.
func (a *arena) overlap(left overlap, rhs, test train.Core) overlap {
	m := a.TMul(test.Tall(), a.onLeft(left.Matrix, false, rhs).Tall())
	return overlap{m, left.exp + train.Rescale(m.Data)}
}
