package acceptance

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"tsmpi/solver"
)

// A probe is a formula for a number, with its true value.
type probe struct {
	formula string
	truth   float64
}

// A probed job has numbers that are known.
type probed struct {
	text   string
	probes []probe
}

// withOutputs returns the job with its probes as outputs.
func (p probed) withOutputs() string {
	var text strings.Builder
	text.WriteString(p.text + "\n[output]\n")
	for i, probe := range p.probes {
		fmt.Fprintf(&text, "n%d = %q\n", i, probe.formula)
	}
	return text.String()
}

// rod returns a job on one interval. An empty condition leaves it out, and an empty time table makes the job stationary.
func rod(interval, lower, upper, time, pde string, tolerance float64) string {
	text := fmt.Sprintf("domain = {dim = 1, interval = [%s], basis = \"legendre\"}\naxis = [{index = 1, lower = %q, upper = %q}]\n", interval, lower, upper)
	if lower == "" {
		text = fmt.Sprintf("domain = {dim = 1, interval = [%s], basis = \"fourier\"}\n", interval)
	}
	if time != "" {
		text += "time = {" + time + "}\n"
	}
	return text + fmt.Sprintf("equation = {pde = %q}\nsolver = {tolerance = %g}\n", pde, tolerance)
}

// plate returns a stationary job on the unit square, with u = 0 where the axis tables do not say otherwise.
func plate(axes, pde string, tolerance float64) string {
	return fmt.Sprintf("domain = {dim = 2, %s, boundary = \"u = 0\"}\naxis = [%s]\nequation = {pde = %q}\nsolver = {tolerance = %g}\n", unit, axes, pde, tolerance)
}

// series returns the sum of term(k) for k = first, first + step, ... below 400.
func series(first, step float64, term func(k float64) float64) (sum float64) {
	for k := first; k < 400; k += step {
		sum += term(k)
	}
	return sum
}

// sinhRatio returns sinh(a)/sinh(b) for 0 <= a <= b.
func sinhRatio(a, b float64) float64 { return math.Exp(a-b) * math.Expm1(-2*a) / math.Expm1(-2*b) }

