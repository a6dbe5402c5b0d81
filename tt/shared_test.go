package tt_test

import (
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

// With a guess of 12 the first sketch is too narrow. With one of 80 none is drawn, since the factors of the source's own bonds fit.
func TestATeamSharesRandomisedRounding(t *testing.T) {
	random, modes := rand.New(rand.NewPCG(1, 0)), []int{45, 70, 70, 45}
	x, y, op := tttest.Random(random, modes, 20), tttest.Random(random, modes, 21), tt.Identity(len(modes), 1)
	m := linalg.Matrix{Rows: 70, Cols: 70, Data: tttest.Random(random, []int{70 * 70}, 1).Core(0).Data}
	op[2].Blocks[0].Matrix = &m
	op = op.Plus(tt.Identity(len(modes), 3))
	var alone linalg.Work
	want := tt.Sum(op.Apply(&alone, x), y.Times(linalg.NewScaled(-5, 0)))
	for _, guess := range []int{12, 80} {
		_, got, share := tttest.Shared(t, func(w *linalg.Work) *tt.Train {
			store := tttest.Stowing(w)
			sum := tt.Combination(tt.Term{Weight: linalg.NewScaled(1, 0), Source: op.On(x.Stowed(store))}, tt.Term{Weight: linalg.NewScaled(-5, 0), Source: y.Stowed(store)})
			return tt.Accuracy{Relative: 1e-12}.RoundSource(w, sum, guess).Fetched()
		})
		gap := tt.Norm(&alone, tt.Sum(got, want.Negated())).Over(tt.Norm(&alone, want))
		if !(gap < 1e-12) || got.Rank() != 41 || share > 0.45 {
			t.Errorf("guess %d: off by %.1e at rank %d, with %.2f of the work on one worker of four", guess, gap, got.Rank(), share)
		}
	}
}

func TestATeamSharesACross(t *testing.T) {
	f := func(s float64) float64 { return 1 / (1 + s) }
	type crossed struct {
		train    *tt.Train
		distance float64
	}
	var calls, callsAlone atomic.Int64
	_, got, _ := tttest.Shared(t, func(w *linalg.Work) crossed {
		count := &calls
		if w.Team == nil {
			count = &callsAlone
		}
		c, _ := composed(5, 14, func(s float64) float64 { count.Add(1); return f(s) }, square, 0.7)
		train, distance, _ := c.Cross(t.Context(), w, tt.Accuracy{Relative: 1e-8})
		return crossed{train, distance}
	})
	c, _ := composed(5, 14, f, square, 0.7)
	want := tttest.Dense(c.Inner)
	for i, v := range want {
		want[i] = f(v)
	}
	gap, repeats := tttest.Distance(tttest.Dense(got.train), want), float64(calls.Load())/float64(callsAlone.Load())
	if !(gap < 1e-8 && math.Abs(math.Log(gap/got.distance)) < math.Log(4)) || repeats > 1.2 {
		t.Errorf("the error is %.2g and its estimate %.2g, with %.2f times the calls of one process", gap, got.distance, repeats)
	}
}
