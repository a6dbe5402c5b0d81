package sweep

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// firstStiffness is a first guess at the energy of what truncation drops, in gaps. Sweeps that stall raise it.
	firstStiffness = 4
	// mostStiffening bounds the factor by which one sweep does.
	mostStiffening = 30
	// guardShare is the error that the guard may have, as a share of its distance from the last wanted value.
	guardShare = 0.03
	// guardSlack is how many times that the guard may still move when the sweeps end.
	guardSlack = 10
	// mostExpansions bounds the blocks of corrections in one local solve. The next sweep goes on from there.
	mostExpansions = 8
	// localReduction is the factor on the corrections that ends a local solve, since the other cores are no better yet.
	localReduction = 0.1
	// noiseOfValue is the relative rounding error of an eigenvalue.
	noiseOfValue = 16 * tt.Noise
)

// errNoValues ends a sweep at a local problem that has no finite eigenvalue.
var errNoValues = errors.New("no finite eigenvalue")

// eigenSolver is the local solver of op(x) = λ mass(x): Davidson's method (1975) on a block. The centres are an
// orthonormal basis of the invariant subspace, each times a weight that makes truncation keep the accuracy it needs.
type eigenSolver struct {
	*sweeper
	EigenOptions
	similarity similarity
	// plain is set if the mass is the identity, and symmetric while no local problem has been otherwise.
	plain, symmetric bool
	// values are those of ritz, which is the operator on the basis: op(x_i) = Σ_k ritz[k, i] mass(x_k).
	values  []complex128
	ritz    linalg.Matrix
	weights []float64
	// changes has how far the local solves of this sweep have moved each value, and errors the estimates after the last.
	changes, errors []float64
	// lost is how far the truncations of this sweep have raised the wanted values, in all.
	lost float64
	// gap is the scale of the distances between the least eigenvalues. An error δ in a vector that is
	// due to truncation moves its value by stiffness*gap times δ² if the problem is symmetric, and times δ if not.
	gap, stiffness       float64
	leastGap, largestGap float64
}

// allowed returns the error that value i may have. That of a value near zero is measured by the gap.
func (s *eigenSolver) allowed(i int) float64 {
	v := s.values[i]
	allowed := max(s.Tolerance*max(cmplx.Abs(v), s.gap), s.Absolute, noiseOfValue*(cmplx.Abs(v)+s.gap))
	if i >= s.Count {
		allowed = max(allowed, guardShare*(real(v)-real(s.values[s.Count-1])))
	}
	return allowed
}

// vectorAccuracy returns the error that vector i may have.
func (s *eigenSolver) vectorAccuracy(i int) float64 {
	accuracy := s.allowed(i) / (s.stiffness * s.gap)
	if s.symmetric {
		accuracy = math.Sqrt(accuracy)
	}
	if i < s.Count {
		accuracy = min(accuracy, s.Accuracy)
	}
	return min(max(accuracy, tt.Noise), guardShare)
}

// localPencil is both operators between two frames, with their diagonals.
type localPencil struct {
	s           *eigenSolver
	left, right *frame
	j           int
	operators   [2]localOperator
	// diagonals are whole on every process.
	diagonals [2][]float64
}

func (s *eigenSolver) localPencil(left *frame, j int, right *frame) *localPencil {
	p := &localPencil{s: s, left: left, right: right, j: j}
	for i := range p.operators {
		p.operators[i] = s.localOperator(i, left, j, right)
		p.diagonals[i] = p.operators[i].diagonal(s.w, s.w.OnThreads(left.rank(), left.rank()*p.operators[i].modes*right.rank()), true)
	}
	return p
}

// core views a vector as a core between the frames.
func (p *localPencil) core(x []float64) tt.Core {
	return tt.Core{Left: p.left.rank(), Modes: p.operators[0].modes, Right: p.right.rank(), Data: x}
}

