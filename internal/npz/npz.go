// Package npz stores named arrays of numbers in the format of numpy.savez.
package npz

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"codeberg.org/sbinet/npyio/npy"
)

// epoch dates every entry. It is the first day that a zip archive can hold.
var epoch = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

// Write writes the arrays, each a float64, an int64, a slice of either, an Array or a Stream. The
// same arrays always give the same bytes.
func Write[V any](w io.Writer, arrays map[string]V) error {
	archive := NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		if err := archive.Add(name, arrays[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Writer writes a file one array at a time.
type Writer struct{ archive *zip.Writer }

// NewWriter begins a file.
func NewWriter(w io.Writer) Writer { return Writer{zip.NewWriter(w)} }

// Add writes an array of a type that Write takes.
func (w Writer) Add(name string, array any) error {
	entry, err := w.archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store, Modified: epoch})
	if err != nil {
		return err
	}
	return Encode(entry, array)
}

// Close ends the file.
func (w Writer) Close() error { return w.archive.Close() }

// Stream is a list of Len numbers that come in parts.
type Stream struct {
	Len   int
	Parts iter.Seq[[]float64]
}

// Array is numbers in row-major order, with their shape.
type Array struct {
	Shape []int
	Data  []float64
}

// Encode writes one npy file, of format 1.0. It stands in for npy.Write, which
// gives an empty slice the shape of a scalar, so that numpy cannot load it.
func Encode(w io.Writer, array any) error {
	kind, shape := "<f8", "()"
	switch typed := array.(type) {
	case Array:
		shape, array = "("+strings.Trim(strings.ReplaceAll(fmt.Sprint(typed.Shape), " ", ", "), "[]")+",)", typed.Data
	case float64:
	case int64:
		kind = "<i8"
	case []float64:
		shape = fmt.Sprintf("(%d,)", len(typed))
	case Stream:
		shape = fmt.Sprintf("(%d,)", typed.Len)
	case []int64:
		kind, shape = "<i8", fmt.Sprintf("(%d,)", len(typed))
	default:
		return fmt.Errorf("cannot store an array of type %T", array)
	}
	// With the ten bytes before it, a header of this length aligns the data to 64.
	const length = 118
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", kind, shape)
	if _, err := fmt.Fprintf(w, "%s\x01\x00%c\x00%-*s\n", npy.Magic[:], length, length-1, header); err != nil {
		return err
	}
	switch typed := array.(type) {
	case []float64:
		return WriteFloats(w, typed)
	case Stream:
		for part := range typed.Parts {
			if err := WriteFloats(w, part); err != nil {
				return err
			}
		}
		return nil
	}
	return binary.Write(w, binary.LittleEndian, array)
}

// chunk is how many numbers are converted at a time. They stay in the cache.
const chunk = 8192

// WriteFloats is binary.Write in little-endian order, without its copy of the whole array.
func WriteFloats(w io.Writer, values []float64) error {
	buffer := make([]byte, 8*min(chunk, len(values)))
	for part := range slices.Chunk(values, chunk) {
		for i, v := range part {
			binary.LittleEndian.PutUint64(buffer[8*i:], math.Float64bits(v))
		}
		if _, err := w.Write(buffer[:8*len(part)]); err != nil {
			return err
		}
	}
	return nil
}
