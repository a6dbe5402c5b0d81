package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/vec"
)

// dotsWidth is the most rows of b in one call; their sums fill an AVX2 vector.
const dotsWidth = 4

// dots multiplies a by the transpose of up to four rows of b, with the vectors
// running along the rows of both.
func dots(w vec.Width) {
	a, lda, c := vec.Base("a"), vec.Stride("lda"), vec.Base("c")
	// A row that b lacks repeats the one before, and its sums are not stored.
	n, ldb := vec.Int("n"), vec.Stride("ldb")
	offsets := []reg.Register{build.GP64()}
	build.XORQ(offsets[0], offsets[0])
	for j := 1; j < dotsWidth; j++ {
		offset := clone(offsets[j-1])
		build.ADDQ(ldb, offset)
		build.CMPQ(n, operand.U8(j))
		build.CMOVQLE(offsets[j-1], offset)
		offsets = append(offsets, offset)
	}
	bands(vec.Int("m"), map[vec.Width]int{vec.AVX2: 2, vec.AVX512: 6}[w], func(rows int) {
		sums := zeros(w, rows, dotsWidth)
		left, b, k := newCursor(a, lda, rows), vec.Base("b"), vec.Int("k")
		step := func(mask vec.Mask) {
			right := []reg.VecVirtual{w.Load(operand.Mem{Base: b}, mask)}
			for _, offset := range offsets[1:] {
				right = append(right, w.Load(operand.Mem{Base: b, Index: offset, Scale: 1}, mask))
			}
			for i := range rows {
				x := w.Load(left.row(i), mask)
				for j, y := range right {
					build.VFMADD231PD(x, y, sums[i][j])
				}
			}
		}
		vec.While(k, w.Lanes, func() {
			step(nil)
			left.move(operand.U8(w.Bytes()))
			build.ADDQ(operand.U8(w.Bytes()), b)
		})
		whole := vec.Label("whole")
		build.TESTQ(k, k)
		build.JZ(whole)
		step(w.First(k))
		build.Label(string(whole))
		advance(a, lda, rows)
		storeDots(w, sums, c)
	})
}

// storeDots sets rows of c to alpha times the totals of sums, plus beta*c, and
// moves c below them.
func storeDots(w vec.Width, sums [][]reg.VecVirtual, c reg.Register) {
	var totals []reg.VecVirtual
	for _, row := range sums {
		totals = append(totals, total(w, row))
	}
	mask, alpha, ldc := w.First(vec.Int("n")), w.Scalar("alpha"), vec.Stride("ldc")
	for _, t := range totals {
		build.VMULPD(alpha, t, t)
	}
	unless("beta", 0, func() {
		beta, p := w.Scalar("beta"), clone(c)
		for _, t := range totals {
			build.VFMADD231PD(w.Load(operand.Mem{Base: p}, mask), beta, t)
			build.ADDQ(ldc, p)
		}
	})
	for _, t := range totals {
		w.Store(t, operand.Mem{Base: c}, mask)
		build.ADDQ(ldc, c)
	}
}

// total returns a register whose lowest four lanes are the sums of four vectors.
func total(w vec.Width, x []reg.VecVirtual) reg.VecVirtual {
	fold := func(level int, x, y reg.VecVirtual) reg.VecVirtual {
		low, high := interleave(w, level, x, y)
		build.VADDPD(high, low, low)
		return low
	}
	t := fold(1, fold(0, x[0], x[1]), fold(0, x[2], x[3]))
	if w == vec.AVX512 {
		t = fold(2, t, t)
	}
	return t
}
