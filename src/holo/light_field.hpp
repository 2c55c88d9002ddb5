// A light field as it is stored: a folder of views, one picture that holds them all, or an array.
#pragma once

#include "src/core/arrays/image.hpp"
#include "src/core/arrays/read_plan.hpp"

namespace ff::holo {

/// Takes a view's number, counted row by row. Threads may call it at once.
using ViewReader = std::function<Image(Index)>;

/// Of the views that are stored, along either axis.
constexpr Index longest_grid = 65536;

struct LightField {
  std::string name;
  Shape grid;
  Image format;  ///< a view's size, with the most colours, bits and alpha that any has
  std::string description;

  /// Does the reading that all views share.
  std::function<ViewReader()> open;

  Source array{};  ///< where the views are one
  bool is_one_picture = false;

  /// What reading those views takes from such an array.
  [[nodiscard]] Reads reads_of(const std::vector<Index>& views) const;
};

/// From an array [v, u, y, x], with or without a last axis of colours, of uint8, uint16 or reals
/// from 0 to 1.
LightField light_field_of(const Source& array);

std::string describe(const LightField& light_field);

}  // namespace ff::holo
