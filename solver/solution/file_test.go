package solution_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tsmpi/internal/npz"
	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
	"tsmpi/solver/solution/solutiontest"
)

var fileShapes = []solutiontest.Shape{
	{Dim: 3, Modes: 3, Slabs: 2, Rank: 2, Width: 2, Interactions: 2},
	{Dim: 1, Modes: 1, Rank: 1},
	{Dim: 4, Modes: 6, Slabs: 3, Width: 3},
	{Dim: 40, Modes: 5, Rank: 5, Width: 2},
	{Dim: 2, Modes: 2},
	{Dim: 5, Slabs: 2, Rank: 2, Width: 2, Spaces: solutiontest.Kinds()},
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t *testing.T, s *solution.Solution) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, s.Write(&file))
	return file.Bytes()
}

func TestRoundTrip(t *testing.T) {
	for _, shape := range append(fileShapes, solutiontest.Shape{Dim: 1000, Modes: 1, Slabs: 4, Rank: 1}) {
		s := solutiontest.Random(1, shape)
		file := encode(t, s)
		back, err := solution.Read(file)
		must(t, err)
		points := solutiontest.Points(1, s, 9)
		want := s.Evaluator().Values(points)
		for i, got := range back.Evaluator().Values(points) {
			near(t, shape, got, want[i].Float(), 1e-12*math.Abs(want[i].Float()))
		}
		if back.Timed != s.Timed || shape.Spaces == nil && !bytes.Equal(file, encode(t, back)) {
			t.Errorf("%+v: other bytes when written again", shape)
		}
		packed := solution.Pack(s.States[0].Fields)
		fields, err := solution.Unpack(packed, s.Dim()+1, nil)
		if must(t, err); !reflect.DeepEqual(solution.Pack(fields), packed) {
			t.Errorf("%+v: other numbers when packed again", shape)
		}
	}
}

// The first release made each fixture, and printed the values and statistics beside it.
func TestVersion1EvaluatesAsBefore(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.npz")
	if len(paths) != 6 {
		t.Fatalf("found %v", paths)
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		must(t, err)
		s, err := solution.Read(file)
		must(t, err)
		text, err := os.ReadFile(strings.TrimSuffix(path, "npz") + "json")
		must(t, err)
		var want struct {
			Points                   [][]float64
			Values                   []float64
			Mean, Std, RMS, Integral float64
		}
		must(t, json.Unmarshal(text, &want))
		numbers, err := s.Evaluator().Numbers(linalg.Matrix{Rows: len(want.Points), Cols: s.Dim() + 1, Data: slices.Concat(want.Points...)})
		must(t, err)
		for i, n := range numbers {
			if near(t, path, n.Value, want.Values[i], 1e-13*want.RMS); s.Grade(n) != solution.Good || s.Witnessed() {
				t.Errorf("%s has errors", path)
			}
		}
		stats, err := s.Stats(s.End(), nil)
		must(t, err)
		near(t, path, stats.Mean, want.Mean, 1e-13*want.RMS)
		near(t, path, stats.Std, want.Std, 1e-13*want.RMS)
		near(t, path, stats.RMS, want.RMS, 1e-13*want.RMS)
		near(t, path, stats.Integral, want.Integral, 1e-11*want.RMS)
	}
}

func TestWriteRefusesNumbersThatAreNotFinite(t *testing.T) {
	for _, spoil := range []func(solution.Slab){
		func(s solution.Slab) { s.Train.Core(1).Data[0] = math.NaN() },
		func(s solution.Slab) { s.Components.Factors[2].Data[1] = math.Inf(1) },
		func(s solution.Slab) { s.Components.Scales[0].Frac = math.NaN() },
	} {
		s := solutiontest.Random(1, fileShapes[0])
		spoil(s.Field()[1])
		var file bytes.Buffer
		if err := s.Write(&file); err == nil || file.Len() > 0 {
			t.Errorf("wrote %d bytes, with error %v", file.Len(), err)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	type arrays = map[string][]float64
	for want, spoil := range map[string]func(arrays){
		"format version 3":               func(a arrays) { clear(a); a["version"] = []float64{3} },
		`"version" is missing`:           func(a arrays) { delete(a, "version") },
		`"cores" is missing or too`:      func(a arrays) { a["states"][1] = 1 << 20 },
		`"factors" is too long`:          func(a arrays) { a["factors"] = append(a["factors"], 0) },
		`"factors" holds a number that`:  func(a arrays) { a["factors"][3] = math.NaN() },
		`"rank" holds -1`:                func(a arrays) { a["rank"][1] = -1 },
		`"spaces" does not describe`:     func(a arrays) { a["spaces"][2] = 0 },
		`"space" holds 99`:               func(a arrays) { a["space"][1] = 99 },
		`"weight" holds 0`:               func(a arrays) { a["weight"][1] = 0 },
		`"space" does not continue`:      func(a arrays) { a["space"][4] = 0 },
		`"states" does not end in 1`:     func(a arrays) { a["states"][3] = 2 },
		`"scale_fraction" is missing or`: func(a arrays) { a["scale_fraction"] = nil },
		`"names" does not list`:          func(a arrays) { a["names"][0] = '=' },
		`"parts" does not pair`:          func(a arrays) { a["parts"][0] = 1 },
		`"slabs" is missing`:             func(a arrays) { a["witnessed"][0] = 1 },
	} {
		a, err := readArrays(encode(t, solutiontest.Random(1, fileShapes[0])))
		must(t, err)
		spoil(a)
		var file bytes.Buffer
		must(t, npz.Write(&file, a))
		if _, err := solution.Read(file.Bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// python returns the first python3 on the PATH that has numpy.
func python(t *testing.T) string {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path := filepath.Join(dir, "python3"); exec.Command(path, "-c", "import numpy").Run() == nil {
			return path
		}
	}
	const advice = "no python3 on the PATH has numpy: sudo apt-get install python3-numpy"
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

func TestDocumentedNumpyAgreesWithEval(t *testing.T) {
	page, err := os.ReadFile("../../docs/outputs.md")
	must(t, err)
	script := string(regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(page)[1])
	var want []float64
	for i, shape := range fileShapes {
		s, path := solutiontest.Random(2, shape), filepath.Join(t.TempDir(), "solution.npz")
		must(t, os.WriteFile(path, encode(t, s), 0o666))
		points := solutiontest.Points(uint64(i), s, 8)
		points.Set(0, 0, s.End())
		points.Set(1, 0, 0.5)
		for row, u := range s.Evaluator().Values(points) {
			x, err := json.Marshal(points.Row(row)[1:])
			must(t, err)
			time := fmt.Sprint(points.At(row, 0))
			if row == 0 {
				time = "None"
			}
			script += fmt.Sprintf("print(evaluate(%q, %s, %s))\n", path, x, time)
			want = append(want, u.Float())
		}
	}
	cmd := exec.Command(python(t), "-W", "error", "-")
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	lines := strings.Fields(string(out))
	if err != nil || len(lines) != len(want) {
		t.Fatalf("%v: %s", err, out)
	}
	for i, line := range lines {
		var got float64
		if _, err := fmt.Sscan(line, &got); err != nil || !(math.Abs(got-want[i]) <= 1e-10*math.Abs(want[i])) {
			t.Errorf("point %d: numpy gives %s, and eval %v", i, line, want[i])
		}
	}
}

func readArrays(file []byte) (map[string][]float64, error) {
	return npz.ReadAt(bytes.NewReader(file), int64(len(file)))
}
