package checkpoint_test

import (
	"bytes"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"tsmpi/internal/checkpoint"
	"tsmpi/internal/checkpoint/checkpointtest"
	"tsmpi/internal/npz"
	"tsmpi/simd/linalg"
	"tsmpi/solver/problem"
	"tsmpi/solver/state"
)

// sample is what testdata/version1.npz holds.
var sample = &checkpoint.Checkpoint{
	Fingerprint: "0123abcd", Method: problem.Adam, Seconds: 12.5,
	State: state.Arrays{
		"adam.mean": {linalg.Keep([]float64{1, -0.1, 5e-324, math.MaxFloat64, math.Inf(1)})},
		"seconds":   {linalg.Keep([]float64{3})},
		"empty":     {linalg.Keep([]float64{})},
	},
}

func encode(t *testing.T, c *checkpoint.Checkpoint) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := c.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestDecode(t *testing.T) {
	fixture, err := os.ReadFile("testdata/version1.npz")
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string][]byte{"format 1": fixture, "today's format": encode(t, sample)} {
		if got, err := checkpointtest.Decode(file); err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestNoDamageGoesUnnoticed(t *testing.T) {
	file := encode(t, sample)
	for i := range file {
		if _, err := checkpointtest.Decode(file[:i]); err == nil {
			t.Fatalf("the first %d bytes decode", i)
		}
		flipped := bytes.Clone(file)
		flipped[i] ^= 1 << (i % 8)
		if got, err := checkpointtest.Decode(flipped); err == nil && !reflect.DeepEqual(got, sample) {
			t.Fatalf("a flipped bit in byte %d gives %+v", i, got)
		}
	}
}

func TestAnAddedArrayIsNoDamage(t *testing.T) {
	whole := encode(t, sample)
	arrays, err := npz.ReadAt(bytes.NewReader(whole), int64(len(whole)))
	if err != nil {
		t.Fatal(err)
	}
	arrays["my_grid"] = []float64{1, 2}
	var file bytes.Buffer
	if err := npz.Write(&file, arrays); err != nil {
		t.Fatal(err)
	}
	if got, err := checkpointtest.Decode(file.Bytes()); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOtherArchivesAreRefused(t *testing.T) {
	for want, arrays := range map[string]map[string][]float64{
		"has format 3":     {"format_version": {3}},
		"not a checkpoint": {"x": {1}},
	} {
		var file bytes.Buffer
		if err := npz.Write(&file, arrays); err != nil {
			t.Fatal(err)
		}
		if _, err := checkpointtest.Decode(file.Bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
