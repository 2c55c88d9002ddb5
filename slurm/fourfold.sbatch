#!/usr/bin/env bash
# Runs a job file under SLURM. Five minutes before the time limit, or when it is pre-empted, the job
# saves a checkpoint and goes back into the queue, as often as it takes.
#
#   sbatch -N 2 --ntasks-per-node=4 --gpus-per-node=4 -c 8 -t 4:00:00 fourfold.sbatch job.toml
#   sbatch -N 2 --ntasks-per-node=1 -c 64 -t 4:00:00 fourfold.sbatch job.toml --iterations 200
#
# FOURFOLD names the program where it is not on the PATH, and SLURM_MPI_TYPE the plug-in that joins
# the ranks where that is not pmix.
#
#SBATCH --job-name=fourfold
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

say() { echo "fourfold.sbatch: $*" >&2; }
refuse() {
  say "$@"
  exit 2
}

program=${FOURFOLD:-fourfold}
[[ -n ${SLURM_JOB_ID:-} && $# -gt 0 ]] ||
  refuse "submit it with: sbatch [SLURM_OPTION...] fourfold.sbatch JOB.toml [OPTION...]"
command -v "$program" >/dev/null ||
  refuse "there is no program \"$program\"; put fourfold on the PATH, or export FOURFOLD=ITS_PATH"
mpi=${SLURM_MPI_TYPE:-pmix}
[[ $(srun --mpi=list 2>&1) == *"$mpi"* ]] ||
  refuse "this SLURM lacks the $mpi plug-in, which joins the ranks; export SLURM_MPI_TYPE=ANOTHER, or see docs/cluster.md for mpirun"

launch=(--mpi="$mpi" --kill-on-bad-exit=1)
cpus=${SLURM_CPUS_PER_TASK:-}
gpus=${SLURM_GPUS_ON_NODE:-0}
if [[ -z ${SLURM_NTASKS:-}${SLURM_NTASKS_PER_NODE:-} ]] && ((gpus > 1)); then
  launch+=(--ntasks-per-node="$gpus")
  cpus=$((SLURM_CPUS_ON_NODE / gpus))
  if ((cpus == 0)); then
    say "warning: $gpus ranks share $SLURM_CPUS_ON_NODE core(s); add --ntasks-per-node=$gpus"
    launch+=(--overcommit)
    cpus=
  fi
fi
# Some releases of srun do not inherit this.
if [[ -n $cpus ]]; then
  launch+=(--cpus-per-task="$cpus")
  export SLURM_CPUS_PER_TASK=$cpus
fi

status=0
srun "${launch[@]}" "$program" run "$@" --resume || status=$?
if ((status == 75)); then
  # The last task of an array has the array's own number, which would requeue them all.
  job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
  say "job $job goes back into the queue"
  scontrol requeue "$job" || say "SLURM refused; submit the job again, and it will resume"
fi
exit "$status"
