// What the views say about themselves: the order of their grid, and the range of their depths.
#pragma once

#include "kernels/solve/vector_ops.hpp"
#include "src/core/run.hpp"
#include "src/holo/views/view_samples.hpp"

namespace ff::holo {

struct Survey {
  Order order;
  std::optional<Bounds> range;  ///< of the disparities, in stored pixels per stored step
};

struct SurveyRequest {
  std::optional<Order> order;  ///< the user's, which the views can then only call into doubt
  Tone tone{};
  Source disparities{};  ///< a map that is checked against the views, and gives the range
};

/// Rank 0 looks at a sample of the views, and says what it finds. Throws InputError where they
/// contradict a guessed grid, or the map. Collective.
Survey survey_views(const Run& run, const LightField& source, const SurveyRequest& request);

/// On rank 0's device.
Index survey_bytes(const LightField& source);

}  // namespace ff::holo
