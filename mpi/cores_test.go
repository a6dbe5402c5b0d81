package mpi

import "testing"

func TestDivideCores(t *testing.T) {
	cores := func(from, to int) (list []int) {
		for core := from; core < to; core++ {
			list = append(list, core)
		}
		return list
	}
	on := func(host string, from, to int) []float64 { return placement(host, cores(from, to)) }
	for name, c := range map[string]struct {
		rows              [][]float64
		share, neighbours int
	}{
		"alone":           {[][]float64{on("a", 0, 96)}, 96, 1},
		"unbound":         {[][]float64{on("a", 0, 96), on("a", 0, 96), on("a", 0, 96)}, 32, 3},
		"bound":           {[][]float64{on("a", 60, 68), on("a", 68, 76)}, 8, 2},
		"by socket":       {[][]float64{on("a", 0, 8), on("a", 8, 16), on("a", 0, 8), on("a", 8, 16)}, 4, 4},
		"other node":      {[][]float64{on("a", 0, 4), on("b", 0, 4)}, 4, 1},
		"overlapping":     {[][]float64{on("a", 0, 8), on("a", 4, 12)}, 6, 2},
		"oversubscribed":  {[][]float64{on("a", 0, 2), on("a", 0, 2), on("a", 0, 2)}, 0, 3},
		"the last of all": {[][]float64{on("a", maxCores-2, maxCores)}, 2, 1},
	} {
		if share, neighbours := divideCores(c.rows, 0); share != c.share || neighbours != c.neighbours {
			t.Errorf("%s: %d cores among %d, want %d among %d", name, share, neighbours, c.share, c.neighbours)
		}
	}
}
