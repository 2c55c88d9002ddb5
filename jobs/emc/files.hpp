// The options that name the files of `emc recon`. Like the settings, each is named after its key in
// Dragonfly's config.ini.
#pragma once

#include "src/emc/input.hpp"

namespace ff::jobs {

struct EmcFiles {
  void declare(Options& options);

  /// Reads the config into the `options` that are still unset, which are these and the settings',
  /// and then the lists of files.
  void complete(const Options& options, emc::Settings& settings);

  /// Opens the data, and the arrays that the settings hold.
  emc::Data open(const Log& console, emc::Settings& settings);

  std::string data;
  Texts photons;
  std::string photons_list;
  Texts detector;
  std::string detector_list;
  Texts background;
  std::string background_list;
  std::string bgscale;
  std::string blacklist;
  std::string probs;
  std::string quat;
  std::string start_model;
  std::string scale;

  std::optional<bool> iteration_files;
  std::string output_folder;
  std::string log;
  std::optional<bool> save_prob;
};

}  // namespace ff::jobs
