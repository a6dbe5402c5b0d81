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

// panel multiplies into c strip by strip, each one tile wide. A step of a tile
// broadcasts a column of a against a row of b, so a may have any two strides.
// The parameters n, b and c move on in place.
func panel(w vec.Width) {
	start, done := vec.Label("strip"), vec.Label("end")
	widest := len(heights[w])
	build.Label(string(start))
	for vectors := widest; vectors > 0; vectors-- {
		// An opmask is free, but a masked move of AVX2 is not.
		for _, masked := range []bool{false, true} {
			if !masked && w == vec.AVX512 && vectors < widest {
				continue
			}
			next, n := vec.Label("narrower"), vec.Int("n")
			s, least := strip{Width: w, vectors: vectors}, vectors*w.Lanes
			if masked {
				least -= w.Lanes - 1
			}
			build.CMPQ(n, operand.U8(least))
			build.JL(next)
			if masked {
				build.SUBQ(operand.U8(least-1), n)
				s.last = w.First(n)
			}
			s.a, s.down, s.along = vec.Base("a"), vec.Stride("down"), vec.Stride("along")
			s.ldb, s.c, s.ldc = vec.Stride("ldb"), vec.Base("c"), vec.Stride("ldc")
			bands(vec.Int("m"), heights[w][vectors-1], s.tile)
			if !masked && vectors == widest {
				build.SUBQ(operand.U8(least), vec.Address("n"))
				build.JZ(done)
				for _, slice := range []string{"b", "c"} {
					p := vec.Base(slice)
					build.ADDQ(operand.U32(8*least), p)
					build.Store(p, build.Param(slice).Base())
				}
				build.JMP(start)
			} else {
				build.JMP(done)
			}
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
	s.prefetch(rows)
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

// prefetch asks for the tile of c, if the sums take long enough to hide that.
// It pays sooner for a tile that is read than for one that is only written.
func (s strip) prefetch(rows int) {
	skip, deep := vec.Label("shallow"), vec.Label("deep")
	build.CMPQ(vec.Address("k"), operand.U8(48))
	build.JGE(deep)
	build.CMPQ(vec.Address("beta"), operand.U8(0))
	build.JE(skip)
	build.CMPQ(vec.Address("k"), operand.U8(32))
	build.JL(skip)
	build.Label(string(deep))
	c := clone(s.c)
	for range rows {
		for line := 0; line < s.vectors*s.Bytes(); line += 64 {
			build.PREFETCHT0(operand.Mem{Base: c, Disp: line})
		}
		build.ADDQ(s.ldc, c)
	}
	build.Label(string(skip))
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
