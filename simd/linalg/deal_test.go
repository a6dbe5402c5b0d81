package linalg

import (
	"math/rand/v2"
	"testing"
)

// Task i leaves i+1 rows of a product. On six workers, one task is divided by rows, and more are dealt out.
func TestDealtTasksComeTogether(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	a, b := random(rng, 120, 400), random(rng, 400, 75)
	for _, tasks := range []int{1, 3, 12} {
		share := shared(t, "tasks", func(w *Work) Matrix {
			lists := make([][]float64, tasks)
			w.Deal(tasks, 1e7*float64(tasks), tasks*tasks*b.Cols, func(w *Work, i int) {
				lists[i] = w.Mul(a, b).Band(i, 2*i+1).Data
			}).GatherLists(lists)
			all := Matrix{Cols: b.Cols}
			for i, list := range lists {
				all.Rows, all.Data = all.Rows+i+1, append(all.Data, list...)
			}
			return all
		})
		if want := map[int]float64{1: 1.0 / 6, 3: 1.0 / 3, 12: 1.0 / 6}[tasks]; share > 1.01*want {
			t.Errorf("%d tasks: the first worker did %.2f of the work, want %.2f", tasks, share, want)
		}
	}
}
