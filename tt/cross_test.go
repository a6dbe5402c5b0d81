package tt_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
	"tsmpi/tt/tttest"
)

// neighbours returns the train of the sum of own(x_j) + coupling x_j x_(j+1), with the same nodes on each site.
func neighbours(sites int, nodes []float64, own func(float64) float64, coupling float64) *tt.Train {
	c := tt.NewCore(3, len(nodes), 3)
	for k, x := range nodes {
		copy(c.Slice(0).Row(k), []float64{1, coupling * x, own(x)})
		c.Slice(1).Set(k, 2, x)
		c.Slice(2).Set(k, 2, 1)
	}
	t := tt.New(0, slices.Repeat([]tt.Core{c}, sites)...)
	t.Set(0, c.Band(0, 1))
	t.Set(sites-1, t.FromRight(new(linalg.Work), sites-1, linalg.Matrix{Rows: 3, Cols: 1, Data: []float64{0, 0, 1}}))
	return t
}

// composed returns f of a sum over equally spaced nodes in [-1, 1], with equal weights.
func composed(sites, modes int, f, own func(float64) float64, coupling float64) (tt.Composed, []float64) {
	nodes := make([]float64, modes)
	for k := range nodes {
		nodes[k] = 2*float64(k)/float64(modes-1) - 1
	}
	roots := slices.Repeat([][]float64{slices.Repeat([]float64{1}, modes)}, sites)
	return tt.Composed{F: f, Inner: neighbours(sites, nodes, own, coupling), Roots: roots}, nodes
}

func square(x float64) float64 { return x * x }

func cross(t *testing.T, c tt.Composed, accuracy tt.Accuracy) (*tt.Train, float64) {
	t.Helper()
	train, distance, err := c.Cross(t.Context(), new(linalg.Work), accuracy)
	if err != nil {
		t.Fatal(err)
	}
	return train, distance
}

func TestCrossKnowsItsError(t *testing.T) {
	for name, f := range map[string]func(float64) float64{"smooth": func(s float64) float64 { return 1 / (1 + s) }, "kinked": func(s float64) float64 { return math.Abs(s - 2) }} {
		c, _ := composed(6, 7, f, square, 0.7)
		train, distance := cross(t, c, tt.Accuracy{Relative: 1e-7, MaxRank: 40})
		want := tttest.Dense(c.Inner)
		for i, v := range want {
			want[i] = f(v)
		}
		gap := tttest.Distance(tttest.Dense(train), want)
		t.Log(name, gap, distance, train.Rank())
		if !(gap < 3*distance && distance < 3*gap) || (distance <= 1e-7) != (name == "smooth") {
			t.Errorf("%s: the error is %.2g and its estimate %.2g", name, gap, distance)
		}
	}
}

// gibbs returns exp(-rate * neighbours) exactly, with the last node as the bond.
func gibbs(sites int, nodes []float64, own func(float64) float64, coupling, rate float64) *tt.Train {
	n := len(nodes)
	c, first := tt.NewCore(n, n, n), tt.NewCore(1, n, n)
	for k, x := range nodes {
		first.Slice(0).Set(k, k, math.Exp(-rate*own(x)))
		for a, before := range nodes {
			c.Slice(a).Set(k, k, math.Exp(-rate*(own(x)+coupling*x*before)))
		}
	}
	t := tt.New(0, slices.Repeat([]tt.Core{c}, sites)...)
	t.Set(0, first)
	t.Set(sites-1, t.FromRight(new(linalg.Work), sites-1, linalg.Matrix{Rows: n, Cols: 1, Data: slices.Repeat([]float64{1}, n)}))
	return t
}

func relativeGap(got, want *tt.Train) float64 {
	w := new(linalg.Work)
	return tt.Norm(w, tt.Sum(got, want.Negated())).Over(tt.Norm(w, want))
}

func TestCrossOnALongChain(t *testing.T) {
	c, nodes := composed(200, 12, func(s float64) float64 { return math.Exp(-s) }, square, 0.5)
	train, distance := cross(t, c, tt.Accuracy{Relative: 1e-6})
	gap := relativeGap(train, gibbs(200, nodes, square, 0.5, 1))
	t.Log(gap, distance, train.Rank())
	if !(gap < 2e-6 && gap < 3*distance) {
		t.Errorf("the error is %.2g and its estimate %.2g", gap, distance)
	}
}

// The peak covers a few of 21^12 entries, and at nearly all others it is far below the rounding error of the background.
func TestCrossFindsANarrowPeak(t *testing.T) {
	const sites, rate = 12, 60
	own := func(x float64) float64 { return square(x - 0.3) }
	for _, background := range []float64{0, 1e-6} {
		c, nodes := composed(sites, 21, func(s float64) float64 { return background + math.Exp(-rate*s) }, own, 0.02)
		train, distance := cross(t, c, tt.Accuracy{Relative: 1e-6})
		flat := gibbs(sites, nodes, own, 0, 0).Times(linalg.NewScaled(background, 0))
		gap := relativeGap(train, tt.Sum(flat, gibbs(sites, nodes, own, 0.02, rate)))
		t.Log(gap, distance, train.Rank())
		if !(gap < 2e-6) {
			t.Errorf("on a background of %g the error is %.2g and its estimate %.2g", background, gap, distance)
		}
	}
}

func TestCrossReportsWhatItCannotDo(t *testing.T) {
	c, _ := composed(5, 6, math.Log, math.Sin, 0.5)
	if _, distance := cross(t, c, tt.Accuracy{Relative: 1e-6}); !math.IsNaN(distance) {
		t.Errorf("the logarithm of negative entries has the error %g", distance)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := c.Cross(ctx, new(linalg.Work), tt.Accuracy{Relative: 1e-6}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gives the error %v", err)
	}
}
