package galerkin_test

import (
	"math"
	"testing"

	"tsmpi/basis"
	"tsmpi/job"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/problem"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

const box = `domain = {dim = 2, interval = [0, 1], basis = "legendre", boundary = `

type bump struct{}

func (bump) Eval(x float64) float64 { return 1e-3 + math.Exp(-20*x*x) }
func (bump) Key() string            { return "bump" }

func discretise(t *testing.T, text string, modes int, options galerkin.Options) *galerkin.Discretisation {
	t.Helper()
	j, err := job.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	spaces := make([]basis.Space, len(j.Problem.Axes))
	for i, a := range j.Problem.Axes {
		spaces[i] = basis.Spectral{Periodic: a.Family == problem.Fourier, Lo: a.Lo, Hi: a.Hi, Modes: modes}
	}
	d, err := galerkin.New(t.Context(), &linalg.Work{}, j.Problem, spaces, options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// solveDensely solves a linear system of three sites by LU.
func solveDensely(t *testing.T, s *galerkin.System) *tt.Train {
	t.Helper()
	w, n, rhs := &linalg.Work{}, s.RHS.Modes(), tttest.Dense(s.RHS)
	x, ok := w.Solve(tttest.DenseOperator(s.Operator, n), linalg.Matrix{Rows: len(rhs), Cols: 1, Data: rhs})
	if !ok {
		t.Fatal("the system is singular")
	}
	return tt.New(0,
		tt.Core{Left: 1, Modes: n[0], Right: n[0], Data: linalg.Identity(n[0]).Data},
		tt.Core{Left: n[0], Modes: n[1], Right: n[2], Data: x.Data},
		tt.Core{Left: n[2], Modes: n[2], Right: 1, Data: linalg.Identity(n[2]).Data},
	)
}

func valueAt(u *tt.Train, spaces []basis.Space, point ...float64) float64 {
	for j, s := range spaces {
		u = galerkin.At(&linalg.Work{}, u, s, point[j], 0)
		if j+1 < len(spaces) {
			rest := tt.New(u.Exp, u.FromLeft(&linalg.Work{}, 1, u.Core(0).Tall()))
			for k := 2; k < u.Sites(); k++ {
				rest.Append(u.Core(k))
			}
			u = rest
		}
	}
	return math.Ldexp(u.Core(0).Data[0], u.Exp)
}

func TestSystemsHaveTheirClosedForms(t *testing.T) {
	const x, y = 0.3, 0.8
	harmonic := math.Exp(x) * math.Cos(y)
	for name, c := range map[string]struct {
		text string
		want []float64
	}{
		"Dirichlet": {box + `"u = exp(x[1])*cos(x[2])"}` + "\nequation.pde = 'lap(u) = 0'", []float64{harmonic}},
		"Robin":     {"params.g = 'exp(x[1])*cos(x[2])'\n" + box + `"dn(u) + u = dn(g) + g"}` + "\nequation.pde = 'lap(u) = 0'", []float64{harmonic}},
		"zero mean": {box + `"dn(u) = 0"}` + "\nequation.pde = '-lap(u) = x[1] - 1/2'", []float64{x*x/4 - x*x*x/6 - 1.0/24}},
		"heat": {box + `"u = exp(2*t + x[1] + x[2])"}` + "\nequation.pde = 'dt(u) = lap(u)'\ntime = {end = 0.1, initial = 'exp(x[1] + x[2])'}",
			[]float64{math.Exp(0.2 + x + y)}},
		"wave": {box + `"u = sin(x[1] - t)"}` + "\nequation.pde = 'dtt(u) = lap(u)'\ntime = {end = 0.1, initial = 'sin(x[1])', initial_rate = '-cos(x[1])'}",
			[]float64{math.Sin(x - 0.1)}},
		"a constraint": {box + `"no-flux"}` + "\nequation = {pde = 'lap(u) + dx(u, 1) = 0', constraint = 'integral(u) = 3'}", []float64{3 * math.Exp(-x) / (1 - math.Exp(-1))}},
		"unknowns with other conditions": {box + `["u = 1e-6*x[1]", "dn(v) = 0"]}` +
			"\nequation = {unknowns = ['u', 'v'], pde = ['lap(u) = 0', 'v - lap(v) = 1e6*dx(u, 1)']}", []float64{1e-6 * x, 1}},
	} {
		for variant, options := range map[string]galerkin.Options{
			"plain": {}, "weighted": {Weights: []galerkin.Weight{nil, bump{}, bump{}}, Noise: 1, Scales: []float64{1e-6, 1}[2-len(c.want):]},
		} {
			d, time := discretise(t, c.text, 9, options), galerkin.Instant()
			if d.Problem.Timed {
				time = galerkin.Span(0, 0.1, 6)
			}
			start, err := d.Initial(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			s, err := d.System(t.Context(), time, start)
			if err != nil {
				t.Fatal(err)
			}
			s.Anchor(s.Zero())
			solved := solveDensely(t, s)
			push := s.Push(solved).Float()
			solved = solved.Times(s.Normalised(solved))
			u := s.Slab(solved, tt.Accuracy{Relative: 1e-14})
			for a, want := range c.want {
				if got := valueAt(u[a], d.On(time), time.Domain().Hi, x, y); math.Abs(got/want-1) > 1e-7 {
					t.Errorf("%s, %s: unknown %d is %.10g, want %.10g", name, variant, a, got, want)
				}
			}
			if gap := tt.Norm(d.Work, tt.Sum(s.Iterate(u), solved.Negated())).Over(s.Norm(d.Work, solved)); gap > 1e-10 {
				t.Errorf("%s, %s: Iterate undoes Slab only to %.1e", name, variant, gap)
			}
			if push > 1e-10 {
				t.Errorf("%s, %s: the bordering term pushes by %.1e", name, variant, push)
			}
		}
	}
}

func TestSymmetryHalvesTheTrialFunctions(t *testing.T) {
	for forcing, want := range map[string][2]int{"1": {5, 5}, "x[1] - 1/2": {4, 5}, "x[2]": {5, 9}, "1 + 1e-12*x[1]": {9, 5}} {
		d := discretise(t, box+`"u = 0"}`+"\nequation.pde = '-lap(u) = "+forcing+"'", 11, galerkin.Options{Reduce: true})
		if got := [2]int{d.Axes[0][1].Size(), d.Axes[0][2].Size()}; got != want {
			t.Errorf("a forcing of %s leaves %v functions, want %v", forcing, got, want)
		}
	}
}

// For u = 1 + sin(x1) the right side is known in closed form.
func TestEvolutionIsTheRate(t *testing.T) {
	d := discretise(t, `domain = {dim = 2, interval = [0, "2*pi"], basis = "fourier"}
time = {end = 1, initial = "1 + sin(x[1])"}
equation.pde = "2*dt(u) = lap(u) + t*u - u^2 + cos(t*x[2]^0)*cos(x[2]) + 3"`, 9, galerkin.Options{})
	start, err := d.Initial(t.Context())
	e, evolutionErr := d.Evolution(t.Context())
	if err != nil || evolutionErr != nil || e == nil {
		t.Fatal(err, evolutionErr)
	}
	const time, x, y = 0.5, 1.0, 2.0
	rest, err := e.F(t.Context(), time, e.Iterate(start), tt.Accuracy{Relative: 1e-13})
	if err != nil {
		t.Fatal(err)
	}
	rate, u := e.Slab(tt.Sum(e.A.Apply(d.Work, e.Iterate(start)), rest))[0], 1+math.Sin(x)
	if got, want := valueAt(rate, d.On(galerkin.Instant()), 0, x, y), (-math.Sin(x)+time*u-u*u+math.Cos(time)*math.Cos(y)+3)/2; math.Abs(got-want) > 1e-12 {
		t.Errorf("the rate is %g, want %g", got, want)
	}
}
