package fit

import (
	"slices"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Additive returns components which, masked to one interaction, are within
// allowed of a train that is so masked, or as near as maxRank of them get. The
// mask turns the product of the 1 + a_j into 1 + the sum of the a_j, so one
// component serves each function on site 0, and one more corrects the constant.
func Additive(w *linalg.Work, target *tt.Train, allowed linalg.Scaled, maxRank int) *cpfactor.Tensor {
	t := tt.RightOrthogonal(w, target)
	cp, sites := cpfactor.Zero(t.Modes()), t.Sites()
	scale := linalg.Scaled{Frac: 1, Exp: t.Exp}
	if linalg.Norm(t.Core(0).Data) <= allowed.Over(scale) {
		return cp
	}
	// The rows of states are unit functions of space, and those of first go with them.
	directions, first := tt.Truncate(w, t.Core(0).Tall().T(), allowed.Over(scale), max(maxRank-1, 1))
	states := directions.T()
	constant := make([]linalg.Matrix, sites+1)
	constant[sites] = linalg.Identity(1)
	varying := make([]tt.Core, sites)
	for j := sites - 1; j > 0; j-- {
		varying[j] = t.FromRight(w, j, constant[j+1])
		constant[j] = varying[j].Wide().Resized(varying[j].Left, 1)
	}
	means := w.Mul(states, constant[1])
	all := &cpfactor.Tensor{Factors: []linalg.Matrix{first}}
	for j := 1; j < sites; j++ {
		factor := w.Mul(states, varying[j].Wide())
		for a := range factor.Rows {
			factor.Set(a, 0, 1)
		}
		all.Factors = append(all.Factors, factor)
		states = t.FromLeft(w, j, states).Wide().Resized(states.Rows, t.Shape(j).Right)
	}
	correction := make([][]float64, sites)
	for j, n := range t.Modes() {
		correction[j] = make([]float64, n)
		correction[j][0] = min(float64(j), 1)
	}
	for a := range first.Rows {
		cp.Append(scale, all.Component(a))
		linalg.Axpy(means.Data[a]-1, first.Row(a), correction[0])
	}
	if cp.Rank() < maxRank && slices.ContainsFunc(correction[0], func(v float64) bool { return v != 0 }) {
		cp.Append(scale, correction)
	}
	return cp
}
