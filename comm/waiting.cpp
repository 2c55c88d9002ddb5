#include "comm/waiting.hpp"

#include <atomic>

namespace ff {
namespace {

std::atomic<std::uint64_t> wait_edges = 0;  ///< counts starts and ends, so it is odd during a wait
std::atomic<double> allowance = 0;

}  // namespace

Waiting::Waiting(double extra_seconds) : outermost_(wait_edges % 2 == 0) {
  if (!outermost_) return;
  allowance = extra_seconds;
  ++wait_edges;
}

Waiting::~Waiting() {
  if (outermost_) ++wait_edges;
}

WaitRecord wait_record() {
  return {wait_edges, allowance};
}

}  // namespace ff
