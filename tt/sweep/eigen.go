package sweep

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// EigenOptions steer the search for eigenvalues.
type EigenOptions struct {
	// Count is the number of eigenvalues wanted, with multiplicity.
	Count int
	// Tolerance is the relative error allowed in each, and Absolute an error that is small enough in any.
	Tolerance, Absolute float64
	// Accuracy is the largest error of a unit eigenvector, whatever the tolerance would allow.
	Accuracy float64
	// MaxRank, if positive, limits the TT rank that the states share.
	MaxRank int
	// Seed starts the residual's train.
	Seed uint64
}

// Eigenpair is an eigenvalue and its state.
type Eigenpair struct {
	Value complex128
	// Error estimates the error of Value, and Gap is the scale of the distances between the least eigenvalues.
	Error, Gap float64
	// Quadratic is set if the problem is symmetric, so that the error of Value goes as the square of that of X.
	Quadratic bool
	// X is an eigenvector, of any norm. A conjugate pair of values follow each other, with the positive imaginary part first.
	// They have the real and the imaginary part of the first one's eigenvector.
	X *tt.Train
}

// Eigen returns the eigenvalues λ of least real part of op(x) = λ mass(x), ascending. There are fewer than
// asked for if the space is too small, and more where the next is a repetition or the conjugate of the last.
// The guess has any number of states, on the given modes. The only error is the cause of the context's end.
//
// The states share all cores but the one that the sweep is on (block TT: Dolgov, Khoromskij, Oseledets and
// Savostyanov 2014). Every local space thus holds all of them and their excitations on that site, and a lower state
// displaces a higher one wherever it appears. One more state than is wanted is carried, less accurately, as a guard.
func Eigen(ctx context.Context, w *linalg.Work, op, mass tt.Operator, modes []int, guess []*tt.Train, opts EigenOptions) ([]Eigenpair, Outcome, error) {
	op, mass = op.Compressed(), mass.Compressed()
	if op == nil {
		op = tt.Identity(len(modes), 0)
	}
	if weight, ok := multipleOfIdentity(mass); ok {
		op, mass = op.Times(1/weight), nil
	}
	if isSmallPencil(modes) {
		return eigenDense(w, op, mass, modes, opts)
	}
	pairs, outcome, err := eigenBySweeps(ctx, w, op, mass, modes, guess, opts)
	lost := outcome == Singular || outcome == Stalled && slices.ContainsFunc(pairs, func(p Eigenpair) bool {
		return !(p.Error < maxConditionEps*max(cmplx.Abs(p.Value), p.Gap))
	})
	if err == nil && lost && order(modes) <= largestPencil {
		return eigenDense(w, op, mass, modes, opts)
	}
	return pairs, outcome, err
}

// eigenBySweeps is Eigen, where a nil mass is the identity. A constraint can defeat it, since its projections have spurious values.
func eigenBySweeps(ctx context.Context, w *linalg.Work, op, mass tt.Operator, modes []int, guess []*tt.Train, opts EigenOptions) ([]Eigenpair, Outcome, error) {
	s, err := newEigenSolver(ctx, w, op, mass, modes, guess, opts)
	if err != nil {
		return nil, Stalled, err
	}
	// patience is how many sweeps may pass without halving the error or raising the rank.
	const patience = 4
	outcome, mark, idle, highest := Stalled, math.Inf(1), 0, 0
	for sweep := 0; sweep < maxSweeps && idle < patience; sweep++ {
		before := slices.Clone(s.values)
		clear(s.changes)
		s.lost = 0
		p, err := s.sweep(ctx, s)
		if errors.Is(err, errNoValues) || !linalg.Finite(p.norm.Frac) {
			return nil, Singular, nil
		} else if err != nil {
			return nil, Singular, err
		}
		excess, drift := s.review(before)
		excess = max(excess, p.moved.Float()/(2*opts.Accuracy))
		// The first sweep follows a random residual, so it cannot vouch for itself.
		if sweep > 0 && excess <= 1 {
			outcome = Converged
			break
		}
		if idle++; sweep <= 1 || excess < mark/2 || p.rank > highest {
			mark, idle, highest = min(mark, excess), 0, max(highest, p.rank)
		}
		if dropped := p.dropped.Float(); s.symmetric && dropped*dropped*s.gap > noiseOfValue*cmplx.Abs(s.values[0]) {
			// The next sweep must undo these truncations, and that may take a quarter of the error allowed.
			s.stiffness = max(s.stiffness, min(4*s.lost/(dropped*dropped*s.gap), mostStiffening*s.stiffness))
		}
		if sweep > 0 && drift < excess/4 {
			// The sweep only undid its own truncations, so those cost more than was thought.
			s.stiffness *= min(2*excess, mostStiffening)
		}
	}
	if outcome == Stalled && opts.MaxRank > 0 && highest >= opts.MaxRank {
		outcome = RankLimit
	}
	return s.eigenpairs(), outcome, nil
}

