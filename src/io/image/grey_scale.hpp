// From values to the grey levels of a picture.
#pragma once

#include <cstdint>
#include <vector>

namespace ff::io {

/// The value at `dark_percentile` and those below it get the level `darkest`.
struct Contrast {
  double dark_percentile = 0.5;
  double darkest = 0;
  double bright_percentile = 99.9;
};

struct GreyScale {
  double black;
  double white;
  double darkest = 0;

  /// Only NaN and -infinity are darker than `darkest`.
  [[nodiscard]] std::uint8_t level(float value) const;
};

/// Only finite values count.
GreyScale grey_scale_of(std::vector<float> values, Contrast contrast);

/// What is not positive was not measured. It becomes black, and does not set the scale.
void take_logarithms(std::vector<float>& values);

}  // namespace ff::io
