#include "comm/mpi/binding_faults.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <set>

#include "comm/mpi/launcher.hpp"
#include "kernels/core/device.hpp"

namespace ff {
namespace {

std::string text_of_variable(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? "" : text;
}

/// The variable, as NAME=VALUE, which shows that the batch system gave this rank's node GPUs.
std::string sign_of_given_gpus() {
  const auto shown = [](const char* name) {
    return fmt::format("{}={}", name, text_of_variable(name));
  };
  const auto is_set = [](const char* name) { return !text_of_variable(name).empty(); };
  if (launcher_count("SLURM_GPUS_ON_NODE") > 0) return shown("SLURM_GPUS_ON_NODE");
  // These list the GPUs' numbers, so 0 is one GPU.
  for (const char* const name : {"SLURM_STEP_GPUS", "SLURM_JOB_GPUS"}) {
    if (is_set(name)) return shown(name);
  }
  // PBS and LSF name the GPUs here. Outside a job it may be a mere habit of the user's shell.
  const std::string visible = text_of_variable("CUDA_VISIBLE_DEVICES");
  const bool names_gpus = visible.find_first_of("0123456789") == 0 || visible.starts_with("GPU-") ||
                          visible.starts_with("MIG-");
  const bool in_job = is_set("SLURM_JOB_ID") || is_set("PBS_JOBID") || is_set("LSB_JOBID");
  return names_gpus && in_job ? shown("CUDA_VISIBLE_DEVICES") : "";
}

std::string unused_gpus(const Placement& rank, const std::string& why) {
  const std::string sign = sign_of_given_gpus();
  if (sign.empty()) return {};
  return fmt::format(
      "the job was given GPUs on node {} ({}), but cannot use them: {}.\n{}, or give --device cpu "
      "to run on the CPU all the same.",
      rank.host, sign, why,
      FOURFOLD_WITH_CUDA ? "Check nvidia-smi there, and that a container is given the GPUs"
                         : "Build fourfold with CUDA");
}

std::string broken_cuda(const Placement& rank) {
  const std::string failure = cuda_failure();
  if (failure.empty()) return {};
  return fmt::format(
      "CUDA fails on node {} ({}), so the job runs on the CPU; check nvidia-smi there, or give "
      "--device cpu",
      rank.host, failure);
}

/// The text of the lowest rank that has one. Collective.
std::optional<BindingFault> first_fault(const Communicator& ranks, const std::string& own,
                                        bool bars_work) {
  for (const std::string& text : ranks.allgather_text(own)) {
    if (!text.empty()) return BindingFault{text, bars_work};
  }
  return std::nullopt;
}

}  // namespace

std::optional<BindingFault> find_fault(const Communicator& ranks, const Binding& binding) {
  const Placement& own = binding.ranks.at(ranks.rank());
  if (binding.device == Device::cuda) return first_fault(ranks, unfit_gpu(own, try_gpu()), true);
  const bool unasked = !binding.why_no_gpu.empty();
  if (auto fault = first_fault(ranks, unasked ? unused_gpus(own, binding.why_no_gpu) : "", true))
    return fault;
  return first_fault(ranks, unasked ? broken_cuda(own) : "", false);
}

std::string unfit_gpu(const Placement& rank, const GpuTrial& trial) {
  const auto dotted = [](int number) { return fmt::format("{}.{}", number / 10, number % 10); };
  const std::string card = fmt::format("GPU {} on node {} ({}) has compute capability {}", rank.gpu,
                                       rank.host, rank.gpu_name, dotted(trial.capability));
  if (trial.capability < least_capability) {
    return fmt::format("{}, and fourfold needs {} or higher.\nUse a newer card, or --device cpu.",
                       card, dotted(least_capability));
  }
  if (trial.failure.empty()) return {};
  return fmt::format(
      "{}, and this build (CUDA {}) cannot run on it: {}.\n{} with -DCMAKE_CUDA_ARCHITECTURES={}, "
      "or use --device cpu.",
      card, cuda_build(), trial.failure,
      trial.needs_newer_driver ? "Update the NVIDIA driver, or build" : "Build", trial.capability);
}

bool share_a_card(const std::vector<Placement>& ranks, const std::vector<std::string>& buses) {
  std::set<std::pair<std::string, std::string>> cards;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    cards.emplace(ranks[rank].host, buses[rank]);
  return cards.size() < ranks.size();
}

void refuse_sliced_cards(const std::vector<Placement>& ranks,
                         const std::vector<std::string>& buses) {
  std::map<std::pair<std::string, std::string>, std::size_t> first_on_card;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const Placement& own = ranks[rank];
    const std::size_t first =
        first_on_card.try_emplace({own.host, buses[rank]}, rank).first->second;
    if (ranks[first].gpu_uuid == own.gpu_uuid) continue;
    throw InputError(fmt::format(
        "ranks {} and {} on node {} have MIG slices of one card (at {}), which NCCL takes for one "
        "GPU.\nStart one rank for each card, or give --share-gpus, which joins the slices by "
        "sockets.",
        first, rank, own.host, buses[rank]));
  }
}

}  // namespace ff
