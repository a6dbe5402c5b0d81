//go:build !linux

package mpi

// allowedCores lists all cores, since only Linux binds processes.
func allowedCores() []int { return firstCores() }
