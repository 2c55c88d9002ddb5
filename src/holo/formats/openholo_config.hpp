// Openholo's XML for its light-field method.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::holo {

/// Lengths are in metres, and pairs are y, x.
struct OpenholoConfig {
  Shape grid;
  Shape view;
  Shape modulator;
  double distance = 0;
  std::vector<double> pitch;
  std::vector<double> wavelengths;
  bool random_phase = false;

  // For exported pictures alone.
  bool merge = false;
  bool mirror_rows = false;
  bool mirror_columns = false;
};

/// Throws InputError, which names the key, where one is missing or out of range.
OpenholoConfig read_openholo_config(const Path& path);

}  // namespace ff::holo
