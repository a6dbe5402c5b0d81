package refine

import (
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
	"tsmpi/solver/alternate"
	"tsmpi/solver/discrete"
	"tsmpi/solver/solution"
)

const (
	// shortestSlab is, as a share of the time span, where splitting stops.
	shortestSlab = 1e-9
	// hastySlab is the share above which a slab that is hard to solve is split at once.
	hastySlab = 1.0 / 128
	// lostSlab is, as a share of the time so far, how short a slab that cannot be solved must be to mark a blow-up.
	lostSlab = 3e-4
	maxSlabs = 4000
	// steepestDecay is how far the norm may fall within a slab. Errors scale with
	// a slab's largest norm, and the tolerance with the norm at the end.
	steepestDecay = 1e-3
	// steepestHandover is the same for a slab that others follow. Stiff rounding
	// errors shrink only about so much in a slab, and must not outlast the solution.
	steepestHandover = 0.03
)

// attempt is the next solve: a slab's spaces, and a guess on the same span.
type attempt struct {
	spaces []basis.Space
	// guess is zero if there is none.
	guess *train.Train
	// eps is the relative accuracy that the slab needs, and handover that of its initial state.
	eps, handover float64
	// loosest is an accuracy that the slab's modes cannot beat, and that the solve need not.
	loosest float64
	// failures counts the solves of this slab that went nowhere.
	failures int
}

// ChainSlab returns a slab that is all in chain form.
func ChainSlab(spaces []basis.Space, u *train.Train) solution.Slab {
	return solution.Slab{Spaces: spaces, Chain: u, Components: cpfactor.Zero(u.Modes())}
}

// within returns a slab's polynomial in time on a part of its span.
func within(w *linalg.Work, slab solution.Slab, lo, hi float64) solution.Slab {
	spaces := slices.Clone(slab.Spaces)
	if spaces[0].Lo == lo && spaces[0].Hi == hi {
		return slab
	}
	spaces[0].Lo, spaces[0].Hi = lo, hi
	grid, change := spaces[0].Grid(1), linalg.New(spaces[0].Modes, spaces[0].Modes)
	grid.Analyze(change, slab.Spaces[0].Table(grid.Points, 0))
	return ChainSlab(spaces, slab.Chain.Mapped(w, 0, change))
}

// scale returns the norm against which errors on a slab count: its root mean
// square in time, or its norm at the end if that is smaller.
func (l *Ladder) scale(u *train.Train, time basis.Space) cpfactor.Scaled {
	rms := train.Norm(l.w, u)
	if l.p.Timed {
		rms = rms.Times(min(1, max(normsAt(l.w, u, time, []float64{time.Hi})[0].Over(rms), steepestDecay/10)))
	}
	return rms.Max(l.negligible())
}

// negligible returns the norm below which the absolute tolerance takes over from the relative one.
func (l *Ladder) negligible() cpfactor.Scaled {
	return cpfactor.NewScaled(l.p.Settings.AbsoluteTolerance/max(l.p.Settings.Tolerance, 1e-6), 0)
}

// Scale returns the norm against which errors on a slab in chain form count.
func (l *Ladder) Scale(slab solution.Slab) cpfactor.Scaled {
	return l.scale(slab.Chain, slab.Spaces[0])
}

