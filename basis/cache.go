package basis

import "sync"

// cacheLimit is the most numbers that one cache holds: 64 MiB of them.
const cacheLimit = 8 << 20

// A cache shares read-only values among goroutines. It starts afresh when it
// is full, so a value beyond the limit stays only until the next is built.
type cache[K comparable, V interface{ size() int }] struct {
	mutex  sync.Mutex
	values map[K]V
	held   int
}

// get returns the value for key, which build makes if the cache lacks it.
func (c *cache[K, V]) get(key K, build func() V) V {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if value, ok := c.values[key]; ok {
		return value
	}
	value := build()
	if c.values == nil || c.held+value.size() > cacheLimit {
		c.values, c.held = map[K]V{}, 0
	}
	c.values[key] = value
	c.held += value.size()
	return value
}
