package estimate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
)

// SettledShare is the share of the time span from which the tolerance holds where the first state is rough.
const SettledShare = 0.01

// Estimate is the error of a solution, in what the job's tolerance applies to.
type Estimate struct {
	// Relative is the largest relative error, and Excess the largest error over what the settings allow.
	Relative, Excess float64
	// Gap is the largest relative distance from the witness.
	Gap float64
	// Final is the relative error at the last time alone, and Decay the norm there over the largest. They explain, and decide nothing.
	Final, Decay float64
	// Size is the least size of what the tolerance applies to.
	Size linalg.Scaled
	// ValidFrom is set if the estimate leaves out the times between the first and that one.
	ValidFrom *float64
	Outputs   []solution.Number
}

// Unknown returns the estimate of a solution that has no witness: nothing is known.
func Unknown() Estimate {
	return Estimate{Relative: 1, Excess: math.MaxFloat32, Gap: 1, Final: 1, Decay: 1}
}

// Layers says when a solution is too rough to be judged.
type Layers struct {
	// Start is set if the first state is.
	Start bool
	// Later has the spans that follow jumps of the data, ascending, in time as the solve counts it.
	Later [][2]float64
}

// quantity is something that the tolerance applies to, with its distance from the witness's.
type quantity struct{ gap, size linalg.Scaled }

// Judge returns the estimate of a solution that has a witness and its Shared error. It calls safety
// with the gap, and sets the solution's Safety and ValidFrom, and the errors of its eigenvalues.
// Eigenvalues come with their gaps as errors.
func Judge(ctx context.Context, w *linalg.Work, p *problem.Problem, s *solution.Solution, layers Layers, safety func(gap float64) float64) (Estimate, error) {
	var all, final, early []quantity
	switch {
	case len(p.Outputs) > 0:
		for _, output := range p.Outputs {
			value, err := s.SharedBy(w).Plain(ctx, s.States[0].Fields, output)
			other, otherErr := s.SharedBy(w).Plain(ctx, s.States[0].Witness, output)
			if err := cmp.Or(err, otherErr); err != nil {
				return Estimate{}, err
			}
			all = append(all, quantity{value.Add(other.Times(-1)).Abs(), value.Abs()})
		}
	case p.Eigen != nil:
		all = eigenvalueQuantities(s.States)
	default:
		var err error
		if all, final, early, err = distances(ctx, w, p, s, layers); err != nil {
			return Estimate{}, err
		}
	}
	e := Estimate{Size: all[0].size, Decay: 1}
	for _, q := range all {
		if e.Gap = max(e.Gap, ratio(q.gap, q.size)); q.size.Over(e.Size) < 1 {
			e.Size = q.size
		}
	}
	s.Safety = safety(e.Gap)
	errorOf := func(q quantity) linalg.Scaled { return q.gap.Times(s.Safety).Add(q.size.Times(s.Shared)) }
	for _, state := range s.States {
		if v := state.Eigenvalue; v != nil {
			v.Error = s.Safety*v.Error + s.Shared*math.Hypot(v.Real, v.Imaginary)
		}
	}
	for i, q := range final {
		e.Final, e.Decay = max(e.Final, ratio(errorOf(q), q.size)), min(e.Decay, ratio(q.size, all[i].size))
	}
	for _, q := range early {
		if excess(p.Settings, errorOf(q), q.size) > 1 {
			from := settled(p)
			e.ValidFrom, s.ValidFrom = &from, from
		}
	}
	if e.ValidFrom == nil {
		all = append(all, early...)
	}
	if len(p.Outputs) > 0 {
		err := e.SetOutputs(ctx, p, s.SharedBy(w))
		return e, err
	}
	for _, q := range all {
		e.raise(p.Settings, errorOf(q), q.size)
	}
	if s.Shared >= 1 {
		// A solve that failed may have left zero, of which every relative error is zero too.
		e.Relative, e.Excess = max(e.Relative, 1), Unknown().Excess
	}
	return e, nil
}

// SetOutputs makes the estimate that of a problem's outputs, as a judged solution gives them.
func (e *Estimate) SetOutputs(ctx context.Context, p *problem.Problem, s *solution.Solution) (err error) {
	e.Outputs, err = s.Outputs(ctx, p.Outputs...)
	e.Relative, e.Excess = 0, 0
	for _, n := range e.Outputs {
		e.raise(p.Settings, n.Error, n.Value.Abs())
	}
	if s.Shared >= 1 {
		e.Relative, e.Excess = Unknown().Relative, Unknown().Excess
	}
	return err
}

