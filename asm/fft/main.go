// Fft generates the kernel that runs one pass of butterflies over a batch.
// Vectors run across the batch, so no butterfly shuffles lanes.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"tsmpi/asm/internal/kernel"
	"tsmpi/asm/internal/vec"
)

// These kinds must match their namesakes in package simd. Any other is a radix.
const (
	kindUnfold = 0
	kindFold   = 1
)

// parkingBytes is room for the eight numbers that radix 12 parks under AVX2.
const parkingBytes = 8 * 64

func main() {
	kernel.Generate("butterfly", kernel.Kernel{
		Name:      "butterflies",
		Signature: "(kind int, steps []int, factors, dstRe, dstIm, srcRe, srcIm []float64, dstStride, srcStride, width int)",
		Body:      butterflies,
	})
}

// butterflies branches to the pass for the kind, with or without twiddles.
func butterflies(w vec.Width) {
	done := vec.Label("done")
	stack := build.GP64()
	build.LEAQ(build.AllocLocal(parkingBytes+64).Offset(63), stack)
	build.ANDQ(operand.I8(-64), stack)
	variant := func(kind int, twiddles int, body func(*butterfly)) {
		next := vec.Label("next")
		build.CMPQ(vec.Int("kind"), operand.U8(kind))
		build.JNE(next)
		if twiddles > 0 {
			build.CMPQ(vec.Len("factors"), operand.U8(0))
			build.JE(next)
		}
		pass(butterfly{Width: w, twiddled: twiddles > 0, stack: operand.Mem{Base: stack}}, twiddles, body)
		build.JMP(done)
		build.Label(string(next))
	}
	variant(kindUnfold, 0, (*butterfly).unfold)
	variant(kindFold, 0, (*butterfly).fold)
	for radix, body := range []func(*butterfly){
		2: (*butterfly).radix2, 3: (*butterfly).radix3, 4: (*butterfly).radix4, 5: (*butterfly).radix5, 8: (*butterfly).radix8,
	} {
		if body != nil {
			variant(radix, radix-1, body)
			variant(radix, 0, body)
		}
	}
	variant(12, 0, (*butterfly).radix12)
	build.Label(string(done))
}

// pass emits the loops over the steps and over the batch. Each step uses up
// the given number of twiddles.
func pass(b butterfly, twiddles int, body func(*butterfly)) {
	step := operand.Mem{Base: vec.Base("steps")}
	b.factors = operand.Mem{Base: vec.Base("factors")}
	vec.While(vec.Len("steps"), 4, func() {
		b.src, b.dst = newLegs("src", step), newLegs("dst", step.Offset(16))
		// Twiddles stay in the registers that the legs and five temporaries leave.
		for k := range min(twiddles, (b.Registers-2*(twiddles+1)-5)/2) {
			b.twiddles = append(b.twiddles, b.twiddle(k+1))
		}
		left := vec.Int("width")
		vec.While(left, b.Lanes, func() {
			body(new(b))
			b.src.advance(b.Bytes())
			b.dst.advance(b.Bytes())
		})
		whole := vec.Label("whole")
		build.TESTQ(left, left)
		build.JZ(whole)
		b.mask = b.First(left)
		body(new(b))
		build.Label(string(whole))
		build.ADDQ(operand.U8(32), step.Base)
		if twiddles > 0 {
			build.ADDQ(operand.U8(16*twiddles), b.factors.Base)
		}
	})
}
