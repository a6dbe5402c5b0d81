// Package points evaluates a solution at the points of a CSV file, as
// spreadsheets, pandas and numpy.savetxt write them.
package points

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
)

// A chunk of points holds about chunkNumbers coordinates, and at least minChunk points.
const chunkNumbers, minChunk = 1 << 16, 96

// Error is a fault in the points, as opposed to one of reading or writing.
type Error struct {
	// Row counts the lines of the file from 1. It is zero for a fault of the whole file.
	Row    int
	Reason string
}

func (e *Error) Error() string {
	if e.Row == 0 {
		return e.Reason
	}
	return fmt.Sprintf("row %d: %s", e.Row, e.Reason)
}

func fault(row int, format string, args ...any) error {
	return &Error{row, fmt.Sprintf(format, args...)}
}

// Eval reads points from in and writes them to out as CSV: x1, x2, ..., then t
// if the input has it, then u. It copies no text from the input, only numbers.
// It works in chunks, so memory does not grow with the file, and the rows of
// earlier chunks have been written when a later row proves faulty.
func Eval(out io.Writer, in io.Reader, s *solution.Solution) error {
	r, err := newReader(in, s)
	if err != nil {
		return err
	}
	var sites []int
	var text []byte
	for site := 1; site <= s.Dim(); site++ {
		sites = append(sites, site)
	}
	if r.columns[0] != absent {
		sites = append(sites, 0)
	}
	for _, site := range sites {
		text = append(text, solution.SiteName(site)+","...)
	}
	text = append(text, "u\n"...)

	evaluator := s.Evaluator()
	buffer := linalg.New(max(chunkNumbers/(s.Dim()+1), minChunk), s.Dim()+1)
	for {
		points, err := r.read(buffer)
		done := errors.Is(err, io.EOF)
		if err != nil && !done {
			return err
		}
		for i, u := range evaluator.Values(points) {
			for _, site := range sites {
				text = append(strconv.AppendFloat(text, points.At(i, site), 'g', -1, 64), ',')
			}
			text = append(solution.AppendNumber(text, u, -1), '\n')
		}
		if _, err := out.Write(text); err != nil || done {
			return err
		}
		text = text[:0]
	}
}
