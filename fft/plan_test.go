package fft

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"tsmpi/simd"
)

// forEachSize runs a test on every instruction set and on lengths that put
// the radices in every order that plans use.
func forEachSize(t *testing.T, test func(t *testing.T, rng *rand.Rand, n int)) {
	sizes := []int{375, 512, 1000, 1024}
	limit := 256
	if testing.Short() {
		sizes, limit = []int{64, 96, 125, 128}, 50
	}
	for n := 1; n <= limit; n = Size(n + 1) {
		sizes = append(sizes, n)
	}
	for _, set := range simd.Available() {
		t.Run(set.String(), func(t *testing.T) {
			if err := simd.Use(set.String()); err != nil {
				t.Fatal(err)
			}
			rng := rand.New(rand.NewPCG(1, 2))
			for _, n := range sizes {
				test(t, rng, n)
			}
		})
	}
}

func random(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = 2*rng.Float64() - 1
	}
	return x
}

func randomPlanes(rng *rand.Rand, rows, stride int) simd.Planes {
	return simd.Planes{Re: random(rng, rows*stride), Im: random(rng, rows*stride), Stride: stride}
}

func at(p simd.Planes, row, column int) complex128 {
	return complex(p.Re[row*p.Stride+column], p.Im[row*p.Stride+column])
}

func set(p simd.Planes, row, column int, z complex128) {
	p.Re[row*p.Stride+column], p.Im[row*p.Stride+column] = real(z), imag(z)
}

// circle returns exp(-2πik/n) for each k below n.
func circle(n int) []complex128 {
	w := make([]complex128, n)
	for k := range w {
		w[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	return w
}

// near compares results of transforms of length n whose inputs are about 1.
func near(got, want complex128, n int) bool {
	return cmplx.Abs(got-want) <= 1e-14*math.Sqrt(float64(n))
}

func TestSize(t *testing.T) {
	for n, want := range map[int]int{0: 1, 1: 1, 7: 8, 11: 12, 13: 15, 49: 50, 97: 100, 1025: 1080} {
		if got := Size(n); got != want {
			t.Errorf("Size(%d) = %d, want %d", n, got, want)
		}
	}
}

func TestAgainstDirectTransform(t *testing.T) {
	forEachSize(t, func(t *testing.T, rng *rand.Rand, n int) {
		plan, w := NewPlan(n), circle(n)
		batch := plan.block + 1 + rng.IntN(8)
		src, dst := randomPlanes(rng, n, batch+2), randomPlanes(rng, n, batch+1)
		beside := at(dst, n-1, batch)
		plan.Forward(dst, src, batch)
		for _, column := range []int{rng.IntN(plan.block), batch - 1} {
			for k := range n {
				var want complex128
				for j := range n {
					want += at(src, j, column) * w[j*k%n]
				}
				if got := at(dst, k, column); !near(got, want, n) {
					t.Fatalf("length %d, column %d: entry %d is %v, want %v", n, column, k, got, want)
				}
			}
		}
		if at(dst, n-1, batch) != beside {
			t.Fatalf("length %d: wrote beyond the batch", n)
		}
	})
}

func TestLinearityImpulseAndShift(t *testing.T) {
	const x, y, combination, impulse, shifted, columns = 0, 1, 2, 3, 4, 5
	const a, b = 0.3 - 0.8i, -0.6 + 0.1i
	forEachSize(t, func(t *testing.T, rng *rand.Rand, n int) {
		p, w, shift := randomPlanes(rng, n, columns), circle(n), rng.IntN(n)
		for j := range n {
			set(p, j, combination, a*at(p, j, x)+b*at(p, j, y))
			set(p, j, impulse, 0)
			set(p, (j+shift)%n, shifted, at(p, j, x))
		}
		set(p, shift, impulse, 1)
		NewPlan(n).Forward(p, p, columns)
		for k := range n {
			phase := w[k*shift%n]
			for column, want := range map[int]complex128{combination: a*at(p, k, x) + b*at(p, k, y), impulse: phase, shifted: phase * at(p, k, x)} {
				if got := at(p, k, column); !near(got, want, n) {
					t.Fatalf("length %d, column %d: entry %d is %v, want %v", n, column, k, got, want)
				}
			}
		}
	})
}

func TestSwappedPlanesUndoForwardInPlace(t *testing.T) {
	forEachSize(t, func(t *testing.T, rng *rand.Rand, n int) {
		plan := NewPlan(n)
		batch := plan.block + 3
		p := randomPlanes(rng, n, batch)
		want := slices.Concat(p.Re, p.Im)
		plan.Forward(p, p, batch)
		plan.Forward(p.Swapped(), p.Swapped(), batch)
		for i, got := range slices.Concat(p.Re, p.Im) {
			if !(math.Abs(got/float64(n)-want[i]) < 2e-15) {
				t.Fatalf("length %d: entry %d is %v, want %v", n, i, got/float64(n), want[i])
			}
		}
	})
}

func TestFlops(t *testing.T) {
	// Length 32 is four eights, then eight fours with three twiddles each.
	if got, want := NewPlan(32).Flops(3), 3.0*(4*60+8*(16+3*6)); got != want {
		t.Errorf("%v operations, want %v", got, want)
	}
}

func TestCallsDoNotAllocate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	plan, transform, p := NewPlan(60), NewReal(31, 60), randomPlanes(rng, 60, 11)
	if n := testing.AllocsPerRun(5, func() {
		plan.Forward(p, p, 11)
		plan.Forward(p.Swapped(), p.Swapped(), 11)
		transform.Synthesize(p.Re, p.Im, 11, false)
		transform.Analyze(p.Im, p.Re, 11, true)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
