package job

import (
	"fmt"
	"slices"

	"tsmpi/solver/problem"
)

// signs is the set of signs that a coefficient may take.
type signs uint8

const (
	plus signs = 1 << iota
	minus
	either = plus | minus
)

func (s signs) times(t signs) signs {
	var product signs
	if s&plus != 0 {
		product |= t
	}
	if s&minus != 0 {
		product |= (t&plus)<<1 | (t&minus)>>1
	}
	return product
}

func signOf(x float64) signs {
	switch {
	case x > 0:
		return plus
	case x < 0:
		return minus
	}
	return 0
}

// edgeSigns samples an edge's weight times its function.
func edgeSigns(e problem.Edge, a problem.Axis) signs {
	if e.Func == nil {
		return signOf(e.Weight)
	}
	const cells = 64
	var s signs
	for i := 0; i <= cells && s != either; i++ {
		s |= signOf(e.Func.Eval(a.Lo + (a.Hi-a.Lo)*float64(i)/cells))
	}
	return s.times(signOf(e.Weight))
}

// speeds returns, for each site, the signs of the coefficient of the first
// derivative along it in the linear part. A mixed derivative counts as either.
func speeds(p *problem.Problem) []signs {
	sites := p.Terms[1].Sites
	own := make([][]signs, len(sites))
	passing := func(site, i int) signs {
		if sites[site].Edges[i].Orders[0] > 0 {
			return either
		}
		return own[site][i]
	}
	suffixes := make([][]signs, len(sites)+1)
	suffixes[len(sites)] = []signs{plus}
	for site, s := range slices.Backward(sites) {
		suffixes[site] = make([]signs, s.Left)
		for i, e := range s.Edges {
			own[site] = append(own[site], edgeSigns(e, p.Axes[site]))
			suffixes[site][e.From] |= passing(site, i).times(suffixes[site+1][e.To])
		}
	}
	result, prefixes := make([]signs, len(sites)), []signs{plus}
	for site, s := range sites {
		next := make([]signs, s.Right)
		for i, e := range s.Edges {
			next[e.To] |= prefixes[e.From].times(passing(site, i))
			if e.Orders[0] == 1 {
				result[site] |= prefixes[e.From].times(own[site][i]).times(suffixes[site+1][e.To])
			}
		}
		prefixes = next
	}
	return result
}

// checkInflow refuses a condition on the outflow end of a first-order axis. Time
// fixes the direction of flow. Without it the first such axis does, as the
// characteristics can be followed either way.
func (r *reader) checkInflow() {
	p := r.job.Problem
	var sites []int
	for site, a := range p.Axes {
		nonlinear := slices.ContainsFunc(p.Terms[2:], func(c *problem.Chain) bool { return c.Order(site) > 0 })
		if p.Order(site) == 1 && len(a.Conditions) == 1 && !nonlinear {
			sites = append(sites, site)
		}
	}
	if len(sites) < 2 || p.Order(0) > 0 && sites[0] != 0 {
		return
	}
	speed := speeds(p)
	var direction signs
	for _, site := range sites {
		upper := p.Axes[site].Conditions[0].Upper
		inward, wrong, right := speed[site], endNames[0], endNames[1]
		if upper {
			inward, wrong, right = inward.times(minus), right, wrong
		}
		switch {
		case inward == either && site == 0:
			return
		case inward == either || inward == 0:
		case direction == 0:
			direction = inward
		case inward != direction:
			v, _ := r.end(site, upper)
			v.fail(fmt.Sprintf("move it to the inflow end: set %s to it, and %s = \"none\"", right, wrong),
				"the %s end of x[%d] is the outflow end, where a first-order equation takes no condition", wrong, site)
		}
	}
}
