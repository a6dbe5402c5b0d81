package sweep

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// randomForm returns a matrix in real Schur form, in which about the given share of the blocks are pairs. With a negative share it is diagonal.
func randomForm(random *rand.Rand, n int, pairs float64) linalg.Matrix {
	m := linalg.New(n, n)
	for i := range n {
		m.Set(i, i, 1+random.Float64())
		for k := 0; k < i && pairs >= 0; k++ {
			m.Set(k, i, 0.2*random.NormFloat64())
		}
	}
	for i := 0; i+1 < n; i++ {
		if random.Float64() < pairs {
			m.SetBlock(i, i, linalg.Matrix{Rows: 2, Cols: 2, Data: []float64{m.At(i, i), 2, -0.5, m.At(i, i)}})
			i++
		}
	}
	return m
}

// kroneckerImage returns the Kronecker sum of three matrices times x, and its diagonal.
func kroneckerImage(parts [3]linalg.Matrix, x tt.Core) (image tt.Core, diagonal []float64) {
	var w linalg.Work
	image = x.Mapped(&w, parts[1])
	w.Gemm(false, false, 1, parts[0], x.Wide(), 1, image.Wide())
	w.Gemm(false, true, 1, x.Tall(), parts[2], 1, image.Tall())
	for _, a := range parts[0].Diagonal() {
		for _, b := range parts[1].Diagonal() {
			for _, c := range parts[2].Diagonal() {
				diagonal = append(diagonal, a+b+c)
			}
		}
	}
	return image, diagonal
}

// A process is given only its own rows. The parts' edges cut through pairs, and some teams have more workers than rows.
func TestATeamSharesABackSubstitution(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for trial := range 60 {
		sizes, processes, threads := [3]int{1 + random.IntN(12), 1 + random.IntN(40), 1 + random.IntN(9)}, 1+random.IntN(5), 1+random.IntN(3)
		if trial%5 == 0 {
			sizes[0] += 60
		}
		var parts [3]linalg.Matrix
		var forms [3]*form
		for i, n := range sizes {
			parts[i], forms[i] = randomForm(random, n, []float64{-1, 0, 0.5, 1}[random.IntN(4)]), new(form)
			forms[i].set(new(linalg.Work), parts[i])
		}
		want := tt.NewCore(sizes[0], sizes[1], sizes[2])
		for i := range want.Data {
			want.Data[i] = random.NormFloat64()
		}
		image, diagonal := kroneckerImage(parts, want)
		flops := make([]float64, processes)
		mpitest.Run(processes, threads, func(team *mpi.Team) {
			w := &linalg.Work{Team: team}
			p, c := preconditioner{w: w, forms: forms, rows: w.Divide(sizes[0], 1e12, 0)}, tt.NewCore(sizes[0], sizes[1], sizes[2])
			pivots := slices.Repeat([]float64{math.NaN()}, len(diagonal))
			copy(c.Data, pivots)
			p.rows.Copy(pivots, diagonal)
			p.rows.Copy(c.Data, image.Data)
			p.setPivots(pivots, 1)
			p.solve(c)
			flops[team.Process()] = w.Flops
			p.rows.Gather(c.Data)
			linalg.Axpy(-1, want.Data, c.Data)
			if gap := linalg.Norm(c.Data) / linalg.Norm(want.Data); !(gap < 1e-13) {
				t.Errorf("sizes %v on %d processes of %d threads: off by %.1e", sizes, processes, threads, gap)
			}
		})
		all := 0.0
		for _, part := range flops {
			all += part
		}
		// The first rows wait for the most.
		if share := slices.Max(flops) / all; sizes[0] > 60 && share > 2/float64(processes) {
			t.Errorf("sizes %v: one process of %d does %.2f of the work", sizes, processes, share)
		}
	}
}
