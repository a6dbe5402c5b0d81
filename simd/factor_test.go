package simd

import (
	"math/rand/v2"
	"testing"
)

func TestProgramMatchesItsSteps(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		var p Program
		p.Set(1, 1, 0, 2)
		p.Add(1, -0.5, 1, 0)
		p.Add(0, 1, 1, 1)
		if p.Flops() != 2+3+3 {
			t.Errorf("Flops = %d, want 8", p.Flops())
		}
		for n := range 75 {
			for offset := range 8 {
				x, y := newGuarded(rng, 2, n, 0, offset), newGuarded(rng, 3, n, 0, 7-offset)
				got := newGuarded(rng, 2, n, 0, offset).asOutput()
				want := got.clone()
				for i := range n {
					want.data[n+i] = x.data[i]*y.data[2*n+i] - 0.5*x.data[n+i]*y.data[i]
					want.data[i] += x.data[n+i] * y.data[n+i]
				}
				if p.Run(n, got.data, x.data, y.data); !got.matches(want, 1e-15) {
					t.Fatalf("length %d, offset %d", n, offset)
				}
			}
		}
	})
}

func TestNarrowMatrixKernelsMatchTheirTwins(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for cols := 1; cols < 35; cols++ {
			for offset := range 8 {
				rows, gap := 1+offset%5, offset%3
				x, scales := newGuarded(rng, rows, cols, gap, offset), newGuarded(rng, 1, max(rows, cols), 0, offset)
				got := newGuarded(rng, rows, cols, 2-gap, offset).asOutput()
				want := got.clone()
				check := func(name string) {
					if !got.matches(want, 1e-15) {
						t.Fatalf("%s: %d by %d, offset %d", name, rows, cols, offset)
					}
				}
				AxpyColumns(rows, scales.data[:cols], x.data, x.ld, got.data, got.ld)
				axpyColumnsGo(rows, cols, scales.data, x.data, x.ld, want.data, want.ld)
				check("AxpyColumns")
				ScaleRows(cols, scales.data[:rows], x.data, x.ld, got.data, got.ld)
				rowsTimesGo(rows, cols, scales.data, x.data, x.ld, want.data, want.ld)
				check("ScaleRows")
				Mirror(rows, cols, x.data, x.ld, got.data, got.ld)
				mirrorGo(rows, cols, x.data, x.ld, want.data, want.ld)
				copy(want.data[rows/2*want.ld:][:rows%2*cols], x.data[rows/2*x.ld:])
				check("Mirror")
				got = newGuarded(rng, rows, cols, 0, offset).asOutput()
				want = got.clone()
				NormalizeColumns(rows, cols, got.data)
				normalizeColumnsGo(rows, cols, want.data)
				check("NormalizeColumns")
			}
		}
	})
}
