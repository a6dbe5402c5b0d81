package grid

import (
	"math"
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/solver/internal/galerkin"
	"tsmpi/tt"
)

func count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

func sqrt(n int) float64 { return math.Sqrt(float64(n)) }

// along multiplies each axis of one unknown's array by its matrix, of which nil is the identity.
// The result is a itself or scratch.
func along(w *linalg.Work, matrices []*linalg.Banded, shape []int, a linalg.Matrix) linalg.Matrix {
	before := 1
	for j, m := range matrices {
		if m == nil {
			before *= shape[j]
			continue
		}
		after := count(shape[j+1:]) * a.Cols
		image := w.Temp(a.Rows/m.Cols*m.Rows, a.Cols)
		w.MulBatch(1, m, a.Shaped(before*m.Cols, after), 0, image.Data, after)
		a, before = image, before*m.Rows
	}
	return a
}

// frame is a product basis of orthonormal functions that meet an unknown's conditions.
type frame struct {
	// columns has each axis's functions and rows their transposes. Nil stands for the whole space.
	columns, rows []*linalg.Banded
	// space and shape have the sizes of the spaces and the numbers of functions.
	space, shape []int
}

// newFrame takes the functions of each axis as columns, or an empty matrix for the whole space.
func newFrame(functions []linalg.Matrix, space []int) frame {
	f := frame{make([]*linalg.Banded, len(space)), make([]*linalg.Banded, len(space)), space, slices.Clone(space)}
	for j, m := range functions {
		if m.Data != nil {
			f.columns[j], f.rows[j], f.shape[j] = linalg.NewBanded(m), linalg.NewBanded(m.T()), m.Cols
		}
	}
	return f
}

func trialFunctions(axes []*galerkin.Axis) []linalg.Matrix {
	functions := make([]linalg.Matrix, len(axes))
	for j, a := range axes {
		if !a.Free() {
			functions[j] = a.Trial.Resized(a.Trial.Rows, a.Size()-a.Padding)
		}
	}
	return functions
}

// coordinates returns the inner products with the frame's functions, in a or in scratch.
func (f frame) coordinates(w *linalg.Work, a linalg.Matrix) linalg.Matrix {
	return along(w, f.rows, f.space, a)
}

// coefficients is the transpose of coordinates.
func (f frame) coefficients(w *linalg.Work, x linalg.Matrix) linalg.Matrix {
	return along(w, f.columns, f.shape, x)
}

// array writes out one train for each unknown, with a column for each mode of site 0.
func (g *Grid) array(trains []*tt.Train) linalg.Matrix {
	a := linalg.New(len(trains)*g.size, trains[0].Shape(0).Modes)
	for k, t := range trains {
		tail := t.Core(t.Sites() - 1).Wide()
		for j := t.Sites() - 2; j > 0; j-- {
			c := t.Core(j)
			tail = g.w.Mul(c.Tall(), tail).Shaped(c.Left, c.Modes*tail.Cols)
		}
		g.w.Gemm(true, true, math.Ldexp(1, t.Exp), tail, t.Core(0).Tall(), 0, g.part(a, k))
	}
	return a
}

// rounded returns the train, within the allowed error, of one unknown's entries with a row for each mode of site 0.
func (g *Grid) rounded(entries linalg.Matrix, allowed float64) *tt.Train {
	t, left := tt.New(0), 1
	for j, n := range slices.Concat([]int{entries.Rows}, g.shape) {
		head := entries.Shaped(left*n, len(entries.Data)/(left*n))
		if j < len(g.shape) {
			head, entries = tt.Truncate(g.w, head, allowed/sqrt(len(g.shape)), 0)
		}
		t.Append(tt.Core{Left: left, Modes: n, Right: head.Cols, Data: head.Data})
		left = head.Cols
	}
	return t
}

// whole returns the train of one unknown at one time, with nothing rounded away. The middle
// axis holds the entries, and the cores on either side of it are identities.
func (g *Grid) whole(entries []float64) *tt.Train {
	t := tt.New(0, tt.Core{Left: 1, Modes: 1, Right: 1, Data: []float64{1}})
	for j, n := range g.shape {
		before, after := count(g.shape[:j]), count(g.shape[j+1:])
		c := tt.Core{Left: before, Modes: n, Right: after, Data: entries}
		if middle := (len(g.shape) - 1) / 2; j < middle {
			c.Right, c.Data = before*n, linalg.Identity(before*n).Data
		} else if j > middle {
			c.Left, c.Data = n*after, linalg.Identity(n*after).Data
		}
		t.Append(c)
	}
	return t
}

// column returns a copy of one column.
func column(a linalg.Matrix, j int) linalg.Matrix {
	c := linalg.New(a.Rows, 1)
	for i := range c.Data {
		c.Data[i] = a.Data[i*a.Cols+j]
	}
	return c
}

var ones = linalg.Matrix{Rows: 1, Cols: stages, Data: slices.Repeat([]float64{1}, stages)}

// repeated returns, in scratch, the array that has one column at every stage.
func repeated(w *linalg.Work, c linalg.Matrix) linalg.Matrix {
	a := w.Temp(c.Rows, stages)
	w.Gemm(false, false, 1, c, ones, 0, a)
	return a
}
