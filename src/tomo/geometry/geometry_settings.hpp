// The options that describe a scan's geometry.
#pragma once

#include "src/tomo/geometry/angle_settings.hpp"
#include "src/tomo/geometry/geometry.hpp"
#include "src/tomo/prepare/scan.hpp"

namespace ff::tomo {

enum class BeamShape : std::uint8_t { parallel, cone, fan };

struct BeamSettings {
  std::optional<BeamShape> shape;
  std::optional<double> source_distance;
  std::optional<double> detector_distance;
  std::optional<double> laminography;

  void declare(Options& options);

  [[nodiscard]] bool diverges() const {
    return shape ? shape != BeamShape::parallel : source_distance || detector_distance;
  }

  /// Whether the rays are parallel and cross the axis at right angles, so that half a turn
  /// suffices.
  [[nodiscard]] bool level() const { return !diverges() && laminography.value_or(0) == 0; }
};

/// A scan's geometry before and after cropping and binning.
struct ScanGeometry {
  std::vector<ViewVectors> recorded;  ///< of the file's detector
  Index recorded_columns;
  Geometry used;  ///< with the window's bins for pixels
};

struct GeometrySettings {
  BeamSettings beam;
  Source vectors;  ///< ASTRA's 12 numbers for each view, in place of angles, centre and distances
  std::optional<double> center;
  std::optional<double> center_row;
  std::vector<double> tilt;
  Source shifts;                   ///< as for apply_shifts
  bool shifts_are_stated = false;  ///< by the scan's file, so that they leave the centre open
  std::optional<int> direction;    ///< -1 reverses the angles
  std::optional<double> helix;     ///< how far source and detector rise in a turn
  std::vector<double> pixel;
  std::vector<double> voxel;
  std::vector<double> volume_center;
  Shape supersample;
  std::string unit;  ///< of lengths, where it is known

  void declare(Options& options, const std::string& usual_center);

  /// Takes from a scan's file the lengths, the centre row and the shifts that are not given.
  void adopt(const Scan& scan, const Log& log);

  /// Throws InputError where options contradict each other, or one lacks another.
  void check(const AngleSettings& angles, const Log& log) const;

  /// The views that --vectors lists, or else a circular scan at these angles, for a detector of
  /// [rows, columns]. The volume is one voxel.
  [[nodiscard]] ScanGeometry describe(const std::vector<double>& degrees, const Shape& detector,
                                      const Window& window);

  /// The geometry for projecting a volume of that shape onto a whole detector. An empty `detector`
  /// is set to the [rows, columns] that see all of the volume.
  [[nodiscard]] ScanGeometry around(const Shape& volume, const std::vector<double>& degrees,
                                    Shape& detector);

  [[nodiscard]] PixelSize pixel_size() const {
    return pixel.empty() ? PixelSize{} : PixelSize{pixel.front(), pixel.back()};
  }

  /// The angles, with the sign of the direction.
  [[nodiscard]] std::vector<double> turned(std::vector<double> degrees) const;

  /// The row onto which the origin projects, on a detector of that many rows.
  [[nodiscard]] double center_row_on(Index rows, const Window& window) const;

  /// Whether lengths have a unit of the user's, and not the pixel.
  [[nodiscard]] bool has_lengths() const { return !voxel.empty() || !pixel.empty() || vectors; }
  [[nodiscard]] std::string length_unit() const {
    if (!unit.empty()) return unit;
    return has_lengths() ? "length" : "pixel";
  }
  [[nodiscard]] std::string density_unit() const { return "1/" + length_unit(); }

  /// The file or the options that error messages name as the geometry's origin.
  [[nodiscard]] std::string source() const;

 private:
  [[nodiscard]] std::vector<ViewVectors> listed_views() const;
  [[nodiscard]] std::vector<ViewVectors> views_for(const std::vector<double>& degrees,
                                                   const Shape& detector,
                                                   const Window& window) const;
};

/// Declares --detector and --views, for the commands that make projections.
void declare_frames(Options& options, Shape& detector, std::optional<Index>& views,
                    const std::string& usual_views);

}  // namespace ff::tomo
