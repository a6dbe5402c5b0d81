package solver

import (
	"fmt"
	"math"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/adam"
	"tsmpi/solver/auto"
	"tsmpi/solver/discrete"
	"tsmpi/solver/problem"
	"tsmpi/solver/refine"
	"tsmpi/solver/solution"
	"tsmpi/solver/state"
)

const (
	// judgeEvery is the number of updates between two estimates, after a few early ones.
	judgeEvery = 2000
	// A row of history is written after this many updates or this much work.
	recordEvery = 200
	recordFlops = 2e10
)

// stages is the Adam method under way.
type stages struct {
	trainer *adam.Trainer
	// best is the iterate with the smallest estimate so far, if any, and bestRank its rank.
	best     []solution.Slab
	bestRank int
	// estimate is the latest, or negative; judged is the update at which it was made.
	estimate float64
	judged   int
	loss     float64
}

// adamSpaces returns the spaces that Adam trains on. Mode counts that the job
// leaves out hold the data to the tolerance, with room for what products add.
func adamSpaces(p *problem.Problem) ([]basis.Space, error) {
	spaces := discrete.Spaces(p, make([]int, len(p.Axes)))
	eps := min(max(p.Settings.Tolerance, 1e-8), 1e-4) / 10
	modes, err := discrete.Resolve(spaces, eps, discrete.Inputs(p)...)
	if err != nil {
		return nil, err
	}
	for j, a := range p.Axes {
		least := 17
		if j == 0 {
			least = 9
		}
		if spaces[j].Modes = a.Modes; a.Modes == 0 {
			spaces[j].Modes = discrete.Fitted(spaces[j], max(least, modes[j]+modes[j]/4))
		}
	}
	return spaces, nil
}

func newStages(p *problem.Problem, team linalg.Team) (*stages, error) {
	spaces, err := adamSpaces(p)
	if err != nil {
		return nil, err
	}
	trainer, err := adam.New(p, spaces, team)
	return &stages{trainer: trainer, estimate: -1}, err
}

func (s *stages) transfer(t *state.Tape, sites int) {
	t.Slabs(&s.best, sites)
	t.Int(&s.bestRank, &s.judged)
	t.Float(&s.estimate, &s.loss)
}

// solveByAdam trains until the estimate meets the tolerance or the stages end.
func (r *run) solveByAdam() (*Result, error) {
	s := r.stages
	var err error
	met, recorded := false, s.trainer.Flops()
	for polled := recorded; err == nil && !met; {
		n, done := s.trainer.Updates(), s.trainer.Done()
		if s.judged != n && (done || n%judgeEvery == 0 || n < judgeEvery && n%(judgeEvery/8) == 0) {
			met, err = r.judge()
			continue
		}
		if done {
			break
		}
		stage, rank := s.trainer.Stage(), s.trainer.Rank()
		s.loss = s.trainer.Step()
		r.now.updates++
		if flops := s.trainer.Flops(); n%recordEvery == 0 || flops-recorded > recordFlops {
			r.record(fmt.Sprint("stage ", stage), rank, s.loss, s.estimate)
			recorded = flops
		}
		r.settle()
		if flops := s.trainer.Flops(); n%pollPauses == 0 || flops-polled > pollFlops {
			err, polled = r.poll(), flops
		}
		if math.IsNaN(s.loss - s.loss) {
			break
		}
	}
	if err != nil && !cutShort(err) {
		return nil, err
	}
	answer := r.better()
	if s.judged != s.trainer.Updates() {
		r.record(fmt.Sprint("stage ", s.trainer.Stage()), answer.Rank, s.loss, answer.Estimate.Relative())
	}
	return r.result(answer, s.trainer.Flops())
}

// judge estimates the error of the iterate, on a ladder that it first raises
// until the ladder's own doubt is small beside that error.
func (r *run) judge() (met bool, err error) {
	s, l, settings := r.stages, r.ladder, r.p.Settings
	var answer *auto.Answer
	for {
		if l.Resting() {
			answer = r.better()
			doubt := max(l.Doubt().Relative(), l.Fine.Eps)
			if l.Exhausted() != refine.None || l.Coarse != nil && doubt < answer.Estimate.Relative() && l.Deep(answer.Estimate.Relative()) ||
				answer.Estimate.Plus(doubt).Excess(settings) <= 1 {
				break
			}
		}
		if _, err := r.climb(0); err != nil {
			return false, err
		}
	}
	s.best, s.bestRank = answer.Solution.Slabs, answer.Rank
	s.estimate, s.judged = answer.Estimate.Relative(), s.trainer.Updates()
	r.record(fmt.Sprint("stage ", s.trainer.Stage()), s.trainer.Rank(), s.loss, s.estimate)
	r.settle()
	return answer.Estimate.Excess(settings) <= 1, nil
}

// better returns the better of the present iterate and the best earlier one.
func (r *run) better() *auto.Answer {
	s, l := r.stages, r.ladder
	judged := func(slabs []solution.Slab, rank int) *auto.Answer {
		a := &auto.Answer{Solution: &solution.Solution{Timed: r.p.Timed, Interactions: r.p.Interactions, Slabs: slabs}, Rank: rank}
		if a.Estimate = l.Estimate(a.Solution, false); l.Exhausted() == refine.Divergence {
			a.Limit = refine.Divergence
		}
		// An error below the ladder's doubt has no witness.
		if doubt := l.Doubt(); l.Coarse != nil && a.Estimate.Relative() < max(doubt.Relative(), l.Fine.Eps) {
			a.Estimate = doubt.Plus(l.Fine.Eps)
		}
		return a
	}
	slab := s.trainer.Solution().Slabs[0]
	if !finiteSlab(slab) {
		slab = refine.ChainSlab(slab.Spaces, slab.Chain)
	}
	answer := judged([]solution.Slab{slab}, slab.Components.Rank())
	if len(s.best) > 0 {
		if earlier := judged(s.best, s.bestRank); earlier.Estimate.Relative() < answer.Estimate.Relative() {
			return earlier
		}
	}
	return answer
}

func finiteSlab(slab solution.Slab) bool {
	sum := 0.0
	for _, scale := range slab.Components.Scales {
		sum += scale.Frac
	}
	for _, factor := range slab.Components.Factors {
		sum += linalg.Norm(factor.Data)
	}
	return !math.IsNaN(sum - sum)
}
