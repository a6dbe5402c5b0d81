package sweep_test

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// axis is Legendre polynomials on an interval that meet conditions at its ends,
// with a Gauss rule. Its trial functions are orthonormal under a weight.
type axis struct {
	points, weights []float64
	// values and slopes have a row for each point and a column for each function.
	values, slopes, tests, testSlopes linalg.Matrix
}

// newAxis keeps every step-th function. They vanish at the ends that are named.
// The weight is (floor + 1 - s^2)^power at the point s of [-1, 1].
func newAxis(n, step int, lo, hi float64, zeroLo, zeroHi bool, floor, power float64) *axis {
	w, q := &linalg.Work{}, 3*n/2+12
	jacobi := linalg.New(q, q)
	for k := 1; k < q; k++ {
		jacobi.Set(k, k-1, float64(k)/math.Sqrt(float64(4*k*k-1)))
	}
	nodes, vectors := w.SymEigen(jacobi)
	count := (n + step - 1) / step
	a := &axis{values: linalg.New(q, count), slopes: linalg.New(q, count), tests: linalg.New(q, count), testSlopes: linalg.New(q, count)}
	for i, s := range nodes {
		a.points, a.weights = append(a.points, lo+(hi-lo)*(s+1)/2), append(a.weights, vectors.At(0, i)*vectors.At(0, i))
		p, dp := []float64{1, s}, []float64{0, 1}
		for k := 1; k <= n; k++ {
			p = append(p, (float64(2*k+1)*s*p[k]-float64(k)*p[k-1])/float64(k+1))
			dp = append(dp, dp[k-1]+float64(2*k+1)*p[k])
		}
		weight := math.Pow(floor+1-s*s, power)
		for c := range count {
			k, next, sign := c*step, 0, 0.0
			switch {
			case zeroLo && zeroHi:
				next, sign = 2, -1
			case zeroHi:
				next, sign = 1, -1
			}
			value, slope := p[k]+sign*p[k+next], (dp[k]+sign*dp[k+next])*2/(hi-lo)
			a.values.Set(i, c, value)
			a.slopes.Set(i, c, slope)
			a.tests.Set(i, c, weight*value)
			a.testSlopes.Set(i, c, weight*(slope-value*power*2*s/(floor+1-s*s)*2/(hi-lo)))
		}
	}
	l, _ := w.Cholesky(*a.form(a.tests, nil, a.values))
	inverse, _ := w.Solve(l, linalg.Identity(count))
	for _, m := range []*linalg.Matrix{&a.values, &a.slopes, &a.tests, &a.testSlopes} {
		*m = w.MulT(*m, inverse)
	}
	return a
}

func (a *axis) form(test linalg.Matrix, f func(float64) float64, trial linalg.Matrix) *linalg.Matrix {
	weighted := trial.Clone()
	for i, x := range a.points {
		if linalg.Scale(a.weights[i], weighted.Row(i)); f != nil {
			linalg.Scale(f(x), weighted.Row(i))
		}
	}
	m := new(linalg.Work).TMul(test, weighted)
	return &m
}

func (a *axis) stiffness(f func(float64) float64) *linalg.Matrix {
	return a.form(a.testSlopes, f, a.slopes)
}
func (a *axis) times(f func(float64) float64) *linalg.Matrix { return a.form(a.tests, f, a.values) }

func (a *axis) load(f func(float64) float64) tt.Core {
	ones := linalg.New(len(a.points), 1)
	for i := range ones.Data {
		ones.Data[i] = 1
	}
	return tt.Core{Left: 1, Modes: a.values.Cols, Right: 1, Data: a.form(a.tests, f, ones).Data}
}

func coordinate(x float64) float64 { return x }

// model is an equation whose site 0 has one mode, as that of a stationary problem has.
type model struct {
	op  tt.Operator
	rhs *tt.Train
}

func newModel(axes []*axis, f func(float64) float64) *model {
	m := &model{rhs: tt.New(0, tt.Core{Left: 1, Modes: 1, Right: 1, Data: []float64{1}})}
	for _, a := range axes {
		m.rhs.Append(a.load(f))
	}
	return m
}

