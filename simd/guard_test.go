package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

// forEachSet runs a test once on each instruction set of this processor.
func forEachSet(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	defer func(was ISA) { active = was }(active)
	for _, active = range Available() {
		t.Run(active.String(), func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

// guarded is a random matrix with NaN before it, after it and between its rows.
// A stray read spoils the result, and a stray write shows in the comparison.
type guarded struct {
	all, data []float64
	ld        int
}

const guardBand = 16

func newGuarded(rng *rand.Rand, rows, cols, gap, offset int) guarded {
	ld := cols + gap
	size := max(0, rows*ld-gap)
	all := make([]float64, offset+size+2*guardBand)
	for i := range all {
		all[i] = math.NaN()
	}
	g := guarded{all, all[guardBand+offset:][:size:size], ld}
	for i := range rows {
		for j := range cols {
			g.data[i*ld+j] = 2*rng.Float64() - 1
		}
	}
	return g
}

// A guard that a stray store computed from other guards would still be NaN, so
// an output's guards are a number instead.
func (g guarded) asOutput() guarded {
	for i, v := range g.all {
		if math.IsNaN(v) {
			g.all[i] = 1e3 + float64(i)
		}
	}
	return g
}

func (g guarded) clone() guarded {
	all := append([]float64(nil), g.all...)
	return guarded{all, all[len(all)-guardBand-len(g.data):][:len(g.data)], g.ld}
}

// matches tells whether g is want to within tolerance, guards included.
func (g guarded) matches(want guarded, tolerance float64) bool {
	for i, w := range want.all {
		if v := g.all[i]; math.IsNaN(v) != math.IsNaN(w) || math.Abs(v-w) > tolerance {
			return false
		}
	}
	return true
}
