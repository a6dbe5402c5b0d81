package simd

import "time"

// chains is the number of independent sums in spin: enough to fill two FMA
// units whose latency is up to six cycles.
const chains = 12

// Peak measures the most GFLOP/s that one core reaches with the active set, on
// multiply-adds that touch no memory. It takes the best of many runs, each short
// enough to escape interruption, in about 30 ms.
func Peak() float64 {
	const rounds, runs = 1 << 16, 200
	best := time.Hour
	for range runs {
		start := time.Now()
		spin(rounds, 0.5)
		best = min(best, time.Since(start))
	}
	return float64(2*chains*rounds*active.Lanes()) / float64(best.Nanoseconds())
}

// spinGo repeats s = s*x + x in each lane of each chain, and returns the total.
func spinGo(rounds int, x float64) float64 {
	a, b, c, d, e, f, g, h, i, j, k, l := 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0
	for range rounds {
		a, b, c, d, e, f = a*x+x, b*x+x, c*x+x, d*x+x, e*x+x, f*x+x
		g, h, i, j, k, l = g*x+x, h*x+x, i*x+x, j*x+x, k*x+x, l*x+x
	}
	return a + b + c + d + e + f + g + h + i + j + k + l
}
