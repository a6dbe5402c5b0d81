package operator

import (
	"tsmpi/simd"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Energy returns the quadratic form of the metric o at t.
func (o *Operator) Energy(w *linalg.Work, t *tt.Train) linalg.Scaled {
	if o == nil {
		return linalg.Scaled{}
	}
	// Row s of grams is the matrix of inner products of t's states, in state s of o.
	grams, exp := linalg.Identity(1), 2*t.Exp
	for j, s := range o.Sites {
		c := t.Core(j)
		next := linalg.New(s.Right, c.Right*c.Right)
		for _, e := range s.Edges {
			mapped := tt.NewCore(c.Left, c.Modes, c.Right)
			for from := range c.Left {
				e.Block.Apply(c.Right, c.Slice(from).Data, c.Right, mapped.Slice(from).Data[e.Block.Row*c.Right:], c.Right)
			}
			mixed := w.Mul(grams.Band(e.From, e.From+1).Shaped(c.Left, c.Left), mapped.Wide())
			w.Gemm(true, false, e.Weight, c.Tall(), mixed.Shaped(c.Left*c.Modes, c.Right), 1, next.Band(e.To, e.To+1).Shaped(c.Right, c.Right))
		}
		grams, exp = next, exp+tt.Rescale(next.Data)
	}
	return linalg.NewScaled(grams.Data[0], exp).Mul(o.Scale)
}

// Sweep moves along the sites of a bilinear form between two rank-one tensors,
// and gives the form's matrix on each site with all the other factors fixed.
type Sweep struct {
	form  *Operator
	x, y  [][]float64
	site  int
	left  environment
	right []environment // of the states after each site
}

// environment is the contraction of the sites on one side, times 2^exp.
type environment struct {
	states []float64
	exp    int
}

// NewSweep starts at the first site of the form between the factors x and y.
// The caller may change the factors of the current site.
func NewSweep(form *Operator, x, y [][]float64) *Sweep {
	s := &Sweep{form: form, x: x, y: y, left: environment{states: []float64{1}}, right: make([]environment, len(x))}
	s.right[len(x)-1] = s.left
	for j := len(x) - 1; j > 0; j-- {
		s.right[j-1] = s.absorb(j, s.right[j], false)
	}
	return s
}

func (s *Sweep) absorb(j int, env environment, rightward bool) environment {
	site := s.form.Sites[j]
	out := make([]float64, site.Left)
	if rightward {
		out = make([]float64, site.Right)
	}
	values := map[*Block]float64{}
	image := make([]float64, len(s.x[j]))
	for _, b := range site.Blocks() {
		b.Apply(1, s.y[j], 1, image, 1)
		values[b] = simd.Dot(image[:b.Rows], s.x[j][b.Row:])
	}
	for _, e := range site.Edges {
		from, to := e.From, e.To
		if !rightward {
			from, to = to, from
		}
		out[to] += e.Weight * values[e.Block] * env.states[from]
	}
	return environment{out, env.exp + tt.Rescale(out)}
}

// Local returns the form's matrix on the current site, and its scale.
func (s *Sweep) Local() (*Block, linalg.Scaled) {
	right := s.right[s.site]
	var terms []Term
	for _, e := range s.form.Sites[s.site].Edges {
		terms = append(terms, e.Times(s.left.states[e.From]*right.states[e.To]))
	}
	return total(terms), linalg.NewScaled(1, s.left.exp+right.exp).Mul(s.form.Scale)
}

// Next moves to the following site.
func (s *Sweep) Next() {
	s.left = s.absorb(s.site, s.left, true)
	s.site++
}

// Value returns the bilinear form o between two rank-one tensors.
func (o *Operator) Value(x, y [][]float64) linalg.Scaled {
	if o == nil {
		return linalg.Scaled{}
	}
	s := NewSweep(o, x, y)
	whole := s.absorb(0, s.right[0], false)
	return linalg.NewScaled(whole.states[0], whole.exp).Mul(o.Scale)
}
