#include "comm/mpi/launcher.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "comm/mpi/mpi_transport.hpp"

namespace ff {
namespace {

bool has_process_manager() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

}  // namespace

Index launcher_count(const char* variable) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

bool started_by_mpirun() {
  return launcher_count("OMPI_COMM_WORLD_SIZE") > 0;
}

void leave_step_without_pmix() {
#ifdef OPEN_MPI
  if (!has_process_manager()) unsetenv("SLURM_STEP_ID");
#endif
}

std::filesystem::path take_own_session_folder() {
  if (started_by_mpirun() || std::getenv("PMIX_RANK") != nullptr) return {};
  std::error_code unknown;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(unknown);
  if (unknown) return {};
  std::filesystem::path own = temporary / ("fourfold." + std::to_string(std::random_device()()));
  setenv("OMPI_MCA_orte_top_session_dir", own.c_str(), 0);
  return own;
}

void skip_networks_if_alone() {
  if (started_by_mpirun() || has_process_manager()) return;
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
}

bool is_unjoined_task() {
  return launcher_count("SLURM_STEP_NUM_TASKS") > 1 && mpi_world().size() == 1;
}

void refuse_unjoined_tasks() {
  if (!is_unjoined_task()) return;
  throw InputError(fmt::format(
      "srun started {} tasks, but MPI did not join them, so each would run the whole "
      "job.\nUse srun --mpi=pmix, or mpirun; or where each task has a job of its own, add "
      "--independent-tasks.",
      launcher_count("SLURM_STEP_NUM_TASKS")));
}

}  // namespace ff
