package fft

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRealAgainstSums(t *testing.T) {
	forEachSize(t, func(t *testing.T, rng *rand.Rand, points int) {
		modes, w := 1+2*rng.IntN((points+1)/2), circle(points)
		mode := func(m, j int) float64 {
			z := math.Sqrt2 * w[(m+1)/2*j%points]
			return [...]float64{1, real(z), -imag(z)}[min(m, 2-m%2)]
		}
		r := NewReal(modes, points)
		for _, batch := range []int{1, 2, 2*r.plan.block + 1 + rng.IntN(16)} {
			average, factor := rng.IntN(2) == 0, 1.0
			if average {
				factor /= float64(points)
			}
			coef, values := random(rng, modes*batch), random(rng, points*batch)
			gotValues, gotCoef := random(rng, len(values)), random(rng, len(coef))
			r.Synthesize(gotValues, coef, batch, average)
			r.Analyze(gotCoef, values, batch, average)
			for _, column := range []int{rng.IntN(batch), batch / 2, batch - 1} {
				wantValues, wantCoef := make([]float64, points), make([]float64, modes)
				for i := range points * modes {
					m, j := i/points, i%points
					wantValues[j] += mode(m, j) * coef[m*batch+column]
					wantCoef[m] += mode(m, j) * values[j*batch+column]
				}
				check := func(name string, got, want []float64) {
					for i, v := range want {
						if !near(complex(got[i*batch+column]/factor, 0), complex(v, 0), points) {
							t.Fatalf("%d modes, %d points, column %d of %d: wrong %s %d", modes, points, column, batch, name, i)
						}
					}
				}
				check("value", gotValues, wantValues)
				check("coefficient", gotCoef, wantCoef)
			}
		}
	})
}
