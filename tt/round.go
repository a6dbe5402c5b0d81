package tt

import (
	"math"

	"tsmpi/simd/linalg"
)

// Accuracy says how far a train may move when it is rounded: by the larger of
// Relative times its norm and Absolute, or further if its TT rank would otherwise
// exceed a positive MaxRank.
type Accuracy struct {
	Relative float64
	Absolute linalg.Scaled
	MaxRank  int
	// MinRank is a TT rank below which only rounding error is dropped.
	MinRank int
}

// Allowed returns the error that is allowed in a train of the given norm.
func (a Accuracy) Allowed(norm linalg.Scaled) linalg.Scaled {
	return norm.Times(a.Relative).Max(a.Absolute)
}

// Round returns the train of least TT rank that it finds within eps times the norm of t.
func Round(w *linalg.Work, t *Train, eps float64) *Train { return Accuracy{Relative: eps}.Round(w, t) }

// Round truncates the singular values between each two sites. The result is
// left-orthogonal: its last core holds the norm, apart from Exp.
func (a Accuracy) Round(w *linalg.Work, t *Train) *Train {
	return a.round(w, t, rightTriangles(w, t), nil)
}

// RoundOrthogonal is Round for a train that is right-orthogonal already. If turns is not nil, the
// train that is meant has the transpose of each orthogonal turns[j] that is not empty before core j.
func (a Accuracy) RoundOrthogonal(w *linalg.Work, t *Train, turns []linalg.Matrix) *Train {
	return a.round(w, t, make([]triangle, t.Sites()+1), turns)
}

// round is TT rounding (Oseledets 2011), in which the triangles stand in for the orthogonalised cores to the right.
func (a Accuracy) round(w *linalg.Work, t *Train, right []triangle, turns []linalg.Matrix) *Train {
	out, last := t.Copy().In(w.Store), t.Sites()-1
	mark := w.Mark()
	defer w.Release(mark)
	var carry triangle
	var allowed linalg.Scaled
	for j, c := range t.Cores() {
		w.Release(mark)
		rows := carry.divide(w, c)
		c = carry.onRows(w, rows, c)
		centre, exp := c.Tall(), t.Exp+carry.exp+right[j+1].exp
		if right[j+1].Data != nil {
			centre = w.Temp(centre.Rows, right[j+1].Rows)
			rows.MulT(c.Tall(), right[j+1].Matrix, centre)
		}
		if j == 0 {
			norm := linalg.NewScaled(rows.Norm(centre.Data), exp)
			if allowed = a.Allowed(norm); norm.Frac == 0 || norm.Over(allowed) <= 1 && a.MinRank == 0 {
				return Zero(t.Modes())
			}
			allowed = allowed.Times(1 / math.Sqrt(float64(max(last, 1)))).Max(norm.Times(Noise))
		}
		if j == last {
			rows.Gather(c.Data)
			c = c.Clone()
			out.Exp = exp + Rescale(c.Data)
			out.Set(j, c)
			break
		}
		basis, rest := rows.Truncated(centre, func(values []float64) int {
			keep, _ := a.Keep(values, allowed.Over(linalg.Scaled{Frac: 1, Exp: exp}))
			return keep
		})
		kept := NewCore(c.Left, c.Modes, basis.Cols)
		rows.Copy(kept.Data, basis.Data)
		rows.Gather(kept.Data)
		out.Set(j, kept)
		if right[j+1].Data != nil {
			rest = rows.TMul(basis, c.Tall())
		}
		if carry.Matrix = rest.Clone(); turns != nil && turns[j+1].Data != nil {
			w.Gemm(false, true, 1, rest, turns[j+1], 0, carry.Matrix)
		}
		carry.exp += Rescale(carry.Data)
	}
	return out
}

// Noise is the relative size of a singular value that is only rounding error.
const Noise = 1e-15

// Split returns basis, with orthonormal columns, and rest, such that basis*rest
// is within allowed of m, as far as the limits on the rank permit, and the
// distance itself. There is at least one column. Both matrices are scratch.
func (a Accuracy) Split(w *linalg.Work, m linalg.Matrix, allowed float64) (basis, rest linalg.Matrix, dropped float64) {
	basis, rest = w.Truncated(m, func(values []float64) (keep int) {
		keep, dropped = a.Keep(values, allowed)
		return keep
	})
	return basis, rest, dropped
}

// Keep returns how many of some descending singular values Split keeps, and the norm of the others.
func (a Accuracy) Keep(values []float64, allowed float64) (keep int, dropped float64) {
	for keep = len(values); keep > 1; keep-- {
		more := math.Hypot(dropped, values[keep-1])
		needed := more > allowed || keep <= a.MinRank && values[keep-1] > Noise*values[0]
		if needed && (a.MaxRank <= 0 || keep <= a.MaxRank) {
			break
		}
		dropped = more
	}
	return keep, dropped
}

// Truncate is Split with results that last. A positive maxRank limits the rank.
func Truncate(w *linalg.Work, m linalg.Matrix, allowed float64, maxRank int) (basis, rest linalg.Matrix) {
	defer w.Release(w.Mark())
	basis, rest, _ = Accuracy{MaxRank: maxRank}.Split(w, m, allowed)
	return basis.Clone(), rest.Clone()
}
