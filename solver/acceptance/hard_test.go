package acceptance

import "testing"

// In each of these, something that matters at the end is easy to miss on a coarse basis or at a loose rounding.
func TestHardProblems(t *testing.T) {
	const ring = "domain = {dim = 1, " + circle + "}\n"
	each(t, map[string]string{
		"a boundary layer": `
params = {g = "prod(i, 1 - exp((x[i] - 1)/0.002))"}
domain = {dim = 2, interval = [0, 1], basis = "legendre", boundary = "u = g"}
equation = {pde = "-0.002*lap(u) + sum(i, dx(u, i)) = 0", exact = "g"}`,
		"a high mode from a coefficient": ring + `
time = {end = 1, initial = "1"}
equation = {pde = "dt(u) = 0.01*cos(40*x[1])*u", exact = "exp(0.01*t*cos(40*x[1]))"}`,
		"a high mode from a square": ring + `
time = {end = 1, initial = "1 + 0.05*cos(25*x[1])"}
equation = {pde = "dt(u) = -u^2", exact = "1/(t + 1/(1 + 0.05*cos(25*x[1])))"}`,
		"fast forcing": ring + `
time = {end = 1, initial = "cos(x[1])"}
equation = {pde = "dt(u) = lap(u) + cos(300*t)", exact = "exp(-t)*cos(x[1]) + sin(300*t)/300"}`,
		"a small mode that grows": ring + `
time = {end = 1, initial = "cos(5*x[1]) + 1e-9"}
equation = {pde = "dt(u) = lap(u) + 16*u", exact = "exp(-9*t)*cos(5*x[1]) + 1e-9*exp(16*t)"}
solver = {tolerance = 1e-4}`,
		"just before blow-up": ring + `
time = {end = 0.65, initial = "1 + cos(x[1])/2"}
equation = {pde = "dt(u) = u^2", exact = "1/(1/(1 + cos(x[1])/2) - t)"}
solver = {tolerance = 1e-5}`,
		"near resonance": `
params = {g = "prod(i, sin(pi*x[i]))"}
domain = {dim = 2, interval = [0, 1], basis = "legendre", boundary = "u = 0"}
equation = {pde = "lap(u) + (2*pi^2 - 1e-4)*u = g", exact = "-1e4*g"}`,
		"a soliton": `
domain = {dim = 1, interval = [-25, 25], basis = "fourier"}
time = {end = 2, initial = "0.5/cosh(x[1]/2)^2"}
equation = {pde = "dt(u) + 6*u*dx(u, 1) + dx(u, 1, 1, 1) = 0", exact = "0.5/cosh((x[1] - t)/2)^2"}
solver = {tolerance = 1e-5}`,
	}, converges)
}

func TestEstimateCountsWhatTheJobRulesOut(t *testing.T) {
	each(t, map[string]string{
		"mask": `
domain = {dim = 4, interval = [0, "2*pi"], basis = "fourier", interactions = 1}
equation = {pde = "u - lap(u) = sum(i, cos(x[i])) + 0.03*cos(x[1])*cos(x[2])", exact = "sum(i, cos(x[i]))/2 + 0.01*cos(x[1])*cos(x[2])"}
solver = {tolerance = 1e-3}`,
		"modes in time": `
domain = {dim = 2, interval = [0, "2*pi"], basis = "fourier"}
time = {end = 3, modes = 4, initial = "cos(3*x[1])*cos(4*x[2])", initial_rate = "0"}
equation = {pde = "dtt(u) = lap(u)", exact = "cos(5*t)*cos(3*x[1])*cos(4*x[2])"}
solver = {tolerance = 1e-3}`,
	}, func(t *testing.T, text string) { solve(t, text).checkHonest(t) })
}
