package sweep

import (
	"math"

	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Back substitution with a Kronecker sum of three real Schur forms.
//
// A row is the entries of a core with one left index and one mode. It waits for
// the rows with a later left index or a later mode, so all rows on an
// antidiagonal of diagonal blocks are solved together, as a wave: their updates
// are products along rows, and the substitution along the right index runs on
// the transposed wave, a vector of rows at a time.
// The waves cross one tile of left indices and modes at a time, and a team passes tiles along a pipeline.
//
// A block [a b; c a] with eigenvalues a ± iω acts on the complex number
// x0 + i(b/ω)x1 as a - iω does. So the two or four rows that such blocks couple
// make one or two complex rows, and only the divisions are complex.

// imaginaryLane marks, in a list of frequencies, the imaginary part of a complex row.
const imaginaryLane = math.MaxFloat64

// frequency returns ω for the block that holds index i, or 0 for a real eigenvalue.
func (f *form) frequency(i int) float64 {
	omega, _ := f.pair(f.block(i))
	return omega
}

// pair returns ω and b/ω for a diagonal block, or zeros if it is 1 by 1.
func (f *form) pair(block int) (omega, ratio float64) {
	i := f.starts[block]
	if f.starts[block+1] == i+1 {
		return 0, 0
	}
	b, c := f.t.At(i, i+1), f.t.At(i+1, i)
	omega = math.Sqrt(-b * c)
	return omega, b / omega
}

// group is the rows of one block of the left form and one of the site's form.
type group struct {
	// rows has one, two or four row numbers; weights turn them into the parts of complex rows.
	rows    [4]int
	weights [4]float64
	count   int
	// omegas has the frequency of each complex row.
	omegas [2]float64
}

func (p *preconditioner) group(left, site, modes int) group {
	first := p.forms[0].starts[left]*modes + p.forms[1].starts[site]
	leftOmega, leftRatio := p.forms[0].pair(left)
	siteOmega, siteRatio := p.forms[1].pair(site)
	switch {
	case leftOmega == 0 && siteOmega == 0:
		return group{rows: [4]int{first}, weights: [4]float64{1}, count: 1}
	case siteOmega == 0:
		return group{[4]int{first, first + modes}, [4]float64{1, leftRatio}, 2, [2]float64{leftOmega}}
	case leftOmega == 0:
		return group{[4]int{first, first + 1}, [4]float64{1, siteRatio}, 2, [2]float64{siteOmega}}
	}
	return group{
		[4]int{first, first + modes, first + modes + 1, first + 1}, [4]float64{1, leftRatio, leftRatio * siteRatio, siteRatio},
		4, [2]float64{leftOmega + siteOmega, leftOmega - siteOmega},
	}
}

// span is the numbers from lo up to hi.
type span struct{ lo, hi int }

func (s span) size() int { return s.hi - s.lo }

func (s span) halves() (first, second span) {
	middle := (s.lo + s.hi) / 2
	return span{s.lo, middle}, span{middle, s.hi}
}

// tile is the rows of some blocks of the left form and some of the site's form.
type tile struct{ lefts, sites span }

// indices returns those of some blocks.
func (f *form) indices(blocks span) span { return span{f.starts[blocks.lo], f.starts[blocks.hi]} }

// tileBlocks is the side above which a tile is halved. More of the updates are then matrix products, but the waves get shorter.
const tileBlocks = 24

// substitute solves for a tile of c. The rows outside it for which it waits are solved.
func (p *preconditioner) substitute(w *linalg.Work, c tt.Core, t tile) {
	left, site := p.forms[0], p.forms[1]
	later, earlier := t, t
	switch {
	case left.t.Rows > 0 && t.lefts.size() > tileBlocks:
		earlier.lefts, later.lefts = t.lefts.halves()
	case site.t.Rows > 0 && t.sites.size() > tileBlocks:
		earlier.sites, later.sites = t.sites.halves()
	default:
		p.update(c, t, tile{span{0, left.blocks()}, span{0, site.blocks()}})
		p.waves(w, c, t)
		return
	}
	p.substitute(w, c, later)
	p.substitute(w, c, earlier)
}

// waves is substitute for a tile off which the rows outside it have been taken.
func (p *preconditioner) waves(w *linalg.Work, c tt.Core, t tile) {
	left, site := p.forms[0], p.forms[1]
	leftWaits, siteWaits := left.t.Rows > 0, site.t.Rows > 0
	switch {
	case leftWaits && siteWaits:
		for sum := t.lefts.hi + t.sites.hi - 2; sum >= t.lefts.lo+t.sites.lo; sum-- {
			first := max(t.lefts.lo, sum-t.sites.hi+1)
			p.wave(w, c, t, min(t.lefts.hi-1, sum-t.sites.lo)-first+1, func(i int) (int, int) { return first + i, sum - first - i })
		}
	case siteWaits || !leftWaits && t.lefts.size() > t.sites.size():
		for k := t.sites.hi - 1; k >= t.sites.lo; k-- {
			p.wave(w, c, t, t.lefts.size(), func(i int) (int, int) { return t.lefts.lo + i, k })
		}
	default:
		for k := t.lefts.hi - 1; k >= t.lefts.lo; k-- {
			p.wave(w, c, t, t.sites.size(), func(i int) (int, int) { return k, t.sites.lo + i })
		}
	}
	rows, modes := left.indices(t.lefts), site.indices(t.sites)
	w.Flops += float64(rows.size() * modes.size() * c.Right * (4 + left.cost(rows) + site.cost(modes) + p.forms[2].t.Rows))
}

// cost returns the mean operations of a substitution, for each entry with one of some indices.
func (f *form) cost(indices span) int { return max(2*f.t.Rows-indices.lo-indices.hi, 0) }

// wave solves for n groups of rows of a tile, which wait only for rows that are solved.
func (p *preconditioner) wave(w *linalg.Work, c tt.Core, t tile, n int, blocks func(i int) (left, site int)) {
	defer w.Release(w.Mark())
	cols, rows := c.Right, c.Tall()
	// Each lane is a row of the wave. A complex row takes two, and has its frequency in the first.
	lanes, pivots, omegas, used := w.Temp(4*n, cols), w.Temp(4*n, cols), w.Zeros(4*n), 0
	for i := range n {
		left, site := blocks(i)
		p.update(c, tile{span{left, left + 1}, span{site, site + 1}}, t)
		g := p.group(left, site, c.Modes)
		for k, row := range g.rows[:g.count] {
			copy(lanes.Row(used+k), rows.Row(row))
			copy(pivots.Row(used+k), p.pivots[g.rows[0]*cols:])
			if k > 0 {
				linalg.Scale(g.weights[k], lanes.Row(used+k))
			}
		}
		if g.count > 1 {
			omegas[used], omegas[used+1] = g.omegas[0], imaginaryLane
		}
		if g.count == 4 {
			mix(lanes.Band(used, used+4), 1)
			omegas[used+2], omegas[used+3] = g.omegas[1], imaginaryLane
		}
		used += g.count
	}
	turned, turnedPivots := w.Temp(cols, used), w.Temp(cols, used)
	turned.SetTranspose(lanes)
	turnedPivots.SetTranspose(pivots)
	p.forms[2].substitute(turned, turnedPivots, omegas[:used], used > n)
	lanes.Band(0, used).SetTranspose(turned)
	used = 0
	for i := range n {
		left, site := blocks(i)
		g := p.group(left, site, c.Modes)
		if g.count == 4 {
			mix(lanes.Band(used, used+4), -1)
		}
		for k, row := range g.rows[:g.count] {
			if k > 0 {
				linalg.Scale(1/g.weights[k], lanes.Row(used+k))
			}
			copy(rows.Row(row), lanes.Row(used+k))
		}
		used += g.count
	}
}

// mix turns the rows (x00, x10, x11, x01) into (x00-x11, x10+x01, x00+x11, x10-x01)/sqrt(2), or back if sign is -1.
func mix(rows linalg.Matrix, sign float64) {
	const half = math.Sqrt2 / 2
	if sign < 0 {
		linalg.Scale(-1, rows.Row(3))
	}
	simd.Rot(rows.Row(0), rows.Row(2), half, -sign*half)
	simd.Rot(rows.Row(1), rows.Row(3), half, sign*half)
	if sign > 0 {
		linalg.Scale(-1, rows.Row(3))
	}
}

// update takes off the rows of a tile the later ones, which are solved, of a tile around it.
func (p *preconditioner) update(c tt.Core, t, around tile) {
	l, s, cols, stride := p.forms[0], p.forms[1], c.Right, c.Modes*c.Right
	rows, modes := l.indices(t.lefts), s.indices(t.sites)
	top, bottom, lo, hi := rows.lo, rows.hi, modes.lo, modes.hi
	if n, later := l.t.Rows, l.starts[around.lefts.hi]-bottom; n > 0 && later > 0 {
		simd.Gemm(false, false, bottom-top, (hi-lo)*cols, later, -1, l.t.Data[top*n+bottom:], n, c.Data[bottom*stride+lo*cols:], stride, 1, c.Data[top*stride+lo*cols:], stride)
	}
	for i, n, later := top, s.t.Rows, s.starts[around.sites.hi]-hi; i < bottom && n > 0 && later > 0; i++ {
		simd.Gemm(false, false, hi-lo, cols, later, -1, s.t.Data[lo*n+hi:], n, c.Data[i*stride+hi*cols:], cols, 1, c.Data[i*stride+lo*cols:], cols)
	}
}

// substitute solves, for each column of x, with the form whose diagonal is that
// column of pivots. If paired is set, a column followed by one marked in omegas
// is the real part of a complex one, whose pivots lose i times its omega.
func (f *form) substitute(x, pivots linalg.Matrix, omegas []float64, paired bool) {
	n, lanes := x.Rows, x.Cols
	for block := len(f.starts) - 2; block >= 0; block-- {
		lo, hi := f.starts[block], f.starts[block+1]
		if hi < f.t.Rows {
			simd.Gemm(false, false, hi-lo, lanes, n-hi, -1, f.t.Data[lo*n+hi:], n, x.Data[hi*lanes:], lanes, 1, x.Data[lo*lanes:], lanes)
		}
		u, v, diagonal := x.Row(lo), x.Row(hi-1), pivots.Row(lo)
		if hi-lo == 1 && !paired {
			simd.Divide(u, diagonal)
			continue
		}
		b, c := 0.0, 0.0
		if hi-lo == 2 {
			b, c = f.t.At(lo, lo+1), f.t.At(lo+1, lo)
		}
		for i := 0; i < lanes; i++ {
			a := diagonal[i]
			switch isComplex := i+1 < lanes && omegas[i+1] == imaginaryLane; {
			case !isComplex && hi-lo == 1:
				u[i] /= a
			case !isComplex:
				scale := 1 / (a*a - b*c)
				u[i], v[i] = scale*(a*u[i]-b*v[i]), scale*(a*v[i]-c*u[i])
			case hi-lo == 1:
				omega := omegas[i]
				scale := 1 / (a*a + omega*omega)
				u[i], u[i+1] = scale*(a*u[i]-omega*u[i+1]), scale*(a*u[i+1]+omega*u[i])
				i++
			default:
				pivot, y, z := complex(a, -omegas[i]), complex(u[i], u[i+1]), complex(v[i], v[i+1])
				det := pivot*pivot - complex(b*c, 0)
				scale := 1 / (real(det)*real(det) + imag(det)*imag(det))
				inverse := complex(real(det)*scale, -imag(det)*scale)
				y, z = inverse*(pivot*y-complex(b*v[i], b*v[i+1])), inverse*(pivot*z-complex(c*u[i], c*u[i+1]))
				u[i], u[i+1], v[i], v[i+1] = real(y), imag(y), real(z), imag(z)
				i++
			}
		}
	}
}
