#!/usr/bin/env bash
# The check of the layers finds a breach of each rule.
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"
make_folder
begin
cd "$folder"
cp -r "$tree"/{kernels,comm,src,jobs,api} .
"$tree/.ci/layers" . >layers.log

while read -r file line; do
  echo "$line" >"$file"
  if "$tree/.ci/layers" . >layers.log; then fail "$file may have: $line"; fi
  says layers.log "$file:1:"
  rm "$file"
done <<'END'
api/c/breach.cpp #include "jobs/cli/console.hpp"
api/c/breach.cpp #include "src/io/raw/npy.hpp"
kernels/core/breach.cpp #include "comm/communicator.hpp"
comm/mpi/breach.cpp #include <src/io/raw/npy.hpp>
src/io/breach.cpp #include "jobs/cli/console.hpp"
src/io/breach.cpp #include "src/../jobs/cli/console.hpp"
src/io/breach.cpp #include "npy.hpp"
src/core/breach.hpp #include "src/io/hdf5/hdf5_file.hpp"
src/tomo/breach.hpp #include "src/tomo/formats/scan_file.hpp"
comm/breach.hpp #include "comm/mpi/session.hpp"
src/emc/data/breach.hpp #include <hdf5.h>
comm/breach.hpp #include <mpi.h>
src/core/breach.cpp setenv("OMP_NUM_THREADS", "1", 1);
src/emc/breach.cpp #include "src/holo/optics.hpp"
jobs/tomo/breach.cpp #include "kernels/mri/nufft/grid.hpp"
kernels/mri/nufft/breach.cu #include "kernels/tomo/prepare/rings.hpp"
src/solve/breach.cpp #include "src/mri/nufft.hpp"
jobs/mri/breach.cpp #include "src/solve/cg.hpp"
src/io/breach.cpp MPI_Barrier(ranks);
jobs/breach.cpp ncclAllReduce(from, to);
src/tomo/breach.cpp cudaDeviceSynchronize();
jobs/emc/breach.cpp H5Fclose(file);
src/mri/breach.hpp #include <Eigen/Dense>
src/io/breach.cpp #include <toml++/toml.h>
src/holo/breach.cpp std::cerr << "note";
END
