#pragma once

#include "jobs/outputs.hpp"
#include "jobs/tomo/partition.hpp"
#include "jobs/tomo/scan_input.hpp"

namespace ff::jobs {

/// What `recon` and `backproject` have in common: a scan goes in, and a volume comes out.
struct VolumeSettings {
  ScanSettings scan;
  GeometrySettings geometry;
  Shape shape;
  ComputeSettings compute;
  OutputSettings output;

  void declare(Options& options, const std::string& usual_center);
};

/// The geometry about the centre given so far. By default the volume covers the detector.
tomo::Geometry volume_geometry(const Context& context, VolumeSettings& settings,
                               const ScanInput& input);

/// An array [z, y, x], or [y, x] for one slice.
io::Source open_volume(const std::string& name);

/// Writes /volume and the geometry that it was made with. Ranks with the same slab each write a
/// part of it.
void write_volume(io::ResultFile& file, const VolumeSettings& settings, const tomo::Scan& scan,
                  const tomo::Geometry& geometry, const Partition& partition,
                  const View<const float>& slab, const std::string& units);

/// Writes /vectors and, for a scan given by angles, /angles and /center.
void write_geometry(io::ResultFile& file, const tomo::Geometry& geometry,
                    const std::vector<double>& degrees, std::optional<double> center);

void write_center(io::ResultFile& file, double column);

}  // namespace ff::jobs
