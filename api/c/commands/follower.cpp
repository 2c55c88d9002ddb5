#include "api/c/commands/follower.hpp"

#include <omp.h>

namespace ff::api {

Follower::Follower(fourfold_follower follow, Run& run) : follow_(follow) {
  const auto note = std::bind_front(&Follower::say, this, fourfold_event::note);
  run.log =
      Log({.note = note,
           .warning = std::bind_front(&Follower::say, this, fourfold_event::warning),
           .answer = note,
           .progress = [this](const std::string&) { return [this](double) { allow_abort(); }; }});
  run.checkpoints = this;
}

bool Follower::can_call() const {
  return std::this_thread::get_id() == thread_ && omp_get_level() == 0;
}

void Follower::allow_abort() {
  if (can_call()) ask({fourfold_event::lull});
}

fourfold_event Follower::ask(fourfold_event event) {
  pass_lines();
  if (goes_on_) follow_(&event);
  goes_on_ = event.goes_on;
  if (!goes_on_) throw std::runtime_error("the command was stopped.");
  return event;
}

void Follower::say(fourfold_event::Kind kind, const std::string& line) {
  {
    const std::scoped_lock lock(lock_);
    lines_.emplace_back(kind, line);
  }
  if (can_call()) pass_lines();
}

void Follower::pass_lines() {
  std::unique_lock lock(lock_);
  const auto lines = std::exchange(lines_, {});
  lock.unlock();
  for (const auto& [kind, line] : lines) {
    fourfold_event event{kind, line.c_str()};
    if (goes_on_) follow_(&event);
    goes_on_ = event.goes_on;
  }
}

}  // namespace ff::api
