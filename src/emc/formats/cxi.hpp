// Frames in detector units, with what a CXI file says of them.
#pragma once

#include <array>
#include <optional>

#include "src/core/arrays/array_source.hpp"
#include "src/emc/data/detector.hpp"

namespace ff::emc {

/// Lengths are in metres.
struct RawFrames {
  Source frames;             ///< [frame, y, x] of intensities, with any FFT shift undone
  Source mask;               ///< [1 or frame, y, x] as the file lays its frames out, or none
  bool fft_shifted = false;  ///< the file has the beam in the corners
  std::string corrections;   ///< the corrections that were applied, in words, each after "; "
  std::optional<double> distance;
  std::optional<double> pixel_width;
  std::optional<double> pixel_height;
  std::optional<double> wavelength;
  /// The position of the first pixel's outer corner relative to the beam: down a column, and along
  /// a row.
  std::optional<std::array<double, 2>> corner;
  std::optional<std::array<double, 2>> beam;  ///< its row and column, where Condor gives them
  bool x_along_rows = true;
};

bool holds_cxi(const Path& path);

/// A CXI file, one of its datasets, or any array [y, x] or [frame, y, x].
RawFrames open_raw_frames(const std::string& name);

/// What a mask's values mark.
enum class MaskMeaning : std::uint8_t { cxi_bits, bad, good, dragonfly };

/// Replaces the file's mask by any array, or by Dragonfly's bare bytes. Returns what its values
/// mean, unless that is given.
MaskMeaning use_mask(const std::string& name, std::optional<MaskMeaning> meaning, RawFrames& raw);

/// For each pixel of the frames, the worst that the mask says of it in any of them.
std::vector<Mask> read_defects(const RawFrames& raw, MaskMeaning meaning);

}  // namespace ff::emc
