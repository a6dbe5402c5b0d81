package command

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"

	"tsmpi/jobs"
)

// Init writes a shipped job to the current folder, or lists them if name is empty.
func (s *Session) Init(name string) error {
	return s.lead(func() error {
		if name == "" {
			table := tabwriter.NewWriter(s.stdout, 0, 0, 2, ' ', 0)
			for _, j := range jobs.All() {
				fmt.Fprintf(table, "%s\t%s\n", j.Name, j.Title())
			}
			return table.Flush()
		}
		j, ok := findShipped(name)
		if !ok {
			var names []string
			for _, j := range jobs.All() {
				names = append(names, j.Name)
			}
			return usage("no shipped job is named %q; there are %s", name, strings.Join(names, ", "))
		}
		path := j.Name + ".toml"
		if err := create(path, j.Text); errors.Is(err, fs.ErrExist) {
			return usage("%s already exists, and init never overwrites a file", path)
		} else if err != nil {
			return err
		}
		_, err := fmt.Fprintf(s.stdout, "wrote %s; solve it with: tsmpi %[1]s\n", path)
		return err
	})
}

// findShipped takes "heat" or "paper/heat", with or without ".toml".
func findShipped(name string) (jobs.Job, bool) {
	name = strings.TrimSuffix(strings.ToLower(name), ".toml")
	for _, j := range jobs.All() {
		if name == j.Name || name+".toml" == j.Path {
			return j, true
		}
	}
	return jobs.Job{}, false
}

// create writes a file that must not exist yet, and leaves none if it fails.
func create(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
