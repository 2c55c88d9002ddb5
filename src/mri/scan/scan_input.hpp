// A scan, with the image that it encodes and any coil maps and field map that come with it.
#pragma once

#include "src/core/run.hpp"
#include "src/mri/encoding.hpp"
#include "src/mri/scan/delays.hpp"
#include "src/mri/scan/field_map.hpp"
#include "src/mri/scan/frames.hpp"
#include "src/mri/scan/image_geometry.hpp"
#include "src/mri/scan/maps_array.hpp"

namespace ff::mri {

struct TrajectorySettings {
  std::optional<Units> units;
  std::optional<ThirdColumn> third_column;
  Texts field_of_view{};

  void declare(Options& options);

  /// Interprets the scan's trajectory for the requested image, logs what was inferred, and stores
  /// the units in these settings.
  ImageGeometry encode(const Log& log, const Scan& scan, ImageRequest request);
};

struct ScanSettings {
  TrajectorySettings trajectory;
  Shape shape;
  std::optional<double> pad;
  Source maps;  ///< as for MapsArray, if the coil maps are given

  // The commands that take these declare them.
  FieldSettings field;
  FrameSettings frames;
  Texts delays;
  std::optional<bool> cartesian;

  /// `default_pad` is for the help.
  void declare(Options& options, const std::string& default_pad = "1");
};

struct ScanInput {
  /// Throws InputError where the arrays do not fit each other. It reads no samples.
  ScanInput(const Log& log, Scan given, ScanSettings& settings,
            Intent intent = Intent::plain_operator);

  /// Where and when a series' samples were taken, after any delays.
  [[nodiscard]] SampleLayout layout(Index series) const;

  /// The calibration readouts' series for a slice; none where it has no such readouts.
  [[nodiscard]] Range calibration_series(Index slice) const;
  [[nodiscard]] SampleLayout calibration_layout(Index slice, Index series) const;

  /// For a slice's images on `solved`, and for coarser ones of that field of view.
  [[nodiscard]] FieldOnGrid field_of(Index slice, const Shape& solved) const;

  [[nodiscard]] Encoding encoding(const NufftSettings& nufft) const {
    return {geometry.solved, nufft, geometry.lattice, field.has_value(),
            field ? field->segments : std::nullopt};
  }

  [[nodiscard]] Index slice_of(Index series) const;

  /// The images that a series gives: one, or a basis's terms.
  [[nodiscard]] Index terms() const { return basis ? basis->terms : 1; }

  /// The scan as its images show it, with no samples. The terms of a basis are contrasts.
  [[nodiscard]] Scan pictured() const;

  Scan scan;
  std::vector<Range> slices;  ///< the series of each
  std::optional<MapsArray> maps;
  ImageGeometry geometry;
  std::optional<FieldMap> field;
  std::optional<Basis> basis;
  std::vector<Delays> delays;  ///< by slice
  bool may_lack_trajectory;    ///< it is taken for Cartesian only because none was given

  /// Absent where the scan has no calibration readouts that can serve. Its scale leads to this
  /// image's pixels.
  std::optional<Scan> calibration;
  std::optional<ImageGeometry> calibration_geometry;

 private:
  void take_calibration(const Log& log);
};

std::string describe(const Scan& scan);

/// Y,X becomes 1,Y,X.
Shape as_volume(Shape shape);

}  // namespace ff::mri
