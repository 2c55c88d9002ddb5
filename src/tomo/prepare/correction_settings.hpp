// The options for a beamline's corrections, which are all off unless they are asked for.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/tomo/prepare/projection_reader.hpp"

namespace ff::tomo {

enum class Rings : std::uint8_t { none, sort };

struct PaganinSettings {
  std::optional<double> delta_over_beta;
  std::optional<double> energy;
  std::string distance;
  std::string pixel;

  void declare(Options& options);

  /// Takes what is not given from the scan. Returns the strength for the file's pixels in a
  /// parallel beam, if the filter is asked for.
  std::optional<double> complete(const Scan& scan, const Log& log);
};

struct CorrectionSettings {
  Shape rows;
  Shape bin;
  std::optional<double> zingers;
  Shape drift;
  PaganinSettings paganin;
  std::optional<Rings> rings;
  std::optional<Index> ring_window;

  void declare(Options& options);

  /// Only those that bear on the centre search.
  void declare_for_frames(Options& options);

  /// Checks them against the scan, fills in defaults, and adds all but Paganin's filter and the
  /// rings.
  void apply(const Scan& scan, Correction& correction);
};

}  // namespace ff::tomo
