// Package operator holds separated operators: sums of Kronecker products,
// written as automata over the sites so that their size is linear in the number
// of sites. The same type is a linear map, a metric and a bilinear form.
package operator

import (
	"math"

	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Edge is one step of an operator: a matrix on one site, between two states.
type Edge struct {
	From, To int
	Term
}

// Site holds the edges that lead from Left states to Right states.
type Site struct {
	Left, Right int
	Edges       []Edge
}

// Add appends an edge, unless its matrix is zero.
func (s *Site) Add(from, to int, t Term) {
	if t.Block != nil && t.Weight != 0 {
		s.Edges = append(s.Edges, Edge{from, to, t})
	}
}

// leaving lists the edges by the state that they leave.
func (s Site) leaving() [][]Edge {
	lists := make([][]Edge, s.Left)
	for _, e := range s.Edges {
		lists[e.From] = append(lists[e.From], e)
	}
	return lists
}

// Operator is Scale times the sum, over the paths from the one left state of
// the first site to the one right state of the last, of the Kronecker product
// of the paths' matrices. Nil is zero. Operators never change once made.
type Operator struct {
	Sites []Site
	Scale linalg.Scaled
}

// New returns the operator of scale 1 with the given sites.
func New(sites []Site) *Operator { return &Operator{sites, linalg.NewScaled(1, 0)} }

// Kronecker returns the product of one matrix on each site.
func Kronecker(terms []Term) *Operator {
	sites := make([]Site, len(terms))
	for j, t := range terms {
		sites[j] = Site{Left: 1, Right: 1}
		sites[j].Add(0, 0, t)
	}
	return New(sites)
}

// Counting returns the sum of the Kronecker products that take marked[j] on at
// least least and at most most sites, and plain[j] on the others.
func Counting(plain, marked []Term, least, most int) *Operator {
	sites := make([]Site, len(plain))
	for j := range sites {
		s := Site{Left: min(j, most) + 1, Right: min(j+1, most) + 1}
		last := j == len(sites)-1
		if last {
			s.Right = 1
		}
		for from := range s.Left {
			for step, t := range []Term{plain[j], marked[j]} {
				switch to := from + step; {
				case to > most:
				case !last:
					s.Add(from, to, t)
				case to >= least:
					s.Add(from, 0, t)
				}
			}
		}
		sites[j] = s
	}
	return New(sites)
}

// Times returns x*o.
func (o *Operator) Times(x linalg.Scaled) *Operator {
	if o == nil {
		return nil
	}
	return &Operator{o.Sites, o.Scale.Mul(x)}
}

// Mapped returns o with each edge's block replaced by what change gives for it.
func (o *Operator) Mapped(change func(site int, b *Block) Term) *Operator {
	if o == nil {
		return nil
	}
	out := &Operator{make([]Site, len(o.Sites)), o.Scale}
	for j, s := range o.Sites {
		out.Sites[j] = Site{Left: s.Left, Right: s.Right}
		for _, e := range s.Edges {
			out.Sites[j].Add(e.From, e.To, change(j, e.Block).Times(e.Weight))
		}
	}
	return out
}

// Transposed returns the transpose of o.
func (a *Algebra) Transposed(o *Operator) *Operator {
	return o.Mapped(func(_ int, b *Block) Term { return a.Transpose(Term{1, b}) })
}

// Column returns t as an operator whose matrices have one column.
func (a *Algebra) Column(t *tt.Train) *Operator {
	o := &Operator{make([]Site, t.Sites()), linalg.NewScaled(1, t.Exp)}
	for j, c := range t.Cores() {
		o.Sites[j] = Site{Left: c.Left, Right: c.Right}
		for from := range c.Left {
			columns := c.Slice(from).T()
			for to := range c.Right {
				o.Sites[j].Add(from, to, a.Dense(0, 0, columns.Band(to, to+1).Shaped(c.Modes, 1)))
			}
		}
	}
	return o
}

// Sum returns the reduced sum of operators.
func (a *Algebra) Sum(terms ...*Operator) *Operator {
	var sum *Operator
	exp := math.MinInt
	for _, o := range terms {
		if o != nil {
			exp = max(exp, o.Scale.Exp)
			sum = &Operator{make([]Site, len(o.Sites)), linalg.NewScaled(1, exp)}
		}
	}
	for _, o := range terms {
		if o == nil {
			continue
		}
		for j, s := range o.Sites {
			out := &sum.Sites[j]
			left, right, weight := out.Left, out.Right, 1.0
			if j == 0 {
				left, weight = 0, o.Scale.Over(sum.Scale)
			}
			if j == len(o.Sites)-1 {
				right = 0
			}
			for _, e := range s.Edges {
				out.Add(left+e.From, right+e.To, e.Times(weight))
			}
			out.Left, out.Right = left+s.Left, right+s.Right
		}
	}
	return a.Reduce(sum)
}

// Compose returns the reduced product x*y.
func (a *Algebra) Compose(x, y *Operator) *Operator {
	if x == nil || y == nil {
		return nil
	}
	out := &Operator{make([]Site, len(x.Sites)), x.Scale.Mul(y.Scale)}
	states := [][2]int{{0, 0}}
	for j := range out.Sites {
		var next [][2]int
		numbers := map[[2]int]int{}
		xs, ys := x.Sites[j].leaving(), y.Sites[j].leaving()
		for from, state := range states {
			for _, ex := range xs[state[0]] {
				for _, ey := range ys[state[1]] {
					t, to := a.Product(ex.Term, ey.Term), [2]int{ex.To, ey.To}
					if t.Block == nil {
						continue
					}
					if _, seen := numbers[to]; !seen {
						numbers[to] = len(next)
						next = append(next, to)
					}
					out.Sites[j].Add(from, numbers[to], t)
				}
			}
		}
		out.Sites[j].Left, out.Sites[j].Right = len(states), len(next)
		states = next
	}
	return a.Reduce(out)
}
