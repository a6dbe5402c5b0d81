package mpi

import "encoding/binary"

// Team is the threads of all processes. Each thread is a worker, and workers
// are numbered from 0 across the processes, which may have different numbers of
// them. One goroutine on each process uses the Team, and all make the same calls
// to Sum, Max, Broadcast and Close in the same order.
type Team struct {
	comm             Communicator
	pool             *pool
	threads, workers int
	received         []float64
}

// Alone returns a team of one process. Zero threads fills the cores that the
// process was given.
func Alone(threads int) *Team { return Join(Single{}, threads) }

// Join returns the team of a communicator's processes, each of which calls it.
// Zero threads takes the caller's share of the cores that it was given.
func Join(comm Communicator, threads int) *Team {
	t := &Team{comm: comm}
	cores := t.shareOfCores()
	if threads <= 0 {
		threads = cores
	}
	first := 0
	for process, row := range t.gather([]float64{float64(threads)}) {
		if process == t.Process() {
			first = t.workers
		}
		t.workers += int(row[0])
	}
	t.threads = threads
	t.pool = newPool(first, threads, threads <= cores)
	return t
}

// Process returns this process's number, from 0.
func (t *Team) Process() int { return t.comm.Process() }

// Processes returns the number of processes.
func (t *Team) Processes() int { return t.comm.Processes() }

// Threads returns the number of workers on this process.
func (t *Team) Threads() int { return t.threads }

// Workers returns the number of threads on all processes together.
func (t *Team) Workers() int { return t.workers }

// Each calls do once for each of this process's workers, in parallel, and
// returns when all have. It does not communicate, and do must not call Each, Sum,
// Max or Broadcast. If a worker panics, Each panics with the same value.
func (t *Team) Each(do func(worker int)) { t.pool.each(do) }

// Sum replaces x by its sum over the processes. The order of the additions
// depends only on the number of processes, so the bits are the same on every
// process and in every run.
func (t *Team) Sum(x []float64) {
	t.allreduce(x, func(dst, src []float64) {
		for i, v := range src {
			dst[i] += v
		}
	})
}

// Max replaces each entry of x by its largest value over the processes. A NaN
// on any process reaches them all.
func (t *Team) Max(x []float64) {
	t.allreduce(x, func(dst, src []float64) {
		for i, v := range src {
			dst[i] = max(dst[i], v)
		}
	})
}

// Broadcast returns process 0's data on every process.
func (t *Team) Broadcast(data []byte) []byte { return t.BroadcastFrom(0, data) }

// BroadcastFrom returns one process's data on every process.
func (t *Team) BroadcastFrom(root int, data []byte) []byte {
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(data)))
	t.comm.Broadcast(root, length)
	if t.Process() != root {
		data = make([]byte, binary.LittleEndian.Uint64(length))
	}
	t.comm.Broadcast(root, data)
	return data
}

// Close stops the threads and closes the communicator.
func (t *Team) Close() {
	t.pool.close()
	t.comm.Close()
}

// gather returns every process's row. The rows have one length.
func (t *Team) gather(row []float64) [][]float64 {
	all := make([]float64, t.Processes()*len(row))
	rows := make([][]float64, t.Processes())
	for process := range rows {
		rows[process] = all[process*len(row):][:len(row)]
	}
	copy(rows[t.Process()], row)
	t.Sum(all)
	return rows
}
