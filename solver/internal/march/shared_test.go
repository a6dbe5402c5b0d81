package march

import (
	"math/rand/v2"
	"testing"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

// At full TT ranks the projector splitting is exact. The truth is the Taylor series of the exponential on the whole array.
func TestATeamSharesTangentSteps(t *testing.T) {
	const h, n = 0.02, 40
	random, modes := rand.New(rand.NewPCG(1, 0)), []int{n, n, n}
	var alone linalg.Work
	normals := func(size int) []float64 { return tttest.Random(random, []int{size}, 1).Core(0).Data }
	var op tt.Operator
	for _, sites := range [][]int{{0}, {1}, {2}, {0, 1}, {1, 2}, {0, 2}} {
		term := tt.Identity(len(modes), 1)
		for _, j := range sites {
			term[j].Blocks[0].Matrix = &linalg.Matrix{Rows: n, Cols: n, Data: normals(n * n)}
			linalg.Scale(0.2, term[j].Blocks[0].Matrix.Data)
		}
		op = op.Plus(term)
	}
	op = op.Compressed()
	want := normals(n * n * n)
	start := tt.LeftOrthogonal(&alone, tt.FromDense(&alone, want, 0, modes))
	for k, term := 1, start; k < 10; k++ {
		term = tt.Round(&alone, op.Times(2*h/float64(k)).Apply(&alone, term), 0)
		entries, exp := term.Dense(&alone)
		linalg.Axpy(linalg.Scaled{Frac: 1, Exp: exp}.Float(), entries, want)
	}
	_, got, share := tttest.Shared(t, func(w *linalg.Work) *tt.Train {
		g, _ := newTangent(start.Stowed(tttest.Stowing(w)), 1e-11, 0).under(t.Context(), w, op)
		for range 2 {
			next, ok, err := g.sweep(t.Context(), w, h)
			if g = next; !ok {
				t.Errorf("the sweep failed (%v)", err)
			}
		}
		return g.train().Fetched()
	})
	if gap := tttest.Distance(tttest.Dense(got), want); !(gap < 1e-10) || share > 0.4 {
		t.Errorf("off by %.1e, with %.2f of the work on one worker of four", gap, share)
	}
}
