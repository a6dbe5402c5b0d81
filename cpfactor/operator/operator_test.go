package operator

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"tsmpi/simd/linalg"
)

const order = 3 // of the matrices

// written returns o as a dense matrix, path by path.
func written(o *Operator) *mat.Dense {
	size := int(math.Pow(order, float64(len(o.Sites))))
	sum := mat.NewDense(size, size, nil)
	var walk func(site, state int, product mat.Matrix)
	walk = func(site, state int, product mat.Matrix) {
		if site == len(o.Sites) {
			sum.Add(sum, product)
			return
		}
		for _, e := range o.Sites[site].leaving()[state] {
			var next mat.Dense
			next.Kronecker(product, mat.NewDense(order, order, e.Block.Matrix(order, order).Data))
			next.Scale(e.Weight, &next)
			walk(site+1, e.To, &next)
		}
	}
	walk(0, 0, mat.NewDense(1, 1, []float64{o.Scale.Float()}))
	return sum
}

// random draws its edges from a few blocks, so that there are states to merge.
func random(rng *rand.Rand, a *Algebra) *Operator {
	blocks := []Term{
		a.Identity(0, 0, order), a.Diagonal(1, 0, []float64{2, -1}),
		a.Dense(0, 1, linalg.Matrix{Rows: 3, Cols: 2, Data: []float64{1, 2, 0, -3, 5, 0.5}}),
	}
	sites := []Site{{Left: 1, Right: 3}, {Left: 3, Right: 2}, {Left: 2, Right: 1}}
	for j := range sites {
		sites[j].Add(0, 0, blocks[0])
		for range 4 {
			sites[j].Add(rng.IntN(sites[j].Left), rng.IntN(sites[j].Right), blocks[rng.IntN(3)].Times(0.5+float64(rng.IntN(2))))
		}
	}
	return New(sites)
}

func TestAlgebraMatchesDenseMatrices(t *testing.T) {
	rng, a := rand.New(rand.NewPCG(1, 2)), NewAlgebra(&linalg.Work{})
	for range 100 {
		x, y := random(rng, a), random(rng, a)
		var want mat.Dense
		want.Mul(written(x).T(), written(y))
		want.Add(&want, written(x))
		if got := written(a.Sum(a.Compose(a.Transposed(x), y), x)); !mat.EqualApprox(got, &want, 1e-12) {
			t.Fatalf("x'y + x differs for %v and %v", x, y)
		}
	}
}

func TestTheSquareOfALaplacianHasThreeStatesAndThreeBlocks(t *testing.T) {
	a := NewAlgebra(&linalg.Work{})
	each := func(t Term) []Term { return slices.Repeat([]Term{t}, 50) }
	laplacian := Counting(each(a.Identity(0, 0, 5)), each(a.Diagonal(0, 0, []float64{0, 1, 1, 4, 4})), 1, 1)
	if s := a.Compose(laplacian, laplacian).Sites[25]; s.Left != 3 || len(s.Blocks()) != 3 {
		t.Errorf("%d states and %d blocks", s.Left, len(s.Blocks()))
	}
}
