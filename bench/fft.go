package main

/*
#cgo LDFLAGS: -lfftw3
#include <fftw3.h>

// plan describes a batch of transforms by the distances, in doubles, between
// the entries of one transform and between transforms.
static fftw_plan plan(int n, int batch, int entry, int next, double *re, double *im, double *outRe, double *outIm) {
	fftw_iodim length = {n, entry, entry}, many = {batch, next, next};
	return fftw_plan_guru_split_dft(1, &length, 1, &many, re, im, outRe, outIm, FFTW_MEASURE);
}

static void execute(int times, fftw_plan p) {
	while (times--)
		fftw_execute(p);
}

static const char *version(void) { return fftw_version; }
*/
import "C"

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tsmpi/fft"
	"tsmpi/simd"
)

func init() { sections["fft"] = fftTable }

const fftBatch = 256

// An fftLayout places entry j of transform b at j*entry + b*next, and its
// imaginary part imag further on.
type fftLayout struct {
	name              string
	entry, next, imag int
}

// fftLayouts returns the layouts that FFTW may choose from. The first is ours.
func fftLayouts(n int) []fftLayout {
	return []fftLayout{
		{"split columns, side by side", 2 * fftBatch, 1, fftBatch},
		{"split columns", fftBatch, 1, n * fftBatch},
		{"split rows", 1, n, n * fftBatch},
		{"interleaved columns", 2 * fftBatch, 2, 1},
		{"interleaved rows", 2, 2 * n, 1},
	}
}

func fftTable() (table, error) {
	t := table{header: []string{"Length", "FFTW's best layout", "FFTW, ns"}}
	t.note = fmt.Sprintf("Peer: `%s` with `FFTW_MEASURE`. Times are for one complex transform in a batch of %d. "+
		"FFTW has the best of five layouts, each in and out of place. Ours is the one that the solver uses, timed in place: "+
		"a column for each transform, with the real parts in the left half of a row and the imaginary parts in the right.", C.GoString(C.version()), fftBatch)
	ratios := make([][]float64, len(vectorSets()))
	for _, n := range []int{32, 48, 64, 96, 128, 256} {
		layout, seconds, err := raceFFT(n)
		if err != nil {
			return t, err
		}
		each := func(s float64) string { return fmt.Sprintf("%.1f", 1e9*s/fftBatch) }
		row := []string{fmt.Sprint(n), layout, each(seconds[0])}
		for i, s := range seconds[1:] {
			ratios[i] = append(ratios[i], seconds[0]/s)
			row = append(row, each(s), fmt.Sprintf("%.2f", seconds[0]/s))
		}
		t.rows = append(t.rows, row)
	}
	means := []string{"Geometric mean", "", ""}
	for i, set := range vectorSets() {
		t.header = append(t.header, set.String()+", ns", "Ratio")
		means = append(means, "", fmt.Sprintf("%.2f", stat.GeometricMean(ratios[i], nil)))
	}
	t.rows = append(t.rows, means)
	return t, nil
}

// raceFFT times FFTW in its best layout and then each of our sets, once they
// agree on the result. The timed data are zeros, which repeated transforms in
// place do not blow up.
func raceFFT(n int) (best string, seconds []float64, err error) {
	size := 2 * n * fftBatch
	in, out, input := aligned(size), aligned(size), make([]float64, size)
	for i := range input {
		input[i] = rand.NormFloat64()
	}
	var names []string
	var contenders []contender
	var want []float64
	for _, l := range fftLayouts(n) {
		for place, dst := range [][]float64{in, out} {
			p := C.plan(C.int(n), fftBatch, C.int(l.entry), C.int(l.next),
				(*C.double)(&in[0]), (*C.double)(&in[l.imag]), (*C.double)(&dst[0]), (*C.double)(&dst[l.imag]))
			defer C.fftw_destroy_plan(p)
			names = append(names, l.name+[]string{", in place", ", out of place"}[place])
			contenders = append(contenders, func(times int) { C.execute(C.int(times), p) })
			if want == nil {
				copy(in, input)
				contenders[0](1)
				want = slices.Clone(dst)
			}
		}
	}
	plan, planes := fft.NewPlan(n), simd.Planes{Re: in, Im: in[fftBatch:], Stride: 2 * fftBatch}
	for _, set := range vectorSets() {
		ours := on(set, func() { plan.Forward(planes, planes, fftBatch) })
		copy(in, input)
		ours(1)
		if !(floats.Distance(in, want, math.Inf(1)) < 1e-12) {
			return "", nil, fmt.Errorf("%s and FFTW disagree at length %d", set, n)
		}
		contenders = append(contenders, ours)
	}
	clear(in)
	seconds = race(contenders...)
	runtime.KeepAlive(out)
	fastest := floats.MinIdx(seconds[:len(names)])
	return names[fastest], append([]float64{seconds[fastest]}, seconds[len(names):]...), nil
}
