// Package fft is a batched mixed-radix fast Fourier transform. Each column of
// a matrix is one transform, so vector instructions run along the rows.
package fft

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"tsmpi/simd"
)

// Size returns the smallest length from n up that has a Plan: one with no
// prime factor above 5.
func Size(n int) int {
	for n = max(n, 1); ; n++ {
		if _, ok := radices(n); ok {
			return n
		}
	}
}

// radices splits n into few factors from 2, 3, 4, 5 and 8. The largest comes
// first, because the first pass needs no twiddles.
func radices(n int) (factors []int, ok bool) {
	for _, radix := range []int{8, 5, 4, 3, 2} {
		for n > 1 && n%radix == 0 && (radix != 8 || n%32 != 16) { // 4·4 is faster than 8·2
			factors, n = append(factors, radix), n/radix
		}
	}
	return factors, n == 1
}

// fused is radices with a first pass of radix 12 where that saves a pass.
func fused(n int) (factors []int, ok bool) {
	factors, ok = radices(n)
	if rest, _ := radices(n / 12); n%12 == 0 && 1+len(rest) < len(factors) {
		factors = append([]int{12}, rest...)
	}
	return factors, ok
}

// A Plan transforms batches of one length by decimation in time. It takes a
// block of columns at a time through all its passes: the first gathers them
// into scratch space that stays in cache, and the last writes them out.
//
// A plan depends only on the length. It does not allocate in a call, and
// serves one goroutine.
type Plan struct {
	passes  []*simd.Pass
	block   int // columns
	scratch simd.Planes
}

// NewPlan returns the plan for length n, which must be a Size.
func NewPlan(n int) *Plan {
	factors, ok := fused(n)
	if !ok {
		panic(fmt.Sprintf("fft: no plan for length %d", n))
	}
	p := &Plan{block: blockWidth(n)}
	p.scratch = newPlanes(n, p.block)
	span := 1
	for i, radix := range factors {
		if i == 0 {
			p.passes = append(p.passes, firstPass(n, factors))
		} else {
			p.passes = append(p.passes, laterPass(n, radix, span))
		}
		span *= radix
	}
	return p
}

// lineWords is the number of float64 in a cache line.
const lineWords = 8

// blockWidth returns how many columns are transformed together. Four cache
// lines of each row will do if they fit the first-level cache. Otherwise eight
// are faster, or as many as fit the second level.
func blockWidth(n int) int {
	const firstLevel, secondLevel = 1 << 11, 1 << 14 // complex entries
	if 4*lineWords*n <= firstLevel {
		return 4 * lineWords
	}
	return lineWords * min(max(secondLevel/(lineWords*n), 2), 8)
}

// newPlanes returns zeros whose rows start on cache lines, an odd number of
// lines apart so that they spread over all cache sets.
func newPlanes(rows, width int) simd.Planes {
	stride := 2*width + lineWords
	data := make([]float64, rows*stride+lineWords)
	data = data[-uintptr(unsafe.Pointer(&data[0]))/8%lineWords:]
	return simd.Planes{Re: data, Im: data[width:], Stride: stride}
}

// firstPass reads the rows in order, and writes its short transforms at the
// digit-reversed places where the later passes can merge them in place.
func firstPass(n int, factors []int) *simd.Pass {
	radix := factors[0]
	steps := make([]simd.Step, n/radix)
	for row := range steps {
		reversed, rest := 0, row
		for _, f := range slices.Backward(factors[1:]) {
			reversed, rest = reversed*f+rest%f, rest/f
		}
		steps[row] = simd.Step{Src: row, SrcApart: n / radix, Dst: reversed * radix, DstApart: 1}
	}
	return simd.NewPass(radix, steps, nil)
}

// laterPass merges each run of radix transforms of length span into one.
func laterPass(n, radix, span int) *simd.Pass {
	steps := make([]simd.Step, 0, n/radix)
	twiddles := make([]complex128, 0, n)
	for start := 0; start < n; start += radix * span {
		for k := range span {
			steps = append(steps, simd.Step{Src: start + k, SrcApart: span, Dst: start + k, DstApart: span})
			for leg := 1; leg < radix; leg++ {
				twiddles = append(twiddles, root(leg*k, radix*span))
			}
		}
	}
	return simd.NewPass(radix, steps, twiddles)
}

// root returns exp(-2πik/n). It takes out whole quarter turns in integers, so
// that the angle which is rounded is small.
func root(k, n int) complex128 {
	quarters := (8*k + n) / (2 * n)
	sin, cos := math.Sincos(math.Pi / 2 * float64(4*k-quarters*n) / float64(n))
	return complex(cos, -sin) * [4]complex128{1, -1i, -1, 1i}[quarters%4]
}

// Forward sets the first batch columns of dst to the transforms of those of
// src: dst[k] is the sum of src[j] exp(-2πijk/n). They may be the same matrix.
// With both Swapped it is the inverse transform, times n.
//
// If the stride is a large power of two, put each row's imaginary parts right
// after its real parts. Two separate arrays would compete for the same cache sets.
func (p *Plan) Forward(dst, src simd.Planes, batch int) {
	for column := 0; column < batch; column += p.block {
		to, from := dst.From(column), src.From(column)
		p.run(&to, &from, min(p.block, batch-column))
	}
}

// run transforms one block.
func (p *Plan) run(dst, src *simd.Planes, width int) {
	if len(p.passes) == 0 {
		copy(dst.Re[:width], src.Re[:width])
		copy(dst.Im[:width], src.Im[:width])
	}
	for i, pass := range p.passes {
		to := &p.scratch
		if i == len(p.passes)-1 {
			to = dst
		}
		pass.Run(to, src, width)
		src = to
	}
}

// Flops returns the floating-point operations in transforming a batch.
func (p *Plan) Flops(batch int) float64 {
	each := 0
	for _, pass := range p.passes {
		each += pass.Flops()
	}
	return float64(each) * float64(batch)
}
