package march

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/internal/grid"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

const (
	// peakOverTail is the largest error within a slab over its last coefficient, as measured on the tests' closed forms.
	peakOverTail = 3
	// widestExponent keeps the entries of an array, and the squares in their norm, within a float64.
	widestExponent = 400
)

// dense is the Stepper on whole arrays. It leaves to the one on trains what it cannot do.
type dense struct {
	arrays *slabs
	trains Stepper
}

// newDense returns the stepper on whole arrays.
func newDense(ctx context.Context, d *galerkin.Discretisation, options Options) (Stepper, error) {
	g, err := grid.New(ctx, d, func(m grid.Pencil) float64 {
		rate, _ := rightmost(d.Work, m, math.Phi/(d.Problem.Axes[0].Hi-d.Problem.Axes[0].Lo))
		return rate
	})
	if err != nil {
		return nil, err
	}
	forcing := newForcing(d, mostModes(d, options.Accuracy))
	scheme := &collocation{d: d, grid: g, growth: newGrowthRate(d), maxRank: options.MaxRank, earlier: options.Earlier, driven: len(forcing.functions) > 0}
	return &dense{arrays: &slabs{Options: options, d: d, scheme: scheme, forcing: forcing}}, nil
}

// Step implements Stepper.
func (s *dense) Step(ctx context.Context, from galerkin.State, c Control, stop float64) (Step, error) {
	step, err := s.arrays.Step(ctx, from, c, stop)
	if !errors.Is(err, grid.ErrTooStiff) {
		return step, err
	}
	if s.trains == nil {
		if s.trains, err = newSlabs(ctx, s.arrays.d, s.arrays.Options); err != nil {
			return Step{}, err
		}
	}
	// So that later slabs do not try the iteration on modes again.
	c.Substep = math.SmallestNonzeroFloat32
	return s.trains.Step(ctx, from, c, stop)
}

// collocation is the scheme of package grid.
type collocation struct {
	d       *galerkin.Discretisation
	grid    *grid.Grid
	growth  *growthRate
	maxRank int
	earlier []solution.Field
	// driven is set if the problem has a function of time.
	driven bool
}

func (m *collocation) try(ctx context.Context, a attempt) (trial, error) {
	if outOfRange(a.from) {
		return trial{}, grid.ErrTooStiff
	}
	time, guide := m.d.Problem.Axes[0], m.guide(a)
	if len(guide) == 1 && guide[0].Time.Domain().Lo == a.from.Time && guide[0].Time.Domain().Hi == a.end && !a.last {
		// The same slab would have the same error in time, which the two marches would then not show.
		return a.rejected(safety), nil
	}
	r, err := m.grid.Solve(ctx, grid.Request{
		From: a.from, End: a.end, Accuracy: a.lasting / peakOverTail, Negligible: a.negligible.Float(), Step: a.control.Substep,
		Guide: guide, Tentative: a.control.Slabs == 0 && a.length() > (time.Hi-time.Lo)/widestChange,
	})
	if a.control.Substep = r.Step; err != nil || r.Slab == nil {
		return a.rejected(r.Stretch), err
	}
	t := m.judged(a, r.Slab)
	t.stretch = min(t.stretch, r.Stretch)
	if t.Slab != nil && r.Slab.Unwatched {
		return t.watched(ctx, a, m.growth, time)
	}
	return t, nil
}

// guide returns the slabs of the march before that overlap an attempt, on the present spaces.
func (m *collocation) guide(a attempt) (pieces []grid.Piece) {
	if m.earlier == nil {
		return nil
	}
	first, _ := slices.BinarySearchFunc(m.earlier[0], a.from.Time, func(s solution.Slab, t float64) int { return cmp.Compare(s.Spaces[0].Domain().Hi, t) })
	for i, slab := range m.earlier[0][first:] {
		if slab.Spaces[0].Domain().Lo >= a.end {
			break
		}
		piece := grid.Piece{Time: slab.Spaces[0]}
		for _, field := range m.earlier {
			piece.Unknowns = append(piece.Unknowns, galerkin.Transfer(m.d.Work, field[first+i].Train, slab.Spaces, m.d.Spaces))
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

// judged returns the trial of a solved slab, by its accuracy in time.
func (m *collocation) judged(a attempt, slab *grid.Slab) trial {
	w, p := m.d.Work, profile{Matrix: slab.Profile}
	early, late := p.ends(w)
	early, late = early.Max(a.negligible), late.Max(a.negligible)
	t := trial{Step: Step{Next: a.control}, early: logarithm(early), late: logarithm(late)}
	norm := smaller(late, early.Max(late.Times(1.0/steepestImplicit)))
	// The iteration leaves its error in every mode, and rounding may leave more than was asked for.
	noise := linalg.NewScaled(slab.Error, 0).Over(norm)
	allowed := max(a.inside/peakOverTail, finest, roundingMargin*min(noise, roundingLevel))
	s := p.spectrum(norm.Times(allowed))[:slab.Modes]
	steep := math.Log(steepestImplicit) / max(t.early-t.late, 0)
	layer := 0.0
	if a.control.Slabs == 0 || m.driven {
		// Any other layer is that of new modes after a refinement. A slab that steps over it is the more accurate.
		layer = profile{Matrix: p.Band(0, slab.Modes)}.layer(w).Over(norm) / max(a.inside, allowed*peakOverTail)
	}
	t.stretch = min(a.pastLayer(s.stretch(len(s)), layer), steep)
	if !a.last && (s.tail() > 1 || layer > 1 || steep < safety) || !linalg.Finite(s.tail()) {
		return t
	}
	if missed := max(s.tail()*allowed, noise); missed > a.inside {
		t.Shortfall, t.Cause = missed, Stall
	}
	t.Slab, t.End = slab.Trains(norm.Times(min(a.inside, a.lasting/a.share)/undamped).Float()), slab.End()
	for k, u := range t.Slab {
		if m.maxRank > 0 && u.Rank() > m.maxRank {
			t.Slab[k] = tt.Accuracy{MaxRank: m.maxRank}.Round(w, u)
			if lost := tt.Norm(w, tt.Sum(u, t.Slab[k].Negated())).Over(norm) / m.d.Scales[k]; lost > max(a.inside, t.Shortfall) {
				t.Shortfall, t.Cause = lost, RankLimit
			}
		}
	}
	return t
}

// roundingMargin keeps the rounding errors in a slab's last modes from passing for its tail.
const roundingMargin = 4

// outOfRange reports whether a state is too large or too small for an array, which has no exponent of its own.
func outOfRange(s galerkin.State) bool {
	largest := linalg.Scaled{}
	for _, values := range s.Values {
		size := linalg.NewScaled(1, values[0].Exp)
		for _, c := range values[0].Cores() {
			size = size.Times(linalg.Norm(c.Data))
		}
		largest = largest.Max(size)
	}
	return largest.Frac != 0 && (largest.Exp > widestExponent || largest.Exp < -widestExponent)
}
