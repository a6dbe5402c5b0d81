package sweep_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/sweep"
	"tsmpi/tt/tttest"
)

func relativeGap(a, b *tt.Train) float64 {
	w := new(linalg.Work)
	return tt.Norm(w, tt.Sum(a, b.Negated())).Over(tt.Norm(w, b))
}

// functional returns the product of one vector for each site after the first, applied to x.
func functional(x *tt.Train, vector func(site int) []float64) float64 {
	f := tt.New(0, tt.Core{Left: 1, Modes: 1, Right: 1, Data: []float64{1}})
	for j := 1; j < x.Sites(); j++ {
		f.Append(tt.Core{Left: 1, Modes: x.Shape(j).Modes, Right: 1, Data: vector(j)})
	}
	return tt.Dot(new(linalg.Work), f, x).Float()
}

// The diagonal spans up to 24 orders, as on a geometric mesh, in any order and with or without a drift.
func TestGradedMatricesKeepTheirSmallEigenvalues(t *testing.T) {
	const n = 7
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		order := random.Perm(n)
		if seed&1 == 0 {
			slices.Sort(order)
		}
		graded := func(power float64, symmetric bool) linalg.Matrix {
			m := randomMatrix(random, n, 2, symmetric)
			for i := range m.Data {
				m.Data[i] *= math.Pow(10, power*float64(order[i/n]+order[i%n])/(2*n-2))
			}
			return m
		}
		// Rounding in the stiffest modes has the energy span*eps^2, which a coupling passes on to the others.
		span := 24.0
		var op tt.Operator
		if seed&4 != 0 {
			span = 16
			term, m := oneSite(3, 0, graded(span, true)), randomMatrix(random, n, 0.1, true)
			term[2].Blocks[0].Matrix = &m
			op = term.Times(0.1)
		}
		for j := range 3 {
			op = op.Plus(oneSite(3, j, graded(span, seed&2 == 0)))
		}
		const tolerance = 1e-9
		rhs := tttest.Random(random, []int{n, n, n}, 2)
		got := solve(t, op, rhs, nil, sweep.Options{Accuracy: tt.Accuracy{Relative: tolerance}})
		if gap := distance(t, op, rhs, got.X); got.Outcome != sweep.Converged || !(gap < tolerance) {
			t.Errorf("case %03b: %v, off by %.1e, estimated at %.1e", seed, got.Outcome, gap, got.Error.Over(tt.Norm(new(linalg.Work), got.X)))
		}
	}
}

// withHead replaces site 0 of a model by the sum of head ⊗ I and factor ⊗ the model's operator.
func withHead(m *model, head, factor linalg.Matrix) *model {
	out := &model{oneSite(len(m.op), 0, head), m.rhs.Copy()}
	rest := m.op.Times(1)
	for i := range rest[0].Blocks {
		rest[0].Blocks[i].Matrix = &factor
	}
	out.op = out.op.Plus(rest)
	out.rhs.Set(0, tt.NewCore(1, head.Rows, 1))
	out.rhs.Core(0).Data[0] = 1
	return out
}

func square(entries ...float64) linalg.Matrix {
	n := int(math.Sqrt(float64(len(entries))))
	return linalg.Matrix{Rows: n, Cols: n, Data: entries}
}

// product is the product of the axes' operators 1 - lap/10, perturbed by their sum.
func product(d int, power float64) *model {
	a := newAxis(12, 1, 0, 1, true, true, 0.1, power)
	m, k, factors := newModel(repeat(a, d), nil), a.stiffness(nil), map[int]*linalg.Matrix{}
	factor := linalg.Identity(k.Rows)
	linalg.Axpy(0.1, k.Data, factor.Data)
	for j := 1; j <= d; j++ {
		factors[j] = &factor
		m.add(0.01, map[int]*linalg.Matrix{j: k})
	}
	m.add(1, factors)
	return m
}

// logNormal is -(exp(sum of y) u')' = 1 with each y uniform on [-2, 2].
func logNormal(d int, power float64) *model {
	axes := repeat(newAxis(10, 1, -2, 2, false, false, 1, 0), d)
	axes[0] = newAxis(20, 1, 0, 1, true, true, 0.1, power)
	m, factors := newModel(axes, nil), map[int]*linalg.Matrix{1: axes[0].stiffness(nil)}
	for j := 2; j <= d; j++ {
		factors[j] = axes[j-1].times(math.Exp)
	}
	m.add(1, factors)
	return m
}

func hardModels() map[string]*model {
	return map[string]*model{
		"a product":                     product(5, 0),
		"a product, not symmetric":      product(5, 2),
		"a log-normal medium":           logNormal(6, 0),
		"log-normal, not symmetric":     logNormal(6, 2),
		"a weight on each of 200 axes":  torsion(200, 20, 4),
		"2000 axes":                     torsion(2000, 12, 0),
		"species with unlike diffusion": withHead(coupled(5, 12, 0), square(1, -1, -2, 3), square(1, 0, 0, 1e-3)),
		"a Schrödinger step":            withHead(coupled(5, 12, 0), square(100, 0, 0, 100), square(0, -1, 1, 0)),
		"a wave as a system":            withHead(coupled(5, 12, 0), square(10, -1, 0, 10), square(0, 0, 1, 0)),
		"a mixed biharmonic":            withHead(coupled(5, 12, 0), square(0, 0, 0, -50), square(0, 1, 1, 0)),
	}
}

