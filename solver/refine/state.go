package refine

import "tsmpi/solver/state"

// Transfer writes the ladder to a tape, or reads it from one.
func (l *Ladder) Transfer(t *state.Tape) {
	for _, v := range []**Level{&l.Coarse, &l.Fine, &l.next} {
		if !t.Present(*v != nil) {
			continue
		}
		if *v == nil {
			*v = &Level{}
		}
		(*v).transfer(t, l.p.Dim()+1)
		t.Require(len((*v).Slabs) > 0 || v == &l.next)
	}
	t.Require(l.Coarse == nil || l.Fine != nil)
	l.Gap.transfer(t)
	t.Int(&l.Steps, &l.idle, &l.status.Level, &l.status.Width)
	t.Float(&l.status.Loss)
	l.probed, l.thinLift = t.Present(l.probed), t.Present(l.thinLift)
	if l.next != nil {
		t.Spaces(&l.try.spaces, l.p.Dim()+1)
		t.Train(&l.try.guess, l.p.Dim()+1)
		t.Float(&l.try.eps, &l.try.handover, &l.try.loosest)
		t.Int(&l.try.failures)
		l.try.blind = t.Present(l.try.blind)
	}
}

func (v *Level) transfer(t *state.Tape, sites int) {
	t.Slabs(&v.Slabs, sites)
	t.Float(&v.Eps, &v.Own)
	state.List(t, &v.Growth, func(rate *float64) { t.Float(rate) })
	t.Require(len(v.Growth) <= len(v.Slabs))
	t.Int((*int)(&v.Limit))
	t.Require(v.Limit >= None && v.Limit <= Divergence)
	v.Norm.transfer(t)
}

func (e *Extent) transfer(t *state.Tape) {
	t.Float(&e.End.Frac, &e.Peak.Frac)
	t.Int(&e.End.Exp, &e.Peak.Exp)
}
