// Openholo's file of a complex field.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

struct OhcHeader {
  double pitch_y;  ///< in metres, as are the others
  double pitch_x;
  std::vector<double> wavelengths;

  bool operator==(const OhcHeader&) const = default;
};

/// Writes a field [channel, y, x] whose top row comes first. The file has float64 values, all real
/// parts before all imaginary ones, and the bottom row first.
void write_ohc(const ArraySource& field, const OhcHeader& header, const Path& path);

struct OhcFile {
  OhcHeader header;
  Source field;  ///< [channel, y, x], with the top row first
};

/// Throws InputError where it is damaged, or of a kind that holds no whole complex field.
OhcFile open_ohc(const Path& path);

}  // namespace ff::io
