package acceptance

import (
	"fmt"
	"testing"
)

func TestTravellingPlaneWave(t *testing.T) {
	const wave = `
params = {g = "sin(sum(i, x[i]) - sqrt(d)*t)"}
domain = {dim = 6, interval = [0, "2*pi"], basis = "fourier"}
time = {end = 2, initial = "g", %s}
equation = {pde = "%s", exact = "g"}
solver = {tolerance = 1e-9}`
	each(t, map[string]string{
		"wave":      fmt.Sprintf(wave, `initial_rate = "dt(g)"`, "dtt(u) = lap(u)"),
		"transport": fmt.Sprintf(wave, `basis = "chebyshev"`, "dt(u) + sum(i, dx(u, i))/sqrt(d) = 0"),
	}, converges)
}

func TestExtremeDimensions(t *testing.T) {
	jobs := map[string]string{}
	for _, dim := range []int{1, 2000} {
		// At d = 2000 the norms are near 1e+1960, 1e-300 and 1e-2300.
		for name, factor := range map[string]string{"large": "13.5", "unit": "1", "small": "0.1"} {
			jobs[fmt.Sprintf("poisson-%d-%s", dim, name)] = fmt.Sprintf(`
params = {g = "prod(i, %s*sin(pi*x[i]))"}
domain = {dim = %d, interval = [0, 1], basis = "legendre", boundary = "u = 0"}
equation = {pde = "-lap(u) = g", exact = "g/(d*pi^2)"}
solver = {tolerance = 1e-8}`, factor, dim)
			jobs[fmt.Sprintf("heat-%d-%s", dim, name)] = fmt.Sprintf(`
params = {g = "prod(i, %s*cos(x[i] + 1))"}
domain = {dim = %d, interval = [0, "2*pi"], basis = "fourier"}
time = {end = 1, initial = "g"}
equation = {pde = "dt(u) = lap(u)/d", exact = "exp(-t)*g"}
solver = {tolerance = 1e-8}`, factor, dim)
		}
	}
	each(t, jobs, converges)
}

// The solution g is no term of the forcing, which is zero. The data adds a bubble to it, which no face sees.
func TestEachBoundaryWithEachBasis(t *testing.T) {
	ends := map[string][2]string{
		"dirichlet": {"u = h", "u = h"},
		"neumann":   {"dn(u) = dn(h)", "dn(u) = dn(h)"},
		"robin":     {"dn(u) + 2/L*u = dn(h) + 2/L*h", "dn(u) + 2/L*u = dn(h) + 2/L*h"},
		"mixed":     {"u = h", "dn(u) + u/L = dn(h) + h/L"},
	}
	bases := map[string]string{"legendre": `"legendre"`, "chebyshev": `"chebyshev"`, "jacobi": `"jacobi", jacobi = [1.5, -0.3]`}
	jobs := map[string]string{}
	for kind, end := range ends {
		for name, basis := range bases {
			for _, length := range []float64{1, 1000, 0.001} {
				jobs[fmt.Sprintf("%s-%s-%g", kind, name, length)] = fmt.Sprintf(`
params = {L = %g, g = "exp(3*x[1]/L)*cos(2*x[2]/L + 0.3) + exp(x[1]/L + 2*x[2]/L)", h = "g + 900*prod(i, (x[i]/L)^2*(1 - x[i]/L)^2)"}
domain = {dim = 2, interval = [0, "L"], basis = %s}
axis = [{index = "1..d", lower = "%s", upper = "%s"}]
equation = {pde = "lap(u) = 5/L^2*u", exact = "g"}
solver = {tolerance = 1e-9}`, length, basis, end[0], end[1])
			}
		}
	}
	each(t, jobs, converges)
}

func TestOtherClosedForms(t *testing.T) {
	each(t, map[string]string{
		"clamped plate": `
params = {g = "prod(i, sin(pi*x[i])^2)"}
domain = {dim = 2, interval = [0, 1], basis = "legendre", boundary = ["u = 0", "dn(u) = 0"]}
equation = {pde = "lap(lap(u)) = lap(lap(g))", exact = "g"}
solver = {tolerance = 1e-8}`,
		"all-Neumann Poisson has zero mean": `
domain = {dim = 3, interval = [0, 1], basis = "legendre", boundary = "dn(u) = 0"}
equation = {pde = "-lap(u) = sum(i, x[i] - 1/2)", exact = "sum(i, x[i]^2/4 - x[i]^3/6 - 1/24)"}
solver = {tolerance = 1e-10}`,
		"heat that decays by 1e-7": `
domain = {dim = 4, interval = [0, "pi"], basis = "legendre", boundary = "u = 0"}
time = {end = 4, initial = "prod(i, sin(x[i]) + sin(2*x[i]))"}
equation = {pde = "dt(u) = lap(u)", exact = "prod(i, exp(-t)*sin(x[i]) + exp(-4*t)*sin(2*x[i]))"}
solver = {tolerance = 1e-5}`,
		"thirty periods of a wave": `
domain = {dim = 2, interval = [0, 1], basis = "fourier"}
time = {end = 30, initial = "cos(2*pi*x[1]) + sin(2*pi*x[2])", initial_rate = "0"}
equation = {pde = "dtt(u) = lap(u)", exact = "cos(2*pi*t)*(cos(2*pi*x[1]) + sin(2*pi*x[2]))"}
solver = {tolerance = 1e-7}`,
		"Burgers": `
params = {g = "0.2*exp(-0.1*t)*sin(x[1])/(1.3 + exp(-0.1*t)*cos(x[1]))"}
domain = {dim = 1, interval = [0, "2*pi"], basis = "fourier"}
time = {end = 2, initial = "0.2*sin(x[1])/(1.3 + cos(x[1]))"}
equation = {pde = "dt(u) + u*dx(u, 1) = 0.1*lap(u)", exact = "g"}
solver = {tolerance = 1e-7}`,
		"forcing with a jump": `
domain = {dim = 1, interval = [-1, 1], basis = "legendre", boundary = "u = 0"}
equation = {pde = "lap(u) = 2*abs(x[1])/x[1]", exact = "x[1]*abs(x[1]) - x[1]"}
solver = {tolerance = 1e-4}`,
	}, converges)
}
