// Package mpi joins the processes and threads that share a solve.
package mpi

// Team is the threads of all processes.
type Team struct{}
