// Package points evaluates a solution at the points of a CSV file, as
// spreadsheets, pandas and numpy.savetxt write them.
package points

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"tsmpi/simd/linalg"
	"tsmpi/solver/solution"
)

// A chunk of points holds about chunkNumbers coordinates, and at least minChunk points.
const chunkNumbers, minChunk = 1 << 15, 96

// maxPending is the most chunks that are evaluated at once, which is enough to keep up with the reading.
const maxPending = 4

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
// It works in chunks, so memory does not grow with the file, and earlier
// rows may have been written when a later row proves faulty.
func Eval(out io.Writer, in io.Reader, s *solution.Solution) error {
	r, err := newReader(in, s)
	if err != nil {
		return err
	}
	p := printer{evaluator: s.Evaluator()}
	for site := 1; site <= s.Dim(); site++ {
		p.sites = append(p.sites, site)
	}
	if r.columns[0] != absent {
		p.sites = append(p.sites, 0)
	}
	// Chunks are evaluated while the next are read, and written in order.
	var pending []chan []byte
	for text, done := p.header(), false; !done; text = nil {
		points, err := r.read(linalg.New(max(chunkNumbers/(s.Dim()+1), minChunk), s.Dim()+1))
		if done = errors.Is(err, io.EOF); err != nil && !done {
			return err
		}
		rows := make(chan []byte, 1)
		go func() { rows <- p.rows(text, points) }()
		for pending = append(pending, rows); len(pending) > maxPending || done && len(pending) > 0; pending = pending[1:] {
			if _, err := out.Write(<-pending[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// printer makes the lines of the output, with a column for each of sites and then u.
type printer struct {
	evaluator *solution.Evaluator
	sites     []int
}

func (p printer) header() (text []byte) {
	for _, site := range p.sites {
		text = append(text, solution.SiteName(site)+","...)
	}
	return append(text, "u\n"...)
}

// rows appends a line for each of the points.
func (p printer) rows(text []byte, points linalg.Matrix) []byte {
	const cellBytes = 20
	text = slices.Grow(text, cellBytes*points.Rows*(len(p.sites)+1))
	for i, u := range p.evaluator.Values(points) {
		for _, site := range p.sites {
			text = append(strconv.AppendFloat(text, points.At(i, site), 'g', -1, 64), ',')
		}
		text = append(solution.AppendNumber(text, u, -1), '\n')
	}
	return text
}
