// Paper reruns the experiments of the TensorSpectra paper with the method adam,
// and writes the tables of docs/paper.md.
//
//	go run ./tools/paper [TABLE...]
//
// The tables are linear, allen-cahn, reaction, ablation, rank and degree.
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"tsmpi/internal/doctable"
	"tsmpi/simd"
)

const page = "docs/paper.md"

func main() {
	log.SetFlags(0)
	chosen := tables()
	if names := os.Args[1:]; len(names) > 0 {
		for _, name := range names {
			if !slices.ContainsFunc(chosen, func(t table) bool { return t.name == name }) {
				log.Fatalf("there is no table %q; %s lists them", name, page)
			}
		}
		chosen = slices.DeleteFunc(chosen, func(t table) bool { return !slices.Contains(names, t.name) })
	}
	for _, t := range chosen {
		if err := write(t); err != nil {
			log.Fatalf("%s: %v", t.name, err)
		}
	}
}

func write(t table) error {
	var rows [][]string
	for _, r := range t.rows {
		cells, err := r.measure(t.report)
		if err != nil {
			return err
		}
		log.Print(strings.Join(cells, "  "))
		rows = append(rows, cells)
	}
	return doctable.Rewrite(page, t.name, doctable.Markdown(t.header, rows, fmt.Sprintf("%v kernels.", simd.Active())))
}
