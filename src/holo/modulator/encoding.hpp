// Encodings of a complex field for modulators that set only a phase or only an amplitude.
#pragma once

#include <optional>

#include "kernels/holo/coding.hpp"
#include "kernels/holo/transfer.hpp"
#include "src/core/options.hpp"

namespace ff::holo {

enum class Encoding : std::uint8_t {
  phase,
  amplitude,
  real,
  imaginary,
  interference,
  burch,
  binary,
  error_diffusion,
  burckhardt,
  double_phase,
  side_band_left,
  side_band_right,
  side_band_top,
  side_band_bottom,
  gerchberg_saxton,  ///< phase only, after the field has been fitted to that, as is the next
  optimized,
};

/// An entry of the table of methods.
struct EncodingMethod {
  std::string name;
  Encoding encoding;
  Quantity quantity;  ///< what the modulator's levels stand for
  Bounds range;       ///< of that quantity, where the field's largest modulus is 1
  /// Whether Openholo's mode ignores `range`, and spreads the levels from the quantity's least
  /// value to its largest.
  bool stretches;

  std::string fit_name{};  ///< of the iterative method that first fits the fields, if any
  Index iterations = 0;    ///< of that method, by default
};

const std::vector<EncodingMethod>& encoding_methods();
const EncodingMethod& method_of(Encoding encoding);
Choices<Encoding> encoding_names();

/// Whether the modulator sets a phase; and whether that is the field's own phase, unlike in double
/// phase.
bool sets_phase(Encoding encoding);
bool shows_phase_alone(Encoding encoding);

bool is_side_band(Encoding encoding);

/// Whether it is real, and holds one band of the field beside that band's mirror image.
bool has_carrier(Encoding encoding);

/// An encoding, with the optics that go with it.
struct Code {
  Encoding encoding;
  double carrier;   ///< in cycles per row, away from the axis
  double aperture;  ///< as in Transfer

  /// What is not given is the usual one for the encoding.
  explicit Code(Encoding chosen, std::optional<double> given_carrier = {},
                std::optional<double> given_aperture = {});

  [[nodiscard]] Reading reading() const;

  /// The spatial filter that comes before the encoding and after the modulator, if any.
  [[nodiscard]] std::optional<Transfer> band(const Shape& field) const;

  /// The shape [y, x] of a field's levels. Burckhardt's encoding has three sub-pixels along x.
  [[nodiscard]] Shape shape(const Shape& field) const;
};

}  // namespace ff::holo
