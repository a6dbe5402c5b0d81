package objective

import (
	"math"
	"slices"

	"tsmpi/cpfactor"
	"tsmpi/cpfactor/operator"
	"tsmpi/simd/linalg"
)

// weightFloor is the least squared weight, that of the smoothest mode being 1.
// Modes with less would be lost in the rounding of the others.
const weightFloor = 1e-8

// weights is the squared weight (1 + sum of sizes[j][k_j])^-power of a mode k.
type weights struct {
	// sizes is nil on the sites that do not count.
	sizes [][]float64
	power float64
	// The weight is the sum of gains[m] * exp(-rates[m] * sum of sizes).
	gains, rates []float64
}

// newWeights derives the weights from the linear part. A mode's size on an axis
// is the norm of what the axis's own part of the operator makes of it. On
// Fourier axes that is the symbol, and sizes add; on others their squares do.
// Time counts only if nothing is differentiated in space.
func (b *builder) newWeights(linear *operator.Operator) weights {
	w := weights{sizes: make([][]float64, len(b.spaces)), gains: []float64{1}, rates: []float64{0}}
	if linear == nil || b.problem.Settings.WeightPower == 0 {
		return w
	}
	sizes, level := b.modeSizes(linear)
	inSpace := slices.Concat(sizes[1:]...)
	level = max(level, smallestPositive(sizes[0])/4, smallestPositive(inSpace)/4)
	if smallestPositive(inSpace) > 0 {
		sizes[0] = nil
	}
	if level == 0 {
		return w
	}
	exponent := 1.0
	for j, s := range sizes {
		if s != nil && !b.spaces[j].Periodic {
			exponent = 2
		}
	}
	var largest []float64
	for _, s := range sizes[1:] {
		largest = append(largest, math.Pow(slices.Max(append(s, 0))/level, exponent))
	}
	for _, s := range sizes {
		for k := range s {
			// Rounded, so that axes which are alike share their matrices.
			s[k] = float64(float32(min(math.Pow(s[k]/level, exponent), math.MaxFloat32)))
		}
	}
	if m := b.interactions(); m > 0 {
		slices.Sort(largest)
		largest = largest[len(largest)-m:]
	}
	span := 1.0
	for _, s := range largest {
		span += s
	}
	w.sizes, w.power = sizes, 2*b.problem.Settings.WeightPower/exponent
	w.gains, w.rates = exponentialSum(w.power, span)
	return w
}

// modeSizes returns the size of each mode of the axes along which the linear
// part differentiates, and that of its mean on constants, in a common unit.
func (b *builder) modeSizes(linear *operator.Operator) (sizes [][]float64, level float64) {
	constant := make([][]float64, len(b.spaces))
	for j, s := range b.spaces {
		constant[j] = make([]float64, s.Modes)
		constant[j][0] = 1
	}
	mean, sweep := linear.Value(constant, constant), operator.NewSweep(linear, constant, constant)
	unit := cpfactor.Scaled{Frac: math.Abs(mean.Frac), Exp: mean.Exp}
	scales := make([]cpfactor.Scaled, len(b.spaces))
	sizes = make([][]float64, len(b.spaces))
	for j := range b.spaces {
		if b.problem.Terms[1].Order(j) > 0 {
			var local *operator.Block
			if local, scales[j] = sweep.Local(); linalg.Norm(local.Data) > 0 {
				scales[j].Frac = math.Abs(scales[j].Frac)
				sizes[j], unit = b.columnNorms(j, local), unit.Max(scales[j])
			}
		}
		sweep.Next()
	}
	for j, s := range sizes {
		linalg.Scale(scales[j].Over(unit), s)
	}
	return sizes, math.Abs(mean.Over(unit))
}

// columnNorms returns the norm of each basis function of a site's family under
// a matrix, less the multiple of the identity that the matrix has on constants.
func (b *builder) columnNorms(j int, local *operator.Block) []float64 {
	n, w := b.spaces[j].Modes, b.algebra.Work
	norms, shift := make([]float64, n), 0.0
	if local.Row == 0 && local.Col == 0 {
		shift = local.Data[0]
	}
	if local.Diagonal && local.Row == local.Col && b.spaces[j].Periodic {
		copy(norms[local.Row:], local.Data)
		for k := range norms {
			norms[k] = math.Abs(norms[k] - shift)
		}
		return norms
	}
	m := local.Matrix(n, n)
	for k := range n {
		m.Data[k*n+k] -= shift
	}
	if to, from, differs := b.family(j); differs {
		m = w.Mul(to, w.Mul(m, from))
	}
	m = m.T()
	for k := range norms {
		norms[k] = linalg.Norm(m.Row(k))
	}
	return norms
}

// smallestPositive returns the least positive number of x, or 0.
func smallestPositive(x []float64) (least float64) {
	for _, v := range x {
		if v > 0 && (least == 0 || v < least) {
			least = v
		}
	}
	return least
}

// exponentialSum returns gains and rates such that the sum of
// gains[m]*exp(-rates[m]*s) is 1 at s = 0, and within a third of (1+s)^-power
// while 1+s is below span and that power above weightFloor. It is the trapezoid
// rule in log(rate) for the Laplace integral of the power, with all the slowest
// nodes gathered at rate 0.
func exponentialSum(power, span float64) (gains, rates []float64) {
	span = min(span, math.Pow(weightFloor, -1/power))
	step := min(2.5/math.Sqrt(power), 3.5)
	// gain is a node's weight over that of the first, at rate = power.
	gain := func(rate float64) float64 { return math.Exp(power*math.Log(rate/power) + power - rate) }
	rate, sum := power, 0.0
	for ; span > 1 && rate*span > power*math.Exp(-step*0.75); rate *= math.Exp(-step) {
		gains, rates = append(gains, gain(rate)), append(rates, rate)
	}
	gains, rates = append(gains, gain(rate)/-math.Expm1(-power*step)), append(rates, 0)
	for _, g := range gains {
		sum += g
	}
	linalg.Scale(1/sum, gains)
	return gains, rates
}

// at returns the squared weight of a mode whose sizes in space add up to size.
func (w weights) at(size float64) (sum float64) {
	for m, gain := range w.gains {
		sum += gain * math.Exp(-w.rates[m]*size)
	}
	return sum
}

// factors returns site j's part of the squared weight, in the exponential of the given rate.
func (w weights) factors(j, modes int, rate float64) []float64 {
	factors := slices.Repeat([]float64{1}, modes)
	for k, size := range w.sizes[j] {
		if factors[k] = math.Exp(-rate * size); j == 0 {
			factors[k] = max(math.Pow(1+size, -w.power), weightFloor)
		} else if factors[k] < 1e-30 { // it cannot matter beside the floor, and would breed subnormal numbers
			factors[k] = 0
		}
	}
	return factors
}
