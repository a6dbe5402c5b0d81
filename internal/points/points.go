// Package points evaluates a solution at the points of a CSV file.
package points

import (
	"io"

	"tsmpi/solver/solution"
)

// Error is a fault in the points, as opposed to one of reading or writing.
type Error struct {
	// Row counts the lines of the file from 1. It is zero for a fault of the whole file.
	Row    int
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// Eval reads points from in and writes them to out as CSV, with a last column u.
func Eval(out io.Writer, in io.Reader, s *solution.Solution) error { panic("not built yet") }
