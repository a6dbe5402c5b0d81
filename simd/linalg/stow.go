package linalg

import (
	"iter"
	"maps"
	"slices"
	"weak"
)

const (
	// leastStowed is the length from which an array's memory is worth the messages that fetch it.
	leastStowed = 512
	// Copies are a burden from leastRepeated entries (64 MiB) on all processes but one, and leastHeld (16 MiB) on each.
	leastRepeated, leastHeld = 8 << 20, 2 << 20
	// checkEvery is how often the processes make sure that they have fetched the same arrays, which costs as many messages as a fetch.
	checkEvery = 16
)

// Store keeps arrays that all processes have alike, so that each holds only an equal share. Stowing one
// sends nothing, and fetching it is an allgather: every process must fetch the same arrays in the same
// order, outside the parts of a [Division]. A share is freed with the last reference to it. A nil Store stows nothing.
type Store struct {
	// Eager makes it stow arrays of any size, and check every fetch.
	Eager bool

	team Team
	// stowed finds an array by its number, for Lead. It had so many entries when it was last pruned.
	stowed       map[int]weak.Pointer[share]
	made, pruned int
	// trail is a hash of the numbers of the arrays that have been fetched, so many in all.
	trail   uint32
	fetches int
	// recent has the arrays that were last stowed or fetched, the latest first.
	recent [3]whole
	// apart is set while the processes do different things, and leading while the others serve process 0.
	apart, leading bool
}

type share struct {
	store  *Store
	number int
	cut
	data []float64
}

// cut divides so many runs of entries among the processes. The phase moves the
// runs that are left over from array to array, so that no process holds more than the others.
type cut struct{ runs, run, phase int }

// bound returns the first entry of a process's share.
func (c cut) bound(process, processes int) int { return (process*c.runs + c.phase) / processes * c.run }

type whole struct {
	number int
	data   []float64
}

// Kept is an array that may be stowed. Nobody changes its entries.
type Kept struct {
	data  []float64
	share *share
}

// Keep returns data as it is.
func Keep(data []float64) Kept { return Kept{data: data} }

// Pieces is a long array, which need never be whole in memory.
type Pieces []Kept

// Len returns the number of entries.
func (p Pieces) Len() (n int) {
	for _, piece := range p {
		n += piece.Len()
	}
	return n
}

// All yields each piece in turn.
func (p Pieces) All() iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for i := 0; i < len(p) && yield(p[i].Fetch()); i++ {
		}
	}
}

// NewStore returns the store of a team, which is nil if that has one process.
func NewStore(team Team) *Store {
	if team.Processes() == 1 {
		return nil
	}
	return &Store{team: team, stowed: map[int]weak.Pointer[share]{}}
}

// Pays reports whether something with so many entries in all is worth stowing.
func (s *Store) Pays(entries int) bool {
	return s != nil && (s.Eager || entries >= leastHeld && entries*(s.team.Processes()-1) >= leastRepeated)
}

// Stow returns data, of which this process keeps only its share unless it is short. A share is made of whole runs of the given length.
func (s *Store) Stow(data []float64, run int) Kept {
	if !s.together() || len(data) == 0 || len(data) < leastStowed && !s.Eager {
		return Keep(data)
	}
	me, all := s.team.Process(), s.team.Processes()
	c := cut{len(data) / run, run, s.made % all}
	kept := s.add(c, slices.Clone(data[c.bound(me, all):c.bound(me+1, all)]))
	s.remember(len(s.recent)-1, whole{s.made, data})
	return kept
}

// together reports whether there are processes that all do the same.
func (s *Store) together() bool { return s != nil && !s.apart && !s.leading }

func (s *Store) add(c cut, data []float64) Kept {
	s.made++
	own := &share{s, s.made, c, data}
	if s.stowed[own.number] = weak.Make(own); len(s.stowed) > 2*s.pruned {
		maps.DeleteFunc(s.stowed, func(_ int, p weak.Pointer[share]) bool { return p.Value() == nil })
		s.pruned = len(s.stowed)
	}
	return Kept{share: own}
}

// Map returns the stowed array whose runs, of the given length, do makes from those of k, and whether it has only zeros. Each
// process does its own share, and nothing is fetched. It does nothing, and returns no entries, if k is not divided among processes that are in step.
func (k Kept) Map(run int, do func(dst, src []float64)) (mapped Kept, zero bool) {
	s := k.Store()
	if !s.together() {
		return Kept{}, false
	}
	data, filled := Floats(len(k.share.data)/k.share.run*run), []float64{0}
	if do(data, k.share.data); !IsZero(data) {
		filled[0] = 1
	}
	s.team.Sum(filled)
	return s.add(cut{k.share.runs, run, k.share.phase}, data), filled[0] == 0
}

// remember puts an array first among the recent ones, in place of the one at the given index.
func (s *Store) remember(replaced int, array whole) {
	copy(s.recent[1:], s.recent[:replaced])
	s.recent[0] = array
}

// Len returns the number of entries.
func (k Kept) Len() int {
	if k.share == nil {
		return len(k.data)
	}
	return k.share.runs * k.share.run
}

// Store returns the store that has the array, or nil if it is whole.
func (k Kept) Store() *Store {
	if k.share == nil {
		return nil
	}
	return k.share.store
}

// Fetch returns the whole array.
func (k Kept) Fetch() []float64 {
	if k.share == nil {
		return k.data
	}
	s, number := k.share.store, k.share.number
	switch {
	case s.leading:
		s.team.Sum([]float64{float64(number)})
		return k.share.gather()
	case s.apart:
		panic("linalg: a stowed array is fetched within divided work")
	}
	if i := slices.IndexFunc(s.recent[:], func(w whole) bool { return w.number == number }); i >= 0 {
		s.remember(i, s.recent[i])
		return s.recent[0].data
	}
	s.trail, s.fetches = 31*s.trail+uint32(number), s.fetches+1
	if trails := []float64{float64(s.trail)}; s.Eager || s.fetches%checkEvery == 1 {
		if s.team.Sum(trails); trails[0] != float64(s.trail)*float64(s.team.Processes()) {
			panic("linalg: the processes fetch different arrays")
		}
	}
	s.remember(len(s.recent)-1, whole{number, k.share.gather()})
	return s.recent[0].data
}

func (own *share) gather() []float64 {
	s := own.store
	data, bounds := Floats(own.runs*own.run), make([]int, s.team.Processes()+1)
	for process := range bounds {
		bounds[process] = own.bound(process, s.team.Processes())
	}
	copy(data[bounds[s.team.Process()]:], own.data)
	s.team.Allgather(data, bounds)
	return data
}

// Lead calls do on process 0 alone, while the others send it the arrays that it fetches. They must keep their references to those.
func (s *Store) Lead(do func()) {
	if s == nil {
		do()
		return
	}
	if s.team.Process() == 0 {
		s.leading = true
		do()
		s.leading = false
		s.team.Sum([]float64{0})
		return
	}
	for {
		asked := []float64{0}
		if s.team.Sum(asked); asked[0] == 0 {
			return
		}
		s.stowed[int(asked[0])].Value().gather()
	}
}

// setApart marks the start or the end of work in which the processes differ, and returns what was set before.
func (s *Store) setApart(apart bool) (before bool) {
	if s != nil {
		before, s.apart = s.apart, apart
	}
	return before
}
