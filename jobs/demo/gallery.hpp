// The demo's picture.
#pragma once

#include "src/core/arrays/image.hpp"

namespace ff::jobs {

struct Tile {
  Image image;
  std::string caption;
};

/// One problem's column.
struct Panel {
  std::string title;
  Tile before;
  Tile after;
  Image truth;  ///< in a corner of `after`
};

/// An SVG file's content.
std::string draw_gallery(const std::vector<Panel>& panels);

}  // namespace ff::jobs
