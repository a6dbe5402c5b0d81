package auto

import (
	"math"
	"slices"
	"testing"

	"tsmpi/job"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/state"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

func torsion(t *testing.T, rest string, overrides ...string) *problem.Problem {
	t.Helper()
	j, err := job.Parse([]byte(`domain = {dim = 30, interval = [0, 1], basis = "legendre", boundary = "u = 0"}
equation = {pde = "-lap(u) = 1"}
`+rest), overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return j.Problem
}

func TestOutputsThatCanShareANormDo(t *testing.T) {
	groups := grouped(torsion(t, `[output]
centre = "at(u, 0.5)"
mass = "integral(u)"
ratio = "at(u, 0.2)/mean(u)"
section = "mean(at(u, x[1] = 0.5))"
slope = "at(dx(u, 1), 0.5)"`))
	var got [][]string
	for _, g := range groups {
		var names []string
		for _, output := range g.Outputs {
			names = append(names, output.Name)
		}
		got = append(got, names)
	}
	want := [][]string{{"mass", "ratio", "section"}, {"centre", "slope"}, {"ratio"}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("got the groups %v, want %v", got, want)
	}
	if part, whole := groups[2].Settings.Tolerance, groups[1].Settings.Tolerance; part != whole/2 {
		t.Errorf("one of a quotient's two parts has the tolerance %g of %g", part, whole)
	}
}

// The generator of independent Markov chains annuls the product of their stationary laws,
// also where each site's part has lost a multiple of the identity to a term of its own.
func TestTheMeanFieldOfAKroneckerSumIsItsNullVector(t *testing.T) {
	const sites, shift = 3, 5
	w := new(linalg.Work)
	op := tt.Identity(sites, sites*shift)
	for j := range sites {
		up, down := float64(j+1), 2.0
		part := linalg.Matrix{Rows: 3, Cols: 3, Data: []float64{-up - shift, down, 0, up, -up - down - shift, down, 0, up, -down - shift}}
		term := tt.Identity(sites, 1)
		term[j].Blocks[0].Matrix = &part
		op = op.Plus(term)
	}
	modes := []int{3, 3, 3}
	x := tttest.Dense(meanField(w, op, modes))
	image := w.Mul(tttest.DenseOperator(op, modes), linalg.Matrix{Rows: len(x), Cols: 1, Data: x})
	if norm, residual := linalg.Norm(x), linalg.Norm(image.Data); math.Abs(norm-1) > 1e-12 || residual > 1e-12 {
		t.Errorf("a vector of norm %g leaves the residual %g", norm, residual)
	}
}

func TestALadderGoesOnFromItsCheckpointToTheSameBits(t *testing.T) {
	p, w := torsion(t, "", "domain.dim=5", "solver.tolerance=1e-5"), new(linalg.Work)
	var ends [2][]float64
	for run := range ends {
		l, err := NewLadder(t.Context(), w, p, nil)
		for err == nil && len(l.Rungs) < 3 {
			if err = l.Step(t.Context(), l.Goal()); err == nil && run == 1 {
				saved := state.Arrays{}
				if err = l.Save(saved); err == nil {
					l, err = NewLadder(t.Context(), w, p, saved)
				}
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		if l.Fine.Accuracy > l.Coarse.Accuracy/4 || l.estimate.Gap == 0 {
			t.Errorf("a witness at %g is at the distance %g from a level at %g", l.Fine.Accuracy, l.estimate.Gap, l.Coarse.Accuracy)
		}
		for _, c := range l.Fine.States[0][0][0].Train.Cores() {
			ends[run] = append(ends[run], c.Data...)
		}
	}
	if !slices.Equal(ends[0], ends[1]) {
		t.Error("the resumed ladder ends elsewhere")
	}
}
