package progress

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"tsmpi/solver"
)

func TestLogIsSparseAndPlain(t *testing.T) {
	var log strings.Builder
	d := New(&log)
	for second := range 3600 {
		d.Show(solver.Record{Update: second, Stage: fmt.Sprint("slab ", second/10), Rank: 4, Estimate: -1, Seconds: float64(second)})
	}
	d.Close()
	lines := strings.Split(strings.TrimSuffix(log.String(), "\n"), "\n")
	if len(lines) < 10 || len(lines) > 30 || strings.ContainsAny(log.String(), "\r\x1b") {
		t.Errorf("an hour gave these %d lines:\n%s", len(lines), &log)
	}
	if want := "  0.00s  slab 0  rank 4  estimate -  loss 0.0e+00  update 0"; lines[0] != want {
		t.Errorf("got %q, want %q", lines[0], want)
	}
}

func TestTerminalGetsOneLineThatFits(t *testing.T) {
	const columns = 50
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: columns}); err != nil {
		t.Fatal(err)
	}
	d := New(terminal)
	for rank := range 3 {
		d.Show(solver.Record{Stage: "refine", Rank: rank, Estimate: 1e-3, Seconds: float64(rank)})
	}
	d.Close()
	terminal.Close()
	shown, _ := io.ReadAll(screen) // Reading ends in an error once the terminal is closed.
	if text := string(shown); !strings.Contains(text, "2.00s  refine  rank 2  estimate 1.0e-03") || strings.Contains(text, "\n") {
		t.Errorf("the terminal got %q", text)
	}
	draws := strings.FieldsFunc(string(shown), func(r rune) bool { return r == '\r' })
	for _, draw := range draws {
		if len(draw) >= columns {
			t.Errorf("%q would wrap", draw)
		}
	}
	if last := draws[len(draws)-1]; strings.TrimSpace(last) != "" {
		t.Errorf("%q is left on the screen", last)
	}
}
