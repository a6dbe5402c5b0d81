package result

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
)

// A store's own entries. They are there only while it is open, or after a kill.
const (
	stagingFolder = ".tsmpi-staging"
	readyFolder   = ".tsmpi-ready"
	earlierFile   = ".tsmpi-earlier"
)

// store is a locked directory in which resultFiles are replaced as one.
//
// New files are written and synced in stagingFolder. Renaming that to
// readyFolder is the commit; install then moves them into place. After a kill in
// between, [ReadFile] finds the new files and the next run finishes the move.
// Only rename is relied on, which the file systems of clusters do have.
type store struct {
	dir  string
	lock *lock
	// created lists the directories that were made for it, innermost first.
	created []string
}

func openStore(dir string) (*store, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, refuse("%s is a file, not a folder; choose another name with --out", dir)
	}
	s := &store{dir: dir}
	for d := filepath.Clean(dir); !exists(d) && d != filepath.Dir(d); d = filepath.Dir(d) {
		s.created = append(s.created, d)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	var err error
	if s.lock, err = acquire(dir); err != nil {
		return nil, err
	}
	if err := errors.Join(s.install(), os.RemoveAll(s.path(stagingFolder)), os.RemoveAll(s.path(earlierFile))); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// close removes the store's own entries, and the directories that it made if
// they are still empty. What it cannot remove is harmless.
func (s *store) close() {
	if s.lock.check() == nil {
		os.RemoveAll(s.path(stagingFolder))
		os.Remove(s.path(earlierFile))
	}
	s.lock.release()
	for _, dir := range s.created {
		os.Remove(dir)
	}
}

func (s *store) path(names ...string) string {
	return filepath.Join(append([]string{s.dir}, names...)...)
}

// content writes a file as it makes it, so that a large one is never whole in memory.
type content func(io.Writer) error

func bytesOf(data []byte) content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func copyOf(path string) content {
	return func(w io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}
}

// keepEarlier keeps a file as earlierFile too, until the store is closed. That takes a copy only where there are no hard links, as on SMB.
func (s *store) keepEarlier(name string) error {
	if os.Link(s.path(name), s.path(earlierFile)) == nil {
		return nil
	}
	return s.write(copyOf(s.path(name)), earlierFile)
}

// write replaces one file, atomically and durably.
func (s *store) write(c content, names ...string) error {
	staging, path := s.path(stagingFolder), s.path(names...)
	if err := s.lock.check(); err != nil {
		return err
	}
	if err := os.MkdirAll(staging, 0o777); err != nil {
		return err
	}
	if err := c.replace(path, staging); err != nil {
		var ofTemporary *fs.PathError
		if errors.As(err, &ofTemporary) {
			err = ofTemporary.Err
		}
		return fmt.Errorf("cannot write %s: %w", s.path(filepath.Base(path)), err)
	}
	return syncDirectory(filepath.Dir(path))
}

func (c content) replace(path, staging string) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(staging), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // What it leaves goes with the staging folder.
	buffered := bufio.NewWriterSize(file, 1<<18)
	if err := cmp.Or(c(buffered), buffered.Flush()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// setAside renames an entry, if there is one, so that it is not overwritten.
func (s *store) setAside(name string, note func(format string, args ...any)) error {
	if !exists(s.path(name)) {
		return nil
	}
	kept := s.path(name + ".bak")
	for exists(kept) {
		kept += ".bak"
	}
	if err := os.Rename(s.path(name), kept); err != nil {
		return err
	}
	note("the %s that was there is kept as %s", name, kept)
	return nil
}

// stage writes the files of a new result. The report is mostly arithmetic, and is made while the others go to disk.
// The summary comes last, since it tells how much memory all that took.
func (s *store) stage(files map[string]content) (err error) {
	write := func(name string) error { return s.write(files[name], stagingFolder, name) }
	reported := make(chan error, 1)
	go func() { reported <- write(ReportFile) }()
	for _, name := range resultFiles {
		if name != ReportFile && name != SummaryFile && err == nil {
			err = write(name)
		}
	}
	if err := cmp.Or(err, <-reported); err != nil {
		return err
	}
	return write(SummaryFile)
}

// commit makes the staged files the result, for install to move into place.
func (s *store) commit() error {
	if err := os.Rename(s.path(stagingFolder), s.path(readyFolder)); err != nil {
		return err
	}
	return syncDirectory(s.dir)
}

// install moves a committed result into place, if there is one. It removes all
// old files before it adds any, and can be cut short and run again.
func (s *store) install() error {
	if !exists(s.path(readyFolder)) {
		return nil
	}
	waiting := slices.DeleteFunc(slices.Clone(resultFiles), func(name string) bool {
		return !exists(s.path(readyFolder, name))
	})
	for _, name := range waiting {
		if err := os.Remove(s.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range slices.Backward(waiting) {
		if err := os.Rename(s.path(readyFolder, name), s.path(name)); err != nil {
			return err
		}
	}
	if err := syncDirectory(s.dir); err != nil {
		return err
	}
	return os.RemoveAll(s.path(readyFolder))
}

// ReadFile returns a file of the latest result in a folder. It needs no lock.
func ReadFile(dir, name string) ([]byte, error) {
	file, err := OpenFile(dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = data.ReadFrom(file)
	return data.Bytes(), err
}

// OpenFile opens the file that ReadFile reads.
func OpenFile(dir, name string) (*os.File, error) {
	if file, err := os.Open(filepath.Join(dir, readyFolder, name)); err == nil {
		return file, nil
	}
	return os.Open(filepath.Join(dir, name))
}

func syncDirectory(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	// SMB and some FUSE file systems cannot sync a directory, and say so with EINVAL.
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !unsupported(err) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
