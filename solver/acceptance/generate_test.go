package acceptance

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes random jobs whose solutions are known.
type generator struct{ *rand.Rand }

// families are the kinds of job. Only in the manufactured ones is the solution a term of its own forcing.
var families = map[string]func(generator) string{
	"elliptic":                func(g generator) string { return g.spectral("elliptic") },
	"parabolic":               func(g generator) string { return g.spectral("parabolic") },
	"hyperbolic":              func(g generator) string { return g.spectral("hyperbolic") },
	"advective":               generator.advective,
	"logistic":                generator.logistic,
	"hamilton-jacobi":         generator.hamiltonJacobi,
	"manufactured-elliptic":   func(g generator) string { return g.manufactured("") },
	"manufactured-parabolic":  func(g generator) string { return g.manufactured("dt") },
	"manufactured-hyperbolic": func(g generator) string { return g.manufactured("dtt") },
}

// number returns a number with three decimals, in parentheses so that it can stand anywhere in a formula.
func (g generator) number(lo, hi float64) string {
	return fmt.Sprintf("(%.3f)", lo+(hi-lo)*g.Float64())
}

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// axis returns the table of an axis on [0, length]. It is periodic if it has no conditions.
func (g generator) axis(index int, length, lower, upper string) string {
	table := fmt.Sprintf("[[axis]]\nindex = %d\ninterval = [0, %q]\n", index, length)
	if lower == "" {
		return table + "basis = \"fourier\"\n"
	}
	basis := g.oneOf(`"legendre"`, `"chebyshev"`, "\"jacobi\"\njacobi = [0.5, 1]")
	return table + fmt.Sprintf("basis = %s\nlower = %q\nupper = %q\n", basis, lower, upper)
}

// assemble writes a job. Its time table has the given initial data, u and then its rate, or is absent.
func (g generator) assemble(axes []string, params, pde, exact string, initial ...string) string {
	text := fmt.Sprintf("[params]\n%s\n[domain]\ndim = %d\n%s[equation]\npde = %q\nexact = %q\n", params, len(axes), strings.Join(axes, ""), pde, exact)
	for order, data := range initial {
		if order == 0 {
			text += fmt.Sprintf("[time]\nend = %q\nbasis = %q\n", g.number(0.2, 1.5), g.oneOf("legendre", "chebyshev"))
		}
		text += fmt.Sprintf("%s = %q\n", []string{"initial", "initial_rate"}[order], data)
	}
	return text
}

// spectral has data that is a product of sums of two eigenfunctions of each
// axis. The solution weights each of its 2^d terms by its own eigenvalue.
func (g generator) spectral(kind string) string {
	type term struct{ product, eigenvalue string }
	var axes, data []string
	terms := []term{{"1", "0"}}
	for i := range 1 + g.IntN(4) {
		length := g.number(1, 4)
		form := []struct {
			lower, upper, wave string
			first, second      float64
		}{
			{"u = 0", "u = 0", "sin", 1, 2}, {"dn(u) = 0", "dn(u) = 0", "cos", 0, 3},
			{"u = 0", "dn(u) = 0", "sin", 0.5, 1.5}, {"", "", "cos", 0, 2},
		}[g.IntN(4)]
		axes = append(axes, g.axis(i+1, length, form.lower, form.upper))
		var next []term
		var sum []string
		for _, halfWaves := range []float64{form.first, form.second} {
			k := fmt.Sprintf("(%g*pi/%s)", halfWaves, length)
			f := fmt.Sprintf("%s*%s(%s*x[%d])", g.number(0.3, 1), form.wave, k, i+1)
			sum = append(sum, f)
			for _, t := range terms {
				next = append(next, term{t.product + "*" + f, t.eigenvalue + " + " + k + "^2"})
			}
		}
		terms, data = next, append(data, "("+strings.Join(sum, " + ")+")")
	}
	equation := map[string]struct {
		pde, response string
		initial       []string
	}{
		"elliptic":   {"u - c*lap(u) = f", "1/(1 + c*(%s))", nil},
		"parabolic":  {"dt(u) = c*lap(u)", "exp(-c*(%s)*t)", []string{"f"}},
		"hyperbolic": {"dtt(u) = c*lap(u) - u", "cos(sqrt(1 + c*(%s))*t)", []string{"f", "0"}},
	}[kind]
	var exact []string
	for _, t := range terms {
		exact = append(exact, t.product+"*"+fmt.Sprintf(equation.response, t.eigenvalue))
	}
	params := fmt.Sprintf("c = %q\nf = %q", g.number(0.05, 0.6), strings.Join(data, "*"))
	return g.assemble(axes, params, equation.pde, strings.Join(exact, " + "), equation.initial...)
}

