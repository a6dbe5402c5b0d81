// Bench times tsmpi beside OpenBLAS, FFTW and JAX on one thread, and rewrites
// the tables of docs/performance.md. It runs in the root of the repository,
// through `make bench`. It is a module of its own, so that the peers stay out of
// the product's build.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"runtime"
	"slices"

	"tsmpi/internal/doctable"
)

// sections holds what measures each table, by the name in the table's markers.
// The file of a section adds it here.
var sections = map[string]func() (table, error){}

var document = flag.String("document", "docs/performance.md", "the page whose tables to rewrite; empty to only print them")

func main() {
	log.SetFlags(0)
	flag.Parse()
	runtime.LockOSThread()
	all := slices.Sorted(maps.Keys(sections))
	names := flag.Args()
	if len(names) == 0 {
		// That one needs OpenBLAS loaded with another kernel.
		names = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == "gemm-avx2" })
	}
	for _, name := range names {
		if sections[name] == nil {
			log.Fatalf("no section %q: there are %v", name, all)
		}
	}
	var failures []error
	for _, name := range names {
		if err := run(name); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	if err := errors.Join(failures...); err != nil {
		log.Fatal(err)
	}
}

func run(name string) error {
	t, err := sections[name]()
	if err != nil {
		return err
	}
	text := doctable.Markdown(t.header, t.rows, t.note)
	fmt.Println(text)
	if *document == "" {
		return nil
	}
	return doctable.Rewrite(*document, name, text)
}
