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
	twiddles []number // those of the first legs, if they stay in registers
	mask     vec.Mask
	stack    operand.Mem // where the next number is parked
}

func (b *butterfly) radix2() {
	b.storePair(0, 1, b.load(0), b.load(1), straight, 1)
}

// three writes the transform of x0, x1 and x2 to the given legs.
func (b *butterfly) three(legs [3]int, x0, x1, x2 number) {
	sum, difference := b.pair(x1, x2, straight, 1)
	b.store(legs[0], b.add(x0, sum))
	b.storePair(legs[1], legs[2], b.addScaled(x0, -0.5, sum), difference, turned, math.Sqrt(3)/2)
}

func (b *butterfly) radix3() { b.three([3]int{0, 1, 2}, b.load(0), b.load(1), b.load(2)) }

// four returns the transform of x(0) to x(3).
func (b *butterfly) four(x func(j int) number) (y [4]number) {
	evenSum, evenDifference := b.pair(x(0), x(2), straight, 1)
	oddSum, oddDifference := b.pair(x(1), x(3), straight, 1)
	y[0], y[2] = b.pair(evenSum, oddSum, straight, 1)
	y[1], y[3] = b.pair(evenDifference, oddDifference, turned, 1)
	return y
}

func (b *butterfly) radix4() {
	for k, y := range b.four(b.load) {
		b.store(k, y)
	}
}

// fours starts a larger butterfly with count transforms of length 4, of which
// number i reads the legs leg(i, 0) to leg(i, 3). Their results are fetched by
// calling them; those that the registers have no room for wait on the stack.
func (b *butterfly) fours(count int, leg func(i, j int) int) [][4]func() number {
	room := (b.Registers - 14) / 2 // beside the last transform, temporaries and the mask
	if count > 2 && b.Width == vec.AVX2 {
		room = 0
	}
	results := make([][4]func() number, count)
	for i := range results {
		for k, y := range b.four(func(j int) number { return b.load(leg(i, j)) }) {
			if i == count-1 || 4*i+k < room {
				results[i][k] = func() number { return y }
			} else {
				results[i][k] = b.park(y)
			}
		}
	}
	return results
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
	y := b.fours(2, func(i, j int) int { return i + 2*j })
	for k := range 4 {
		odd, scale := y[1][k](), 1.0
		if k%2 == 1 {
			odd, scale = b.eighth(odd), math.Sqrt2/2
		}
		b.storePair(k, k+4, y[0][k](), odd, k >= 2, scale)
	}
}

// radix12 fuses passes of radix 4 and 3. In Good's order of the legs it needs
// no twiddles between them.
func (b *butterfly) radix12() {
	y := b.fours(3, func(i, j int) int { return (4*i + 3*j) % 12 })
	for k := range 4 {
		b.three([3]int{9 * k % 12, (9*k + 4) % 12, (9*k + 8) % 12}, y[0][k](), y[1][k](), y[2][k]())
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
