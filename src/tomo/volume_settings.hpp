#pragma once

#include "src/tomo/geometry/deform_settings.hpp"
#include "src/tomo/geometry/geometry_settings.hpp"
#include "src/tomo/partition.hpp"

namespace ff::tomo {

/// What all commands that take a scan have in common: how it is read, and the volume that it shows.
struct VolumeSettings {
  ScanSettings scan;
  GeometrySettings geometry;
  DeformSettings deform;
  Shape shape;
  std::optional<bool> find_direction;
  ComputeSettings compute;

  void declare(Options& options, const std::string& usual_center);

  /// Declares the options of the commands that calibrate the geometry.
  void declare_calibration(Options& options);
};

/// The geometry without deformation, for the centre that the settings hold so far. By default the
/// volume covers the detector; with `mirrored`, for an offset scan, also the detector's mirror
/// image about the axis.
ScanGeometry volume_geometry(VolumeSettings& settings, const ScanInput& input,
                             bool mirrored = false);

/// The frames of a flipped detector, as they are stored, show the sample's mirror image. Mirrors
/// the views about the volume's middle, so that the volume holds the sample itself.
void undo_flips(const Scan& scan, const GeometrySettings& placing, ScanGeometry& geometry);

/// Logs the geometry, stores the volume's shape in the settings, undoes the detector's flips, and
/// adds any deformation.
void settle_geometry(const Run& run, const Scan& scan, VolumeSettings& settings,
                     BackProjection back, ScanGeometry& geometry);

/// Unless a shape is given, makes the volume hold all that the detector sees: the whole path of a
/// helix or of vectors that rise, and the rows on both sides of a centre row off the middle.
void hold_path(VolumeSettings& settings, Geometry& geometry);

/// Takes up what the scan's file states, checks the settings, and opens the scan. With `decides`,
/// it also infers what the values mean from their pictures. Collective.
std::shared_ptr<const ScanInput> open_input(const Run& run, const Scan& scan,
                                            VolumeSettings& settings, bool decides);

}  // namespace ff::tomo
