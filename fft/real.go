package fft

import (
	"fmt"
	"math"

	"tsmpi/simd"
)

// Real carries real functions between their coefficients in the basis 1,
// √2 cos x, √2 sin x, √2 cos 2x, ... and their values at equally spaced points
// from x = 0. With more points than modes it pads and truncates the spectrum.
// Both matrices are row-major, with one column for each function.
//
// The left half of a batch rides in the real parts of complex transforms and
// the right half in the imaginary parts; the middle column of an odd batch
// rides in both. A Real does not allocate in a call, and serves one goroutine.
type Real struct {
	plan     *Plan
	padded   simd.Planes // a block's spectrum, whose rows beyond the modes stay zero
	plain    scaling
	averaged scaling
}

// A scaling converts between real coefficients and a spectrum, times a factor.
type scaling struct {
	factor       float64
	unfold, fold *simd.Pass
}

// NewReal returns the transform between an odd number of modes and at least as
// many points, which must be a Size.
func NewReal(modes, points int) *Real {
	if modes%2 != 1 || points < modes {
		panic(fmt.Sprintf("fft: no real transform between %d modes and %d points", modes, points))
	}
	var out, back []simd.Step
	for k := 1; 2*k < modes; k++ {
		out = append(out, simd.Step{Src: 2*k - 1, SrcApart: 1, Dst: k, DstApart: points - 2*k})
		back = append(back, simd.Step{Src: k, SrcApart: points - 2*k, Dst: 2*k - 1, DstApart: 1})
	}
	scaled := func(factor float64) scaling {
		c := factor * (math.Sqrt2 / 2)
		return scaling{factor, simd.NewUnfold(out, c), simd.NewFold(back, c)}
	}
	plan := NewPlan(points)
	return &Real{plan, newPlanes(points, plan.block), scaled(1), scaled(1 / float64(points))}
}

// Synthesize sets dst to the values of the functions with coefficients coef,
// divided by the number of points if average is set.
func (r *Real) Synthesize(dst, coef []float64, batch int, average bool) {
	s, spectrum := r.scaling(average), r.padded.Swapped()
	for column, pairs := 0, (batch+1)/2; column < pairs; column += r.plan.block {
		width := min(r.plan.block, pairs-column)
		to, from := halves(dst, batch).From(column).Swapped(), halves(coef, batch).From(column)
		s.constant(&r.padded, &from, width)
		s.unfold.Run(&r.padded, &from, width)
		r.plan.run(&to, &spectrum, width)
	}
}

// Analyze is the transpose of Synthesize. With average set, it sets dst to the
// coefficients of the functions with the given values.
func (r *Real) Analyze(dst, values []float64, batch int, average bool) {
	s, spectrum := r.scaling(average), &r.plan.scratch
	for column, pairs := 0, (batch+1)/2; column < pairs; column += r.plan.block {
		width := min(r.plan.block, pairs-column)
		to, from := halves(dst, batch).From(column), halves(values, batch).From(column)
		r.plan.run(spectrum, &from, width)
		s.constant(&to, spectrum, width)
		s.fold.Run(&to, spectrum, width)
	}
}

// Flops returns the floating-point operations in one transform of a batch.
func (r *Real) Flops(batch int) float64 {
	pairs := (batch + 1) / 2
	return r.plan.Flops(pairs) + float64(pairs)*float64(2+r.plain.fold.Flops())
}

func (r *Real) scaling(average bool) *scaling {
	if average {
		return &r.averaged
	}
	return &r.plain
}

// constant converts the first mode, which has no partner to fold with.
func (s *scaling) constant(dst, src *simd.Planes, width int) {
	for j := range width {
		dst.Re[j], dst.Im[j] = s.factor*src.Re[j], s.factor*src.Im[j]
	}
}

// halves views a real matrix as a complex one of half the width.
func halves(data []float64, batch int) simd.Planes {
	return simd.Planes{Re: data, Im: data[batch/2:], Stride: batch}
}
