package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"tsmpi/internal/limits"
	"tsmpi/internal/result"
	"tsmpi/job"
	"tsmpi/solver"
)

// Check validates a job, and prints it as understood with its size. It warns if
// a process would need more than limit, a size such as "64GiB"; empty stands for
// the memory that a solve would have here. Of a sweep it validates every case, and prints the first.
func (s *Session) Check(src Source, limit string) error {
	available := uint64(limits.MemoryEach(1).Bytes)
	if limit != "" {
		var err error
		if available, err = humanize.ParseBytes(limit); err != nil {
			return usage("--memory: %q is not a size such as 64GiB", limit)
		}
	}
	file, err := s.open(src)
	if err != nil {
		return err
	}
	j, sweep, err := checkCases(src, file)
	if err != nil {
		return err
	}
	return s.lead(func() error {
		size, err := solver.Check(j.Problem)
		if err != nil {
			return src.blame(err)
		}
		modes := span(size.Modes[1:]) + " per axis"
		if j.Problem.Timed {
			modes += fmt.Sprintf(" and %d in time", size.Modes[0])
		}
		need := humanize.IBytes(uint64(min(size.Bytes, 1<<63)))
		if size.Bytes > float64(available) {
			defer fmt.Fprintf(s.stderr, "tsmpi: warning: the job needs about %s of memory a process, and there is %s; "+
				"lower domain.modes, solver.max_rank or the ranks in solver.stages, or under auto give it more nodes\n", need, humanize.IBytes(available))
		}
		_, err = fmt.Fprintf(s.stdout, "%s%s\nfirst modes   %s\nmemory        about %s a process\n",
			sweep, strings.TrimRight(j.Describe(), "\n"), modes, need)
		return err
	})
}

// checkCases compiles every job of a file. It returns the first and, for a sweep, lines that describe it.
func checkCases(src Source, file *job.File) (first *job.Job, sweep string, err error) {
	for index := range file.Cases() {
		j, err := file.Case(index)
		if err != nil && len(file.Swept) > 0 {
			err = fmt.Errorf("%s %.60q: %w", result.CaseName(index), file.Labels(index), err)
		}
		if err != nil {
			return nil, "", src.blame(err)
		}
		first = cmp.Or(first, j)
	}
	if len(file.Swept) > 0 {
		sweep = fmt.Sprintf("sweep         %s, of which the first is below\n", count(file.Cases(), "case", "cases"))
	}
	for _, s := range file.Swept {
		sweep += fmt.Sprintf("              %s: %s\n", s.Key, count(len(s.Labels), "value", "values"))
	}
	return first, sweep, nil
}
