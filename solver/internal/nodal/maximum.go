package nodal

import (
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
)

// A maximum is a function of a maximum at the nodes, as a source. Its states are
// the values that the maximum so far can have, ascending from minus infinity.
type maximum struct {
	// levels has the state of each node's value, by site.
	levels [][]int
	// outer has the function of each state.
	outer []float64
}

func newMaximum(c *problem.Composite, grids []*grid) maximum {
	values := make([][]float64, len(grids))
	for j, g := range grids {
		values[j] = slices.Repeat([]float64{math.Inf(-1)}, len(g.points))
		for q := 0; q < len(g.points) && c.Largest[j] != nil; q++ {
			values[j][q] = c.Largest[j].Eval(g.points[q])
		}
	}
	states := append(slices.Concat(values...), math.Inf(-1))
	slices.Sort(states)
	states = slices.Compact(states)
	m, least := maximum{levels: make([][]int, len(grids)), outer: make([]float64, len(states))}, 0
	for j, own := range values {
		for _, v := range own {
			level, _ := slices.BinarySearch(states, v)
			m.levels[j] = append(m.levels[j], level)
		}
		least = max(least, slices.Min(m.levels[j]))
	}
	// The whole maximum never falls below least, where the function may have no value.
	for i := least; i < len(states); i++ {
		m.outer[i] = c.Outer.Eval(states[i])
	}
	return m
}

func (m maximum) states(bond int) int {
	if bond == 0 || bond == len(m.levels) {
		return 1
	}
	return len(m.outer)
}

func (m maximum) nodes(site int) int { return len(m.levels[site]) }

func (m maximum) exponent() int { return 0 }

func (m maximum) step(w *linalg.Work, site int, backward bool, carry linalg.Matrix) *step {
	far := m.states(site + 1)
	if backward {
		far = m.states(site)
	}
	nodes := m.nodes(site)
	return newStep(w, nodes, far, carry.Cols, 2*float64(nodes*m.states(site)*carry.Cols), far*carry.Cols, func(_ *linalg.Work, rows linalg.Matrix, first int) {
		clear(rows.Data)
		for q := range rows.Rows {
			for left := range m.states(site) {
				from, to, weight := left, max(left, m.levels[site][first+q]), 1.0
				if site == len(m.levels)-1 {
					to, weight = 0, m.outer[to]
				}
				if backward {
					from, to = to, from
				}
				linalg.Axpy(weight, carry.Row(from), rows.Row(q)[to*carry.Cols:][:carry.Cols])
			}
		}
	})
}
