package auto

import (
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/internal/march"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
)

// Level is one solve of the whole problem, or the part of it that is done. Its slices are never changed in place.
type Level struct {
	// Accuracy is the relative accuracy that it aims at, and Resolution that of its spaces.
	Accuracy, Resolution float64
	// States has the field of each unknown, once or for each eigenvalue. Time runs as in the problem.
	States      [][]solution.Field `json:"-"`
	Eigenvalues []solution.Eigenvalue
	// Norms has the largest norm over time of each unknown.
	Norms []linalg.Scaled
	// Own is the relative error that the solve saw in itself and could not remove, and Stop the reason.
	Own  float64
	Stop Stop
	// Capped is the tail of the axes that could be no finer than the level before. Beyond is set if no space can hold the data.
	Capped float64
	Beyond bool
	// MaxRank is the limit on the TT rank that it had.
	MaxRank int
	// Push is galerkin.System.Push over the norm.
	Push float64
	// Rough is set if the first state is too rough to be resolved, and Control is the time stepper's.
	Rough   bool
	Control march.Control
	// Deepened is set if it was graded towards a wall in search of a layer.
	Deepened bool `json:",omitempty"`
	// Sizes has the modes of each site where the laws follow the outputs. The slabs may keep fewer.
	Sizes []int `json:",omitempty"`
	// Tail is follow.March.Tail.
	Tail float64 `json:",omitempty"`
}

// fallsShort records an error that the level cannot remove. The largest one names the reason.
func (v *Level) fallsShort(err float64, stop Stop) {
	if !(err < 1) {
		err = 1
	}
	if err > v.Own || v.Stop.Limit == None {
		v.Stop = stop
	}
	v.Own = max(v.Own, err)
}

// hopeless is the error above which a level is no start for the next, and no guide to its spaces.
const hopeless = 0.01

// failed reports whether the level says next to nothing of the solution.
func (v *Level) failed() bool { return v.Stop.Limit != None && v.Own > hopeless }

// spaces returns the spaces of the last slab. Spaces only grow during a level, so they are its finest.
func (v *Level) spaces() []basis.Space {
	field := v.States[0][0]
	return field[len(field)-1].Spaces
}

// rank returns the largest TT rank of the last slab.
func (v *Level) rank() (rank int) {
	for _, field := range slices.Concat(v.States...) {
		if len(field) > 0 {
			rank = max(rank, field[len(field)-1].Train.Rank())
		}
	}
	return rank
}

// norm returns the largest norm of any unknown.
func (v *Level) norm() (norm linalg.Scaled) {
	for _, n := range v.Norms {
		norm = norm.Max(n)
	}
	return norm
}

// inJobTime returns the fields with time as the job has it.
func inJobTime(p *problem.Problem, fields []solution.Field) []solution.Field {
	if !p.Backward {
		return fields
	}
	// The ends of the span are to stay as they are, to the last bit.
	mirror := func(t float64) float64 {
		time := p.Axes[0]
		switch t {
		case time.Lo:
			return time.Hi
		case time.Hi:
			return time.Lo
		}
		return time.Lo + (time.Hi - t)
	}
	out := make([]solution.Field, len(fields))
	for a, field := range fields {
		for _, slab := range slices.Backward(field) {
			span, head := slab.Spaces[0].Domain(), slab.Train.Core(0)
			slab.Spaces = slices.Concat([]basis.Space{galerkin.Span(mirror(span.Hi), mirror(span.Lo), head.Modes)}, slab.Spaces[1:])
			// Legendre polynomial k has the parity of k.
			head = head.Clone()
			for k := 1; k < head.Modes; k += 2 {
				linalg.Scale(-1, head.Tall().Row(k))
			}
			slab.Train = slab.Train.Copy()
			slab.Train.Set(0, head)
			out[a] = append(out[a], slab)
		}
	}
	return out
}
