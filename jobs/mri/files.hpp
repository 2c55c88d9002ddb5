// The options that name MRI's files. Each group opens its arrays into the library's settings.
#pragma once

#include "src/mri/coils/coil_share.hpp"
#include "src/mri/sampling.hpp"

namespace ff::jobs {

/// Null for an empty name, as is the next.
Source open_trajectory(const std::string& name);
Source open_maps(const std::string& name);

struct FieldFiles {
  std::string map;
  std::string times;

  void declare(Options& options);
  void open(mri::FieldSettings& settings) const;
};

struct MriScanFiles {
  std::string data;
  std::string trajectory;

  /// A command that reads no samples can do with --traj alone.
  void declare(Options& options, bool needs_samples = true);
  [[nodiscard]] mri::Scan open(const Log& log) const;
};

struct TimeFiles {
  std::string labels;
  std::string basis;

  void declare(Options& options);
  void open(mri::FrameSettings& settings) const;
};

struct NoiseFile {
  std::string name;

  void declare(Options& options);
  void open(const mri::Scan& scan, mri::CoilSettings& settings) const;
};

struct WeightsFile {
  std::string name;

  void declare(Options& options);
  void open(mri::WeightSettings& settings) const;
};

}  // namespace ff::jobs
