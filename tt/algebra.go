package tt

import (
	"math"
	"slices"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
)

// Times returns s*t.
func (t *Train) Times(s linalg.Scaled) *Train {
	out := t.Copy()
	// A power of two goes into the exponent alone, so that an orthonormal core stays so.
	frac, exp := math.Frexp(s.Frac)
	if math.Abs(frac) == 0.5 {
		s = linalg.Scaled{Frac: 2 * frac, Exp: s.Exp + exp - 1}
	}
	out.Set(0, t.Core(0).Times(s.Frac))
	out.Exp += s.Exp
	return out
}

// Times returns a new core, factor*c.
func (c Core) Times(factor float64) Core {
	c = c.Clone()
	linalg.Scale(factor, c.Data)
	return c
}

// Negated returns -t.
func (t *Train) Negated() *Train { return t.Times(linalg.Scaled{Frac: -1}) }

// Dot returns the Euclidean inner product of two trains with the same mode counts.
func Dot(w *linalg.Work, a, b *Train) linalg.Scaled {
	carry, exp := linalg.Identity(1), a.Exp+b.Exp
	for j, c := range a.Cores() {
		mark := w.Mark()
		half := w.Temp(c.Left, c.Modes*b.Shape(j).Right)
		w.Gemm(false, false, 1, carry, b.Core(j).Wide(), 0, half)
		carry = w.TMul(c.Tall(), half.Shaped(c.Left*c.Modes, b.Shape(j).Right))
		exp += Rescale(carry.Data)
		w.Release(mark)
	}
	return linalg.NewScaled(carry.Data[0], exp)
}

// Sum adds trains with the same mode counts. Their TT ranks add up.
func Sum(terms ...*Train) *Train {
	live := slices.DeleteFunc(slices.Clone(terms), (*Train).IsZero)
	switch len(live) {
	case 0:
		return Zero(terms[0].Modes())
	case 1:
		return live[0].Copy()
	}
	out := Blank(live[0].Sites(), math.MinInt)
	for _, t := range live {
		out.In(t.store).Exp = max(out.Exp, t.Exp)
	}
	last := out.Sites() - 1
	for j := range out.Sites() {
		left, right := 0, 0
		for _, t := range live {
			left, right = left+t.Shape(j).Left, right+t.Shape(j).Right
		}
		if j == 0 {
			left = 1
		}
		if j == last {
			right = 1
		}
		sum := NewCore(left, live[0].Shape(j).Modes, right)
		top, side := 0, 0
		for _, t := range live {
			weight := 1.0
			if j == 0 {
				weight = math.Ldexp(1, t.Exp-out.Exp)
			}
			sum.AddBlock(top%left, side%right, weight, t.Core(j))
			top, side = top+t.Shape(j).Left, side+t.Shape(j).Right
		}
		out.Set(j, sum)
	}
	return out
}

// AddBlock adds weight*block to c, from index top of its left bond and index side of its right bond on.
func (c Core) AddBlock(top, side int, weight float64, block Core) {
	dst := c.Data[top*c.Modes*c.Right+side:]
	if block.Right == c.Right {
		linalg.Axpy(weight, block.Data, dst)
		return
	}
	var weights [32]float64
	for i := range min(block.Right, len(weights)) {
		weights[i] = weight
	}
	for lo := 0; lo < block.Right && len(block.Data) > 0; lo += len(weights) {
		simd.AxpyColumns(block.Left*block.Modes, weights[:min(block.Right-lo, len(weights))], block.Data[lo:], block.Right, dst[lo:], c.Right)
	}
}
