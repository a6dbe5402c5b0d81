package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"

	"tsmpi/asm/internal/vec"
)

// A butterfly emits one small transform on one vector of the batch. Every form
// loads all its legs before it stores any, so it can work in place.
type butterfly struct {
	vec.Width
	src, dst legs
	factors  operand.Mem
	twiddled bool
	mask     vec.Mask
	spill    operand.Mem
}

func (b *butterfly) radix2() {
	b.storePair(0, 1, b.load(0), b.load(1), straight, 1)
}

func (b *butterfly) radix3() {
	x0 := b.load(0)
	sum, difference := b.pair(b.load(1), b.load(2), straight, 1)
	b.store(0, b.add(x0, sum))
	b.storePair(1, 2, b.addScaled(x0, -0.5, sum), difference, turned, math.Sqrt(3)/2)
}

// four returns the transform of the legs first, first+apart, ...
func (b *butterfly) four(first, apart int) (y [4]number) {
	evenSum, evenDifference := b.pair(b.load(first), b.load(first+2*apart), straight, 1)
	oddSum, oddDifference := b.pair(b.load(first+apart), b.load(first+3*apart), straight, 1)
	y[0], y[2] = b.pair(evenSum, oddSum, straight, 1)
	y[1], y[3] = b.pair(evenDifference, oddDifference, turned, 1)
	return y
}

func (b *butterfly) radix4() {
	for k, y := range b.four(0, 1) {
		b.store(k, y)
	}
}

func (b *butterfly) radix5() {
	const (
		cos1  = (math.Phi - 1) / 2                     // cos 72°
		cos2  = -math.Phi / 2                          // cos 144°
		sin1  = 0.951056516295153572116439333379382143 // sin 72°
		ratio = math.Phi - 1                           // sin 144° / sin 72°
	)
	sum1, difference1 := b.pair(b.load(1), b.load(4), straight, 1)
	sum2, difference2 := b.pair(b.load(2), b.load(3), straight, 1)
	x0 := b.load(0)
	b.store(0, b.add(b.add(x0, sum1), sum2))
	even1 := b.addScaled(b.addScaled(b.copy(x0), cos1, sum1), cos2, sum2)
	even2 := b.addScaled(b.addScaled(x0, cos2, sum1), cos1, sum2)
	b.storePair(1, 4, even1, b.addScaled(b.copy(difference1), ratio, difference2), turned, sin1)
	b.storePair(3, 2, even2, b.addScaled(difference2, -ratio, difference1), turned, sin1)
}

func (b *butterfly) radix8() {
	var even [4]func() number
	for k, y := range b.four(0, 2) {
		even[k] = b.park(k, y)
	}
	for k, odd := range b.four(1, 2) {
		scale := 1.0
		if k%2 == 1 {
			odd, scale = b.eighth(odd), math.Sqrt2/2
		}
		b.storePair(k, k+4, even[k](), odd, k >= 2, scale)
	}
}

// unfold takes the legs a and b to c(a-ib) and c(a+ib).
func (b *butterfly) unfold() {
	b.storePair(0, 1, b.scaled(b.load(0)), b.scaled(b.load(1)), turned, 1)
}

// fold takes the legs a and b to c(a+b) and ic(a-b).
func (b *butterfly) fold() {
	x, y := b.scaled(b.load(0)), b.scaled(b.load(1))
	b.store(0, b.add(x, y))
	b.store(1, number{b.sub(y.im, x.im), b.sub(x.re, y.re)})
}
