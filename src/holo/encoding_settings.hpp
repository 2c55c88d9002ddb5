// The options that describe a modulator.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/holo/encoding.hpp"

namespace ff::holo {

struct EncodingSettings {
  std::optional<Encoding> encoding;
  std::optional<Index> iterations;
  Shape bits{8};
  Shape phase_signs{1};
  std::vector<Source> tables;  ///< as for read_tables
  bool needs_levels = false;   ///< the caller will want some encoding

  void declare(Options& options);

  /// Fills in the defaults. If no encoding is named, but a modulator is described or levels are
  /// needed, it chooses `phase`.
  void complete(const Log& log);

  /// Builds the modulator, and reads its look-up tables.
  [[nodiscard]] Modulator modulator(const Log& log, const Optics& optics, bool random_phase) const;

  [[nodiscard]] bool phase_only() const { return encoding && shows_phase_alone(*encoding); }

  /// Whether an iterative method fits the fields to the modulator.
  [[nodiscard]] bool fits() const { return encoding && method_of(*encoding).fit != nullptr; }
};

}  // namespace ff::holo
