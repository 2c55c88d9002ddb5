// The options that describe a modulator and its encoding.
#pragma once

#include "src/core/log.hpp"
#include "src/holo/modulator/encoding.hpp"
#include "src/holo/modulator/tables.hpp"

namespace ff::holo {

struct EncodingSettings {
  std::optional<Encoding> encoding;
  std::optional<double> carrier;
  std::optional<double> aperture;
  Shape bits{8};
  Shape phase_signs{1};
  Texts phase_ranges;  ///< with their units, such as "2.9pi"
  std::optional<PhaseUnit> response_unit;
  std::vector<Source> tables;     ///< as for read_tables
  std::vector<Source> responses;  ///< as for read_responses

  /// `encoding_help` is the help of --encoding.
  void declare(Options& options, const std::string& encoding_help);

  /// Whether anything is said of the modulator.
  [[nodiscard]] bool describes_modulator() const;

  /// Throws InputError where the options do not suit the encoding, or each other.
  void check() const;

  /// Builds the modulator, and reads its tables.
  [[nodiscard]] Modulator modulator(const std::vector<double>& wavelengths) const;

  [[nodiscard]] std::optional<Code> code() const;

  [[nodiscard]] bool phase_only() const { return encoding && shows_phase_alone(*encoding); }

  /// Whether an iterative method fits the fields to the modulator.
  [[nodiscard]] bool fits() const { return encoding && method_of(*encoding).iterations > 0; }
};

}  // namespace ff::holo