func stationaryRoughJobs() map[string]probed {
	const pi, zero = math.Pi, "u = 0"
	green := []probe{{"at(u, 0.2)", 0.126}, {"at(u, 0.7)", 0.111}}
	lid := func(x, y float64) float64 {
		return series(1, 2, func(k float64) float64 { return 4 / (k * pi) * math.Sin(k*pi*y) * sinhRatio(k*pi*(1-x), k*pi) })
	}
	return map[string]probed{
		"two layers": {rod("0, 1", zero, "u = 1", "", "dx(where(x < 0.4, 1, 4)*dx(u, 1), 1) = 0", 1e-9),
			[]probe{{"at(u, 0.2)", 4.0 / 11}, {"at(u, 0.7)", 9.5 / 11}}},
		"a thin insulator": {rod("0, 1", zero, "u = 1", "", "dx(where(abs(x - 0.5) < 5e-7, 1e-6, 1)*dx(u, 1), 1) = 0", 1e-7),
			[]probe{{"at(u, 0.25)", 0.25 / (2 - 1e-6)}}},
		"a narrow load": {rod("0, 1", zero, zero, "", "-lap(u) = exp(-(x - 0.37)^2/2e-10)/(1e-5*sqrt(2*pi))", 1e-7), green},
		"a point load":  {rod("0, 1", zero, zero, "", "-lap(u) = delta(x - 0.37)", 1e-9), green},
		"a loaded beam": {`domain = {dim = 1, ` + unit + `, boundary = ["u = 0", "dn(u) = 0"]}
equation = {pde = "lap(lap(u)) = delta(x - 0.3)"}
solver = {tolerance = 1e-8}`, []probe{{"at(u, 0.3)", 0.027 * 0.343 / 3}}},
		"a degenerate end": {rod("0, 1", zero, "u = 1", "", "x*dx(u, 1, 1) + 0.9*dx(u, 1) = 0", 1e-2), []probe{{"at(u, 0.5)", math.Pow(0.5, 0.1)}}},
		"a singular load":  {rod("0, 1", zero, zero, "", "-lap(u) = 1/sqrt(x)", 1e-7), []probe{{"at(u, 0.25)", 1.0 / 6}}},
		"a boundary layer": {rod("0, 1", zero, zero, "", "-1e-5*lap(u) + dx(u, 1) = 1", 1e-6),
			[]probe{{"at(u, 0.5)", 0.5}, {"at(u, 0.99999)", 0.99999 - 1/math.E}}},
		"two reaction layers": {rod("0, 1", zero, zero, "", "u - 1e-8*lap(u) = 1", 1e-6), []probe{{"at(dx(u, 1), 0)", 1e4}, {"integral(u)", 1 - 2e-4}}},
		"a layer at an insulated wall": {rod("0, 1", "dn(u) = 0", "dn(u) = 0", "", "u - 1e-8*lap(u) = x", 1e-6),
			[]probe{{"1 + at(dx(u, 1), 0)", 1}, {"at(dx(u, 1), 1e-4)", 1 - 1/math.E}}},
		"a turning point": {rod("-1, 2", "u = -1", "u = 1", "", "1e-4*lap(u) + 2*x*dx(u, 1) = 0", 1e-6),
			[]probe{{"at(u, 0.01)", math.Erf(1)}}},
		"a disc":           {rod("0, 1", "dn(u) = 0", zero, "", "dx(u, 1, 1) + dx(u, 1)/x + 4*u = -4", 1e-8), []probe{{"at(u, 0)", 1/math.J0(2) - 1}}},
		"a load on a ring": {rod("0, 1", "", "", "", "u - lap(u) = x", 1e-8), []probe{{"at(u, 0.25)", 0.25 + math.Sinh(0.25)/(2*math.Sinh(0.5))}}},
		"a hot lid": {plate(`{index = 1, lower = "u = 1"}`, "lap(u) = 0", 1e-6),
			[]probe{{"at(u, 0.5)", 0.25}, {"at(u, [0.1, 0.5])", lid(0.1, 0.5)}}},
		"a point source in a plate": {plate("", "-lap(u) = delta(x[1] - 0.3)*delta(x[2] - 0.6)", 1e-5),
			[]probe{{"at(u, [0.7, 0.4])", series(1, 1, func(k float64) float64 {
				w := k * pi
				return math.Sin(0.6*w) * math.Sin(0.4*w) / w * sinhRatio(0.3*w, w) * 2 * math.Sinh(min(0.3*w, 300))
			})}}},
	}
}

