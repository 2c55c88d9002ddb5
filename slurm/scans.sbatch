#!/usr/bin/env bash
# An example of a job array: task N runs one job file on the Nth scan, and writes RESULTS/NAME.h5.
# The job file's exports get NAME_ before their names. Submitted again, it leaves the scans that are
# done. It needs fourfold.sbatch in the working folder or on the PATH.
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

# A folder such as T_20.5C keeps all of its name.
name_of() {
  local name=${1%/}
  name=${name##*/}
  case ${name,,} in
    *.h5 | *.hdf | *.hdf5 | *.he5 | *.nx | *.nxs | *.mrd | *.cxi | *.emc | *.ini | *.npy | *.npz | *.mat | \
      *.cfl | *.hdr | *.tif | *.tiff | *.png | *.bmp | *.jpg | *.jpeg | *.xml) name=${name%.*} ;;
  esac
  printf '%s' "$name"
}

scan=${scans[task - 1]}
name=$(name_of "$scan")
for other in "${scans[@]}"; do
  [[ $other != "$scan" && $(name_of "$other") == "$name" ]] || continue
  echo "scans.sbatch: $scan and $other would both give $name.h5; rename one" >&2
  exit 2
done

mkdir -p -- "$2"
# shellcheck source=slurm/fourfold.sbatch
source fourfold.sbatch "$1" "$(realpath -ms -- "$scan")" --output="$2/$name.h5" --export-prefix="${name}_"
