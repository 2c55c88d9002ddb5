// The options that say what a hologram is, where its files do not.
#pragma once

#include "jobs/holo/modulator_files.hpp"
#include "src/holo/optics_settings.hpp"
#include "src/holo/view.hpp"

namespace ff::jobs {

struct ForeignHologram {
  holo::LightSettings light;
  Shape grid;
  std::vector<double> powers;
  holo::EncodingSettings coding;
  ModulatorFiles modulator;

  void declare(Options& options);

  /// Opens pictures or .ohc files, and fills in the defaults.
  holo::Hologram open(const std::string& name, const std::vector<Path>& files);

  /// For a result, which says all that itself. Throws InputError if any option but --aperture is
  /// given.
  void refuse_all(const std::string& name) const;

 private:
  void refuse_modulator(const std::string& name) const;
  holo::Decoding decoding_for(const holo::Hologram& hologram);
};

}  // namespace ff::jobs
