package version1

import (
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"tsmpi/internal/checkpoint/checkpointtest"
	"tsmpi/job"
	"tsmpi/simd/linalg"
	"tsmpi/solver/state"
)

func TestAListOfTheWrongLengthIsDamaged(t *testing.T) {
	for _, name := range []string{"midway", "adam-mask"} {
		path := "../../../cmd/tsmpi/testdata/release/" + name
		text, textErr := os.ReadFile(path + ".toml")
		file, fileErr := os.ReadFile(path + ".npz")
		j, jobErr := job.Parse(text)
		saved, decodeErr := checkpointtest.Decode(file)
		if err := errors.Join(textErr, fileErr, jobErr, decodeErr); err != nil {
			t.Fatal(err)
		}
		numbers := slices.Concat(saved.State.Get(listName), []float64{0})
		for length := range len(numbers) + 1 {
			arrays := maps.Clone(saved.State)
			arrays.Set(listName, numbers[:length]...)
			_, err := Migrate(new(linalg.Work), j.Problem, arrays, "tally")
			if whole := length == len(numbers)-1; whole && err != nil || !whole && !errors.Is(err, state.ErrDamaged) {
				t.Errorf("%s with %d of %d numbers: %v", name, length, len(numbers)-1, err)
			}
		}
	}
}
