package tt_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

// Five processes are more than some cores have left indices.
func TestAMapOfTheModesSendsNoCore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	x, m := tttest.Random(random, []int{3, 40, 40, 40}, 4), linalg.New(50, 40)
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	change := func(w *linalg.Work, x *tt.Train) *tt.Train {
		x = x.Mapped(w, 1, m)
		x.Resize(2, 30)
		x.Map(w, 2, m.Band(0, 30), true)
		return x
	}
	want := tttest.Dense(change(new(linalg.Work), x))
	mpitest.Run(5, 1, func(team *mpi.Team) {
		w := &linalg.Work{Team: team, Store: linalg.NewStore(team)}
		w.Store.Eager = true
		before := team.Traffic().Bytes
		got := change(w, x.Stowed(w.Store))
		if sent := team.Traffic().Bytes - before; sent > 8*m.Cols {
			t.Errorf("%d bytes were sent", sent)
		}
		if !got.Divided() || got.IsZero() || !slices.Equal(tttest.Dense(got), want) {
			t.Error("the divided train has other entries")
		}
		if !got.Mapped(w, 1, linalg.New(2, 50)).IsZero() {
			t.Error("a map to zero goes unnoticed")
		}
	})
}

// A profile's rows have the inner products of the dense tensor's slices along that site. The team of nine cuts profiles into bands.
func TestProfilesAgainstTheDenseTensor(t *testing.T) {
	random, modes, ranks := rand.New(rand.NewPCG(2, 0)), []int{60, 24, 24, 60}, []int{1, 60, 60, 60, 1}
	x := tt.Blank(len(modes), 0)
	for j, n := range modes {
		c := tt.NewCore(ranks[j], n, ranks[j+1])
		for i := range c.Data {
			c.Data[i] = random.NormFloat64() * math.Pow(10, -12*float64(i/c.Right%n)/float64(n))
		}
		x.Set(j, c)
	}
	dense, alone := tttest.Dense(x), new(linalg.Work)
	var grams []linalg.Matrix
	for j, before := 0, 1; j < len(modes); j, before = j+1, before*modes[j] {
		slices := tt.Core{Left: before, Modes: modes[j], Right: len(dense) / before / modes[j], Data: dense}.ByMode()
		grams = append(grams, alone.MulT(slices, slices))
	}
	for _, layout := range [][2]int{{1, 1}, {3, 1}, {3, 3}} {
		mpitest.Run(layout[0], layout[1], func(team *mpi.Team) {
			profiles, exps := tt.Profiles(&linalg.Work{Team: team}, x.Fetched())
			for j, want := range grams {
				got := new(linalg.Work).MulT(profiles[j], profiles[j])
				for i, v := range got.Data {
					a, b := i/got.Cols, i%got.Cols
					if size := math.Sqrt(want.At(a, a) * want.At(b, b)); !(math.Abs(math.Ldexp(v, 2*exps[j])-want.Data[i]) <= 1e-10*size) {
						t.Errorf("%v, site %d, modes %d and %d: %g for %g", layout, j, a, b, math.Ldexp(v, 2*exps[j]), want.Data[i])
						return
					}
				}
			}
			if cols := profiles[1].Cols; cols != modes[1]*max(team.Workers()/len(modes), 1) {
				t.Errorf("%v: a profile has %d columns", layout, cols)
			}
		})
	}
}
