package discrete

import (
	"fmt"
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/cpfactor/train"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
)

// Block is Weight times Matrix, on the modes of one site, leading from one
// state to another. A nil Matrix is the identity. Blocks share equal matrices.
type Block struct {
	From, To int
	Weight   float64
	Matrix   *linalg.Matrix
}

// Site holds the blocks that lead from Left states to Right states.
type Site struct {
	Left, Right int
	Blocks      []Block
}

// Operator is a linear operator as a chain: the sum, over the paths through its
// sites, of the Kronecker product of their blocks. Nil is zero.
type Operator []Site

// NewOperator returns the Galerkin matrix of a chain of degree 1.
func NewOperator(w *linalg.Work, c *problem.Chain, spaces []basis.Space) (Operator, error) {
	if c == nil {
		return nil, nil
	}
	op := make(Operator, len(spaces))
	known := map[placed]*linalg.Matrix{}
	for j, site := range c.Sites {
		op[j] = Site{Left: site.Left, Right: site.Right}
		for _, edges := range parallelEdges(site) {
			block := Block{From: edges[0].From, To: edges[0].To, Weight: edges[0].Weight * share(c.Exp, j, len(op))}
			if !plain(edges[0]) {
				key := placed{space: spaces[j]}
				for _, e := range edges {
					key.function += fmt.Sprint(e.Weight/edges[0].Weight, e.Orders, functionKey(e.Func))
				}
				if known[key] == nil {
					m, err := galerkin(w, edges, spaces[j])
					if err != nil {
						return nil, badFunction(j, err)
					}
					known[key] = &m
				}
				block.Matrix = known[key]
			}
			op[j].Blocks = append(op[j].Blocks, block)
		}
	}
	return op, nil
}

// share returns a site's part of the factor 2^exp, spread evenly in whole powers.
func share(exp, site, sites int) float64 { return math.Ldexp(1, exp*(site+1)/sites-exp*site/sites) }

func functionKey(f problem.Func) string {
	if f == nil {
		return ""
	}
	return f.Key()
}

func plain(e problem.Edge) bool { return e.Func == nil && e.Orders[0] == 0 }

// parallelEdges groups the edges that join the same states, multiples of the identity apart.
func parallelEdges(site problem.Site) (groups [][]problem.Edge) {
	at := map[[2]int]int{}
	for _, e := range site.Edges {
		i, ok := at[[2]int{e.From, e.To}]
		switch {
		case e.Weight == 0:
		case plain(e):
			groups = append(groups, []problem.Edge{e})
		case ok:
			groups[i] = append(groups[i], e)
		default:
			at[[2]int{e.From, e.To}] = len(groups)
			groups = append(groups, []problem.Edge{e})
		}
	}
	return groups
}

// galerkin returns the matrix of the sum of the edges, divided by the first one's weight.
func galerkin(w *linalg.Work, edges []problem.Edge, s basis.Space) (linalg.Matrix, error) {
	sum := linalg.New(s.Modes, s.Modes)
	for _, e := range edges {
		m := s.Derivative(e.Orders[0])
		if e.Func != nil {
			product, err := s.Multiplication(e.Func.Eval)
			if err != nil {
				return sum, err
			}
			m = w.Mul(product, m)
		}
		linalg.Axpy(e.Weight/edges[0].Weight, m.Data, sum.Data)
	}
	return sum, nil
}

// Plus returns the sum of two operators.
func (op Operator) Plus(other Operator) Operator {
	if op == nil || other == nil {
		return slices.Concat(op, other)
	}
	sum := make(Operator, len(op))
	for j, site := range op {
		top, side := site.Left, site.Right
		if j == 0 {
			top = 0
		}
		if j == len(op)-1 {
			side = 0
		}
		sum[j] = Site{top + other[j].Left, side + other[j].Right, slices.Clone(site.Blocks)}
		for _, b := range other[j].Blocks {
			sum[j].Blocks = append(sum[j].Blocks, Block{b.From + top, b.To + side, b.Weight, b.Matrix})
		}
	}
	return sum
}

// Restricted returns the operator from the trial functions to the test functions.
func (op Operator) Restricted(w *linalg.Work, axes Axes) Operator {
	type pair struct {
		matrix *linalg.Matrix
		axis   *Axis
	}
	known := map[pair]*linalg.Matrix{}
	out := slices.Clone(op)
	for j := range out {
		out[j].Blocks = slices.Clone(op[j].Blocks)
		for i, b := range out[j].Blocks {
			if key := (pair{b.Matrix, axes[j]}); b.Matrix != nil && !axes[j].free() {
				if known[key] == nil {
					m := w.TMul(axes[j].Test, w.Mul(*b.Matrix, axes[j].Trial))
					known[key] = &m
				}
				out[j].Blocks[i].Matrix = known[key]
			}
		}
	}
	return out
}

// Apply returns the operator times t, unrounded: their widths multiply.
func (op Operator) Apply(w *linalg.Work, t *train.Train) *train.Train {
	if op == nil || t.IsZero() {
		return train.Zero(t.Modes())
	}
	out := t.Copy()
	for j, c := range t.Cores {
		core := train.NewCore(op[j].Left*c.Left, c.Modes, op[j].Right*c.Right)
		for _, b := range op[j].Blocks {
			image := c
			if b.Matrix != nil {
				image = c.Mapped(w, *b.Matrix)
			}
			core.AddBlock(b.From*c.Left, b.To*c.Right, b.Weight, image)
		}
		out.Cores[j] = core
	}
	return out
}

// Mean returns weight times the operator that averages over each axis along
// which the problem differentiates. Added to an operator that does not see
// constants, it picks the solution whose mean is zero.
func Mean(p *problem.Problem, spaces []basis.Space, weight float64) Operator {
	op := Identity(len(spaces), weight)
	known := map[int]*linalg.Matrix{}
	for j, s := range spaces {
		if p.Order(j) > 0 {
			if known[s.Modes] == nil {
				m := linalg.New(s.Modes, s.Modes)
				m.Data[0], known[s.Modes] = 1, &m
			}
			op[j].Blocks[0].Matrix = known[s.Modes]
		}
	}
	return op
}

// Identity returns weight times the identity on the given number of sites.
func Identity(sites int, weight float64) Operator {
	op := make(Operator, sites)
	for j := range op {
		op[j] = Site{1, 1, []Block{{Weight: 1}}}
	}
	op[0].Blocks[0].Weight = weight
	return op
}
