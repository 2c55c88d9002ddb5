// What mpirun and SLURM tell a rank through its environment.
#pragma once

#include <filesystem>

#include "kernels/core/array.hpp"

namespace ff {

/// The number in an environment variable, or 0 if it is not set.
Index launcher_count(const char* variable);

bool started_by_mpirun();

/// Call it before MPI starts. In a SLURM step without PMIx, Open MPI 4 would abort; this makes each
/// task a job of its own, as in Open MPI 5.
void leave_step_without_pmix();

/// Call it before MPI starts. Runs without a launcher would otherwise share one temporary folder,
/// and one that ends can remove it under one that starts. Returns the new folder, if any, which may
/// be removed once MPI has started.
std::filesystem::path take_own_session_folder();

/// Call it before MPI starts. A run without a launcher has no peers, but Open MPI would listen for
/// them on every interface, and spend a second or more looking for fast networks.
void skip_networks_if_alone();

/// Throws InputError where a launcher has started several tasks that each think they are alone.
void refuse_unjoined_tasks();

/// Whether this is one of several tasks that srun started and MPI did not join.
bool is_unjoined_task();

}  // namespace ff
