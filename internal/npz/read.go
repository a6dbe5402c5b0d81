package npz

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
)

// maxGrowth is how many bytes larger than its file an archive may be once
// unpacked. Write does not compress, so this limits only files from elsewhere.
const maxGrowth = 256 << 20

// ReadFloats undoes WriteFloats.
func ReadFloats(r io.Reader, values []float64) error {
	buffer := make([]byte, 8*min(chunk, len(values)))
	for part := range slices.Chunk(values, chunk) {
		if _, err := io.ReadFull(r, buffer[:8*len(part)]); err != nil {
			return err
		}
		for i := range part {
			part[i] = math.Float64frombits(binary.LittleEndian.Uint64(buffer[8*i : 8*i+8]))
		}
	}
	return nil
}

// ReadAt returns the arrays that Walk visits.
func ReadAt(file io.ReaderAt, size int64) (map[string][]float64, error) {
	arrays := map[string][]float64{}
	if err := Walk(file, size, math.MaxInt, func(p Part) { arrays[p.Name] = p.Values }); err != nil {
		return nil, err
	}
	return arrays, nil
}

// Part is the numbers of an array from Offset on. The whole array has Len of them.
type Part struct {
	Name        string
	Offset, Len int
	Values      []float64
}

// Walk visits the arrays of a file in the order of their names, flat and as float64. Those that Write made
// come in parts of at most so many numbers. It verifies each one's checksum, and allocates in proportion to what
// the file can fill. It passes over entries that are not real numbers, such as a note that a user has added.
func Walk(file io.ReaderAt, size int64, most int, visit func(Part)) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("the file is damaged or is not an npz archive: %w", err)
	}
	room, entries := uint64(size)+maxGrowth, map[string]*zip.File{}
	for _, entry := range archive.File {
		if entry.UncompressedSize64 > room {
			return fmt.Errorf("the file is damaged or too tightly packed: it claims to unpack to over %d MiB more than its size", maxGrowth>>20)
		}
		room -= entry.UncompressedSize64
		if name, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray {
			entries[name] = entry
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := walkEntry(entries[name], name, most, visit); err != nil && !errors.Is(err, errNotReal) {
			return fmt.Errorf("array %q is damaged: %w", name, err)
		}
	}
	return nil
}

func walkEntry(entry *zip.File, name string, most int, visit func(Part)) error {
	r, err := entry.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	// The checksum is verified on reaching the end.
	in := bufio.NewReader(r)
	if shape, length := PlainHeader(in); len(shape) == 1 && uint64(length+8*shape[0]) == entry.UncompressedSize64 {
		_, _ = in.Discard(length) // It has been peeked at.
		for offset, more := 0, true; more; more = offset < shape[0] {
			values := make([]float64, min(most, shape[0]-offset))
			if err := ReadFloats(in, values); err != nil {
				return err
			}
			visit(Part{name, offset, shape[0], values})
			offset += len(values)
		}
		_, err := io.Copy(io.Discard, in)
		return err
	}
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	_, values, err := Decode(data)
	if err == nil {
		visit(Part{name, 0, len(values), values})
	}
	return err
}
