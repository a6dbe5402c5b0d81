// Package simdtest runs tests on every instruction set.
package simdtest

import (
	"math/rand/v2"
	"testing"

	"tsmpi/simd"
)

// EachSet runs test, with the same random numbers, in a subtest named after each
// set that the processor has. It leaves the widest one active.
func EachSet(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	for _, set := range simd.Available() {
		if err := simd.Use(set.String()); err != nil {
			t.Fatal(err)
		}
		t.Run(set.String(), func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}