// precondition applies, roughly, the inverse of |op - value*mass|. No pivot is less than half the
// gap: an exact inverse would only give the vector back, and a positive one always leads downwards.
func (p *localPencil) precondition(r []float64, value float64) {
	w := p.s.w
	defer w.Release(w.Mark())
	inverse, pivots, least := p.s.newPreconditioner(p.left, p.j, p.right), w.Take(len(r)), p.s.gap/2
	inverse.rows.Each(func(_ *linalg.Work, lo, hi int) {
		pivots, own := inverse.rows.Run(pivots, lo, hi), inverse.rows.Run(p.diagonals[0], lo, hi)
		for i, b := range inverse.rows.Run(p.diagonals[1], lo, hi) {
			pivot := own[i] - value*b
			if b != 0 && !(b > 0 && pivot >= b*least) {
				pivot = math.Copysign(max(math.Abs(pivot), math.Abs(b)*least), b)
			}
			pivots[i] = pivot
		}
	})
	inverse.setPivots(pivots, p.s.scale)
	inverse.solve(p.core(r))
}

// lowest returns the places of the n least quotients of the diagonals, ascending, and those quotients.
func (p *localPencil) lowest(n int) (places []int, quotients []float64) {
	for i, b := range p.diagonals[1] {
		q := p.diagonals[0][i] / b
		if !linalg.Finite(q) || len(places) == n && q >= quotients[n-1] {
			continue
		}
		at, _ := slices.BinarySearch(quotients, q)
		places, quotients = slices.Insert(places, at, i), slices.Insert(quotients, at, q)
		places, quotients = places[:min(len(places), n)], quotients[:min(len(places), n)]
	}
	return places, quotients
}

// gapOf returns the mean distance between some ascending values, or their size if they are all one.
func gapOf(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	spread := values[len(values)-1] - values[0]
	if spread <= formAccuracy*math.Abs(values[0]) {
		return 0
	}
	return spread / float64(len(values)-1)
}

// noteGap takes the gap of one local problem. A small frame overstates it, so the least
// counts, unless that is so far below the others that it is the splitting of a multiple value.
func (s *eigenSolver) noteGap(gap float64) {
	const splitting = 1e-3
	if gap > 0 {
		s.leastGap, s.largestGap = min(cmp.Or(s.leastGap, gap), gap), max(s.largestGap, gap)
	}
	s.gap = cmp.Or(max(s.leastGap, splitting*s.largestGap), s.scale, 1)
}

func (s *eigenSolver) improve(ctx context.Context, j int) (linalg.Scaled, error) {
	w, carried := s.w, s.Count+1
	defer w.Release(w.Mark())
	p := s.localPencil(&s.bonds[j].x, j, &s.bonds[j+1].x)
	places, quotients := p.lowest(carried + 2)
	s.noteGap(gapOf(quotients))
	space := newSubspace(p, (carried+1)*(mostExpansions+2))
	for _, c := range s.centre {
		space.add(c.Data)
	}
	incumbents := space.size
	before, _ := space.solve(incumbents, 0)
	for i := range min(s.Count, len(s.values), len(before.values)) {
		s.lost += real(before.values[i] - s.values[i])
	}
	space.probe(places[:min(len(places), carried)], carried)
	var first localResidual
	for expansion := 0; ; expansion++ {
		found, ok := space.solve(carried, incumbents)
		if !ok {
			return linalg.Scaled{}, errNoValues
		}
		s.values, s.ritz = found.values, found.ritz
		r, size := s.residual(p, space, found), space.size
		if expansion == 0 {
			first = r
		}
		for i := 0; i < r.corrections.Rows && expansion < mostExpansions && r.excess > localReduction*first.excess; i++ {
			space.add(r.corrections.Row(i))
		}
		if err := w.Poll(ctx); err != nil || space.size == size {
			s.accept(p, space.combined(0, found.basis), before.values, r.errors)
			return linalg.NewScaled(first.largest, 0), err
		}
	}
}

