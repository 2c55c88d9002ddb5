// Planes of an array, read at a size that a page can hold, and shaded.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/core/arrays/image.hpp"
#include "src/io/image/grey_scale.hpp"

namespace ff::jobs {

/// How values become levels. Complex values count by their magnitude, unless their phase is shown.
enum class Tone : std::uint8_t {
  linear,
  logarithmic,
  phase,
  light,  ///< linear light, shown in sRGB
  codes   ///< 8-bit sRGB
};

/// Which part of an array a picture shows.
struct Cut {
  Box box;  ///< one index long on all but the following axes
  std::size_t rows;
  std::size_t columns;  ///< a later axis than the rows
  std::optional<std::size_t> colours{};
  Shape bins{1, 1};  ///< a pixel is the mean of that many rows and columns

  /// [colour, y, x]
  [[nodiscard]] Shape picture() const;
};

/// [colour, y, x]. Logarithms are taken after binning.
std::vector<float> read_plane(const ArraySource& array, const Cut& cut, Tone tone);

/// One scale for a number of planes of one cut. A small object in the opening one is not saturated.
class Shading {
 public:
  Shading(const std::vector<std::vector<float>>& planes, Shape picture, Tone tone,
          std::size_t opening = 0);

  [[nodiscard]] Image image_of(const std::vector<float>& plane) const;

  /// One pixel wide, with white at the top.
  [[nodiscard]] Image colour_bar() const;

  [[nodiscard]] const io::GreyScale& scale() const { return scale_; }

 private:
  [[nodiscard]] std::uint8_t level(float value) const;

  Shape picture_;
  Tone tone_;
  io::GreyScale scale_{0, 255};
};

}  // namespace ff::jobs
