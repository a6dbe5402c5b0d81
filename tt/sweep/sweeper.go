package sweep

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// roundoff is the relative error of one operation.
const roundoff = 0x1p-53

// localSolver is what one kind of equation does on a site. Its scratch lasts until the sweep leaves the site.
type localSolver interface {
	// improve solves the equation on site j between the unknown's frames. It
	// changes the sweeper's centre, and returns an estimate of the error that was in it.
	improve(ctx context.Context, j int) (linalg.Scaled, error)
	// norm returns that of the centre, which is that of the train.
	norm() linalg.Scaled
	// truncate replaces the centre's cores, side by side, by basis*rest, and returns the distance. The centre has the given norm.
	truncate(norm linalg.Scaled) (basis, rest linalg.Matrix, dropped linalg.Scaled)
	// corrections returns the centre's preconditioned residual in the residual's
	// own frame on the right: z in its frame on the left too, and enrichment in
	// the unknown's. Both estimate the centre's error, and are in its units.
	corrections(j int) (z, enrichment tt.Core)
}

// sweeper always sweeps from the first site to the last, and then mirrors
// everything. Bonds that it has passed describe what is left of them, and the
// others what is right of them.
type sweeper struct {
	w *linalg.Work
	*equation
	opts        Options
	ahead, back layout
	mirrored    bool
	// weight is Options.Weight in the basis of site 0.
	weight linalg.Matrix
	// bonds are divided among the processes, but for the two beside the present site.
	bonds []bond
	// cores has the orthonormal cores, but for the turns of their frames. Those that the sweep has passed are mirrored already.
	cores *tt.Train
	// centre times 2^exp is the core on the present site. Several vectors that
	// share all other cores have one each (block TT).
	centre []tt.Core
	exp    int
	// rows divides the left index on the present site among the team. The centre is whole when
	// the sweep arrives. From then on a process keeps only its own rows of it up to date.
	rows linalg.Division
	// residualRows divides that of the residual's train.
	residualRows linalg.Division
	// rounding is the accuracy to which bonds are truncated.
	rounding tt.Accuracy
	// sweeps counts those done. In the first, the residual's train is random.
	sweeps int
	// eager is set where the preconditioned residual is no measure of the error, so that all of it must enrich.
	eager  bool
	random *rand.Rand
}

// progress is what a sweep saw.
type progress struct {
	// moved is the root of the sum of squares of the local errors that it removed,
	// and dropped that of the truncations.
	moved, dropped linalg.Scaled
	// residual is the largest norm of the residual's train.
	residual linalg.Scaled
	norm     linalg.Scaled
	// rank is the largest that truncation left.
	rank int
}

// newSweeper builds the frames of start, and ends on the last site, turned.
func newSweeper(ctx context.Context, w *linalg.Work, e *equation, start *tt.Train, opts Options) (*sweeper, error) {
	defer w.Release(w.Mark())
	start = tt.LeftOrthogonal(w, start)
	sites := start.Sites()
	s := &sweeper{
		w: w, equation: e, opts: opts, ahead: e.forward, back: e.backward, weight: opts.Weight,
		cores: tt.Blank(sites, 0).In(w.Store), centre: make([]tt.Core, 1), exp: start.Exp, rounding: opts.Accuracy,
		random: rand.New(rand.NewPCG(opts.Seed, 1)),
	}
	if q := e.forward.bases[0].q; s.weight.Data != nil && q.Data != nil {
		s.weight = s.weight.Clone()
		rotate(w, s.weight, q)
	}
	for range sites + 1 {
		s.bonds = append(s.bonds, newBond(len(e.forward.operators)))
	}
	store(&s.centre[0], e.forward.bases[0].into(w, start.Core(0)))
	for j := range sites - 1 {
		if err := w.Poll(ctx); err != nil {
			return nil, err
		}
		mark, c := w.Mark(), s.centre[0]
		z := tt.Core{Left: s.bonds[j].z.rank(), Modes: c.Modes}
		s.pass(j, c, linalg.Identity(c.Right), s.residualBasis(j, z, leastResidualRank+c.Right/4), e.forward.bases[j+1].into(w, start.Core(j+1)))
		w.Release(mark)
	}
	s.turn()
	return s, nil
}

