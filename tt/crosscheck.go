package tt

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

const (
	// checkPoints is the size of a check. It gives an error that is spread out to within about a fifth.
	checkPoints = 256
	// probePoints is how many of the worst points, or of the searches for each peak, a sweep looks through.
	probePoints = 4
)

// points has the modes of some entries: one list for each site.
type points [][]int

func reversed(p points) points {
	p = slices.Clone(p)
	slices.Reverse(p)
	return p
}

// pick draws the index of an odd, given a uniform number from 0 to 1.
func pick(uniform float64, odds []float64) int {
	total := 0.0
	for _, odd := range odds {
		total += odd
	}
	position := uniform * total
	for k, odd := range odds[:len(odds)-1] {
		if position -= odd; position < 0 {
			return k
		}
	}
	return len(odds) - 1
}

// squares returns those of x.
func squares(x []float64) []float64 {
	out := make([]float64, len(x))
	simd.Mul(out, x, x)
	return out
}

// drawn returns points from the measure.
func (x crossing) drawn(count int) points {
	p := make(points, len(x.shares))
	for j, share := range x.shares {
		odds := squares(share)
		for range count {
			p[j] = append(p[j], pick(x.random.Float64(), odds))
		}
	}
	return p
}

// extended returns a sample whose points go on by one mode each.
func (s sample) extended(w *linalg.Work, c Core, modes []int) sample {
	next := linalg.New(len(modes), c.Right)
	for i, mode := range modes {
		for a, v := range s.inner.Row(i) {
			linalg.Axpy(v, c.Slice(a).Row(mode), next.Row(i))
		}
	}
	w.Flops += 2 * float64(len(next.Data)*c.Left)
	return sample{next, s.exp + Rescale(next.Data), s.roots}
}

// along returns some points, all of one weight, as a sample to the left of each bond and at the end.
func (x crossing) along(w *linalg.Work, p points) []sample {
	count := len(p[0])
	ones := linalg.Matrix{Rows: count, Cols: 1, Data: slices.Repeat([]float64{1}, count)}
	samples := []sample{{ones, 0, slices.Repeat([]float64{1 / math.Sqrt(float64(count))}, count)}}
	for j, c := range x.Inner.Cores() {
		samples = append(samples, samples[j].extended(w, c, p[j]))
	}
	return samples
}

// peaks returns points at which Inner is least, greatest, or nearest to each of the Peaks, by a search along one site at a time.
func (x crossing) peaks(w *linalg.Work, back crossing) points {
	const sweeps = 3
	aims := slices.Repeat(append([]float64{math.Inf(-1), math.Inf(1)}, x.Peaks...), probePoints)
	p, last := x.drawn(len(aims)), len(x.shares)-1
	for range sweeps {
		right := back.along(w, reversed(p))
		left := right[0]
		for j, share := range x.shares {
			c, scale := x.Inner.FromLeft(w, j, left.inner), math.Ldexp(1, x.Inner.Exp+left.exp+right[last-j].exp)
			for i, aim := range aims {
				least := math.Inf(1)
				for k := range share {
					v := scale * linalg.Dot(c.Slice(i).Row(k), right[last-j].inner.Row(i))
					miss := math.Abs(v - aim)
					if math.IsInf(aim, 0) {
						miss = -v * math.Copysign(1, aim)
					}
					if miss < least && share[k]*share[k] > Noise && linalg.Finite(x.F(v)) {
						least, p[j][i] = miss, k
					}
				}
			}
			left = left.extended(w, x.Inner.Core(j), p[j])
		}
	}
	return p
}

// Distance estimates the relative error of a train that is left-orthogonal in the tensor's norm. Half of
// its points come from the measure, and half from the train's square, which finds where a peak has its mass.
func (c Composed) Distance(w *linalg.Work, t *Train) float64 {
	x, t := newCrossing(c, rand.New(rand.NewPCG(2, 0))), t.Copy()
	total := linalg.NewScaled(1, 0)
	for j, core := range t.Cores() {
		size := linalg.Norm(c.Roots[j])
		t.Set(j, core.Times(size))
		total = total.Times(1 / size)
	}
	last := t.Sites() - 1
	t.Set(last, t.Core(last).Times(total.Frac))
	t.Exp += total.Exp
	distance, _ := x.check(w, t)
	return distance
}

// followed draws the points of a check from the last site to the first, and returns them with the values of t there, apart from its exponent.
// The even ones follow the measure, and the odd ones the square of t. The team divides them.
func (x crossing) followed(w *linalg.Work, t *Train) (points, []float64) {
	defer w.Release(w.Mark())
	sites := t.Sites()
	team := w.Divide(checkPoints, 2*checkPoints*float64(t.Size())/float64(sites), checkPoints)
	values, picked := linalg.Matrix{Rows: checkPoints, Cols: 1, Data: slices.Repeat([]float64{1}, checkPoints)}, w.Temp(checkPoints, sites)
	for j, share := range slices.Backward(x.shares) {
		for i := range checkPoints {
			picked.Set(i, j, x.random.Float64())
		}
		c, measure := t.Core(j).Mirrored(), squares(share)
		next := linalg.New(checkPoints, c.Right)
		team.Each(func(w *linalg.Work, lo, hi int) {
			// Each row has the core, indexed by (mode, left bond), times a point's slices to the right.
			rows, own := TempCore(w, hi-lo, c.Modes, c.Right), w.Take(c.Modes)
			w.Gemm(false, false, 1, values.Band(lo, hi), c.Wide(), 0, rows.Wide())
			for i := lo; i < hi; i++ {
				slice, odds := rows.Slice(i-lo), measure
				if i%2 == 1 {
					for k := range own {
						own[k] = measure[k] * linalg.Dot(slice.Row(k), slice.Row(k))
					}
					odds = own
				}
				k := pick(picked.At(i, j), odds)
				picked.Set(i, j, float64(k))
				copy(next.Row(i), slice.Row(k))
			}
		})
		values = next
	}
	team.Gather(values.Data)
	team.Gather(picked.Data)
	p := make(points, sites)
	for i, k := range picked.Data {
		p[i%sites] = append(p[i%sites], int(k))
	}
	return p, values.Data
}

// check is Distance for a train that is left-orthogonal under the shares. It also returns the worst points.
func (x crossing) check(w *linalg.Work, t *Train) (distance float64, worst points) {
	last := t.Sites() - 1
	p, values := x.followed(w, t)
	norm := math.Ldexp(linalg.Norm(weighedRows(t.Core(last).Tall(), x.shares[last]).Data), t.Exp)
	end, errors := x.along(w, p)[last+1], make([]float64, checkPoints)
	for i, v := range values {
		v = math.Ldexp(v, t.Exp)
		// The points' density, over the measure's, is the mean of 1 and (v/norm)^2.
		if gap := math.Abs(x.F(math.Ldexp(end.inner.Data[i], end.exp+x.Inner.Exp)) - v); gap != 0 {
			errors[i] = gap / math.Hypot(norm, v) * math.Sqrt(2.0/checkPoints)
		}
	}
	order := x.random.Perm(checkPoints)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(errors[b], errors[a]) })
	worst = make(points, last+1)
	for j := range worst {
		for _, i := range order[:probePoints] {
			worst[j] = append(worst[j], p[j][i])
		}
	}
	return linalg.Norm(errors), worst
}
