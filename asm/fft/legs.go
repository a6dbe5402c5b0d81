package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/vec"
)

// legs addresses the rows that a butterfly reads or writes. Scaled indices
// reach most of them from leg 0, and the others from a second leg.
type legs struct {
	first         [2]reg.Register // the real and imaginary parts of leg 0
	apart, triple reg.Register    // the bytes in one and in three legs
	second        [2]reg.Register // those of leg number offset, unless that is 0
	offset        int
}

// newLegs returns the legs of src or dst whose first row and spacing are stored at step.
func newLegs(side string, step operand.Mem) legs {
	re, im := vec.Int(side+"Stride"), vec.Base(side+"Im")
	l := legs{first: [2]reg.Register{re, im}, apart: build.GP64(), triple: build.GP64()}
	build.SHLQ(operand.U8(3), re)
	build.MOVQ(re, l.apart)
	build.IMULQ(step, re)
	build.IMULQ(step.Offset(8), l.apart)
	build.LEAQ(operand.Mem{Base: l.apart, Index: l.apart, Scale: 2}, l.triple)
	build.ADDQ(re, im)
	build.ADDQ(vec.Base(side+"Re"), re)
	return l
}

// advance moves along the rows.
func (l *legs) advance(bytes int) {
	for _, part := range l.first {
		build.ADDQ(operand.U8(bytes), part)
	}
}

// reach returns the address k legs beyond base, if one operand can express it.
func (l *legs) reach(base reg.Register, k int) (address operand.Mem, ok bool) {
	switch k {
	case 0:
		return operand.Mem{Base: base}, true
	case 1, 2, 4, 8:
		return operand.Mem{Base: base, Index: l.apart, Scale: uint8(k)}, true
	case 3, 6:
		return operand.Mem{Base: base, Index: l.triple, Scale: uint8(k / 3)}, true
	}
	return operand.Mem{}, false
}

// at returns the addresses of leg k's real and imaginary parts.
func (l *legs) at(k int) (re, im operand.Mem) {
	bases := l.first
	if _, ok := l.reach(nil, k); !ok {
		if _, ok := l.reach(nil, k-l.offset); !ok {
			l.move(max(1, k-8))
		}
		bases, k = l.second, k-l.offset
	}
	re, _ = l.reach(bases[0], k)
	im, _ = l.reach(bases[1], k)
	return re, im
}

// move makes the leg with the given number the second one.
func (l *legs) move(offset int) {
	l.offset = offset
	for part, base := range l.first {
		address, _ := l.reach(base, offset)
		l.second[part] = build.GP64()
		build.LEAQ(address, l.second[part])
	}
}
