// A light field as it is stored: a folder of views, one picture that holds them all, or an array.
#pragma once

#include "src/core/arrays/image.hpp"
#include "src/core/arrays/read_plan.hpp"

namespace ff::holo {

/// Reads a view, given its number counted row by row. Several threads may call it at once.
using ViewReader = std::function<Image(Index)>;

/// The most stored views along either axis.
constexpr Index longest_grid = 65536;

struct LightField {
  std::string name;
  Shape grid;    ///< the number of views along v and u
  Image format;  ///< a view's size, with the most colours, bits and alpha that any has
  std::string description;

  /// Does any reading that all views share, and returns their reader.
  std::function<ViewReader()> open;

  Source array{};  ///< set if the views are stored as one array
  bool is_one_picture = false;
  bool grid_is_guessed = false;  ///< from names that do not say where a row ends
  bool order_is_stated = false;  ///< by its format, so that only evidence against it matters
  double pixel_aspect = 1;       ///< the width over the height at which a view's pixel is shown

  /// The reads of `array` that those views need; none if there is no such array.
  [[nodiscard]] Reads reads_of(const std::vector<Index>& views) const;
};

/// From an array [v, u, y, x], with or without a last axis of colours, of uint8, uint16 or reals
/// from 0 to 1.
LightField light_field_of(const Source& array);

/// A focal stack [plane, channel, y, x] as a column of views.
LightField stack_as_views(const Source& stack);

std::string describe(const LightField& light_field);

}  // namespace ff::holo
