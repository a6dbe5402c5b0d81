package linalg

import (
	"sync"
	"unsafe"

	"tsmpi/simd"
)

// scratch hands out temporary storage that starts on cache lines and is reused
// from one factorisation to the next.
type scratch struct {
	data []float64
	used int
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func newScratch() *scratch { return scratches.Get().(*scratch) }

// release ends the life of all that s handed out.
func (s *scratch) release() {
	s.used = 0
	scratches.Put(s)
}

// take returns n numbers of any value.
func (s *scratch) take(n int) []float64 {
	size := padded(n)
	if s.used+size > len(s.data) {
		fresh := make([]float64, s.used+size+len(s.data)/2+8)
		s.data = fresh[-uintptr(unsafe.Pointer(&fresh[0]))%64/8:]
	}
	s.used += size
	return s.data[s.used-size:][:n:n]
}

func (s *scratch) zeros(n int) []float64 {
	x := s.take(n)
	clear(x)
	return x
}

// padded rounds n up to whole cache lines.
func padded(n int) int { return (n + 7) &^ 7 }

// matrix returns zeros, with the rows padded to whole cache lines. Kernels run
// over that padding, which stays zero, and so need no masks.
func (s *scratch) matrix(rows, cols int) Matrix {
	return Matrix{rows, padded(cols), s.zeros(rows * padded(cols))}
}

func (s *scratch) identity(n int) Matrix {
	m := s.matrix(n, n)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// load returns a, or its transpose, with its rows padded as by matrix.
func (s *scratch) load(a Matrix, transposed bool) Matrix {
	rows, cols := shape(a, transposed)
	out := Matrix{rows, padded(cols), s.take(rows * padded(cols))}
	for i := range rows {
		clear(out.Row(i)[cols:])
		if !transposed {
			copy(out.Row(i), a.Row(i))
		}
	}
	if transposed {
		simd.Transpose(a.Rows, a.Cols, a.Data, a.Cols, out.Data, out.Cols)
	}
	return out
}

// from returns the storage from row i and column j on.
func (m Matrix) from(i, j int) []float64 { return m.Data[i*m.Cols+j:] }
