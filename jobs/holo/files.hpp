// The options that name the files of `holo make`, and say how they hold the views.
#pragma once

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
  Texts tables;

  std::optional<holo::OpenholoConfig> xml;  ///< once it is open

  void declare(Options& options);

  /// Reads the views' headers. It opens the settings' tables, and takes what they lack from the
  /// XML.
  holo::LightField open(holo::Settings& settings);
};

}  // namespace ff::jobs
