package galerkin

import (
	"math"
	"math/rand/v2"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Left alone, the rounding errors of the data and of the matrices are the same on
// every level, and an ill-conditioned problem would amplify them unseen. Stochastic
// arithmetic (Vignes 1993) rounds them afresh at random, so that two levels disagree
// by as much as that does. Exact zeros stay, since they have no such error.

// ulps returns an error of two or three units in the last place of size. It is a hash of the number that it
// is added to, so equal numbers stay equal, and it does not depend on the order of assembly.
func (d *Discretisation) ulps(number, size float64) float64 {
	var random rand.PCG
	random.Seed(d.noise, math.Float64bits(number))
	return size * tt.Noise * (float64(random.Uint64())/(1<<64) - 0.5)
}

// perturbed returns t with noise in proportion to the norm of each fibre.
func (d *Discretisation) perturbed(t *tt.Train) *tt.Train {
	if d.noise == 0 {
		return t
	}
	out := t.Copy()
	for j := 1; j < t.Sites(); j++ {
		c := t.Core(j)
		fibres := c.ByMode().T()
		for i := range fibres.Rows {
			fibre, size := fibres.Row(i), linalg.Norm(fibres.Row(i))
			for k, v := range fibre {
				if v != 0 {
					fibre[k] += d.ulps(v, size)
				}
			}
		}
		out.Set(j, tt.FromModes(fibres.T(), c.Left, c.Right))
	}
	return out
}

// perturb adds noise in proportion to each entry of a matrix.
func (d *Discretisation) perturb(m linalg.Matrix) {
	if d.noise == 0 {
		return
	}
	for i, v := range m.Data {
		if v != 0 {
			m.Data[i] += d.ulps(v, v)
		}
	}
}
