// Rearranging a scan's readouts in time: into frames, or into series that a basis spans.
#pragma once

#include "src/mri/scan/basis.hpp"
#include "src/mri/scan/image_geometry.hpp"
#include "src/mri/scan/time_axis.hpp"

namespace ff::mri {

struct FrameSettings {
  std::optional<Index> readouts;  ///< in a frame
  Source labels;                  ///< each readout's frame, or -1
  Source basis;
  std::optional<TimeAxis> time_axis;

  void declare(Options& options);

  [[nodiscard]] bool cuts() const { return readouts || labels; }

  /// Fills in the time axis, for a scan that is already cut into any frames.
  TimeAxis complete_axis(const Scan& scan);
};

/// Makes frames along `repetition`, if the settings ask for that. Throws InputError, as does the
/// next, where they do not fit the scan.
void cut_into_frames(const Log& log, const ImageGeometry& geometry, const FrameSettings& settings,
                     Scan& scan);

/// Makes each movie one series, whose readouts have their times in the settings' basis.
Basis join_for_basis(const Log& log, const ImageGeometry& geometry, FrameSettings& settings,
                     Scan& scan);

}  // namespace ff::mri
