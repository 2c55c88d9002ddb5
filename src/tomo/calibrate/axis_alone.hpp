// Finding a scan's axis without reconstructing it.
#pragma once

#include "src/tomo/volume_settings.hpp"

namespace ff::tomo {

struct AxisSettings : VolumeSettings {
  void declare(Options& options);
};

/// Checks the scan, the settings and the memory. Collective, as is the next.
std::shared_ptr<const ScanInput> open_for_axis(const Run& run, const Scan& scan,
                                               AxisSettings& settings);

/// Returns the settings' geometry with its centre. Throws InputError where the views show none.
GeometrySettings find_axis(const Run& run, const ScanInput& input, AxisSettings& settings);

}  // namespace ff::tomo
