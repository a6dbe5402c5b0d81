package solutionfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tsmpi/internal/npz"
	"tsmpi/internal/solutionfile"
	"tsmpi/solver/solution"
	"tsmpi/solver/solution/solutiontest"
)

var shapes = []solutiontest.Shape{
	{Dim: 3, Modes: 3, Slabs: 2, Rank: 2, Width: 2, Interactions: 2},
	{Dim: 1, Modes: 1, Rank: 1},
	{Dim: 4, Modes: 6, Slabs: 3, Width: 3},
	{Dim: 40, Modes: 5, Rank: 5, Width: 2},
	{Dim: 2, Modes: 2},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t *testing.T, s *solution.Solution) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, solutionfile.Write(&file, s))
	return file.Bytes()
}

func TestRoundTrip(t *testing.T) {
	for _, shape := range append(shapes, solutiontest.Shape{Dim: 1000, Modes: 1, Slabs: 4, Rank: 1}) {
		s := solutiontest.Random(1, shape)
		file := encode(t, s)
		back, err := solutionfile.Read(file)
		must(t, err)
		points := solutiontest.Points(1, s, 9)
		if got, want := back.Evaluator().Values(points), s.Evaluator().Values(points); fmt.Sprint(got) != fmt.Sprint(want) || back.Timed != s.Timed {
			t.Errorf("%+v: got %v, want %v", shape, got, want)
		}
		if arrays, _ := npz.Read(file); len(arrays) != 15 || !bytes.Equal(file, encode(t, back)) {
			t.Errorf("%+v: %d arrays, or other bytes when written again", shape, len(arrays))
		}
	}
}

// The fixture's values are from the numpy function of docs/outputs.md.
func TestVersion1StaysReadable(t *testing.T) {
	file, err := os.ReadFile("testdata/version1.npz")
	must(t, err)
	s, err := solutionfile.Read(file)
	must(t, err)
	for time, want := range map[float64]float64{0.2: 0.39942470468144997, 1: 4.59652311027074} {
		if got := solutiontest.Value(s, []float64{time, 0.5, 1, 1.5}); math.Abs(got-want) > 1e-13 {
			t.Errorf("at t = %v: got %v, want %v", time, got, want)
		}
	}
}

func TestWriteRefusesNumbersThatAreNotFinite(t *testing.T) {
	for _, spoil := range []func(solution.Slab){
		func(s solution.Slab) { s.Chain.Cores[1].Data[0] = math.NaN() },
		func(s solution.Slab) { s.Components.Factors[2].Data[1] = math.Inf(1) },
		func(s solution.Slab) { s.Components.Scales[0].Frac = math.NaN() },
	} {
		s := solutiontest.Random(1, shapes[0])
		spoil(s.Slabs[1])
		var file bytes.Buffer
		if err := solutionfile.Write(&file, s); err == nil || file.Len() > 0 {
			t.Errorf("wrote %d bytes, with error %v", file.Len(), err)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	type arrays = map[string][]float64
	for want, spoil := range map[string]func(arrays){
		"format version 2":               func(a arrays) { clear(a); a["version"] = []float64{2} },
		`"version" is missing`:           func(a arrays) { delete(a, "version") },
		`"cores" is missing or too`:      func(a arrays) { a["modes"][1] = 1 << 20; a["states"][1] = 1 << 20 },
		`"factors" is too long`:          func(a arrays) { a["factors"] = append(a["factors"], 0) },
		`"factors" holds a number that`:  func(a arrays) { a["factors"][3] = math.NaN() },
		`"rank" holds -1`:                func(a arrays) { a["rank"][1] = -1 },
		`"modes" is even`:                func(a arrays) { a["modes"][2] = 2 },
		`"hi" is not above`:              func(a arrays) { a["hi"][1] = -1 },
		`"lo" does not continue`:         func(a arrays) { a["lo"][4] = 0.6 },
		`"states" does not end in 1`:     func(a arrays) { a["states"][3] = 2 },
		`"scale_fraction" is missing or`: func(a arrays) { a["scale_fraction"] = nil },
	} {
		a, err := npz.Read(encode(t, solutiontest.Random(1, shapes[0])))
		must(t, err)
		spoil(a)
		var file bytes.Buffer
		must(t, npz.Write(&file, a))
		if _, err := solutionfile.Read(file.Bytes()); err == nil || !strings.Contains(err.Error(), want) {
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
	for i, shape := range shapes {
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
