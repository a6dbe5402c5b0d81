package solution

import (
	"cmp"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// leg is one step of a sum of products of one or two trains, on one site. The
// modes of its cores are the site's nodes, or its functions, and last has the weights or the mass matrix in it.
type leg struct {
	from, to int
	// first is empty if there is only one train. Unless its site is kept, last is then summed over the nodes.
	first, last tt.Core
	// table, if it is not empty, has yet to be applied to the modes of a last that is alone on a kept site.
	table linalg.Matrix
}

// rung is the legs of one site. The nodes of a kept site stay apart, and those of any other are summed.
type rung struct {
	left, right int
	legs        []leg
	kept        bool
}

// environment is a contraction up to a bond, apart from 2^exp. Each state has a row for
// each combination of kept nodes so far, which runs over the bond states of the trains.
type environment struct {
	states []linalg.Matrix
	exp    int
}

// contract returns the sum over all paths through the rungs, at each combination of kept
// nodes in row-major order. It comes from both ends and meets at the last kept
// site, so that the nodes of that site are not carried along the train.
func contract(w *linalg.Work, sites, lastKept int, rungAt func(site int) (rung, error)) ([]linalg.Scaled, error) {
	left, right := environment{states: []linalg.Matrix{linalg.Identity(1)}}, environment{states: []linalg.Matrix{linalg.Identity(1)}}
	for j := range sites {
		site, side := j, &left
		if j >= lastKept {
			site, side = sites-1-(j-lastKept), &right
		}
		r, err := rungAt(site)
		if err != nil {
			return nil, err
		}
		if len(r.legs) == 0 {
			return nil, nil
		}
		if side == &right {
			r = r.mirrored()
		}
		*side = side.through(w, r)
	}
	sum := linalg.New(left.states[0].Rows, right.states[0].Rows)
	for c := range left.states {
		w.Gemm(false, true, 1, left.states[c], right.states[c], 1, sum)
	}
	values := make([]linalg.Scaled, len(sum.Data))
	for i, v := range sum.Data {
		values[i] = linalg.NewScaled(v, left.exp+right.exp)
	}
	return values, nil
}

func (r rung) mirrored() rung {
	r.left, r.right, r.legs = r.right, r.left, slices.Clone(r.legs)
	for i, l := range r.legs {
		r.legs[i] = leg{l.to, l.from, l.first.Mirrored(), l.last.Mirrored(), l.table}
	}
	return r
}

// through returns the environment after one more site.
func (e environment) through(w *linalg.Work, r rung) environment {
	shape := r.legs[0]
	rows, width := e.states[0].Rows, max(shape.first.Right, 1)*shape.last.Right
	if r.kept {
		rows *= cmp.Or(shape.table.Rows, shape.last.Modes)
	}
	all := linalg.New(r.right*rows, width)
	next := environment{exp: e.exp}
	for c := range r.right {
		next.states = append(next.states, all.Band(c*rows, (c+1)*rows))
	}
	for _, l := range r.legs {
		switch {
		case l.first.Modes == 0:
			l.single(w, next.states[l.to], e.states[l.from])
		case r.kept:
			l.pair(w, next.states[l.to], e.states[l.from])
		default:
			l.summed(w, next.states[l.to], e.states[l.from])
		}
	}
	next.exp += tt.Rescale(all.Data)
	return next
}

// single adds the states after a leg of one train to out. There are few states, so a table costs far less after them.
func (l leg) single(w *linalg.Work, out, states linalg.Matrix) {
	if l.table.Rows == 0 {
		w.Gemm(false, false, 1, states, l.last.Wide(), 1, out)
		return
	}
	after := tt.Core{Left: states.Rows, Modes: l.last.Modes, Right: l.last.Right, Data: w.Mul(states, l.last.Wide()).Data}
	linalg.Axpy(1, after.Mapped(w, l.table).Data, out.Data)
}

// pair adds the states after a leg of two trains to out: first' * state * last, for each node.
func (l leg) pair(w *linalg.Work, out, states linalg.Matrix) {
	a, b := l.first, l.last
	half, nodes := linalg.New(a.Left, b.Modes*b.Right), a.ByMode()
	for i := range states.Rows {
		w.Gemm(false, false, 1, states.Band(i, i+1).Shaped(a.Left, b.Left), b.Wide(), 0, half)
		halves := tt.Core{Left: a.Left, Modes: b.Modes, Right: b.Right, Data: half.Data}.ByMode()
		for k := range a.Modes {
			at := i*a.Modes + k
			w.Gemm(true, false, 1, nodes.Band(k, k+1).Shaped(a.Left, a.Right), halves.Band(k, k+1).Shaped(a.Left, b.Right),
				1, out.Band(at, at+1).Shaped(a.Right, b.Right))
		}
	}
}

// summed is pair with the sum over the nodes. The team divides the left index of first.
func (l leg) summed(w *linalg.Work, out, states linalg.Matrix) {
	defer w.Release(w.Mark())
	a, b, total := l.first, l.last, w.Take(out.Cols)
	for i := range states.Rows {
		state := states.Band(i, i+1).Shaped(a.Left, b.Left)
		w.ShareSum(a.Left, 2*float64(a.Left*a.Modes*b.Right)*float64(b.Left+a.Right), total, func(w *linalg.Work, lo, hi int, sum []float64) {
			half := w.Temp(hi-lo, b.Modes*b.Right)
			w.Gemm(false, false, 1, state.Band(lo, hi), b.Wide(), 0, half)
			w.Gemm(true, false, 1, a.Band(lo, hi).Tall(), half.Shaped((hi-lo)*b.Modes, b.Right), 0, rowOf(sum).Shaped(a.Right, b.Right))
		})
		linalg.Axpy(1, total, out.Row(i))
	}
}

// rowOf views numbers as a matrix of one row.
func rowOf(x []float64) linalg.Matrix { return linalg.Matrix{Rows: 1, Cols: len(x), Data: x} }

func ones(rows, cols int) linalg.Matrix {
	return linalg.Matrix{Rows: rows, Cols: cols, Data: slices.Repeat([]float64{1}, rows*cols)}
}
