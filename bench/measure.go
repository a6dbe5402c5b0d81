package main

import (
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tsmpi/simd"
)

// contender does the measured work the given number of times.
type contender func(times int)

// race returns the median seconds that each contender takes to do its work once.
// They take turns, in runs of about a millisecond, so that a change in the
// machine's load or clock meets them alike.
func race(contenders ...contender) []float64 {
	const rounds = 101
	timed := func(c contender, times int) float64 {
		start := threadTime()
		c(times)
		return (threadTime() - start).Seconds()
	}
	times := make([]int, len(contenders))
	for i, c := range contenders {
		c(1)
		for times[i] = 1; min(timed(c, times[i]), timed(c, times[i])) < 1e-3; {
			times[i] *= 2
		}
	}
	samples := make([][]float64, len(contenders))
	for range rounds {
		for i, c := range contenders {
			samples[i] = append(samples[i], timed(c, times[i])/float64(times[i]))
		}
	}
	seconds := make([]float64, len(contenders))
	for i, s := range samples {
		seconds[i] = median(s)
	}
	return seconds
}

// threadTime leaves out the time that other programs hold the core. The main
// goroutine is locked to its thread.
func threadTime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		panic(err)
	}
	return time.Duration(now.Nano())
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// vectorSets returns the instruction sets to report: all but the Go twins,
// unless the processor has no other.
func vectorSets() []simd.ISA {
	sets := simd.Available()
	return sets[min(1, len(sets)-1):]
}

// use activates one of vectorSets.
func use(set simd.ISA) {
	if err := simd.Use(set.String()); err != nil {
		panic(err)
	}
}

// on returns the contender that repeats work with the given set active.
func on(set simd.ISA, work func()) contender {
	return func(times int) {
		use(set)
		for range times {
			work()
		}
	}
}

// aligned returns n zeros that start on a cache line.
func aligned(n int) []float64 {
	x := make([]float64, n+8)
	return x[-uintptr(unsafe.Pointer(&x[0]))%64/8:][:n]
}
