// Fft generates the kernel that runs one pass of butterflies over a batch.
// Vectors run across the batch, so no butterfly shuffles lanes.
package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/kernel"
	"tsmpi/asm/internal/vec"
)

// These kinds must match their namesakes in package simd. Any other is a radix.
const (
	kindUnfold = 0
	kindFold   = 1
)

// parkingBytes is room for the twelve numbers that radix 16 parks under AVX2.
const parkingBytes = 12 * 64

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
	build.Attributes(0) // the frame is too large to skip the stack check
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
	variant(16, 0, (*butterfly).radix16)
	build.Label(string(done))
}

// pass emits the loops over the steps and over the batch. Each step uses up
// the given number of twiddles.
func pass(b butterfly, twiddles int, body func(*butterfly)) {
	step := operand.Mem{Base: vec.Base("steps")}
	b.factors = operand.Mem{Base: vec.Base("factors")}
	b.src.imag, b.dst.imag = imagOffset("src"), imagOffset("dst")
	vec.While(vec.Len("steps"), 4, func() {
		b.src.seek("src", step)
		b.dst.seek("dst", step.Offset(16))
		for k := range min(twiddles, (b.Registers-vec.AVX2.Registers)/3) {
			b.twiddles = append(b.twiddles, b.twiddle(k+1))
		}
		left := vec.Int("width")
		vec.While(left, b.Lanes, func() {
			body(new(b))
			build.ADDQ(operand.U8(b.Bytes()), b.src.first)
			build.ADDQ(operand.U8(b.Bytes()), b.dst.first)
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

// legs addresses the rows that a butterfly reads or writes.
type legs struct {
	first reg.Register // the real part of leg 0
	apart reg.Register // bytes from one leg to the next
	imag  reg.Register // bytes from a real part to its imaginary part

	cursor reg.Register // the real part of the leg asked for last
	leg    int
}

func imagOffset(side string) reg.Register {
	offset := vec.Base(side + "Im")
	build.SUBQ(vec.Base(side+"Re"), offset)
	return offset
}

// seek points l at the first row and the spacing that are stored at step.
func (l *legs) seek(side string, step operand.Mem) {
	l.first, l.apart = vec.Int(side+"Stride"), build.GP64()
	build.SHLQ(operand.U8(3), l.first)
	build.MOVQ(l.first, l.apart)
	build.IMULQ(step, l.first)
	build.IMULQ(step.Offset(8), l.apart)
	build.ADDQ(vec.Base(side+"Re"), l.first)
}

// at returns the addresses of leg k. It takes one instruction if the leg asked
// for last is 1, 2, 4 or 8 before it.
func (l *legs) at(k int) (re, im operand.Mem) {
	if k < l.leg || l.cursor == nil || bits.OnesCount(uint(k)) < bits.OnesCount(uint(k-l.leg)) {
		l.cursor, l.leg = l.first, 0
	}
	for l.leg < k {
		jump, next := 1<<bits.TrailingZeros(uint(k-l.leg)), build.GP64()
		build.LEAQ(operand.Mem{Base: l.cursor, Index: l.apart, Scale: uint8(jump)}, next)
		l.cursor, l.leg = next, l.leg+jump
	}
	return operand.Mem{Base: l.cursor}, operand.Mem{Base: l.cursor, Index: l.imag, Scale: 1}
}
