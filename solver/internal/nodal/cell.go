package nodal

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"sync"

	"tsmpi/basis"
	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// A cell is a Gauss rule on an interval, some single points, or a merger of two other cells, its halves.
type cell struct {
	// stretch is set for a Gauss rule.
	stretch *stretch
	lo, hi  float64
	// values has the part at the nodes, and loads a row for each node, with columns (kind, mode).
	values []float64
	loads  linalg.Matrix
	// low and high bound the part. span is the change that its steepest slope would make across the cell.
	low, high, span float64
	// size bounds the norm of the loads of a function of size 1.
	size   float64
	halves []*cell
}

var gaussRule = sync.OnceValues(func() (nodes, weights []float64) { return basis.Legendre().Gauss(panelNodes) })

func gaussOn(lo, hi float64) (points, weights []float64) {
	nodes, unit := gaussRule()
	points, weights = make([]float64, panelNodes), make([]float64, panelNodes)
	for i, t := range nodes {
		points[i], weights[i] = lo+(hi-lo)*(t+1)/2, (hi-lo)*unit[i]
	}
	return points, weights
}

// A stretch is a panel of the integrands, on which cells are bisected.
type stretch struct {
	*panel
	// gram has the inner products of its coefficients, in the norm of a cell's size.
	gram linalg.Matrix
}

// whole returns the cell on a panel of the integrands.
func (q *quadrature) whole(w *linalg.Work, p *panel) *cell {
	defer w.Release(w.Mark())
	r := &stretch{p, linalg.New(panelNodes, panelNodes)}
	for k, norm := range q.norms {
		if norm > 0 {
			coef := q.measured(w, p.coef, k)
			linalg.Scale(1/norm, coef.Data)
			w.Gemm(true, false, 1, coef, coef, 1, r.gram)
		}
	}
	c := q.gauss(w, r, p.lo, p.hi)
	c.loads = w.Mul(c.loads, p.coef)
	return c
}

// gauss returns the cell on an interval. Its loads are those of the panel's Chebyshev polynomials.
func (q *quadrature) gauss(w *linalg.Work, r *stretch, lo, hi float64) *cell {
	defer w.Release(w.Mark())
	points, weights := gaussOn(lo, hi)
	c, seen := &cell{stretch: r, lo: lo, hi: hi, loads: linalg.New(panelNodes, panelNodes)}, w.Temp(panelNodes, panelNodes)
	for i, x := range points {
		chebyshev(c.loads.Row(i), r.place(x))
		linalg.Scale(weights[i], c.loads.Row(i))
	}
	w.Gemm(false, false, 1, c.loads, r.gram, 0, seen)
	c.size = math.Sqrt(panelNodes * math.Abs(linalg.Dot(seen.Data, c.loads.Data)))
	ends := panel{lo: lo, hi: hi}
	points = slices.Concat([]float64{ends.node(-inset)}, points, []float64{ends.node(inset)})
	values := make([]float64, len(points))
	for i, x := range points {
		if values[i] = q.part.Eval(x); !linalg.Finite(values[i]) {
			values[i] = q.part.Eval(ends.node(0))
		}
		if i > 0 && x > points[i-1] {
			c.span = max(c.span, math.Abs(values[i]-values[i-1])/(x-points[i-1])*(hi-lo))
		}
	}
	c.values = values[1 : 1+panelNodes]
	c.bound(values)
	return c
}

// single returns the cell of some single points.
func (q *quadrature) single(w *linalg.Work, values []float64, loads linalg.Matrix) *cell {
	defer w.Release(w.Mark())
	c := &cell{values: values, loads: loads}
	c.bound(values)
	for k, norm := range q.norms {
		if norm > 0 {
			c.size = max(c.size, linalg.Norm(q.measured(w, loads, k).Data)*math.Sqrt(float64(loads.Rows))/norm)
		}
	}
	return c
}

// bound sets a cell's bounds from some samples of the part.
func (c *cell) bound(samples []float64) {
	c.low, c.high = slices.Min(samples), slices.Max(samples)
	// An extreme between the nodes overshoots them by at most that of a parabola.
	const overshoot = 1.0 / 256
	if c.low < min(samples[0], samples[len(samples)-1]) {
		c.low -= overshoot * c.span
	}
	if c.high > max(samples[0], samples[len(samples)-1]) {
		c.high += overshoot * c.span
	}
}

