package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
)

// counted notes how a product used its team.
type counted struct {
	*mpi.Team
	eaches, sums int
}

func (c *counted) Each(do func(int)) { c.eaches++; c.Team.Each(do) }
func (c *counted) Sum(x []float64)   { c.sums++; c.Team.Sum(x) }

func TestSharedProducts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range []struct{ m, n, k, eaches, sums int }{
		{12, 80, 12, 0, 0},   // too small to share
		{301, 203, 21, 1, 0}, // the message would outweigh the arithmetic
		{37, 21, 9001, 1, 1}, // and here there are more workers than bands
		{51, 75, 2500, 1, 1},
	} {
		for form := range 4 {
			transA, transB, beta := form&1 != 0, form&2 != 0, float64(form%3)
			a, b, c := random(rng, size.m, size.k), random(rng, size.k, size.n), random(rng, size.m, size.n)
			if transA {
				a = a.T()
			}
			if transB {
				b = b.T()
			}
			if beta == 0 {
				c.Data[0] = math.NaN()
			}
			var alone Work
			want := c.Clone()
			alone.Gemm(transA, transB, 0.5, a, b, beta, want)
			got := make([]Matrix, 3)
			mpitest.Communicators(len(got), func(comm mpi.Communicator) {
				team := &counted{Team: mpi.Join(comm, 1+comm.Process())}
				defer team.Close()
				w := Work{Team: team}
				got[comm.Process()] = c.Clone()
				w.Gemm(transA, transB, 0.5, a, b, beta, got[comm.Process()])
				if team.eaches != size.eaches || team.sums != size.sums || w.Flops != float64(2*size.m*size.n*size.k) {
					t.Errorf("%v: %d calls of Each, %d of Sum, %v flops", size, team.eaches, team.sums, w.Flops)
				}
			})
			// The two may add in different orders.
			Axpy(-1, got[0].Data, want.Data)
			if !(Norm(want.Data) < 1e-14*Norm(got[0].Data)) {
				t.Errorf("%v, form %d: differs from the product of one thread", size, form)
			}
			if !slices.Equal(got[0].Data, got[1].Data) || !slices.Equal(got[0].Data, got[2].Data) {
				t.Errorf("%v, form %d: the processes disagree", size, form)
			}
		}
	}
}
