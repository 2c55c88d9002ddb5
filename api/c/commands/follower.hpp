// A running command's way to its host.
#pragma once

#include <mutex>
#include <thread>

#include "api/c/python_host.hpp"
#include "src/core/run.hpp"

namespace ff::api {

/// Calls the host only on the thread that made this, so other threads' lines wait for that one.
/// Once the host has declined to go on, the next event that is not a line throws.
class Follower final : public Checkpointer {
 public:
  /// Makes itself the run's log and checkpointer. It must outlive the run's work.
  Follower(fourfold_follower follow, Run& run);

  void poll() override { allow_abort(); }
  void allow_abort() override;

  /// Returns it with the host's answers.
  fourfold_event ask(fourfold_event event);

 private:
  [[nodiscard]] bool can_call() const;
  void say(fourfold_event::Kind kind, const std::string& line);
  void pass_lines();

  fourfold_follower follow_;
  std::thread::id thread_ = std::this_thread::get_id();
  bool goes_on_ = true;
  std::mutex lock_;
  std::vector<std::pair<fourfold_event::Kind, std::string>> lines_;
};

}  // namespace ff::api
