// Which values of a frame belong to which panel. A frame is the geometry's datasets one after
// another, each in its own order and without its axis of frames.
#pragma once

#include <functional>

#include "src/emc/formats/crystfel.hpp"

namespace ff::emc {

struct PanelLayout {
  struct Dataset {
    std::string name;
    std::vector<Index> axes;  ///< those of its first panel
    Shape shape;              ///< of one frame
    Index first = 0;          ///< its first value's place in a frame
  };

  /// A panel's pixel (i, j), counted along fs and ss, is value first + i fs + j ss of a frame.
  struct Place {
    std::size_t dataset;
    Index first;
    Index fs;
    Index ss;
    Index width;
    Index height;

    [[nodiscard]] Index at(Index i, Index j) const { return first + i * fs + j * ss; }

    template <class Visit>
    void each_pixel(Visit visit) const {
      for (Index j = 0; j < height; ++j) {
        for (Index i = 0; i < width; ++i) visit(i, j, at(i, j));
      }
    }
  };

  /// Gives the shape of one frame of a panel's dataset.
  using ShapeOf = std::function<Shape(const GeomPanel&)>;

  /// By default each dataset is as small as its panels allow. Throws InputError where panels reach
  /// beyond their dataset, or share its values.
  explicit PanelLayout(const Geom& geom, const ShapeOf& shape_of = nullptr);

  /// That of frames in which `bin` x `bin` pixels are one.
  [[nodiscard]] PanelLayout binned(const Geom& geom, Index bin) const;

  std::vector<Dataset> datasets;
  std::vector<Place> places;  ///< of each panel
  Index pixels = 0;
  std::vector<int> panel_of_pixel;  ///< -1 for none
};

}  // namespace ff::emc
