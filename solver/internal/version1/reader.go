package version1

import (
	"math"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

// reader takes values off a list of numbers in a fixed order. After damage it gives
// zeros, so no count can ask for more memory than the list could fill.
type reader struct {
	numbers []float64
	sites   int
	damaged bool
}

func (r *reader) require(ok bool) {
	if !ok {
		r.numbers, r.damaged = nil, true
	}
}

func (r *reader) float() (x float64) {
	if r.require(len(r.numbers) > 0); !r.damaged {
		x, r.numbers = r.numbers[0], r.numbers[1:]
	}
	return x
}

func (r *reader) skip(n int) {
	for range n {
		r.float()
	}
}

func (r *reader) int() int {
	x := r.float()
	if r.require(x == math.Trunc(x) && math.Abs(x) < 1<<53); r.damaged {
		return 0
	}
	return int(x)
}

// list reads a length, and then that many elements.
func list[T any](r *reader, element func() T) (out []T) {
	n := r.int()
	r.require(n >= 0 && n <= len(r.numbers))
	for ; n > 0 && !r.damaged; n-- {
		out = append(out, element())
	}
	return out
}

func (r *reader) text() string { return string(list(r, func() rune { return rune(r.int()) })) }

func (r *reader) spaces() []basis.Space {
	spaces := list(r, func() basis.Space {
		s := basis.Spectral{Periodic: r.int() == 1, Lo: r.float(), Hi: r.float(), Modes: r.int()}
		r.require(s.Lo < s.Hi && s.Modes > 0 && s.Modes < 1<<13)
		return s
	})
	r.require(len(spaces) == r.sites)
	return spaces
}

func (r *reader) train() *tt.Train {
	bond := 1
	cores := list(r, func() tt.Core {
		c := tt.Core{Left: r.int(), Modes: r.int(), Right: r.int(), Data: list(r, r.float)}
		r.require(c.Left == bond && c.Modes > 0 && c.Right > 0 && float64(c.Left)*float64(c.Modes)*float64(c.Right) == float64(len(c.Data)))
		bond = c.Right
		return c
	})
	r.require(bond == 1 && len(cores) == r.sites)
	return tt.New(r.int(), cores...)
}

func (r *reader) field() solution.Field {
	return list(r, func() solution.Slab {
		s := solution.Slab{Spaces: r.spaces(), Train: r.train(), Components: &cpfactor.Tensor{}}
		s.Components.Scales = list(r, func() linalg.Scaled { return linalg.Scaled{Frac: r.float(), Exp: r.int()} })
		for j := 0; j < r.sites && !r.damaged; j++ {
			factor := linalg.Matrix{Rows: s.Components.Rank(), Cols: s.Spaces[j].Size(), Data: list(r, r.float)}
			r.require(len(factor.Data) == factor.Rows*factor.Cols && factor.Cols == s.Train.Shape(j).Modes)
			s.Components.Factors = append(s.Components.Factors, factor)
		}
		return s
	})
}
