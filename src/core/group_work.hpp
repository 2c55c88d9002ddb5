// Rounds of work that groups of ranks do apart, each in its own number of steps.
#pragma once

#include "src/core/run.hpp"

namespace ff {

/// A group's own sections are restored, but never saved. All ranks meet every few seconds, so that
/// no rank waits long without a sign of life, and a stop need not wait for the round's end.
class GroupWork final : private Checkpointer {
 public:
  /// The run must outlive this.
  GroupWork(const Run& run, Communicator group) : run_(run), group_(std::move(group)) {}

  /// For the group's work. A group of all ranks has the run's own.
  [[nodiscard]] Checkpointer* checkpointer() { return is_all() ? run_.checkpoints : this; }

  /// Returns once all groups have done their work. Where the run is to stop, the work is given up
  /// at a poll; the caller should then keep what other groups have finished, and poll. Collective.
  void do_round(const std::function<void()>& work);

 private:
  struct GivenUp {};

  struct Meeting {
    bool work_goes_on;
    bool stop;
  };

  [[nodiscard]] bool holds(const std::string& section) const override {
    return run_.checkpoints->holds(section);
  }
  [[nodiscard]] CheckpointSection keep(const std::string& section, const Visit& visit) override {
    return run_.checkpoints->keep(section, visit);
  }
  void allow_abort() override { run_.checkpoints->allow_abort(); }
  void poll() override;

  [[nodiscard]] bool is_all() const { return group_.size() == run_.ranks.size(); }
  Meeting meet(bool at_work);

  const Run& run_;
  Communicator group_;
  double last_met_ = 0;
};

}  // namespace ff
