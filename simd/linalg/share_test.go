package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
)

// shared runs compute on three processes with one, two and three threads. They
// must agree in every bit, and with one thread to rounding. It returns the first
// process's operations over those of one thread.
func shared(t *testing.T, what string, compute func(w *Work) Matrix) float64 {
	var alone Work
	want, got, flops := compute(&alone), make([]Matrix, 3), make([]float64, 3)
	mpitest.Communicators(len(got), func(comm mpi.Communicator) {
		team := mpi.Join(comm, 1+comm.Process())
		defer team.Close()
		w := Work{Team: team}
		got[comm.Process()] = compute(&w)
		flops[comm.Process()] = w.Flops
	})
	near(t, what, got[0], want)
	if !slices.Equal(got[0].Data, got[1].Data) || !slices.Equal(got[0].Data, got[2].Data) {
		t.Errorf("%s: the processes disagree", what)
	}
	return flops[0] / alone.Flops
}

func TestSharedProducts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range []struct {
		m, n, k int
		share   float64
	}{
		{12, 80, 12, 1},   // too small to share
		{301, 203, 21, 1}, // the message would outweigh the arithmetic
		{37, 21, 9001, 1.0 / 6},
		{120, 75, 400, 1.0 / 6},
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
			share := shared(t, "a product", func(w *Work) Matrix {
				out := c.Clone()
				w.Gemm(transA, transB, 0.5, a, b, beta, out)
				return out
			})
			if math.Abs(share-size.share) > 0.01 {
				t.Errorf("%v: the first process did %.3f of the work", size, share)
			}
		}
	}
}

func TestSharedTruncation(t *testing.T) {
	a := random(rand.New(rand.NewPCG(1, 2)), 3001, 64)
	share := shared(t, "a truncation", func(w *Work) Matrix {
		return times(w.Truncated(a, func(s []float64) int { return len(s) }))
	})
	if share > 0.33 {
		t.Errorf("the first process did %.3f of the work", share)
	}
}

// Nineteen workers make a tree of three levels. The bands are tall, or too short to leave whole triangles, or of low rank.
func TestQRAsATree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, a := range []Matrix{random(rng, 19*70, 61), random(rng, 19*40, 61), times(random(rng, 19*70, 5), random(rng, 5, 61))} {
		mpitest.Run(19, 1, func(team *mpi.Team) {
			w, q, r := &Work{Team: team}, New(a.Rows, a.Cols), New(a.Cols, a.Cols)
			rows := w.Divide(19, 1e9, 0)
			rows.QRInto(a, q, r)
			if rows.Gather(q.Data); team.Process() == 7 {
				near(t, "the product", times(q, r), a)
				near(t, "the Gram matrix", times(q.T(), q), Identity(a.Cols))
			}
		})
	}
}
