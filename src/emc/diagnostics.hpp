#pragma once

#include "src/emc/iteration.hpp"
#include "src/emc/settings.hpp"

namespace ff::emc {

/// Logs each iteration, and warns once of each way in which a run may go wrong.
class Diagnostics {
 public:
  Diagnostics(const Log& log, const Settings& settings);

  void after_step(const Sampling& sampling, const Summary& summary, const History& history);
  void at_end(const FrameResults& results, Index modes, const History& history) const;

 private:
  [[nodiscard]] const char* remedy() const;
  [[nodiscard]] bool warn_of_crowding(const FrameResults& results) const;
  void warn_of_unevenness(const FrameResults& results) const;

  const Log& log_;
  const Settings& settings_;
  Index idle_steps_ = 0;
  bool said_frozen_ = false;
  bool said_idle_ = false;
};

}  // namespace ff::emc
