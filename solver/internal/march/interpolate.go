package march

import (
	"context"
	"math"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/tt"
)

// ticks is the number of parts of a slab that its nodes are rounded to. The nearest
// two of 34 Chebyshev points, which is the most there are, lie 9 ticks apart.
const ticks = 1 << 12

// interpolant interpolates x(s) exp(-(change + i turn) s) over the shares s of a slab, which takes out the mean rates of decay
// and of turning. In high dimension those grow like d, and the spread of the rates about them only like its square root.
type interpolant struct {
	kroneckerSum
	shares       []float64
	change, turn float64
	// endWeight multiplies the first and the last node while they are rounded.
	endWeight float64
}

func (in interpolant) weight(node int) float64 {
	if node == 0 || node == len(in.shares)-1 {
		return in.endWeight
	}
	return 1
}

// stack returns the train of what is interpolated, as the function stack does.
func (in interpolant) stack(ctx context.Context, w *linalg.Work, nodes []*tt.Train, accuracy tt.Accuracy) (*tt.Train, linalg.Scaled, error) {
	turned, weights := make([]*tt.Train, len(nodes)), make([]float64, len(nodes))
	for i, share := range in.shares {
		turned[i], weights[i] = nodes[i].Mapped(w, 0, in.rotation(-in.turn*share)), in.weight(i)*math.Exp(-in.change*share)
	}
	return stack(ctx, w, turned, weights, accuracy)
}

// toModes returns the matrix from the nodes of a stack to Legendre coefficients.
func (in interpolant) toModes(w *linalg.Work) linalg.Matrix {
	m := interpolation(w, in.shares)
	for i := range m.Data {
		m.Data[i] /= in.weight(i % m.Cols)
	}
	return m
}

// profile returns that of the interpolant, without the exponential.
func (in interpolant) profile(w *linalg.Work, stacked *tt.Train) profile {
	head := stacked.Core(0)
	byNode := tt.Core{Left: in.unknowns, Modes: len(in.shares), Right: head.Right, Data: head.Data}.ByMode()
	return profile{w.Mul(in.toModes(w), byNode), stacked.Exp}
}

// coefficients returns the interpolant times the exponential, to rounding. Its site 0 runs over the unknowns and, within each, over Legendre modes.
func (in interpolant) coefficients(w *linalg.Work, stacked *tt.Train) *tt.Train {
	// The coefficients of exp(z s) fall like (|z|/4)^k / k!.
	count, reach := len(in.shares), math.Hypot(in.change, in.turn)/4
	size := count
	for term := reach; term > tt.Noise/10; size++ {
		term *= reach / float64(size-count+2)
	}
	samples, head := gaussShares(size), stacked.Core(0)
	atSamples := w.Mul(basis.Table(galerkin.Span(0, 1, count), samples, 0), in.toModes(w))
	values := tt.Core{Left: in.unknowns, Modes: count, Right: head.Right, Data: head.Data}.Mapped(w, atSamples).ByMode()
	for i, share := range samples {
		row := values.Band(i, i+1).Shaped(in.unknowns, head.Right)
		w.Gemm(false, false, math.Exp(in.change*share), in.rotation(in.turn*share), row.Clone(), 0, row)
	}
	out := stacked.Copy()
	head = tt.FromModes(w.Mul(interpolation(w, samples), values), in.unknowns, head.Right)
	head.Left, head.Modes = 1, in.unknowns*size
	out.Set(0, head)
	return out
}

// gaussShares returns the Gauss points on [0, 1].
func gaussShares(n int) []float64 {
	shares := make([]float64, n)
	points, _ := basis.Legendre().Gauss(n)
	for i, point := range points {
		shares[i] = (1 + point) / 2
	}
	return shares
}

// chebyshevShares returns the extrema of a Chebyshev polynomial on [0, 1], rounded to ticks.
func chebyshevShares(n int) []float64 {
	shares := make([]float64, n)
	for i := range shares {
		shares[i] = math.Round(ticks*(1-math.Cos(math.Pi*float64(i)/float64(n-1)))/2) / ticks
	}
	return shares
}

// interpolation returns the matrix from values at distinct shares of a slab to Legendre coefficients.
func interpolation(w *linalg.Work, shares []float64) linalg.Matrix {
	m, _ := w.Solve(basis.Table(galerkin.Span(0, 1, len(shares)), shares, 0), linalg.Identity(len(shares)))
	return m
}

// stack returns the right-orthogonal train whose site 0 runs over the unknowns and, within each, over the
// left-orthogonal nodes times their weights, rounded to an absolute accuracy, and the size of what that dropped. The nodes differ
// on site 0, so their sum is left-orthogonal as it stands, and one sweep of truncations is optimal.
func stack(ctx context.Context, w *linalg.Work, nodes []*tt.Train, weights []float64, accuracy tt.Accuracy) (*tt.Train, linalg.Scaled, error) {
	out, last := nodes[0].Copy().In(w.Store), nodes[0].Sites()-1
	for _, node := range nodes {
		out.Exp = max(out.Exp, node.Exp)
	}
	// carries[i] leads from the bond of node i to that of the stack.
	carries, unit := make([]linalg.Matrix, len(nodes)), linalg.Scaled{Frac: 1, Exp: out.Exp}
	for i, node := range nodes {
		carries[i] = linalg.Matrix{Rows: 1, Cols: 1, Data: []float64{math.Ldexp(weights[i], node.Exp-out.Exp)}}
	}
	allowed, dropped := accuracy.Absolute.Over(unit)/math.Sqrt(float64(last)), 0.0
	for j := last; j > 0; j-- {
		if err := w.Poll(ctx); err != nil {
			return nil, linalg.Scaled{}, err
		}
		mark, rows := w.Mark(), 0
		for _, node := range nodes {
			rows += node.Shape(j).Left
		}
		joined, top := tt.TempCore(w, rows, out.Shape(j).Modes, carries[0].Cols), 0
		for i, node := range nodes {
			c := node.Core(j)
			w.Gemm(false, false, 1, c.Tall(), carries[i], 0, joined.Band(top, top+c.Left).Tall())
			top += c.Left
		}
		columns := w.Temp(joined.Modes*joined.Right, rows)
		columns.SetTranspose(joined.Wide())
		kept, rest, lost := accuracy.Split(w, columns, max(allowed, tt.Noise*linalg.Norm(joined.Data)))
		out.Set(j, tt.Core{Left: kept.Cols, Modes: joined.Modes, Right: joined.Right, Data: kept.T().Data})
		dropped = math.Hypot(dropped, lost)
		rest, top = rest.T(), 0
		for i, node := range nodes {
			carries[i] = rest.Band(top, top+node.Shape(j).Left)
			top += node.Shape(j).Left
		}
		w.Release(mark)
	}
	unknowns := out.Shape(0).Modes
	head := tt.NewCore(1, unknowns*len(nodes), carries[0].Cols)
	for i, node := range nodes {
		values := w.Mul(node.Core(0).Tall(), carries[i])
		for a := range unknowns {
			copy(head.Tall().Row(a*len(nodes)+i), values.Row(a))
		}
	}
	out.Set(0, head)
	return out, unit.Times(dropped), nil
}
