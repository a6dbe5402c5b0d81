package solution

import (
	"maps"
	"math"
	"slices"
	"tsmpi/simd/linalg"
	"tsmpi/solver/state"
)

// Pack returns fields as the named arrays that a file has for them. A checkpoint stores them so. It copies no core, and fetches none.
func Pack(fields []Field) state.Arrays {
	w := newWriter(nil)
	w.fields(fields)
	for name, wholes := range w.wholes {
		w.real(name)
		for _, v := range wholes {
			w.real(name, float64(v))
		}
	}
	packed := state.Arrays{}
	for name, values := range w.reals {
		packed.Set(name, values...)
	}
	for _, c := range w.cores {
		packed["cores"] = append(packed["cores"], c.train.Entries(c.site))
	}
	return packed
}

// Unpack is the inverse of Pack, given the number of sites. It says what is wrong with arrays that Pack cannot have made.
// Large fields are divided in the store.
func Unpack(packed state.Arrays, sites int, store *linalg.Store) (fields []Field, err error) {
	r := &reader{arrays: arrays{rest: map[string][]float64{}}, version: Version, dim: sites - 1}
	for _, name := range slices.Sorted(maps.Keys(packed)) {
		if name != "cores" {
			r.rest[name] = packed.Get(name)
		}
	}
	if r.cores = packed["cores"]; store.Pays(r.cores.Len()) {
		r.store = store
	}
	for r.tables(); r.more("slabs"); {
		fields = append(fields, r.field(r.whole("slabs", 1, math.MaxInt32)))
	}
	if err := r.finish(); err != nil {
		return nil, err
	}
	return fields, nil
}
