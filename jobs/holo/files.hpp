// The options that name the files of `holo make`, and say how they hold the views.
#pragma once

#include "jobs/holo/modulator_files.hpp"
#include "src/holo/formats/light_field_file.hpp"
#include "src/holo/formats/openholo_config.hpp"
#include "src/holo/reconstruct.hpp"

namespace ff::jobs {

struct HoloFiles {
  std::string data;
  std::string config;
  std::string pattern;
  std::optional<holo::Layout> layout;
  Shape grid;
  ModulatorFiles modulator;

  std::optional<holo::OpenholoConfig> xml;  ///< once it is open

  void declare(Options& options);

  /// Reads the views' headers. It opens the settings' tables, and takes what they lack from the
  /// XML.
  holo::LightField open(holo::Settings& settings);

 private:
  holo::LightField open_stack(holo::OpticsSettings& optics) const;
  void apply_config(const holo::OpenholoConfig& stated, const holo::LightField& stored,
                    holo::OpticsSettings& optics) const;
};

}  // namespace ff::jobs
