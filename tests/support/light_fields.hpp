// Light fields of textured cards, with their true disparities.
#pragma once

#include "src/holo/views/view_samples.hpp"
#include "tests/support/files.hpp"

namespace ff::test {

/// A wall, and in front of it a square and then a disc, as far as there are disparities.
struct Cards {
  Shape grid{5, 5};
  Shape size{64, 64};
  std::vector<double> disparities{-1, 0, 1};
  double grain = 1;  ///< the size of the texture, relative to the usual one
  double noise = 0;  ///< in levels from 0 to 1
  Index colours = 1;
  std::uint64_t seed = 0;

  /// The levels [v, u, y, x, colour], stored so that `order` puts them right.
  [[nodiscard]] Values levels(holo::Order order = {}) const;
  [[nodiscard]] Shape shape(holo::Order order = {}) const;
  [[nodiscard]] holo::LightField light_field(holo::Order order = {}) const;

  /// The disparities [y, x] of the view that is (v, u) steps from the middle.
  [[nodiscard]] Values map(double v = 0, double u = 0) const;

  /// Linear light [colour, y, x] in focus at a disparity, where the levels are sRGB.
  [[nodiscard]] Values refocused(double disparity) const;

 private:
  [[nodiscard]] std::size_t card_at(double v, double u, double y, double x) const;
  [[nodiscard]] double level_at(double v, double u, double y, double x, Index colour) const;
};

}  // namespace ff::test
