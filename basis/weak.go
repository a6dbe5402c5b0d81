package basis

import (
	"slices"

	"tsmpi/simd/linalg"
)

// Load returns <e_a, D^outer f> for each a.
func (s Spectral) Load(f Func, outer int) ([]float64, error) {
	load, err := s.integrate(f, outer, loadOrder)
	return load.Data, err
}

// Form returns the matrix of <e_a, D^outer (f D^order e_b)>.
func (s Spectral) Form(f Func, outer, order int) (linalg.Matrix, error) {
	return s.integrate(f, outer, order)
}

// PointLoad returns <e_a, D^outer delta(x - at)> for each a.
func (s Spectral) PointLoad(at float64, outer int) []float64 { return uniformPointLoad(s, at, outer) }

// uniformPointLoad is PointLoad under the uniform measure.
func uniformPointLoad(s Space, at float64, outer int) []float64 {
	row, d := make([]float64, s.Size()), s.Domain()
	if d.Kind == Circle || d.Lo <= at && at <= d.Hi {
		s.Values(row, at, outer)
		linalg.Scale(alternating(outer)/(d.Hi-d.Lo), row)
	}
	return row
}

// alternating returns (-1)^k.
func alternating(k int) float64 { return float64(1 - 2*(k&1)) }

// integrate returns a Form, or for loadOrder a Load as a column.
func (s Spectral) integrate(f Func, outer, order int) (linalg.Matrix, error) {
	return remember(s, f, outer, order, func() (linalg.Matrix, error) {
		switch {
		case f == nil && order == loadOrder:
			one := linalg.New(s.Modes, 1)
			if outer == 0 {
				one.Data[0] = 1
			}
			return one, nil
		case f == nil:
			return s.Derivative(outer + order), nil
		case s.Periodic:
			product, err := s.product(f, order)
			if err == nil && outer > 0 {
				s.differentiateWaves(product, outer, 1)
			}
			return product, err
		}
		c := s.whole()
		g, err := c.flux(f, order, outer)
		if err != nil {
			return linalg.Matrix{}, err
		}
		return c.byParts(g, outer), nil
	})
}

// whole returns the space as the only cell of its axis.
func (s Spectral) whole() cell { return cell{Spectral: s, outermost: [2]bool{true, true}} }

// expansion is Project for any integrable function. It tries few modes first, since
// most functions need no more and the cost is quadratic in the modes.
func (s Spectral) expansion(f Func) (coef []float64, tail float64, err error) {
	features := FeaturesOf(f, s.Lo, s.Hi)
	for modes := 65; ; modes = 4*modes - 3 {
		if 2*modes > s.Modes || len(features) > 0 {
			modes = s.Modes
		}
		coef, tail, err = s.With(modes).project(f, 1)
		if err != nil || tail <= quadratureNoise(modes/8)*linalg.Norm(coef) || modes == s.Modes {
			return append(coef, make([]float64, s.Modes-len(coef))...), tail, err
		}
	}
}

// product returns <e_a, f D^order e_b>, or for loadOrder the column <e_a, f>.
func (s Spectral) product(f Func, order int) (linalg.Matrix, error) {
	if order == loadOrder {
		coef, _, err := s.expansion(f)
		return linalg.Matrix{Rows: s.Modes, Cols: 1, Data: coef}, err
	}
	coef, _, err := s.With(2*s.Modes - 1).expansion(f)
	if err != nil {
		return linalg.Matrix{}, err
	}
	product := s.Multiplier(coef)
	s.testDerivative(product, order)
	return product.T(), nil
}

// A flux is some functions g on a cell, one for each column, as integration by parts needs them.
type flux struct {
	// coef has their projections on the cell's polynomials.
	coef linalg.Matrix
	// jets has their derivatives at the lower and the upper end, from order 0 in row 0.
	jets [2]linalg.Matrix
}

// flux returns f D^order e_b for each polynomial e_b, or for loadOrder just f, with jets of the given length.
func (c cell) flux(f Func, order, jets int) (g flux, err error) {
	columns, derivative := c, order
	if order == loadOrder {
		columns.Modes, derivative = 1, 0
	}
	for side := range g.jets {
		g.jets[side] = columns.jet(f, side, derivative, jets)
	}
	if _, poles := c.regular(f); f == nil {
		g.coef = c.Derivative(derivative).Resized(c.Modes, columns.Modes)
	} else if poles {
		g.coef, err = c.poleProduct(f, columns.Spectral, derivative)
	} else {
		g.coef, err = c.product(f, order)
	}
	return g, err
}

// poleProduct returns <e_a, f D^order e_b> for the e_b of columns, on a Gauss
// rule that is exact wherever the product cancels the poles of f.
func (c cell) poleProduct(f Func, columns Spectral, order int) (linalg.Matrix, error) {
	q, err := c.nodes(2*(c.Modes-1), []Func{f})
	if err != nil {
		return linalg.Matrix{}, err
	}
	values := q.table(columns.Modes, order)
	for i, x := range q.points {
		linalg.Scale(q.weights[i]*f.Eval(x), values.Row(i))
	}
	if i := slices.IndexFunc(values.Data, func(v float64) bool { return !linalg.Finite(v) }); i >= 0 {
		return linalg.Matrix{}, &FunctionError{NotFinite, q.points[i/values.Cols]}
	}
	return new(linalg.Work).TMul(q.table(c.Modes, 0), values), nil
}

// byParts returns <e_a, D^m g> under the cell's own measure, as
//
//	(-1)^m <D^m e_a, g> + sum over j < m of (-1)^j [D^j e_a D^(m-1-j) g] / length,
//
// with the brackets taken at those of its ends that are ends of the axis, unless D^j e_a is to vanish there.
func (c cell) byParts(g flux, m int) linalg.Matrix {
	if m == 0 {
		return g.coef
	}
	tested := g.coef.Clone()
	c.testDerivative(tested, m)
	linalg.Scale(alternating(m), tested.Data)
	for j := range m {
		// The two ends are added up first, so that they cancel exactly where parity says so.
		ends := linalg.New(tested.Rows, tested.Cols)
		for side, outermost := range c.outermost {
			if outermost && j >= c.vanishing[side] {
				addOuter(ends, alternating(j+side+1)/(c.Hi-c.Lo), c.at(side, j), g.jets[side].Row(m-1-j))
			}
		}
		linalg.Axpy(1, ends.Data, tested.Data)
	}
	return tested
}

// addOuter adds scale times the outer product of column and row to m.
func addOuter(m linalg.Matrix, scale float64, column, row []float64) {
	for i, c := range column {
		dst := m.Row(i)
		for j, r := range row {
			dst[j] += float64(scale * c * r) // rounded before the sum, which a fused operation would skip
		}
	}
}
