package galerkin

import (
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/tt"
)

// Axis is a space with the essential conditions of one unknown. Sites that are alike share one *Axis.
type Axis struct {
	Space basis.Space
	// Functionals has the left side of each condition, as a row.
	Functionals linalg.Matrix
	// Lifting has a column for each condition, on which it is 1 and the others 0.
	Lifting linalg.Matrix
	// The columns of Trial meet the conditions with zero data, and are orthonormal in the
	// norm. The equation is tested against the columns of Test, and Test' Trial = I.
	// Both are empty if they are the identity.
	//
	// The unknowns of a system have equally many columns on a site. One that has fewer
	// functions ends with Padding columns of zeros.
	Trial, Test linalg.Matrix
	Padding     int
	// forForms is Space, for matrices that will be tested against Test.
	forForms basis.Space
}

// NewAxis applies conditions to a space.
func NewAxis(s basis.Space, conditions []problem.Essential) *Axis {
	a := &Axis{Space: s, forForms: s, Functionals: linalg.New(len(conditions), s.Size()), Lifting: linalg.New(s.Size(), 0)}
	if len(conditions) == 0 {
		return a
	}
	rows := make([][]float64, len(conditions))
	for i, c := range conditions {
		rows[i] = basis.Functional(s, c.Upper, c.Derivatives)
		copy(a.Functionals.Row(i), rows[i])
	}
	a.Lifting, a.Trial = basis.Lifting(s, rows), basis.Homogeneous(s, rows)
	a.Test = a.Trial
	if pieces, ok := s.(*basis.Piecewise); ok {
		a.forForms = pieces.Vanishing([2]int{vanishing(conditions, false), vanishing(conditions, true)})
	}
	return a
}

// vanishing returns how many derivatives, from order 0, the conditions set to zero at one end.
func vanishing(conditions []problem.Essential, upper bool) (orders int) {
	// With the lower ones at zero, that takes a condition whose highest derivative is the next.
	for slices.ContainsFunc(conditions, func(c problem.Essential) bool {
		return c.Upper == upper && orders < len(c.Derivatives) && c.Derivatives[orders] != 0 && linalg.Norm(c.Derivatives[orders+1:]) == 0
	}) {
		orders++
	}
	return orders
}

// end returns the coordinate of a condition's face.
func end(s basis.Space, c problem.Essential) float64 {
	if c.Upper {
		return s.Domain().Hi
	}
	return s.Domain().Lo
}

// Free reports whether the trial and the test functions are those of the space.
func (a *Axis) Free() bool { return a.Trial.Data == nil }

// Size returns the number of columns of Trial.
func (a *Axis) Size() int {
	if a.Free() {
		return a.Space.Size()
	}
	return a.Trial.Cols
}

// Matrices returns Trial and Test, written out even if they are the identity.
func (a *Axis) Matrices() (trial, test linalg.Matrix) {
	if a.Free() {
		identity := linalg.Identity(a.Space.Size())
		return identity, identity
	}
	return a.Trial, a.Test
}

// thin replaces the lifting functions by those of least norm, which hug their
// faces. A lift of low degree is smooth, and often the solution itself. But it can
// exceed the data by a factor for each axis, which in many dimensions leaves no digit.
// A thin lift is orthogonal to the trial functions, so it is never larger than the solution.
func (a *Axis) thin(w *linalg.Work) {
	if a.Functionals.Rows > 0 {
		normals, _ := w.QR(a.Functionals.T())
		a.Lifting = w.Mul(normals, w.TMul(normals, a.Lifting))
	}
}

// keep drops all trial and test functions but the given ones.
func (a *Axis) keep(columns []int) {
	trial, _ := a.Matrices()
	a.Trial = linalg.New(trial.Rows, len(columns))
	for i := range trial.Rows {
		for k, column := range columns {
			a.Trial.Set(i, k, trial.At(i, column))
		}
	}
	a.Test = a.Trial
}

// weigh makes the trial functions orthonormal in the norm |r c| of coefficients c.
// With r Trial = Q R it takes Trial R⁻¹ and Test R'. Both keep their spans, so the
// Galerkin solution stays as it is and each matrix changes by a similarity.
func (a *Axis) weigh(w *linalg.Work, r linalg.Matrix) {
	trial, test := a.Matrices()
	_, triangle := w.QR(w.Mul(r, trial))
	a.Trial, a.Test = w.Mul(trial, inverse(w, triangle)), w.MulT(test, triangle)
}

// inverse inverts a matrix that is known to be regular.
func inverse(w *linalg.Work, m linalg.Matrix) linalg.Matrix {
	x, _ := w.Solve(m, linalg.Identity(m.Rows))
	return x
}

// pad adds columns of zeros up to the given size.
func (a *Axis) pad(size int) {
	if a.Padding = size - a.Size(); a.Padding > 0 {
		trial, test := a.Matrices()
		a.Trial, a.Test = trial.Resized(trial.Rows, size), test.Resized(test.Rows, size)
	}
}

// extended returns the coefficients of the functions with the given coordinates.
func (a *Axis) extended(w *linalg.Work, c tt.Core) tt.Core {
	if a.Free() {
		return c
	}
	return c.Mapped(w, a.Trial)
}

// tested returns the inner products with the test functions.
func (a *Axis) tested(w *linalg.Work, c tt.Core) tt.Core {
	if a.Free() {
		return c
	}
	return c.MappedT(w, a.Test)
}

// homogeneous projects a core's modes on the trial functions.
func (a *Axis) homogeneous(w *linalg.Work, c tt.Core) tt.Core { return a.extended(w, a.tested(w, c)) }

// eachCore returns t with a matrix of its axis, or the transpose, applied on each site whose axis is not nil.
func eachCore(w *linalg.Work, axes []*Axis, t *tt.Train, matrix func(*Axis) linalg.Matrix, transposed bool) *tt.Train {
	out := t.Copy()
	for j, a := range axes {
		if a != nil {
			out.Map(w, j, matrix(a), transposed)
		}
	}
	return out
}

func (a *Axis) trial() linalg.Matrix { return a.Trial }
func (a *Axis) test() linalg.Matrix  { return a.Test }

// between returns rows.Test' m cols.Trial. A nil m is the identity.
func between(w *linalg.Work, rows *Axis, m *linalg.Matrix, cols *Axis) linalg.Matrix {
	var out linalg.Matrix
	switch {
	case m == nil:
		out, _ = cols.Matrices()
		out = out.Clone()
	case cols.Free():
		out = m.Clone()
	default:
		out = w.Mul(*m, cols.Trial)
	}
	if !rows.Free() {
		out = w.TMul(rows.Test, out)
	}
	if rows == cols {
		// Padding repeats the last diagonal entry, so that its equations are regular and their solution is zero.
		last := out.Rows - rows.Padding - 1
		for k := last + 1; k < out.Rows; k++ {
			out.Set(k, k, out.At(last, last))
		}
	}
	return out
}
