package linalg

import "gonum.org/v1/gonum/mat"

// QR returns q and r with a = q*r, where q has min(rows, cols) orthonormal
// columns even if a is rank deficient. It leaves a unchanged.
func (w *Work) QR(a Matrix) (q, r Matrix) {
	u, s, vt := w.SVD(a)
	for i, v := range s {
		Scale(v, vt.Row(i))
	}
	return u, vt
}

// SVD returns the thin decomposition a = u*diag(s)*vt, with s descending. The
// columns of u are orthonormal even if a is rank deficient. It leaves a
// unchanged. If a is not finite, neither is s.
func (w *Work) SVD(a Matrix) (u Matrix, s []float64, vt Matrix) {
	var svd mat.SVD
	svd.Factorize(mat.NewDense(a.Rows, a.Cols, a.Data), mat.SVDThin)
	var du, dv mat.Dense
	svd.UTo(&du)
	svd.VTo(&dv)
	k := min(a.Rows, a.Cols)
	w.Flops += 6 * float64(len(a.Data)*k)
	return Matrix{a.Rows, k, mat.DenseCopyOf(&du).RawMatrix().Data}, svd.Values(nil), Matrix{a.Cols, k, mat.DenseCopyOf(&dv).RawMatrix().Data}.T()
}
