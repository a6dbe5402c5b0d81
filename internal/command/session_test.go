package command

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"tsmpi/mpi"
	"tsmpi/mpi/mpitest"
	"tsmpi/solver/problem"
)

func TestProcessZeroReportsTheFirstError(t *testing.T) {
	faults := []error{nil, nil, &problem.Invalid{Key: "key", Reason: "bad"}, errors.New("later"), nil}
	statuses, logs := make([]int, len(faults)), make([]string, len(faults))
	mpitest.Communicators(len(faults), func(comm mpi.Communicator) {
		var log strings.Builder
		s := &Session{comm: comm, stderr: &log}
		statuses[comm.Process()] = s.run(func(*Session) error { return faults[comm.Process()] })
		logs[comm.Process()] = log.String()
	})
	if !slices.Equal(statuses, []int{2, 2, 2, 2, 2}) || !slices.Equal(logs, []string{"tsmpi: key: bad\n", "", "", "", ""}) {
		t.Errorf("statuses %v, messages %q", statuses, logs)
	}
}

func TestPanicOfAWorkerIsAShortFailure(t *testing.T) {
	var log strings.Builder
	s := &Session{comm: mpi.Single{}, stderr: &log}
	status := s.run(func(s *Session) error {
		err := s.start(Machine{Threads: 2, ISA: "auto"})
		s.team.Each(func(worker int) { _ = make([]int, 1)[worker] })
		return err
	})
	if text := log.String(); status != 1 || !strings.Contains(text, "internal error: runtime error: index") || strings.Count(text, "\n") != 2 {
		t.Errorf("status %d, message %q", status, text)
	}
}
