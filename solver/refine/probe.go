package refine

import (
	"errors"
	"math"
)

const (
	// A probe may take this many operations and a share of those so far, and this many local solves.
	probeFlops, probeShare = 1e9, 0.25
	probePauses            = 6000
	// probeStride is the step between a probe's levels, and deepest where they end.
	probeStride, deepest = 1e-4, 1e-13
)

var errProbeSpent = errors.New("the probe's budget is spent")

// Confirmed reports whether the ladder needs no probe, or has made it.
func (l *Ladder) Confirmed() bool {
	return l.probed || len(l.p.Axes[0].Conditions) == 0 || l.Fine != nil && l.Fine.Eps < 100*deepest
}

// probe looks for a disturbance that starts below the levels' accuracy and grows
// past it, in a way that the rates of growth missed. While that is cheap, it
// solves far more accurately than the tolerance asks. If the answer then moves,
// the ladder goes on from there; otherwise it stays as it was.
func (l *Ladder) probe() error {
	l.probed = true
	deep, pauses, until := *l, 0, l.w.Flops*(1+probeShare)+probeFlops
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
		if errors.Is(err, errProbeSpent) {
			return nil
		} else if err != nil {
			return err
		}
		moved, own := deep.Gap.over(deep.Fine.Norm), deep.Fine.Own
		if moved > math.Max(l.Gap.over(l.Fine.Norm), 3*l.Fine.Eps) && (moved > 10*own || own >= 1) {
			deep.pause = l.pause
			*l = deep
			return nil
		}
	}
	return nil
}
