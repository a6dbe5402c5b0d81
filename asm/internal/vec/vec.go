// Package vec hides the difference between AVX2 and AVX-512, so that one
// description of a kernel yields the code for both.
package vec

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Width is an instruction set, seen as a vector of float64.
type Width struct {
	Name      string // the suffix of its kernels, and its constant in package simd
	Lanes     int
	Registers int
}

// The instruction sets that kernels are generated for.
var (
	AVX2   = Width{"AVX2", 4, 16}
	AVX512 = Width{"AVX512", 8, 32}
)

// Bytes is the size of a vector.
func (w Width) Bytes() int { return 8 * w.Lanes }

// New returns a vector register with no value.
func (w Width) New() reg.VecVirtual {
	if w == AVX512 {
		return build.ZMM()
	}
	return build.YMM()
}

// Zero returns a register of zeros.
func (w Width) Zero() reg.VecVirtual {
	r := w.New()
	build.VXORPD(r, r, r)
	return r
}

// Copy returns a new register with the value of x.
func (w Width) Copy(x reg.VecVirtual) reg.VecVirtual {
	r := w.New()
	build.VMOVAPD(x, r)
	return r
}

// Broadcast returns a register with the float64 at from in every lane.
func (w Width) Broadcast(from operand.Op) reg.VecVirtual {
	r := w.New()
	build.VBROADCASTSD(from, r)
	return r
}

// Scalar returns a register with the named float64 parameter in every lane.
func (w Width) Scalar(param string) reg.VecVirtual { return w.Broadcast(Address(param)) }

// Load returns the vector at from. Lanes outside the mask are zero, and their
// memory is not touched.
func (w Width) Load(from operand.Mem, mask Mask) reg.VecVirtual {
	r := w.New()
	switch {
	case mask == nil:
		build.VMOVUPD(from, r)
	case w == AVX512:
		build.VMOVUPD_Z(from, mask, r)
	default:
		build.VMASKMOVPD(from, mask, r)
	}
	return r
}

// Store writes the lanes of x that are in the mask.
func (w Width) Store(x reg.VecVirtual, to operand.Mem, mask Mask) {
	switch {
	case mask == nil:
		build.VMOVUPD(x, to)
	case w == AVX512:
		build.VMOVUPD(x, mask, to)
	default:
		build.VMASKMOVPD(x, mask, to)
	}
}

// Sum adds up all lanes of all xs, which it overwrites. The sum is in the
// lowest lane of the result.
func (w Width) Sum(xs ...reg.VecVirtual) reg.Register {
	for len(xs) > 1 {
		build.VADDPD(xs[1], xs[0], xs[0])
		xs = append(xs[2:len(xs):len(xs)], xs[0])
	}
	x, high := xs[0], w.New()
	if w == AVX512 {
		build.VEXTRACTF64X4(operand.U8(1), x, high.AsY())
		build.VADDPD(high.AsY(), x.AsY(), x.AsY())
	}
	build.VEXTRACTF128(operand.U8(1), x.AsY(), high.AsX())
	build.VADDPD(high.AsX(), x.AsX(), x.AsX())
	build.VUNPCKHPD(x.AsX(), x.AsX(), high.AsX())
	build.VADDSD(high.AsX(), x.AsX(), x.AsX())
	return x.AsX()
}