// begin plans the slab that starts at lo and is at most about length long. It
// keeps the joints of the level before, and starts from that level's solution.
func (l *Ladder) begin(lo, length float64) (attempt, error) {
	w, hi := l.w, l.p.Axes[0].Hi
	if l.Fine != nil {
		hi = covering(l.Fine.Slabs, lo).Spaces[0].Hi
	}
	if pieces := math.Ceil((hi-lo)/length - 1e-6); pieces > 1 {
		hi = lo + (hi-lo)/pieces
	}
	spaces := discrete.Spaces(l.p, make([]int, len(l.p.Axes)))
	spaces[0].Lo, spaces[0].Hi = lo, hi
	eps, handover := l.accuracyAt(hi), l.accuracyAt(lo)
	modes, err := l.least(spaces, min(eps, handover))
	if err != nil {
		return attempt{}, err
	}
	a, more := attempt{spaces: spaces, guess: train.Zero(modes), eps: eps, handover: handover}, modes
	switch {
	case l.Fine != nil:
		slab := within(w, covering(l.Fine.Slabs, lo), lo, hi)
		spectrum := l.Spectrum(slab)
		a.guess, more = slab.Chain, l.finer(spectrum, slab.Spaces, eps)
		a.loosest = l.unresolved(spectrum, slab.Spaces, l.Fine.Eps) / 100
	case len(l.next.Slabs) > 0:
		last := l.next.Slabs[len(l.next.Slabs)-1]
		spectrum := newSpectrum(w, last.Chain.Mapped(w, 0, last.Spaces[0].Table([]float64{lo}, 0)), l.Scale(last))
		more = make([]int, len(modes))
		for j := range more {
			more[j] = min(size(spectrum.Needed(j, l.share(j, eps))*4/3), last.Spaces[j].Modes)
		}
		more[0] = l.timeModes(last)
	}
	for j := range spaces {
		spaces[j].Modes = max(modes[j], more[j])
	}
	return a, nil
}

// timeModes returns the modes in time that would have done for a slab of the level being built.
func (l *Ladder) timeModes(slab solution.Slab) int {
	needed := l.Spectrum(slab).Needed(0, l.share(0, l.next.Eps))
	return min(size(needed*3/2), slab.Spaces[0].Modes)
}

// unresolved returns the norm of the tails that exceed their share of eps on axes that can grow no further.
func (l *Ladder) unresolved(s Spectrum, spaces []basis.Space, eps float64) (sum float64) {
	for j, space := range spaces[1:] {
		if tail := l.tail(s, j+1, space); space.Modes >= l.limit(j+1) && tail > l.share(j+1, eps) {
			sum = math.Hypot(sum, tail)
		}
	}
	return sum
}

// outcome is a solved slab, with its errors as multiples of its scale.
type outcome struct {
	solution.Slab
	result   alternate.Result
	spectrum Spectrum
	err      float64
	growth   float64
	// misjudged is set if the solve took the solution to be larger than it is.
	misjudged bool
}

func (l *Ladder) solve(a attempt) (outcome, error) {
	w, eps := l.w, max(a.eps, a.loosest)
	if a.spaces[0].Hi < l.p.Axes[0].Hi {
		// Its errors must stay below what the next slab cleans away, or they pass for solution there.
		eps /= 3
	}
	s, err := l.newSystem(a)
	if err != nil {
		return outcome{}, err
	}
	accuracy := train.Accuracy{Relative: eps, Width: max(128, l.p.Settings.MaxRank/8)}
	known, unknown := s.Lift, l.zeroUnknown(s)
	if !a.guess.IsZero() {
		known, accuracy.Relative = a.guess, eps*steepestDecay/100
	}
	assumed := l.scale(known, a.spaces[0].With(known.Cores[0].Modes))
	if a.guess.IsZero() && l.p.Timed {
		assumed = assumed.Times(steepestHandover)
	}
	accuracy.Relative, accuracy.Absolute = max(accuracy.Relative, l.floor()), assumed.Times(eps)
	if !a.guess.IsZero() {
		unknown = train.Accuracy{Absolute: assumed.Times(eps / 10)}.Round(w, s.Unknown(w, a.guess))
	}
	var o outcome
	s.opts.Hasty, s.brief = l.splittable(a, hastySlab), l.splittable(a, shortestSlab) && len(l.p.Axes[0].Conditions) > 0
	if o.result, err = s.solve(unknown, accuracy); err != nil {
		return o, err
	}
	o.Slab, o.growth = ChainSlab(a.spaces, s.Whole(w, o.result.X)), s.rate
	scale := l.Scale(o.Slab)
	o.spectrum, o.err = l.Spectrum(o.Slab), min(o.result.Error.Over(scale), 1)
	o.misjudged = scale.Over(assumed) < 0.3 && !o.Chain.IsZero()
	return o, nil
}

func (l *Ladder) zeroUnknown(s *system) *train.Train {
	modes := make([]int, len(s.Axes))
	for j, a := range s.Axes {
		modes[j] = a.Trial.Cols
	}
	return train.Zero(modes)
}

