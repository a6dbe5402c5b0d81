module tsmpi/bench

go 1.26.8

replace tsmpi => ../

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	gonum.org/v1/gonum v0.18.0
	tsmpi v0.0.0-00010101000000-000000000000
)

require golang.org/x/sys v0.51.0
