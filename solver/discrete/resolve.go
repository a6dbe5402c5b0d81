package discrete

import (
	"math"
	"slices"

	"tsmpi/basis"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
)

const (
	// smoothModes is the most modes that a function may need and still count as smooth.
	smoothModes = 1025
	// roughModes is the most modes that are asked for on behalf of any other function.
	roughModes = 129
	// rounding is the relative error of a projection.
	rounding = 1e-14
)

// Resolve returns, for each space, the fewest modes that hold each function of
// the chains to a relative error of eps. A function that converges only slowly
// is judged by its second integral, as a second-order equation would see it.
// The spaces' own mode counts do not matter.
func Resolve(spaces []basis.Space, eps float64, chains ...*problem.Chain) ([]int, error) {
	modes := slices.Repeat([]int{1}, len(spaces))
	return modes, raise(modes, spaces, chains, func(f problem.Func, s basis.Space) (int, error) { return resolve(f, s, max(eps, rounding)) })
}

// Bands raises each positive entry of modes to the count that holds the chains'
// functions on that site exactly, or sets it to zero if no modest count does.
func Bands(modes []int, spaces []basis.Space, chains ...*problem.Chain) error {
	return raise(modes, spaces, chains, func(f problem.Func, s basis.Space) (int, error) {
		coef, tail, err := s.With(roughModes).Project(f.Eval)
		all, exact := Needed(coef, tail, rounding)
		if most, _ := Needed(coef, tail, 100*rounding); !exact || Fitted(s, most) != Fitted(s, all) {
			all = 0
		}
		return all, err
	})
}

// raise raises each positive entry of modes to what count says of each function
// on its site. A count of zero makes the entry zero.
func raise(modes []int, spaces []basis.Space, chains []*problem.Chain, count func(problem.Func, basis.Space) (int, error)) error {
	known := map[placed]int{}
	for _, c := range chains {
		if c == nil {
			continue
		}
		for j, site := range c.Sites {
			for _, e := range site.Edges {
				if e.Func == nil || modes[j] == 0 {
					continue
				}
				key := placed{e.Func.Key(), spaces[j].With(0)}
				n, ok := known[key]
				if !ok {
					var err error
					if n, err = count(e.Func, spaces[j]); err != nil {
						return badFunction(j, err)
					}
					known[key] = n
				}
				if modes[j] = max(modes[j], Fitted(spaces[j], n)); n == 0 {
					modes[j] = 0
				}
			}
		}
	}
	return nil
}

func resolve(f problem.Func, s basis.Space, eps float64) (int, error) {
	for n := 17; ; n = 2*n - 1 {
		coef, tail, err := s.With(n).Project(f.Eval)
		if err != nil {
			return 0, err
		}
		if need, ok := Needed(coef, tail, eps); ok {
			return need, nil
		}
		if n >= smoothModes && tail > 2*linalg.Norm(coef[n/2:]) {
			// It is not rough, but oscillates faster still.
			return n, nil
		}
		if n >= smoothModes {
			for k := range coef {
				coef[k] /= 1 + float64(k*k)/16
			}
			need, _ := Needed(coef, 0, eps)
			return min(need, roughModes), nil
		}
	}
}

// Needed returns how many of the coefficients must stay for the rest, with a
// tail of the given norm beyond them, to be within eps of the whole, and
// whether any number is enough.
func Needed(coef []float64, tail, eps float64) (int, bool) {
	norm := tail
	for _, v := range coef {
		norm = math.Hypot(norm, v)
	}
	n, enough := len(coef), tail <= eps*norm
	for ; n > 1; n-- {
		if tail = math.Hypot(tail, coef[n-1]); tail > eps*norm {
			break
		}
	}
	return n, enough
}

// Fitted rounds a mode count up to one that the space can have.
func Fitted(s basis.Space, modes int) int {
	if s.Periodic {
		return modes | 1
	}
	return modes
}

// Inputs returns every chain of a problem: its terms and its boundary and initial data.
func Inputs(p *problem.Problem) []*problem.Chain {
	chains := append([]*problem.Chain(nil), p.Terms...)
	seen := map[*problem.Chain]bool{}
	for _, a := range p.Axes {
		for _, c := range a.Conditions {
			if !seen[c.Data] {
				seen[c.Data] = true
				chains = append(chains, c.Data)
			}
		}
	}
	return chains
}
