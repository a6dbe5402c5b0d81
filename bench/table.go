package main

// table is the result of a section.
type table struct {
	header []string
	rows   [][]string
	// note names the peer and its settings, in whole sentences.
	note string
}
