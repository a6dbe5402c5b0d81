// Package kernel writes a group of kernels into package simd: their assembly
// for each vector width, and the Go that chooses among those.
package kernel

import (
	"bytes"
	_ "embed" // the template
	"flag"
	"go/ast"
	"go/format"
	"go/parser"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"

	"tsmpi/asm/internal/vec"
)

// Kernel describes one function for every width. For the name dot, Generate
// writes dotAVX2, dotAVX512, and a function dot that calls the one for the
// active instruction set or else the Go twin dotGo, which package simd supplies.
type Kernel struct {
	Name      string
	Signature string // of built-in types only, such as "(x, y []float64) float64"
	// Body emits the code up to, but without, the VZEROUPPER and the return.
	Body func(vec.Width)
}

//go:embed dispatch.tmpl
var dispatch string

// Generate writes group_amd64.s, group_amd64.go and group_other.go into the
// folder of package simd. It must run in the root of this module.
func Generate(group string, kernels ...Kernel) {
	stem := filepath.Join("..", "simd", group)
	widths := []vec.Width{vec.AVX2, vec.AVX512}
	for _, k := range kernels {
		for _, w := range widths {
			build.TEXT(k.Name+w.Name, attr.NOSPLIT, "func"+k.Signature)
			k.Body(w)
			build.VZEROUPPER()
			build.RET()
		}
	}
	must(flag.Set("out", stem+"_amd64.s"))
	build.Generate()
	checkRegisters(stem + "_amd64.s")
	writeDispatch(stem+"_amd64.go", kernels, widths)
	writeDispatch(stem+"_other.go", kernels, nil)
}

// checkRegisters fails if avo, which knows of 32 vector registers, gave an
// AVX2 kernel more than the 16 that it has.
func checkRegisters(path string) {
	text, err := os.ReadFile(path)
	must(err)
	wide := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b`)
	for function := range strings.SplitSeq(string(text), "\nTEXT ") {
		name, _, _ := strings.Cut(function, "(")
		if r := wide.FindString(function); r != "" && strings.HasSuffix(name, vec.AVX2.Name) {
			log.Fatalf("%s uses register %s", name, r)
		}
	}
}

func writeDispatch(path string, kernels []Kernel, widths []vec.Width) {
	var text bytes.Buffer
	must(template.Must(template.New(path).Parse(dispatch)).Execute(&text, map[string]any{"Kernels": kernels, "Widths": widths}))
	source, err := format.Source(text.Bytes())
	must(err)
	must(os.WriteFile(path, source, 0o644))
}

// Call returns the statement that hands the kernel's arguments on to the
// variant with the given suffix.
func (k Kernel) Call(suffix string) string {
	expr, err := parser.ParseExpr("func" + k.Signature)
	must(err)
	signature := expr.(*ast.FuncType)
	var names []string
	for _, field := range signature.Params.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	call := k.Name + suffix + "(" + strings.Join(names, ", ") + ")"
	if signature.Results != nil {
		return "return " + call
	}
	return call
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
