package nodal

import (
	"math"

	"tsmpi/basis"
	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// A target says how values at a site's nodes become the modes of a result, and in which norm
// the result is rounded. The zero value keeps them as they are, in the Euclidean norm.
type target struct {
	// test takes the values to the modes. If it is empty the modes are the values.
	test linalg.Matrix
	// metric takes the values to orthonormal coordinates of the modes. If it is
	// empty that map is the diagonal roots, or test if there are no roots.
	metric linalg.Matrix
	roots  []float64
}

// mixing returns the matrix from the values to the orthonormal coordinates, which is empty if it is diagonal.
func (t target) mixing() linalg.Matrix {
	if t.metric.Rows > 0 {
		return t.metric
	}
	return t.test
}

// measure applies the metric, or its transpose, to the columns of y. The rows of the result are divided.
// Those of y may be too, if the metric is diagonal.
func (t target) measure(w *linalg.Work, rows linalg.Division, transposed bool, y linalg.Matrix) linalg.Matrix {
	if t.roots == nil {
		return times(w, rows, t.mixing(), transposed, y)
	}
	out := w.Temp(y.Rows, y.Cols)
	rows.Each(func(_ *linalg.Work, lo, hi int) {
		simd.ScaleRows(y.Cols, t.roots[lo:hi], y.Band(lo, hi).Data, y.Cols, out.Band(lo, hi).Data, y.Cols)
	})
	return out
}

// size returns the number of modes, given that of the values.
func (t target) size(values int) int {
	if t.test.Rows > 0 {
		return t.test.Rows
	}
	return values
}

// times returns m or its transpose times y, in scratch and with divided rows. An empty m is the identity.
func times(w *linalg.Work, rows linalg.Division, m linalg.Matrix, transposed bool, y linalg.Matrix) linalg.Matrix {
	if m.Rows == 0 {
		return y
	}
	if transposed {
		given := m
		m = w.Temp(m.Cols, m.Rows)
		m.SetTranspose(given)
	}
	out := w.Temp(m.Rows, y.Cols)
	rows.Mul(1, m, y, 0, out)
	return out
}

// coefficientTargets returns the targets of values that are coefficients already.
// The metric of a site is a factor R of its weighted Gram matrix, R'R = <e_a, weight e_b>.
func coefficientTargets(w *linalg.Work, axes Axes) ([]target, error) {
	targets := make([]target, len(axes.Spaces))
	for j, s := range axes.Spaces {
		if axes.weight(j) == nil || s.Size() == 1 {
			continue
		}
		gram, err := s.Form(axes.weight(j), 0, 0)
		if err != nil {
			return nil, badFunction(j, err)
		}
		targets[j].metric = gramFactor(w, gram)
	}
	return targets, nil
}

// gramFactor returns R with R'R = gram, which may be singular to rounding.
func gramFactor(w *linalg.Work, gram linalg.Matrix) linalg.Matrix {
	if l, ok := w.Cholesky(gram); ok {
		return l.T()
	}
	values, vectors := w.SymEigen(gram)
	factor := vectors.T()
	for i, v := range values {
		linalg.Scale(math.Sqrt(math.Abs(v)), factor.Row(i))
	}
	return factor
}

// behind returns the target of values that test takes to t's own values.
func (t target) behind(w *linalg.Work, test linalg.Matrix) target {
	out := target{test: test}
	if t.metric.Rows > 0 {
		out.metric = w.Mul(t.metric, test)
	}
	return out
}

// A channel is one kind of value at a site's nodes: that which is differentiated outer times
// when it is tested and, in a Jacobian, multiplies the order-th derivative of the direction.
type channel struct{ outer, order int }

// tests returns the matrix that tests values in the given channels, one after another.
func (g *grid) tests(w *linalg.Work, channels []channel) linalg.Matrix {
	points := len(g.points)
	all, one := linalg.New(g.space.Size(), len(channels)*points), linalg.New(g.space.Size(), points)
	for i, c := range channels {
		g.test(w, one, linalg.Identity(points), c.outer)
		for a := range all.Rows {
			copy(all.Row(a)[i*points:], one.Row(a))
		}
	}
	return all
}

// nodeTarget returns the target that keeps values in the given channels. Each counts by
// the size that its derivatives give to a smooth function.
func (g *grid) nodeTarget(weight basis.Func, channels []channel) target {
	var t target
	for _, c := range channels {
		roots := g.roots(weight)
		if c != (channel{}) {
			linalg.Scale(math.Pow(g.unit(), float64(c.outer+c.order)), roots)
		}
		t.roots = append(t.roots, roots...)
	}
	return t
}

// measured returns a train in the orthonormal coordinates of targets that keep its modes.
func measured(w *linalg.Work, t *tt.Train, targets []target) *tt.Train {
	out := tt.Blank(t.Sites(), t.Exp).In(t.Store())
	for j, c := range t.Cores() {
		out.Set(j, measuredCore(w, c, targets[j]))
	}
	return out
}

func measuredCore(w *linalg.Work, c tt.Core, t target) tt.Core {
	if t.metric.Rows == 0 && t.roots == nil {
		return c
	}
	defer w.Release(w.Mark())
	out := tt.NewCore(c.Left, c.Modes, c.Right)
	for a := range c.Left {
		copy(out.Slice(a).Data, t.measure(w, w.Undivided(c.Modes), false, c.Slice(a)).Data)
	}
	return out
}

// normOfRounded returns the norm of a result of round, which lies in its last core.
func normOfRounded(w *linalg.Work, t *tt.Train, targets []target) linalg.Scaled {
	last := t.Sites() - 1
	return linalg.NewScaled(linalg.Norm(measuredCore(w, t.Core(last), targets[last]).Data), t.Exp)
}
