// The options that describe a scan's geometry.
#pragma once

#include "jobs/job.hpp"
#include "src/io/open_array.hpp"
#include "src/tomo/geometry.hpp"

namespace ff::jobs {

struct AngleSettings {
  std::string angles;
  std::vector<double> range;
  bool endpoint = false;
  bool radians = false;

  void declare(Options& options);
  [[nodiscard]] bool given() const { return !angles.empty() || !range.empty(); }

  /// In degrees: the file's list, or `count` steps over the range, by default half a turn.
  [[nodiscard]] std::vector<double> degrees(Index count) const;

  /// Warns where the angles look like those of another unit.
  static void check_unit(const std::vector<double>& degrees, const Console& console);
};

struct GeometrySettings {
  enum class Beam : std::uint8_t { parallel };

  std::optional<Beam> beam;
  std::string vectors;
  std::optional<double> center;
  std::vector<double> voxel;
  std::vector<double> pixel;

  void declare(Options& options, const std::string& usual_center);

  /// The views that --vectors lists, or else a circular scan at these angles about `center`.
  /// Sets the geometry's views and voxel; its columns must be known.
  void describe_views(const std::vector<double>& degrees, tomo::Geometry& geometry);

  /// Throws InputError where options contradict --vectors.
  void check(const AngleSettings& angles) const;

  /// Whether lengths have a unit of the user's, and not the pixel.
  [[nodiscard]] bool has_lengths() const {
    return !voxel.empty() || !pixel.empty() || !vectors.empty();
  }

  /// What messages blame for a geometry.
  [[nodiscard]] std::string source() const {
    return vectors.empty() ? "--voxel, --pixel and --center" : vectors;
  }
};

}  // namespace ff::jobs
