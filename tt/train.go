// Package tt holds tensor trains (Oseledets, "Tensor-train decomposition", 2011) and operators on them.
// Data, residuals and corrections take this form, because a train can be
// orthogonalised: its norm keeps every digit, and it rounds to a lower TT rank
// with a known error.
package tt

import (
	"iter"
	"slices"

	"tsmpi/simd/linalg"
)

// Train is the tensor whose entry (k0, k1, ...) is 2^Exp times the product of
// the matrices Core(j)[:, kj, :]. The first core has a left bond of size 1, and the
// last such a right bond. Trains share cores, so nobody changes the data of a core once it is in one.
//
// A large train is divided: each process holds a share of each core, and [Train.Core] gathers one
// at a time. All processes must then read it alike (see [linalg.Store]). What is made from a copy of it is divided too.
type Train struct {
	Exp   int
	cores []stored
	// store is where Set stows large cores. It may be nil.
	store *linalg.Store
}

// Shape is the sizes of a core's three indices.
type Shape struct{ Left, Modes, Right int }

// Size returns the number of entries.
func (s Shape) Size() int { return s.Left * s.Modes * s.Right }

type stored struct {
	Shape
	data linalg.Kept
	// zero is set if data is stowed and has only zeros.
	zero bool
	// findings, on its columns and its rows, are shared by the trains that share the core.
	findings *[2]finding
}

// New returns the train of some cores.
func New(exp int, cores ...Core) *Train {
	t := Blank(len(cores), exp)
	for j, c := range cores {
		t.Set(j, c)
	}
	return t
}

// Blank returns a train whose cores are still to be set.
func Blank(sites, exp int) *Train { return &Train{Exp: exp, cores: make([]stored, sites)} }

// Zero returns the zero tensor with the given mode counts.
func Zero(modes []int) *Train {
	t := Blank(len(modes), 0)
	for j, n := range modes {
		t.Set(j, NewCore(1, n, 1))
	}
	return t
}

// Sites returns the number of cores.
func (t *Train) Sites() int { return len(t.cores) }

// Shape returns that of a site's core. Unlike Core, it never sends a message.
func (t *Train) Shape(site int) Shape { return t.cores[site].Shape }

// Core returns a site's core, whole.
func (t *Train) Core(site int) Core {
	c := &t.cores[site]
	return Core{c.Left, c.Modes, c.Right, c.data.Fetch()}
}

// Entries returns the data of a site's core as it is kept.
func (t *Train) Entries(site int) linalg.Kept { return t.cores[site].data }

// Cores yields each site with its core.
func (t *Train) Cores() iter.Seq2[int, Core] {
	return func(yield func(int, Core) bool) {
		for j := 0; j < len(t.cores) && yield(j, t.Core(j)); j++ {
		}
	}
}

// Set replaces a site's core. It is stowed if a train of such cores would be large.
func (t *Train) Set(site int, c Core) {
	if t.store.Pays(len(c.Data) * len(t.cores)) {
		t.stow(site, c)
		return
	}
	t.cores[site] = stored{Shape: Shape{c.Left, c.Modes, c.Right}, data: linalg.Keep(c.Data), findings: new([2]finding)}
}

// stow leaves the first core whole: it is small, and every map in time reads it.
func (t *Train) stow(site int, c Core) {
	data := linalg.Keep(c.Data)
	if site > 0 {
		data = t.store.Stow(c.Data, c.Modes*c.Right)
	}
	t.cores[site] = stored{Shape{c.Left, c.Modes, c.Right}, data, data.Store() != nil && linalg.IsZero(c.Data), new([2]finding)}
}

// Append adds a site at the end.
func (t *Train) Append(c Core) {
	t.cores = append(t.cores, stored{})
	t.Set(len(t.cores)-1, c)
}

// Reverse puts the cores in reverse order, each as it is.
func (t *Train) Reverse() { slices.Reverse(t.cores) }

// Head returns a copy that has only the first so many sites.
func (t *Train) Head(sites int) *Train { return &Train{t.Exp, slices.Clone(t.cores[:sites]), t.store} }

// Copy returns a train whose cores can be replaced without changing t.
func (t *Train) Copy() *Train { return t.Head(len(t.cores)) }

// In makes Set stow t's large cores in a store from now on, unless that is nil, and returns t.
func (t *Train) In(store *linalg.Store) *Train {
	if store != nil {
		t.store = store
	}
	return t
}

// Store returns where Set stows t's large cores, which may be nil.
func (t *Train) Store() *linalg.Store { return t.store }

// Stowed returns t divided among the processes, however small it is.
func (t *Train) Stowed(store *linalg.Store) *Train {
	out := t.Copy().In(store)
	for j, c := range t.cores {
		if c.data.Store() == nil {
			out.stow(j, t.Core(j))
		}
	}
	return out
}

// Divided reports whether any core is stowed.
func (t *Train) Divided() bool {
	return slices.ContainsFunc(t.cores, func(c stored) bool { return c.data.Store() != nil })
}

// Fetched returns t with all its cores whole, which any thread of any process can then read by itself.
func (t *Train) Fetched() *Train {
	out := Blank(len(t.cores), t.Exp)
	for j, c := range t.Cores() {
		out.Set(j, c)
	}
	return out
}

// IsZero reports whether some core is all zeros. A train can also vanish by
// cancellation, which only Norm shows.
func (t *Train) IsZero() bool {
	return slices.ContainsFunc(t.cores, func(c stored) bool { return c.zero || c.data.Store() == nil && linalg.IsZero(c.data.Fetch()) })
}

// Modes returns the mode count of each site.
func (t *Train) Modes() []int {
	modes := make([]int, len(t.cores))
	for j, c := range t.cores {
		modes[j] = c.Modes
	}
	return modes
}

// Rank returns the TT rank: the size of the largest bond.
func (t *Train) Rank() int {
	rank := 1
	for _, c := range t.cores {
		rank = max(rank, c.Right)
	}
	return rank
}

// Size returns the number of entries in all cores.
func (t *Train) Size() (entries int) {
	for _, c := range t.cores {
		entries += c.Size()
	}
	return entries
}
