package auto

import (
	"context"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/adapt"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/solver/solution"
	"tsmpi/tt"
)

const (
	// tailSlack is the factor by which a tail may exceed its target before a solve is repeated. The witness will judge the rest.
	tailSlack = 2
	// maxAttempts bounds the refinements in a row. It is enough to grade a mesh from 1 down to the rounding of a float64.
	maxAttempts = 50
	// smoothSize is the number of polynomials beyond which a start that needs ever more of them counts as rough.
	smoothSize = 48
	// sampledSlabs is the number of a level's slabs from which the spaces of the next are chosen.
	sampledSlabs = 5
)

// target returns one axis's share of a relative error. The squares of the shares add up.
func (l *Ladder) target(accuracy float64) float64 {
	return max(accuracy/math.Sqrt(float64(l.p.Dim())), 10*tt.Noise)
}

// FirstSpaces returns the spaces that hold the data to a relative accuracy, and whether it is beyond any space.
func (l *Ladder) FirstSpaces(accuracy float64) (spaces []basis.Space, beyond bool) {
	spaces = make([]basis.Space, len(l.axes))
	known := map[*adapt.Axis]basis.Space{}
	for j, axis := range l.axes[1:] {
		if known[axis] == nil {
			var missed bool
			known[axis], missed = axis.First(accuracy)
			beyond = beyond || missed
		}
		spaces[j+1] = known[axis]
	}
	return spaces, beyond
}

// startSpaces chooses the spaces on which the next level begins: those that the data calls for, and after a
// first level, spaces that could disagree with that level's.
func (l *Ladder) startSpaces(ctx context.Context) error {
	next, fine := l.Next, l.Fine
	target := l.target(next.Resolution)
	spaces, beyond := l.FirstSpaces(target)
	if beyond && !next.Rough {
		next.Beyond = true
	}
	if l.spaces = spaces; fine == nil || fine.failed() {
		return nil
	}
	if l.mayAmplify() {
		spaces, _ = l.FirstSpaces(0)
	}
	profiles, err := l.levelProfiles(ctx, fine)
	if err != nil {
		return err
	}
	l.spaces = slices.Clone(fine.spaces())
	for j := 1; j < len(spaces); j++ {
		if l.p.Timed && !basis.Nested(fine.States[0][0][0].Spaces[j], l.spaces[j]) && l.spaces[j].Domain().Kind == basis.Line {
			// Hermite functions that have followed the solution no longer hold its start.
			// Those that do must be more than that level ever had: moves add none, so it could be repeated exactly.
			h, before := spaces[j].(basis.Hermite), l.spaces[j].Size()
			h.Modes = max(h.Modes, before+max(2, before/8))
			l.spaces[j] = h
			continue
		}
		finer, ok := l.axes[j].Finer(l.spaces[j], profiles[j], max(target, l.target(fine.Own)))
		if !ok {
			next.Capped = math.Hypot(next.Capped, l.axes[j].Tail(l.spaces[j], profiles[j]))
		}
		finer = l.axes[j].Covering(finer, target, false)
		if l.spaces[j] = finer; spaces[j].Size() > finer.Size() && basis.Nested(finer, spaces[j]) && !next.Rough {
			l.spaces[j] = spaces[j]
		}
	}
	for _, at := range l.walls {
		l.spaces[at.site] = l.axes[at.site].Deepened(l.spaces[at.site], at.side)
	}
	return nil
}

// mayAmplify reports whether the next level should hold all of the data, since a resonance or an instability
// could lift a part below its accuracy. Only where that is dear and disturbances were seen not to grow, it need not.
func (l *Ladder) mayAmplify() bool {
	return !l.p.Timed || l.p.Dim() <= denseDim || l.Fine.Control.Growth.Rise > 1
}

