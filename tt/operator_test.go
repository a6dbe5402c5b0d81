package tt_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

// randomOperator returns a sum of products of identity, diagonal and full matrices, which its terms share.
func randomOperator(random *rand.Rand, modes []int, terms int) (op tt.Operator) {
	var pool [][]*linalg.Matrix
	for _, n := range modes {
		full, diagonal, twice := linalg.New(n, n), linalg.New(n, n), linalg.New(n, n)
		for i := range full.Data {
			full.Data[i] = random.NormFloat64()
			diagonal.Set(i/n, i/n, full.Data[i])
		}
		linalg.Axpy(2, full.Data, twice.Data)
		pool = append(pool, []*linalg.Matrix{nil, &full, &diagonal, &twice})
	}
	for range terms {
		term := tt.Identity(len(modes), random.NormFloat64())
		for j := range term {
			term[j].Blocks[0].Matrix = pool[j][random.IntN(4)]
		}
		op = op.Plus(term)
	}
	return op
}

func TestOperatorsAgreeWithDenseMatrices(t *testing.T) {
	forShapes(t, func(t *rapid.T, w *linalg.Work, random *rand.Rand, modes []int) {
		op, x, y := randomOperator(random, modes, 12), tttest.Random(random, modes, 3), tttest.Random(random, modes, 2)
		matrix, column := tttest.DenseOperator(op, modes), linalg.Matrix{Rows: len(tttest.Dense(x)), Cols: 1, Data: tttest.Dense(x)}
		want := w.Mul(matrix, column).Data
		near(t, "a product", tttest.Dense(op.Apply(w, x)), want, 1e-12)
		near(t, "a transpose", tttest.Dense(op.Transposed().Apply(w, x)), w.TMul(matrix, column).Data, 1e-12)
		near(t, "a compression", tttest.DenseOperator(op.Plus(op).Times(0.5).Compressed(), modes).Data, matrix.Data, 1e-12)
		near(t, "an inner product", []float64{tt.Dot(w, x, y).Float()}, []float64{floats.Dot(column.Data, tttest.Dense(y))}, 1e-10)
		sum := tt.Combination(tt.Term{Weight: linalg.NewScaled(1, 0), Source: op.On(x)}, tt.Term{Weight: linalg.NewScaled(-3, 0), Source: y})
		near(t, "a combination", tttest.Dense(tt.Accuracy{Relative: 1e-13}.RoundSource(w, sum, 0)), floats.AddScaledTo(want, want, -3, tttest.Dense(y)), 1e-11)
	})
}

func TestCompressionFindsTheRankOfAChain(t *testing.T) {
	const sites = 30
	a, b := linalg.Matrix{Rows: 2, Cols: 2, Data: []float64{1, 0, 0, 1e24}}, linalg.Matrix{Rows: 2, Cols: 2, Data: []float64{0, 1, 1, 0}}
	var op tt.Operator
	for j := range sites - 1 {
		own, pair := tt.Identity(sites, math.Sqrt(float64(j+1))), tt.Identity(sites, 0.1)
		own[j].Blocks[0].Matrix, pair[j].Blocks[0].Matrix, pair[j+1].Blocks[0].Matrix = &a, &b, &b
		op = op.Plus(own).Plus(pair)
	}
	for j, site := range op.Compressed() {
		if site.Right > 3 {
			t.Errorf("bond %d has rank %d", j+1, site.Right)
		}
	}
	if op.Plus(op.Times(-1)).Compressed() != nil {
		t.Error("op - op is not zero")
	}
}

func TestRoundingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	x := tttest.Random(rand.New(rand.NewPCG(1, 1)), []int{3, 3, 3}, 2)
	if _, err := (tt.Accuracy{}).RoundRandomised(ctx, &linalg.Work{OnPoll: cancel}, x, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
