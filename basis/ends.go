package basis

import (
	"math"

	"tsmpi/simd/linalg"
)

// ulp returns the spacing of the floating-point numbers at x.
func ulp(x float64) float64 { return math.Nextafter(math.Abs(x), math.Inf(1)) - math.Abs(x) }

// PoleOrder returns k if f grows like distance^-k towards at, for a whole
// k > 0, on the side of the point inside. Otherwise it returns zero.
func PoleOrder(f Func, at, inside float64) int {
	if f == nil {
		return 0
	}
	// Near enough for the leading term to rule, and too far for rounding to pass for a pole.
	step := math.Copysign(max(math.Abs(inside-at)*0x1p-24, ulp(at)*0x1p12), inside-at)
	near, far := math.Abs(f.Eval(at+step)), math.Abs(f.Eval(at+16*step))
	exponent := math.Log2(near/far) / 4
	if math.Abs(f.Eval(at)) < 0x1p10*near || !(exponent > 0.5 && math.Abs(exponent-math.Round(exponent)) < 0.01) {
		return 0
	}
	return int(math.Round(exponent))
}

// cancelled is f times (x-lo)^poles[0] (x-hi)^poles[1].
type cancelled struct {
	f      Func
	lo, hi float64
	poles  [2]int
}

func (c cancelled) Eval(x float64) float64 {
	if x == c.lo && c.poles[0] > 0 || x == c.hi && c.poles[1] > 0 {
		return math.NaN()
	}
	return c.f.Eval(x) * math.Pow(x-c.lo, float64(c.poles[0])) * math.Pow(x-c.hi, float64(c.poles[1]))
}

func (c cancelled) Features(lo, hi float64) []Feature { return FeaturesOf(c.f, lo, hi) }

// A cell is a space of Legendre polynomials on the whole of an interval axis, or on a piece of an axis.
type cell struct {
	Spectral
	// outermost tells which of its ends, the lower and the upper, are ends of the axis.
	outermost [2]bool
	// vanishing is how many derivatives of a test function are known to be zero at those. See Piecewise.Vanishing.
	vanishing [2]int
}

// end returns the lower (side 0) or the upper end.
func (c cell) end(side int) float64 { return [2]float64{c.Lo, c.Hi}[side] }

// pole returns the order of the pole of f at one end. Only an end of the axis may have one.
func (c cell) pole(f Func, side int) int {
	if !c.outermost[side] {
		return 0
	}
	return PoleOrder(f, c.end(side), c.end(1-side))
}

// regular returns f with its poles cancelled, and whether it has any.
func (c cell) regular(f Func) (Func, bool) {
	poles := [2]int{c.pole(f, 0), c.pole(f, 1)}
	if poles == [2]int{} {
		return f, false
	}
	return cancelled{f, c.Lo, c.Hi, poles}, true
}

// at returns the order-th derivatives of the polynomials at one end.
func (c cell) at(side, order int) []float64 {
	row := make([]float64, c.Modes)
	c.Values(row, c.end(side), order)
	return row
}

// jet returns, in row k < count, the k-th derivative at one end of f times the
// order-th derivative of each polynomial, by Leibniz's rule. At a pole it is the finite part.
func (c cell) jet(f Func, side, order, count int) linalg.Matrix {
	jet := linalg.New(count, c.Modes)
	if count == 0 {
		return jet
	}
	pole := c.pole(f, side)
	if pole > 0 {
		f = cancelled{f, c.end(side), c.end(side), [2]int{pole, 0}}
	}
	series := taylor(f, c.end(side), c.end(1-side), count+pole)
	for k := range count {
		for j := range k + pole + 1 {
			linalg.Axpy(series[k+pole-j]*factorial(k)/factorial(j), c.at(side, order+j), jet.Row(k))
		}
	}
	return jet
}

func factorial(n int) float64 { return math.Gamma(float64(n + 1)) }

// taylor returns the first Taylor coefficients of f at a point, from the side
// of the point inside. Those that do not exist, as at a branch point, are zero.
func taylor(f Func, at, inside float64, count int) []float64 {
	series := make([]float64, count)
	if f == nil {
		series[0] = 1
		return series
	}
	value := limit(f, at, inside)
	if count > 1 || !linalg.Finite(value) {
		s, coef := interpolant(f, at, inside, value)
		row := make([]float64, s.Modes)
		for k := range series {
			s.Values(row, at, k)
			series[k] = linalg.Dot(row, coef) / factorial(k)
		}
	}
	if linalg.Finite(value) {
		series[0] = value
	}
	return series
}

// limit returns f(at), or the value just beside it if f jumps there.
func limit(f Func, at, inside float64) float64 {
	step := math.Copysign(16*ulp(at), inside-at)
	value, near, far := f.Eval(at), f.Eval(at+step), f.Eval(at+0x1p10*step)
	if linalg.Finite(value) && math.Abs(value-near) > 16*math.Abs(near-far) {
		return near
	}
	return value
}

// interpolant returns a polynomial that matches f, and the value unless that is NaN,
// on as wide an interval from at towards inside as it can. If there is none it has no modes.
func interpolant(f Func, at, inside, value float64) (best Spectral, coef []float64) {
	const tries, enough, useless = 24, 16 * epsilon, 1e-8
	least := useless
	for try := 0; try < tries && least > enough && inside != at; try++ {
		s := Spectral{Lo: min(at, inside), Hi: max(at, inside), Modes: panelPoints}
		values := make([]float64, panelPoints)
		for i := range values {
			values[i] = f.Eval(node(s.Lo, s.Hi, i))
		}
		c := panelCoefficients(values)
		norm, last := linalg.Norm(c), linalg.Norm(c[panelPoints-lastModes:])
		chop(c, 2*last+4*epsilon*norm)
		wrong := math.Abs(linalg.Dot(Table(s, []float64{at}, 0).Data, c)-value) > useless*norm
		if last < least*norm && !wrong {
			least, best, coef = last/norm, s, c
		}
		inside = at + (inside-at)/4
	}
	return best, coef
}

// panelCoefficients returns the Legendre coefficients of the polynomial through a panel's values.
func panelCoefficients(values []float64) []float64 {
	coef := make([]float64, panelPoints)
	for i, v := range values {
		linalg.Axpy(v, panelRule.weighted.Row(i), coef)
	}
	return coef
}
