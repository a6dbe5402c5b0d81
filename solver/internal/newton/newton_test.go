package newton

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

const side = 9

// reaction is sign*(-Δu + g(u) - f) = 0 by finite differences on the unit square, with u = lift + x.
type reaction struct {
	periodic   bool
	sign, lift float64
	g, slope   func(u float64) float64
	f          func(x, y float64) float64
	values     int
}

func train(w *linalg.Work, entries []float64, accuracy tt.Accuracy) *tt.Train {
	t := tt.New(0,
		tt.Core{Left: 1, Modes: 1, Right: 1, Data: []float64{1}},
		tt.Core{Left: 1, Modes: side, Right: side, Data: entries},
		tt.Core{Left: side, Modes: side, Right: 1, Data: linalg.Identity(side).Data},
	)
	if !linalg.Finite(linalg.Norm(entries)) {
		return t
	}
	return accuracy.Round(w, t)
}

func (r *reaction) Linear() (tt.Operator, *tt.Train) {
	m, f := linalg.New(side, side), make([]float64, side*side)
	for i := range side {
		m.Set(i, i, 2)
		if i > 0 || r.periodic {
			m.Set(i, (i+side-1)%side, -1)
			m.Set((i+side-1)%side, i, -1)
		}
		for j := range side {
			f[i*side+j] = r.sign * r.f(float64(i+1)/(side+1), float64(j+1)/(side+1))
		}
	}
	along := func(site int) tt.Operator {
		op := tt.Identity(3, r.sign*(side+1)*(side+1))
		op[site].Blocks[0].Matrix = &m
		return op
	}
	return along(1).Plus(along(2)), train(new(linalg.Work), f, tt.Accuracy{Relative: tt.Noise})
}

func (r *reaction) IsLinear() bool { return r.g == nil }

func (r *reaction) mapped(f func(float64) float64, x []float64) []float64 {
	out := make([]float64, len(x))
	for i, v := range x {
		out[i] = r.sign * f(r.lift+v)
	}
	return out
}

func (r *reaction) Norm(_ *linalg.Work, x *tt.Train) linalg.Scaled {
	return linalg.NewScaled(linalg.Norm(r.mapped(math.Abs, tttest.Dense(x))), 0)
}

func (r *reaction) Value(_ context.Context, w *linalg.Work, x *tt.Train, accuracy tt.Accuracy) (*tt.Train, error) {
	r.values++
	return train(w, r.mapped(r.g, tttest.Dense(x)), accuracy), nil
}

func (r *reaction) Jacobian(_ context.Context, w *linalg.Work, x *tt.Train, accuracy tt.Accuracy) (tt.Operator, error) {
	t := train(w, r.mapped(r.slope, tttest.Dense(x)), accuracy)
	op := make(tt.Operator, t.Sites())
	for j, c := range t.Cores() {
		op[j] = tt.Site{Left: c.Left, Right: c.Right}
		for k := range c.Left * c.Right {
			m := linalg.New(c.Modes, c.Modes)
			for i := range c.Modes {
				m.Set(i, i, c.Slice(k/c.Right).At(i, k%c.Right))
			}
			op[j].Blocks = append(op[j].Blocks, tt.Block{From: k / c.Right, To: k % c.Right, Weight: 1, Matrix: &m})
		}
	}
	return op.Times(math.Ldexp(1, t.Exp)), nil
}

// denseNewton returns the root that plain Newton steps reach from a constant.
func (r *reaction) denseNewton(start float64) []float64 {
	w, n := new(linalg.Work), side*side
	op, right := r.Linear()
	a := linalg.New(n, n)
	for i, unit := 0, linalg.Identity(n); i < n; i++ {
		copy(a.Row(i), tttest.Dense(op.Apply(w, train(w, unit.Row(i), tt.Accuracy{}))))
	}
	x := linalg.Matrix{Rows: n, Cols: 1, Data: slices.Repeat([]float64{start}, n)}
	for range 100 {
		jacobian, residual := a.Clone(), w.Mul(a, x)
		linalg.Axpy(-1, tttest.Dense(right), residual.Data)
		if !r.IsLinear() {
			linalg.Axpy(1, r.mapped(r.g, x.Data), residual.Data)
			for i, s := range r.mapped(r.slope, x.Data) {
				jacobian.Data[i*n+i] += s
			}
		}
		step, _ := w.Solve(jacobian, residual)
		linalg.Axpy(-1, step.Data, x.Data)
	}
	return x.Data
}

func power(c, p float64, f func(x, y float64) float64) *reaction {
	return &reaction{sign: 1, f: f,
		g: func(u float64) float64 { return c * math.Pow(u, p) }, slope: func(u float64) float64 { return c * p * math.Pow(u, p-1) }}
}

func constant(c float64) func(x, y float64) float64 { return func(_, _ float64) float64 { return c } }

