#pragma once

#include "src/tomo/geometry/deform_settings.hpp"
#include "src/tomo/geometry/geometry_settings.hpp"
#include "src/tomo/partition.hpp"

namespace ff::tomo {

/// What `recon` and `backproject` have in common: a scan goes in, and a volume comes out.
struct VolumeSettings {
  ScanSettings scan;
  GeometrySettings geometry;
  DeformSettings deform;
  Shape shape;
  ComputeSettings compute;

  void declare(Options& options, const std::string& usual_center);
};

/// The geometry without deformation, for the centre that the settings hold so far. By default the
/// volume covers the detector; with `mirrored`, for an offset scan, also the detector's mirror
/// image about the axis.
ScanGeometry volume_geometry(VolumeSettings& settings, const ScanInput& input,
                             bool mirrored = false);

/// Logs the geometry, stores the volume's shape in the settings, and adds any deformation.
void settle_geometry(const Run& run, const Scan& scan, VolumeSettings& settings,
                     BackProjection back, ScanGeometry& geometry);

}  // namespace ff::tomo
