package objective

import (
	"fmt"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// dense is a tensor with every entry written out, in row-major order.
type dense struct {
	shape []int
	data  []float64
}

func newDense(shape []int, entry func(index []int) float64) dense {
	size := 1
	for _, n := range shape {
		size *= n
	}
	t, index := dense{slices.Clone(shape), make([]float64, size)}, make([]int, len(shape))
	for i := range t.data {
		t.data[i] = entry(index)
		for j := len(index) - 1; j >= 0; j-- {
			if index[j] = (index[j] + 1) % shape[j]; index[j] > 0 {
				break
			}
		}
	}
	return t
}

func (t dense) at(index []int) float64 {
	i := 0
	for j, k := range index {
		i = i*t.shape[j] + k
	}
	return t.data[i]
}

// mapped applies a matrix to each site.
func (t dense) mapped(matrix func(site int) linalg.Matrix) dense {
	for j := range t.shape {
		m, shape, from := matrix(j), slices.Clone(t.shape), make([]int, len(t.shape))
		shape[j] = m.Rows
		t = newDense(shape, func(index []int) (sum float64) {
			copy(from, index)
			for from[j] = range m.Cols {
				sum += m.At(index[j], from[j]) * t.at(from)
			}
			return sum
		})
	}
	return t
}

func (t dense) masked(interactions int) dense {
	return newDense(t.shape, func(index []int) float64 {
		if varying := len(slices.DeleteFunc(slices.Clone(index[1:]), func(k int) bool { return k == 0 })); interactions > 0 && varying > interactions {
			return 0
		}
		return t.at(index)
	})
}

// denseSolution returns lift + unit*components, with the mask on the components.
func denseSolution(p *problem.Problem, lift *tt.Train, unit linalg.Scaled, c Components) dense {
	u := newDense(lift.Modes(), func(index []int) (sum float64) {
		for a := range c.Rank() {
			term := unit.Float()
			for j, k := range index {
				term *= c[j].At(k, a)
			}
			sum += term
		}
		return sum
	}).masked(p.Interactions)
	return newDense(u.shape, func(index []int) float64 {
		row := []float64{linalg.NewScaled(1, lift.Exp).Float()}
		for j, core := range lift.Cores() {
			next := make([]float64, core.Right)
			for from, v := range row {
				linalg.Axpy(v, core.Slice(from).Row(index[j]), next)
			}
			row = next
		}
		return row[0] + u.at(index)
	})
}

// mesh is quadrature points on each site, and the matrices from values there to coefficients.
type mesh struct {
	spaces  []basis.Spectral
	points  [][]float64
	analyze []linalg.Matrix
}

func newMesh(spaces []basis.Spectral) mesh {
	m := mesh{spaces: spaces}
	for _, s := range spaces {
		points, weights := basis.Legendre().Gauss(2 * s.Modes)
		for q, t := range points {
			if points[q] = s.Lo + (s.Hi-s.Lo)*(t+1)/2; s.Periodic {
				points[q], weights[q] = s.Lo+(s.Hi-s.Lo)*float64(q)/float64(len(points)), 1/float64(len(points))
			}
		}
		table := basis.Table(s, points, 0)
		for q, w := range weights {
			linalg.Scale(w, table.Row(q))
		}
		m.points, m.analyze = append(m.points, points), append(m.analyze, table.T())
	}
	return m
}

// face returns the mesh of one face of the box.
func (m mesh) face(site int, x float64) mesh {
	m.points, m.analyze = slices.Clone(m.points), slices.Clone(m.analyze)
	m.points[site], m.analyze[site] = []float64{x}, linalg.Identity(1)
	return m
}

// coefficients sums the chains at u, path by path and point by point, and projects the sum.
func (m mesh) coefficients(u dense, chains ...*problem.Chain) dense {
	derivatives := map[string]dense{}
	derivative := func(path []problem.Edge, copyOfU int) dense {
		orders := make([]int, len(path))
		for j, e := range path {
			orders[j] = e.Orders[copyOfU]
		}
		key := fmt.Sprint(orders)
		if _, known := derivatives[key]; !known {
			derivatives[key] = u.mapped(func(j int) linalg.Matrix { return basis.Table(m.spaces[j], m.points[j], orders[j]) })
		}
		return derivatives[key]
	}
	var shape []int
	for _, x := range m.points {
		shape = append(shape, len(x))
	}
	sum := newDense(shape, func([]int) float64 { return 0 })
	var walk func(c *problem.Chain, path []problem.Edge, state int)
	walk = func(c *problem.Chain, path []problem.Edge, state int) {
		if len(path) < len(shape) {
			for _, e := range c.Sites[len(path)].Edges {
				if e.From == state {
					walk(c, append(path, e), e.To)
				}
			}
			return
		}
		term := newDense(shape, func(index []int) float64 {
			v := linalg.NewScaled(1, c.Exp).Float()
			for j, e := range path {
				v *= e.Weight * problem.ValueAt(e.Func, m.points[j][index[j]])
			}
			return v
		})
		for s := range c.Degree {
			for i, v := range derivative(path, s).data {
				term.data[i] *= v
			}
		}
		linalg.Axpy(1, term.data, sum.data)
	}
	for _, c := range chains {
		if c != nil {
			walk(c, nil, 0)
		}
	}
	return sum.mapped(func(j int) linalg.Matrix { return m.analyze[j] })
}

// denseLoss is the loss at u, from its definition.
func denseLoss(p *problem.Problem, spaces []basis.Spectral, w weights, u dense) (loss float64) {
	m := newMesh(spaces)
	residual := m.coefficients(u, p.Terms...).masked(p.Interactions).mapped(func(j int) linalg.Matrix {
		return w.modes[j].Block.Matrix(spaces[j].Modes, spaces[j].Modes)
	})
	scale, inTime := 1.0, w.factors(0, spaces[0].Modes, 0)
	for _, t := range w.modes {
		scale *= t.Weight
	}
	newDense(residual.shape, func(index []int) float64 {
		size, r := 0.0, scale*residual.at(index)
		for j, sizes := range w.sizes {
			if j > 0 && sizes != nil {
				size += sizes[index[j]]
			}
		}
		loss += inTime[index[0]] * w.at(size) * r * r
		return 0
	})
	faces := 0
	for _, a := range p.Axes[1:] {
		faces += len(a.Conditions)
	}
	for j, a := range p.Axes {
		weight := p.Settings.InitialPenalty
		if j > 0 {
			weight = p.Settings.BoundaryPenalty / float64(faces)
		}
		for _, c := range a.Conditions {
			loss += weight * denseMisfit(p, m, j, c, u)
		}
	}
	return loss
}

// denseMisfit is the mean square of a condition's defect on its face.
func denseMisfit(p *problem.Problem, m mesh, site int, c problem.Condition, u dense) float64 {
	side := &problem.Chain{Degree: 1}
	for j := range m.spaces {
		s := problem.Site{Left: 1, Right: 1, Edges: []problem.Edge{{Weight: 1, Orders: []int{0}}}}
		if j == site {
			s.Edges = nil
			for order, weight := range c.Derivatives {
				s.Edges = append(s.Edges, problem.Edge{Weight: weight, Orders: []int{order}})
			}
		}
		side.Sites = append(side.Sites, s)
	}
	if c.Upper {
		m = m.face(site, m.spaces[site].Hi)
	} else {
		m = m.face(site, m.spaces[site].Lo)
	}
	defect := m.coefficients(u, side)
	linalg.Axpy(-1, m.coefficients(u, c.Data).data, defect.data)
	defect = defect.masked(p.Interactions).mapped(func(j int) linalg.Matrix {
		return basis.Convert(basis.Legendre(), Family(p.Axes[j]), defect.shape[j])
	})
	return linalg.Dot(defect.data, defect.data)
}
