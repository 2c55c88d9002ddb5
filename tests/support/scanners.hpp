// Scanners' files, put together from their descriptions.
#pragma once

#include <map>

#include "tests/support/containers.hpp"

namespace ff::test {

/// The values as int16, uint16, int32 or float, little-endian unless asked otherwise.
template <class T>
std::string bytes_as(const Values& values, bool big_endian = false) {
  std::string bytes;
  for (const float value : values) {
    const auto number = static_cast<T>(value);
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    if (big_endian) std::reverse(bytes.end() - sizeof number, bytes.end());
  }
  return bytes;
}

/// The text with the first `part` replaced. The part must occur.
std::string replaced(std::string text, const std::string& part, const std::string& by);

/// A cone scan over a full turn, with the source 60 mm from the axis and 180 mm from the detector.
/// Its pixels are 0.75 mm square, and its air level is 50000. Its frames are named as `scan`'s.
struct ScannerScan {
  Shape shape{4, 2, 3};  ///< view, row, column

  [[nodiscard]] std::string nikon() const;    ///< turns backwards
  [[nodiscard]] std::string skyscan() const;  ///< counts one more file, at 360 degrees
  [[nodiscard]] std::string waygate() const;

  /// Turns forwards, by negative angles, and has a flat.
  [[nodiscard]] std::map<std::string, std::string> zeiss(const Values& counts) const;

  /// Writes a uint16 TIFF file per view, named <prefix><number>.tif.
  void write_frames(const std::string& prefix, int digits, Index first, const Values& counts) const;
};

/// An OLE2 file with streams named like Storage/Stream. Needs a build with libgsf.
void write_compound_file(const Path& path, const std::map<std::string, std::string>& streams);

struct MrcStyle {
  int mode = 2;
  bool big_endian = false;
  bool stamped = true;
  float angstroms = 1;  ///< a voxel's side along x; along y it is twice that, unless it is 1
  Values fei_tilts{};   ///< for an old FEI header, whose pixel is 2 nm
  Values axes{1, 2, 3};
  Values range{0, 0};
};

/// `values` are the stored bytes.
std::string mrc_bytes(const Shape& shape, const std::string& values, const MrcStyle& style = {});

}  // namespace ff::test
