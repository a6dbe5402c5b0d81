package acceptance

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"tsmpi/job"
	"tsmpi/solver"
	"tsmpi/solver/solution"
)

var problems = flag.Int("problems", 6, "the number of generated problems of each family")

// seeded returns the generator of one problem.
func seeded(family string, seed int) generator {
	var stream uint64
	for _, letter := range family {
		stream = 31*stream + uint64(letter)
	}
	return generator{rand.New(rand.NewPCG(uint64(seed), stream))}
}

// A third of the problems get too few modes or too low a rank. They need not converge, but must not pretend to.
func TestGeneratedProblems(t *testing.T) {
	t.Parallel()
	for name, family := range families {
		for seed := range *problems {
			t.Run(fmt.Sprint(name, "-", seed), func(t *testing.T) {
				t.Parallel()
				g := seeded(name, seed)
				text := family(g)
				overrides := []string{fmt.Sprintf("solver.tolerance=1e-%d", 2+g.IntN(7)), fmt.Sprint("solver.seed=", seed)}
				switch seed % 6 {
				case 2:
					solve(t, text, append(overrides, fmt.Sprint("domain.modes=", 5+g.IntN(6)))...).checkHonest(t)
				case 5:
					solve(t, text, append(overrides, fmt.Sprint("solver.max_rank=", 1+g.IntN(3)))...).checkHonest(t)
				default:
					solve(t, text, overrides...).checkConverged(t)
				}
			})
		}
	}
}

// tally collects how numbers compare with their estimates.
type tally struct {
	sync.Mutex
	solves, unconverged, numbers, withheld int
	// ratios has estimate over error, for the numbers where either is above the error of the truth.
	ratios []float64
}

// truthError is the relative error of a truth that is itself a sum or a quadrature, or has been typed to ten digits.
const truthError = 3e-10

// check checks a number against its estimate, and returns its relative error.
func (y *tally) check(t *testing.T, name string, value, estimate, truth float64) float64 {
	t.Helper()
	wrong, estimate := math.Abs(value/truth-1), estimate/math.Abs(truth)
	t.Logf("%.30s: error %.1e, estimate %.1e", name, wrong, estimate)
	if !(wrong <= max(slack*estimate, truthError)) {
		t.Errorf("%.30s is %.12g, for %.12g: wrong by %.3g times its estimate", name, value, truth, wrong/estimate)
	}
	y.Lock()
	defer y.Unlock()
	if y.numbers++; max(wrong, estimate) > truthError {
		y.ratios = append(y.ratios, estimate/max(wrong, truthError))
	}
	return wrong
}

// solved counts a solve.
func (y *tally) solved(t *testing.T, o outcome) {
	t.Helper()
	t.Logf("%s at tolerance %g: dimension %d, rank %d, %.2f s", o.Status, o.job.Problem.Settings.Tolerance, o.job.Problem.Dim(), o.Rank, o.Seconds)
	y.Lock()
	defer y.Unlock()
	if y.solves++; o.Status != solver.Converged {
		y.unconverged++
		t.Logf("stopped by %s: %s", o.Limit, o.Advice)
	}
}

// checkTotals checks that no more than one solve in 50 fell short, and that the typical estimate is within 10 times the error.
func (y *tally) checkTotals(t *testing.T) {
	if y.unconverged > y.solves/50 {
		t.Errorf("%d of %d solves did not converge", y.unconverged, y.solves)
	}
	// One family, as -run may pick, says nothing of the median.
	const enough = 100
	if slices.Sort(y.ratios); len(y.ratios) < enough {
		return
	}
	median := y.ratios[len(y.ratios)/2]
	t.Logf("%d solves, %d not converged; %d numbers, and %d withheld; of the %d above rounding, error/estimate is at most %.2g, and estimate/error has the median %.2g",
		y.solves, y.unconverged, y.numbers, y.withheld, len(y.ratios), 1/y.ratios[0], median)
	if median > 10 {
		t.Error("the estimates are too gloomy")
	}
}

// hardSeeds are always run. In these problems two levels are apt to share an error.
var hardSeeds = map[string][]int{"control": {29, 50, 65}, "random": {10}, "singular": {70}}

// Half of the problems have their probes as outputs, and the others are asked afterwards.
// No number is wrong by more than slack times its estimate, and the typical estimate is not gloomy.
func TestGeneratedNumbers(t *testing.T) {
	t.Parallel()
	var y tally
	t.Cleanup(func() { y.checkTotals(t) })
	run := func(family string, check func(t *testing.T, g generator, seed int)) {
		var seeds []int
		for seed := range *problems {
			seeds = append(seeds, seed)
		}
		for _, seed := range slices.Compact(slices.Sorted(slices.Values(append(seeds, hardSeeds[family]...)))) {
			t.Run(fmt.Sprint(family, "-", seed), func(t *testing.T) {
				t.Parallel()
				check(t, seeded(family, seed), seed)
			})
		}
	}
	for name, family := range probedFamilies {
		run(name, func(t *testing.T, g generator, seed int) {
			p := family(g)
			if seed%2 == 0 && !strings.Contains(p.text, "[output]") {
				p.text = p.withOutputs()
			}
			overrides := []string{fmt.Sprint("solver.seed=", seed)}
			if !strings.Contains(p.text, "tolerance") {
				overrides = append(overrides, fmt.Sprintf("solver.tolerance=1e-%d", 2+g.IntN(5)))
			}
			y.checkProbes(t, solve(t, p.text, overrides...), p.probes)
		})
	}
	for name, family := range spectra {
		run(name, func(t *testing.T, g generator, seed int) {
			domain, pde, values := family(g)
			tolerance := math.Pow(10, -float64(2+g.IntN(7)))
			o := solve(t, eigenJob(domain, fmt.Sprintf("pde = %q", pde), len(values), tolerance, ""), fmt.Sprint("solver.seed=", seed))
			y.solved(t, o)
			for k, v := range o.Eigenvalues {
				if y.check(t, fmt.Sprint("eigenvalue ", k), v.Real, v.Error, values[k]) > slack*tolerance && o.Status == solver.Converged {
					t.Errorf("eigenvalue %d misses the tolerance", k)
				}
			}
		})
	}
}

// checkProbes checks each number that would be printed: the job's outputs, which are then the probes, or else the answers to queries.
func (y *tally) checkProbes(t *testing.T, o outcome, probes []probe) {
	t.Helper()
	y.solved(t, o)
	for i, p := range probes {
		var n solution.Number
		if len(o.Outputs) > 0 {
			n.Value, n.Error = o.Outputs[i].Value, o.Outputs[i].Error
		} else if n = o.query(t, p.formula); o.Solution.Grade(n) == solution.Withheld {
			t.Logf("%.30s is withheld, with an error of %.1e", p.formula, n.Value.Float()/p.truth-1)
			y.Lock()
			y.withheld++
			y.Unlock()
			continue
		}
		wrong := y.check(t, p.formula, n.Value.Float(), n.Error.Float(), p.truth)
		if len(o.Outputs) > 0 && o.Status == solver.Converged && wrong > slack*o.job.Problem.Settings.Tolerance {
			t.Errorf("%.30s misses the tolerance", p.formula)
		}
	}
}

func (o outcome) query(t *testing.T, formula string) solution.Number {
	t.Helper()
	queries, err := job.NewQueries(o.job.Problem, o.job.Text)
	if err != nil {
		t.Fatal(err)
	}
	output, err := queries.Output(formula)
	if err != nil {
		t.Fatal(err)
	}
	n, err := o.Solution.Query(t.Context(), output)
	if err != nil {
		t.Fatal(err)
	}
	return n
}
