package npz_test

import (
	"archive/zip"
	"bytes"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"tsmpi/internal/npz"
)

var (
	written = map[string]any{"a.b": []float64{1.5, math.MaxFloat64, 5e-324}, "empty": []float64(nil), "count": int64(-7), "sizes": []int64{3, 1 << 40}}
	wanted  = map[string][]float64{"a.b": {1.5, math.MaxFloat64, 5e-324}, "empty": {}, "count": {-7}, "sizes": {3, 1 << 40}}
)

func encode(t *testing.T) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := npz.Write(&file, written); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestRoundTripWithTheSameBytes(t *testing.T) {
	got, err := readArrays(encode(t))
	if err != nil || !maps.EqualFunc(got, wanted, slices.Equal) {
		t.Errorf("got %v, %v", got, err)
	}
	if first := encode(t); !bytes.Equal(first, encode(t)) {
		t.Error("the same arrays gave different bytes")
	}
}

// A zip archive has no checksum of its names, so damage may rename or drop an array, but never change its numbers.
func TestDamageNeverChangesANumber(t *testing.T) {
	file := encode(t)
	for i := range file {
		if _, err := readArrays(file[:i]); err == nil {
			t.Fatalf("the first %d bytes were accepted", i)
		}
		damaged := slices.Clone(file)
		damaged[i] ^= 0x51
		got, _ := readArrays(damaged)
		for name, want := range wanted {
			if values, ok := got[name]; ok && !slices.Equal(values, want) {
				t.Fatalf("damage to byte %d turned %s into %v", i, name, values)
			}
		}
	}
}

// archive returns a compressed file of one array.
func archive(t *testing.T, array string) []byte {
	t.Helper()
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	entry, err := w.Create("x.npy")
	if err == nil {
		_, err = entry.Write([]byte(array))
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestFalseSizesAreRefusedWithoutAllocating(t *testing.T) {
	array := func(kind, shape string) []byte {
		header := "{'descr': '" + kind + "', 'fortran_order': False, 'shape': " + shape + ", }\n"
		return archive(t, "\x93NUMPY\x01\x00"+string([]byte{byte(len(header)), 0})+header+"\x00\x00\x00\x00\x00\x00\xf0\x3f")
	}
	if got, err := readArrays(array("<f8", "(1, 1)")); err != nil || !slices.Equal(got["x"], []float64{1}) {
		t.Fatalf("a sound file gave %v, %v", got, err)
	}
	inflated := array("<f8", "(1,)")
	const sizeInDirectory = 24
	copy(inflated[bytes.Index(inflated, []byte("PK\x01\x02"))+sizeInDirectory:], "\x00\x00\x00\x70")
	for _, c := range []struct {
		file []byte
		want string
	}{
		{array("<f8", "(1000000000000,)"), "shape [1000000000000]"},
		{array("<f4", "(3,)"), `array "x" is damaged`},
		{archive(t, "\x93NUMPY\x02\x00\xff\xff\xff\xff"), "longer than the array"},
		{archive(t, "\x93NUMPY\x01\x00\x02\x00{}"), "malformed"},
		{archive(t, ""), "malformed"},
		{inflated, "claims to unpack"},
		{[]byte("x1,x2\n"), "not an npz archive"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readArrays(c.file)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), c.want) || used > 1<<20 {
			t.Errorf("got %v after allocating %d bytes, want %q", err, used, c.want)
		}
	}
}

// testdata/resaved.npz is from numpy.savez_compressed, with the arrays of the kinds named.
func TestArraysThatNumpyAdded(t *testing.T) {
	file, err := os.ReadFile("testdata/resaved.npz")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][]float64{
		"float64": {0.1, 2}, "float32": {0.5, -2}, "int8": {-3, 4}, "uint16": {65535}, "bool": {1, 0},
		"big_endian": {-2, 300}, "transposed": {0, 3, 1, 4, 2, 5}, "scalar": {7},
	}
	// The file also holds text, complex, object and structured arrays.
	if got, err := readArrays(file); err != nil || !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, %v", got, err)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	arrays := map[string][]float64{"x": make([]float64, 1<<20)}
	b.SetBytes(8 << 20)
	for b.Loop() {
		var file bytes.Buffer
		if err := npz.Write(&file, arrays); err != nil {
			b.Fatal(err)
		}
		if _, err := readArrays(file.Bytes()); err != nil {
			b.Fatal(err)
		}
	}
}

func readArrays(file []byte) (map[string][]float64, error) {
	return npz.ReadAt(bytes.NewReader(file), int64(len(file)))
}
