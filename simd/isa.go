// Package simd holds the vector kernels. Each has a form for AVX2, a form for
// AVX-512 and a twin in plain Go; the generators in asm/ write the first two.
// The widest set that the processor has is active until Use picks another.
//
// Kernels do not allocate and are safe for concurrent use. Their results depend
// on the instruction set in the last bits, and never on alignment.
package simd

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"
)

// ISA is an instruction set that the kernels exist for.
type ISA int

// The instruction sets, from the narrowest.
const (
	Generic ISA = iota // plain Go
	AVX2               // with FMA
	AVX512             // F, DQ and VL
)

var (
	names  = []string{Generic: "generic", AVX2: "avx2", AVX512: "avx512"}
	active = slices.Max(Available())
)

// String returns the name that Use takes.
func (s ISA) String() string { return names[s] }

// Lanes is the number of float64 in one vector.
func (s ISA) Lanes() int { return [...]int{Generic: 1, AVX2: 4, AVX512: 8}[s] }

// Active returns the instruction set that the kernels run on.
func Active() ISA { return active }

// Available returns the sets that the processor and the operating system
// support, from the narrowest.
func Available() []ISA {
	sets := []ISA{Generic}
	if runtime.GOARCH == "amd64" && cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3) {
		sets = append(sets, AVX2)
		if cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.BMI2) {
			sets = append(sets, AVX512)
		}
	}
	return sets
}

// Use makes the named set active: generic, avx2, avx512, or auto for the widest
// available. No kernel may be running meanwhile.
func Use(name string) error {
	sets := Available()
	set := ISA(slices.Index(names, name))
	switch {
	case name == "auto":
		set = slices.Max(sets)
	case set < 0:
		return fmt.Errorf("unknown instruction set %q: use auto, generic, avx2 or avx512", name)
	case !slices.Contains(sets, set):
		return fmt.Errorf("this processor lacks %s: use auto or one of %v", name, sets)
	}
	active = set
	return nil
}
