#include "jobs/cli/transcript.hpp"

#include <fmt/format.h>

#include <utility>

namespace ff::jobs {
namespace {

constexpr Index first_lines = 150;
constexpr Index last_lines = 50;

}  // namespace

void KeptLines::add(const std::string& line) {
  const std::scoped_lock lock(lock_);
  lines_.push_back(line);
  if (std::ssize(lines_) <= first_lines + last_lines) return;
  lines_.erase(lines_.begin() + first_lines);
  ++left_out_;
}

Texts KeptLines::take() {
  const std::scoped_lock lock(lock_);
  if (const Index count = std::exchange(left_out_, 0); count > 0)
    lines_.insert(lines_.begin() + first_lines, fmt::format("({} lines are left out)", count));
  return std::exchange(lines_, {});
}

}  // namespace ff::jobs
