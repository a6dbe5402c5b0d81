package tt_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"tsmpi/cpfactor"
	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

// forShapes runs a check on seeded random shapes of two to five sites.
func forShapes(t *testing.T, check func(t *rapid.T, w *linalg.Work, random *rand.Rand, modes []int)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		modes := rapid.SliceOfN(rapid.IntRange(1, 5), 2, 5).Draw(t, "modes")
		check(t, &linalg.Work{}, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), modes)
	})
}

func near(t rapid.TB, what string, got, want []float64, eps float64) {
	t.Helper()
	if gap := tttest.Distance(got, want); !(gap <= eps) {
		t.Errorf("%s is off by %.1e, over %.1e", what, gap, eps)
	}
}

func TestDistancesAgreeWithDenseTensors(t *testing.T) {
	forShapes(t, func(t *rapid.T, w *linalg.Work, random *rand.Rand, modes []int) {
		fewer := slices.Clone(modes)
		fewer[len(modes)-1] = 1 + random.IntN(modes[len(modes)-1])
		a, step := tttest.Random(random, fewer, 3), tttest.Random(random, modes, 2).Times(linalg.NewScaled(1e-9, 0))
		b := tt.Sum(a.Resized(modes), step)
		for _, b := range []*tt.Train{b, tt.LeftOrthogonal(w, b), tt.RightOrthogonal(w, b)} {
			distances, norms := tt.Distances(w, a, b)
			gaps, whole := tttest.Dense(step), tttest.Dense(b)
			for k, size := 0, len(whole)/modes[0]; k < modes[0]; k++ {
				gap, norm := floats.Norm(gaps[k*size:][:size], 2), floats.Norm(whole[k*size:][:size], 2)
				if noise := 1e-13 * floats.Norm(whole, 2); !(math.Abs(distances[k].Float()-gap) <= noise && math.Abs(norms[k].Float()-norm) <= noise) {
					t.Errorf("mode %d: %g and %g, not %g and %g", k, distances[k].Float(), norms[k].Float(), gap, norm)
				}
			}
		}
	})
}

// The cores are large enough for three processes to divide them.
func TestProcessesShareRoundingAndNorms(t *testing.T) {
	random, modes := rand.New(rand.NewPCG(1, 0)), []int{2, 40, 50, 45, 40}
	a, b := tttest.Random(random, modes, 36), tttest.Random(random, modes, 4)
	compute := func(w *linalg.Work) (numbers []float64) {
		sum := tt.Sum(a, b, a)
		distances, norms := tt.Distances(w, tt.LeftOrthogonal(w, sum), tt.Round(w, tt.Sum(a, a), 1e-10))
		for k := range distances {
			numbers = append(numbers, distances[k].Float(), norms[k].Float())
		}
		tt.Centred(w, sum, func(_ int, c tt.Core, exp int) {
			numbers = append(numbers, math.Ldexp(linalg.Norm(c.ByMode().Row(1)), exp))
		})
		return append(numbers, tt.Norm(w, sum).Float())
	}
	var alone linalg.Work
	want := compute(&alone)
	mpitest.Run(3, 1, func(team *mpi.Team) {
		w := linalg.Work{Team: team}
		if near(t, "a shared result", compute(&w), want, 1e-12); w.Flops > alone.Flops/2 {
			t.Errorf("a process of three did %.2f of the work", w.Flops/alone.Flops)
		}
	})
}

