package simd

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"
)

// checkGemm compares one product, with random strides, offsets and scalars, to its definition.
func checkGemm(t *testing.T, rng *rand.Rand, transA, transB bool, m, n, k int) {
	matrix := func(rows, cols int, trans bool) (g guarded, down, along int) {
		if trans {
			g = newGuarded(rng, cols, rows, 3*rng.IntN(2), rng.IntN(8))
			return g, 1, g.ld
		}
		g = newGuarded(rng, rows, cols, 3*rng.IntN(2), rng.IntN(8))
		return g, g.ld, 1
	}
	a, downA, alongA := matrix(m, k, transA)
	b, downB, alongB := matrix(k, n, transB)
	c, _, _ := matrix(m, n, false)
	alpha := []float64{1, 1, -0.7, -0.7, 2, 0}[rng.IntN(6)]
	beta := []float64{0, math.Copysign(0, -1), 1, 0.3}[rng.IntN(4)]
	want := c.asOutput().clone()
	for i := range m {
		for j := range n {
			sum := 0.0
			for p := range k {
				sum += a.data[i*downA+p*alongA] * b.data[p*downB+j*alongB]
			}
			want.data[i*c.ld+j] = alpha*sum + beta*c.data[i*c.ld+j]
			if beta == 0 {
				c.data[i*c.ld+j] = math.NaN()
			}
		}
	}
	Gemm(transA, transB, m, n, k, alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld)
	if !c.matches(want, 1e-15*float64(k+1)) {
		t.Errorf("transA %v, transB %v, m %d, n %d, k %d, alpha %v, beta %v: wrong product", transA, transB, m, n, k, alpha, beta)
	}
}

func TestGemmOnEveryTile(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		depths := []int{0, 1, 2, 7, 8, 9, 21}
		if testing.Short() {
			depths = []int{3}
		}
		for m := range 18 {
			for n := range 36 {
				for _, k := range depths {
					for trans := range 4 {
						checkGemm(t, rng, trans&1 != 0, trans&2 != 0, m, n, k)
					}
				}
			}
		}
	})
}

func TestGemmOnLongRows(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for m := 1; m <= 13; m++ {
			for n := 1; n <= 5; n++ {
				for k := 128; k <= 136; k++ {
					checkGemm(t, rng, false, true, m, n, k)
				}
			}
		}
	})
}

func TestGemmAcrossBlocks(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		shapes := [][3]int{{bandRows + 5, 35, 3}, {5, 37, 530}, {300, 1, 40}, {1, 300, 40}, {1, 1, 5000}, {farStride + 3, packUses + 1, 2}}
		if !testing.Short() {
			shapes = append(shapes, [][3]int{{530, 100, 270}, {12, 800, 12}, {12, 12, 800}, {130, 131, 129}}...)
		}
		for _, s := range shapes {
			for trans := range 12 {
				checkGemm(t, rng, trans&1 != 0, trans&2 != 0, s[0], s[1], s[2])
			}
		}
	})
}

func TestGemmFromManyGoroutines(t *testing.T) {
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 0))
			for range 20 {
				checkGemm(t, rng, true, true, 20, 40, 20)
			}
		})
	}
	group.Wait()
}

func TestGemmDoesNotAllocate(t *testing.T) {
	a, c := make([]float64, 1600), make([]float64, 1600)
	if n := testing.AllocsPerRun(50, func() { Gemm(false, true, 40, 40, 40, 1, a, 40, a, 40, 0, c, 40) }); n != 0 {
		t.Errorf("%v allocations a call", n)
	}
}

func TestTranspose(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for rows := range 26 {
			for cols := range 26 {
				src, dst := newGuarded(rng, rows, cols, rows%3, cols%8), newGuarded(rng, cols, rows, cols%3, rows%8).asOutput()
				want := dst.clone()
				for i := range rows * cols {
					want.data[i%cols*dst.ld+i/cols] = src.data[i/cols*src.ld+i%cols]
				}
				Transpose(rows, cols, src.data, src.ld, dst.data, dst.ld)
				if !dst.matches(want, 0) {
					t.Fatalf("%d by %d: wrong transpose", rows, cols)
				}
			}
		}
	})
}
