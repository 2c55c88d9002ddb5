#include "src/core/host_plan.hpp"

#include <fstream>

#include "kernels/core/device.hpp"
#include "src/core/run.hpp"
#include "src/core/text.hpp"

namespace ff {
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

Index own_part_of_node(const Run& run) {
  const std::vector<Placement>& ranks = run.placements;
  return free_memory(Device::cpu) /
         std::ranges::count(ranks, ranks.at(run.ranks.rank()).host, &Placement::host);
}

}  // namespace

void HostPlan::begin(const Run& run) {
  *this = {};
  program_ = resident_bytes("VmRSS:");
  free_ = own_part_of_node(run);
  choose_budget(run);
}

void HostPlan::choose_budget(const Run& run) {
  constexpr Index least = 64000000;  // with less, every read would unpack its chunks anew
  Index usual = (free_ - inputs_ - arrays_) / 2;
  if (run.device() == Device::cpu) usual = std::min(usual, run.memory_limit.value_or(usual));
  chunk_budget = run.chunk_memory.value_or(std::max(usual, least));
}

void HostPlan::settle(const Run& run, Index arrays) {
  if (!program_) begin(run);
  inputs_ = std::max<Index>(resident_bytes("VmRSS:") - *program_, 0);
  arrays_ = run.device() == Device::cpu ? arrays : 0;
  settled_ = true;
  choose_budget(run);
}

void HostPlan::hold(const Run& run, Index arrays) {
  arrays_ += arrays;
  choose_budget(run);
}

Index host_memory_per_rank(const Run& run) {
  return static_cast<Index>(run.ranks.min(static_cast<double>(own_part_of_node(run))));
}

void HostPlan::show(const Run& run) const {
  if (!settled_) return;
  const Index total = std::max(inputs_ + arrays_ + tables + passing_ + locked + chunks,
                               resident_bytes("VmHWM:") - *program_);
  const Texts lines = run.ranks.allgather_text(
      fmt::format("{}, of which {} page-locked, and {} for unpacked chunks (--chunk-memory {})",
                  describe_bytes(total), describe_bytes(locked), describe_bytes(chunks),
                  describe_bytes(chunk_budget)));
  for (std::size_t rank = 0; rank < lines.size(); ++rank)
    run.log.answer("host memory of rank {}: {}", rank, lines[rank]);
}

}  // namespace ff
