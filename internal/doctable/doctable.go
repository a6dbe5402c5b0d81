// Package doctable writes measured tables into the pages of the manual.
package doctable

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// Markdown returns a table, and under it the hardware and a note.
func Markdown(header []string, rows [][]string, note string) string {
	var text strings.Builder
	line := func(cells []string) { text.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	line(header)
	text.WriteString(strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		line(row)
	}
	cpu := cpuid.CPU
	hardware := fmt.Sprintf("%s (family %d, model %d), %s.", cpu.BrandName, cpu.Family, cpu.Model, runtime.Version())
	return text.String() + "\n" + strings.TrimSpace(hardware+" "+note) + "\n"
}

// Rewrite replaces what stands between a section's two markers.
func Rewrite(path, name, text string) error {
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
