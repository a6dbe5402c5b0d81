package nodal

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

func normal(modes int) basis.Hermite { return basis.Hermite{Normal: true, Scale: 1, Modes: modes} }

func project(t *testing.T, formula string, axes Axes, relative float64) (*tt.Train, float64) {
	t.Helper()
	train, slack, err := Project(t.Context(), new(linalg.Work), equation(len(axes.Spaces)-1, formula, problem.Data), axes, tt.Accuracy{Relative: relative})
	if err != nil {
		t.Fatal(err)
	}
	return train, slack
}

// honest checks that an error is within its estimate, and that within a few times the accuracy.
func honest(t *testing.T, gap, slack, relative float64) {
	t.Helper()
	t.Logf("error %.2g, estimate %.2g", gap, slack)
	if !(gap <= slack && slack <= 3*relative) {
		t.Errorf("at accuracy %.2g the error is %.2g and its estimate %.2g", relative, gap, slack)
	}
}

// entry returns the coefficient of the given modes on the first axes, and of mode 0 elsewhere.
func entry(t *tt.Train, modes ...int) float64 {
	unit := tt.Zero(t.Modes())
	for j, c := range unit.Cores() {
		if j > 0 && j <= len(modes) {
			c.Data[modes[j-1]] = 1
		} else {
			c.Data[0] = 1
		}
	}
	return tt.Dot(new(linalg.Work), t, unit).Float()
}

// The truth is a sum of products: 1/(1 + s) is the integral of exp(-r) exp(-r s) over r > 0.
func TestSmoothFunctionOfASum(t *testing.T) {
	for _, c := range []struct {
		dim      int
		weighted bool
	}{{3, false}, {20, true}, {200, false}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			axes, w := like(c.dim, normal(7)), new(linalg.Work)
			for j := 0; c.weighted && j <= c.dim; j++ {
				axes.Weights = append(axes.Weights, basis.Plain(func(x float64) float64 { return math.Exp(-x * x / 4) }))
			}
			const relative = 1e-9
			got, slack := project(t, "1/(1 + sum(i, x[i]^2))", axes, relative)
			want := got.Negated()
			// The trapezoidal rule in y converges fast for r = exp(y - exp(-y)) / dim.
			const step = 0.2
			var terms []*tt.Train
			for y := -3.4; y < 5.8; y += step {
				r, term := math.Exp(y-math.Exp(-y))/float64(c.dim), tt.Zero(axes.sizes())
				load := must(axes.Spaces[1].Load(basis.Plain(func(x float64) float64 { return math.Exp(-r * x * x) }), 0))
				for j := range c.dim {
					copy(term.Core(j+1).Data, load)
				}
				term.Core(0).Data[0] = step * r * (1 + math.Exp(-y)) * math.Exp(-r)
				terms = append(terms, term)
			}
			p := projection{w: w, targets: must(coefficientTargets(w, axes))}
			honest(t, p.norm(tt.Sum(append(terms, want)...)).Over(p.norm(got)), slack, relative)
		})
	}
}

// Its singular values fall a hundredfold each. Noise above them would be harmless in L2, but its cube would overflow.
func TestQuadratureAddsNoRank(t *testing.T) {
	for _, modes := range []int{7, 9} {
		space := basis.Hermite{Normal: true, Scale: 0.775, Modes: modes}
		if train, _ := project(t, "1/(2 + 0.4*sum(i, x[i]^2))", like(100, space), 2.5e-7); train.Rank() > 5 {
			t.Errorf("%d modes give the TT rank %d", modes, train.Rank())
		}
	}
}

