// The options of the methods that fit phases.
#pragma once

#include "src/core/log.hpp"
#include "src/holo/modulator/encoding_settings.hpp"

namespace ff::holo {

enum class Loss : std::uint8_t { both, views, focus };

struct FitSettings {
  std::optional<Index> iterations;
  std::optional<Loss> loss;

  void declare(Options& options);

  /// Fills in the defaults. Throws InputError for an option that the encoding has no use for.
  void complete(const EncodingSettings& coding, bool focal_stack);
};

}  // namespace ff::holo
