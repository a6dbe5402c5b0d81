package sweep

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/cmplx"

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
	// sums has two combinations of the truncated centres, as scratch. The operator's image of the first and the mass's of the second add up to their residuals.
	sums [2]tt.Core
	// randoms has the entries of every sketch.
	randoms []float64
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
	space := newSubspace(p)
	space.reserve(len(s.centre) + 3*carried)
	space.addCentres()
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
		space.reserve(len(found.values))
		mark := w.Mark()
		r, size := s.residual(space, found), space.size
		if expansion == 0 {
			first = r
		}
		if expansion < mostExpansions && r.excess > localReduction*first.excess {
			space.add(s.rows, r.corrections)
		}
		w.Release(mark)
		if err := w.Poll(ctx); err != nil || space.size == size {
			s.accept(before.values, r.errors)
			space.store(found.basis, s.weights)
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

func (s *eigenSolver) residual(space *subspace, found ritzPairs) (r localResidual) {
	all := s.w.Temp(len(found.values), space.rows[0].Cols)
	sums, share, kept := space.correct(all, found), 0.5/math.Sqrt(float64(s.cores.Sites())), 0
	var masses []float64
	if s.symmetric {
		masses = space.massNorms(found.basis)
	}
	for i := range all.Rows {
		norm := math.Sqrt(sums.At(i, 0))
		if r.errors = append(r.errors, share*norm*s.gap); s.symmetric {
			r.errors[i] = math.Abs(sums.At(i, 1)) / masses[i]
		}
		if i < s.Count {
			r.largest = max(r.largest, norm)
		}
		if over := norm / (share * s.vectorAccuracy(i)); over > 1 && linalg.Finite(norm) {
			if kept < i {
				s.rows.Copy(all.Row(kept), all.Row(i))
			}
			kept, r.excess = kept+1, max(r.excess, over)
		}
	}
	r.corrections = all.Band(0, kept)
	return r
}

// accept weighs the states, and notes how far the values have moved from those before, and have yet to move.
func (s *eigenSolver) accept(before []complex128, errors []float64) {
	s.weights = s.weights[:0]
	s.changes = append(s.changes, make([]float64, max(len(s.values)-len(s.changes), 0))...)
	finest := math.Inf(1)
	for i, v := range s.values {
		finest = min(finest, s.vectorAccuracy(i))
		if s.changes[i] += errors[i]; i < len(before) {
			s.changes[i] += distance(v, before[i])
		}
	}
	for i := range s.values {
		s.weights = append(s.weights, finest/s.vectorAccuracy(i))
	}
	s.rounding.Absolute = linalg.NewScaled(finest, 0)
}

// norm needs no pass over the centres, since they are orthonormal but for their weights.
func (s *eigenSolver) norm() linalg.Scaled { return linalg.NewScaled(linalg.Norm(s.weights), s.exp) }

// corrections follows the residual of the sum of the centres, which has the directions of them all.
func (s *eigenSolver) corrections(j int) (z, enrichment tt.Core) {
	w, right, first := s.w, &s.bonds[j+1].z, s.centre[0]
	var halves [2]rightHalf
	for n, sum := range s.sums {
		halves[n] = newRightHalf(w, s.rows, s.ahead.operators[n][j], &right.image[n], sum)
	}
	correction := func(left *frame) tt.Core {
		r := tt.TempCore(w, left.rank(), first.Modes, right.rank())
		clear(r.Data)
		exp := max(left.image[0].exp+right.image[0].exp, left.image[1].exp+right.image[1].exp)
		for n, half := range halves {
			half.addClosed(&left.image[n], s.rowsOf(left, j), r, math.Ldexp(1, left.image[n].exp+right.image[n].exp-exp))
		}
		s.localPencil(left, j, right).precondition(w, s.rowsOf(left, j), r.Data, real(s.values[0]))
		return shifted(s.rowsOf(left, j), r, exp)
	}
	return correction(&s.bonds[j].z), correction(&s.bonds[j].x)
}
