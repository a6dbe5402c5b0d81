package fit

import (
	"math"

	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

const (
	// maxWeight is, as a multiple of the target's norm, the largest weight with which a seed may enter.
	maxWeight = 300
	// gramLimit is the error down to which a Gram matrix can tell the seeds apart.
	gramLimit = 3e-6
)

// selected picks seeds by orthogonal matching pursuit, and solves exactly for
// their factors on site 0.
func (s *search) selected(seeds *cpfactor.Tensor) trial {
	pool, wanted, offered := s.coordinates(seeds)
	var picks []int
	// Row k of steps is how much of the k-th pick's direction each seed and each wanted row held.
	var seedSteps, wantedSteps [][]float64
	for len(picks) < min(s.opts.MaxRank, offered.Rows) && linalg.Norm(wanted.Data) > 0.9*s.eps {
		overlaps := s.w.MulT(offered, wanted)
		pick, most := -1, 0.0
		for a := range offered.Rows {
			length := linalg.Norm(offered.Row(a))
			if gain := linalg.Norm(overlaps.Row(a)) / length; gain > most && gain < maxWeight*length {
				pick, most = a, gain
			}
		}
		if most < 0.02*linalg.Norm(wanted.Data) {
			break
		}
		direction := offered.Band(pick, pick+1).Clone()
		linalg.Scale(1/linalg.Norm(direction.Data), direction.Data)
		picks = append(picks, pick)
		seedSteps, wantedSteps = append(seedSteps, s.removed(offered, direction)), append(wantedSteps, s.removed(wanted, direction))
		clear(offered.Row(pick))
	}
	cp := cpfactor.Zero(s.target.Modes())
	for k := len(picks) - 1; k >= 0; k-- {
		first := wantedSteps[k]
		linalg.Scale(1/seedSteps[k][picks[k]], first)
		for i := range k {
			linalg.Axpy(-seedSteps[i][picks[k]], first, wantedSteps[i])
		}
		factors := pool.Component(picks[k])
		factors[0] = first
		cp.Append(linalg.Scaled{Frac: 1}, factors)
	}
	return s.measured(cp)
}

// removed takes a unit direction out of each row, and returns how much each held.
func (s *search) removed(rows, direction linalg.Matrix) []float64 {
	held := s.w.MulT(rows, direction)
	s.w.Gemm(false, false, -1, held, direction, 1, rows)
	return held.Data
}

// coordinates returns the seeds in the target's bases, with unit factors, and one
// row of common orthonormal coordinates for each mode of the target's site 0 and
// for each seed.
func (s *search) coordinates(seeds *cpfactor.Tensor) (pool *cpfactor.Tensor, wanted, offered linalg.Matrix) {
	modes := s.target.Modes()
	own, count := modes[0], seeds.Rank()
	modes[0] += count
	reduced := &cpfactor.Tensor{Factors: []linalg.Matrix{linalg.Identity(modes[0]).Band(own, modes[0])}}
	for j := 1; j < len(modes); j++ {
		reduced.Factors = append(reduced.Factors, s.w.Mul(seeds.Factors[j], s.bases[j]))
	}
	pool = cpfactor.Zero(modes)
	for a := range count {
		pool.Append(linalg.Scaled{Frac: 1}, reduced.Component(a))
		pool.Scales[a] = linalg.Scaled{Frac: 1}
	}
	var rows linalg.Matrix
	if s.eps > gramLimit {
		rows = s.byGram(pool)
	} else {
		rows = s.byTrain(pool, modes)
	}
	return pool, rows.Band(0, own), rows.Band(own, modes[0])
}

// byGram returns the coordinates as a square root of their Gram matrix, which is quick but keeps half the digits.
func (s *search) byGram(pool *cpfactor.Tensor) linalg.Matrix {
	count, first := pool.Rank(), s.target.Core(0).Tall()
	seeds := edge(count)
	for j := len(pool.Factors) - 1; j > 0; j-- {
		seeds = s.extended(seeds, pool.Factors[j], s.target.Core(j).Mirrored())
	}
	own, cross := s.w.MulT(first, first), s.w.MulT(first, seeds.overlap)
	gram := own.Resized(own.Rows+count, own.Rows+count)
	for a := range count {
		copy(gram.Row(own.Rows + a)[own.Rows:], seeds.gram.Row(a))
		for i := range own.Rows {
			gram.Set(i, own.Rows+a, cross.At(i, a))
			gram.Set(own.Rows+a, i, cross.At(i, a))
		}
	}
	values, rows := s.w.SymEigen(gram)
	for i := range rows.Data {
		rows.Data[i] *= math.Sqrt(max(values[i%len(values)], 0))
	}
	return rows
}

// byTrain returns the coordinates by rounding the seeds and the target together.
func (s *search) byTrain(pool *cpfactor.Tensor, modes []int) linalg.Matrix {
	accuracy := tt.Accuracy{Absolute: linalg.NewScaled(s.eps/(10*maxWeight), 0)}
	joint := tt.RightOrthogonal(s.w, accuracy.RoundSource(s.w, cpfactor.Components(pool, 0, s.target.Resized(modes)), 3*s.target.Rank()))
	rows := joint.Core(0).Tall()
	linalg.Scale(linalg.Scaled{Frac: 1, Exp: joint.Exp}.Float(), rows.Data)
	return rows
}
