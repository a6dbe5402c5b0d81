package simd

import (
	"math"
	"slices"
)

// Planes is a complex matrix with its real and imaginary parts apart: entry
// (i, j) is Re[i*Stride+j] + i Im[i*Stride+j]. Both may lie in one array.
type Planes struct {
	Re, Im []float64
	Stride int
}

// From returns the columns from the given one on.
func (p Planes) From(column int) Planes { return Planes{p.Re[column:], p.Im[column:], p.Stride} }

// Swapped exchanges the parts. Doing so to the input and the output of a
// Fourier transform reverses the sign of its exponent.
func (p Planes) Swapped() Planes { return Planes{p.Im, p.Re, p.Stride} }

// holds reports whether p has the given numbers of rows and columns.
func (p *Planes) holds(rows, width int) bool {
	return width <= p.Stride && (rows-1)*p.Stride+width <= min(len(p.Re), len(p.Im))
}

// Step places one butterfly: it reads the rows Src, Src+SrcApart, ... and
// then writes the rows Dst, Dst+DstApart, ...
type Step struct{ Src, SrcApart, Dst, DstApart int }

// The kinds of pass that are not a radix.
const (
	kindUnfold = 0
	kindFold   = 1
)

// A Pass is a list of like butterflies, each applied to every column of a
// batch. It is read-only once made.
type Pass struct {
	kind             int
	steps            []int // the fields of each Step
	factors          []float64
	srcRows, dstRows int
}

// NewPass returns butterflies of radix 2, 3, 4, 5 or 8. Each does
//
//	y[k] = sum over j of w[j] x[j] exp(-2πi jk/radix)
//
// where w[0] is 1 and the others are the next radix-1 twiddles, or all 1 if
// there are no twiddles. Without twiddles the radix may also be 12, which
// fuses passes of radix 4 and 3.
func NewPass(radix int, steps []Step, twiddles []complex128) *Pass {
	if !slices.Contains([]int{2, 3, 4, 5, 8, 12}, radix) || len(twiddles) != 0 && (radix > 8 || len(twiddles) != (radix-1)*len(steps)) {
		panic("simd: no such butterflies")
	}
	factors := make([]float64, 0, 2*len(twiddles))
	for _, w := range twiddles {
		factors = append(factors, real(w), imag(w))
	}
	return newPass(radix, steps, factors)
}

// NewUnfold returns butterflies that take cosine and sine coefficients a and b
// to those of exp(±ikx): c(a-ib) and c(a+ib).
func NewUnfold(steps []Step, c float64) *Pass { return newPass(kindUnfold, steps, []float64{c}) }

// NewFold returns the adjoint of NewUnfold, which takes a and b to c(a+b) and ic(a-b).
func NewFold(steps []Step, c float64) *Pass { return newPass(kindFold, steps, []float64{c}) }

func newPass(kind int, steps []Step, factors []float64) *Pass {
	p := &Pass{kind: kind, steps: make([]int, 0, 4*len(steps)), factors: factors}
	last := max(kind, 2) - 1
	for _, s := range steps {
		if min(s.Src, s.SrcApart, s.Dst, s.DstApart) < 0 {
			panic("simd: a butterfly has a negative row")
		}
		p.steps = append(p.steps, s.Src, s.SrcApart, s.Dst, s.DstApart)
		p.srcRows = max(p.srcRows, s.Src+last*s.SrcApart+1)
		p.dstRows = max(p.dstRows, s.Dst+last*s.DstApart+1)
	}
	return p
}

// Run applies the butterflies, in order, to the first width columns. The two
// matrices may be the same.
func (p *Pass) Run(dst, src *Planes, width int) {
	if width < 0 || !src.holds(p.srcRows, width) || !dst.holds(p.dstRows, width) {
		panic("simd: the butterflies do not fit the planes")
	}
	butterflies(p.kind, p.steps, p.factors, dst.Re, dst.Im, src.Re, src.Im, dst.Stride, src.Stride, width)
}

// Flops returns the operations that Run spends on one column.
func (p *Pass) Flops() int {
	each := [...]int{kindUnfold: 8, kindFold: 8, 2: 4, 3: 18, 4: 16, 5: 52, 8: 60, 12: 120}[p.kind]
	return each*(len(p.steps)/4) + 6*(len(p.factors)/2)
}

