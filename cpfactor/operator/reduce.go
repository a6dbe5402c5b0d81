package operator

import (
	"cmp"
	"slices"
)

// Reduce returns o with fewer states and blocks: it drops the states that are
// on no path, merges those whose pasts or futures are multiples of each other,
// and adds up parallel edges where that leaves less to store. It returns nil if
// no path is left.
func (a *Algebra) Reduce(o *Operator) *Operator {
	if o == nil {
		return nil
	}
	sites := o.Sites
	for shrunk := true; shrunk; {
		shrunk = false
		sites = reversed(mergeFutures(reversed(mergeFutures(sites))))
		for j, s := range sites {
			if len(s.Edges) == 0 {
				return nil
			}
			sites[j] = a.joinParallel(s)
			shrunk = shrunk || len(sites[j].Edges) < len(s.Edges)
		}
	}
	return &Operator{sites, o.Scale}
}

func reversed(sites []Site) []Site {
	out := make([]Site, len(sites))
	for j, s := range sites {
		r := Site{s.Right, s.Left, slices.Clone(s.Edges)}
		for i, e := range r.Edges {
			r.Edges[i].From, r.Edges[i].To = e.To, e.From
		}
		out[len(sites)-1-j] = r
	}
	return out
}

// alias says that a state's future is ratio times that of a merged state. A
// state with no future has the ratio 0.
type alias struct {
	state int
	ratio float64
}

func mergeFutures(sites []Site) []Site {
	out := make([]Site, len(sites))
	aliases, states := []alias{{0, 1}}, 1
	for j := len(sites) - 1; j >= 0; j-- {
		next := make([]alias, sites[j].Left)
		var futures catalog
		var leads []float64
		for from, edges := range sites[j].leaving() {
			if edges = redirected(edges, aliases); len(edges) == 0 {
				continue
			}
			lead := edges[0].Weight
			key, ratios := make([]int, 0, 2*len(edges)), make([]float64, len(edges))
			for i, e := range edges {
				key, ratios[i] = append(key, e.To, e.Block.id), e.Weight/lead
			}
			state, fresh := futures.find(key, ratios)
			if fresh {
				leads = append(leads, lead)
				for _, e := range edges {
					out[j].Add(state, e.To, e.Term)
				}
			}
			next[from] = alias{state, lead / leads[state]}
		}
		out[j].Left, out[j].Right = len(leads), states
		aliases, states = next, len(leads)
	}
	return out
}

// redirected leads the edges of one state to the merged states, and returns
// them sorted, with equal ones added up and without those that vanish.
func redirected(edges []Edge, aliases []alias) []Edge {
	for i, e := range edges {
		edges[i].To, edges[i].Term = aliases[e.To].state, e.Times(aliases[e.To].ratio)
	}
	order := func(x, y Edge) int { return cmp.Or(x.To-y.To, x.Block.id-y.Block.id) }
	slices.SortStableFunc(edges, order)
	out := edges[:0]
	for _, e := range edges {
		if n := len(out); n > 0 && order(out[n-1], e) == 0 {
			out[n-1].Weight += e.Weight
		} else {
			out = append(out, e)
		}
	}
	return slices.DeleteFunc(out, func(e Edge) bool { return e.Weight == 0 })
}

// joinParallel adds up the edges that join the same two states, unless the
// site's blocks would then hold more entries.
func (a *Algebra) joinParallel(s Site) Site {
	ends := func(x, y Edge) int { return cmp.Or(x.From-y.From, x.To-y.To) }
	slices.SortStableFunc(s.Edges, ends)
	joined := Site{Left: s.Left, Right: s.Right}
	for rest := s.Edges; len(rest) > 0; {
		var terms []Term
		entries := 0
		for _, e := range rest {
			if ends(rest[0], e) != 0 {
				break
			}
			terms, entries = append(terms, e.Term), entries+e.Block.size()
		}
		if h := hull(terms); len(terms) > 1 && h.size() <= entries {
			joined.Add(rest[0].From, rest[0].To, a.Add(terms...))
		} else {
			joined.Edges = append(joined.Edges, rest[:len(terms)]...)
		}
		rest = rest[len(terms):]
	}
	if len(joined.Edges) == len(s.Edges) || joined.entries() > s.entries() {
		return s
	}
	return joined
}

// Blocks returns the site's distinct blocks, in the order of their first edges.
func (s Site) Blocks() []*Block {
	var blocks []*Block
	seen := map[*Block]bool{}
	for _, e := range s.Edges {
		if !seen[e.Block] {
			seen[e.Block] = true
			blocks = append(blocks, e.Block)
		}
	}
	return blocks
}

func (s Site) entries() int {
	n := 0
	for _, b := range s.Blocks() {
		n += b.size()
	}
	return n
}
