package simd

import "math"

// Program is a list of elementwise products among the rows of three matrices.
// One call runs all of them, so short rows cost little more than their
// arithmetic. The zero value is an empty program.
type Program struct {
	weights []float64
	steps   []int32 // for each product: the rows of dst, x and y, and 1 to add
	rows    [3]int  // how many rows of each matrix the steps reach
	flops   int
}

// Set appends the step dst[row] = weight * x[left] * y[right].
func (p *Program) Set(row int, weight float64, left, right int) {
	p.append(weight, [3]int{row, left, right}, 0)
}

// Add appends the step dst[row] += weight * x[left] * y[right].
func (p *Program) Add(row int, weight float64, left, right int) {
	p.append(weight, [3]int{row, left, right}, 1)
}

// Summing returns a function that appends steps so that each row ends as the
// sum of its products: Set for the first, and Add for the others.
func (p *Program) Summing() func(row int, weight float64, left, right int) {
	adds := map[int]int{}
	return func(row int, weight float64, left, right int) {
		p.append(weight, [3]int{row, left, right}, adds[row])
		adds[row] = 1
	}
}

func (p *Program) append(weight float64, rows [3]int, add int) {
	for i, row := range rows {
		if row < 0 || row > math.MaxInt32 {
			panic("simd: row out of range")
		}
		p.rows[i] = max(p.rows[i], row+1)
		p.steps = append(p.steps, int32(row))
	}
	p.steps = append(p.steps, int32(add))
	p.weights = append(p.weights, weight)
	p.flops += 2 + add
}

// Flops returns the operations of a run on rows of one element.
func (p *Program) Flops() int { return p.flops }

// Run takes the steps in order, on matrices whose rows have n elements. The
// matrices may be the same.
func (p *Program) Run(n int, dst, x, y []float64) {
	run(p.weights, p.steps, n, dst[:n*p.rows[0]:len(dst)], x[:n*p.rows[1]:len(x)], y[:n*p.rows[2]:len(y)])
}

func runGo(weights []float64, steps []int32, n int, dst, x, y []float64) {
	for s, weight := range weights {
		step := steps[4*s : 4*s+4]
		out, left, right := dst[int(step[0])*n:][:n], x[int(step[1])*n:][:n], y[int(step[2])*n:][:n]
		for i := range out {
			v := left[i] * right[i] * weight
			if step[3] != 0 {
				v += out[i]
			}
			out[i] = v
		}
	}
}

// ScaleRows does y[i*ldy+j] = scales[i] * x[i*ldx+j] for j below cols.
func ScaleRows(cols int, scales, x []float64, ldx int, y []float64, ldy int) {
	if rows := len(scales); rows > 0 {
		rowsTimes(rows, cols, scales, x[:(rows-1)*ldx+cols:len(x)], ldx, y[:(rows-1)*ldy+cols:len(y)], ldy)
	}
}

func rowsTimesGo(rows, cols int, scales, x []float64, ldx int, y []float64, ldy int) {
	for i, scale := range scales[:rows] {
		out := y[i*ldy:][:cols]
		for j, v := range x[i*ldx:][:cols] {
			out[j] = scale * v
		}
	}
}

// AxpyColumns does y[i*ldy+j] += scales[j] * x[i*ldx+j] for i below rows.
func AxpyColumns(rows int, scales, x []float64, ldx int, y []float64, ldy int) {
	if cols := len(scales); rows > 0 {
		axpyColumns(rows, cols, scales, x[:(rows-1)*ldx+cols:len(x)], ldx, y[:(rows-1)*ldy+cols:len(y)], ldy)
	}
}

func axpyColumnsGo(rows, cols int, scales, x []float64, ldx int, y []float64, ldy int) {
	for i := range rows {
		out := y[i*ldy:][:cols]
		for j, v := range x[i*ldx:][:cols] {
			out[j] += scales[j] * v
		}
	}
}

// Mirror sets each row in the first half of y to the sum of that row of x and
// its mirror image, and each mirror image to their difference. It copies a
// middle row. The matrices may be the same.
func Mirror(rows, cols int, x []float64, ldx int, y []float64, ldy int) {
	if rows > 0 {
		mirror(rows, cols, x[:(rows-1)*ldx+cols:len(x)], ldx, y[:(rows-1)*ldy+cols:len(y)], ldy)
		copy(y[rows/2*ldy:][:rows%2*cols], x[rows/2*ldx:])
	}
}

func mirrorGo(rows, cols int, x []float64, ldx int, y []float64, ldy int) {
	for i, last := 0, rows-1; i < last; i, last = i+1, last-1 {
		for j := range cols {
			u, v := x[i*ldx+j], x[last*ldx+j]
			y[i*ldy+j], y[last*ldy+j] = u+v, u-v
		}
	}
}

// NormalizeColumns divides each column of the rows by cols matrix x by its
// norm, whose square must be a positive float64.
func NormalizeColumns(rows, cols int, x []float64) {
	normalizeColumns(rows, cols, x[:rows*cols:len(x)])
}

func normalizeColumnsGo(rows, cols int, x []float64) {
	for j := range cols {
		var sum float64
		for i := range rows {
			sum += x[i*cols+j] * x[i*cols+j]
		}
		scale := math.Sqrt(sum) / sum
		for i := range rows {
			x[i*cols+j] *= scale
		}
	}
}

// Prefetch asks for x to be brought into the second-level cache, and does not wait.
func Prefetch(x []float64) { prefetch(x) }

func prefetchGo([]float64) {}
