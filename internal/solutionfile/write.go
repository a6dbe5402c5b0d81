// Package solutionfile is the format of solution.npz, which docs/outputs.md
// describes. Each array runs over all slabs and sites, so their number is fixed.
package solutionfile

import (
	"fmt"
	"io"
	"slices"

	"tsmpi/internal/npz"
	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
)

// Version is the format that Write writes, and the newest that Read reads.
const Version = 1

// Write writes s. It refuses a solution with a number that is not finite, and
// then writes nothing.
func Write(w io.Writer, s *solution.Solution) error {
	var periodic, modes, states, chainExponent, rank, scaleExponent []int64
	var lo, hi, cores, factors, scaleFraction []float64
	for _, slab := range s.Slabs {
		for j, space := range slab.Spaces {
			periodic = append(periodic, flag(space.Periodic))
			lo, hi = append(lo, space.Lo), append(hi, space.Hi)
			modes = append(modes, int64(space.Modes))
			states = append(states, int64(slab.Chain.Cores[j].Right))
			cores = append(cores, slab.Chain.Cores[j].Data...)
			factors = append(factors, slab.Components.Factors[j].Data...)
		}
		chainExponent = append(chainExponent, int64(slab.Chain.Exp))
		rank = append(rank, int64(slab.Components.Rank()))
		for _, scale := range slab.Components.Scales {
			scaleFraction = append(scaleFraction, scale.Frac)
			scaleExponent = append(scaleExponent, int64(scale.Exp))
		}
	}
	arrays := map[string]any{
		"version": int64(Version), "dim": int64(s.Dim()), "timed": flag(s.Timed), "interactions": int64(s.Interactions),
		"periodic": periodic, "lo": lo, "hi": hi, "modes": modes,
		"states": states, "cores": cores, "chain_exponent": chainExponent,
		"rank": rank, "factors": factors, "scale_fraction": scaleFraction, "scale_exponent": scaleExponent,
	}
	for name, array := range arrays {
		if values, ok := array.([]float64); ok && slices.ContainsFunc(values, notFinite) {
			return fmt.Errorf("the solution is not saved: its array %q holds a number that is not finite", name)
		}
	}
	return npz.Write(w, arrays)
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func notFinite(v float64) bool { return !linalg.Finite(v) }