func (e *Estimate) raise(s problem.Settings, err, size linalg.Scaled) {
	e.Relative, e.Excess = max(e.Relative, ratio(err, size)), max(e.Excess, excess(s, err, size))
}

// eigenvalueQuantities returns each eigenvalue with its gap. One that is zero to within that gap, as that of a conserved
// quantity is, has no relative error, and is measured by the spacing of the spectrum. A state with no value yet has no digits.
func eigenvalueQuantities(states []solution.State) (all []quantity) {
	for _, state := range states {
		gap, size := 1.0, 1.0
		if v := state.Eigenvalue; v != nil {
			if gap, size = v.Error, math.Hypot(v.Real, v.Imaginary); size <= 2*gap {
				size = max(size, v.Spacing)
			}
		}
		all = append(all, quantity{linalg.NewScaled(gap, 0), linalg.NewScaled(size, 0)})
	}
	return all
}

// settled returns the job's time at SettledShare of the way from its first state.
func settled(p *problem.Problem) float64 {
	time := p.Axes[0]
	if p.Backward {
		return time.Hi - SettledShare*(time.Hi-time.Lo)
	}
	return time.Lo + SettledShare*(time.Hi-time.Lo)
}

// judgedSpans returns the spans of the job's time that lie between the layers.
func judgedSpans(p *problem.Problem, layers Layers) (spans [][2]float64) {
	time := p.Axes[0]
	from := time.Lo
	if layers.Start {
		from += SettledShare * (time.Hi - time.Lo)
	}
	for _, layer := range append(slices.Clip(layers.Later), [2]float64{time.Hi, time.Hi}) {
		if to := layer[0]; p.Timed && from < to && p.Backward {
			spans = append(spans, [2]float64{max(time.Lo+(time.Hi-to), time.Lo), min(time.Lo+(time.Hi-from), time.Hi)})
		} else if p.Timed && from < to {
			spans = append(spans, [2]float64{from, to})
		}
		from = max(from, layer[1])
	}
	return spans
}

// distances returns the L2 distances of each unknown. All has the largest over time against the largest
// norm, and then those of final, at the last time. Early has those before a rough start has settled.
func distances(ctx context.Context, w *linalg.Work, p *problem.Problem, s *solution.Solution, layers Layers) (all, final, early []quantity, err error) {
	first, last := p.Axes[0].Lo, p.Axes[0].Hi
	if p.Backward {
		first, last = last, first
	}
	from, rough := first, layers.Start
	if rough {
		from = settled(p)
	}
	// The two parts of a complex unknown count as one.
	add := func(list []quantity, a int, g solution.Gap) []quantity {
		if !p.Unknowns[a].Imaginary {
			return append(list, quantity{g.Distance, g.Norm})
		}
		q := &list[len(list)-1]
		q.gap, q.size = q.gap.Hypot(g.Distance), q.size.Hypot(g.Norm)
		return list
	}
	for a, field := range s.States[0].Fields {
		witness := s.States[0].Witness[a]
		end, err := solution.Distance(ctx, w, field, witness, last)
		largest, start := end, end
		for _, span := range judgedSpans(p, layers) {
			if err == nil {
				var g solution.Gap
				g, err = solution.Largest(ctx, w, field, witness, span[0], span[1])
				largest = solution.Gap{Distance: largest.Distance.Max(g.Distance), Norm: largest.Norm.Max(g.Norm)}
			}
		}
		if rough && err == nil {
			start, err = solution.Largest(ctx, w, field, witness, min(first, from), max(first, from))
		}
		if err != nil {
			return nil, nil, nil, err
		}
		all, final = add(all, a, largest), add(final, a, end)
		if rough {
			early = add(early, a, solution.Gap{Distance: start.Distance, Norm: start.Norm.Max(largest.Norm)})
		}
	}
	return append(all, final...), final, early, nil
}

// excess returns an error over what the settings allow. With no tolerance, that is rounding.
func excess(s problem.Settings, err, size linalg.Scaled) float64 {
	allowed := size.Times(s.Tolerance).Max(linalg.NewScaled(s.AbsoluteTolerance, 0))
	if s.Tolerance == 0 && s.AbsoluteTolerance == 0 {
		allowed = size.Times(Floor(1))
	}
	return ratio(err, allowed)
}

// ratio returns a/b as a finite number.
func ratio(a, b linalg.Scaled) float64 {
	if r := a.Over(b); r < math.MaxFloat32 {
		return r
	}
	return math.MaxFloat32
}