// reshape gives c another shape, with arbitrary values, in its own storage if that has room.
func reshape(c *tt.Core, left, modes, right int) {
	*c = tt.Core{Left: left, Modes: modes, Right: right, Data: resized(c.Tall(), left*modes, right).Data}
}

// store copies src into the storage of dst.
func store(dst *tt.Core, src tt.Core) {
	reshape(dst, src.Left, src.Modes, src.Right)
	copy(dst.Data, src.Data)
}

// turn mirrors the train, from its last site.
func (s *sweeper) turn() {
	defer s.w.Release(s.w.Mark())
	for i, c := range s.centre {
		mirror := tt.TempCore(s.w, c.Right, c.Modes, c.Left)
		mirror.SetMirrored(s.w, c)
		store(&s.centre[i], mirror)
	}
	s.ahead, s.back, s.mirrored = s.back, s.ahead, !s.mirrored
	slices.Reverse(s.bonds)
	s.cores.Reverse()
}

// sweep improves each core in turn, and turns. If the norm is not finite, the sweeper is of no further use.
func (s *sweeper) sweep(ctx context.Context, solver localSolver) (p progress, err error) {
	w := s.w
	mark := w.Mark()
	defer w.Release(mark)
	var moved, dropped linalg.Scaled
	for j := range s.cores.Sites() {
		w.Release(mark)
		if err := w.Poll(ctx); err != nil {
			return p, err
		}
		s.bonds[j+1].fetch()
		s.divide(j)
		step, err := solver.improve(ctx, j)
		moved, p.norm = moved.Add(step.Mul(step)), solver.norm()
		if err != nil || !linalg.Finite(p.norm.Frac) {
			return p, err
		}
		if j == s.cores.Sites()-1 {
			for _, c := range s.centre {
				s.rows.Gather(c.Data)
			}
			break
		}
		basis, rest, lost := solver.truncate(p.norm)
		dropped, p.rank = dropped.Add(lost.Mul(lost)), max(p.rank, basis.Cols)
		z, enrichment := solver.corrections(j)
		s.residualRows.Gather(z.Data)
		p.residual = p.residual.Max(linalg.NewScaled(linalg.Norm(z.Data), s.exp))
		least := 0.0
		if s.sweeps > 0 && !s.eager {
			least = usefulShare * s.allowed(p.norm, s.exp)
		}
		x := s.enriched(basis, enrichment, least)
		s.rows.Gather(x.Data)
		rank := s.residualRank(basis.Cols, x.Right-basis.Cols, enrichment.Right)
		s.pass(j, x, rest, s.residualBasis(j, z, rank), s.cores.Core(j+1))
	}
	s.turn()
	s.sweeps++
	p.moved, p.dropped = moved.Sqrt(), dropped.Sqrt()
	return p, nil
}

// divide plans how the team shares site j.
func (s *sweeper) divide(j int) {
	// The work on a site is about that of four products with the local operator for each vector. It gathers
	// each core as often, and has a few short collectives between any two of those, for all vectors together.
	const stepsPerProduct = 4
	c := s.centre[0]
	flops := float64(len(c.Data)) * float64(s.bonds[j].x.own[0].cost()+s.ahead.operators[0][j].cost()+s.bonds[j+1].x.own[0].cost()+2*c.Right)
	s.rows = s.w.Divide(c.Left, float64(len(s.centre))*flops/stepsPerProduct, len(s.centre)*len(c.Data)/stepsPerProduct)
	left, right := &s.bonds[j].z, &s.bonds[j+1].z
	entries := left.rank() * c.Modes * right.rank()
	s.residualRows = s.w.Divide(left.rank(), float64(entries)*float64(left.image[0].cost()), entries)
}

