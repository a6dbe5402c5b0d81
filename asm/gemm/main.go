// Gemm generates the kernels of the matrix product and of the copies that feed it.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/kernel"
	"tsmpi/asm/internal/vec"
)

func main() {
	const move = "(rows, cols int, src []float64, lds int, dst []float64, ldd int)"
	kernel.Generate("gemm",
		kernel.Kernel{Name: "panel", Signature: "(m, n, k int, alpha float64, a []float64, down, along int, b []float64, ldb int, beta float64, c []float64, ldc int)", Body: panel},
		kernel.Kernel{Name: "dots", Signature: "(m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int)", Body: dots},
		kernel.Kernel{Name: "transpose", Signature: move, Body: transpose},
		kernel.Kernel{Name: "pack", Signature: move, Body: pack},
	)
}

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

// advance adds count strides to p.
func advance(p, stride reg.Register, count int) {
	for scale := 8; count > 0; scale /= 2 {
		for ; count >= scale; count -= scale {
			build.LEAQ(operand.Mem{Base: p, Index: stride, Scale: uint8(scale)}, p)
		}
	}
}

// cursor addresses evenly spaced rows, with one register for each three.
type cursor struct {
	bases  []reg.Register
	stride reg.Register
}

func newCursor(first, stride reg.Register, rows int) cursor {
	c := cursor{stride: stride}
	for i := 0; i < rows; i += 3 {
		first = clone(first)
		if i > 0 {
			advance(first, stride, 3)
		}
		c.bases = append(c.bases, first)
	}
	return c
}

func (c cursor) row(i int) operand.Mem {
	if i%3 == 0 {
		return operand.Mem{Base: c.bases[i/3]}
	}
	return operand.Mem{Base: c.bases[i/3], Index: c.stride, Scale: uint8(i % 3)}
}

func (c cursor) move(bytes operand.Op) {
	for _, base := range c.bases {
		build.ADDQ(bytes, base)
	}
}

// bands covers m rows with tiles of the given height, and then one lower tile.
func bands(m reg.Register, height int, tile func(rows int)) {
	vec.While(m, height, func() { tile(height) })
	done := vec.Label("covered")
	build.TESTQ(m, m)
	build.JZ(done)
	for rows := 1; rows < height; rows++ {
		next := vec.Label("taller")
		build.CMPQ(m, operand.U8(rows))
		build.JNE(next)
		tile(rows)
		build.JMP(done)
		build.Label(string(next))
	}
	build.Label(string(done))
}

// unless emits body, to be skipped when the named parameter has the given bits.
func unless(param string, bits uint64, body func()) {
	skip, t := vec.Label("skip"), build.GP64()
	build.MOVQ(operand.U64(bits), t)
	build.CMPQ(t, vec.Address(param))
	build.JE(skip)
	body()
	build.Label(string(skip))
}

func zeros(w vec.Width, rows, cols int) [][]reg.VecVirtual {
	sums := make([][]reg.VecVirtual, rows)
	for i := range sums {
		for range cols {
			sums[i] = append(sums[i], w.Zero())
		}
	}
	return sums
}
