package condense

import (
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Block returns what one of n unknowns adds to an equation, with one mode on site 0. It is nil if that is nothing.
func Block(w *linalg.Work, op tt.Operator, n, equation, unknown int) tt.Operator {
	units := linalg.Identity(n)
	return Between(w, units.Band(equation, equation+1), op, units.Band(unknown, unknown+1).T())
}

// Gains returns the factor by which each block enlarges a smooth function, with a row for each equation.
func Gains(w *linalg.Work, op tt.Operator, modes []int) linalg.Matrix {
	n, probe := modes[0], tt.Zero(modes)
	for j, size := range slices.Concat([]int{1}, modes[1:]) {
		// The first functions of a basis are no padding, and have both parities.
		c := tt.NewCore(1, size, 1)
		for k := range min((size+2)/3, 3) {
			c.Data[k] = 1 / float64(1+k)
		}
		probe.Set(j, c)
	}
	gains := linalg.New(n, n)
	for k := range gains.Data {
		if block := Block(w, op, n, k/n, k%n); block != nil {
			gains.Data[k] = tt.Norm(w, block.Apply(w, probe)).Over(tt.Norm(w, probe))
		}
	}
	return gains
}

// Between returns left * op * right, compressed, for two matrices on site 0.
func Between(w *linalg.Work, left linalg.Matrix, op tt.Operator, right linalg.Matrix) tt.Operator {
	if op == nil {
		return nil
	}
	op = slices.Clone(op)
	op[0].Blocks = slices.Clone(op[0].Blocks)
	for i, b := range op[0].Blocks {
		op[0].Blocks[i].Matrix = times(w, &left, times(w, b.Matrix, &right))
	}
	return op.Compressed()
}

// times multiplies matrices, of which nil is the identity.
func times(w *linalg.Work, a, b *linalg.Matrix) *linalg.Matrix {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(w.Mul(*a, *b))
}

// product returns a * b. Their TT ranks multiply.
func product(w *linalg.Work, a, b tt.Operator) tt.Operator {
	if a == nil || b == nil {
		return nil
	}
	op, known := make(tt.Operator, len(a)), map[[2]*linalg.Matrix]*linalg.Matrix{}
	for j := range op {
		op[j] = tt.Site{Left: a[j].Left * b[j].Left, Right: a[j].Right * b[j].Right}
		for _, x := range a[j].Blocks {
			for _, y := range b[j].Blocks {
				key := [2]*linalg.Matrix{x.Matrix, y.Matrix}
				if known[key] == nil {
					known[key] = times(w, x.Matrix, y.Matrix)
				}
				op[j].Blocks = append(op[j].Blocks, tt.Block{
					From: x.From*b[j].Left + y.From, To: x.To*b[j].Right + y.To, Weight: x.Weight * y.Weight, Matrix: known[key],
				})
			}
		}
	}
	return op
}

// multiple returns c if a compressed operator is c times the identity, and otherwise zero.
func multiple(op tt.Operator) float64 {
	if op == nil {
		return 0
	}
	c := 1.0
	for _, site := range op {
		if len(site.Blocks) != 1 || site.Blocks[0].Matrix != nil {
			return 0
		}
		c *= site.Blocks[0].Weight
	}
	return c
}