// norm is that of a localSolver with one vector.
func (s *sweeper) norm() linalg.Scaled {
	return linalg.NewScaled(s.rows.Norm(s.centre[0].Data), s.exp)
}

// allowed returns, in units of 2^exp, what truncation may drop at one bond of a train with the given norm.
func (s *sweeper) allowed(norm linalg.Scaled, exp int) float64 {
	share := s.rounding.Allowed(norm).Times(1 / math.Sqrt(float64(s.cores.Sites()-1)))
	return share.Max(norm.Times(tt.Noise)).Over(linalg.Scaled{Frac: 1, Exp: exp})
}

// truncate is that of a localSolver with one vector.
func (s *sweeper) truncate(norm linalg.Scaled) (basis, rest linalg.Matrix, dropped linalg.Scaled) {
	centre := s.centre[0].Tall()
	basis, rest, lost := splitter{s.w, s.rows, s.rounding, s.allowed(norm, s.exp)}.plainly(centre)
	s.rows.Mul(1, basis, rest, 0, centre)
	return basis, rest, linalg.NewScaled(lost, s.exp)
}

// pass moves the centre from site j to the next, whose core is given. The
// centre's cores, side by side, are the leading columns of x times rest. The
// cores x and z, of the residual, are orthonormal.
func (s *sweeper) pass(j int, x tt.Core, rest linalg.Matrix, z, next tt.Core) {
	w, from, to := s.w, &s.bonds[j], &s.bonds[j+1]
	nextTurn := to.x.turn
	x, _, rotation := s.advance(j, &from.x, &to.x, x, len(to.x.own) == 1 && !s.weighted())
	_, test, _ := s.advance(j, &from.z, &to.z, z, false)
	for i := range to.z.image {
		image := &to.z.image[i]
		image.project(w, &from.z.image[i], s.ahead.operators[i][j], test, x, false)
		if to.x.turn.Data != nil {
			copy(image.all.Data, times(w, image.all, to.x.turn).Data)
		}
	}
	from.stow(w.Store, len(s.bonds))
	var passed tt.Core
	if old := s.cores.Entries(j); old.Store() == nil {
		passed.Data = old.Fetch()
	}
	reshape(&passed, x.Right, x.Modes, x.Left)
	passed.SetMirrored(w, x)
	s.cores.Set(j, passed)
	part, carry := w.Temp(rest.Rows, next.Left), w.Temp(x.Right, next.Left)
	for i := range s.centre {
		part.SetColumns(rest, i*next.Left)
		if rotation.Data == nil {
			clear(carry.Data[copy(carry.Data, part.Data):])
		} else {
			w.Gemm(true, false, 1, rotation.Band(0, rest.Rows), part, 0, carry)
		}
		if nextTurn.Data != nil {
			turned := w.Temp(carry.Rows, carry.Cols)
			w.Gemm(false, true, 1, carry, nextTurn, 0, turned)
			copy(carry.Data, turned.Data)
		}
		reshape(&s.centre[i], x.Right, next.Modes, next.Right)
		w.Gemm(false, false, 1, carry, next.Wide(), 0, s.centre[i].Wide())
	}
}

// train returns the vector that has the given centre, rounded, in the caller's order and bases. The sweeper has just turned.
func (s *sweeper) train(w *linalg.Work, centre tt.Core, accuracy tt.Accuracy) *tt.Train {
	x := s.cores.Copy()
	x.Exp = s.exp
	x.Set(0, centre)
	turns := make([]linalg.Matrix, len(s.bonds))
	for j, b := range s.bonds {
		turns[j] = b.x.turn
	}
	if x = accuracy.RoundOrthogonal(w, x, turns); s.mirrored {
		x.Mirror(w)
	}
	for j, b := range s.forward.bases {
		x.Map(w, j, b.q, false)
	}
	return x
}
