// Peak generates the loop that measures the processor's arithmetic peak.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"tsmpi/asm/internal/kernel"
	"tsmpi/asm/internal/vec"
)

// chains must match its namesake in package simd.
const chains = 12

func main() {
	kernel.Generate("peak", kernel.Kernel{Name: "spin", Signature: "(rounds int, x float64) float64", Body: spin})
}

func spin(w vec.Width) {
	x := w.Scalar("x")
	sums := make([]reg.VecVirtual, chains)
	for i := range sums {
		sums[i] = w.Zero()
	}
	vec.While(vec.Int("rounds"), 1, func() {
		for _, sum := range sums {
			build.VFMADD213PD(x, x, sum)
		}
	})
	vec.Return(w.Sum(sums...))
}
