#include "src/holo/encoding.hpp"

#include <optional>

#include "kernels/holo/propagator.hpp"

namespace ff::holo {
namespace {

bool is_side_band(Encoding encoding) {
  return encoding >= Encoding::side_band_left && encoding <= Encoding::side_band_bottom;
}

std::unique_ptr<IterativeMethod> fit_phases(Synthesis& synthesis, const ViewSamples& views,
                                            const Share& share, const View<Complex>& fields,
                                            const Communicator& ranks) {
  return std::make_unique<GerchbergSaxton>(synthesis, views, share, fields, ranks);
}

/// The spatial filter that an encoding applies first, if any. Its edges lie a fraction of a bin
/// from the nearest frequency, so that rounding cannot move a bin across them. The side bands are
/// Openholo's: its fy points up, and Nyquist counts as negative.
std::optional<Transfer> band_of(Encoding encoding, const Shape& field) {
  Transfer transfer;
  const double row_bin = 1 / static_cast<double>(field[0]);
  const double column_bin = 1 / static_cast<double>(field[1]);
  if (encoding == Encoding::burch) {
    transfer.down.window = {0, 0.25 - row_bin / 8};
  } else if (encoding == Encoding::side_band_left || encoding == Encoding::side_band_right) {
    const double middle = encoding == Encoding::side_band_left ? -0.25 : 0.25;
    transfer.across.window = {middle - column_bin / 4, 0.25, true};
  } else if (is_side_band(encoding)) {
    const double middle = encoding == Encoding::side_band_top ? 0.25 : -0.25;
    transfer.down.window = {middle + row_bin / 4, 0.25, true};
  } else {
    return std::nullopt;
  }
  return transfer;
}

}  // namespace

const std::vector<EncodingMethod>& encoding_methods() {
  static const std::vector<EncodingMethod> table{
      {"phase", Encoding::phase, Quantity::phase, {0, 1}, true},
      {"amplitude", Encoding::amplitude, Quantity::amplitude, {0, 1}, true},
      {"real", Encoding::real, Quantity::real, {-1, 1}, true},
      {"imaginary", Encoding::imaginary, Quantity::imaginary, {-1, 1}, true},
      {"interference", Encoding::interference, Quantity::interference, {0, 4}, true},
      {"burch", Encoding::burch, Quantity::off_axis, {-1, 1}, false},
      {"burckhardt", Encoding::burckhardt, Quantity::three_phases, {0, 2 / std::sqrt(3.0F)}, false},
      {"double-phase", Encoding::double_phase, Quantity::double_phase, {0, 1}, false},
      {"ssb-left", Encoding::side_band_left, Quantity::real, {-1, 1}, true},
      {"ssb-right", Encoding::side_band_right, Quantity::real, {-1, 1}, true},
      {"ssb-top", Encoding::side_band_top, Quantity::real, {-1, 1}, true},
      {"ssb-bottom", Encoding::side_band_bottom, Quantity::real, {-1, 1}, true},
      {"gerchberg-saxton",
       Encoding::gerchberg_saxton,
       Quantity::phase,
       {0, 1},
       false,
       fit_phases,
       "Gerchberg-Saxton",
       30}};
  return table;
}

const EncodingMethod& method_of(Encoding encoding) {
  return *std::ranges::find(encoding_methods(), encoding, &EncodingMethod::encoding);
}

bool shows_phase_alone(Encoding encoding) {
  return method_of(encoding).quantity == Quantity::phase;
}

bool sets_phase(Encoding encoding) {
  return shows_phase_alone(encoding) || encoding == Encoding::double_phase;
}

Shape encoded_shape(Encoding encoding, const Shape& field) {
  return {field[0], field[1] * Reading{method_of(encoding).quantity}.sub_pixels()};
}

Encoder::Encoder(const Optics& optics, Encoding encoding, const Modulator& modulator,
                 const Share& share, const View<Complex>& fields, const Communicator& ranks)
    : share_(share), fields_(fields) {
  keep_band(encoding);
  const EncodingMethod& recipe = method_of(encoding);
  const bool stretches = recipe.stretches && optics.mode == Mode::openholo;
  const std::vector<Bounds> moduli = ranges(std::vector<Reading>(optics.channels()), ranks);
  const float peak = joined(moduli).upper;
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    const Drive& drive = modulator.at(channel);
    tables_.push_back(upload(drive.table, fields.device()));
    readings_.push_back({recipe.quantity, stretches || peak == 0 ? 1 : 1 / peak,
                         static_cast<float>(drive.phase_sign),
                         stretches ? moduli[channel].upper : 1});
    quantisers_.push_back(
        {recipe.range, drive.levels(), sets_phase(encoding) && !stretches, tables_.back().data()});
  }
  if (!stretches) return;
  const std::vector<Bounds> found = ranges(readings_, ranks);
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    quantisers_[channel].range = is_side_band(encoding) ? found[channel] : joined(found);
  }
}

void Encoder::keep_band(Encoding encoding) const {
  const Shape plane{fields_.extent(1), fields_.extent(2)};
  const std::optional<Transfer> band = band_of(encoding, plane);
  if (!band || share_.size() == 0) return;
  const std::unique_ptr<Propagator> filter = plan_propagator(plane, plane, fields_.device());
  for (Index own = 0; own < share_.size(); ++own) {
    filter->take(plane_of(fields_, own));
    filter->give(*band, plane_of(fields_, own));
  }
}

std::vector<Bounds> Encoder::ranges(const std::vector<Reading>& readings,
                                    const Communicator& ranks) const {
  std::vector<std::vector<Bounds>> of_planes(readings.size());
  for (Index own = 0; own < share_.size(); ++own) {
    const Index channel = share_.channel(own);
    of_planes[channel].push_back(range_of(readings[channel], plane_of(fields_, own)));
  }
  std::vector<Bounds> found;
  for (const std::vector<Bounds>& planes : of_planes) {
    const Bounds own = joined(planes);
    found.push_back(
        {static_cast<float>(ranks.min(own.lower)), -static_cast<float>(ranks.min(-own.upper))});
  }
  return found;
}

Index Encoder::bytes(Encoding encoding, const Shape& field) {
  return std::max(band_of(encoding, field) ? Propagator::bytes(field, field) : 0,
                  element_count(encoded_shape(encoding, field)) * Index{sizeof(std::uint16_t)});
}

}  // namespace ff::holo
