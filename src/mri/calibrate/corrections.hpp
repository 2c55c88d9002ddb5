// The automatic decisions of `recon` and `maps` that come before their plan: the gradient delays,
// and then the field of view.
#pragma once

#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/scan/scan_input.hpp"

namespace ff::mri {

/// Declares the settings that only those commands have.
void declare_corrections(Options& options, ScanSettings& settings);

/// Intent::reconstruction, unless the run resumes a checkpoint of release 0.1.0.
Intent intent_of(const Run& run);

class Corrections {
 public:
  /// All must outlive this. Its calls change the input, store their findings in the settings, and
  /// are collective.
  Corrections(const Run& run, ScanInput& input, ScanSettings& settings, const CoilMixing& whitening)
      : run_(run),
        input_(input),
        settings_(settings),
        whitening_(whitening),
        decides_(intent_of(run) != Intent::format_1) {}

  void correct_delays();

  /// `fits` tells whether the ranks can hold the input's geometry as it then is.
  void widen_field(bool searches, const std::function<bool()>& fits);

 private:
  [[nodiscard]] std::vector<double> found_delays(bool applies) const;
  [[nodiscard]] double found_pad(const std::function<bool()>& fits);

  const Run& run_;
  ScanInput& input_;
  ScanSettings& settings_;
  const CoilMixing& whitening_;
  bool decides_;
};

}  // namespace ff::mri
