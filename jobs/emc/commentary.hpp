#pragma once

#include "jobs/emc/settings.hpp"
#include "src/emc/iteration.hpp"

namespace ff::jobs {

/// Tells how a run goes, and warns once of each way in which it may go wrong.
class Diagnostics {
 public:
  Diagnostics(const Console& console, const EmcSettings& settings, const emc::Sampling& sampling);

  void after_step(const emc::Summary& summary, const History& history);
  void at_end(const emc::FrameResults& results, Index modes, const History& history) const;

 private:
  void warn_of_crowding(const std::vector<std::int32_t>& orientations) const;

  const Console& console_;
  const EmcSettings& settings_;
  Index rotating_modes_;
  Index rotations_;
  double most_information_;
  Index idle_steps_ = 0;
  bool said_frozen_ = false;
  bool said_idle_ = false;
};

}  // namespace ff::jobs