func TestAlgebraAgreesWithDenseTensors(t *testing.T) {
	forShapes(t, func(t *rapid.T, w *linalg.Work, random *rand.Rand, modes []int) {
		a, b := tttest.Random(random, modes, 3), tttest.Random(random, modes, 2)
		want := floats.AddScaledTo(make([]float64, len(tttest.Dense(a))), tttest.Dense(a), -3, tttest.Dense(b))
		sum := tt.Sum(a, tt.Zero(modes), b.Times(linalg.NewScaled(3, 0)).Negated())
		near(t, "a sum", tttest.Dense(sum), want, 1e-14)
		near(t, "its mirror image, mirrored", tttest.Dense(sum.Mirrored().Mirrored()), want, 1e-14)
		near(t, "its orthogonal form, twice", tttest.Dense(tt.RightOrthogonal(w, tt.RightOrthogonal(w, sum))), want, 1e-13)
		near(t, "its norm", []float64{tt.Norm(w, sum).Float()}, []float64{floats.Norm(want, 2)}, 1e-13)
		near(t, "its rounding", tttest.Dense(tt.Round(w, sum, 0.3)), want, 0.3)
		tt.Centred(w, sum, func(_ int, c tt.Core, exp int) {
			near(t, "a centred core's norm", []float64{math.Ldexp(linalg.Norm(c.Data), exp)}, []float64{floats.Norm(want, 2)}, 1e-13)
		})
		if width := tt.Round(w, tt.Sum(a, a), 1e-12).Rank(); width > 3 {
			t.Errorf("a + a rounds to width %d", width)
		}
	})
}

func TestComponentsBecomeATrainUnderAnyMask(t *testing.T) {
	forShapes(t, func(t *rapid.T, w *linalg.Work, random *rand.Rand, modes []int) {
		// Rank 40 is wider than the first sketch.
		cp := tttest.RandomCP(random, modes, 1+39*random.IntN(2))
		for interactions := range 3 {
			want := tttest.DenseCP(cp, interactions)
			near(t, "the masked source", tttest.Dense(cpfactor.FromCP(w, cp, interactions, 1e-13)), want, 1e-12)
			near(t, "the masked train", tttest.Dense(cpfactor.Mask(interactions).Train(cpfactor.FromCP(w, cp, 0, 1e-15))), want, 1e-11)
		}
	})
}

func TestExpandIsExactAndOrthogonal(t *testing.T) {
	forShapes(t, func(t *rapid.T, w *linalg.Work, random *rand.Rand, modes []int) {
		a := tttest.Random(random, modes, 3)
		cp, squares := cpfactor.Expand(w, a, 1e-12, 1000), 0.0
		near(t, "the expansion", tttest.DenseCP(cp, 0), tttest.Dense(a), 1e-11)
		for _, scale := range cp.Scales {
			squares += scale.Mul(scale).Float()
		}
		near(t, "the sum of its squares", []float64{math.Sqrt(squares)}, []float64{floats.Norm(tttest.Dense(a), 2)}, 1e-10)
		if cp.Rank() > 4 && cpfactor.ExpandWithin(w, a, 1e-12, 1) != nil {
			t.Error("one component passed for the whole")
		}
	})
}

func TestProfileKeepsItsDigitsUnderCancellation(t *testing.T) {
	forShapes(t, func(t *rapid.T, w *linalg.Work, random *rand.Rand, modes []int) {
		cp, rest := tttest.RandomCP(random, modes, 4), tttest.Random(random, modes, 2)
		whole := cpfactor.FromCP(w, cp, 0, 1e-15)
		for _, size := range []float64{1, 1e-5, 1e-11} {
			small := rest.Times(linalg.NewScaled(size*tt.Norm(w, whole).Over(tt.Norm(w, rest)), 0))
			entries := tttest.Dense(small)
			var got, want []float64
			for i, norm := range cpfactor.Profile(w, cp, tt.Sum(small, whole.Negated()), linalg.Identity(modes[0])) {
				got, want = append(got, norm.Float()), append(want, floats.Norm(entries[i*len(entries)/modes[0]:][:len(entries)/modes[0]], 2))
			}
			near(t, "the profile", got, want, 0.01)
		}
	})
}

func TestNormsBeyondTheRangeOfAFloat(t *testing.T) {
	const sites = 2000
	for _, size := range []float64{1e-3, 1e3} {
		a := tt.New(0, slices.Repeat([]tt.Core{{Left: 1, Modes: 2, Right: 1, Data: []float64{0.6 * size, 0.8 * size}}}, sites)...)
		norm := tt.Norm(&linalg.Work{}, a)
		near(t, "the logarithm of the norm", []float64{math.Log2(norm.Frac) + float64(norm.Exp)}, []float64{sites * math.Log2(size)}, 1e-14)
	}
}
