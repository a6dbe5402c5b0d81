// Package state holds what a solve needs in order to continue, as named arrays.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"tsmpi/simd/linalg"
)

// Arrays is the whole state of a solve. Its numbers are the same on every process and
// do not depend on how many there are, though long arrays may be divided among them. Names use letters, digits, '_' and '.'.
type Arrays map[string]linalg.Pieces

// Set stores an array.
func (a Arrays) Set(name string, values ...float64) { a[name] = linalg.Pieces{linalg.Keep(values)} }

// Get returns a copy of an array, which is empty if there is none.
func (a Arrays) Get(name string) []float64 { return slices.Concat(slices.Collect(a[name].All())...) }

// ErrDamaged is the error of arrays that do not hold what is read from them.
var ErrDamaged = errors.New("the saved state is damaged, or belongs to another problem")

// SetRecord stores a value of a few named fields as JSON, a byte to a number.
func (a Arrays) SetRecord(name string, value any) error {
	text, err := json.Marshal(value)
	numbers := make([]float64, len(text))
	for i, b := range text {
		numbers[i] = float64(b)
	}
	a.Set(name, numbers...)
	return err
}

// Record reads what SetRecord stored.
func (a Arrays) Record(name string, value any) error {
	text := make([]byte, a[name].Len())
	for i, v := range a.Get(name) {
		text[i] = byte(v)
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrDamaged, name, err)
	}
	return nil
}

// SetGroup stores arrays under the names prefix.name.
func (a Arrays) SetGroup(prefix string, group Arrays) {
	for name, values := range group {
		a[prefix+"."+name] = values
	}
}

// Group returns what SetGroup stored.
func (a Arrays) Group(prefix string) Arrays {
	group := Arrays{}
	for name, values := range a {
		if rest, ok := strings.CutPrefix(name, prefix+"."); ok {
			group[rest] = values
		}
	}
	return group
}