// splittable reports whether the slab is longer than the given share of the time span.
func (l *Ladder) splittable(a attempt, share float64) bool {
	return l.p.Timed && a.spaces[0].Hi-a.spaces[0].Lo > share*l.p.Axes[0].Hi && len(l.next.Slabs) < maxSlabs
}

// collapses reports whether the norm falls too steeply, and stays down.
func (l *Ladder) collapses(slab solution.Slab) bool {
	time := slab.Spaces[0]
	norms := normsAt(l.w, slab.Chain, time, append(samples(time), time.Lo+0.9*(time.Hi-time.Lo)))
	peak, late := Extent{}.followedBy(norms).Peak, Extent{}.followedBy(norms[len(norms)-2:]).Peak
	steepest := steepestDecay
	if time.Hi < l.p.Axes[0].Hi {
		steepest = steepestHandover
	}
	return peak.Frac != 0 && late.Max(l.negligible()).Over(peak) < steepest
}

// revise returns a better attempt at the slab, and whether there is need and room for one.
func (l *Ladder) revise(a attempt, o outcome) (attempt, bool, error) {
	eps, time := max(a.eps, a.loosest), a.spaces[0]
	stuck := o.result.Outcome == alternate.Abandoned || o.result.Outcome != alternate.Converged && o.err > max(10*eps, 10*l.next.Eps, roundingLevel)
	lost := stuck && o.err > 0.01
	next, grown := a, false
	next.spaces, next.guess, next.loosest = slices.Clone(a.spaces), o.Chain, l.unresolved(o.spectrum, a.spaces, eps)/100
	for j, space := range a.spaces {
		// Tails below the solve's own error mean nothing.
		if n := min(l.wanted(o.spectrum, j, space, max(eps, o.err/10)), l.limit(j)); n > space.Modes {
			next.spaces[j].Modes, grown = n, true
		}
	}
	crowded := time.Modes >= l.limit(0) && l.tail(o.spectrum, 0, time) > l.share(0, max(eps, o.err, 30*next.loosest))
	if stuck && l.splittable(a, hastySlab) ||
		l.splittable(a, shortestSlab) && (lost && time.Hi-time.Lo > lostSlab*time.Lo || !lost && (crowded || l.collapses(o.Slab))) {
		length := (time.Hi - time.Lo) / 2
		if crowded && time.Lo == 0 && time.Hi <= l.p.Axes[0].Hi/4 {
			// An initial layer looks the same at every scale, so halving gains little.
			length /= 4
		}
		shorter, err := l.begin(time.Lo, length)
		if stuck {
			shorter.guess = train.Zero(discrete.Modes(shorter.spaces))
		}
		if l.Fine == nil && !stuck && err == nil {
			for j := 1; j < len(a.spaces); j++ {
				shorter.spaces[j] = a.spaces[j]
			}
			shorter.spaces[0].Modes = max(shorter.spaces[0].Modes, size(time.Modes*2/3))
		}
		return shorter, true, err
	}
	if stuck {
		next.failures++
	}
	if lost {
		next.guess = a.guess
	}
	return next, next.failures <= 2 && (!lost || !l.p.Timed) && (grown || o.misjudged && !stuck), nil
}

// accept adds a solved slab to the level being built.
func (l *Ladder) accept(a attempt, o outcome) {
	v, eps := l.next, max(l.next.Eps, a.loosest)
	tail := l.unresolved(o.spectrum, a.spaces, v.Eps)
	if inTime := l.tail(o.spectrum, 0, a.spaces[0]); inTime > l.share(0, max(eps, o.err)) {
		tail = math.Hypot(tail, inTime)
	}
	own, limit := o.err+tail, None
	switch {
	case o.result.Outcome == alternate.TooWide && o.err > tail:
		limit = Rank
	case o.result.Outcome == alternate.Stalled && o.err > max(3*eps, tail, roundingLevel):
		limit = Divergence
	case o.result.Outcome == alternate.Stalled && o.err > max(3*eps, tail):
		limit = Rounding
	case tail > 0:
		limit = Modes
	}
	if limit != None && (v.Limit == None || own > v.Own) {
		v.Limit = limit
	}
	v.Own, v.Slabs, v.Growth = max(v.Own, own), append(v.Slabs, o.Slab), append(v.Growth, o.growth)
}