func bratu(lambda float64) *reaction {
	g := func(u float64) float64 { return -lambda * math.Exp(u) }
	return &reaction{sign: 1, g: g, slope: g, f: constant(0)}
}

func torus(r *reaction, sign float64) *reaction {
	r.periodic, r.sign = true, sign
	return r
}

func wavy(size float64) func(x, y float64) float64 {
	return func(x, y float64) float64 { return size * (1 + math.Sin(7*x*y)) }
}

func solve(t *testing.T, r *reaction, opts Options) Result {
	t.Helper()
	result, err := Solve(t.Context(), new(linalg.Work), r, tt.Zero([]int{1, side, side}), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d evaluations", r.values)
	return result
}

func TestAgreesWithDenseNewton(t *testing.T) {
	lifted := power(1, 3, wavy(1))
	lifted.lift = 10
	for name, c := range map[string]struct {
		system *reaction
		start  float64
	}{
		"linear":                {&reaction{sign: 1, f: wavy(1)}, 0},
		"weak cubic":            {power(1, 3, wavy(10)), 0},
		"lifted cubic":          {lifted, 0},
		"Bratu":                 {bratu(6), 0},
		"Bratu at its fold":     {bratu(6.78), 0},
		"torus":                 {torus(power(1, 3, wavy(1)), 1), 1},
		"torus, negated":        {torus(power(1, 3, wavy(1)), -1), 1},
		"torus, constant load":  {torus(power(1, 3, constant(8)), -1), 1},
		"torus, tiny load":      {torus(power(1, 3, wavy(1e-6)), 1), 1},
		"torus, huge load":      {torus(power(1, 3, wavy(1e12)), 1), 1e4},
		"stiff quintic":         {power(1e6, 5, wavy(1)), 0},
		"stiff quintic, loaded": {power(1e6, 5, wavy(1e6)), 2},
		"steep exponential": {&reaction{sign: 1, f: wavy(1e4),
			g: func(u float64) float64 { return math.Exp(20 * u) }, slope: func(u float64) float64 { return 20 * math.Exp(20*u) }}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			want := c.system.denseNewton(c.start)
			norm := linalg.Norm(c.system.mapped(math.Abs, want))
			for _, tolerance := range []float64{1e-3, 1e-8} {
				c.system.values = 0
				r := solve(t, c.system, Options{Accuracy: tt.Accuracy{Relative: tolerance}})
				actual, estimate := tttest.Distance(tttest.Dense(r.X), want)*linalg.Norm(want)/norm, r.Error.Float()/norm
				if r.Outcome != Converged || estimate > 3*tolerance || actual > max(2*estimate, 1e-11) {
					t.Errorf("at %g: outcome %d, error %.2g, estimate %.2g", tolerance, r.Outcome, actual, estimate)
				}
			}
		})
	}
}

func TestNoRootEndsSoon(t *testing.T) {
	for name, system := range map[string]*reaction{
		"Bratu past its fold":      bratu(7),
		"Bratu just past its fold": bratu(6.8),
		"Bratu far past its fold":  bratu(100),
		"square":                   power(1, 2, constant(-1000)),
		"square on a torus":        torus(power(1, 2, constant(-1)), 1),
	} {
		t.Run(name, func(t *testing.T) {
			r := solve(t, system, Options{Accuracy: tt.Accuracy{Relative: 1e-3}})
			if r.Outcome != NoSolution || system.values > maxSteps+10 || r.Error.Over(tt.Norm(new(linalg.Work), r.X)) < 0.99 {
				t.Errorf("outcome %d after %d evaluations, error %g", r.Outcome, system.values, r.Error.Float())
			}
		})
	}
}

func TestBriefSolveGivesUpEarly(t *testing.T) {
	brief := Options{Accuracy: tt.Accuracy{Relative: 1e-8}, Brief: true}
	hard := power(1e6, 5, wavy(1e6))
	if r := solve(t, hard, brief); r.Outcome != Abandoned || hard.values > 4 {
		t.Errorf("outcome %d after %d evaluations", r.Outcome, hard.values)
	}
	if r := solve(t, power(1, 3, wavy(10)), brief); r.Outcome != Converged {
		t.Errorf("an easy system: outcome %d", r.Outcome)
	}
}

func TestRankLimitIsReported(t *testing.T) {
	system := power(1, 3, wavy(100))
	r := solve(t, system, Options{Accuracy: tt.Accuracy{Relative: 1e-9, MaxRank: 2}})
	want := system.denseNewton(0)
	actual := tttest.Distance(tttest.Dense(r.X), want) * linalg.Norm(want)
	if r.Outcome != RankLimit || r.X.Rank() > 2 || actual > 2*r.Error.Float() {
		t.Errorf("outcome %d, rank %d, error %.2g, estimate %.2g", r.Outcome, r.X.Rank(), actual, r.Error.Float())
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Solve(ctx, new(linalg.Work), bratu(6), tt.Zero([]int{1, side, side}), Options{Accuracy: tt.Accuracy{Relative: 1e-8}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
