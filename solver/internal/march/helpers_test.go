package march

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"testing"

	"tsmpi/basis"
	"tsmpi/job"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

const (
	circle = `interval = [0, "2*pi"], basis = "fourier"`
	walls  = `interval = [0, 1], basis = "legendre", boundary = "u = 0"`
)

// known is a problem whose solution is g, on enough modes that all its error is in time.
type known struct {
	dim, modes int
	domain     string
	end        float64
	pde, g     string
	// secondOrder asks for an initial rate.
	secondOrder bool
}

func (k known) discretised(t testing.TB) *galerkin.Discretisation {
	t.Helper()
	rate := ""
	if k.secondOrder {
		rate = `, initial_rate = "dt(g)"`
	}
	return discretised(t, k.modes, fmt.Sprintf("params = {g = %q}\ndomain = {dim = %d, %s}\nequation = {pde = %q}\ntime = {end = %g, initial = \"g\"%s}\n",
		k.g, k.dim, k.domain, k.pde, k.end, rate))
}

func discretised(t testing.TB, modes int, text string) *galerkin.Discretisation {
	t.Helper()
	j, err := job.Parse([]byte(text))
	must(t, err)
	spaces := make([]basis.Space, len(j.Problem.Axes))
	for i, a := range j.Problem.Axes {
		spaces[i] = basis.Spectral{Periodic: a.Family == problem.Fourier, Lo: a.Lo, Hi: a.Hi, Modes: modes}
		if a.Family == problem.Normal || a.Family == problem.Hermite {
			spaces[i] = basis.Hermite{Normal: a.Law, Centre: cmp.Or(a.Center, 0), Scale: cmp.Or(a.Scale, 1), Modes: modes}
			if !a.Law {
				spaces[i] = basis.Hermite{Scale: 1, Modes: modes}
			}
		}
	}
	d, err := galerkin.New(t.Context(), &linalg.Work{}, j.Problem, spaces, galerkin.Options{Accuracy: 1e-12})
	must(t, err)
	return d
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// marched is a finished march.
type marched struct {
	d     *galerkin.Discretisation
	steps []Step
}

// run marches over the whole span, or as far as it can.
func run(t testing.TB, d *galerkin.Discretisation, s Stepper, c Control) (marched, error) {
	t.Helper()
	m, end := marched{d: d}, d.Problem.Axes[0].Hi
	state, err := d.Initial(t.Context())
	must(t, err)
	for state.Time < end {
		step, err := s.Step(t.Context(), state, c, end)
		if err != nil {
			return m, err
		}
		m.steps, state, c = append(m.steps, step), step.End, step.Next
	}
	return m, nil
}

func (m marched) last() Step { return m.steps[len(m.steps)-1] }

// at returns an unknown at one time, from the slab that holds it.
func (m marched) at(unknown int, time float64) *tt.Train {
	lo, i := m.d.Problem.Axes[0].Lo, 0
	for ; m.steps[i].End.Time < time; i++ {
		lo = m.steps[i].End.Time
	}
	u := m.steps[i].Slab[unknown]
	return galerkin.At(m.d.Work, u, galerkin.Span(lo, m.steps[i].End.Time, u.Shape(0).Modes), time, 0)
}

// errorOf returns the relative error at the end, or that at an earlier time over the largest norm, whichever is more.
func (k known) errorOf(t testing.TB, m marched) float64 {
	t.Helper()
	var gap, norm, largestGap, largestNorm linalg.Scaled
	for _, share := range []float64{0, 0.02, 0.13, 0.41, 0.77, 0.93, 1} {
		then := k
		then.g = regexp.MustCompile(`\bt\b`).ReplaceAllString(k.g, fmt.Sprintf("(t + %.17g)", share*k.end))
		truth, err := then.discretised(t).Initial(t.Context())
		must(t, err)
		g := truth.Values[0][0]
		gap, norm = tt.Norm(m.d.Work, tt.Sum(m.at(0, share*k.end), g.Negated())), tt.Norm(m.d.Work, g)
		largestGap, largestNorm = largestGap.Max(gap), largestNorm.Max(norm)
	}
	return math.Max(gap.Over(norm), largestGap.Over(largestNorm))
}

// onTrains returns the stepper on trains that New would choose in high dimension.
func onTrains(t testing.TB, d *galerkin.Discretisation, options Options) Stepper {
	t.Helper()
	s, err := newSlabs(t.Context(), d, options)
	must(t, err)
	return s
}
