package command

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/pbnjay/memory"

	"tsmpi/solver"
)

// Check validates a job, and prints it as understood with its size. It warns if
// a process would need more than limit, a size such as "64GiB"; empty stands for
// this machine's memory.
func (s *Session) Check(src Source, limit string) error {
	available := memory.TotalMemory()
	if limit != "" {
		var err error
		if available, err = humanize.ParseBytes(limit); err != nil {
			return usage("--memory: %q is not a size such as 64GiB", limit)
		}
	}
	j, err := s.load(src)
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
				"lower domain.modes, solver.max_rank or the ranks in solver.stages\n", need, humanize.IBytes(available))
		}
		_, err = fmt.Fprintf(s.stdout, "%s\nfirst modes   %s\nmemory        about %s a process\n",
			strings.TrimRight(j.Describe(), "\n"), modes, need)
		return err
	})
}
