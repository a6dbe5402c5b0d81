// Package checkpoint is the format of checkpoint.npz: a solver's state, and
// what tells whether a job may continue from it.
package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"tsmpi/internal/npz"
	"tsmpi/solver/problem"
	"tsmpi/solver/state"
)

// Version is the format that Write writes. Scan also reads version 1, whose state the solver migrates.
const Version = 2

// The names of the arrays. Text is stored a byte to a number.
const (
	versionName     = "format_version"
	fingerprintName = "fingerprint"
	methodName      = "method"
	secondsName     = "seconds"
	digestName      = "sha256"
	stateGroup      = "state"
)

// Checkpoint is a solve in mid-course.
type Checkpoint struct {
	// Fingerprint is the job's, and so identifies the problem.
	Fingerprint string
	Method      problem.Method
	// Seconds is how long the solve had run.
	Seconds float64
	State   state.Arrays
}

// Write writes the file. The same checkpoint gives the same bytes.
func (c *Checkpoint) Write(w io.Writer) error {
	arrays := state.Arrays{}
	arrays.Set(versionName, Version)
	arrays.Set(fingerprintName, convert[float64]([]byte(c.Fingerprint))...)
	arrays.Set(methodName, convert[float64]([]byte(c.Method))...)
	arrays.Set(secondsName, c.Seconds)
	arrays.SetGroup(stateGroup, c.State)
	archive, sum := npz.NewWriter(w), newDigest()
	defer sum.numbers()
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		array := arrays[name]
		sum.begin(name, array.Len())
		err := archive.Add(name, npz.Stream{Len: array.Len(), Parts: func(yield func([]float64) bool) {
			for part := range array.All() {
				if sum.add(part); !yield(part) {
					return
				}
			}
		}})
		if err != nil {
			return err
		}
	}
	return cmp.Or(archive.Add(digestName, sum.numbers()), archive.Close())
}

// partLength is how many numbers of a file are in memory at a time.
const partLength = 1 << 18

// Scan returns the checkpoint in a file of the given size without its State, or what is wrong with it. It hands the
// state's arrays to visit in parts, in the order of their names, before it knows that they are sound.
func Scan(file io.ReaderAt, size int64, visit func(name string, length int, part []float64)) (*Checkpoint, error) {
	head, sum := map[string][]float64{}, newDigest()
	defer sum.numbers()
	err := npz.Walk(file, size, partLength, func(p npz.Part) {
		name, ofState := strings.CutPrefix(p.Name, stateGroup+".")
		switch {
		case ofState:
			visit(name, p.Len, p.Values)
		case slices.Contains([]string{versionName, fingerprintName, methodName, secondsName}, name):
			head[name] = p.Values
		case name == digestName:
			head[name] = p.Values
			return
		default:
			return // A user has added it.
		}
		if p.Offset == 0 {
			sum.begin(p.Name, p.Len)
		}
		sum.add(p.Values)
	})
	if err != nil {
		return nil, err
	}
	if version := head[versionName]; len(version) == 1 && version[0] != 1 && version[0] != Version {
		return nil, fmt.Errorf("the file has format %v, and this tsmpi reads formats up to %d; use the tsmpi that wrote it", version[0], Version)
	}
	if !slices.Equal(head[digestName], sum.numbers()) || len(head[secondsName]) != 1 {
		return nil, errors.New("the file is damaged or is not a checkpoint: its checksum does not match")
	}
	return &Checkpoint{
		Fingerprint: string(convert[byte](head[fingerprintName])),
		Method:      problem.Method(convert[byte](head[methodName])),
		Seconds:     head[secondsName][0],
	}, nil
}

func convert[To, From byte | float64](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}
