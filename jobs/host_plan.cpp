#include "jobs/host_plan.hpp"

#include <fstream>

#include "kernels/core/device.hpp"
#include "src/core/arrays/read_plan.hpp"

namespace ff::jobs {
namespace {

/// VmRSS: is what the process holds, and VmHWM: the most that it has held.
Index resident_bytes(const std::string& key) {
  std::ifstream table("/proc/self/status");
  for (std::string word; table >> word;) {
    Index kilobytes = 0;
    if (word == key && table >> kilobytes) return kilobytes * 1024;
  }
  return 0;
}

Index own_part_of_node(const Context& context) {
  const std::vector<Placement>& ranks = context.binding.ranks;
  return free_memory(Device::cpu) /
         std::ranges::count(ranks, ranks.at(context.world.rank()).host, &Placement::host);
}

}  // namespace

HostPlan::HostPlan(const Context& context, std::optional<Index> chunk_memory)
    : context_(context),
      chunk_memory_(chunk_memory),
      program_(resident_bytes("VmRSS:")),
      free_(own_part_of_node(context)) {
  choose_budget();
}

void HostPlan::choose_budget() const {
  constexpr Index least = 64000000;  // with less, every read would unpack its chunks anew
  Index usual = (free_ - inputs_ - arrays_) / 2;
  if (context_.device() == Device::cpu)
    usual = std::min(usual, context_.memory_limit.value_or(usual));
  io::chunk_budget() = chunk_memory_.value_or(std::max(usual, least));
}

void HostPlan::settle(Index arrays, bool dry_run) {
  inputs_ = std::max<Index>(resident_bytes("VmRSS:") - program_, 0);
  arrays_ = context_.device() == Device::cpu ? arrays : 0;
  asked_ = dry_run;
  choose_budget();
}

void HostPlan::show_if_asked() const {
  if (!asked_) return;
  const Index total = std::max(inputs_ + arrays_ + tables + passing_ + locked + chunks,
                               resident_bytes("VmHWM:") - program_);
  const Texts lines = context_.world.allgather_text(
      fmt::format("{}, of which {} page-locked, and {} for unpacked chunks (--chunk-memory {})",
                  describe_bytes(total), describe_bytes(locked), describe_bytes(chunks),
                  describe_bytes(io::chunk_budget())));
  for (std::size_t rank = 0; rank < lines.size(); ++rank)
    context_.console.answer("host memory of rank {}: {}", rank, lines[rank]);
}

}  // namespace ff::jobs
