package sweep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// A preconditioner's forms hold the mean of a coefficient, and its pivots the values. Where a value is orders
// below the mean, each step of the back substitution multiplies by their ratio, and the sweeps diverge.

// slackShare is the factor by which a value may fall short of the mean. An operator near a Kronecker sum stays within it.
const slackShare = 4

// mostGrowth is the growth of a back substitution up to which it is left alone. Under a drift whose pivots merely cancel it is
// about ten, and damping would take away forms that the operator has. Under a contrast it is orders above this.
const mostGrowth = 1e3

// damp scales the forms down in each equation where the operator's coefficient falls shorter. Along a form's index the pivots
// are then that much smaller than its diagonal, and rise that much less. Either alone may only be a cancellation.
// So may both under a drift, which gives a form complex pairs. It then does nothing unless the substitution does grow.
//
// To take off a share s of the forms and divide by d is to divide the equation by s, take off all, and divide by d/s.
func (p *preconditioner) damp(op localOperator) {
	w, modes, cols := p.w, p.forms[1].order(), p.forms[2].order()
	left, site, right := p.forms[0].rise(), p.forms[1].rise(), p.forms[2].rise()
	if left.least+site.least+right.least == 0 {
		return
	}
	// Other processes may have the pivots of those two left indices.
	op.left = op.left.entries(w, left.from, left.to)
	ends, shares := op.diagonal(w, w.Undivided(2), true), w.Take(len(p.pivots))
	found := w.Take(1)
	p.rows.Sum(found, func(_ *linalg.Work, lo, hi int, found []float64) {
		for a := lo; a < hi; a++ {
			pivots, own := p.rows.Run(p.pivots, a, a+1), p.rows.Run(shares, a, a+1)
			for i := range modes {
				share := right.limit(1, pivots[i*cols+right.from], pivots[i*cols+right.to])
				for b := range cols {
					k := i*cols + b
					own[k] = left.limit(site.limit(share, pivots[site.from*cols+b], pivots[site.to*cols+b]), ends[k], ends[len(own)+k])
				}
			}
			if slices.ContainsFunc(own, func(share float64) bool { return share < 1 }) {
				found[0] = 1
			}
		}
	})
	drift := slices.ContainsFunc(p.forms[:], func(f *form) bool { return f.blocks() < f.order() })
	if found[0] > 0 && !(drift && p.growth() <= mostGrowth) {
		p.shares = shares
		p.rows.Each(func(_ *linalg.Work, lo, hi int) {
			simd.Divide(p.rows.Run(p.pivots, lo, hi), p.rows.Run(shares, lo, hi))
		})
	}
}

// growth returns the root mean square of the solution for the pivots as the right side. Without the forms it would be 1.
func (p *preconditioner) growth() float64 {
	defer p.w.Release(p.w.Mark())
	probe := tt.TempCore(p.w, p.forms[0].order(), p.forms[1].order(), p.forms[2].order())
	p.rows.Copy(probe.Data, p.pivots)
	p.solve(probe)
	return p.rows.Norm(probe.Data) / math.Sqrt(float64(len(probe.Data)))
}

// rise has the indices of a form's least and greatest diagonal entry. The form is damped
// where the pivots there differ by less than least, and both are below size.
type rise struct {
	from, to    int
	least, size float64
}

// rise returns a least of zero for a form that is diagonal, or is ruled by the frequencies of its complex pairs.
func (f *form) rise() rise {
	if f.t.Rows == 0 {
		return rise{}
	}
	diagonal := f.t.Diagonal()
	from, to := floats.MinIdx(diagonal), floats.MaxIdx(diagonal)
	lo, hi := diagonal[from]/slackShare, diagonal[to]/slackShare
	return rise{from, to, max(hi-lo-max(f.frequency(from), f.frequency(to)), 0), max(hi, -lo)}
}

// limit returns a share, or what the pivots at the two indices allow if that is less.
func (r rise) limit(share, from, to float64) float64 {
	if difference := math.Abs(to - from); difference < share*r.least {
		return min(share, max(difference/r.least, math.Abs(from)/r.size, math.Abs(to)/r.size, roundoff))
	}
	return share
}

// entries returns, as scratch, the diagonal of the environment on some functions of the basis.
func (e *environment) entries(w *linalg.Work, functions ...int) *environment {
	n := len(functions)
	own := &environment{all: w.Temp(n*len(e.structures), n), structures: e.structures, exp: e.exp}
	clear(own.all.Data)
	for index := range e.structures {
		for k, i := range functions {
			own.matrix(index).Set(k, k, e.matrix(index).At(i, i))
		}
	}
	return own
}
