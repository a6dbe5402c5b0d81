package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/vec"
)

// interleave is one level of a transposition. Level 0 parts the even lanes of x
// and y from the odd ones; later levels do so with pairs of lanes.
func interleave(w vec.Width, level int, x, y reg.VecVirtual) (even, odd reg.VecVirtual) {
	even, odd = w.New(), w.New()
	switch {
	case level == 0:
		build.VUNPCKLPD(y, x, even)
		build.VUNPCKHPD(y, x, odd)
	case w == vec.AVX512:
		build.VSHUFF64X2(operand.U8(0x88), y, x, even)
		build.VSHUFF64X2(operand.U8(0xdd), y, x, odd)
	default:
		build.VPERM2F128(operand.U8(0x20), y, x, even)
		build.VPERM2F128(operand.U8(0x31), y, x, odd)
	}
	return even, odd
}

// transpose works in square blocks of one vector a side.
func transpose(w vec.Width) {
	src, lds, dst, ldd := vec.Base("src"), vec.Stride("lds"), vec.Base("dst"), vec.Stride("ldd")
	spans(w, vec.Int("rows"), func(rows span) {
		from, to := clone(src), clone(dst)
		spans(w, vec.Int("cols"), func(cols span) {
			block, p := zeros(w, 1, w.Lanes)[0], clone(from)
			rows.each(w, func(i int) {
				build.VMOVAPD(w.Load(operand.Mem{Base: p}, cols.mask), block[i])
				build.ADDQ(lds, p)
			})
			for level := 0; 1<<level < w.Lanes; level++ {
				for i := range block {
					if j := i | 1<<level; j != i {
						block[i], block[j] = interleave(w, level, block[i], block[j])
					}
				}
			}
			cols.each(w, func(j int) {
				w.Store(block[j], operand.Mem{Base: to}, rows.mask)
				build.ADDQ(ldd, to)
			})
			build.ADDQ(operand.U8(w.Bytes()), from)
		})
		advance(src, lds, w.Lanes)
		build.ADDQ(operand.U8(w.Bytes()), dst)
	})
}

// span is one side of a block: whole if mask is nil, and else count long.
type span struct {
	count reg.Register
	mask  vec.Mask
}

// spans cuts n into whole spans and a partial one.
func spans(w vec.Width, n reg.Register, body func(span)) {
	vec.While(n, w.Lanes, func() { body(span{}) })
	done := vec.Label("even")
	build.TESTQ(n, n)
	build.JZ(done)
	body(span{n, w.First(n)})
	build.Label(string(done))
}

func (s span) each(w vec.Width, body func(i int)) {
	done := vec.Label("short")
	for i := range w.Lanes {
		if s.mask != nil && i > 0 {
			build.CMPQ(s.count, operand.U8(i))
			build.JE(done)
		}
		body(i)
	}
	build.Label(string(done))
}

// pack copies rows that are about one tile wide.
func pack(w vec.Width) {
	src, lds, dst, ldd := vec.Base("src"), vec.Stride("lds"), vec.Base("dst"), vec.Stride("ldd")
	cols := vec.Int("cols")
	vec.While(vec.Int("rows"), 1, func() {
		w.Each(cols, len(heights[w]), func(s vec.Step) { s.Store(s.Load(src), dst) })
		build.ADDQ(lds, src)
		build.ADDQ(ldd, dst)
	})
}