func timedRoughJobs() map[string]probed {
	const pi, zero, wall = math.Pi, "u = 0", "dn(u) = 0"
	hot := func(x float64) float64 {
		return 80*(1-x) - series(1, 1, func(k float64) float64 { return 160 / (k * pi) * math.Sin(k*pi*x) * math.Exp(-0.1*k*k*pi*pi) })
	}
	normal := func(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }
	d := (0.04 + 0.045) / 0.3
	return map[string]probed{
		"a hot end": {rod("0, 1", "u = 80", zero, "end = 1, initial = 0", "dt(u) = 0.1*lap(u)", 1e-6),
			[]probe{{"at(u, 0.1)", hot(0.1)}, {"at(u, 0.5)", hot(0.5)}}},
		"a layer that grows at an insulated wall": {rod("0, 1", wall, wall, "end = 1, initial = 0", "dt(u) = 1e-10*lap(u) + x", 1e-6),
			[]probe{{"1 + at(dx(u, 1), 0)", 1}, {"at(u, 0.5)", 0.5}}},
		"an end that is switched on": {rod("0, 1", "u = 80*step(t - 0.5)", zero, "end = 1.5, initial = 0", "dt(u) = 0.1*lap(u)", 1e-6),
			[]probe{{"at(u, 0.1)", hot(0.1)}, {"at(u, x = 0.5, t = 1.5)", hot(0.5)}}},
		"a step": {rod("-1, 1", wall, wall, `end = 0.01, initial = "step(x)"`, "dt(u) = lap(u)", 1e-6), []probe{{"at(u, 0.1)", normal(0.1 / math.Sqrt(0.02))}}},
		"a spike": {rod("-1, 1", "", "", `end = 0.005, initial = "delta(x - 0.1)"`, "dt(u) = lap(u)", 1e-6),
			[]probe{{"at(u, 0.2)", math.Exp(-0.5) / math.Sqrt(0.02*pi)}, {"integral(u)", 1}}},
		"a call": {rod("0, 300", zero, "u = 300 - 50*exp(-0.04*(1 - t))", `end = 1, terminal = "max(x - 50, 0)"`,
			"dt(u) + 0.045*x^2*dx(u, 1, 1) + 0.04*x*dx(u, 1) - 0.04*u = 0", 1e-6),
			[]probe{{"at(u, 50)", 50*normal(d) - 50*math.Exp(-0.04)*normal(d-0.3)}, {"at(dx(u, 1), 50)", normal(d)}}},
		// By the series over the roots of tan a = a.
		"a ball": {rod("0, 1", wall, "dn(u) = 1", "end = 0.5, initial = 0", "dt(u) = 1/x^2*dx(x^2*dx(u, 1), 1)", 1e-6),
			[]probe{{"at(u, 0)", 1.200018819}, {"at(u, 1)", 1.699995912}}},
		"a kinked potential": {rod("-10, 10", "no-flux", "no-flux", `end = 80, initial = "exp(-x^2)/sqrt(pi)"`, "dt(u) = lap(u) + dx(dx(abs(x), 1)*u, 1)", 1e-6),
			[]probe{{"integral(u)", 1}, {"at(u, 0)", -0.5 / math.Expm1(-10)}}},
		"a drift with a seam": {rod("-1, 1", "", "", `end = 5, initial = "0.5"`, "dt(u) = lap(u) + dx(2*x*u, 1)", 1e-7),
			[]probe{{"integral(u)", 1}, {"at(u, 0)", 1 / (math.SqrtPi * math.Erf(1))}}},
		// By d'Alembert's formula.
		"a plucked string": {rod("0, 1", zero, zero, `end = 0.4, initial = "min(x/0.3, (1 - x)/0.7)", initial_rate = 0`, "dtt(u) = lap(u)", 1e-2),
			[]probe{{"at(u, 0.55)", (0.15/0.3 + 0.05/0.7) / 2}}},
		"two bodies in contact": {rod("-3, 3", wall, wall, `end = 0.02, initial = "step(-x)"`, "dt(u) = dx(where(x < 0, 1, 4)*dx(u, 1), 1)", 1e-6),
			[]probe{{"at(u, 0)", 1.0 / 3}, {"at(u, 0.3)", math.Erfc(0.3/math.Sqrt(0.32)) / 3}}},
	}
}

// wholeLineJobs start from data that Hermite functions cannot hold, or hide something far from the centre.
func wholeLineJobs() map[string]probed {
	line := func(time, pde string) string { return inline(wholeLine+"1", fmt.Sprintf("pde = %q", pde), time, 1e-6) }
	heat := func(initial string) string {
		return line(fmt.Sprintf("time = {end = 0.5, initial = %q}", initial), "dt(u) = lap(u)")
	}
	const twoBumps = "exp(-x^2) + 1e-3*exp(-(x - 20)^2)"
	mass := []probe{{"integral(u)", 1.001 * math.SqrtPi}}
	return map[string]probed{
		"the heat kernel":  {heat("delta(x - 5)"), []probe{{"at(u, 6)", kernel(0, 1, 1)}}},
		"a narrow start":   {heat("exp(-(x - 3)^2/2e-8)/sqrt(2e-8*pi)"), []probe{{"at(u, 4)", kernel(0, 1, 1+1e-8)}}},
		"a hot slab":       {heat("step(1 - abs(x))"), []probe{{"at(u, 0)", math.Erf(1 / math.Sqrt2)}}},
		"a distant bump":   {heat(twoBumps), mass},
		"a distant source": {line("", "u - lap(u) = "+twoBumps), mass},
		"a distant source in time": {inline(wholeLine+"1", `pde = "dt(u) = lap(u) + t*exp(-(x - 20)^2)"`, `time = {end = 1, initial = "exp(-x^2)"}`, 1e-4),
			[]probe{{"integral(u)", 1.5 * math.SqrtPi}}},
		"a drift from a point": {line(`time = {end = 1, initial = "delta(x - 1)"}`, "dt(u) = lap(u) + dx(x*u, 1)"),
			[]probe{{"at(u, 0)", kernel(0, 1/math.E, -math.Expm1(-2))}}},
		"a distant well": {inline(wholeLine+"1", `pde = "lap(u) + dx(x*(x - 6)*(x - 12)/72*u, 1) = 0", constraint = "integral(u) = 1"`, "", 1e-6),
			[]probe{{"integral(x*u)", 6}}},
	}
}

