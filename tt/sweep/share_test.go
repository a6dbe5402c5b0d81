package sweep_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/sweep"
	"tsmpi/tt/tttest"
)

// The solution is made up, with TT ranks at which it pays to divide the middle sites.
func TestProcessesShareASolve(t *testing.T) {
	modes := []int{6, 8, 72, 72, 8, 6}
	for name, c := range map[string]struct {
		skewSite int
		share    float64
	}{"symmetric": {-1, 0.4}, "a drift in the middle": {3, 0.45}} {
		random := rand.New(rand.NewPCG(1, 0))
		var op tt.Operator
		coupling := tt.Identity(len(modes), 0.02)
		for j, n := range modes {
			op = op.Plus(oneSite(len(modes), j, randomMatrix(random, n, 1, j != c.skewSite)))
			if m := randomMatrix(random, n, 0.1, true); j == 2 || j == 3 {
				coupling[j].Blocks[0].Matrix = &m
			}
		}
		op = op.Plus(coupling).Compressed()
		want := tttest.Random(random, modes, 1)
		for j, n := range modes {
			ranks := []int{1, 6, 40, 40, 40, 6, 1}
			want.Set(j, tt.NewCore(ranks[j], n, ranks[j+1]))
			for i := range want.Core(j).Data {
				want.Core(j).Data[i] = random.NormFloat64()
			}
		}
		rhs, guess := op.Apply(new(linalg.Work), want), tt.Sum(want, tttest.Random(random, modes, 1))
		_, got, share := tttest.Shared(t, func(w *linalg.Work) sweep.Result {
			result, _ := sweep.Solve(t.Context(), w, op, rhs.Fetched(), guess.Fetched(), sweep.Options{Accuracy: tt.Accuracy{Relative: 1e-5}})
			return result
		})
		if gap := relativeGap(got.X, want); got.Outcome != sweep.Converged || !(gap < 1e-5) || share > c.share {
			t.Errorf("%s: %v, off by %.1e, with %.2f of the work on one worker of four", name, got.Outcome, gap, share)
		}
	}
}

// crossedPairs is two eigenproblems on the axes 1 and 3, and 2 and 4. So the middle bond has the product of their ranks,
// and the values are the sums of those of two small dense pencils.
func crossedPairs(t *testing.T, skew float64, weighted bool) *pencil {
	const n = 12
	p, random, w := newPencil(4, n), rand.New(rand.NewPCG(1, 0)), new(linalg.Work)
	for j := 1; j <= 4 && weighted; j++ {
		p.mass[j].Blocks[0].Matrix, _ = tridiagonal(n, 0.1, 1, 0.1)
	}
	for _, sites := range [][2]int{{1, 3}, {2, 4}} {
		pair, coupling := newPencil(2, n), map[int]*linalg.Matrix{}
		for k, j := range sites {
			pair.mass[k+1] = p.mass[j]
		}
		for k, j := range sites {
			own, other := randomMatrix(random, n, 1, true), randomMatrix(random, n, 0, true)
			for i := range n - 1 {
				own.Row(i)[i+1] += skew
			}
			p.add(1, map[int]*linalg.Matrix{j: &own})
			pair.add(1, map[int]*linalg.Matrix{k + 1: &own})
			coupling[j] = &other
		}
		p.add(0.3, coupling)
		pair.add(0.3, map[int]*linalg.Matrix{1: coupling[sites[0]], 2: coupling[sites[1]]})
		quotient, _ := w.Solve(tttest.DenseOperator(pair.mass, pair.modes), tttest.DenseOperator(pair.op, pair.modes))
		var dense mat.Eigen
		if !dense.Factorize(mat.NewDense(n*n, n*n, quotient.Data), mat.EigenNone) {
			t.Fatal("no dense eigenvalues")
		}
		p.excite(dense.Values(nil)...)
	}
	return p
}

func TestProcessesShareAnEigenproblem(t *testing.T) {
	for name, p := range map[string]*pencil{
		"symmetric": crossedPairs(t, 0, false), "with a mass": crossedPairs(t, 0, true), "with a drift": crossedPairs(t, 0.3, false),
	} {
		const count, tolerance = 4, 1e-8
		_, pairs, share := tttest.Shared(t, func(w *linalg.Work) (pairs []sweep.Eigenpair) {
			var guess []*tt.Train
			for _, tolerance := range []float64{1e-4, tolerance} {
				pairs, _, _ = sweep.Eigen(t.Context(), w, p.op, p.mass, p.modes, guess, sweep.EigenOptions{Count: count, Tolerance: tolerance, Accuracy: 1})
				for _, pair := range pairs {
					guess = append(guess, pair.X)
				}
			}
			return pairs
		})
		if len(pairs) < count || share > 0.55 {
			t.Fatalf("%s: %d values, with %.2f of the work on one worker of four", name, len(pairs), share)
		}
		for i, pair := range pairs[:count] {
			gap, allowed := cmplx.Abs(pair.Value-p.want[i]), tolerance*cmplx.Abs(p.want[i])
			if r := p.residual(pairs, i); !(gap <= min(allowed, 3*pair.Error+1e-12) && pair.Error <= 2*allowed && r < 30*math.Sqrt(tolerance)) {
				t.Errorf("%s: value %d is %v ± %.1e with the residual %.1e, want %v", name, i, pair.Value, pair.Error, r, p.want[i])
			}
		}
	}
}
