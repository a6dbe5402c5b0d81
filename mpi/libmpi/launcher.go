package libmpi

import (
	"os"
	"strconv"
)

// launcher is what one way of starting processes tells them in their
// environment: the names of the variables, or "" where it has none.
type launcher struct {
	// marker is set by this launcher, and by none that comes later in launchers.
	marker                    string
	processes, process, local string
	// libraries are tried in order, and the first that loads is used.
	libraries []string
}

// The files of the two binary interfaces. Intel MPI, MVAPICH and Cray's
// cray-mpich-abi module share MPICH's. The full paths are Homebrew's.
var (
	openMPIFiles = []string{"libmpi.so.40", "libmpi.40.dylib", "/opt/homebrew/lib/libmpi.40.dylib"}
	mpichFiles   = []string{"libmpi.so.12", "libmpich.so.12", "libmpi.12.dylib", "/opt/homebrew/lib/libmpi.12.dylib"}
)

// An mpirun within a Slurm job inherits Slurm's variables, so it comes first.
// SLURM_NTASKS would be no sign: a batch script has it without any launcher.
var launchers = []launcher{
	{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", openMPIFiles},
	{"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", mpichFiles},
	{"MPI_LOCALNRANKS", "PMI_SIZE", "PMI_RANK", "MPI_LOCALRANKID", mpichFiles},
	{"PALS_RANKID", "PMI_SIZE", "PALS_RANKID", "PALS_LOCAL_RANKID", mpichFiles},
	{"PMI_SIZE", "PMI_SIZE", "PMI_RANK", "SLURM_LOCALID", append(mpichFiles, openMPIFiles...)},
	{"PMIX_RANK", slurmTasks, "PMIX_RANK", "SLURM_LOCALID", append(openMPIFiles, mpichFiles...)},
	{slurmTasks, slurmTasks, "SLURM_PROCID", "SLURM_LOCALID", append(mpichFiles, openMPIFiles...)},
}

const slurmTasks = "SLURM_STEP_NUM_TASKS"

// findLauncher returns nil if no launcher started this process. An srun of one
// task counts as none, so that an interactive shell needs no MPI.
func findLauncher() *launcher {
	for i, l := range launchers {
		if os.Getenv(l.marker) == "" {
			continue
		}
		fromSrun := l.local == "SLURM_LOCALID" && number(slurmTasks, 0) > 0
		if fromSrun && number(l.processes, 0) == 1 {
			return nil
		}
		return &launchers[i]
	}
	return nil
}

// Speaks reports whether this process should report an error of [Open]. That is
// the first on each node, since one node may lack what the others have.
func Speaks() bool {
	l := findLauncher()
	return l == nil || number(l.local, number(l.process, 0)) == 0
}

// number reads a variable of the environment.
func number(name string, otherwise int) int {
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		return otherwise
	}
	return n
}
