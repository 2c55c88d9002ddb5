// A scan, with the image that it encodes and any coil maps that come with it.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/mri/scan/image_geometry.hpp"

namespace ff::mri {

struct TrajectorySettings {
  std::optional<Units> units;
  std::optional<ThirdColumn> third_column;

  void declare(Options& options);

  /// Interprets the scan's trajectory for the requested image, logs what was inferred, and stores
  /// the units in these settings.
  ImageGeometry encode(const Log& log, const Scan& scan, ImageRequest request);
};

struct ScanSettings {
  TrajectorySettings trajectory;
  Shape shape;
  double pad = 1;
  Source maps;  ///< as for MapsArray, if the coil maps are given

  void declare(Options& options);
};

/// An array of coil maps, [coil, y, x] or [coil, z, y, x]. Maps of several slices are [slice, coil,
/// z, y, x].
class MapsArray {
 public:
  /// An array of three axes is [coil, y, x] if `flat`, and otherwise one coil's volume.
  MapsArray(const Source& array, bool flat);

  [[nodiscard]] const std::string& name() const { return array_->name(); }
  [[nodiscard]] Index slices() const { return slices_; }
  [[nodiscard]] Index coils() const { return of_slice(0)->shape()[0]; }
  [[nodiscard]] Shape image() const;

  /// [coil, z, y, x]. Maps of one slice serve all.
  [[nodiscard]] Source of_slice(Index number) const;

 private:
  Source array_;
  Index sets_ = 1;
  Index slices_;
};

struct ScanInput {
  /// Throws InputError where the arrays do not fit each other. It reads no samples.
  ScanInput(const Log& log, Scan given, ScanSettings& settings);

  Scan scan;
  std::optional<MapsArray> maps;
  ImageGeometry geometry;
};

std::string describe(const Scan& scan);

/// Y,X becomes 1,Y,X.
Shape as_volume(Shape shape);

/// Crops images [..., z, y, x] on the device to `geometry.kept`, and returns them on the host,
/// times a factor.
std::vector<Complex> kept_part(const View<const Complex>& images, const ImageGeometry& geometry,
                               double factor);

}  // namespace ff::mri
