// The options that name a modulator's tables.
#pragma once

#include "src/holo/modulator/encoding_settings.hpp"

namespace ff::jobs {

struct ModulatorFiles {
  Texts tables;
  Texts responses;

  void declare(Options& options);
  void open(holo::EncodingSettings& settings) const;
};

}  // namespace ff::jobs
