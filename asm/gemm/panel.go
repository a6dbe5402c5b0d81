package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/vec"
)

// heights gives the rows of the register tile that is 1, 2, ... vectors wide.
// The widest must match panelWidth in package simd.
var heights = map[vec.Width][]int{vec.AVX2: {8, 6}, vec.AVX512: {8, 8, 8, 6}}

// panel multiplies into a strip of c that is one tile wide. Each step of a tile
// broadcasts a column of a against a row of b, so a may have any two strides.
func panel(w vec.Width) {
	done := vec.Label("end")
	for i, height := range heights[w] {
		vectors := i + 1
		// An opmask is free, but a masked move of AVX2 is not.
		for _, masked := range map[vec.Width][]bool{vec.AVX2: {true, false}, vec.AVX512: {true}}[w] {
			widest := vectors * w.Lanes
			if masked && w == vec.AVX2 {
				widest--
			}
			next, n := vec.Label("wider"), vec.Int("n")
			build.CMPQ(n, operand.U8(widest))
			build.JG(next)
			s := strip{Width: w, vectors: vectors}
			if masked {
				build.SUBQ(operand.U8(i*w.Lanes), n)
				s.last = w.First(n)
			}
			s.a, s.down, s.along = vec.Base("a"), vec.Stride("down"), vec.Stride("along")
			s.ldb, s.c, s.ldc = vec.Stride("ldb"), vec.Base("c"), vec.Stride("ldc")
			bands(vec.Int("m"), height, s.tile)
			build.JMP(done)
			build.Label(string(next))
		}
	}
	build.Label(string(done))
}

// strip is the state that passes from one tile to the one below it.
type strip struct {
	vec.Width
	vectors                     int
	last                        vec.Mask
	a, down, along, ldb, c, ldc reg.Register
}

func (s strip) mask(vector int) vec.Mask {
	if vector == s.vectors-1 {
		return s.last
	}
	return nil
}

func (s strip) tile(rows int) {
	sums := zeros(s.Width, rows, s.vectors)
	a, b, k := newCursor(s.a, s.down, rows), vec.Base("b"), vec.Int("k")
	loop := vec.Label("step")
	build.Label(string(loop))
	var row []reg.VecVirtual
	for j := range s.vectors {
		row = append(row, s.Load(operand.Mem{Base: b, Disp: j * s.Bytes()}, s.mask(j)))
	}
	for i := range rows {
		x := s.Broadcast(a.row(i))
		for j, y := range row {
			build.VFMADD231PD(x, y, sums[i][j])
		}
	}
	a.move(s.along)
	build.ADDQ(s.ldb, b)
	build.DECQ(k)
	build.JNZ(loop)
	advance(s.a, s.down, rows)
	s.finish(sums)
}

// finish sets the tile of c to alpha*sums + beta*c, and moves c below it.
func (s strip) finish(sums [][]reg.VecVirtual) {
	each := func(c reg.Register, do func(sum reg.VecVirtual, at operand.Mem, mask vec.Mask)) {
		for _, row := range sums {
			for j, sum := range row {
				do(sum, operand.Mem{Base: c, Disp: j * s.Bytes()}, s.mask(j))
			}
			build.ADDQ(s.ldc, c)
		}
	}
	unless("alpha", math.Float64bits(1), func() {
		alpha := s.Scalar("alpha")
		for _, row := range sums {
			for _, sum := range row {
				build.VMULPD(alpha, sum, sum)
			}
		}
	})
	unless("beta", 0, func() {
		beta := s.Scalar("beta")
		each(clone(s.c), func(sum reg.VecVirtual, at operand.Mem, mask vec.Mask) {
			if mask == nil {
				build.VFMADD231PD(at, beta, sum)
			} else {
				build.VFMADD231PD(s.Load(at, mask), beta, sum)
			}
		})
	})
	each(s.c, s.Store)
}
