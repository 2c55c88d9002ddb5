// What can be wrong with the devices that the ranks were bound to. Each text says what was found
// and what to do.
#pragma once

#include "comm/mpi/binding.hpp"
#include "kernels/core/gpu/gpu_checks.hpp"

namespace ff {

struct BindingFault {
  std::string text;
  bool bars_work;  ///< if false, the fault only deserves a warning
};

/// Looks for a GPU that this build cannot run on, GPUs that were given to the job and are not used,
/// or a CUDA that fails to start. All ranks get the same answer. Collective.
std::optional<BindingFault> find_fault(const Communicator& ranks, const Binding& binding);

/// Says why the rank's GPU cannot be used. Empty if the trial shows that it can.
std::string unfit_gpu(const Placement& rank, const GpuTrial& trial);

/// Whether two ranks of a node have GPUs on one bus. NCCL takes those for the same GPU.
bool share_a_card(const std::vector<Placement>& ranks, const std::vector<std::string>& buses);

/// Throws InputError where ranks have different GPUs on one bus, which are MIG slices of a card.
void refuse_sliced_cards(const std::vector<Placement>& ranks,
                         const std::vector<std::string>& buses);

}  // namespace ff
