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

  /// Fills in missing values from the scan. If the filter is asked for, returns its strength pi
  /// wavelength distance (delta / beta) / pixel^2, for unbinned pixels in a parallel beam.
  std::optional<double> complete(const Scan& scan, const Log& log);
};

struct CorrectionSettings {
  Shape rows;
  Shape bin;
  std::optional<double> zingers;
  Shape drift;
  PaganinSettings paganin;
  std::vector<double> beam_hardening;
  std::optional<Rings> rings;
  std::optional<Index> ring_window;

  void declare(Options& options);

  /// Checks the settings against the scan, fills in defaults, and stores them in `correction`,
  /// except for Paganin's filter and ring removal.
  void apply(const Scan& scan, Correction& correction);
};

}  // namespace ff::tomo
