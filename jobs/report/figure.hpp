// One picture of a report, with its axes, its scale bar and colour bar, and a slider.
#pragma once

#include <map>

#include "jobs/report/planes.hpp"

namespace ff::jobs {

/// An array of a result, and what its numbers mean.
struct Pictured {
  Source array;
  std::string title;
  Texts axes;
  Tone tone = Tone::linear;
  std::string units{};  ///< of its values

  /// The step along each axis in space, and 0 along the others.
  std::vector<double> steps{};
  std::string step_units{};  ///< "m" is shown with a suitable prefix

  /// For an axis whose indices stand for something, such as depths: a text for each.
  std::map<std::size_t, Texts> meanings{};
};

struct Figure {
  Pictured of;
  Cut cut;
  std::optional<std::size_t> slider{};  ///< the axis that it runs along, from the cut's index
  std::string remark{};
};

/// HTML of at most `most_bytes`, with as many of the slider's planes as those hold. It is empty if
/// they do not hold one.
std::string draw_figure(const Figure& figure, Index most_bytes);

}  // namespace ff::jobs
