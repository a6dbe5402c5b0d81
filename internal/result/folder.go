// Package result keeps the result folder of a solve: what its files hold, when
// they may be replaced, and how that is done without ever losing one.
package result

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"tsmpi/internal/checkpoint"
	"tsmpi/job"
	"tsmpi/solver/state"
)

// Options are the user's wishes about what a folder already holds.
type Options struct {
	Resume, Force bool
	// Note tells the user of something that is done to earlier files.
	Note func(format string, args ...any)
}

// Folder is a result folder, locked for one solve of a job.
type Folder struct {
	store   *store
	job     *job.Job
	options Options
	earlier contents
	// checkpointHash identifies the checkpoint that this solve last wrote.
	checkpointHash string
}

// contents is what a folder held when it was opened.
type contents struct {
	// summary is nil if there was no result of ours.
	summary *Summary
	job     []byte
	// checkpoint, which lacks its state, is nil if there was none, or if damage says why it is unreadable.
	checkpoint *checkpoint.Checkpoint
	damage     error
	// foreign lists the entries that tsmpi did not write. Hidden ones do not count.
	foreign []string
}

// Open locks a folder for a job, making it if need be. It returns a [*Refusal]
// if the solve would replace what the options do not allow it to.
func Open(dir string, j *job.Job, options Options) (*Folder, error) {
	s, err := openStore(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{store: s, job: j, options: options}
	if err = f.inspect(); err == nil {
		err = f.admit()
	}
	if err == nil && f.earlier.checkpoint != nil {
		err = s.keepEarlier(CheckpointFile)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) inspect() error {
	entries, err := os.ReadDir(f.store.dir)
	if err != nil {
		return err
	}
	e := &f.earlier
	if file, err := os.ReadFile(f.store.path(SummaryFile)); err == nil {
		e.summary = parseSummary(file)
		e.job, _ = os.ReadFile(f.store.path(JobFile)) // Without it, no job is the very same.
	}
	if e.checkpoint, e.damage = f.ScanCheckpoint(func(string, int, []float64) {}); errors.Is(e.damage, fs.ErrNotExist) {
		e.damage = nil
	}
	for _, entry := range entries {
		name := entry.Name()
		ofResult := e.summary != nil && slices.Contains(resultFiles, name) && !entry.IsDir()
		ofSolve := e.checkpoint != nil && name == CheckpointFile
		if !ofResult && !ofSolve && !strings.HasPrefix(name, ".") {
			e.foreign = append(e.foreign, name)
		}
	}
	return nil
}

// ScanCheckpoint is checkpoint.Scan for the folder's.
func (f *Folder) ScanCheckpoint(visit func(name string, length int, part []float64)) (*checkpoint.Checkpoint, error) {
	file, err := os.Open(f.store.path(CheckpointFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return checkpoint.Scan(file, info.Size(), visit)
}

// SaveCheckpoint replaces the checkpoint with the state of a solve that has run for so long.
func (f *Folder) SaveCheckpoint(arrays state.Arrays, seconds float64) error {
	c := checkpoint.Checkpoint{
		Fingerprint: f.job.Fingerprint, Method: f.job.Problem.Settings.Method, Seconds: seconds, State: arrays,
	}
	if err := f.setAside(CheckpointFile); err != nil {
		return err
	}
	sum := sha256.New()
	if err := f.store.write(func(w io.Writer) error { return c.Write(io.MultiWriter(w, sum)) }, CheckpointFile); err != nil {
		return err
	}
	f.checkpointHash = hex.EncodeToString(sum.Sum(nil))
	return nil
}

// DiscardCheckpoint takes back what SaveCheckpoint wrote, for a solve that turned out to be of no use.
func (f *Folder) DiscardCheckpoint() error {
	switch {
	case f.checkpointHash == "":
		return nil
	case f.earlier.checkpoint == nil:
		return os.Remove(f.store.path(CheckpointFile))
	}
	return f.store.write(copyOf(f.store.path(earlierFile)), CheckpointFile)
}

// Save writes the files of a run in place of the earlier result, and reports
// whether it did. An interrupted run does not replace one that ran to its end, nor a worse one a better.
func (f *Folder) Save(run *Run) (saved bool, err error) {
	summary := run.Summary()
	summary.Checkpoint = f.checkpointHash
	if admitted, err := f.admitOutcome(summary); !admitted {
		return false, err
	}
	if err := f.store.stage(run.files(summary)); err != nil {
		return false, err
	}
	if err := f.setAside(resultFiles...); err != nil {
		return false, err
	}
	if err := f.store.commit(); err != nil {
		return false, err
	}
	return true, f.store.install()
}

// Close unlocks the folder, and removes it if Open made it and nothing was saved.
func (f *Folder) Close() { f.store.close() }

// setAside renames those of the named entries that are not ours, so that they are not overwritten.
func (f *Folder) setAside(names ...string) error {
	for _, name := range names {
		i := slices.Index(f.earlier.foreign, name)
		if i < 0 {
			continue
		}
		if err := f.store.setAside(name, f.options.Note); err != nil {
			return err
		}
		f.earlier.foreign = slices.Delete(f.earlier.foreign, i, i+1)
	}
	return nil
}

// hashes reports whether a file has the given SHA-256.
func hashes(path, want string) bool {
	sum := sha256.New()
	return copyOf(path)(sum) == nil && hex.EncodeToString(sum.Sum(nil)) == want
}
