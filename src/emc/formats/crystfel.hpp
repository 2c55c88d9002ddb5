// CrystFEL's geometry files, as its manual page crystfel_geometry describes them. z runs along the
// beam, and y up. `fs` is the fast axis of a panel's pixels, and `ss` the slow one.
#pragma once

#include <array>
#include <optional>

#include "src/core/input_log.hpp"
#include "src/emc/data/conversion.hpp"

namespace ff::emc {

using Vector3 = std::array<double, 3>;

/// A number, or a dataset that holds it, in a unit.
struct Stated {
  double number = 0;
  std::string dataset{};
  double unit = 1;
};

/// A pixel is bad unless it has all the good bits, and none of the bad ones.
struct BitMask {
  std::string dataset{};
  std::string file{};  ///< empty for that of the frames
  std::uint64_t good_bits = 0;
  std::uint64_t bad_bits = 0;
};

struct GeomPanel {
  /// What an axis of the dataset is, if not one with a fixed index.
  enum Axis : std::int8_t { frame = -1, slow = -2, fast = -3 };

  std::string name;
  std::string dataset;  ///< a % in it stands for each group
  std::vector<Index> axes;
  Range fs;
  Range ss;

  Vector3 fs_step;  ///< this and the next two are in pixels
  Vector3 ss_step;
  std::array<double, 2> corner;
  double pixels_per_metre;
  Stated distance;  ///< in metres, as is the next
  double offset;

  std::optional<double> units_per_photon;
  std::optional<double> units_per_electronvolt;
  Response response;  ///< but for its units
  bool is_ignored;
  Index edge;  ///< of ignored pixels
  std::vector<BitMask> masks;
};

/// A rectangle with both its ends: of x and y in pixels from the beam, or of a panel's fs and ss.
struct BadRegion {
  bool in_data;
  std::array<double, 2> least;
  std::array<double, 2> most;
  std::string panel;  ///< empty for all
};

struct Geom {
  std::string name;
  std::vector<GeomPanel> panels;
  std::vector<BadRegion> bad_regions;
  std::optional<Stated> wavelength;   ///< in metres
  std::optional<Stated> energy;       ///< in eV
  std::array<Stated, 2> shift;        ///< of all panels along x and y, in metres
  std::vector<std::string> warnings;  ///< about lines that have no effect
};

Geom read_geom(const Path& path);

}  // namespace ff::emc
