package linalg

// Arithmetic on arrays whose runs a Division has dealt out. A number or a matrix that
// sums over the items is the same on every process. Norm and Scale also work with the zero Division.

// Run returns the entries of x that belong to the items from lo up to hi.
func (d Division) Run(x []float64, lo, hi int) []float64 {
	first, end := 0, d.items
	if d.packed {
		first, end = d.ownItems()
	}
	size := len(x) / (end - first)
	return x[(lo-first)*size : (hi-first)*size]
}

func (d Division) ownItems() (lo, hi int) {
	lo, hi = d.own()
	return d.start(lo), d.start(hi)
}

// Owns reports whether an item falls to this process.
func (d Division) Owns(item int) bool {
	lo, hi := d.ownItems()
	return lo <= item && item < hi
}

// Own returns the runs of x that belong to this process.
func (d Division) Own(x []float64) []float64 {
	lo, hi := d.ownItems()
	return d.Run(x, lo, hi)
}

// Packed returns the division for vectors of which a process holds only what Own returns. It serves Dot, Norm, Axpy, Scale and Copy.
func (d Division) Packed() Division {
	d.packed = true
	return d
}

// band returns the rows of m that belong to the items from lo up to hi.
func (d Division) band(m Matrix, lo, hi int) Matrix {
	size := m.Rows / d.items
	return m.Band(lo*size, hi*size)
}

// Dot returns the inner product of x and y.
func (d Division) Dot(x, y []float64) float64 {
	defer d.w.Release(d.w.Mark())
	sum := d.w.Take(1)
	d.Sum(sum, func(w *Work, lo, hi int, sum []float64) {
		part := d.Run(x, lo, hi)
		sum[0] = Dot(part, d.Run(y, lo, hi))
		w.Flops += 2 * float64(len(part))
	})
	return sum[0]
}

// Norm returns the Euclidean norm of x, also where its square would overflow or underflow.
func (d Division) Norm(x []float64) float64 {
	if d.parts <= 1 {
		return Norm(x)
	}
	defer d.w.Release(d.w.Mark())
	norms := d.w.Take(d.parts)
	d.each(func(_ *Work, part int) { norms[part] = Norm(d.Run(x, d.start(part), d.start(part+1))) })
	d.gather(norms, func(part int) int { return part })
	return Norm(norms)
}

// Axpy adds a*x to y.
func (d Division) Axpy(a float64, x, y []float64) {
	d.Each(func(w *Work, lo, hi int) {
		part := d.Run(x, lo, hi)
		Axpy(a, part, d.Run(y, lo, hi))
		w.Flops += 2 * float64(len(part))
	})
}

// Scale multiplies x by a.
func (d Division) Scale(a float64, x []float64) {
	if d.parts <= 1 {
		Scale(a, x)
		return
	}
	d.Each(func(_ *Work, lo, hi int) { Scale(a, d.Run(x, lo, hi)) })
}

// Copy sets dst to src.
func (d Division) Copy(dst, src []float64) {
	d.Each(func(_ *Work, lo, hi int) { copy(d.Run(dst, lo, hi), d.Run(src, lo, hi)) })
}

// SetColumns copies src into dst, from the given column on. The rows of both are divided.
func (d Division) SetColumns(dst Matrix, first int, src Matrix) {
	d.Each(func(_ *Work, lo, hi int) { d.band(dst, lo, hi).SetBlock(0, first, d.band(src, lo, hi)) })
}

// Mul sets c to alpha*a*b + beta*c. The rows of a and c are divided.
func (d Division) Mul(alpha float64, a, b Matrix, beta float64, c Matrix) {
	d.Each(func(w *Work, lo, hi int) { w.Gemm(false, false, alpha, d.band(a, lo, hi), b, beta, d.band(c, lo, hi)) })
}

// MulT sets c to a*transpose(b). The rows of a and c are divided.
func (d Division) MulT(a, b, c Matrix) {
	d.Each(func(w *Work, lo, hi int) { w.Gemm(false, true, 1, d.band(a, lo, hi), b, 0, d.band(c, lo, hi)) })
}

// TMul returns transpose(a)*b, as scratch. The rows of both are divided.
func (d Division) TMul(a, b Matrix) Matrix {
	c := d.w.Temp(a.Cols, b.Cols)
	d.Sum(c.Data, func(w *Work, lo, hi int, sum []float64) {
		w.Gemm(true, false, 1, d.band(a, lo, hi), d.band(b, lo, hi), 0, Matrix{c.Rows, c.Cols, sum})
	})
	return c
}

// Dots returns a*transpose(b), as scratch. Each row of both is a divided array.
func (d Division) Dots(a, b Matrix) Matrix {
	c, size := d.w.Temp(a.Rows, b.Rows), a.Cols/d.items
	if len(c.Data) > 0 {
		d.Sum(c.Data, func(w *Work, lo, hi int, sum []float64) {
			w.gemm(false, true, c.Rows, c.Cols, (hi-lo)*size, 1, a.Data[lo*size:], a.Cols, b.Data[lo*size:], b.Cols, 0, sum, c.Cols)
		})
	}
	return c
}

// Combine sets c to alpha*transpose(y)*b + beta*c. Each row of b and c is a divided array.
func (d Division) Combine(alpha float64, y, b Matrix, beta float64, c Matrix) {
	if size := b.Cols / d.items; len(y.Data) > 0 {
		d.Each(func(w *Work, lo, hi int) {
			w.gemm(true, false, c.Rows, (hi-lo)*size, y.Rows, alpha, y.Data, y.Cols, b.Data[lo*size:], b.Cols, beta, c.Data[lo*size:], c.Cols)
		})
	}
}