// checkMadeUp makes up a solution of rank 3 from smooth functions, and solves for the right side that follows from it.
func checkMadeUp(t *testing.T, m *model, seed uint64, maxRank int) {
	t.Helper()
	w, random := new(linalg.Work), rand.New(rand.NewPCG(seed, 0))
	var want *tt.Train
	for term := range 3 {
		x := tttest.Random(random, m.rhs.Modes(), 1)
		for j := 1; j < x.Sites(); j++ {
			c := x.Core(j)
			for k := range c.Data {
				c.Data[k] *= math.Pow(0.3, float64(k)) / math.Sqrt(float64(x.Sites()))
			}
			c.Data[0] = 1
		}
		if term > 0 {
			x = tt.Sum(want, x)
		}
		want = x
	}
	const tolerance = 1e-6
	got := solve(t, m.op, m.op.Compressed().Apply(w, want), nil, sweep.Options{Accuracy: tt.Accuracy{Relative: tolerance, MaxRank: maxRank}})
	if gap := relativeGap(got.X, want); got.Outcome != sweep.Converged || !(gap < tolerance) {
		t.Errorf("seed %d: %v, off by %.1e", seed, got.Outcome, gap)
	}
}

func TestHardOperators(t *testing.T) {
	for name, m := range hardModels() {
		t.Run(name, func(t *testing.T) { checkMadeUp(t, m, 1, 40) })
	}
}

// The coefficient lies up to five orders below its mean. Sweeps that go astray there need a far higher rank than the solution's.
func TestAHighContrastWithoutSymmetryNeedsNoHighRank(t *testing.T) {
	for seed := range uint64(8) {
		checkMadeUp(t, logNormal(6, 2), seed, 10)
	}
}

// The coefficient spans 13 orders, and the polynomials are not graded. A factor that cancels rounds the same matrix otherwise.
func TestErrorCoversTheRoundingOfAnUngradedContrast(t *testing.T) {
	var solutions []sweep.Result
	for _, factor := range []float64{1, 3, 5, 7} {
		a := newAxis(30, 1, 0, 1, true, true, 1, 0)
		m, contrast := newModel(repeat(a, 3), nil), func(x float64) float64 { return factor * math.Exp(30*x) }
		m.add(1/factor, map[int]*linalg.Matrix{1: a.stiffness(contrast)})
		for j := 2; j <= 3; j++ {
			m.add(1/factor, map[int]*linalg.Matrix{1: a.times(contrast), j: a.stiffness(nil)})
		}
		solutions = append(solutions, solve(t, m.op, m.rhs, nil, sweep.Options{Accuracy: tt.Accuracy{Relative: 1e-11}}))
	}
	for i, got := range solutions[:len(solutions)-1] {
		gap, estimate := relativeGap(solutions[i+1].X, got.X), got.Error.Over(tt.Norm(new(linalg.Work), got.X))
		if got.Outcome != sweep.Rounding || gap > estimate || estimate > 300*gap {
			t.Errorf("%v, off by %.1e, estimated at %.1e", got.Outcome, gap, estimate)
		}
	}
}

func TestMetastableOperators(t *testing.T) {
	opts := sweep.Options{Accuracy: tt.Accuracy{Relative: 1e-5}}
	m, a := resolvent(3, 76)
	got := solve(t, m.op, m.rhs, nil, opts)
	if mass := 343 * functional(got.X, func(int) []float64 { return a.load(nil).Data }); got.Outcome != sweep.Converged || math.Abs(mass-1) > 1e-4 {
		t.Errorf("a resolvent: %v, with a mass of %v", got.Outcome, mass)
	}
	m, _ = firstPassage(3, 30)
	got = solve(t, m.op, m.rhs, nil, opts)
	opts.Accuracy.Relative /= 1000
	if gap := relativeGap(got.X, solve(t, m.op, m.rhs, nil, opts).X); got.Outcome != sweep.Converged || gap > 1e-5 {
		t.Errorf("a first passage: %v, off by %.1e", got.Outcome, gap)
	}
}

// The operator has the eigenvalue gap on the product of mode 1 on two sites and mode 0 on
// the rest. The right side has a tiny part there, beside a large one of high rank.
func TestATinyLoadAtAResonanceIsFound(t *testing.T) {
	const sites, n, tiny = 12, 6, 1e-9
	for _, gap := range []float64{0, 1e-9} {
		modes, op := slices.Repeat([]int{n}, sites), tt.Identity(sites, gap-2)
		large, small := tt.Zero(modes), tt.Zero(modes)
		for j := range sites {
			m := linalg.New(n, n)
			for k := range n {
				m.Set(k, k, float64(k*k))
				if k != 1 {
					large.Core(j).Data[k] = 1 / float64(1+k)
				}
			}
			op = op.Plus(oneSite(sites, j, m))
			small.Core(j).Data[map[int]int{3: 1, 8: 1}[j]] = 1
		}
		got := solve(t, op, tt.Sum(large, small.Times(linalg.NewScaled(tiny, 0))), nil, sweep.Options{Accuracy: tt.Accuracy{Relative: 1e-4}})
		part := tt.Dot(new(linalg.Work), got.X, small).Float()
		if gap == 0 && got.Outcome != sweep.Singular || gap > 0 && (got.Outcome != sweep.Converged || math.Abs(part-tiny/gap) > 1e-3) {
			t.Errorf("at a distance of %g: %v, with %g of the resonant mode", gap, got.Outcome, part)
		}
	}
}
