package alternate

import (
	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
	"tsmpi/solver/discrete"
)

// projected is the operator's sites on one side of a bond, between two sets of
// orthonormal states: a matrix for each of its own states, times 2^exp.
type projected struct {
	states []linalg.Matrix
	exp    int
}

// overlap is the right-hand side's sites on one side of a bond, tested against
// orthonormal states, times 2^exp.
type overlap struct {
	linalg.Matrix
	exp int
}

// halfway is the operator's sites up to and including one, applied to a core:
// for each right state of the operator, an array indexed by (mode, left, right).
type halfway struct {
	states      []linalg.Matrix
	left, right int
	exp         int
}

func applyLeft(w *linalg.Work, left projected, site discrete.Site, x train.Core) halfway {
	h := halfway{make([]linalg.Matrix, site.Right), left.states[0].Rows, x.Right, left.exp}
	for s := range h.states {
		h.states[s] = linalg.New(x.Modes, h.left*x.Right)
	}
	images := make([]linalg.Matrix, site.Left)
	for _, b := range site.Blocks {
		if images[b.From].Data == nil {
			images[b.From] = train.Core{Left: h.left, Modes: x.Modes, Right: x.Right, Data: w.Mul(left.states[b.From], x.Wide()).Data}.ByMode()
		}
		if b.Matrix == nil {
			linalg.Axpy(b.Weight, images[b.From].Data, h.states[b.To].Data)
		} else {
			w.Gemm(false, false, b.Weight, *b.Matrix, images[b.From], 1, h.states[b.To])
		}
	}
	return h
}

func (h halfway) tall(state int) linalg.Matrix {
	return h.states[state].Shaped(h.states[state].Rows*h.left, h.right)
}

// finish applies the sites to the right, and returns the core without its power of two.
func (h halfway) finish(w *linalg.Work, right projected) train.Core {
	modes, cols := h.states[0].Rows, right.states[0].Rows
	y := linalg.New(modes*h.left, cols)
	for s, m := range right.states {
		w.Gemm(false, true, 1, h.tall(s), m, 1, y)
	}
	return train.FromModes(y.Shaped(modes, h.left*cols), h.left, cols)
}

// tested returns the projection past this site, with test as its core of test functions.
func (h halfway) tested(w *linalg.Work, test train.Core) projected {
	rows := test.ByMode().Shaped(test.Modes*test.Left, test.Right)
	all := linalg.New(len(h.states)*test.Right, h.right)
	p := projected{exp: h.exp}
	for s := range h.states {
		p.states = append(p.states, all.Band(s*test.Right, (s+1)*test.Right))
		w.Gemm(true, false, 1, rows, h.tall(s), 0, p.states[s])
	}
	return p
}

// rescaled moves the size of the matrices into the exponent.
func (p projected) rescaled() projected {
	first := p.states[0].Data
	p.exp += train.Rescale(first[:len(first)*len(p.states)])
	return p
}

// source is the right-hand side's core on a site, with the sites to its left tested.
type source struct {
	train.Core
	exp int
}

func (s source) finish(w *linalg.Work, right overlap) source {
	c := train.Core{Left: s.Left, Modes: s.Modes, Right: right.Rows, Data: w.MulT(s.Tall(), right.Matrix).Data}
	return source{c, s.exp + right.exp + train.Rescale(c.Data)}
}

func (s source) tested(w *linalg.Work, test train.Core) overlap {
	m := w.TMul(test.Tall(), s.Tall())
	return overlap{m, s.exp + train.Rescale(m.Data)}
}
