package result

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// snapshot returns the contents of everything in a folder; a directory's is empty.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, _ := os.ReadDir(dir) // A missing folder holds nothing.
	files := map[string]string{}
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()] = string(data)
	}
	return files
}

func filesOf(text string) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range resultFiles {
		files[name] = []byte(text)
	}
	return files
}

// A directory in the place of each file in turn stops install at that file, as a kill would.
func TestInstallCutShort(t *testing.T) {
	for _, stop := range resultFiles {
		dir := t.TempDir()
		s, err := openStore(dir)
		must(t, err)
		must(t, s.commit(filesOf("old")))
		must(t, s.install())
		must(t, s.commit(filesOf("new")))
		must(t, os.Remove(s.path(stop)))
		must(t, os.MkdirAll(s.path(stop, "obstacle"), 0o777))
		if s.install() == nil {
			t.Fatalf("install passed the obstacle at %s", stop)
		}
		must(t, os.RemoveAll(s.path(stop)))
		if exists(s.path(SummaryFile)) {
			t.Errorf("stopped at %s, a summary vouches for a partial result", stop)
		}
		s.close()
		checkNewResultIsWhole(t, dir)
	}
}

func TestInstallCutShortAmongTheMoves(t *testing.T) {
	for moved := range len(resultFiles) + 1 {
		dir := t.TempDir()
		s, err := openStore(dir)
		must(t, err)
		must(t, s.commit(filesOf("new")))
		for _, name := range resultFiles[len(resultFiles)-moved:] {
			must(t, os.Rename(s.path(readyFolder, name), s.path(name)))
		}
		s.close()
		checkNewResultIsWhole(t, dir)
	}
}

// checkNewResultIsWhole looks as a reader does, and then after the next run has opened the folder.
func checkNewResultIsWhole(t *testing.T, dir string) {
	t.Helper()
	want := map[string]string{}
	for _, name := range resultFiles {
		want[name] = "new"
		if data, err := ReadFile(dir, name); string(data) != "new" {
			t.Errorf("a reader gets %q, %v for %s", data, err, name)
		}
	}
	s, err := openStore(dir)
	must(t, err)
	s.close()
	if got := snapshot(t, dir); !maps.Equal(got, want) {
		t.Errorf("the folder holds %v", got)
	}
}

func TestLock(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "a", "b")
	first, err := openStore(dir)
	must(t, err)
	for range 2 { // A refused run must leave the lock as it is.
		if _, err := openStore(dir); err == nil || !strings.Contains(err.Error(), "another run") {
			t.Fatalf("a second run got %v", err)
		}
	}
	first.close()
	if left := snapshot(t, root); len(left) > 0 {
		t.Errorf("a run that saved nothing left %v", left)
	}
}
