package solution

import (
	"fmt"
	"math"
	"slices"
	"tsmpi/simd/linalg"
)

// maxCount bounds every size in a file, so that a product of three fits an int.
const maxCount = 1 << 20

// arrays takes numbers off the front of each array, and keeps the first fault.
type arrays struct {
	rest map[string][]float64
	// cores has the pieces of the array of that name which are not yet in rest.
	cores linalg.Pieces
	used  []string
	err   error
}

func (r *arrays) fail(name, fault string) {
	if r.err == nil {
		r.err = fmt.Errorf("the file is damaged or is not a solution: array %q %s", name, fault)
	}
}

// take returns the next n numbers of an array, or none after a fault.
func (r *arrays) take(name string, n int) []float64 {
	if !slices.Contains(r.used, name) {
		r.used = append(r.used, name)
	}
	values := r.rest[name]
	if len(values) < n {
		r.fail(name, "is missing or too short")
	} else if slices.ContainsFunc(values[:n], notFinite) {
		r.fail(name, "holds a number that is not finite")
	}
	if r.err != nil {
		return nil
	}
	r.rest[name] = values[n:]
	return values[:n:n]
}

// takeCore is take for the array of cores, which it fetches as far as it needs. The result keeps no piece alive.
func (r *arrays) takeCore(n int) []float64 {
	if r.cores == nil {
		return r.take("cores", n)
	}
	for ; len(r.rest["cores"]) < n && len(r.cores) > 0; r.cores = r.cores[1:] {
		r.rest["cores"] = append(r.rest["cores"], r.cores[0].Fetch()...)
	}
	return slices.Clone(r.take("cores", n))
}

func (r *arrays) number(name string) float64 {
	if values := r.take(name, 1); r.err == nil {
		return values[0]
	}
	return 0
}

// whole returns the next number, which must be whole and from lo to hi. After a fault it returns lo.
func (r *arrays) whole(name string, lo, hi int) int {
	v := r.number(name)
	if v != math.Trunc(v) || v < float64(lo) || v > float64(hi) {
		r.fail(name, fmt.Sprintf("holds %v, which is not a whole number from %d to %d", v, lo, hi))
		return lo
	}
	return int(v)
}

func (r *arrays) exponent(name string) int { return r.whole(name, -math.MaxInt32, math.MaxInt32) }

func (r *arrays) flag(name string) bool { return r.whole(name, 0, 1) == 1 }

// more reports whether an array has numbers left, and there is no fault.
func (r *arrays) more(name string) bool { return r.err == nil && len(r.rest[name]) > 0 }

// finish returns the first fault, which may be that an array that was read has numbers left.
func (r *arrays) finish() error {
	for _, name := range r.used {
		if r.more(name) || name == "cores" && len(r.cores) > 0 {
			r.fail(name, "is too long")
		}
	}
	return r.err
}
