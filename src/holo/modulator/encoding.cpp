#include "src/holo/modulator/encoding.hpp"

namespace ff::holo {

const std::vector<EncodingMethod>& encoding_methods() {
  static const std::vector<EncodingMethod> table{
      {"phase", Encoding::phase, Quantity::phase, {0, 1}, true},
      {"optimized", Encoding::optimized, Quantity::phase, {0, 1}, false, "optimising", 60},
      {"gerchberg-saxton",
       Encoding::gerchberg_saxton,
       Quantity::phase,
       {0, 1},
       false,
       "Gerchberg-Saxton",
       30},
      {"double-phase", Encoding::double_phase, Quantity::double_phase, {0, 1}, false},
      {"amplitude", Encoding::amplitude, Quantity::amplitude, {0, 1}, true},
      {"real", Encoding::real, Quantity::real, {-1, 1}, true},
      {"imaginary", Encoding::imaginary, Quantity::imaginary, {-1, 1}, true},
      {"interference", Encoding::interference, Quantity::interference, {0, 4}, true},
      {"burch", Encoding::burch, Quantity::off_axis, {-1, 1}, false},
      {"binary", Encoding::binary, Quantity::binary, {-1, 1}, false},
      {"error-diffusion", Encoding::error_diffusion, Quantity::off_axis, {-1, 1}, false},
      {"burckhardt", Encoding::burckhardt, Quantity::three_phases, {0, 2 / std::sqrt(3.0F)}, false},
      {"ssb-left", Encoding::side_band_left, Quantity::off_axis, {-1, 1}, true},
      {"ssb-right", Encoding::side_band_right, Quantity::off_axis, {-1, 1}, true},
      {"ssb-top", Encoding::side_band_top, Quantity::off_axis, {-1, 1}, true},
      {"ssb-bottom", Encoding::side_band_bottom, Quantity::off_axis, {-1, 1}, true}};
  return table;
}

const EncodingMethod& method_of(Encoding encoding) {
  return *std::ranges::find(encoding_methods(), encoding, &EncodingMethod::encoding);
}

Choices<Encoding> encoding_names() {
  Choices<Encoding> choices;
  for (const EncodingMethod& method : encoding_methods())
    choices.emplace_back(method.name, method.encoding);
  return choices;
}

bool shows_phase_alone(Encoding encoding) {
  return method_of(encoding).quantity == Quantity::phase;
}

bool sets_phase(Encoding encoding) {
  return shows_phase_alone(encoding) || encoding == Encoding::double_phase;
}

bool is_side_band(Encoding encoding) {
  return encoding >= Encoding::side_band_left && encoding <= Encoding::side_band_bottom;
}

bool has_carrier(Encoding encoding) {
  return method_of(encoding).quantity == Quantity::off_axis || encoding == Encoding::binary;
}

Code::Code(Encoding chosen, std::optional<double> given_carrier,
           std::optional<double> given_aperture)
    : encoding(chosen),
      carrier(given_carrier.value_or(has_carrier(chosen) && !is_side_band(chosen) ? 0.25 : 0)),
      aperture(given_aperture.value_or(chosen == Encoding::double_phase ? 0.5 : 1)) {}

Reading Code::reading() const {
  return {.quantity = method_of(encoding).quantity,
          .carrier = encoding == Encoding::side_band_bottom ? -carrier : carrier};
}

// It is the band that, on its carrier, stays clear of its mirror image. Its edges lie a fraction of
// a bin from the nearest frequency, so that rounding cannot move a bin across them. The side bands
// are Openholo's: its fy points up, and Nyquist counts as negative.
std::optional<Transfer> Code::band(const Shape& field) const {
  if (!has_carrier(encoding)) return std::nullopt;
  Transfer transfer;
  const double row_bin = 1 / static_cast<double>(field[0]);
  const double column_bin = 1 / static_cast<double>(field[1]);
  if (!is_side_band(encoding)) {
    transfer.down.window = {0, std::min(carrier, 0.5 - carrier) - row_bin / 8};
  } else if (encoding == Encoding::side_band_left || encoding == Encoding::side_band_right) {
    const double middle = encoding == Encoding::side_band_left ? -0.25 : 0.25;
    transfer.across.window = {middle - column_bin / 4, 0.25, true};
  } else {
    const double radius = 0.25 - carrier / 2;
    transfer.down.window = {(encoding == Encoding::side_band_top ? radius : -radius) + row_bin / 4,
                            radius, true};
  }
  return transfer;
}

Shape Code::shape(const Shape& field) const {
  return {field[0], field[1] * reading().sub_pixels()};
}

}  // namespace ff::holo
