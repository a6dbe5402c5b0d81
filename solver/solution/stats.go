package solution

import (
	"context"
	"maps"
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Stats are plain statistics over the axes that are not pinned, under the law of each axis that has one.
type Stats struct {
	Mean, Std, RMS, Integral linalg.Scaled
	Log10Volume              float64
}

// Stats returns the values of Statistics for the first field, with no errors.
func (s *Solution) Stats(t float64, fixed map[int]float64) (Stats, error) {
	plain := s.plain(s.States[0].Fields)
	all, err := plain.Statistics(context.Background(), unknown(0, s.Dim()), t, fixed, false)
	return Stats{all.Mean.Value, all.Std.Value, all.RMS.Value, all.Integral.Value, all.Log10Volume}, err
}

// Statistics are Stats with their errors.
type Statistics struct {
	Mean, Std, RMS, Integral Number
	// Log10Volume is infinite if a free axis is the whole line under dx. Mean and Std
	// are then zero, and RMS is the L2 norm with dx as the measure of those axes.
	Log10Volume float64
	// Free lists the axes that are not pinned. First and Total, if asked for, are their Sobol indices.
	Free         []int
	First, Total []Number
}

// Statistics returns the statistics of a formula at time t, with x[i] pinned to fixed[i]
// (from 1), and its Sobol indices if sobol is set. Pass End for a stationary solution.
func (s *Solution) Statistics(ctx context.Context, e *problem.Expr, t float64, fixed map[int]float64, sobol bool) (out Statistics, err error) {
	if _, time := fixed[0]; time {
		return out, outside("there is no axis x0: the solution has dimension %d", s.Dim())
	}
	g := region{pins: map[int]float64{0: t}}
	maps.Copy(g.pins, fixed)
	if g.pins, err = s.pinned(g.pins, e); err != nil {
		return out, err
	}
	volume, bounded := s.volume(g)
	if out.Log10Volume = math.Log10(volume.Frac) + float64(volume.Exp)*math.Log10(2); !bounded {
		out.Log10Volume = math.Inf(1)
	}
	if sobol && !bounded {
		return out, outside("Sobol indices over the whole line are not defined: pin the axes with basis = \"hermite\"")
	}
	r := s.newReducer(ctx)
	all, err := r.around(g.pins[0], e)
	if err != nil {
		return out, err
	}
	values, err := r.each(all, func(m member) ([]linalg.Scaled, error) { return r.statistics(m, e, g, sobol) })
	if err != nil {
		return out, err
	}
	numbers := s.estimates(values)
	out.Integral, out.RMS = numbers[0], numbers[1]
	if bounded {
		out.Mean, out.Std = numbers[2], numbers[3]
	}
	for j := 1; j <= s.Dim(); j++ {
		if g.free(j) {
			out.Free = append(out.Free, j)
		}
	}
	for pair := range slices.Chunk(numbers[4:], 2) {
		// An index is a share of the variance, so its scale is 1.
		pair[0].Scale, pair[1].Scale = linalg.NewScaled(1, 0), linalg.NewScaled(1, 0)
		out.First, out.Total = append(out.First, pair[0]), append(out.Total, pair[1])
	}
	if err := r.scale(&out, all.member(solved), e, g); err != nil {
		return out, err
	}
	for _, view := range s.views()[1:] {
		best := []Number{out.Mean, out.Std, out.RMS, out.Integral}
		if !s.doubts(slices.Concat(best, out.First, out.Total)) {
			break
		}
		other, err := view.Statistics(ctx, e, t, fixed, sobol)
		if err != nil {
			return out, err
		}
		s.mend(best, []Number{other.Mean, other.Std, other.RMS, other.Integral})
		out.Mean, out.Std, out.RMS, out.Integral = best[0], best[1], best[2], best[3]
		s.mend(out.First, other.First)
		s.mend(out.Total, other.Total)
	}
	return out, nil
}

// statistics returns the integral, RMS, mean and deviation, and then each free site's two Sobol indices if asked to.
func (r *reducer) statistics(m member, e *problem.Expr, g region, sobol bool) ([]linalg.Scaled, error) {
	m, err := r.operands(m, e, g.pins[0])
	if err != nil {
		return nil, err
	}
	mean, err := r.integral(m, e, g)
	if err != nil {
		return nil, err
	}
	x, err := r.expand(m, e, g)
	if err != nil {
		return nil, err
	}
	volume, bounded := r.volume(g)
	values := []linalg.Scaled{mean[0].Mul(volume), x.norm(), mean[0], {}}
	if bounded {
		values[3] = x.centred(r.w).norm()
	}
	if sobol {
		values = append(values, x.sobol(r.w, values[3])...)
	}
	return values, nil
}

// scale sets the scales of those statistics that are not good by their own size. The mean
// is an integral: in high dimension the RMS can exceed it by more than all its digits.
func (r *reducer) scale(out *Statistics, m member, e *problem.Expr, g region) error {
	if max(r.Grade(out.Mean), r.Grade(out.Std), r.Grade(out.RMS), r.Grade(out.Integral)) == Good {
		return nil
	}
	rms, err := r.largestRMS(Quantity{Parts: []*problem.Expr{e}}, m, []float64{g.pins[0]})
	if err != nil {
		return err
	}
	size, err := r.integrandSize(m, problem.Mean, e, g)
	volume, _ := r.volume(g)
	out.RMS, out.Std, out.Mean = r.rescaled(out.RMS, rms), r.rescaled(out.Std, rms), r.rescaled(out.Mean, size)
	out.Integral = r.rescaled(out.Integral, r.ifVanishing(out.Integral, size.Mul(volume)))
	return err
}

// sobol returns, for each free site, the share of the variance in the function of that site
// alone, and the share in all that varies along it (Sobol 2001). With no variance both are zero.
func (x expansion) sobol(w *linalg.Work, deviation linalg.Scaled) (indices []linalg.Scaled) {
	share := func(c tt.Core, exp int) linalg.Scaled {
		ratio := linalg.NewScaled(linalg.Norm(c.Data), exp).Over(deviation)
		return linalg.NewScaled(min(ratio*ratio, 1)*float64(flag(deviation.Frac != 0)), 0)
	}
	var cores []tt.Core
	for _, c := range x.train.Cores() {
		cores = append(cores, c)
	}
	varying, means := slices.Clone(cores), slices.Clone(cores)
	for j, constant := range x.roots {
		if constant != nil {
			varying[j], means[j] = withoutMean(w, cores[j], constant)
		}
	}
	// after[j] is the mean over the sites from j on, apart from 2^exps[j].
	after, exps := make([]linalg.Matrix, len(cores)+1), make([]int, len(cores)+1)
	after[len(cores)] = linalg.Identity(1)
	for j, mean := range slices.Backward(means) {
		after[j] = w.Mul(mean.Wide(), after[j+1])
		exps[j] = exps[j+1] + tt.Rescale(after[j].Data)
	}
	before, exp := linalg.Identity(1), x.train.Exp
	tt.Centred(w, x.train, func(j int, centre tt.Core, centreExp int) {
		if x.roots[j] != nil {
			alone := w.Mul(w.Mul(before, varying[j].Wide()).Shaped(centre.Modes, cores[j].Right), after[j+1])
			along, _ := withoutMean(w, centre, x.roots[j])
			indices = append(indices, share(tt.Core{Data: alone.Data}, exp+exps[j+1]), share(along, centreExp))
		}
		before = w.Mul(before, means[j].Wide())
		exp += tt.Rescale(before.Data)
	})
	return indices
}

// Norm returns the L2 norm of a formula at time t, in the axes' measures and with no error. If it
// is a difference of terms that are linear in the unknowns, it is good to a rounding error of those.
func (s *Solution) Norm(ctx context.Context, e *problem.Expr, t float64) (linalg.Scaled, error) {
	pins, err := s.pinned(map[int]float64{0: t})
	if err != nil {
		return linalg.Scaled{}, err
	}
	x, err := s.newReducer(ctx).expand(slabsAt(s.States[0].Fields, pins[0]), e, region{pins: pins})
	if err != nil {
		return linalg.Scaled{}, err
	}
	return x.norm(), nil
}