// Each job converges with its probes as outputs, and without. Its numbers are then right.
func TestRoughProblems(t *testing.T) {
	t.Parallel()
	for _, jobs := range []map[string]probed{stationaryRoughJobs(), timedRoughJobs(), wholeLineJobs()} {
		for name, p := range jobs {
			for form, text := range map[string]string{"outputs": p.withOutputs(), "norm": p.text} {
				t.Run(name+"/"+form, func(t *testing.T) {
					t.Parallel()
					var y tally
					y.checkProbes(t, solve(t, text), p.probes)
					y.checkTotals(t)
				})
			}
		}
	}
}

// The data jumps at two corners, so its lift has a slope of 1e10 along the walls between them. A quarter turn
// leaves each equation as it is, and four turns of the lid add up to u = 1.
func TestHotLidsAtTightTolerances(t *testing.T) {
	lid := func(pde string, tolerance float64) referenced {
		return referenced{plate(`{index = 1, lower = "u = 1"}`, pde, tolerance) + `output.a = "at(u, 0.5)"`, []float64{0.25}}
	}
	checkOutputs(t, map[string]referenced{
		"uniform":   lid("lap(u) = 0", 1e-8),
		"separable": lid("sum(i, dx(prod(j, 1 + (x[j] - 0.5)^2)*dx(u, i), i)) = 0", 1e-7),
	})
}

// The norm hardly sees what these outputs read.
func TestOutputsInsideThinLayers(t *testing.T) {
	checkOutputs(t, map[string]referenced{
		"a slope beside an insulated wall": {rod("0, 1", "dn(u) = 0", "dn(u) = 0", "", "u - 1e-10*lap(u) = x", 1e-3) + `output.a = "at(dx(u, 1), 1e-5)"`,
			[]float64{1 - 1/math.E}},
		"a value just after a rough start": {rod("0, 1", "u = 0", "u = 0", "end = 1, initial = 1", "dt(u) = lap(u)", 1e-3) + `output.a = "at(u, x = 1e-3, t = 1e-6)"`,
			[]float64{math.Erf(0.5)}},
	})
}

// Hermite polynomials and functions have no pieces, and may fail on these. They must not pretend otherwise.
func TestWhatTheWholeLineCannotSeeIsCounted(t *testing.T) {
	const law = `distribution = "normal(0, 1)"`
	each(t, map[string]string{
		"a thin bump":         known(1, law, "", "u = g", "exp(x) + 1e-4*exp(-1e4*(x - 1)^2)", 1e-6),
		"a ripple":            known(1, law, "", "u = g", "x + 1e-3*cos(12*x)", 1e-6),
		"a ripple that moves": known(1, `basis = "hermite"`, "end = 0.1", "dt(u) + dx(u, 1) = 0", "exp(-(x - t)^2)*(1 + 1e-3*cos(30*(x - t)))", 1e-6),
	}, func(t *testing.T, text string) { solve(t, text).checkHonest(t) })
}

func TestAnOutputOnAThinBumpUnderALaw(t *testing.T) {
	t.Parallel()
	o := solve(t, inline(`dim = 1, distribution = "normal(0, 1)"`, `pde = "u = 1 + exp(-1e6*(x - 1)^2)"`, `output.a = "at(u, 1)"`, 1e-2))
	if n := o.Outputs[0]; o.Status == solver.Converged || math.Abs(n.Value.Float()-2) > slack*n.Error.Float() {
		t.Errorf("%s, with %g ± %g for 2", o.Status, n.Value.Float(), n.Error.Float())
	}
}
