package vec

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Mask selects lanes: an opmask register under AVX-512, a vector register
// under AVX2. A nil Mask selects all of them.
type Mask reg.Register

// window is four words of ones and then four of zeros. An AVX2 mask is a load
// from within it.
var window *operand.Mem

// First returns the mask of the lowest n lanes, for n from 0 to Lanes.
func (w Width) First(n reg.Register) Mask {
	t := build.GP64()
	if w == AVX512 {
		mask := build.K()
		build.MOVQ(operand.I32(-1), t)
		build.BZHIQ(n, t, t)
		build.KMOVW(t.As32(), mask)
		return mask
	}
	if window == nil {
		data := build.GLOBL("window", attr.RODATA|attr.NOPTR)
		for i := range 2 * w.Lanes {
			build.DATA(8*i, operand.I64(i/w.Lanes-1))
		}
		window = &data
	}
	build.LEAQ(window.Offset(w.Bytes()), t)
	back := build.GP64()
	build.IMUL3Q(operand.I8(-8), n, back)
	return w.Load(operand.Mem{Base: t, Index: back, Scale: 1}, nil)
}

// Step is one vector's worth of a loop over slices.
type Step struct {
	// Slot tells the unrolled copies of the body apart, from 0.
	Slot int
	// Mask is nil except in the last, partial step.
	Mask  Mask
	width Width
	index reg.Register
}

// At is the address of this step's vector in the slice that starts at base.
func (s Step) At(base reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: s.index, Scale: 8, Disp: s.Slot * s.width.Bytes()}
}

// Load returns this step's vector of the slice that starts at base.
func (s Step) Load(base reg.Register) reg.VecVirtual { return s.width.Load(s.At(base), s.Mask) }

// Store writes this step's vector of the slice that starts at base.
func (s Step) Store(x reg.VecVirtual, base reg.Register) { s.width.Store(x, s.At(base), s.Mask) }

// Each emits a loop over n elements: unroll vectors at a time, then single
// vectors, then one under a mask. It leaves n unchanged.
func (w Width) Each(n reg.Register, unroll int, body func(Step)) {
	index, left := build.GP64(), build.GP64()
	build.XORQ(index, index)
	build.MOVQ(n, left)
	blocks := []int{unroll, 1}
	if unroll == 1 {
		blocks = blocks[:1]
	}
	for _, vectors := range blocks {
		While(left, vectors*w.Lanes, func() {
			for slot := range vectors {
				body(Step{Slot: slot, width: w, index: index})
			}
			build.ADDQ(operand.U32(vectors*w.Lanes), index)
		})
	}
	done := Label("done")
	build.TESTQ(left, left)
	build.JZ(done)
	body(Step{Mask: w.First(left), width: w, index: index})
	build.Label(string(done))
}

// While emits a loop that runs body and takes step from left, for as long as
// left is at least step.
func While(left reg.Register, step int, body func()) {
	loop, done := Label("loop"), Label("rest")
	build.CMPQ(left, operand.U32(step))
	build.JL(done)
	build.Label(string(loop))
	body()
	build.SUBQ(operand.U32(step), left)
	build.CMPQ(left, operand.U32(step))
	build.JGE(loop)
	build.Label(string(done))
}

var labels int

// Label returns a label that starts with name and is not yet in use.
func Label(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, labels))
}
