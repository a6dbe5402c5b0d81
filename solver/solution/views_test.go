package solution_test

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"tsmpi/basis"
	"tsmpi/internal/npz"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/solution"
	"tsmpi/solver/solution/solutiontest"
)

// line returns constant + slope*x on [0, hi].
func line(t *testing.T, hi, constant, slope float64) solution.Slab {
	return projection(t, repeated(basis.Spectral{Hi: hi, Modes: 2}, 1), func(_ int, x float64) float64 { return constant + slope*x })
}

func reread(t *testing.T, s *solution.Solution) *solution.Solution {
	back, err := solution.Read(encode(t, s))
	must(t, err)
	return back
}

// Of three solves of 1 + x one is right, and it takes each place in turn.
func TestEveryReadingComesFromTheViewThatIsRight(t *testing.T) {
	for right := range 3 {
		all := make([]*solution.Solution, 3)
		for k := range all {
			// A view that has lost the solution has a tiny absolute error.
			all[k] = witnessed(line(t, 1, 2e-12, -1e-12), line(t, 1, 1e-12, 1e-12), 1e-6)
		}
		all[right] = witnessed(line(t, 1, 1, 1), line(t, 1, 1, 1+1e-9), 1e-6)
		all[0].Views = all[1:]
		s := reread(t, all[0])
		u := s.Quantities()[0]
		points, err := s.Evaluator().Numbers(linalg.Matrix{Rows: 1, Cols: 2, Data: []float64{0, 0.5}})
		must(t, err)
		stats, err := s.Statistics(t.Context(), u.Parts[0], 1, nil, true)
		must(t, err)
		grid, err := s.Grid(t.Context(), u, problem.Integral, nil, solution.Cut{Site: 1, At: []float64{0, 0.25}})
		must(t, err)
		sampler, mass, err := s.Sampler(t.Context(), u, 1, false)
		must(t, err)
		for want, n := range map[float64]solution.Number{
			2 / 1.5: query(t, s, "at(u, 1)/mean(u)"), 1.5: points[0], math.Sqrt(1.0 / 12): stats.Std, 1.25: grid[0][1], 1: stats.First[0],
		} {
			if near(t, right, n.Value, want, 1e-12); s.Grade(n) != solution.Good {
				t.Errorf("view %d: %v has the relative error %v", right, want, n.Relative())
			}
		}
		near(t, "the mass", mass.Value, 1.5, 1e-12)
		if mean := stat.Mean(sampler.Draw(4000, rand.New(rand.NewPCG(1, 2))).Data, nil); math.Abs(mean-5.0/9) > 0.02 {
			t.Errorf("view %d: the samples have the mean %v", right, mean)
		}
	}
}

func TestOneOutputCombinesViews(t *testing.T) {
	// Each solve has one of u = 1 and v = 2 right.
	solved := func(u, v float64) *solution.Solution {
		fields := func(u, v float64) []solution.Field { return []solution.Field{{line(t, 1, u, 0)}, {line(t, 1, v, 0)}} }
		return &solution.Solution{
			Unknowns: []solution.Unknown{{Name: "u"}, {Name: "v"}}, Tolerance: 1e-6,
			States: []solution.State{{Fields: fields(u, v), Witness: fields(1, 2)}},
		}
	}
	s := solved(1, 3)
	s.Views = []*solution.Solution{solved(4, 2)}
	numbers, err := s.Evaluator().Numbers(linalg.Matrix{Rows: 1, Cols: 2, Data: []float64{0, 0.5}})
	must(t, err)
	near(t, "u", numbers[0].Value, 1, 1e-12)
	near(t, "v", numbers[1].Value, 2, 1e-12)
	near(t, "their ratio", query(t, s, "mean(v)/mean(u)").Value, 2, 1e-12)
}

func TestEachStateKeepsItsViews(t *testing.T) {
	s, view := witnessed(line(t, 1, 5, 0), line(t, 1, 1, 0), 1e-6), witnessed(line(t, 1, 1, 0), line(t, 1, 1, 0), 1e-6)
	s.States = append(s.States, s.States[0])
	view.States = append(view.States, witnessed(line(t, 1, 2, 0), line(t, 1, 2, 0), 1e-6).States...)
	s.Views = []*solution.Solution{view}
	for k := range 2 {
		state, err := reread(t, s).State(k)
		must(t, err)
		near(t, k, query(t, state, "mean(u)").Value, float64(k+1), 1e-12)
	}
}

func TestAViewIsAWholeSetOfArraysUnderAPrefix(t *testing.T) {
	s := solutiontest.Random(1, fileShapes[0])
	view := solutiontest.Random(2, fileShapes[0])
	want, err := readArrays(encode(t, s))
	must(t, err)
	own, err := readArrays(encode(t, view))
	must(t, err)
	for name, values := range own {
		want["view1_"+name] = values
	}
	s.Views = []*solution.Solution{view}
	got, err := readArrays(encode(t, s))
	if must(t, err); !maps.EqualFunc(got, want, slices.Equal) || !bytes.Equal(encode(t, reread(t, s)), encode(t, s)) {
		t.Error("the file has other arrays, or other bytes when written again")
	}
	delete(got, "view1_cores")
	var damaged bytes.Buffer
	must(t, npz.Write(&damaged, got))
	if _, err := solution.Read(damaged.Bytes()); err == nil || !strings.Contains(err.Error(), "cores") {
		t.Errorf("a view without its cores gave %v", err)
	}
}

func TestAViewOfAnotherBoxIsRefused(t *testing.T) {
	s := solution.Of(false, line(t, 1, 1, 1))
	s.Views = []*solution.Solution{solution.Of(false, line(t, 2, 1, 1))}
	if _, err := solution.Read(encode(t, s)); err == nil || !strings.Contains(err.Error(), "another problem") {
		t.Errorf("got %v", err)
	}
}
