package operator

import (
	"math"
	"slices"
)

// catalog numbers pairs of a key and a vector. Vectors that differ only by
// rounding nearly always get the same number.
type catalog struct {
	buckets map[uint64][]int
	keys    [][]int
	vectors [][]float64
}

// find returns the pair's number, and whether it is new. It keeps the slices.
func (c *catalog) find(key []int, vector []float64) (number int, fresh bool) {
	const prime = 1099511628211
	var hash uint64
	for _, k := range key {
		hash = (hash + uint64(k)) * prime
	}
	for _, v := range vector {
		hash = (hash + uint64(math.Float32bits(float32(v)+0))) * prime
	}
	for _, i := range c.buckets[hash] {
		if slices.Equal(c.keys[i], key) && slices.EqualFunc(c.vectors[i], vector, almost) {
			return i, false
		}
	}
	if c.buckets == nil {
		c.buckets = map[uint64][]int{}
	}
	number = len(c.keys)
	c.buckets[hash] = append(c.buckets[hash], number)
	c.keys, c.vectors = append(c.keys, key), append(c.vectors, vector)
	return number, true
}

func almost(x, y float64) bool { return math.Abs(x-y) <= 1e-15*math.Abs(x) }
