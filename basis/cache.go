package basis

import "sync"

// cacheLimit is the most numbers that one cache holds: 64 MiB of them.
const cacheLimit = 8 << 20

// A cache shares read-only values among goroutines. It starts afresh when it
// is full, and does not keep a value that alone is beyond the limit.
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
	if value.size() > cacheLimit {
		return value
	}
	if c.values == nil || c.held+value.size() > cacheLimit {
		c.values, c.held = map[K]V{}, 0
	}
	c.values[key] = value
	c.held += value.size()
	return value
}
