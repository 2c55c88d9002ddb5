// A job's scan: its options, what is inferred about it, and coil maps from a file.
#pragma once

#include "jobs/job.hpp"
#include "src/mri/scan/image_geometry.hpp"

namespace ff::jobs {

struct TrajectorySettings {
  std::string file;
  std::optional<mri::Units> units;
  std::optional<mri::ThirdColumn> third_column;

  /// Returns the option --traj.
  Option& declare(Options& options);

  /// Reads the trajectory for an image, says what was inferred, and stores it.
  mri::ImageGeometry encode(const Console& console, const mri::Scan& scan,
                            mri::ImageRequest request);
};

struct MriScanSettings {
  std::string data;
  TrajectorySettings trajectory;
  Shape shape;
  double pad = 1;

  /// A command that reads no samples can do with --traj alone.
  void declare(Options& options, bool needs_samples = true);
};

/// An array of coil maps: [y, x] or [z, y, x], after the coil, after the slice where there are
/// several.
class MapsFile {
 public:
  /// An array of three axes is [coil, y, x] if `flat`, and otherwise one coil's volume.
  MapsFile(const io::Source& array, bool flat);

  [[nodiscard]] const std::string& name() const { return array_->name(); }
  [[nodiscard]] Index slices() const { return slices_; }
  [[nodiscard]] Index coils() const { return of_slice(0)->shape()[0]; }
  [[nodiscard]] Shape image() const;

  /// [coil, z, y, x]. Maps of one slice serve all.
  [[nodiscard]] io::Source of_slice(Index number) const;

 private:
  io::Source array_;
  Index sets_ = 1;
  Index slices_;
};

struct MriInput {
  /// Throws InputError where the files do not fit each other. It reads no samples.
  MriInput(const Console& console, MriScanSettings& settings, const std::string& maps_name = "");

  mri::Scan scan;
  std::optional<MapsFile> maps;
  mri::ImageGeometry geometry;
};

std::string describe(const mri::Scan& scan);

/// Y,X becomes 1,Y,X.
Shape as_volume(Shape shape);

}  // namespace ff::jobs
