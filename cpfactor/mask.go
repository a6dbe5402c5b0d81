package cpfactor

import (
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Mask drops the entries of a tensor whose mode is not 0 on more than this many
// of the sites after the first. It is an automaton whose state counts those
// sites. A Mask that is not positive drops nothing.
type Mask int

// Step leads from one count to another, by the modes from Lo up to Hi.
type Step struct{ From, To, Lo, Hi int }

// Counts returns the number of the automaton's states, for a tensor of so many sites.
func (m Mask) Counts(sites int) int {
	if m <= 0 || int(m) >= sites-1 {
		return 1
	}
	return int(m) + 1
}

// Steps returns the automaton's steps on one site. It starts in count 0, and may end in any.
func (m Mask) Steps(site, sites, modes int) []Step {
	counts := m.Counts(sites)
	if site == 0 || counts == 1 {
		return []Step{{Hi: modes}}
	}
	var steps []Step
	for count := range min(counts, site) {
		steps = append(steps, Step{count, count, 0, 1})
		if count+1 < counts {
			steps = append(steps, Step{count, count + 1, 1, modes})
		}
	}
	return steps
}

// Train returns t masked. Each bond is repeated for each count.
func (m Mask) Train(t *tt.Train) *tt.Train {
	out, sites := t.Copy(), t.Sites()
	counts := m.Counts(sites)
	for j := 1; j < sites && counts > 1; j++ {
		c := t.Core(j)
		after := min(j+1, counts)
		if j == sites-1 {
			after = 1
		}
		masked := tt.NewCore(min(j, counts)*c.Left, c.Modes, after*c.Right)
		for _, step := range m.Steps(j, sites, c.Modes) {
			for a := range c.Left {
				for k := step.Lo; k < step.Hi; k++ {
					copy(masked.Slice(step.From*c.Left + a).Row(k)[step.To%after*c.Right:], c.Slice(a).Row(k))
				}
			}
		}
		out.Set(j, masked)
	}
	return out
}

// Balanced returns the same masked tensor with each component's norm, after the
// mask, in its scale. The product of its first factors then has a norm near 1
// after every site, however little of the component the mask keeps.
func (m Mask) Balanced(cp *Tensor) *Tensor {
	out := &Tensor{Scales: slices.Clone(cp.Scales)}
	// Row a holds the squared norm of component a so far, by count.
	squares := linalg.New(cp.Rank(), m.Counts(len(cp.Factors)))
	for a := range squares.Rows {
		squares.Set(a, 0, 1)
	}
	next := make([]float64, squares.Cols)
	for j, factors := range cp.Factors {
		factors, steps := factors.Clone(), m.Steps(j, len(cp.Factors), factors.Cols)
		for a := range factors.Rows {
			factor, total := factors.Row(a), 0.0
			out.Scales[a].Exp += tt.Rescale(factor)
			clear(next)
			for _, step := range steps {
				square := squares.At(a, step.From) * linalg.Dot(factor[step.Lo:step.Hi], factor[step.Lo:step.Hi])
				next[step.To], total = next[step.To]+square, total+square
			}
			out.Scales[a] = out.Scales[a].Times(math.Sqrt(total))
			if linalg.Finite(1 / total) {
				linalg.Scale(1/math.Sqrt(total), factor)
				linalg.Scale(1/total, next)
			}
			copy(squares.Row(a), next)
		}
		out.Factors = append(out.Factors, factors)
	}
	return out
}
