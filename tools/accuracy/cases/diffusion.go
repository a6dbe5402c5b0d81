package cases

import (
	"fmt"
	"math"

	"tsmpi/basis"
	"tsmpi/solver/solution"
	"tsmpi/solver/verify"
)

// The figures in the header of jobs/random-diffusion.toml, which are for its own dimension and x[1] = 0.5.
const (
	diffusionDim  = 11
	diffusionMean = 0.12761568
	diffusionStd  = 0.00466147
)

// diffusion returns the closed form in that header, by Gauss quadrature on either side of x[1].
func diffusion() func(t float64, x []float64) float64 {
	nodes, weights := basis.Legendre().Gauss(40)
	return func(_ float64, x []float64) float64 {
		// moments returns the integrals of 1/a and of s/a from lo to hi.
		moments := func(lo, hi float64) (zeroth, first float64) {
			for i, node := range nodes {
				s := lo + (hi-lo)*(node+1)/2
				a, cos := 1.0, math.Cos(math.Pi*s)
				for k, before, wave := 1, 1.0, cos; k < len(x); k, before, wave = k+1, wave, 2*cos*wave-before {
					a += 0.5 / float64(k*k) * x[k] * wave
				}
				weight := weights[i] * (hi - lo) / a
				zeroth, first = zeroth+weight, first+weight*s
			}
			return zeroth, first
		}
		left0, left1 := moments(0, x[0])
		right0, right1 := moments(x[0], 1)
		return (left1+right1)/(left0+right0)*left0 - left1
	}
}

// diffusionError returns the distance from the closed form. It fails if the
// mean or the deviation at x[1] = 0.5 misses the header's by more than target times that mean.
func diffusionError(s *solution.Solution, target float64) (float64, error) {
	distance, err := verify.Error(s, verify.Exact{Eval: diffusion()}, s.End())
	if err != nil || s.Dim() != diffusionDim {
		return distance.Error, err
	}
	stats, err := s.Stats(s.End(), map[int]float64{1: 0.5})
	mean, std := stats.Mean.Float(), stats.Std.Float()
	if err == nil && max(math.Abs(mean-diffusionMean), math.Abs(std-diffusionStd)) > target*diffusionMean {
		err = fmt.Errorf("the mean is %.8f and the deviation %.8f, not %v and %v", mean, std, diffusionMean, diffusionStd)
	}
	return distance.Error, err
}
