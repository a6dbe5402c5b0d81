package sweep

import (
	"cmp"
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// The cores of several states, side by side, are split into one orthonormal core and a rest for each. That matrix is far wider
// than its rank, and its singular values are the part of a sweep that a team cannot share. So it is first made narrow.

// missedShare is the share of what truncation may drop that each way of making the matrix narrow may take. The squares add up, so 7/8 is left.
const missedShare = 0.5

// splitter splits the cores of one or more states on one site.
type splitter struct {
	w *linalg.Work
	// rows divides the left index of the cores, and of the basis.
	rows     linalg.Division
	accuracy tt.Accuracy
	// allowed is what may be dropped from all cores together.
	allowed float64
}

// truncate splits the centres, and keeps the two sums of them that corrections needs.
func (s *eigenSolver) truncate(norm linalg.Scaled) (basis, rest linalg.Matrix, dropped linalg.Scaled) {
	w, first := s.w, s.centre[0]
	split := splitter{w, s.rows, s.rounding, s.sweeper.allowed(norm, s.exp)}
	basis, rest, lost := split.of(s.centre, s.sketch)
	part := w.Temp(rest.Rows, first.Right)
	for n := range s.sums {
		sum := linalg.Matrix{Rows: part.Rows, Cols: part.Cols, Data: w.Zeros(len(part.Data))}
		for i := range s.centre {
			weight := 1.0
			if n == 1 {
				weight = -linalg.Dot(s.ritz.Row(i), s.weights) / s.weights[i]
			}
			part.SetColumns(rest, i*first.Right)
			linalg.Axpy(weight, part.Data, sum.Data)
		}
		s.sums[n] = tt.TempCore(w, first.Left, first.Modes, first.Right)
		s.rows.Mul(1, basis, sum, 0, s.sums[n].Tall())
	}
	return basis, rest, linalg.NewScaled(lost, s.exp)
}

// sketch returns a random matrix. The same numbers serve every site.
func (s *eigenSolver) sketch(rows, cols int) linalg.Matrix {
	for len(s.randoms) < rows*cols {
		s.randoms = append(s.randoms, s.random.Float64()-0.5)
	}
	return linalg.Matrix{Rows: rows, Cols: cols, Data: s.randoms[:rows*cols]}
}

// sketcher returns a random matrix.
type sketcher func(rows, cols int) linalg.Matrix

// sketchWidth returns the columns that a first sketch has. The rank changes little from one bond to the next.
func sketchWidth(c tt.Core) int { return 3*c.Left/2 + 8 }

// of is Accuracy.Split for cores of one shape, side by side. If there are several, and each is far narrower
// than a sketch of them all, each first loses the columns that only the other states need.
func (s splitter) of(cores []tt.Core, sketch sketcher) (basis, rest linalg.Matrix, dropped float64) {
	if len(cores) <= 2 || 2*cores[0].Right > sketchWidth(cores[0]) {
		return s.together(cores, sketch)
	}
	w, right := s.w, cores[0].Right
	vectors, missed := s.ownVectors(cores)
	cut := make([]tt.Core, len(cores))
	for i, c := range cores {
		cut[i] = tt.TempCore(w, c.Left, c.Modes, vectors[i].Cols)
		s.rows.Mul(1, c.Tall(), vectors[i], 0, cut[i].Tall())
	}
	s.allowed = s.after(missed)
	basis, narrow, dropped := s.together(cut, sketch)
	rest = w.Temp(narrow.Rows, len(cores)*right)
	whole, column := w.Temp(narrow.Rows, right), 0
	for i, v := range vectors {
		part := w.Temp(narrow.Rows, v.Cols)
		part.SetColumns(narrow, column)
		w.Gemm(false, true, 1, part, v, 0, whole)
		rest.SetBlock(0, i*right, whole)
		column += v.Cols
	}
	return basis, rest, math.Hypot(dropped, missed)
}

// together splits cores of any widths, by a sketch if that is far narrower than they are.
func (s splitter) together(cores []tt.Core, sketch sketcher) (basis, rest linalg.Matrix, dropped float64) {
	for width := sketchWidth(cores[0]); ; width *= 2 {
		mark, all := s.w.Mark(), s.joined(cores)
		if 2*width >= min(all.Rows, all.Cols) {
			return s.plainly(all)
		}
		if basis, rest, dropped, ok := s.sketched(all, sketch(all.Cols, width)); ok {
			return basis, rest, dropped
		}
		s.w.Release(mark)
	}
}

// joined returns the cores' tall views side by side, as scratch.
func (s splitter) joined(cores []tt.Core) linalg.Matrix {
	width := 0
	for _, c := range cores {
		width += c.Right
	}
	all, modes := s.w.Temp(cores[0].Left*cores[0].Modes, width), cores[0].Modes
	s.rows.Each(func(_ *linalg.Work, lo, hi int) {
		column := 0
		for _, c := range cores {
			all.Band(lo*modes, hi*modes).SetBlock(0, column, c.Band(lo, hi).Tall())
			column += c.Right
		}
	})
	return all
}

// plainly splits a matrix by its singular values.
func (s splitter) plainly(all linalg.Matrix) (basis, rest linalg.Matrix, dropped float64) {
	basis, rest = s.rows.Truncated(all, func(values []float64) (keep int) {
		keep, dropped = s.accuracy.Keep(values, s.allowed)
		return keep
	})
	return basis, rest, dropped
}

// after returns what may still be dropped after so much has been.
func (s splitter) after(missed float64) float64 {
	return math.Sqrt(s.allowed-missed) * math.Sqrt(s.allowed+missed)
}

// sketched splits a matrix, which it overwrites, within the range of its product with a random one (Halko, Martinsson
// and Tropp 2011). What that range misses is measured and counted. If it is too much, ok is false.
func (s splitter) sketched(all, random linalg.Matrix) (basis, rest linalg.Matrix, dropped float64, ok bool) {
	w, rows := s.w, s.rows
	span := w.Temp(all.Rows, random.Cols)
	rows.Mul(1, all, random, 0, span)
	rows.QRInto(span, span, w.Temp(span.Cols, span.Cols))
	within := rows.TMul(span, all)
	rows.Mul(-1, span, within, 1, all)
	missed := rows.Norm(all.Data)
	if !(missed <= missedShare*s.allowed) {
		return basis, rest, 0, false
	}
	turn, rest, dropped := s.accuracy.Split(w, within, s.after(missed))
	basis = w.Temp(all.Rows, turn.Cols)
	rows.Mul(1, span, turn, 0, basis)
	return basis, rest, math.Hypot(dropped, missed), true
}

// ownVectors returns the leading right singular vectors of each core, as columns of scratch, and what they miss in all.
func (s splitter) ownVectors(cores []tt.Core) (vectors []linalg.Matrix, missed float64) {
	w, n, modes, right := s.w, len(cores), cores[0].Modes, cores[0].Right
	triangles := make([]linalg.Matrix, n)
	for i, c := range cores {
		triangles[i] = w.Temp(min(c.Left*modes, right), right)
		s.rows.QRInto(c.Tall(), linalg.Matrix{}, triangles[i])
	}
	// A row has how many vectors a core keeps, what it misses, and the vectors as columns.
	own, share := w.Temp(n, 2+right*right), missedShare*s.allowed/math.Sqrt(float64(n))
	w.Deal(n, float64(n)*smallSVDFlops(right), len(own.Data), func(w *linalg.Work, i int) {
		defer w.Release(w.Mark())
		transposed := w.Temp(right, triangles[i].Rows)
		transposed.SetTranspose(triangles[i])
		kept, _, dropped := tt.Accuracy{}.Split(w, transposed, share)
		own.Row(i)[0], own.Row(i)[1] = float64(kept.Cols), dropped
		copy(own.Row(i)[2:], kept.Data)
	}).Gather(own.Data)
	for i := range cores {
		row, keep := own.Row(i), int(own.At(i, 0))
		vectors, missed = append(vectors, linalg.Matrix{Rows: right, Cols: keep, Data: row[2:][:right*keep]}), math.Hypot(missed, row[1])
	}
	return vectors, missed
}

// smallSVDFlops returns the operations of a product that takes as long as the singular vectors of a matrix of order n, up to about 100.
func smallSVDFlops(n int) float64 { return 3000 * float64(n*n) }

// sideBySide returns a left-orthogonal train whose last core has a right index for each of the given trains, at unit norm.
// The labels make their right sides orthogonal to each other, so one pass rounds them all.
func sideBySide(w *linalg.Work, trains []*tt.Train, accuracy tt.Accuracy) *tt.Train {
	states := tt.Deal(w, trains, func(w *linalg.Work, _ int, t *tt.Train) *tt.Train { return tt.RightOrthogonal(w, t) })
	out, last := tt.Blank(states[0].Sites(), 0).In(w.Store), states[0].Sites()-1
	allowed := max(accuracy.Relative*math.Sqrt(float64(len(states))/float64(last+1)), tt.Noise)
	// rest has the states' coordinates in the basis so far, side by side.
	rest, cores := linalg.New(1, len(states)), make([]tt.Core, len(states))
	for i, t := range states {
		rest.Data[i] = 1 / cmp.Or(linalg.Norm(t.Core(0).Data), 1)
	}
	for j := range last + 1 {
		mark, modes, column := w.Mark(), states[0].Shape(j).Modes, 0
		entries := rest.Rows * modes * rest.Cols
		split := splitter{w, w.Divide(rest.Rows, 5*float64(entries*rest.Cols), entries), accuracy, allowed}
		for i, t := range states {
			c := t.Core(j)
			part := w.Temp(rest.Rows, c.Left)
			part.SetColumns(rest, column)
			cores[i], column = tt.TempCore(w, rest.Rows, modes, c.Right), column+c.Left
			split.rows.Mul(1, part, c.Wide(), 0, cores[i].Wide())
		}
		all, left := split.joined(cores), rest.Rows
		if j < last {
			all, rest, _ = split.plainly(all)
			rest = rest.Clone()
		}
		c := tt.NewCore(left, modes, all.Cols)
		split.rows.Copy(c.Data, all.Data)
		split.rows.Gather(c.Data)
		out.Set(j, c)
		w.Release(mark)
	}
	return out
}
