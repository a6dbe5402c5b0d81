package solution

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"tsmpi/basis"
	"tsmpi/cpfactor"
	"tsmpi/internal/npz"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// reader makes a solution of a file's arrays.
type reader struct {
	arrays
	layout
	version, dim int
	// mask is that of every slab in version 1.
	mask    cpfactor.Mask
	spaces  []basis.Space
	weights []linalg.Matrix
	// store, if set, is where the slabs are divided.
	store *linalg.Store
}

// Read returns the solution in the bytes of an npz file, or what is wrong with it.
func Read(file []byte) (*Solution, error) { return ReadAt(bytes.NewReader(file), int64(len(file))) }

// ReadAt is Read for a file of the given size that need not be in memory.
func ReadAt(file io.ReaderAt, size int64) (*Solution, error) {
	all, err := npz.ReadAt(file, size)
	if err != nil {
		return nil, err
	}
	s, err := read(all)
	for k := 0; err == nil && all[viewPrefix(k)+"version"] != nil; k++ {
		own := map[string][]float64{}
		for name, values := range all {
			if rest, ok := strings.CutPrefix(name, viewPrefix(k)); ok {
				own[rest] = values
			}
		}
		view, err := read(own)
		if err != nil || view.Dim() != s.Dim() || !slices.Equal(view.Names(), s.Names()) || !sameBox(view.Field(), s.Field()) {
			return nil, cmp.Or(err, errors.New("the file is damaged: a view is of another problem"))
		}
		s.Views = append(s.Views, view)
	}
	return s, err
}

