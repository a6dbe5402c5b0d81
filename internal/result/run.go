package result

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"strconv"

	"tsmpi/internal/limits"
	"tsmpi/internal/report"
	"tsmpi/job"
	"tsmpi/solver"
	"tsmpi/solver/verify"
)

// The files of a result folder.
const (
	SummaryFile    = "summary.json"
	SolutionFile   = "solution.npz"
	HistoryFile    = "history.csv"
	JobFile        = "job.toml"
	ReportFile     = "report.html"
	CheckpointFile = "checkpoint.npz"
)

// resultFiles are replaced as one. The summary is the first to go and the last
// to come, so a folder that has a summary has the rest of that result.
var resultFiles = []string{SummaryFile, SolutionFile, HistoryFile, JobFile, ReportFile}

// Run is a solve that has ended, with all that its files record.
type Run struct {
	Name   string
	Job    *job.Job
	Result *solver.Result
	// Distance is nil if the true error is not known.
	Distance           *verify.Distance
	ISA, Version       string
	Processes, Threads int
	Use                Use
	// page is the report, if Draw has made it.
	page content
}

// Use is the most that any one process used in a run: memory, and exchanges with the others.
type Use struct {
	PeakMemory   int64 `json:"peak_memory_bytes"`
	Messages     int64 `json:"busiest_process_messages"`
	MessageBytes int64 `json:"busiest_process_message_bytes"`
}

// Draw makes the report now, and not while the run is saved. All processes must do so if they have divided the solution.
func (r *Run) Draw() {
	var page bytes.Buffer
	err := r.writeReport(&page)
	r.page = func(w io.Writer) error { return cmp.Or(err, bytesOf(page.Bytes())(w)) }
}

func (r *Run) writeReport(w io.Writer) error {
	if r.page != nil {
		return r.page(w)
	}
	return report.Write(w, report.Run{
		Name: r.Name, Equation: r.Job.Equation, Job: string(r.Job.Text), Outputs: r.Job.Problem.Outputs,
		Tolerance: r.Job.Problem.Settings.Tolerance, Result: r.Result, Distance: r.Distance,
	})
}

// files returns the content of each of resultFiles.
func (r *Run) files(summary *Summary) map[string]content {
	return map[string]content{
		SummaryFile: func(w io.Writer) error {
			summary.PeakMemory = max(summary.PeakMemory, int64(limits.PeakMemory()))
			return summary.write(w)
		},
		SolutionFile: r.Result.Solution.Write,
		HistoryFile:  func(w io.Writer) error { return writeHistory(w, r.Result.History) },
		JobFile:      bytesOf(r.Job.Text),
		ReportFile:   r.writeReport,
	}
}

func writeHistory(w io.Writer, history []solver.Record) error {
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	rows := [][]string{{"update", "stage", "rank", "loss", "estimate", "seconds"}}
	for _, r := range history {
		estimate := ""
		if r.Estimate >= 0 {
			estimate = number(r.Estimate)
		}
		rows = append(rows, []string{
			strconv.Itoa(r.Update), r.Stage, strconv.Itoa(r.Rank), number(r.Loss), estimate, number(r.Seconds),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