// multipleOfIdentity returns c if op is c times the identity.
func multipleOfIdentity(op tt.Operator) (c float64, ok bool) {
	for _, s := range op {
		if slices.ContainsFunc(s.Blocks, func(b tt.Block) bool { return b.Matrix != nil }) {
			return 0, false
		}
	}
	return NewKroneckerSum(op, nil).Shift, true
}

// newEigenSolver starts from the guess, or else from the product of each site's first function.
func newEigenSolver(ctx context.Context, w *linalg.Work, op, mass tt.Operator, modes []int, guess []*tt.Train, opts EigenOptions) (*eigenSolver, error) {
	if len(guess) == 0 {
		first := tt.Zero(modes)
		for j, n := range modes {
			c := tt.NewCore(1, n, 1)
			c.Data[0] = 1
			first.Set(j, c)
		}
		guess = []*tt.Train{first}
	}
	s := &eigenSolver{EigenOptions: opts, plain: mass == nil, symmetric: true, stiffness: firstStiffness}
	if s.plain {
		s.similarity = newSimilarity(w, NewKroneckerSum(op, DominantVectors(w, guess[0])), opts.Count+2)
		op, mass, guess = s.similarity.operator(w, op), tt.Identity(len(modes), 1), slices.Clone(guess)
		for i, t := range guess {
			guess[i] = mapped(w, s.similarity.inverses, t)
		}
	}
	precision := min(max(opts.Tolerance*1e-3, 1e-14), 1e-9)
	e, err := newEquation(ctx, w, []tt.Operator{op, mass}, nil, DominantVectors(w, guess[0]), modes, precision)
	if err != nil {
		return nil, err
	}
	start := sideBySide(w, guess, tt.Accuracy{Relative: math.Sqrt(opts.Tolerance) / 10, MaxRank: opts.MaxRank})
	if s.sweeper, err = newSweeper(ctx, w, e, start, Options{Accuracy: tt.Accuracy{MaxRank: opts.MaxRank}, Seed: opts.Seed}); err != nil {
		return nil, err
	}
	all := s.centre[0]
	s.centre, s.exp = make([]tt.Core, all.Left), 0
	for i := range s.centre {
		store(&s.centre[i], all.Band(i, i+1))
	}
	return s, nil
}

// review ends a sweep. It returns the largest error of a value, and the largest change since the values before, over what is allowed.
func (s *eigenSolver) review(before []complex128) (excess, drift float64) {
	s.errors = make([]float64, len(s.values))
	for i, v := range s.values {
		change := math.Inf(1)
		if i < len(before) {
			change = distance(v, before[i])
		} else if i > s.Count {
			// The guard has become one of a pair.
			change = 0
		}
		s.errors[i] = max(s.changes[i], change) + noiseOfValue*(cmplx.Abs(v)+s.gap)
		allowed := s.allowed(i)
		if i >= s.Count {
			allowed = max(allowed, guardSlack*guardShare*(real(v)-real(s.values[s.Count-1])))
		}
		excess, drift = max(excess, max(s.changes[i], change)/allowed), max(drift, change/allowed)
	}
	return excess, drift
}

// distance compares eigenvalues without regard to which of a conjugate pair each is.
func distance(a, b complex128) float64 {
	return math.Hypot(real(a)-real(b), math.Abs(imag(a))-math.Abs(imag(b)))
}

// eigenpairs returns the wanted states. The sweeper is of no further use.
func (s *eigenSolver) eigenpairs() []Eigenpair {
	first := s.centre[0]
	basis := linalg.New(len(s.centre), len(first.Data))
	for i, c := range s.centre {
		linalg.Axpy(1/s.weights[i], c.Data, basis.Row(i))
	}
	pairs, vectors := eigenvectors(s.w, s.ritz, basis, s.errors, s.Count)
	if !s.w.Store.Pays(s.cores.Size()) {
		// Its largest cores may be stowed all the same, and no worker could then round a state alone.
		s.cores = s.cores.Fetched()
	}
	trains := tt.Deal(s.w, slices.Repeat([]*tt.Train{s.cores}, len(pairs)), func(w *linalg.Work, i int, _ *tt.Train) *tt.Train {
		centre := tt.Core{Left: first.Left, Modes: first.Modes, Right: first.Right, Data: vectors.Row(i)}
		return mapped(w, s.similarity.bases, s.train(w, centre, tt.Accuracy{Relative: s.vectorAccuracy(i) / 2}))
	})
	for i, x := range trains {
		pairs[i].Quadratic, pairs[i].Gap, pairs[i].X = s.symmetric, s.gap, x
	}
	return pairs
}