func butterfliesGo(kind int, steps []int, factors, dstRe, dstIm, srcRe, srcIm []float64, dstStride, srcStride, width int) {
	var legs [12]complex128
	x := legs[:max(kind, 2)]
	twiddles := 0
	if kind > kindFold && len(factors) > 0 {
		twiddles = kind - 1
	}
	for ; len(steps) > 0; steps, factors = steps[4:], factors[2*twiddles:] {
		src, srcApart, dst, dstApart := steps[0]*srcStride, steps[1]*srcStride, steps[2]*dstStride, steps[3]*dstStride
		for column := range width {
			for k := range x {
				x[k] = complex(srcRe[src+k*srcApart+column], srcIm[src+k*srcApart+column])
			}
			for k := range twiddles {
				x[k+1] *= complex(factors[2*k], factors[2*k+1])
			}
			butterflyGo(kind, &legs, factors)
			for k, y := range x {
				dstRe[dst+k*dstApart+column], dstIm[dst+k*dstApart+column] = real(y), imag(y)
			}
		}
	}
}

func butterflyGo(kind int, x *[12]complex128, factors []float64) {
	const (
		sin72         = 0.951056516295153572116439333379382143
		sin144        = sin72 / math.Phi
		cos72, cos144 = (math.Phi - 1) / 2, -math.Phi / 2
	)
	switch kind {
	case kindUnfold:
		x[0], x[1] = plusMinus(times(factors[0], x[0]), turn(times(factors[0], x[1])))
	case kindFold:
		x[0], x[1] = times(factors[0], x[0]+x[1]), times(factors[0], turn(x[1]-x[0]))
	case 2:
		x[0], x[1] = plusMinus(x[0], x[1])
	case 3:
		x[0], x[1], x[2] = three(x[0], x[1], x[2])
	case 4:
		x[0], x[1], x[2], x[3] = four(x[0], x[1], x[2], x[3])
	case 5:
		sum1, difference1 := plusMinus(x[1], x[4])
		sum2, difference2 := plusMinus(x[2], x[3])
		x[1], x[4] = plusMinus(x[0]+times(cos72, sum1)+times(cos144, sum2), turn(times(sin72, difference1)+times(sin144, difference2)))
		x[2], x[3] = plusMinus(x[0]+times(cos144, sum1)+times(cos72, sum2), turn(times(sin144, difference1)-times(sin72, difference2)))
		x[0] += sum1 + sum2
	case 8:
		even0, even1, even2, even3 := four(x[0], x[2], x[4], x[6])
		odd0, odd1, odd2, odd3 := four(x[1], x[3], x[5], x[7])
		x[0], x[4] = plusMinus(even0, odd0)
		x[1], x[5] = plusMinus(even1, times(math.Sqrt2/2, turn(odd1)+odd1))
		x[2], x[6] = plusMinus(even2, turn(odd2))
		x[3], x[7] = plusMinus(even3, times(math.Sqrt2/2, turn(odd3)-odd3))
	case 12:
		var y [3][4]complex128
		for i := range y {
			y[i][0], y[i][1], y[i][2], y[i][3] = four(x[4*i], x[(4*i+3)%12], x[(4*i+6)%12], x[(4*i+9)%12])
		}
		for k := range 4 {
			x[9*k%12], x[(9*k+4)%12], x[(9*k+8)%12] = three(y[0][k], y[1][k], y[2][k])
		}
	}
}

func three(a, b, c complex128) (y0, y1, y2 complex128) {
	const sin60 = 0.866025403784438646763723170752936183
	even, odd := a-times(0.5, b+c), turn(times(sin60, b-c))
	return a + (b + c), even + odd, even - odd
}

func four(a, b, c, d complex128) (y0, y1, y2, y3 complex128) {
	a, c, b, d = a+c, a-c, b+d, turn(b-d)
	return a + b, c + d, a - b, c - d
}

func plusMinus(a, b complex128) (sum, difference complex128) { return a + b, a - b }

// turn returns -iz.
func turn(z complex128) complex128 { return complex(imag(z), -real(z)) }

func times(c float64, z complex128) complex128 { return complex(c*real(z), c*imag(z)) }
