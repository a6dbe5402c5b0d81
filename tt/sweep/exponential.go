package sweep

import (
	"context"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// strip is the distance from the real axis, in log t, within which the integrand is taken to be analytic. It is
	// π/2 for one mode, but a product over d sites switches on or off within about 1/log(d): this allows for a thousand.
	strip = 0.2
	// early is the share of the slowest mode's lifetime below which the nodes thin out doubly exponentially.
	early = 1.0 / 16
)

// Decays reports whether op is a Kronecker sum whose eigenvalues all lie on one side of the imaginary axis.
func Decays(w *linalg.Work, op tt.Operator) bool {
	if op = op.Compressed(); op == nil || !isKroneckerSum(op) {
		return false
	}
	_, slowest, _ := NewKroneckerSum(op, nil).slowestRates(w)
	return slowest > 0
}

// ExponentialSum solves op(x) = rhs for an operator that Decays. It is the trapezoid rule for A⁻¹ = ∫ exp(-t A) dt,
// where each exp(-t A) is a Kronecker product (Grasedyck, Computing 72, 2004), rounded once.
//
// Unlike a sweep, it projects the equation on nothing. So it needs no coercivity, and serves in any norm.
func ExponentialSum(ctx context.Context, w *linalg.Work, op tt.Operator, rhs *tt.Train, accuracy tt.Accuracy) (*tt.Train, error) {
	sum := NewKroneckerSum(op.Compressed(), nil)
	sign, slowest, rates := sum.slowestRates(w)
	// Each site's slowest mode is taken out, so that no factor leaves the range of a float64.
	generators := map[*linalg.Matrix]linalg.Matrix{}
	for part, rate := range rates {
		a := linalg.Identity(part.Rows)
		linalg.Scale(rate, a.Data)
		linalg.Axpy(-sign, part.Data, a.Data)
		generators[part] = a
	}
	// The rule in s, with t = early/slowest * exp(s - exp(-s)), errs by exp(-2π strip/step).
	digits := -math.Log(accuracy.Relative)
	step := 2 * math.Pi * strip / digits
	var terms []tt.Term
	var largest linalg.Scaled
	for s := -math.Log(2 * digits); ; s += step {
		if err := w.Poll(ctx); err != nil {
			return nil, err
		}
		t, term, flows := early/slowest*math.Exp(s-math.Exp(-s)), rhs.Copy(), map[*linalg.Matrix]linalg.Matrix{}
		for j, part := range sum.Parts {
			if part == nil {
				continue
			}
			if flows[part].Data == nil {
				flows[part] = linalg.NewFlow(w, generators[part], t).At(w, 1)
			}
			term.Map(w, j, flows[part], false)
		}
		whole, fraction := math.Modf(-slowest * t / math.Ln2)
		weight := linalg.NewScaled(step*t*(1+math.Exp(-s))*math.Exp2(fraction), int(whole))
		term = tt.RightOrthogonal(w, term)
		size := tt.Norm(w, term).Mul(weight)
		// Far from normal, the terms may grow again, but not once the slowest mode has decayed.
		if largest = largest.Max(size); slowest*t > digits && !(size.Over(largest) > accuracy.Relative*step) {
			return accuracy.RoundRandomised(ctx, w, tt.Combination(terms...), rhs.Rank())
		}
		terms = append(terms, tt.Term{Weight: weight.Times(sign), Source: term})
	}
}

// slowestRates returns the sign that makes the real parts of the sum's eigenvalues positive, if there is one, and with
// that sign the least of them, for the sum and for each part.
func (k *KroneckerSum) slowestRates(w *linalg.Work) (sign, slowest float64, rates map[*linalg.Matrix]float64) {
	bounds := map[*linalg.Matrix][2]float64{}
	least, greatest := k.Shift, k.Shift
	for _, part := range k.Parts {
		if part == nil {
			continue
		}
		if _, known := bounds[part]; !known {
			t, _, ok := w.Schur(*part)
			if !ok {
				return 1, 0, nil
			}
			b := [2]float64{math.Inf(1), math.Inf(-1)}
			for i := range t.Rows {
				b = [2]float64{min(b[0], t.At(i, i)), max(b[1], t.At(i, i))}
			}
			bounds[part] = b
		}
		least, greatest = least+bounds[part][0], greatest+bounds[part][1]
	}
	sign, slowest, rates = 1, least, map[*linalg.Matrix]float64{}
	if greatest < 0 {
		sign, slowest = -1, -greatest
	}
	for part, b := range bounds {
		rates[part] = min(sign*b[0], sign*b[1])
	}
	return sign, slowest, rates
}