// measured returns, in scratch, the loads of one kind as columns in the orthonormal coordinates of the weighted norm.
func (q *quadrature) measured(w *linalg.Work, loads linalg.Matrix, kind int) linalg.Matrix {
	own := w.Temp(q.modes, loads.Rows)
	simd.Transpose(loads.Rows, q.modes, loads.Data[kind*q.modes:], loads.Cols, own.Data, own.Cols)
	return q.target.measure(w, w.Undivided(q.modes), false, own)
}

// keptShare is the share of its panel below which a cell's halves are not kept. Each value of the sum meets a kink in another place.
const keptShare = 1.0 / 256

// split returns the halves of a cell, or nil if it has single points or is as narrow as rounding allows.
func (q *quadrature) split(w *linalg.Work, c *cell) []*cell {
	if c.halves != nil || !(c.hi-c.lo > finest*math.Abs(c.lo)) {
		return c.halves
	}
	middle := (c.lo + c.hi) / 2
	halves := []*cell{q.gauss(w, c.stretch, c.lo, middle), q.gauss(w, c.stretch, middle, c.hi)}
	if c.hi-c.lo > keptShare*(c.stretch.hi-c.stretch.lo) {
		c.halves = halves
	}
	return halves
}

// within reports whether a cell comes from the bisection of a panel, so that its loads are those of Chebyshev polynomials.
func (c *cell) within() bool {
	return c.stretch != nil && (c.lo != c.stretch.lo || c.hi != c.stretch.hi)
}

// merged returns one cell for several. It has nodes across the range of the part, and each old node hands
// its loads to them by interpolation. So one rule serves a whole axis wherever F is smooth enough.
func (q *quadrature) merged(w *linalg.Work, cells []*cell) *cell {
	if len(cells) == 1 {
		return cells[0]
	}
	slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Compare(a.high, b.high) })
	c := &cell{low: cells[0].low, high: cells[len(cells)-1].high, loads: linalg.New(panelNodes, cells[0].loads.Cols)}
	for _, own := range cells {
		c.low, c.size = min(c.low, own.low), c.size+own.size
	}
	lower := sort.Search(len(cells)-1, func(i int) bool { return cells[i].high > (c.low+c.high)/2 })
	if lower == 0 {
		lower = len(cells) / 2
	}
	c.span, c.halves = c.high-c.low, []*cell{q.merged(w, cells[:lower]), q.merged(w, cells[lower:])}
	nodes, toCoefficients := interpolation()
	whole := panel{lo: c.low, hi: c.high}
	for _, t := range nodes {
		c.values = append(c.values, whole.node(t))
	}
	for _, half := range c.halves {
		table := linalg.New(len(half.values), panelNodes)
		for i, v := range half.values {
			chebyshev(table.Row(i), whole.place(v))
		}
		w.Gemm(true, false, 1, w.Mul(table, toCoefficients), half.loads, 1, c.loads)
		// A half's own rule may need a bisection to follow the part, and that goes for the merger too.
		c.span = max(c.span, half.span)
	}
	return c
}

// finish sets the part's range and merges the cells.
func (q *quadrature) finish(w *linalg.Work, cells []*cell) {
	q.findRange(w, cells)
	q.root = q.merged(w, cells)
}

// findRange sets the part's range. It closes in on an extreme that lies inside a cell.
func (q *quadrature) findRange(w *linalg.Work, cells []*cell) {
	// A smooth extreme is then found to rounding.
	const halvings = 20
	extreme := func(bound func(*cell) float64) float64 {
		order := func(a, b *cell) int { return cmp.Compare(bound(a), bound(b)) }
		c := slices.MaxFunc(cells, order)
		for range halvings {
			if halves := q.split(w, c); halves != nil {
				c = slices.MaxFunc(halves, order)
			}
		}
		return bound(c)
	}
	q.lo, q.hi = -extreme(func(c *cell) float64 { return -c.low }), extreme(func(c *cell) float64 { return c.high })
	for _, c := range cells {
		q.lo, q.hi = min(q.lo, slices.Min(c.values)), max(q.hi, slices.Max(c.values))
	}
}