// read returns the solution in some arrays, its views aside.
func read(all map[string][]float64) (*Solution, error) {
	r := &reader{arrays: arrays{rest: all}, layout: layout{}}
	if r.version = r.whole("version", 1, math.MaxInt32); r.version > Version {
		return nil, fmt.Errorf("the solution has format version %d, and this tsmpi reads up to version %d: use a newer tsmpi", r.version, Version)
	}
	r.dim = r.whole("dim", 1, maxCount)
	s := &Solution{Timed: r.flag("timed")}
	if r.version == 1 {
		r.mask = cpfactor.Mask(r.whole("interactions", 0, math.MaxInt32))
		s.States = []State{{Fields: []Field{r.field(max(len(all["rank"]), 1))}}}
	} else {
		r.settings(s)
		r.tables()
		r.states(s)
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	return s, nil
}

// identifier is what a job accepts as a name. Names head columns of CSV, so nothing else is let in.
var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func (r *reader) settings(s *Solution) {
	s.Backward, s.ValidFrom = r.flag("backward"), r.number("valid_from")
	s.Tolerance, s.AbsoluteTolerance = r.number("tolerance"), r.number("absolute_tolerance")
	s.Safety, s.Shared = r.number("safety"), r.number("shared_error")
	var text []byte
	for r.more("names") {
		text = append(text, byte(r.whole("names", 0, math.MaxUint8)))
	}
	for name := range strings.SplitSeq(string(text), ",") {
		part := r.whole("parts", 0, 2)
		if !identifier.MatchString(name) {
			r.fail("names", "does not list names")
		}
		s.Unknowns = append(s.Unknowns, Unknown{name, part == 1, part == 2})
	}
	for i, u := range s.Unknowns {
		if u.Real != (i+1 < len(s.Unknowns) && s.Unknowns[i+1].Imaginary) || i == 0 && u.Imaginary {
			r.fail("parts", "does not pair real with imaginary parts")
		}
	}
}

// tables reads the spaces and weights that the slabs refer to.
func (r *reader) tables() {
	for r.more("space_length") {
		space, err := basis.Restore(r.take("spaces", r.whole("space_length", 1, maxCount)))
		if err != nil {
			r.fail("spaces", "does not describe a basis")
		}
		r.spaces = append(r.spaces, space)
	}
	for r.more("weight_size") {
		n := r.whole("weight_size", 1, maxCount)
		r.weights = append(r.weights, linalg.Matrix{Rows: n, Cols: n, Data: r.take("weights", n*n)})
	}
}

func (r *reader) states(s *Solution) {
	witnessed, eigen := r.flag("witnessed"), r.more("eigenvalues")
	fields := func() (list []Field) {
		for range s.Unknowns {
			list = append(list, r.field(r.whole("slabs", 1, math.MaxInt32)))
			if r.err == nil && !sameBox(list[len(list)-1], append(s.States, State{Fields: list})[0].Fields[0]) {
				r.fail("space", "gives two fields different boxes")
			}
		}
		return list
	}
	for len(s.States) == 0 || r.more("slabs") {
		s.States = append(s.States, State{Fields: fields()})
		state := &s.States[len(s.States)-1]
		if witnessed {
			state.Witness = fields()
		}
		if eigen {
			state.Eigenvalue = &Eigenvalue{Real: r.number("eigenvalues"), Imaginary: r.number("eigenvalues"), Error: r.number("eigenvalues")}
		}
	}
}

// sameBox reports whether the first slabs of two fields have the same axes, time aside.
func sameBox(a, b Field) bool {
	return slices.EqualFunc(a[0].Spaces[1:], b[0].Spaces[1:], func(x, y basis.Space) bool { return x.Domain() == y.Domain() })
}

func (r *reader) field(slabs int) (f Field) {
	for r.err == nil && len(f) < slabs {
		slab := r.slab()
		if r.err == nil && len(f) > 0 {
			_, end := f[len(f)-1].times()
			if start, _ := slab.times(); start != end || !sameBox(Field{slab}, f) {
				r.fail(r.spaceArray(), "does not continue the slab before")
			}
		}
		f = append(f, slab)
	}
	return f
}

// spaceArray names the array that places a slab.
func (r *reader) spaceArray() string {
	if r.version == 1 {
		return "lo"
	}
	return "space"
}

func (r *reader) slab() Slab {
	slab := Slab{Train: tt.Blank(r.dim+1, r.exponent("chain_exponent")).In(r.store), Mask: r.mask}
	if r.version > 1 {
		slab.Mask = cpfactor.Mask(r.whole("interactions", 0, math.MaxInt32))
	}
	cp, rank := &cpfactor.Tensor{}, r.whole("rank", 0, maxCount)
	for _, fraction := range r.take("scale_fraction", rank) {
		cp.Scales = append(cp.Scales, linalg.NewScaled(fraction, r.exponent("scale_exponent")))
	}
	left := 1
	for j := 0; j <= r.dim && r.err == nil; j++ {
		space, weight, law := r.site()
		if r.err != nil {
			break
		}
		n, right := max(space.Size(), r.of(space).Rows), r.whole("states", 1, maxCount)
		if time, ok := space.(basis.Spectral); j == 0 && (!ok || time.Periodic) {
			r.fail(r.spaceArray(), "gives time another basis than Legendre's")
		}
		slab.Spaces, slab.Weights, slab.Laws = append(slab.Spaces, space), append(slab.Weights, weight), append(slab.Laws, law)
		core, factor := tt.Core{Left: left, Modes: n, Right: right, Data: r.takeCore(left * n * right)}, tt.Core{Left: rank, Modes: n, Right: 1, Data: r.take("factors", rank*n)}
		if r.err == nil {
			slab.Train.Set(j, inColumns(r.of(space), core, true))
			cp.Factors = append(cp.Factors, inColumns(r.of(space), factor, true).Wide())
		}
		left = right
	}
	if left != 1 {
		r.fail("states", "does not end in 1")
	}
	if rank > 0 {
		slab.Components = cp
	}
	if r.store != nil {
		slab.Train = slab.Train.Stowed(r.store)
	}
	return slab
}

// site returns the next site's space, and the Gram matrix of its weight or its law if it has one.
func (r *reader) site() (space basis.Space, weight linalg.Matrix, law basis.Space) {
	if r.version == 1 {
		s := basis.Spectral{Periodic: r.flag("periodic"), Lo: r.number("lo"), Hi: r.number("hi"), Modes: r.whole("modes", 1, maxCount)}
		if s.Lo >= s.Hi {
			r.fail("hi", "is not above lo")
		}
		if s.Periodic && s.Modes%2 == 0 {
			r.fail("modes", "is even on a periodic axis")
		}
		return s, weight, nil
	}
	at, weighted := r.whole("space", 0, len(r.spaces)-1), r.whole("weight", firstLaw+1-len(r.spaces), len(r.weights)-1)
	if r.err != nil {
		return nil, weight, nil
	}
	if weighted <= firstLaw {
		law = r.spaces[firstLaw-weighted]
		if law.Domain().Kind != basis.Normal || r.spaces[at].Domain().Kind != basis.Normal || law.Size() != r.spaces[at].Size() {
			r.fail("weight", "does not fit its space")
		}
	} else if weighted >= 0 {
		pieces := r.of(r.spaces[at])
		if r.weights[weighted].Rows != max(r.spaces[at].Size(), pieces.Rows) {
			r.fail("weight", "does not fit its space")
			return nil, weight, nil
		}
		weight = congruent(pieces, r.weights[weighted], true)
	}
	return r.spaces[at], weight, law
}
