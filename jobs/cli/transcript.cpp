#include "jobs/cli/transcript.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ff::jobs {
namespace {

constexpr Index first_lines = 150;
constexpr Index last_lines = 50;

}  // namespace

void KeptLines::add(const std::string& line) {
  const std::scoped_lock lock(lock_);
  if (std::ranges::count(lines_, line) > 0) return;
  lines_.push_back(line);
  if (std::ssize(lines_) <= first_lines + last_lines) return;
  lines_.erase(lines_.begin() + first_lines);
  ++left_out_;
}

Texts KeptLines::lines() const {
  const std::scoped_lock lock(lock_);
  Texts all = lines_;
  if (left_out_ > 0)
    all.insert(all.begin() + first_lines, fmt::format("({} lines are left out)", left_out_));
  return all;
}

void KeptLines::clear() {
  const std::scoped_lock lock(lock_);
  lines_.clear();
  left_out_ = 0;
}

}  // namespace ff::jobs
