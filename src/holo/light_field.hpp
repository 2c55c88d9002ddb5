// A light field as it is stored: a folder of views, one picture that holds them all, or an array.
#pragma once

#include "src/core/arrays/read_plan.hpp"
#include "src/holo/formats/view_names.hpp"
#include "src/io/image/image_file.hpp"

namespace ff::holo {

enum class Layout : std::uint8_t {
  mosaic,   ///< [v h + y, u w + x]
  lenslet,  ///< [y nv + v, x nu + u]
};

/// Takes a view's number, counted row by row. Threads may call it at once.
using ViewReader = std::function<io::Image(Index)>;

/// Of the views that are stored, along either axis.
constexpr Index longest_grid = 65536;

struct LightField {
  std::string name;
  Shape grid;
  io::Image format;  ///< a view's size, with the most colours, bits and alpha that any has
  std::string description;

  /// Does the reading that all views share.
  std::function<ViewReader()> open;

  io::Source array{};  ///< where the views are one
  bool is_one_picture = false;

  /// What reading those views takes from such an array.
  [[nodiscard]] io::Reads reads_of(const std::vector<Index>& views) const;
};

/// Reads names and headers alone. One picture needs a layout and a grid. An array is [v, u, y, x]
/// with or without a last axis of colours, of uint8, uint16 or reals from 0 to 1.
LightField open_light_field(const std::string& name, std::optional<Layout> layout,
                            const NamingHints& hints);

}  // namespace ff::holo
