package acceptance

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"tsmpi/solver"
	"tsmpi/solver/solution"
)

// A walled job has a layer of width w at x[1] = 0, under a natural condition.
type walled struct {
	dim                      int
	boundary, time, equation string
	// slope is that of u along x[1] at s widths from the wall, with the other coordinates at 1/3, as w goes to zero.
	slope func(s float64) float64
}

func walledJobs() map[string]walled {
	const one, two, pair = `"dn(u) = 0"`, `"dn(u) = 0", "dn(v) = 0"`, `unknowns = ["u", "v"], `
	const atRest = "time = {end = 1, initial = 0, initial_rate = 0}"
	rising := func(s float64) float64 { return -math.Expm1(-s) }
	// spread is the integral of t^power erf(s/(2√t)) up to t = 1.
	spread := func(power float64) func(float64) float64 {
		return func(s float64) float64 {
			return quad.Fixed(func(r float64) float64 { return 2 * math.Pow(r, 2*power+1) * math.Erf(s/(2*r)) }, 0, 1, 200, nil, 0)
		}
	}
	front := func(s float64) float64 { return (1 - math.Pow(max(1-s, 0), 2)) / 2 }
	return map[string]walled{
		// The sum and the difference of u and v have the widths w and w/2.
		"a system": {1, two, "", pair + `pde = ["2.5*u - 1.5*v - w^2*lap(u) = 5*x - 1.5", "2.5*v - 1.5*u - w^2*lap(v) = 2.5 - 3*x"]`,
			func(s float64) float64 { return rising(s) + rising(2*s) }},
		"a system in time":            {1, two, "time = {end = 1, initial = {u = 0, v = 0}}", pair + `pde = ["dt(u) = w^2*lap(u) + v", "dt(v) = w^2*lap(v) + x"]`, spread(1)},
		"a system in five dimensions": {5, two, "", pair + `pde = ["u - w^2*lap(u) = 1 + 16*x[1]*prod(i, 2, d, cos(pi*x[i]))", "v - 4*w^2*lap(v) = u"]`, rising},
		"a wave":                      {1, one, atRest, `pde = "dtt(u) = w^2*lap(u) + x"`, front},
		"a wave in a plate":           {2, one, atRest, `pde = "dtt(u) = w^2*lap(u) + 1 + 2*x[1]*cos(pi*x[2])"`, front},
		"nonlinear diffusion":         {1, one, "", `pde = "exp(u) - w^2*lap(exp(u)) = 1 + x"`, rising},
		"nonlinear diffusion in time": {1, one, "time = {end = 1, initial = 0}", `pde = "dt(exp(u)) = w^2*lap(exp(u)) + x"`, spread(0)},
		"a steep reaction":            {1, one, "", `pde = "(u^3 + u)/(4*w^2) - lap(u) = ((1 + x)^3 + 1 + x)/(4*w^2)"`, rising},
		"a flux":                      {1, `"dn(u) = 1"`, "", `pde = "(u^3 + u - 2)/4 = w^2*lap(u)"`, func(s float64) float64 { return -math.Exp(-s) }},
		"a nonlinear condition":       {1, `"dn(u) = u^2"`, "", `pde = "(u^3 + u - 2)/4 = w^2*lap(u)"`, func(s float64) float64 { return -math.Exp(-s) }},
	}
}

// No norm shows such a layer, and no output asks for it. A slope inside it is right or withheld, and one far outside is given.
func TestSlopesInHiddenLayers(t *testing.T) {
	t.Parallel()
	for name, c := range walledJobs() {
		for w, tolerance := range map[float64]float64{1e-5: 1e-3, 1e-8: 1e-6} {
			t.Run(fmt.Sprint(name, "/", w), func(t *testing.T) {
				t.Parallel()
				o := solve(t, fmt.Sprintf("params = {w = %g}\n", w)+
					inline(fmt.Sprintf("dim = %d, %s, boundary = [%s]", c.dim, unit, c.boundary), c.equation, c.time, tolerance))
				if o.Status != solver.Converged {
					t.Errorf("stopped by %s: %s", o.Limit, o.Advice)
				}
				slope := func(x float64) (n solution.Number, shown bool) {
					n = o.query(t, "at(dx(u, 1), "+repeated(c.dim, x, 1.0/3)+")")
					return n, o.Solution.Grade(n) != solution.Withheld
				}
				for _, s := range []float64{0, 0.1, 0.5, 2, 5} {
					if n, _ := slope(s * w); math.Abs(n.Value.Float()-c.slope(s)) > slack*n.Error.Float()+10*w {
						t.Errorf("%g widths from the wall the slope is %.6g ± %.1e, for %.6g", s, n.Value.Float(), n.Error.Float(), c.slope(s))
					}
				}
				if _, shown := slope(0.4); !shown && c.slope(100) > 0.1 {
					t.Error("the slope is withheld far from the wall")
				}
			})
		}
	}
}