// localResidual is what the Ritz pairs of a subspace still lack.
type localResidual struct {
	// corrections has, as scratch, the preconditioned residuals that exceed this site's share of their accuracy.
	corrections linalg.Matrix
	// excess is the largest factor by which they do, and largest the norm of any among the wanted states.
	excess, largest float64
	// errors has what each correction would do to its value.
	errors []float64
}

func (s *eigenSolver) residual(p *localPencil, space *subspace, found ritzPairs) (r localResidual) {
	w, rows := s.w, s.rows
	all := space.combined(1, found.basis)
	defer w.Release(w.Mark())
	masses, plain := space.combined(2, found.basis), w.Take(all.Cols)
	rows.Combine(-1, found.ritz, masses, 1, all)
	share, kept := 0.5/math.Sqrt(float64(s.cores.Sites())), 0
	for i, value := range found.values {
		correction := all.Row(i)
		rows.Copy(plain, correction)
		p.precondition(correction, real(value))
		norm := rows.Norm(correction)
		if r.errors = append(r.errors, share*norm*s.gap); s.symmetric {
			r.errors[i] = math.Abs(rows.Dot(plain, correction)) / rows.Norm(masses.Row(i))
		}
		if i < s.Count {
			r.largest = max(r.largest, norm)
		}
		if over := norm / (share * s.vectorAccuracy(i)); over > 1 {
			rows.Copy(all.Row(kept), correction)
			kept, r.excess = kept+1, max(r.excess, over)
		}
	}
	r.corrections = all.Band(0, kept)
	return r
}

// accept makes the rows of x the centres, and notes how far the values have moved from those before, and have yet to move.
func (s *eigenSolver) accept(p *localPencil, x linalg.Matrix, before []complex128, errors []float64) {
	s.centre, s.weights = slices.Grow(s.centre, x.Rows)[:x.Rows], s.weights[:0]
	s.changes = append(s.changes, make([]float64, max(x.Rows-len(s.changes), 0))...)
	finest := math.Inf(1)
	for i, v := range s.values {
		finest = min(finest, s.vectorAccuracy(i))
		if s.changes[i] += errors[i]; i < len(before) {
			s.changes[i] += distance(v, before[i])
		}
	}
	for i := range s.centre {
		s.weights = append(s.weights, finest/s.vectorAccuracy(i))
		c := p.core(x.Row(i))
		reshape(&s.centre[i], c.Left, c.Modes, c.Right)
		s.rows.Copy(s.centre[i].Data, c.Data)
		s.rows.Scale(s.weights[i], s.centre[i].Data)
	}
	s.rounding.Absolute = linalg.NewScaled(finest, 0)
}

// corrections follows the residual of the sum of the centres, which has the directions of them all.
func (s *eigenSolver) corrections(j int) (z, enrichment tt.Core) {
	w, right, first := s.w, &s.bonds[j+1].z, s.centre[0]
	var halves [2][]tt.Core
	for n := range halves {
		sum := tt.TempCore(w, first.Left, first.Modes, first.Right)
		clear(sum.Data)
		for i, c := range s.centre {
			weight := 1.0
			if n == 1 {
				weight = -linalg.Dot(s.ritz.Row(i), s.weights) / s.weights[i]
			}
			s.rows.Axpy(weight, c.Data, sum.Data)
		}
		halves[n] = rightHalf(w, s.rows, s.ahead.operators[n][j], &right.image[n], sum)
	}
	correction := func(left *frame) tt.Core {
		r := tt.TempCore(w, left.rank(), first.Modes, right.rank())
		clear(r.Data)
		exp := max(left.image[0].exp+right.image[0].exp, left.image[1].exp+right.image[1].exp)
		for n, half := range halves {
			left.image[n].addClosed(s.rowsOf(left, j), r, math.Ldexp(1, left.image[n].exp+right.image[n].exp-exp), half)
		}
		s.localPencil(left, j, right).precondition(r.Data, real(s.values[0]))
		return shifted(s.rowsOf(left, j), r, exp)
	}
	return correction(&s.bonds[j].z), correction(&s.bonds[j].x)
}
