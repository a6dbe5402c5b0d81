package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/vec"
)

// A number is a vector of complex numbers in two registers.
type number struct{ re, im reg.VecVirtual }

// Whether the second of a pair is multiplied by -i.
const (
	straight = false
	turned   = true
)

var constants = map[float64]operand.Mem{}

// constant returns the address of a vector with c in every lane. As a memory
// operand it takes no register, and AVX2 has none to spare.
func constant(c float64) operand.Mem {
	if _, ok := constants[c]; !ok {
		constants[c] = build.GLOBL(fmt.Sprintf("constant%d", len(constants)), attr.RODATA|attr.NOPTR)
		for lane := range vec.AVX512.Lanes {
			build.DATA(8*lane, operand.U64(math.Float64bits(c)))
		}
	}
	return constants[c]
}

// load returns leg k, times its twiddle if it has one.
func (b *butterfly) load(k int) number {
	re, im := b.src.at(k)
	x := number{b.Load(re, b.mask), b.Load(im, b.mask)}
	if !b.twiddled || k == 0 {
		return x
	}
	if k <= len(b.twiddles) {
		return b.rotated(x, b.twiddles[k-1])
	}
	return b.rotated(x, b.twiddle(k))
}

// twiddle loads that of leg k.
func (b *butterfly) twiddle(k int) number {
	return number{b.Broadcast(b.factors.Offset(16*k - 16)), b.Broadcast(b.factors.Offset(16*k - 8))}
}

// rotated returns w times x, and overwrites x.
func (b *butterfly) rotated(x, w number) number {
	y := number{b.New(), x.im}
	build.VMULPD(w.re, x.re, y.re)
	build.VFNMADD231PD(w.im, x.im, y.re)
	build.VMULPD(w.re, x.im, y.im)
	build.VFMADD231PD(w.im, x.re, y.im)
	return y
}

func (b *butterfly) store(k int, x number) {
	re, im := b.dst.at(k)
	b.Store(x.re, re, b.mask)
	b.Store(x.im, im, b.mask)
}

// park puts x on the stack. The result fetches it.
func (b *butterfly) park(x number) func() number {
	re, im := b.stack, b.stack.Offset(b.Bytes())
	b.stack = im.Offset(b.Bytes())
	b.Store(x.re, re, nil)
	b.Store(x.im, im, nil)
	return func() number { return number{b.Load(re, nil), b.Load(im, nil)} }
}

func (b *butterfly) copy(x number) number { return number{b.Copy(x.re), b.Copy(x.im)} }

func (b *butterfly) sum(x, y reg.VecVirtual) reg.VecVirtual {
	r := b.New()
	build.VADDPD(y, x, r)
	return r
}

func (b *butterfly) sub(x, y reg.VecVirtual) reg.VecVirtual {
	r := b.New()
	build.VSUBPD(y, x, r)
	return r
}

func (b *butterfly) add(x, y number) number { return number{b.sum(x.re, y.re), b.sum(x.im, y.im)} }

// eighth returns (1-i)x.
func (b *butterfly) eighth(x number) number { return number{b.sum(x.re, x.im), b.sub(x.im, x.re)} }

// addScaled overwrites x with x + c*y.
func (b *butterfly) addScaled(x number, c float64, y number) number {
	build.VFMADD231PD(constant(c), y.re, x.re)
	build.VFMADD231PD(constant(c), y.im, x.im)
	return x
}

// scaled overwrites x with its product by the first factor.
func (b *butterfly) scaled(x number) number {
	c := b.Broadcast(b.factors)
	build.VMULPD(c, x.re, x.re)
	build.VMULPD(c, x.im, x.im)
	return x
}

// pair returns x + c*y and x - c*y, with -iy for y if turn is set. It may overwrite x.
func (b *butterfly) pair(x, y number, turn bool, c float64) (plus, minus number) {
	both := func(x, y reg.VecVirtual) (plus, minus reg.VecVirtual) {
		if c == 1 {
			return b.sum(x, y), b.sub(x, y)
		}
		plus = b.Copy(x)
		build.VFMADD231PD(constant(c), y, plus)
		build.VFNMADD231PD(constant(c), y, x)
		return plus, x
	}
	if turn {
		plus.re, minus.re = both(x.re, y.im)
		minus.im, plus.im = both(x.im, y.re)
	} else {
		plus.re, minus.re = both(x.re, y.re)
		plus.im, minus.im = both(x.im, y.im)
	}
	return plus, minus
}

// storePair writes the results of pair to the legs j and k.
func (b *butterfly) storePair(j, k int, x, y number, turn bool, c float64) {
	plus, minus := b.pair(x, y, turn, c)
	b.store(j, plus)
	b.store(k, minus)
}
