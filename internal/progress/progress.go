// Package progress shows how a solve is going: as one live line on a terminal,
// and as sparse plain lines in a log.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"tsmpi/solver"
)

// A log gets a line when the time since its last is half the time until then,
// within these bounds in seconds, and for the first record of the first stages.
const (
	shortestGap  = 2
	longestGap   = 600
	stagesToShow = 6
)

// redrawSeconds is the time between two records on a terminal.
const redrawSeconds = 0.1

// Display is the progress of one solve.
type Display struct {
	out io.Writer
	// line is nil unless out is a terminal, which is then columns wide.
	line    *progressbar.ProgressBar
	columns int
	due     float64
	stages  map[string]bool
}

// New starts a display on out.
func New(out io.Writer) *Display {
	d := &Display{out: out, stages: map[string]bool{}}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		d.columns, _, _ = term.GetSize(int(file.Fd())) // An unknown width is 0, and cuts nothing.
		d.line = progressbar.NewOptions(-1,
			progressbar.OptionSetWriter(out), progressbar.OptionSetDescription("setting up"),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionClearOnFinish())
	}
	return d
}

// Show takes each record of the history, and shows it if it is time to.
func (d *Display) Show(r solver.Record) {
	newStage := len(d.stages) < stagesToShow && !d.stages[r.Stage]
	if newStage {
		d.stages[r.Stage] = true
	} else if r.Seconds < d.due {
		return
	}
	text := describe(r)
	if d.line == nil {
		fmt.Fprintln(d.out, text)
		d.due = r.Seconds + min(max(r.Seconds/2, shortestGap), longestGap)
		return
	}
	// A line that wraps cannot be redrawn. The spinner and its spaces take six columns.
	if room := d.columns - 6; room > 0 && len(text) > room {
		text = text[:room]
	}
	d.line.Describe(text)
	d.due = r.Seconds + redrawSeconds
}

// Clear wipes the live line until its next redraw, to make room for a message.
func (d *Display) Clear() {
	if d.line != nil {
		_ = d.line.Clear() // Progress that cannot be shown must not stop a solve.
	}
}

// Close removes the live line.
func (d *Display) Close() {
	if d.line != nil {
		_ = d.line.Finish()
		d.line = nil
	}
}

func describe(r solver.Record) string {
	estimate := "-"
	if r.Estimate >= 0 {
		estimate = fmt.Sprintf("%.1e", r.Estimate)
	}
	return fmt.Sprintf("%7s  %s  rank %d  estimate %s  loss %.1e  update %d",
		Duration(r.Seconds), r.Stage, r.Rank, estimate, r.Loss, r.Update)
}

// Duration writes a number of seconds for reading, such as "0.42s" or "1h2m3s".
func Duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.2fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
