package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// table is the result of a section.
type table struct {
	header []string
	rows   [][]string
	// note names the peer and its settings, in whole sentences.
	note string
}

func (t table) markdown() string {
	var text strings.Builder
	line := func(cells []string) { text.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	line(t.header)
	text.WriteString(strings.Repeat("|---", len(t.header)) + "|\n")
	for _, row := range t.rows {
		line(row)
	}
	cpu := cpuid.CPU
	hardware := fmt.Sprintf("%s (family %d, model %d), %s.", cpu.BrandName, cpu.Family, cpu.Model, runtime.Version())
	return text.String() + "\n" + strings.TrimSpace(hardware+" "+t.note) + "\n"
}

// rewrite replaces what stands between a section's two markers.
func rewrite(path, name, text string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	begin, end := "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s lacks the markers %q and %q", path, begin, end)
	}
	return os.WriteFile(path, []byte(before+begin+text+end+after), 0o644)
}
