#!/bin/bash
# Solves a job under Slurm, and carries on after a time limit or a preemption.
#
#   $ sbatch slurm.sh job.toml [more flags of tsmpi]
#
# Edit the sizes and the module below. The result goes to NAME.out, or to $OUT.
#
#SBATCH --job-name=tsmpi
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --hint=nomultithread
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# module load openmpi
# export SLURM_MPI_TYPE=pmix   # pmi2 for the MPICH family; see `srun --mpi=list`

job=${1:?usage: sbatch slurm.sh job.toml [flags]}
shift
out=${OUT:-$(basename "$job" .toml).out}
if [[ -e $out/checkpoint.npz ]]; then
	set -- --resume "$@"
fi

# --signal above reaches the processes five minutes before the limit. They save
# a checkpoint and exit with status 4. --wait ends the step if one process dies.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --wait=60 \
	tsmpi "$job" --out "$out" "$@"
status=$?
if ((status == 4)); then
	scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
