package refine

import (
	"errors"
	"slices"

	"tsmpi/solver/discrete"
)

const (
	// A probe may take this many operations and local solves. A ladder that has taken more makes none.
	probeFlops, probePauses = 2e9, 6000
	// probeStride is the step between a probe's levels, and deepest where they end.
	probeStride, deepest = 1e-4, 1e-13
)

var errProbeSpent = errors.New("the probe's budget is spent")

// Confirmed reports whether the ladder needs no probe, or has made it.
func (l *Ladder) Confirmed() bool {
	return l.probed || l.w.Flops > probeFlops || l.Fine != nil && l.Fine.Eps < 100*deepest
}

// probe looks for a part of the data that lies below the levels' accuracy, and
// that a resonance or an instability lifts above it once there are the modes to
// hold it. While that is cheap, it solves far more accurately than the tolerance
// asks. If the answer then moves, the ladder goes on from there; otherwise it
// stays as it was.
func (l *Ladder) probe() error {
	l.probed = true
	deep, pauses, until := *l, 0, l.w.Flops+probeFlops
	deep.pause = func() error {
		if pauses++; pauses > probePauses || l.w.Flops > until {
			return errProbeSpent
		}
		return l.pause()
	}
	for deep.Fine.Eps > max(100*deepest, l.floor()) && deep.Fine.Limit == None {
		err := deep.open(max(deep.Fine.Eps*probeStride, deepest, l.floor()))
		for complete := false; !complete && err == nil; {
			complete, err = deep.advance()
		}
		spent := errors.Is(err, errProbeSpent)
		if err != nil && !spent {
			return err
		}
		if l.contradictedBy(&deep) {
			deep.pause = l.pause
			*l = deep
			return nil
		}
		if spent {
			break
		}
	}
	return nil
}

// contradictedBy reports whether a probe, finished or not, has moved further from the fine level than that level's doubt.
func (l *Ladder) contradictedBy(deep *Ladder) bool {
	doubt := max(l.Gap.over(l.Fine.Norm), 3*l.Fine.Eps)
	if deep.Resting() {
		moved, own := deep.Gap.over(deep.Fine.Norm), deep.Fine.Own
		return moved > doubt && (moved > 10*own || own >= 1)
	}
	seen := slices.Clone(deep.next.Slabs)
	if guess := deep.try.guess; !guess.IsZero() {
		seen = append(seen, ChainSlab(deep.try.spaces, guess.Resized(discrete.Modes(deep.try.spaces))))
	}
	return distance(l.w, l.asSolution(l.Fine), &Level{Slabs: seen}).Peak.Over(l.Fine.Norm.Peak) > 2*doubt
}
