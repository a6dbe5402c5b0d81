package solution

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"tsmpi/basis"
	"tsmpi/internal/npz"
	"tsmpi/simd/linalg"
	"tsmpi/tt"
)

// Version is the format of solution.npz that Write writes, and the newest that
// Read reads. docs/outputs.md describes it. Each array runs over all states,
// fields, slabs and sites, so their number is fixed.
const Version = 2

// writer gathers the arrays of a file. Equal spaces, and weights that share their storage, are written once.
type writer struct {
	wholes  map[string][]int64
	reals   map[string][]float64
	spaces  map[string]int
	weights map[*float64]int
	layout
	// cores are nearly all of a file, so they stay where they are until they are written.
	cores []placedCore
}

// placedCore is a site of a train, with the layout's matrix for its space.
type placedCore struct {
	train   *tt.Train
	site    int
	columns linalg.Matrix
}

func newWriter(l layout) *writer {
	return &writer{map[string][]int64{"weight_size": nil}, map[string][]float64{"weights": nil}, map[string]int{}, map[*float64]int{}, l, nil}
}

// Write writes s as an npz file. It refuses a solution with a number that is
// not finite, and then writes nothing.
func (s *Solution) Write(out io.Writer) error {
	arrays := map[string]any{}
	for k, view := range slices.Concat([]*Solution{s}, s.Views) {
		prefix := ""
		if k > 0 {
			prefix = viewPrefix(k - 1)
		}
		own, damaged := view.arrays()
		if damaged != "" {
			return fmt.Errorf("the solution is not saved: its array %q holds a number that is not finite", prefix+damaged)
		}
		for name, array := range own {
			arrays[prefix+name] = array
		}
	}
	return npz.Write(out, arrays)
}

// arrays returns the arrays of s, its views aside, and the name of one with a number that is not finite, if there is any.
func (s *Solution) arrays() (arrays map[string]any, damaged string) {
	w := newWriter(layout{})
	var names []string
	for _, u := range s.Names() {
		names = append(names, u.Name)
		w.whole("parts", flag(u.Real)+2*flag(u.Imaginary))
	}
	for _, b := range []byte(strings.Join(names, ",")) {
		w.whole("names", int(b))
	}
	w.real("eigenvalues")
	for _, state := range s.States {
		if e := state.Eigenvalue; e != nil {
			w.real("eigenvalues", e.Real, e.Imaginary, e.Error)
		}
		w.fields(slices.Concat(state.Fields, state.Witness))
	}
	arrays = map[string]any{
		"version": int64(Version), "dim": int64(s.Dim()), "timed": int64(flag(s.Timed)), "backward": int64(flag(s.Backward)),
		"witnessed": int64(flag(s.Witnessed())), "tolerance": s.Tolerance, "absolute_tolerance": s.AbsoluteTolerance,
		"safety": s.Safety, "shared_error": s.Shared, "valid_from": s.ValidFrom, "cores": w.coreStream(),
	}
	for name, values := range w.wholes {
		arrays[name] = values
	}
	for name, values := range w.reals {
		arrays[name] = values
	}
	for name, array := range arrays {
		values, _ := array.([]float64)
		if scalar, _ := array.(float64); notFinite(scalar) || slices.ContainsFunc(values, notFinite) {
			damaged = max(damaged, name)
		}
	}
	if slices.ContainsFunc(w.cores, func(c placedCore) bool { return notFinite(linalg.Norm(c.train.Core(c.site).Data)) }) {
		damaged = "cores"
	}
	return arrays, damaged
}

func (w *writer) coreStream() npz.Stream {
	stream := npz.Stream{Parts: func(yield func([]float64) bool) {
		for _, c := range w.cores {
			if !yield(inColumns(c.columns, c.train.Core(c.site), false).Data) {
				return
			}
		}
	}}
	for _, c := range w.cores {
		shape := c.train.Shape(c.site)
		shape.Modes = cmp.Or(c.columns.Rows, shape.Modes)
		stream.Len += shape.Size()
	}
	return stream
}

func (w *writer) whole(name string, values ...int) {
	list := w.wholes[name]
	for _, v := range values {
		list = append(list, int64(v))
	}
	w.wholes[name] = list
}

func (w *writer) real(name string, values ...float64) {
	w.reals[name] = append(w.reals[name], values...)
}

func (w *writer) fields(fields []Field) {
	for _, field := range fields {
		w.whole("slabs", len(field))
		for _, slab := range field {
			w.slab(slab)
		}
	}
}

func (w *writer) slab(slab Slab) {
	w.whole("chain_exponent", slab.Train.Exp)
	w.whole("rank", slab.rank())
	w.whole("interactions", max(int(slab.Mask), 0))
	w.whole("scale_exponent")
	w.real("scale_fraction")
	w.real("factors")
	for a := range slab.rank() {
		w.real("scale_fraction", slab.Components.Scales[a].Frac)
		w.whole("scale_exponent", slab.Components.Scales[a].Exp)
	}
	for j, space := range slab.Spaces {
		w.whole("space", w.space(space))
		if law := slab.law(j); law != nil {
			w.whole("weight", firstLaw-w.space(law))
		} else {
			w.whole("weight", w.weight(slab.weight(j), w.of(space)))
		}
		w.whole("states", slab.Train.Shape(j).Right)
		w.cores = append(w.cores, placedCore{slab.Train, j, w.of(space)})
		if slab.rank() > 0 {
			w.real("factors", inColumns(w.of(space), asCore(slab.Components.Factors[j]), false).Data...)
		}
	}
}

// space returns a space's index in the file.
func (w *writer) space(s basis.Space) int {
	if firstTime(w.spaces, s.Key()) {
		w.whole("space_length", len(s.Describe()))
		w.real("spaces", s.Describe()...)
	}
	return w.spaces[s.Key()]
}

// A weight of firstLaw - k stands for the law of space k.
const firstLaw = -2

// weight returns a Gram matrix's index in the file, or -1 for the identity.
func (w *writer) weight(gram, pieces linalg.Matrix) int {
	if len(gram.Data) == 0 {
		return -1
	}
	if firstTime(w.weights, &gram.Data[0]) {
		stored := congruent(pieces, gram, false)
		w.whole("weight_size", stored.Rows)
		w.real("weights", stored.Data...)
	}
	return w.weights[&gram.Data[0]]
}

// weight returns a site's Gram matrix, which is empty for the identity.
func (s Slab) weight(site int) linalg.Matrix {
	if s.Weights == nil {
		return linalg.Matrix{}
	}
	return s.Weights[site]
}

// firstTime reports whether key is new to index, and if so gives it the next number.
func firstTime[K comparable](index map[K]int, key K) bool {
	_, known := index[key]
	if !known {
		index[key] = len(index)
	}
	return !known
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func notFinite(v float64) bool { return !linalg.Finite(v) }
