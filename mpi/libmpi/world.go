// Package libmpi binds the system's MPI library, loaded at run time: Open MPI,
// or one of the MPICH family (MPICH, Intel MPI, Cray MPICH, MVAPICH). A program
// that no launcher started never loads one.
package libmpi

import (
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"tsmpi/mpi"
)

// threadFunneled is MPI_THREAD_FUNNELED: the process has many threads, but only
// the one that initialised MPI calls it.
const threadFunneled = 1

// eagerPolls is how often a process polls a request before it yields its core
// between polls. MPICH's blocking calls never yield, which costs a time slice a
// message where processes outnumber cores.
const eagerPolls = 20

// World is MPI_COMM_WORLD. Only the goroutine that opened it may use it.
type World struct {
	lib                *library
	process, processes int

	// What the library writes to. A request is an int in MPICH and a pointer in
	// Open MPI, and status is larger than either's MPI_Status.
	requests [2]uint64
	status   [8]uint64
	flag     int32
	pinner   runtime.Pinner
}

// Open returns a [*World] if a launcher such as mpirun or srun started this
// process, and otherwise [mpi.Single]. The variable TSMPI_LIBMPI overrides the
// library's file. A program calls Open once, and under a launcher the calling
// goroutine stays locked to its thread.
func Open() (mpi.Communicator, error) {
	launcher := findLauncher()
	if launcher == nil {
		return mpi.Single{}, nil
	}
	runtime.LockOSThread()
	defer keepSignalHandlers()()
	lib, err := load(launcher.libraries, purego.RTLD_GLOBAL) // Open MPI's plugins need its symbols.
	if err != nil {
		return nil, err
	}
	var provided, process, processes int32
	if status(purego.SyscallN(lib.initThread, 0, 0, threadFunneled, uintptr(unsafe.Pointer(&provided)))) != 0 {
		return nil, fmt.Errorf("%s failed to start; set TSMPI_LIBMPI to the library that belongs to your launcher", lib.file)
	}
	check(purego.SyscallN(lib.commRank, lib.world, uintptr(unsafe.Pointer(&process))))
	check(purego.SyscallN(lib.commSize, lib.world, uintptr(unsafe.Pointer(&processes))))
	w := &World{lib: lib, process: int(process), processes: int(processes)}

	// A library that cannot talk to the launcher starts each process as a world of one.
	started := number(launcher.processes, w.processes)
	if started != w.processes || number(launcher.process, w.process) != w.process {
		w.Close()
		return nil, fmt.Errorf("%s (%s) does not match the launcher: it sees %d of the processes; "+
			"set TSMPI_LIBMPI to the library that belongs to your launcher, or choose srun's --mpi option to suit this one",
			lib.file, lib.version(), w.processes)
	}
	if provided < threadFunneled {
		w.Close()
		return nil, fmt.Errorf("%s was built without support for threads (MPI_THREAD_FUNNELED)", lib.file)
	}
	return w, nil
}

// Process returns the caller's number.
func (w *World) Process() int { return w.process }

// Processes returns the size of the world.
func (w *World) Processes() int { return w.processes }

// Exchange implements [mpi.Communicator].
func (w *World) Exchange(peer int, send, receive []float64) {
	w.checkThread()
	defer w.pinner.Unpin()
	const tag = 0
	check(purego.SyscallN(w.lib.irecv, pin(w, receive), count(receive), w.lib.double,
		uintptr(peer), tag, w.lib.world, uintptr(unsafe.Pointer(&w.requests[0]))))
	check(purego.SyscallN(w.lib.isend, pin(w, send), count(send), w.lib.double,
		uintptr(peer), tag, w.lib.world, uintptr(unsafe.Pointer(&w.requests[1]))))
	w.wait(&w.requests[0])
	w.wait(&w.requests[1])
}

// Broadcast implements [mpi.Communicator].
func (w *World) Broadcast(root int, data []byte) {
	w.checkThread()
	defer w.pinner.Unpin()
	check(purego.SyscallN(w.lib.ibcast, pin(w, data), count(data), w.lib.byte,
		uintptr(root), w.lib.world, uintptr(unsafe.Pointer(&w.requests[0]))))
	w.wait(&w.requests[0])
}

// Close finalises MPI.
func (w *World) Close() {
	w.checkThread()
	check(purego.SyscallN(w.lib.finalize))
}

// Abort ends every process with an exit status. It is for a failure that the
// others cannot be told of, and does not return.
func (w *World) Abort(exitStatus int) {
	purego.SyscallN(w.lib.abort, w.lib.world, uintptr(exitStatus))
}

func (w *World) wait(request *uint64) {
	for polls := 0; ; polls++ {
		check(purego.SyscallN(w.lib.test, uintptr(unsafe.Pointer(request)),
			uintptr(unsafe.Pointer(&w.flag)), uintptr(unsafe.Pointer(&w.status))))
		if w.flag != 0 {
			return
		}
		if polls >= eagerPolls {
			purego.SyscallN(w.lib.schedYield)
		}
	}
}

func (w *World) checkThread() {
	check(purego.SyscallN(w.lib.isThreadMain, uintptr(unsafe.Pointer(&w.flag))))
	if w.flag == 0 {
		panic("libmpi: called from a goroutine other than the one that called Open")
	}
}

// pin returns the address of a buffer that the library keeps after a call returns.
func pin[T any](w *World, buffer []T) uintptr {
	if len(buffer) == 0 {
		return 0
	}
	w.pinner.Pin(&buffer[0])
	return uintptr(unsafe.Pointer(&buffer[0]))
}

func count[T any](buffer []T) uintptr {
	if len(buffer) > math.MaxInt32 {
		panic("libmpi: a message is longer than MPI can count")
	}
	return uintptr(len(buffer))
}

// status extracts the C int that a call returned.
func status(result, _, _ uintptr) int32 { return int32(result) }

// check seldom fails, since MPI's default handler ends the job on an error.
func check(result, second, errno uintptr) {
	if code := status(result, second, errno); code != 0 {
		panic(fmt.Sprintf("libmpi: MPI error %d", code))
	}
}
