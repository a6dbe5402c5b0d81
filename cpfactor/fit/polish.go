package fit

import (
	"slices"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// batch is the number of sweeps between two measurements of the error.
	batch = 12
	// patience is the factor by which a batch must cut the error for another to follow.
	patience = 0.85
	// cheapPatience takes its place until a polish has used a share cheap of the budget.
	cheapPatience, cheap = 0.95, 0.01
	// guard scales the ridge: components may grow to about 1/guard times the
	// tensor before their size counts for as much as the error does.
	guard = 0.02
)

// polish runs alternating least squares while that pays, and drops the components that do not.
func (s *search) polish(best trial) trial {
	costly, momentum := s.cost+cheap*s.opts.Effort*fullEffort, 1.0
	for best.err > s.eps && best.cp.Rank() > 0 && !s.spent() {
		next := s.measured(s.sweeps(best.cp, guard*guard*best.err*best.err, momentum))
		s.cost += batch * s.sweepCost(best.cp.Rank())
		gain := next.err / best.err
		if gain < 1 {
			best = next
		} else if momentum > 0 {
			momentum = 0
			continue
		}
		if !(gain < patience || gain < cheapPatience && s.cost < costly) {
			break
		}
	}
	kept := cpfactor.Zero(s.target.Modes())
	for a, scale := range best.cp.Scales {
		if size := scale.Float(); max(size, -size) > best.err/float64(10*best.cp.Rank()) {
			kept.Append(scale, best.cp.Component(a))
		}
	}
	if kept.Rank() < best.cp.Rank() {
		if fewer := s.measured(kept); fewer.err <= max(s.eps, 1.1*best.err) {
			return fewer
		}
	}
	return best
}

// side is the components' sites on one side of a bond: their Gram matrix, and their overlap with the target's states.
type side struct{ gram, overlap linalg.Matrix }

// edge returns the side that has no sites.
func edge(rank int) side {
	ones := slices.Repeat([]float64{1}, rank*rank)
	return side{linalg.Matrix{Rows: rank, Cols: rank, Data: ones}, linalg.Matrix{Rows: rank, Cols: 1, Data: ones[:rank]}}
}

func (s *search) extended(from side, factor linalg.Matrix, core tt.Core) side {
	gram := s.w.MulT(factor, factor)
	for i, v := range from.gram.Data {
		gram.Data[i] *= v
	}
	return side{gram, s.w.Mul(cpfactor.KhatriRao(from.overlap, factor), core.Tall())}
}

// sweeps returns the components after a batch of sweeps. With momentum, each
// starts further along the line through the last two, as in Nesterov's method.
func (s *search) sweeps(cp *cpfactor.Tensor, ridge, momentum float64) *cpfactor.Tensor {
	rank, sites := cp.Rank(), len(cp.Factors)
	factors, weights := slices.Clone(cp.Factors), make([]float64, rank)
	for a, scale := range cp.Scales {
		weights[a] = scale.Float()
	}
	mirrored, modes := make([]tt.Core, sites), make([]linalg.Matrix, sites)
	for j, c := range s.target.Cores() {
		mirrored[j], modes[j] = c.Mirrored(), c.ByMode()
	}
	after := make([]side, sites+1)
	after[sites] = edge(rank)
	previous := slices.Clone(factors)
	for sweep := range batch {
		for j := sites - 1; j > 0; j-- {
			factors[j], previous[j] = ahead(factors[j], previous[j], momentum*float64(max(sweep-1, 0))/float64(sweep+1)), factors[j]
			after[j] = s.extended(after[j+1], factors[j], mirrored[j])
		}
		before := edge(rank)
		for j := range sites {
			factors[j] = s.solved(before, after[j+1], modes[j], factors[j], weights, ridge)
			before = s.extended(before, factors[j], s.target.Core(j))
		}
	}
	out := &cpfactor.Tensor{Factors: factors}
	for _, weight := range weights {
		out.Scales = append(out.Scales, linalg.NewScaled(weight, 0))
	}
	return out
}

// ahead returns the unit rows along now + step*(now - before).
func ahead(now, before linalg.Matrix, step float64) linalg.Matrix {
	out := now.Clone()
	for a := range now.Rows {
		if linalg.Dot(now.Row(a), before.Row(a)) > 0.9 {
			linalg.Axpy(-step/(1+step), before.Row(a), out.Row(a))
			linalg.Scale(1/linalg.Norm(out.Row(a)), out.Row(a))
		}
	}
	return out
}

// solved returns the best unit factors on one site, and leaves their norms in weights.
func (s *search) solved(before, after side, core, old linalg.Matrix, weights []float64, ridge float64) linalg.Matrix {
	rank := old.Rows
	factor := s.w.MulT(cpfactor.KhatriRao(before.overlap, after.overlap), core)
	// A pull towards the old factors keeps a singular Gram matrix from inventing large ones.
	pull := 1e-14 * float64(rank)
	gram := linalg.New(rank, rank)
	for i, v := range before.gram.Data {
		gram.Data[i] = v * after.gram.Data[i]
	}
	for a := range rank {
		gram.Data[a*rank+a] += ridge + pull
		linalg.Axpy(pull*weights[a], old.Row(a), factor.Row(a))
	}
	l, ok := s.w.Cholesky(gram)
	if !ok {
		return old
	}
	s.w.CholeskySolve(l, factor)
	for a := range rank {
		if weights[a] = linalg.Norm(factor.Row(a)); weights[a] > 1e-200 {
			linalg.Scale(1/weights[a], factor.Row(a))
		} else {
			copy(factor.Row(a), old.Row(a))
		}
	}
	return factor
}
