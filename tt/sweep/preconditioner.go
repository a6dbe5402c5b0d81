package sweep

import (
	"cmp"
	"math"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// resonanceGap is the size, beside the equation's scale, below which a pivot is only rounding error.
const resonanceGap = 1e-13

// preconditioner inverts the upper triangle of a local operator, roughly. The
// pivots are the operator's own diagonal, which makes it exact for a product of
// symmetric matrices too. Above them stands the Kronecker sum of three forms.
type preconditioner struct {
	w      *linalg.Work
	pivots []float64
	forms  [3]*form
	// shares, unless it is nil, has the factor of the forms in each equation. See damp.
	shares []float64
	// rows divides the left index of the pivots, and of the cores that it is given.
	rows linalg.Division
	// resonant is set if a pivot was zero to rounding. The equation's scale then took its place.
	resonant bool
}

// newPreconditioner returns the preconditioner between two frames, as yet without pivots.
func (s *sweeper) newPreconditioner(left *frame, j int, right *frame) preconditioner {
	return preconditioner{w: s.w, forms: [3]*form{&left.form, &s.ahead.bases[j].form, &right.form}, rows: s.rowsOf(left, j)}
}

// setPivots takes over pivots, the diagonal of the local operator. Its terms are of the given scale.
func (p *preconditioner) setPivots(pivots []float64, scale float64) {
	w := p.w
	defer w.Release(w.Mark())
	modes, cols, gap, found := p.forms[1].order(), p.forms[2].order(), resonanceGap*scale, w.Take(1)
	p.rows.Sum(found, func(_ *linalg.Work, lo, hi int, found []float64) {
		for i := lo * modes * cols; i < hi*modes*cols; i++ {
			if math.Abs(pivots[i]) > gap {
				continue
			}
			a, b, c := p.forms[0].frequency(i/cols/modes), p.forms[1].frequency(i/cols%modes), p.forms[2].frequency(i%cols)
			if min(math.Abs(a+b-c), math.Abs(a-b+c), math.Abs(b+c-a)) <= gap {
				pivots[i], found[0] = cmp.Or(scale, 1), 1
			}
		}
	})
	p.pivots, p.resonant = pivots, found[0] > 0
}

// solve replaces c by the inverse applied to it.
func (p *preconditioner) solve(c tt.Core) {
	if p.shares != nil {
		p.rows.Each(func(_ *linalg.Work, lo, hi int) { simd.Divide(c.Band(lo, hi).Data, p.rows.Run(p.shares, lo, hi)) })
	}
	left, site := p.forms[0], p.forms[1]
	if left.t.Rows > 0 {
		p.pipeline(c)
		return
	}
	p.rows.Each(func(w *linalg.Work, lo, hi int) {
		if site.t.Rows+p.forms[2].t.Rows > 0 {
			p.substitute(w, c, tile{span{lo, hi}, span{0, site.blocks()}})
			return
		}
		simd.Divide(c.Band(lo, hi).Data, p.rows.Run(p.pivots, lo, hi))
		w.Flops += float64((hi - lo) * c.Modes * c.Right)
	})
}

// waveRows is the cost of starting a wave, in rows.
const waveRows = 4

// pipeline is solve where each left index waits for the later ones. The modes are cut into k stages, so that p parts
// take k+p-1 steps. A step costs a part n/k + waveRows rows for each left index, and the product is least for k² = (p-1) n/waveRows.
func (p *preconditioner) pipeline(c tt.Core) {
	left, site := p.forms[0], p.forms[1]
	count := min(int(math.Sqrt(float64((p.rows.Parts()-1)*c.Modes/waveRows)))+1, site.blocks())
	edge := func(stage int) int { return stage * site.blocks() / count }
	stages := make([]int, count+1)
	for s := range stages {
		stages[s] = site.starts[edge(s)] * c.Right
	}
	paired := func(i int) bool { return left.starts[left.block(i)] < i }
	p.rows.Pipeline(c.Wide(), stages, paired, func(w *linalg.Work, s, lo, hi int) {
		p.substitute(w, c, tile{span{left.block(lo), left.block(hi)}, span{edge(s), edge(s + 1)}})
	})
}
