#!/usr/bin/env bash
# An example of a job array: task N runs one job file on the Nth scan, and writes RESULTS/NAME.h5.
# Submitted again, it skips the scans that are done. It needs fourfold.sbatch in the working folder
# or on the PATH.
#
#   scans=(raw/*.h5)
#   sbatch --array=1-${#scans[@]} --gpus-per-node=1 -t 1:00:00 scans.sbatch job.toml results "${scans[@]}"
#
#SBATCH --job-name=fourfold
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

task=${SLURM_ARRAY_TASK_ID:-0}
scans=("${@:3}")
if ((task < 1 || task > ${#scans[@]})); then
  echo "scans.sbatch: submit it with: sbatch --array=1-N scans.sbatch JOB.toml RESULTS SCAN_1 ... SCAN_N" >&2
  exit 2
fi

result_of() {
  local name=${1%/}
  name=${name##*/}
  printf '%s.h5' "${name%.*}"
}

scan=${scans[task - 1]}
name=$(result_of "$scan")
for other in "${scans[@]}"; do
  [[ $other != "$scan" && $(result_of "$other") == "$name" ]] || continue
  echo "scans.sbatch: $scan and $other would both give $name; rename one" >&2
  exit 2
done

mkdir -p -- "$2"
if [[ -e $2/$name && ! $2/$name -ef $scan ]]; then
  echo "scans.sbatch: $2/$name is done already"
  exit 0
fi
# shellcheck source=slurm/fourfold.sbatch
source fourfold.sbatch "$1" "$(realpath -ms -- "$scan")" --output="$2/$name"
