package main

/*
#cgo LDFLAGS: -lopenblas
#include <cblas.h>

// The loop is here so that OpenBLAS does not pay for a call from Go each time.
static void repeat(int times, int ta, int tb, int m, int n, int k, double *a, int lda, double *b, int ldb, double *c) {
	while (times--)
		cblas_dgemm(CblasRowMajor, ta ? CblasTrans : CblasNoTrans, tb ? CblasTrans : CblasNoTrans, m, n, k, 1, a, lda, b, ldb, 0, c, n);
}
*/
import "C"

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tsmpi/simd"
)

func init() {
	sections["gemm"] = func() (table, error) { return gemmTable(slices.Max(simd.Available()), products) }
	sections["gemm-avx2"] = func() (table, error) { return gemmTable(simd.AVX2, products[:6]) }
}

// peerKernels names the kernels of OpenBLAS that use each set.
var peerKernels = map[simd.ISA][]string{
	simd.AVX2:   {"Haswell", "Zen"},
	simd.AVX512: {"SkylakeX", "Cooperlake", "SapphireRapids"},
}

// product is a shape of Dgemm. Its form has N or T for each of a and b.
type product struct {
	m, n, k int
	form    string
}

var products = []product{
	{64, 64, 32, "NN"}, {64, 64, 32, "TN"}, {64, 64, 32, "NT"},
	{256, 256, 64, "NN"}, {256, 256, 64, "TN"}, {256, 256, 64, "NT"},
	{8, 8, 33, "TN"}, {8, 8, 33, "NT"}, {12, 800, 12, "NN"}, {12, 800, 12, "NT"}, {800, 12, 12, "NN"},
	{12, 12, 800, "TN"}, {12, 12, 800, "NT"}, {64, 15, 64, "NN"}, {500, 500, 33, "NT"}, {1000, 1000, 1000, "NN"},
}

// gemmTable requires OpenBLAS to be on the widest set that it is compared with.
func gemmTable(widest simd.ISA, products []product) (table, error) {
	kernel := C.GoString(C.openblas_get_corename())
	if want := peerKernels[widest]; want != nil && !slices.Contains(want, kernel) {
		return table{}, fmt.Errorf("OpenBLAS is on its %s kernel, and a fair match for %s is one of %v: see OPENBLAS_CORETYPE", kernel, widest, want)
	}
	sets := slices.DeleteFunc(vectorSets(), func(set simd.ISA) bool { return set > widest })
	C.openblas_set_num_threads(1)
	t := table{header: []string{"m, n, k", "Form", "OpenBLAS, GFLOP/s"}}
	t.note = fmt.Sprintf("Peer: `%s`.", C.GoString(C.openblas_get_config()))
	for _, set := range sets {
		use(set)
		t.header = append(t.header, set.String()+", GFLOP/s", "Ratio")
		t.note += fmt.Sprintf(" Peak with %s: %.0f GFLOP/s.", set, simd.Peak())
	}
	for _, p := range products {
		seconds, err := p.race(sets)
		if err != nil {
			return t, err
		}
		rate := func(s float64) string { return fmt.Sprintf("%.1f", 2e-9*float64(p.m*p.n*p.k)/s) }
		row := []string{fmt.Sprintf("%d, %d, %d", p.m, p.n, p.k), p.form, rate(seconds[0])}
		for _, s := range seconds[1:] {
			row = append(row, rate(s), fmt.Sprintf("%.2f", seconds[0]/s))
		}
		t.rows = append(t.rows, row)
	}
	return t, nil
}

// race times OpenBLAS and then each of our sets, once they agree on the result.
func (p product) race(sets []simd.ISA) ([]float64, error) {
	a, b, c := aligned(p.m*p.k), aligned(p.k*p.n), aligned(p.m*p.n)
	for _, x := range [][]float64{a, b} {
		for i := range x {
			x[i] = rand.NormFloat64()
		}
	}
	ta, lda, tb, ldb := 0, p.k, 0, p.n
	if p.form[0] == 'T' {
		ta, lda = 1, p.m
	}
	if p.form[1] == 'T' {
		tb, ldb = 1, p.k
	}
	contenders := []contender{func(times int) {
		C.repeat(C.int(times), C.int(ta), C.int(tb), C.int(p.m), C.int(p.n), C.int(p.k),
			(*C.double)(&a[0]), C.int(lda), (*C.double)(&b[0]), C.int(ldb), (*C.double)(&c[0]))
	}}
	contenders[0](1)
	want := append([]float64(nil), c...)
	for _, set := range sets {
		ours := on(set, func() { simd.Gemm(ta == 1, tb == 1, p.m, p.n, p.k, 1, a, lda, b, ldb, 0, c, p.n) })
		clear(c)
		ours(1)
		if !floats.EqualApprox(c, want, 1e-11) {
			return nil, fmt.Errorf("%s and OpenBLAS disagree on %v", set, p)
		}
		contenders = append(contenders, ours)
	}
	return race(contenders...), nil
}
