package simd

import "sync"

const (
	// A band of a is at most bandRows by bandDepth, so that it stays in the
	// second-level cache while the panels of b pass by.
	bandRows  = 256
	bandDepth = 256
	// bandStride keeps the rows of a copied band out of each other's cache sets.
	bandStride = bandDepth + 8
	// packUses is how often each element must be used for a copy, which is
	// aligned and contiguous, to pay.
	packUses = 96
	// farStride is the step through a from which it is worth copying.
	farStride = 256
	// dotsWidth is the most rows of b that the dots kernel takes.
	dotsWidth = 4
)

// panelWidth is the columns of the panel kernel's widest tile.
var panelWidth = [...]int{Generic: 4, AVX2: 8, AVX512: 32}

// The buffers for copies of b and a. Allocations of their sizes start on a page.
type (
	packedPanel [bandDepth * 32]float64
	packedBand  [bandRows * bandStride]float64
)

var (
	panels = sync.Pool{New: func() any { return new(packedPanel) }}
	bands  = sync.Pool{New: func() any { return new(packedBand) }}
)

// Gemm sets c to alpha*op(a)*op(b) + beta*c, where op transposes if asked to,
// op(a) is m by k and op(b) is k by n. The matrices are row-major, with rows lda,
// ldb and ldc apart, and c shares no element with a or b. If beta is 0, c is not
// read. Gemm panics if a matrix does not fit its slice.
func Gemm(transA, transB bool, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if m <= 0 || n <= 0 {
		return
	}
	mustFit(m, n, c, ldc, 1)
	if k <= 0 || alpha == 0 {
		scaleRows(m, n, beta, c, ldc)
		return
	}
	// The steps in memory down a column and along a row, of op(a) and op(b).
	downA, alongA, downB, alongB := lda, 1, ldb, 1
	if transA {
		downA, alongA = 1, lda
	}
	if transB {
		downB, alongB = 1, ldb
	}
	mustFit(m, k, a, downA, alongA)
	mustFit(k, n, b, downB, alongB)
	if beta == 0 {
		beta = 0 // the kernels compare bits, and -0 has others
	}
	if n == 1 && ldc == 1 { // a column of c is a row of its transpose, which fills the vectors
		m, n, a, b = n, m, b, a
		downA, alongA, downB, alongB = alongB, downB, alongA, downA
	}
	switch {
	case alongB == 1 && (n > 1 || k == 1) && m < packUses && k <= 64: // too small to need blocks
		panel(m, n, k, alpha, a, downA, alongA, b, downB, beta, c, ldc)
	case alongA == 1 && downB == 1 && preferDots(m, n, k):
		for j := 0; j < n; j += dotsWidth {
			dots(m, min(dotsWidth, n-j), k, alpha, a, downA, b[j*alongB:], alongB, beta, c[j:], ldc)
		}
	default:
		blocked(m, n, k, alpha, a, downA, alongA, b, downB, alongB, beta, c, ldc)
	}
}

// preferDots tells whether summing across the lanes of every entry of c costs
// less than transposing b and leaving lanes idle.
func preferDots(m, n, k int) bool { return min(m, n) <= 12 && (k >= 4*m || k >= 16*n) }

// blocked cuts a product into bands of a, and copies a band whose steps would
// each land on another page, if enough columns of b make that pay.
func blocked(m, n, k int, alpha float64, a []float64, downA, alongA int, b []float64, downB, alongB int, beta float64, c []float64, ldc int) {
	var buffer *packedBand
	if alongA >= farStride && downA == 1 && n >= packUses {
		buffer = bands.Get().(*packedBand)
		defer bands.Put(buffer)
	}
	depth, height := evenPart(k, bandDepth), evenPart(m, bandRows)
	for p := 0; p < k; p += depth {
		for i := 0; i < m; i += height {
			mb, kb := min(height, m-i), min(depth, k-p)
			from, down, along := a[i*downA+p*alongA:], downA, alongA
			if buffer != nil {
				transpose(kb, mb, from, alongA, buffer[:], bandStride)
				from, down, along = buffer[:], bandStride, 1
			}
			band(mb, n, kb, alpha, from, down, along, b[p*downB:], downB, alongB, beta, c[i*ldc:], ldc)
		}
		beta = 1
	}
}

// band multiplies a band of a by each panel of b.
func band(m, n, k int, alpha float64, a []float64, downA, alongA int, b []float64, downB, alongB int, beta float64, c []float64, ldc int) {
	width := panelWidth[active]
	if alongB == 1 && (m < packUses || n <= width) {
		panel(m, n, k, alpha, a, downA, alongA, b, downB, beta, c, ldc)
		return
	}
	buffer := panels.Get().(*packedPanel)
	for j := 0; j < n; j += width {
		nb := min(width, n-j)
		if alongB == 1 {
			pack(k, nb, b[j:], downB, buffer[:], width)
		} else {
			transpose(nb, k, b[j*alongB:], alongB, buffer[:], width)
		}
		panel(m, nb, k, alpha, a, downA, alongA, buffer[:], width, beta, c[j:], ldc)
	}
	panels.Put(buffer)
}

// evenPart returns the size, at most limit, of the fewest equal parts that cover n.
func evenPart(n, limit int) int {
	if n <= limit {
		return n
	}
	parts := (n + limit - 1) / limit
	return min(limit, ((n+parts-1)/parts+7)&^7)
}

// Transpose sets dst, which is cols by rows, to the transpose of src. Their rows
// are ldd and lds apart, and they do not overlap.
func Transpose(rows, cols int, src []float64, lds int, dst []float64, ldd int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	mustFit(rows, cols, src, lds, 1)
	mustFit(cols, rows, dst, ldd, 1)
	transpose(rows, cols, src, lds, dst, ldd)
}

// mustFit keeps the assembly, which checks nothing, inside x.
func mustFit(rows, cols int, x []float64, down, along int) {
	if down|along < 0 || (rows-1)*down+(cols-1)*along >= len(x) {
		panic("simd: a matrix does not fit its slice")
	}
}

func scaleRows(m, n int, beta float64, c []float64, ldc int) {
	for i := range m {
		if row := c[i*ldc:][:n]; beta == 0 {
			clear(row)
		} else {
			scale(beta, row)
		}
	}
}
