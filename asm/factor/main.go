// Factor generates the kernels that contract CP factors: programs of
// elementwise products, and passes over narrow matrices.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/kernel"
	"tsmpi/asm/internal/vec"
)

const strided = "(rows, cols int, scales, x []float64, ldx int, y []float64, ldy int)"

func main() {
	kernel.Generate("factor",
		kernel.Kernel{Name: "run", Signature: "(weights []float64, steps []int32, n int, dst, x, y []float64)", Body: run},
		kernel.Kernel{Name: "rowsTimes", Signature: strided, Body: narrowing(rowsTimes)},
		kernel.Kernel{Name: "axpyColumns", Signature: strided, Body: narrowing(axpyColumns)},
		kernel.Kernel{Name: "mirror", Signature: "(rows, cols int, x []float64, ldx int, y []float64, ldy int)", Body: mirror},
		kernel.Kernel{Name: "normalizeColumns", Signature: "(rows, cols int, x []float64)", Body: narrowing(normalizeColumns)},
		kernel.Kernel{Name: "prefetch", Signature: "(x []float64)", Body: prefetch},
	)
}

// run reads four words for each step: the rows of dst, x and y, and whether to add.
func run(w vec.Width) {
	weights, count, steps := vec.Base("weights"), vec.Len("weights"), vec.Base("steps")
	n := vec.Int("n")
	bases := []reg.Register{vec.Base("dst"), vec.Base("x"), vec.Base("y")}
	vec.While(count, 1, func() {
		weight := w.Broadcast(operand.Mem{Base: weights})
		var rows [3]reg.GPVirtual
		for i, base := range bases {
			rows[i] = build.GP64()
			build.MOVLQSX(operand.Mem{Base: steps, Disp: 4 * i}, rows[i])
			build.IMULQ(n, rows[i])
			build.LEAQ(operand.Mem{Base: base, Index: rows[i], Scale: 8}, rows[i])
		}
		pass := func(add bool) {
			w.Each(n, 4, func(s vec.Step) {
				v := s.Load(rows[1])
				build.VMULPD(s.Load(rows[2]), v, v)
				if add {
					build.VFMADD213PD(s.Load(rows[0]), weight, v)
				} else {
					build.VMULPD(weight, v, v)
				}
				s.Store(v, rows[0])
			})
		}
		adding, next := vec.Label("add"), vec.Label("next")
		build.CMPL(operand.Mem{Base: steps, Disp: 12}, operand.U8(0))
		build.JNE(adding)
		pass(false)
		build.JMP(next)
		build.Label(string(adding))
		pass(true)
		build.Label(string(next))
		build.ADDQ(operand.U8(8), weights)
		build.ADDQ(operand.U8(16), steps)
	})
}

func prefetch(vec.Width) {
	x := vec.Base("x")
	vec.While(vec.Len("x"), 8, func() {
		build.PREFETCHT1(operand.Mem{Base: x})
		build.ADDQ(operand.U8(64), x)
	})
}

// narrowing uses half vectors for rows that end in one. A load stalls on a masked
// store to the row before, if their vectors overlap.
func narrowing(body func(vec.Width)) func(vec.Width) {
	return func(w vec.Width) {
		if w == vec.AVX2 {
			body(w)
			return
		}
		whole, done, rest := vec.Label("whole"), vec.Label("end"), vec.Int("cols")
		build.ANDQ(operand.U8(7), rest)
		build.CMPQ(rest, operand.U8(4))
		build.JNE(whole)
		body(vec.AVX2)
		build.JMP(done)
		build.Label(string(whole))
		body(w)
		build.Label(string(done))
	}
}

// cursor is a pointer that moves down the rows of a matrix.
type cursor struct {
	start  reg.Register
	stride operand.Op
}

// down emits a loop over the rows, and gives body the cursors' places in each.
func down(cursors []cursor, body func(at []reg.Register)) {
	at := make([]reg.Register, len(cursors))
	for i, c := range cursors {
		at[i] = build.GP64()
		build.MOVQ(c.start, at[i])
	}
	vec.While(vec.Int("rows"), 1, func() {
		body(at)
		for i, c := range cursors {
			build.ADDQ(c.stride, at[i])
		}
	})
}

func rowsTimes(w vec.Width) {
	cursors := []cursor{{vec.Base("scales"), operand.U8(8)}, {vec.Base("x"), vec.Stride("ldx")}, {vec.Base("y"), vec.Stride("ldy")}}
	w.Each(vec.Int("cols"), 1, func(s vec.Step) {
		down(cursors, func(at []reg.Register) {
			v := s.Load(at[1])
			build.VMULPD(w.Broadcast(operand.Mem{Base: at[0]}), v, v)
			s.Store(v, at[2])
		})
	})
}

func axpyColumns(w vec.Width) {
	scales := vec.Base("scales")
	cursors := []cursor{{vec.Base("x"), vec.Stride("ldx")}, {vec.Base("y"), vec.Stride("ldy")}}
	w.Each(vec.Int("cols"), 1, func(s vec.Step) {
		scale := s.Load(scales)
		down(cursors, func(at []reg.Register) {
			sum := s.Load(at[1])
			build.VFMADD231PD(s.Load(at[0]), scale, sum)
			s.Store(sum, at[1])
		})
	})
}

// mirror takes the rows in pairs, from the first down and from the last up.
func mirror(w vec.Width) {
	cols, ldx, ldy := vec.Int("cols"), vec.Stride("ldx"), vec.Stride("ldy")
	x, y := vec.Base("x"), vec.Base("y")
	last := func(first, stride reg.Register) reg.Register {
		r := vec.Int("rows")
		build.DECQ(r)
		build.IMULQ(stride, r)
		build.ADDQ(first, r)
		return r
	}
	xLast, yLast := last(x, ldx), last(y, ldy)
	vec.While(vec.Int("rows"), 2, func() {
		w.Each(cols, 4, func(s vec.Step) {
			u, v, sum := s.Load(x), s.Load(xLast), w.New()
			build.VADDPD(v, u, sum)
			build.VSUBPD(v, u, u)
			s.Store(sum, y)
			s.Store(u, yLast)
		})
		build.ADDQ(ldx, x)
		build.SUBQ(ldx, xLast)
		build.ADDQ(ldy, y)
		build.SUBQ(ldy, yLast)
	})
}

func normalizeColumns(w vec.Width) {
	cursors := []cursor{{vec.Base("x"), vec.Stride("cols")}}
	w.Each(vec.Int("cols"), 1, func(s vec.Step) {
		sum, scale := w.Zero(), w.New()
		down(cursors, func(at []reg.Register) {
			v := s.Load(at[0])
			build.VMULPD(v, v, v) // an add has half the latency of a multiply-add
			build.VADDPD(v, sum, sum)
		})
		build.VSQRTPD(sum, scale)
		build.VDIVPD(sum, scale, scale)
		down(cursors, func(at []reg.Register) {
			v := s.Load(at[0])
			build.VMULPD(scale, v, v)
			s.Store(v, at[0])
		})
	})
}
