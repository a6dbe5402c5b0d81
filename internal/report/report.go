// Package report draws report.html, one page that works offline.
package report

import (
	"io"

	"tsmpi/solver"
	"tsmpi/solver/verify"
)

// Run is what a report shows.
type Run struct {
	// Name is the job's name, Equation its equation.pde, and Job its text as run.
	Name, Equation, Job string
	Tolerance           float64
	Result              *solver.Result
	// Distance is nil if the true error is not known.
	Distance *verify.Distance
}

// Write writes the page.
func Write(w io.Writer, run Run) error { panic("not built yet") }
