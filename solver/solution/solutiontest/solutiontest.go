// Package solutiontest makes solutions for tests, and evaluates them by definition.
package solutiontest

import (
	"math"
	"math/rand/v2"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

// Shape is the size of a solution. Zero slabs make it stationary, and a width of zero leaves its chain zero.
type Shape struct {
	Dim, Modes, Slabs, Rank, Width, Interactions int
	// Spaces, if set, takes the place of the first axes.
	Spaces []basis.Space
}

// Kinds returns a small space of each kind that is not a basis.Spectral.
func Kinds() []basis.Space {
	return []basis.Space{
		basis.Hermite{Centre: 1, Scale: 0.7, Modes: 4},
		basis.Hermite{Normal: true, Centre: -1, Scale: 0.3, Modes: 4},
		basis.Beta{Family: basis.Jacobi{Alpha: 1.5, Beta: -0.5}, Lo: 1, Hi: 3, Modes: 4},
		basis.NewPiecewise(basis.Mesh{Breaks: []float64{0, 0.1, 2}, Degrees: []int{2, 3}, Joined: 1}),
		basis.NewPiecewise(basis.Mesh{Periodic: true, Breaks: []float64{1, 2, 2.5}, Degrees: []int{2, 2}, Joined: 1}),
	}
}

// Random returns a solution with random coefficients that fall with the mode.
// Its even axes are periodic on [0, 3] and its odd ones span [-1, 2]. Each slab
// lasts 1/2, and has two more modes on every axis than the one before.
func Random(seed uint64, shape Shape) *solution.Solution {
	random := rand.New(rand.NewPCG(seed, 0))
	coefficient := func(mode int) float64 { return random.NormFloat64() / float64(1+mode*mode) }
	var field solution.Field
	for k := range max(shape.Slabs, 1) {
		slab := solution.Slab{Spaces: shape.spaces(k), Train: tt.New(k - 1), Components: &cpfactor.Tensor{}, Mask: cpfactor.Mask(shape.Interactions)}
		for range shape.Rank {
			slab.Components.Scales = append(slab.Components.Scales, linalg.NewScaled(random.NormFloat64(), 0))
		}
		left := 1
		for j, space := range slab.Spaces {
			factor, core := linalg.New(shape.Rank, space.Size()), tt.NewCore(left, space.Size(), max(shape.Width, 1))
			if j == shape.Dim {
				core = tt.NewCore(left, space.Size(), 1)
			}
			for i := range factor.Data {
				factor.Data[i] = coefficient(i % space.Size())
			}
			for i := range len(core.Data) * min(shape.Width, 1) {
				core.Data[i] = coefficient(i/core.Right%space.Size()) / math.Sqrt(float64(left))
			}
			slab.Components.Factors = append(slab.Components.Factors, factor)
			slab.Train.Append(core)
			left = core.Right
		}
		field = append(field, slab)
	}
	return solution.Of(shape.Slabs > 0, field...)
}

func (shape Shape) spaces(slab int) []basis.Space {
	spaces := []basis.Space{basis.Spectral{Hi: 1, Modes: 1}}
	if shape.Slabs > 0 {
		spaces[0] = basis.Spectral{Lo: float64(slab) / 2, Hi: float64(slab+1) / 2, Modes: 3}
	}
	for j := 1; j <= shape.Dim; j++ {
		space := basis.Spectral{Lo: -1, Hi: 2, Modes: shape.Modes + 2*slab}
		if j%2 == 0 {
			space = basis.Spectral{Periodic: true, Hi: 3, Modes: space.Modes | 1}
		}
		spaces = append(spaces, space)
	}
	copy(spaces[1:], shape.Spaces)
	return spaces
}

// Points returns n random rows of t, x[1], x[2], ... inside the box of s.
func Points(seed uint64, s *solution.Solution, n int) linalg.Matrix {
	random := rand.New(rand.NewPCG(seed, 1))
	points := linalg.New(n, s.Dim()+1)
	for i := range points.Data {
		span := s.Span(i % points.Cols)
		if math.IsInf(span.Hi, 0) {
			span.Lo, span.Hi = -2, 2
		}
		points.Data[i] = span.Lo + (span.Hi-span.Lo)*random.Float64()
	}
	return points
}

// Value returns s at a point by a sum over every multi-index of modes, so it suits only a few axes.
func Value(s *solution.Solution, point []float64) float64 {
	slab := s.Field()[0]
	for _, later := range s.Field() {
		if point[0] > later.Spaces[0].Domain().Lo {
			slab = later
		}
	}
	if slab.Components == nil {
		slab.Components = cpfactor.Zero(slab.Train.Modes())
	}
	var sum func(site, varying int, states, products []float64) float64
	sum = func(site, varying int, states, products []float64) (total float64) {
		if site == len(point) {
			for a, product := range products {
				if slab.Mask == 0 || varying <= int(slab.Mask) {
					total += product * slab.Components.Scales[a].Float()
				}
			}
			return total + math.Ldexp(states[0], slab.Train.Exp)
		}
		core := slab.Train.Core(site)
		for k, value := range basis.Table(slab.Spaces[site], point[site:site+1], 0).Data {
			nextStates, nextProducts := make([]float64, core.Right), make([]float64, len(products))
			for a, state := range states {
				linalg.Axpy(state, core.Slice(a).Row(k), nextStates)
			}
			for a, product := range products {
				nextProducts[a] = product * slab.Components.Factors[site].At(a, k)
			}
			total += value * sum(site+1, varying+min(k, site, 1), nextStates, nextProducts)
		}
		return total
	}
	ones := make([]float64, slab.Components.Rank())
	for a := range ones {
		ones[a] = 1
	}
	return sum(0, 0, []float64{1}, ones)
}
