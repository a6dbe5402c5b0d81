package march

import (
	"slices"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// factor is weight times a matrix on the basis of one side of a bond. An empty matrix is the identity.
type factor struct {
	linalg.Matrix
	weight float64
}

// environment is an operator on the basis of one side of a bond. It has a factor for each index of the operator's bond.
type environment []factor

// bandedSite is one site of an operator, with its matrices ready to multiply.
type bandedSite struct {
	tt.Site
	bands map[*linalg.Matrix]*linalg.Banded
}

func newBandedSites(op tt.Operator) []bandedSite {
	sites, bands := make([]bandedSite, len(op)), map[*linalg.Matrix]*linalg.Banded{}
	for j, site := range op {
		sites[j] = bandedSite{site, bands}
		for _, b := range site.Blocks {
			if b.Matrix != nil && bands[b.Matrix] == nil {
				bands[b.Matrix] = linalg.NewBanded(*b.Matrix)
			}
		}
	}
	return sites
}

// cost returns the operations that the factors take for each entry of a core.
func (e environment) cost() (cost int) {
	for _, f := range e {
		cost += 2 + 2*f.Cols
	}
	return cost
}

// divide plans products of a core with the site and two environments, by its left index. Each leaves a core to gather.
func (p bandedSite) divide(w *linalg.Work, left environment, c tt.Core, right environment) linalg.Division {
	cost := (left.cost() + right.cost()) * c.Modes
	for _, b := range p.Blocks {
		if b.Matrix != nil {
			cost += p.bands[b.Matrix].Cost()
		}
	}
	return w.Divide(c.Left, float64(cost)*float64(c.Left*c.Right), len(c.Data))
}

// rowsOf returns the rows from lo up to hi of the factor times m, apart from the weight: as scratch, or as those of m itself.
func (f factor) rowsOf(w *linalg.Work, m linalg.Matrix, lo, hi int) linalg.Matrix {
	if f.Data == nil {
		return m.Band(lo, hi)
	}
	out := w.Temp(hi-lo, m.Cols)
	w.Gemm(false, false, 1, f.Band(lo, hi), m, 0, out)
	return out
}

// images returns, as scratch, what the left environment and the site make of a core, for each index of the
// operator's right bond. They have the left indices from lo up to hi.
func (p bandedSite) images(w *linalg.Work, left environment, c tt.Core, lo, hi int) []linalg.Matrix {
	images, height := make([]linalg.Matrix, p.Right), (hi-lo)*c.Modes
	for to := range images {
		images[to] = linalg.Matrix{Rows: height, Cols: c.Right, Data: w.Zeros(height * c.Right)}
	}
	for from, f := range left {
		mark := w.Mark()
		half := f.rowsOf(w, c.Wide(), lo, hi).Shaped(height, c.Right)
		for _, b := range p.Blocks {
			switch {
			case b.From != from:
			case b.Matrix == nil:
				linalg.Axpy(f.weight*b.Weight, half.Data, images[b.To].Data)
			default:
				w.MulBatch(f.weight*b.Weight, p.bands[b.Matrix], half, 1, images[b.To].Data, c.Right)
			}
		}
		w.Release(mark)
	}
	return images
}

// past returns the environment on the other side of the site, whose core is left-orthogonal.
func (p bandedSite) past(w *linalg.Work, left environment, c tt.Core) environment {
	next, full := make(environment, p.Right), []int(nil)
	for _, b := range p.Blocks {
		next[b.To].weight += b.Weight * left[b.From].weight
		if (b.Matrix != nil || left[b.From].Data != nil) && !slices.Contains(full, b.To) {
			full = append(full, b.To)
		}
	}
	all := linalg.New(len(full)*c.Right, c.Right)
	matrix := func(data []float64, i int) linalg.Matrix {
		return linalg.Matrix{Rows: all.Rows, Cols: all.Cols, Data: data}.Band(i*c.Right, (i+1)*c.Right)
	}
	w.ShareSum(c.Left, float64(len(c.Data))*float64(left.cost()+2*all.Rows), all.Data, func(w *linalg.Work, lo, hi int, sum []float64) {
		images := p.images(w, left, c, lo, hi)
		for i, to := range full {
			w.Gemm(true, false, 1, c.Band(lo, hi).Tall(), images[to], 0, matrix(sum, i))
		}
	})
	for i, to := range full {
		next[to] = factor{matrix(all.Data, i), 1}
	}
	return next
}

// addTo adds m times the factor's transpose to sum.
func (f factor) addTo(w *linalg.Work, sum, m linalg.Matrix) {
	if f.Data == nil {
		linalg.Axpy(f.weight, m.Data, sum.Data)
		return
	}
	w.Gemm(false, true, f.weight, m, f.Matrix, 1, sum)
}

// onCore returns the operator between two environments, on cores of the shape of c.
func (p bandedSite) onCore(left environment, c tt.Core, right environment) localMap {
	return func(w *linalg.Work, sum, v []float64, lo, hi int) {
		for to, image := range p.images(w, left, tt.Core{Left: c.Left, Modes: c.Modes, Right: c.Right, Data: v}, lo, hi) {
			right[to].addTo(w, linalg.Matrix{Rows: image.Rows, Cols: image.Cols, Data: sum}, image)
		}
	}
}

// onBond returns it on the matrices of a bond, of the shape of m.
func onBond(left environment, m linalg.Matrix, right environment) localMap {
	return func(w *linalg.Work, sum, v []float64, lo, hi int) {
		for index, f := range left {
			half := f.rowsOf(w, linalg.Matrix{Rows: m.Rows, Cols: m.Cols, Data: v}, lo, hi)
			factor{right[index].Matrix, right[index].weight * f.weight}.addTo(w, linalg.Matrix{Rows: hi - lo, Cols: m.Cols, Data: sum}, half)
		}
	}
}
