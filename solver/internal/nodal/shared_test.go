package nodal

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

// The cube is rounded at the nodes, and then tested, on one axis under a weight. The truth is a sum over all nodes.
func TestATeamSharesAProduct(t *testing.T) {
	axes := like(4, basis.Spectral{Lo: -1, Hi: 2, Modes: 9})
	axes.Weights = []basis.Func{nil, nil, basis.Plain(math.Exp)}
	u := tttest.Random(rand.New(rand.NewPCG(1, 0)), axes.sizes(), 9)
	_, got, share := tttest.Shared(t, func(w *linalg.Work) *tt.Train {
		terms := must(Prepare(equation(4, "u^3", problem.Nonlinear), axes))
		return must(terms.Value(t.Context(), w, []*tt.Train{u.Stowed(tttest.Stowing(w))}, tight)).Fetched()
	})
	near(t, "the cube", tttest.Dense(got), integrated(axes, 3, u, func(_ []float64, u func(...int) float64) float64 { return math.Pow(u(), 3) }), 1e-11)
	if share > 0.45 {
		t.Errorf("%.2f of the work is on one worker of four", share)
	}
}

// The limit on the rank drops much of the coefficient of u*sum(i, dx(v, i)). What is left must still have one derivative in each product.
func TestALimitedJacobianKeepsItsOrder(t *testing.T) {
	const dim = 5
	axes, w := like(dim, basis.Spectral{Periodic: true, Hi: 2 * math.Pi, Modes: 5}), new(linalg.Work)
	terms := must(Prepare(equation(dim, "u*sum(i, sqrt(i)*dx(u, i))", problem.Nonlinear), axes))
	e := terms.newEvaluation(t.Context(), w, []*tt.Train{tttest.Random(rand.New(rand.NewPCG(3, 0)), axes.sizes(), 14)}, tight)
	checked := false
	for _, term := range terms.derivatives.of(terms.expr, 0) {
		coefficient, table := must(e.term(term, slope, tt.Accuracy{MaxRank: 7})), must(e.table(w, term.Chain, slope))
		if table.oneChannel() {
			continue
		}
		// The part with derivatives on both of two axes.
		both := coefficient.Copy()
		for _, j := range []int{2, 4} {
			site := table.sites[j]
			pick := linalg.New(site.points, 2*site.points)
			pick.SetBlock(0, slices.Index(site.channels, channel{order: 1})*site.points, linalg.Identity(site.points))
			both = both.Mapped(w, j, pick)
		}
		share := tt.Norm(w, both).Over(tt.Norm(w, coefficient))
		if checked = true; coefficient.Rank() != 7 || !(share < 1e-12) {
			t.Errorf("%.1e of the coefficient, of rank %d, has two derivatives", share, coefficient.Rank())
		}
	}
	if !checked {
		t.Error("no term differentiates the direction")
	}
}
