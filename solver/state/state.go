// Package state holds what a solve needs in order to continue, as named arrays.
package state

// Arrays is the whole state of a solve. It is the same on every process and
// does not depend on their number. Names use letters, digits, '_' and '.'.
type Arrays map[string][]float64
