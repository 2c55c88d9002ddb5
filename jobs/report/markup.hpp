// The pieces of HTML and SVG that pictures, charts and tables share.
#pragma once

#include "src/core/arrays/image.hpp"
#include "src/core/text.hpp"

namespace ff::jobs {

/// Any text as the content of an element or of a quoted attribute. One that is longer than
/// `most_bytes` is cut short.
std::string escaped(std::string_view text, std::size_t most_bytes = 1000);

/// A data: address that holds the picture as a PNG.
std::string address_of(const Image& image);

/// A rectangle of a drawing, in its pixels from the top left.
struct Area {
  double left;
  double top;
  double width;
  double height;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }

  /// As the attributes of an element.
  [[nodiscard]] std::string attributes() const;
};

/// The values at the two ends of a side of an Area: from the left, or from the bottom.
struct Axis {
  std::string name;
  double first;
  double last;
  bool logarithmic = false;  ///< those are exponents of 10
  bool whole = false;        ///< only whole numbers get ticks

  /// From 0 to 1.
  [[nodiscard]] double place_of(double value) const { return (value - first) / (last - first); }
};

enum class Side : std::uint8_t { bottom, left, right };

/// Ticks at round values, their labels, and the axis's name.
std::string draw_axis(const Axis& axis, const Area& area, Side side);

/// `anchor` is start, middle or end. `more` are further attributes.
std::string draw_text(std::string_view text, double x, double y, std::string_view anchor,
                      std::string_view more = "");

/// A whole drawing. Screen readers get the label.
std::string drawing(double width, double height, std::string_view label, std::string_view content);

/// The largest of 1, 2 and 5 times a power of 10 that is at most `most`.
double round_step(double most);

/// The cells are text.
std::string table_of(const Texts& titles, const std::vector<Texts>& rows);

}  // namespace ff::jobs