// levelProfiles returns the profiles of a level on its finest spaces, over a sample of the slabs that they resolve.
func (l *Ladder) levelProfiles(ctx context.Context, level *Level) ([]linalg.Matrix, error) {
	d, err := galerkin.New(ctx, l.w, l.p, level.spaces(), galerkin.Options{Weights: l.weights(), Scales: l.scales()})
	if err != nil {
		return nil, err
	}
	var profiles []linalg.Matrix
	for _, fields := range level.States {
		var resolved []int
		for i, slab := range fields[0] {
			if _, inLayer := l.layerEnd(slab.Spaces[0].Domain().Lo); !inLayer {
				resolved = append(resolved, i)
			}
		}
		if resolved == nil {
			profiles = widest(profiles, l.profiles(d, l.lastValues(fields)))
			continue
		}
		last, stride := len(resolved)-1, (len(resolved)+sampledSlabs-1)/sampledSlabs
		for i := 0; i < last+stride; i += stride {
			var u []*tt.Train
			for _, field := range fields {
				slab := field[resolved[min(i, last)]]
				u = append(u, galerkin.Transfer(l.w, slab.Train, slab.Spaces, d.Spaces))
			}
			profiles = widest(profiles, l.profiles(d, u))
		}
	}
	for j := range profiles {
		linalg.Scale(1/max(linalg.Norm(profiles[j].Data), 1), profiles[j].Data)
	}
	return profiles, nil
}

// lastValues returns the fields at the end of their last slab.
func (l *Ladder) lastValues(fields []solution.Field) (u []*tt.Train) {
	for _, field := range fields {
		slab := field[len(field)-1]
		u = append(u, galerkin.At(l.w, slab.Train, slab.Spaces[0], slab.Spaces[0].Domain().Hi, 0))
	}
	return u
}

// profiles returns galerkin's profiles of all unknowns side by side, over the norm that the accuracy is relative to.
func (l *Ladder) profiles(d *galerkin.Discretisation, u []*tt.Train) (profiles []linalg.Matrix) {
	accuracy := l.accuracy()
	norm := d.Norm(u).Max(accuracy.Absolute.Times(1 / accuracy.Relative))
	if norm.Frac == 0 {
		norm.Frac = 1
	}
	for a, t := range u {
		profiles = widest(profiles, d.Profiles(t, norm.Times(d.Scales[a])))
	}
	return profiles
}

// widest puts two lists of profiles side by side. The first may be nil.
func widest(a, b []linalg.Matrix) []linalg.Matrix {
	for j, left := range a[min(1, len(a)):] {
		right := b[j+1]
		b[j+1] = left.Resized(left.Rows, left.Cols+right.Cols)
		for i := range right.Rows {
			copy(b[j+1].Row(i)[left.Cols:], right.Row(i))
		}
	}
	return b
}

// tails returns the profiles of some states, and what the space of each site misses of them.
func (l *Ladder) tails(d *discretised, states ...[]*tt.Train) (profiles []linalg.Matrix, tails []float64) {
	for _, u := range states {
		profiles = widest(profiles, l.profiles(d.Discretisation, u))
	}
	// A run of sites that are alike has the tail of its first.
	firsts, entries := []int{1}, len(profiles[1].Data)
	for j := 2; j < len(d.Spaces); j++ {
		if l.axes[j] != l.axes[j-1] || d.Spaces[j] != d.Spaces[j-1] || !alike(profiles[j], profiles[firsts[len(firsts)-1]]) {
			firsts, entries = append(firsts, j), entries+len(profiles[j].Data)
		}
	}
	tails, firsts = make([]float64, len(d.Spaces)), append(firsts, len(d.Spaces))
	l.w.OnThreads(len(firsts)-1, entries).Each(func(_ *linalg.Work, lo, hi int) {
		for i, j := range firsts[lo:hi] {
			copy(tails[j:], slices.Repeat([]float64{l.axes[j].Tail(d.Spaces[j], profiles[j])}, firsts[lo+i+1]-j))
		}
	})
	return profiles, tails
}

