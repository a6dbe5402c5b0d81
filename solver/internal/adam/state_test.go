package adam

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"tsmpi/solver/problem"
)

var twoStages = []problem.Stage{{Rank: 2, Steps: 10}, {Rank: 3, Steps: 10}}

func TestResumingGivesTheSameBits(t *testing.T) {
	for _, e := range []example{load(t, burgers), load(t, "paper/wave", "domain.dim=3", "solver.samples=70")} {
		e = e.withStages(twoStages...)
		want := finish(e.trainer(t, nil)).State()
		for broken := e.trainer(t, nil); !broken.Done(); broken.Step() {
			_, _ = broken.Iterate() // It must not panic.
			resumed := e.trainer(t, nil)
			if err := resumed.Restore(broken.State()); err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(finish(resumed).State(), want) {
				t.Fatalf("a resume after %d updates ends elsewhere", broken.Updates())
			}
		}
	}
}

func TestResumingGoesOnToMoreStepsAndStages(t *testing.T) {
	e := load(t, burgers)
	want := finish(e.withStages(twoStages...).trainer(t, nil)).State()
	saved := finish(e.withStages(twoStages[0]).trainer(t, nil)).State()
	further, longer := e.withStages(twoStages...).trainer(t, nil), e.withStages(problem.Stage{Rank: 2, Steps: 25}).trainer(t, nil)
	for _, tr := range []*Trainer{further, longer} {
		if err := tr.Restore(saved); err != nil || tr.Done() {
			t.Fatalf("error %v, done %v", err, tr.Done())
		}
	}
	if !reflect.DeepEqual(finish(further).State(), want) {
		t.Error("a further stage ends elsewhere than if it had been planned")
	}
	if n := finish(longer).Updates(); n != 25 {
		t.Errorf("%d updates, want 25", n)
	}
}

func TestRestoreRefusesWhatDoesNotFit(t *testing.T) {
	e := load(t, burgers).withStages(twoStages...)
	tr := finish(e.trainer(t, nil))
	saved := tr.State()
	for name := range saved {
		good := saved.Get(name)
		with := func(x float64) []float64 { return append([]float64{x}, good[1:]...) }
		damages := [][]float64{nil, good[1:], append(slices.Clone(good), 0), with(math.NaN()), with(math.Inf(1))}
		if slices.Contains([]string{"adam.counters", "adam.scales", "adam.square", "adam.shape", "adam.version"}, name) {
			damages = append(damages, with(-1))
		}
		for i, bad := range damages {
			s := maps.Clone(saved)
			if s.Set(name, bad...); tr.Restore(s) == nil {
				t.Errorf("damage %d to %s goes unnoticed", i, name)
			}
		}
	}
	if !reflect.DeepEqual(tr.State(), saved) {
		t.Error("a refused state changed the trainer")
	}
	for name, other := range map[string]example{
		"fewer stages":  e.withStages(twoStages[0]),
		"another rank":  e.withStages(twoStages[0], twoStages[0]),
		"other modes":   load(t, burgers, "domain.modes=7").withStages(twoStages...),
		"other frames":  load(t, burgers, "solver.initial_penalty=1").withStages(twoStages...),
		"another order": e.withStages(twoStages[1], twoStages[0]),
	} {
		if other.trainer(t, nil).Restore(saved) == nil {
			t.Errorf("a job with %s takes the state", name)
		}
	}
}
