package estimate

import (
	"math"
	"testing"
)

// climb runs the schedule on a model whose error at each accuracy is known, and returns its rungs.
func climb(tolerance float64, errorAt func(accuracy float64) float64) (rungs []Rung) {
	floor := Floor(2)
	goal := Goal(tolerance, floor)
	rungs = []Rung{{Accuracy: Rough(goal)}}
	for len(rungs) < 40 && !Stagnant(rungs) {
		accuracy := Next(rungs, goal, floor)
		rungs = append(rungs, Rung{Accuracy: accuracy, Gap: errorAt(rungs[len(rungs)-1].Accuracy) - errorAt(accuracy)})
		last := &rungs[len(rungs)-1]
		if last.Excess = Safety(rungs, 0) * last.Gap / tolerance; last.Excess <= 1 && len(rungs) > 2 && Deep(rungs, goal, floor) {
			break
		}
	}
	return rungs
}

func TestTheEstimateHoldsAtAnyOrderOfConvergence(t *testing.T) {
	for _, order := range []float64{2, 1, 0.5, 0.3} {
		for _, factor := range []float64{0.01, 1, 30} {
			const tolerance = 1e-2
			errorAt := func(accuracy float64) float64 { return factor * math.Pow(accuracy, order) }
			rungs := climb(tolerance, errorAt)
			truth, estimate := errorAt(rungs[len(rungs)-2].Accuracy), rungs[len(rungs)-1].Excess*tolerance
			if estimate > tolerance || estimate < truth/1.5 || estimate > 3*truth {
				t.Errorf("order %g, factor %g: estimate %.2g for an error of %.2g, after %d levels", order, factor, estimate, truth, len(rungs))
			}
		}
	}
}

func TestErrorsThatFollowTheAccuracyTakeFewLevels(t *testing.T) {
	for tolerance, most := range map[float64]int{1e-2: 3, 1e-4: 3, 1e-6: 3, 1e-9: 4, 1e-12: 5} {
		if rungs := climb(tolerance, func(accuracy float64) float64 { return accuracy }); len(rungs) > most {
			t.Errorf("tolerance %g takes %v", tolerance, rungs)
		}
	}
}

// The second level was nearly right, and the last two share an error of 1e-3.
func TestLevelsThatDriftAwayAreNotTrustedWhereTheyAgree(t *testing.T) {
	rungs := []Rung{{Accuracy: 1e-3}, {Accuracy: 1e-6, Gap: 1e-4}, {Accuracy: 1e-8, Gap: 1e-7}, {Accuracy: 1e-9, Gap: 4e-6}, {Accuracy: 1e-12, Gap: 1e-3}, {Accuracy: 1e-14, Gap: 2e-4}}
	if estimate := Safety(rungs, 0) * 2e-4; estimate < 1e-3 {
		t.Errorf("the estimate is %.1e", estimate)
	}
}

func TestLevelsThatKeepTheirDistanceAreStagnant(t *testing.T) {
	rungs := climb(1e-6, func(accuracy float64) float64 { return 1e-3 * math.Log(accuracy) })
	if !Stagnant(rungs) || rungs[len(rungs)-1].Excess <= 1 {
		t.Errorf("got %v", rungs)
	}
}
