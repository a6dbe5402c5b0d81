package solution

import (
	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// network is a slab laid out for evaluation at many points: a train whose cores
// are sparse in their bond indices, so that components cost no more than their factors.
type network struct {
	sites []sparseCore
	exp   int
}

// sparseCore lists functions of one coordinate, and the bond states that each one joins.
type sparseCore struct {
	space       basis.Space
	key         string
	left, right int
	// functions has the coefficients of one function in each row.
	functions linalg.Matrix
	links     []link
}

type link struct{ from, to, function int }

// newNetwork returns the network of a slab, whose cores all have a norm near 1.
// Between two sites its states are the train's, then the components' for each count of the mask.
func newNetwork(slab Slab) *network {
	train, cp := slab.Train.Copy(), &cpfactor.Tensor{}
	for j, core := range train.Cores() {
		core = core.Clone()
		train.Exp += tt.Rescale(core.Data)
		train.Set(j, core)
	}
	scales := []linalg.Scaled{{Frac: 1, Exp: train.Exp}}
	if train.IsZero() {
		scales[0] = linalg.Scaled{}
	}
	if slab.rank() > 0 {
		// The train's size must be right, and not just each core's, if it is to share an exponent.
		train, cp = tt.RightOrthogonal(new(linalg.Work), train), slab.Mask.Balanced(slab.Components)
		scales[0].Exp = train.Exp
	}
	weights, exp := Common(append(scales, cp.Scales...))
	n := &network{exp: exp}
	for j, space := range slab.Spaces {
		c := train.Core(j)
		site := sparseCore{space: space, key: space.Key(), left: 1, right: 1, functions: linalg.Matrix{Cols: c.Modes}}
		extra := cp.Rank() * slab.Mask.Counts(len(slab.Spaces))
		if j > 0 {
			site.left = c.Left + extra
		}
		if j < len(slab.Spaces)-1 {
			site.right = c.Right + extra
		}
		functions := c.ByMode().T()
		for i := range functions.Rows {
			site.add(weights[0], functions.Row(i), 0, [2]int{i / c.Right, i % c.Right})
		}
		site.addComponents(cp, j, weights[1:], slab.Mask.Steps(j, len(slab.Spaces), c.Modes), c)
		n.sites = append(n.sites, site)
		for a := range weights {
			weights[a] = 1
		}
	}
	return n
}

// addComponents adds each factor's modes from Lo to Hi once, for all the steps that have them.
func (s *sparseCore) addComponents(cp *cpfactor.Tensor, site int, weights []float64, steps []cpfactor.Step, train tt.Core) {
	for a, weight := range weights {
		for _, lo := range []int{0, 1} {
			var pairs [][2]int
			hi := lo
			for _, step := range steps {
				if step.Lo == lo {
					hi, pairs = step.Hi, append(pairs, [2]int{train.Left + step.From*len(weights) + a, train.Right + step.To*len(weights) + a})
				}
			}
			s.add(weight, cp.Factors[site].Row(a)[lo:hi], lo, pairs...)
		}
	}
}

// add adds the function whose coefficients from the first on are weight times
// values, unless it is zero. The bonds at the ends of the train have one state, which stands for all.
func (s *sparseCore) add(weight float64, values []float64, first int, pairs ...[2]int) {
	if weight == 0 || linalg.IsZero(values) {
		return
	}
	for _, pair := range pairs {
		s.links = append(s.links, link{min(pair[0], s.left-1), min(pair[1], s.right-1), s.functions.Rows})
	}
	s.functions.Rows++
	s.functions.Data = append(s.functions.Data, make([]float64, s.functions.Cols)...)
	linalg.Axpy(weight, values, s.functions.Row(s.functions.Rows - 1)[first:][:len(values)])
}

// Common returns the numbers as multiples of one power of two, that of the largest.
func Common(numbers []linalg.Scaled) (fractions []float64, exp int) {
	var largest linalg.Scaled
	for _, x := range numbers {
		largest = largest.Max(x.Abs())
	}
	for _, x := range numbers {
		fractions = append(fractions, x.Over(linalg.Scaled{Frac: 1, Exp: largest.Exp}))
	}
	return fractions, largest.Exp
}

func minus(x, y linalg.Scaled) linalg.Scaled { return x.Add(linalg.Scaled{Frac: -y.Frac, Exp: y.Exp}) }
