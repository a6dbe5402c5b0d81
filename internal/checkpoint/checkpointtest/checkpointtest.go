// Package checkpointtest reads checkpoints whole, for tests.
package checkpointtest

import (
	"bytes"

	"tsmpi/internal/checkpoint"
	"tsmpi/simd/linalg"
	"tsmpi/solver/state"
)

// Decode returns the whole checkpoint in the bytes of a file, or what is wrong with it.
func Decode(file []byte) (*checkpoint.Checkpoint, error) {
	arrays := state.Arrays{}
	c, err := checkpoint.Scan(bytes.NewReader(file), int64(len(file)), func(name string, _ int, part []float64) {
		arrays[name] = append(arrays[name], linalg.Keep(part))
	})
	if err == nil {
		c.State = arrays
	}
	return c, err
}