// add adds a product of matrices on the given sites.
func (m *model) add(weight float64, factors map[int]*linalg.Matrix) {
	term := tt.Identity(m.rhs.Sites(), weight)
	for j, f := range factors {
		term[j].Blocks[0].Matrix = f
	}
	if m.op = m.op.Plus(term); m.op[len(m.op)/2].Right > 40 {
		m.op = m.op.Compressed()
	}
}

func repeat(a *axis, d int) (axes []*axis) {
	for range d {
		axes = append(axes, a)
	}
	return axes
}

// torsion is -lap(u) = 1 on the unit cube, in the even functions of the axis.
func torsion(d, n int, power float64) *model {
	a := newAxis(n, 2, 0, 1, true, true, 0.1, power)
	m, k := newModel(repeat(a, d), nil), a.stiffness(nil)
	m.op = tt.Operator{{Left: 1, Right: 2, Blocks: []tt.Block{{Weight: 1}}}}
	for range d {
		m.op = append(m.op, tt.Site{Left: 2, Right: 2, Blocks: []tt.Block{{Weight: 1}, {To: 1, Weight: 1, Matrix: k}, {From: 1, To: 1, Weight: 1}}})
	}
	m.op[d] = tt.Site{Left: 2, Right: 1, Blocks: []tt.Block{{Weight: 1, Matrix: k}, {From: 1, Weight: 1}}}
	return m
}

// coupled is -lap(u) + 20*sum(x[i]*x[i+1])*u + 60*u = 1.
func coupled(d, n int, power float64) *model {
	a := newAxis(n, 1, -1, 1, true, true, 0.1, power)
	m, k, x := newModel(repeat(a, d), nil), a.stiffness(nil), a.times(coordinate)
	m.add(60, nil)
	for j := 1; j <= d; j++ {
		if m.add(1, map[int]*linalg.Matrix{j: k}); j < d {
			m.add(20, map[int]*linalg.Matrix{j: x, j + 1: x})
		}
	}
	return m
}

// wells adds T times the Laplacian and the drift of a chain of double wells, as drift discretises it.
func (m *model) wells(axes []*axis, temperature float64, drift func(a *axis, f func(float64) float64) *linalg.Matrix) {
	const c = 0.5
	for i, a := range axes {
		neighbours := 0.0
		for _, k := range []int{i - 1, i + 1} {
			if k >= 0 && k < len(axes) {
				neighbours++
				m.add(-c, map[int]*linalg.Matrix{i + 1: drift(a, nil), k + 1: axes[k].times(coordinate)})
			}
		}
		m.add(temperature, map[int]*linalg.Matrix{i + 1: a.stiffness(nil)})
		m.add(1, map[int]*linalg.Matrix{i + 1: drift(a, func(x float64) float64 { return x*x*x - x + c*neighbours*x })})
	}
}

// resolvent is e*u - L(u) = e*f for the Fokker-Planck operator L of the wells and e = 0.001. The mass of u is that of f.
func resolvent(d, n int) (*model, *axis) {
	a := newAxis(n, 1, -3.5, 3.5, true, true, 1, 0)
	m := newModel(repeat(a, d), func(x float64) float64 { return math.Exp(-2*x*x) * math.Sqrt(2/math.Pi) })
	m.add(1e-3, nil)
	m.wells(repeat(a, d), 0.5, func(a *axis, f func(float64) float64) *linalg.Matrix { return a.form(a.testSlopes, f, a.values) })
	m.rhs = m.rhs.Times(linalg.NewScaled(1e-3, 0))
	return m, a
}

// firstPassage is the mean time for the first of the wells' coordinates to reach 0.
func firstPassage(d, n int) (*model, []*axis) {
	axes := repeat(newAxis(n, 1, -2.5, 2.5, false, false, 1, 0), d)
	axes[0] = newAxis(n*2/3, 1, -2.5, 0, false, true, 1, 0)
	m := newModel(axes, nil)
	m.wells(axes, 0.1, func(a *axis, f func(float64) float64) *linalg.Matrix { return a.form(a.tests, f, a.slopes) })
	return m, axes
}
