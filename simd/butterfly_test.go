package simd

import (
	"math/cmplx"
	"math/rand/v2"
	"testing"
)

// everyPass returns a pass of each kind. Its three steps read interleaved rows
// and write every other run of rows.
func everyPass(rng *rand.Rand) []*Pass {
	steps := func(radix int) []Step {
		return []Step{{0, 3, 2 * radix, 1}, {2, 3, 0, 1}, {1, 3, 4 * radix, 2}}
	}
	passes := []*Pass{NewUnfold(steps(2), 0.7), NewFold(steps(2), -0.3), NewPass(12, steps(12), nil)}
	for _, radix := range []int{2, 3, 4, 5, 8} {
		twiddles := make([]complex128, 3*(radix-1))
		for i := range twiddles {
			twiddles[i] = cmplx.Rect(1, 7*rng.Float64())
		}
		passes = append(passes, NewPass(radix, steps(radix), nil), NewPass(radix, steps(radix), twiddles))
	}
	return passes
}

func TestButterfliesAgainstTwin(t *testing.T) {
	forEachSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, p := range everyPass(rng) {
			for width := 1; width <= 25; width++ {
				for offset := range 8 {
					if testing.Short() && offset != width%8 {
						continue
					}
					srcRe, srcIm := newGuarded(rng, p.srcRows, width, offset%3, offset), newGuarded(rng, p.srcRows, width, offset%3, 7-offset)
					re, im := newGuarded(rng, p.dstRows, width, offset%2, offset).asOutput(), newGuarded(rng, p.dstRows, width, offset%2, 1).asOutput()
					wantRe, wantIm := re.clone(), im.clone()
					butterfliesGo(p.kind, p.steps, p.factors, wantRe.data, wantIm.data, srcRe.data, srcIm.data, re.ld, srcRe.ld, width)
					p.Run(&Planes{re.data, im.data, re.ld}, &Planes{srcRe.data, srcIm.data, srcRe.ld}, width)
					if !re.matches(wantRe, 8e-15) || !im.matches(wantIm, 8e-15) {
						t.Fatalf("kind %d with %d factors, width %d, offset %d: differs from the twin", p.kind, len(p.factors), width, offset)
					}
				}
			}
		}
	})
}

func TestButterfliesRefuseSmallPlanes(t *testing.T) {
	pass := NewPass(4, []Step{{0, 1, 0, 1}}, nil)
	x := make([]float64, 12)
	whole, short, narrow := &Planes{x, x, 3}, &Planes{x, x[:11], 3}, &Planes{x, x, 2}
	for i, planes := range [][2]*Planes{{short, whole}, {whole, short}, {narrow, whole}} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("case %d: no panic", i)
				}
			}()
			pass.Run(planes[0], planes[1], 3)
		}()
	}
}