// With z the sum of d normal variables over the root of d, He_k(z) is a multinomial sum of products of theirs.
func TestKinksAndJumpsOfASum(t *testing.T) {
	const at, modes = 0.7, 5
	density := math.Exp(-at*at/2) / math.Sqrt(2*math.Pi)
	tail := math.Erfc(at/math.Sqrt2) / 2
	// moment(k) is the mean of step(z - at) He_k(z). Those of max(z - at, 0) follow by parts.
	moment := func(k int) float64 {
		before, he := 0.0, 1.0
		for i := range k - 1 {
			before, he = he, at*he-float64(i)*before
		}
		return []float64{density - at*tail, tail, he * density}[min(k, 1)+1]
	}
	for order, formula := range []string{"step(sum(i, x[i])/sqrt(d) - 0.7)", "max(sum(i, x[i])/sqrt(d) - 0.7, 0)"} {
		for _, dim := range []int{2, 3, 6} {
			t.Run(fmt.Sprint(formula, dim), func(t *testing.T) {
				const relative = 1e-7
				train, slack := project(t, formula, like(dim, normal(modes)), relative)
				got := tttest.Dense(train)
				want := make([]float64, len(got))
				for i := range want {
					degree, factorials := 0, 1.0
					for rest := i; rest > 0; rest /= modes {
						degree, factorials = degree+rest%modes, factorials*math.Gamma(float64(rest%modes+1))
					}
					want[i] = moment(degree-order) / math.Sqrt(factorials*math.Pow(float64(dim), float64(degree)))
				}
				honest(t, tttest.Distance(got, want), slack, relative)
			})
		}
	}
}

func TestMeansInClosedForm(t *testing.T) {
	box, wide := basis.Spectral{Hi: 1, Modes: 6}, basis.Hermite{Normal: true, Scale: 1, Modes: 8}
	cdf := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for _, c := range []struct {
		formula string
		dim     int
		space   basis.Space
		mean    float64
	}{
		{"step(1 - sum(i, x[i]^2))", 2, box, math.Pi / 4},
		{"step(1 - sum(i, x[i]^2))", 10, box, math.Pow(math.Pi/4, 5) / 120},
		{"sqrt(sum(i, x[i]^2))", 2, box, (math.Sqrt2 + math.Asinh(1)) / 3},
		{"1/sqrt(sum(i, x[i]^2))", 3, wide, math.Sqrt(2 / math.Pi)},
		{"sin(sqrt(sum(i, x[i]^2)))/sqrt(sum(i, x[i]^2))", 3, wide, math.Exp(-0.5)},
		{"sum(i, x[i])*step(sum(i, x[i]))", 8, wide, math.Sqrt(4 / math.Pi)},
		{"x[1]*x[2]*abs(x[1] - x[2])", 3, box, 1.0 / 15},
		{"exp(-1e6*(sum(i, x[i]) - 1)^2)", 4, wide, math.Exp(-1e6/(1+8e6)) / math.Sqrt(1+8e6)},
		{"max(exp(x[1]) - exp(x[2]), 0)", 2, wide, math.Exp(0.5) * math.Erf(0.5)},
		{"max(i, x[i])", 7, box, 7.0 / 8},
		{"step(0.9 - max(i, x[i]))", 20, box, math.Pow(0.9, 20)},
		{"max(exp(max(i, x[i])) - 2, 0)", 5, wide, quad.Fixed(func(m float64) float64 { return math.Exp(m) * (1 - math.Pow(cdf(m), 5)) }, math.Ln2, 8, 200, nil, 0)},
	} {
		t.Run(fmt.Sprint(c.formula, c.dim), func(t *testing.T) {
			const relative = 1e-7
			train, slack := project(t, c.formula, like(c.dim, c.space), relative)
			honest(t, math.Abs(entry(train)-c.mean)/tt.Norm(new(linalg.Work), train).Float(), slack, relative)
		})
	}
}

func TestDataWithoutAValueIsRefused(t *testing.T) {
	for _, formula := range []string{"log(sum(i, x[i]) + 1)", "sqrt(x[1]*x[2] + x[3] + 1)"} {
		_, _, err := Project(t.Context(), new(linalg.Work), equation(3, formula, problem.Data), like(3, normal(4)), tt.Accuracy{Relative: 1e-6})
		if invalid := new(problem.Invalid); !errors.As(err, &invalid) {
			t.Errorf("%s gives the error %v", formula, err)
		}
	}
}