// alike reports whether two profiles have entries of the same sizes, to a per cent or to rounding, as the factors of a power do.
func alike(a, b linalg.Matrix) bool {
	return slices.EqualFunc(a.Data, b.Data, func(x, y float64) bool { return math.Abs(math.Abs(x)-math.Abs(y)) <= math.Abs(x)/100+tt.Noise })
}

// refine enlarges the spaces that do not resolve the unknowns of some states, and reports whether there were any.
// The tails of those that can grow no further count as the level's own error.
func (l *Ladder) refine(d *discretised, states ...[]*tt.Train) (refined bool) {
	profiles, tails := l.tails(d, states...)
	// Tails below the solve's own error mean nothing.
	target := l.target(max(l.Next.Resolution, l.Next.Own))
	spaces, unresolved := slices.Clone(d.Spaces), l.Next.Capped
	for j := 1; j < len(spaces) && linalg.Norm(tails) > tailSlack*target*math.Sqrt(float64(l.p.Dim())); j++ {
		finer, ok := l.axes[j].Refine(spaces[j], profiles[j], target)
		finer = l.axes[j].Covering(finer, target, l.state != nil && l.state.Time >= l.resolvedFrom())
		if l.Attempts < maxAttempts && finer.Key() != spaces[j].Key() {
			spaces[j], refined = finer, true
		} else if !ok || l.Attempts >= maxAttempts {
			unresolved = math.Hypot(unresolved, tails[j])
		}
	}
	if l.Next.Beyond {
		unresolved = 1
	}
	if refined {
		l.spaces = spaces
		l.Attempts++
	} else if unresolved > l.Next.Resolution {
		l.Next.fallsShort(unresolved, tooRough)
		if unresolved > hopeless && slices.ContainsFunc(l.axes[1:], (*adapt.Axis).Unconfined) {
			l.Next.fallsShort(1, notDecaying)
		}
	}
	return refined
}

// watchStart begins the next level again as one with a rough start, if the first moments have made an axis with
// ends or joints need far more functions than the data does. Data that disagrees with the equation on the boundary does that.
func (l *Ladder) watchStart(ctx context.Context) error {
	first, _ := l.FirstSpaces(l.target(l.Next.Resolution))
	// A refinement may double an axis, and the square of smooth data has twice its modes.
	far := 2
	if !l.p.Linear() {
		far *= 2
	}
	for j, s := range l.spaces[1:] {
		if _, pieces := s.(*basis.Piecewise); (pieces || s.Domain().Kind == basis.Interval) && s.Size() > max(smoothSize, far*first[j+1].Size()) {
			return l.restartRough(ctx)
		}
	}
	return nil
}

func (l *Ladder) restartRough(ctx context.Context) error {
	l.Next.Rough, l.Next.Beyond, l.Attempts = true, false, 0
	l.restart()
	return l.startSpaces(ctx)
}

// filter applies each axis's filter to a first state.
func (l *Ladder) filter(first galerkin.State) {
	for j := 1; j < len(l.axes); j++ {
		factors := l.axes[j].Filter(first.Spaces[j])
		if factors == nil {
			continue
		}
		diagonal := linalg.New(len(factors), len(factors))
		for k, factor := range factors {
			diagonal.Set(k, k, factor)
		}
		for _, values := range first.Values {
			values[0] = values[0].Mapped(l.w, j, diagonal)
		}
	}
}

// noteOverlooked counts as a level's own error what its spaces cannot see of the data.
func (l *Ladder) noteOverlooked(level *Level) {
	first, last := level.States[0][0][0].Spaces, level.spaces()
	for j := 1; j < len(l.axes); j++ {
		if share := max(l.axes[j].Overlooked(first[j], false), l.axes[j].Overlooked(last[j], true)); share > level.Resolution {
			level.fallsShort(share, outOfReach)
		}
		if share := l.axes[j].Unseen(); share > level.Resolution {
			level.fallsShort(share, tooRough)
		}
	}
}
