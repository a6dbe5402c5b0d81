package limits

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// freeGarbage is the garbage, in bytes, that is not worth an early collection.
	freeGarbage = 32 << 20
	// leastPercent is the garbage, in per cent of the live data, that a large heap may have.
	leastPercent = 33
)

// BoundGarbage makes the collector run sooner as the heap grows, unless GOGC is set. By default it waits until
// the heap has doubled. A large heap is arrays of numbers, which it need not scan, so running sooner costs little.
func BoundGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(garbagePercent(live[0].Value.Uint64()))
	// The next collection frees this array, and so calls again.
	runtime.AddCleanup(new([4]*byte), func(struct{}) { BoundGarbage() }, struct{}{})
}

func garbagePercent(live uint64) int {
	return int(max(100*freeGarbage/max(live, freeGarbage), leastPercent))
}
