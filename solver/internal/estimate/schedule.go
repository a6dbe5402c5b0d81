// Package estimate judges a solution by its distance from a more accurate one,
// its witness, and decides from the levels so far how accurate the next should be.
// It solves nothing: its decisions are pure functions.
package estimate

import (
	"math"

	"tsmpi/tt"
)

const (
	// WitnessStep is how much more accurate than a level its witness is, at the least.
	WitnessStep = 4
	// leastSafety covers a witness whose error is a third of the solution's: 1/(1 - 1/3).
	leastSafety = 1.5
	// mostSafety covers one whose error is 95% of it. Slower than that, the levels count as stagnant.
	mostSafety = 20
	// aim is the share of the tolerance that a level aims at. Times leastSafety it leaves a quarter to spare.
	aim = 0.5
	// coarsest is the accuracy of a first look at the solution.
	coarsest = 1e-2
	// Hidden is the share of its accuracy that a witness is taken to have in common with the solution. Both round
	// away any part that is below about a third of that accuracy, and their distance then does not show it.
	Hidden = 0.1
	// sharpest is the accuracy below which it is not worth knowing that an error is smaller still.
	sharpest = 1e-12
	// stride is the largest step in accuracy over which a level is still a useful start for the next.
	stride = 1e4
)

// Rung is what is remembered of a level.
type Rung struct {
	// Accuracy is the relative accuracy that the level aimed at.
	Accuracy float64
	// Gap is its relative distance from the level before, in what the tolerance applies to.
	// Excess is the estimated error of that earlier level over the error allowed. The first rung has neither.
	Gap, Excess float64
}

// Floor is the relative error that rounding leaves in a sweep over all sites, as a random walk.
func Floor(sites int) float64 { return 2 * tt.Noise * math.Sqrt(float64(sites)) }

// Rounding is the relative error that no level can see. A product over the
// axes adds up its factors' errors, which are the same on all levels.
func Rounding(sites int) float64 { return 1.5 * tt.Noise * float64(sites) }

// Goal returns the accuracy at which a level should meet a relative tolerance.
func Goal(tolerance, floor float64) float64 {
	return max(aim*min(tolerance, 1.0/mostSafety), WitnessStep*floor)
}

// Rough returns the accuracy of a first level that only prepares for the one at the goal.
func Rough(goal float64) float64 {
	return max(min(coarsest, goal*stride), WitnessStep*goal, coarsest/WitnessStep/WitnessStep)
}

// order returns the θ in error ∝ accuracy^θ that the last three rungs show, and whether they show one.
// Gaps below noise are rounding errors, which are independent and have no order. Nor has a gap that was hidden.
func order(rungs []Rung, noise float64) (theta float64, known bool) {
	if len(rungs) < 3 {
		return 1, false
	}
	first, coarse, fine := rungs[len(rungs)-3], rungs[len(rungs)-2], rungs[len(rungs)-1]
	if fine.Gap <= noise || coarse.Gap <= max(noise, Hidden*coarse.Accuracy) {
		return 1, false
	}
	return math.Log(fine.Gap/coarse.Gap) / math.Log(coarse.Accuracy/first.Accuracy), true
}

// plannedOrder returns the order to plan with. Below a half, the next levels will tell more than an extrapolation.
func plannedOrder(rungs []Rung) float64 {
	theta, _ := order(rungs, 0)
	return min(max(theta, 0.5), 1)
}

// Safety returns the factor from the last gap to the error of the last level but one.
//
// If the witness's error is ρ times the solution's, that factor is 1/(1 - ρ), with ρ = (ratio of the last two
// accuracies)^θ. So algebraic convergence, where neighbouring levels share most of their error, is extrapolated.
//
// An error far above its level's accuracy comes from a few amplified parts, and falls in steps as each is caught.
// Two levels on one step agree. So the gap is then taken to have fallen no faster than the accuracy.
// Stagnant levels scatter, and the last two may be near each other by chance. So their widest gap counts.
func Safety(rungs []Rung, noise float64) float64 {
	theta, known := order(rungs, noise)
	if !known {
		return leastSafety
	}
	if !(theta > 0) {
		// The earlier levels agreed by luck, or nothing converges.
		return mostSafety
	}
	first, coarse, fine := rungs[len(rungs)-3], rungs[len(rungs)-2], rungs[len(rungs)-1]
	safety := 1 / (1 - math.Pow(fine.Accuracy/coarse.Accuracy, theta))
	if Hidden*coarse.Gap > first.Accuracy {
		safety = max(safety, leastSafety*coarse.Gap/fine.Gap*coarse.Accuracy/first.Accuracy)
	}
	if Stagnant(rungs) {
		safety = max(safety, leastSafety*max(first.Gap, coarse.Gap)/fine.Gap)
	}
	return min(max(safety, leastSafety), mostSafety)
}

// Deep reports whether the last level looked well below the goal. Two levels that
// did not can agree because both rounded the same part away.
func Deep(rungs []Rung, goal, floor float64) bool {
	return len(rungs) > 1 && rungs[len(rungs)-1].Accuracy <= max(goal/WitnessStep, WitnessStep*floor)
}

// Blunt reports whether the last gap is so small that the estimate is nearly all Hidden. A far
// tighter level would make it sharp, and is cheap for the very reason that the gap is small.
func Blunt(rungs []Rung) bool {
	fine := rungs[len(rungs)-1]
	return len(rungs) > 1 && fine.Gap < Hidden*Hidden*fine.Accuracy && fine.Accuracy > WitnessStep*sharpest
}

// Next returns the accuracy of the next level.
func Next(rungs []Rung, goal, floor float64) float64 {
	fine := rungs[len(rungs)-1]
	wanted, power := goal, 1/plannedOrder(rungs)
	if len(rungs) > 1 {
		// This would give an excess of aim. A slow order is trusted only over as many digits as it was seen.
		coarse, gain := rungs[len(rungs)-2], aim/fine.Excess
		seen := coarse.Accuracy / rungs[max(len(rungs)-3, 0)].Accuracy
		wanted = min(goal, coarse.Accuracy*gain*math.Pow(max(gain, seen), power-1))
		if fine.Excess <= 1 {
			wanted = goal / WitnessStep
		}
		if fine.Excess <= 1 && Blunt(rungs) {
			wanted = min(wanted, max(fine.Gap/Hidden, fine.Accuracy/stride, sharpest))
		}
	}
	if wanted < fine.Accuracy/stride/WitnessStep {
		// Stop on the way, but leave the cheap part of it behind.
		wanted = max(fine.Accuracy/stride, math.Sqrt(fine.Accuracy*wanted))
	}
	// The last level but one leaves room for a witness at the floor.
	if wanted = max(min(wanted, fine.Accuracy/math.Pow(WitnessStep, power)), WitnessStep*floor); wanted > fine.Accuracy/2 {
		return floor
	}
	return wanted
}

// Stagnant reports whether the last three levels have all failed to come nearer to their neighbours than an earlier one did.
func Stagnant(rungs []Rung) bool {
	const patience = 3
	if len(rungs) < patience+2 {
		return false
	}
	before := rungs[len(rungs)-patience-1].Gap
	for _, r := range rungs[len(rungs)-patience:] {
		if r.Gap < before*(1-1.0/mostSafety) {
			return false
		}
	}
	return true
}
