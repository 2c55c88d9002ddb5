// The options that name tomography's files. Each group opens its arrays into the library's
// settings.
#pragma once

#include "src/tomo/formats/scan_file.hpp"
#include "src/tomo/methods.hpp"
#include "src/tomo/volume_settings.hpp"

namespace ff::jobs {

struct AngleFile {
  std::string name;

  void declare(Options& options);
  void open(tomo::AngleSettings& settings) const;
};

struct GeometryFiles {
  std::string vectors;
  std::string shifts;

  void declare(Options& options);
  void open(tomo::GeometrySettings& settings) const;
};

struct DeformFiles {
  std::string field;
  std::string field_end;
  std::string inverse;
  std::string inverse_end;
  std::string times;

  void declare(Options& options);
  [[nodiscard]] tomo::DeformSettings open() const;
};

struct ScanFiles {
  std::string data;
  std::string flats;
  std::string darks;
  AngleFile angles;

  void declare(Options& options);
  tomo::Scan open(tomo::ScanSettings& settings, bool needs_angles, bool needs_shifts) const;
};

/// The files of the commands that take a scan.
struct VolumeFiles {
  ScanFiles scan;
  GeometryFiles geometry;
  DeformFiles deform;

  void declare(Options& options);
  tomo::Scan open(tomo::VolumeSettings& settings) const;
};

struct MethodFiles {
  std::string start;
  std::string volume_mask;
  std::string projection_mask;

  void declare(Options& options);
  void open(tomo::MethodSettings& settings) const;
};

/// Declares --add-to, for `project` and `backproject`.
void declare_earlier(Options& options, std::string& name);

}  // namespace ff::jobs