// advective carries a profile round periodic axes, and in through the upwind face of the first axis or round it too.
func (g generator) advective() string {
	var axes, drift, start, moved []string
	inflow := g.IntN(2) == 0
	for i := range 1 + g.IntN(3) {
		speed, height := g.number(0.3, 1.5), g.number(0.2, 0.9)
		profile := func(at string) string { return fmt.Sprintf("exp(%s*sin(%s))", height, at) }
		if inflow {
			// Boundary data must be separable.
			profile = func(at string) string { return fmt.Sprintf("(1 + %s*sin(%s))", height, at) }
		}
		x := fmt.Sprintf("x[%d]", i+1)
		drift, start = append(drift, fmt.Sprintf("%s*dx(u, %d)", speed, i+1)), append(start, profile(x))
		moved = append(moved, profile(x+" - "+speed+"*t"))
		axes = append(axes, g.axis(i+1, "2*pi", "", ""))
	}
	if inflow {
		axes[0] = g.axis(1, g.number(1, 4), "u = g + x[1]*t", "none")
	}
	params := fmt.Sprintf("g = %q", strings.Join(moved, "*"))
	return g.assemble(axes, params, "dt(u) + "+strings.Join(drift, " + ")+" = 0", "g", strings.Join(start, "*"))
}

// logistic has no derivative in space, and a solution of no finite rank.
func (g generator) logistic() string {
	var axes []string
	for i := range 1 + g.IntN(3) {
		axes = append(axes, g.axis(i+1, g.number(1, 3), "none", "none"))
	}
	params := fmt.Sprintf("r = %q\nh = \"0.9*exp(-%s*sum(i, (x[i] - 0.7)^2))\"", g.number(0.5, 1.5), g.number(0.5, 2))
	return g.assemble(axes, params, "dt(u) = r*u*(1 - u)", "h/(h + (1 - h)*exp(-r*t))", "h")
}

// hamiltonJacobi has the solution -log v, where v solves the heat equation.
func (g generator) hamiltonJacobi() string {
	var axes []string
	for i := range 1 + g.IntN(3) {
		axes = append(axes, g.oneOf(g.axis(i+1, "2*pi", "", ""), g.axis(i+1, "pi", "dn(u) = 0", "dn(u) = 0")))
	}
	return g.assemble(axes, fmt.Sprintf("a = %q", g.number(0.2, 0.6)), "dt(u) = lap(u) - sum(i, dx(u, i)^2)",
		"-sum(i, log(1 + a*exp(-t)*cos(x[i])))", "-sum(i, log(1 + a*cos(x[i])))")
}

// manufactured has variable diffusion, drift, perhaps a nonlinear term, and
// boundary data that moves. The rate is "dt", "dtt", or empty for a stationary job.
func (g generator) manufactured(rate string) string {
	conditions := []string{"u = g", "dn(u) = dn(g)", "dn(u) + 2*u = dn(g) + 2*g"}
	var axes []string
	products := []string{"1", "0.5"}
	if rate != "" {
		products = []string{"cos(" + g.number(0.5, 1) + "*t)", "0.5*exp(" + g.number(-1, 0.5) + "*t)"}
	}
	for i := range 1 + g.IntN(3) {
		axis, shapes := g.axis(i+1, "2*pi", "", ""), []string{"exp(%s*sin(x[%d]))/2", "1/(2 + %s*cos(x[%d]))"}
		if g.IntN(3) > 0 {
			axis = g.axis(i+1, g.number(0.5, 2), g.oneOf(conditions...), g.oneOf(conditions...))
			shapes = []string{"cos(3*%s*x[%d] - 1)", "1/(1 + %s*x[%d]^2)", "exp(-%s*x[%d])"}
		}
		axes = append(axes, axis)
		for p := range products {
			products[p] += "*" + fmt.Sprintf(g.oneOf(shapes...), g.number(0.3, 1), i+1)
		}
	}
	operator := fmt.Sprintf("-sum(i, dx((1 + %s*sin(x[1]))*dx(#, i), i)) + %s*dx(#, d) + #", g.number(0, 0.5), g.number(-0.5, 0.5))
	operator += g.oneOf("", " + #^3", " + 0.3*#*dx(#, 1)")
	initial := map[string][]string{"dt": {"g"}, "dtt": {"g", "dt(g)"}}[rate]
	if rate != "" {
		operator += " + " + rate + "(#)"
	}
	pde := strings.ReplaceAll(operator, "#", "u") + " = " + strings.ReplaceAll(operator, "#", "g")
	return g.assemble(axes, fmt.Sprintf("g = %q", strings.Join(products, " + ")), pde, "g", initial...)
}
