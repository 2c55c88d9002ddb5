#include "src/holo/modulator/decoder.hpp"

#include "kernels/holo/pixels.hpp"

namespace ff::holo {

Decoding decoding_of(const Code& code, const Modulator& modulator, Index values) {
  Decoding decoding{code, {}};
  for (const Drive& drive : modulator)
    decoding.shown.push_back(drive.shown(sets_phase(code.encoding), values));
  return decoding;
}

Decoder::Decoder(Decoding decoding, const Shape& plane, Device device)
    : decoding_(std::move(decoding)), band_(decoding_.code.band(plane)) {
  for (const std::vector<float>& table : decoding_.shown) shown_.push_back(upload(table, device));
  if (decoding_.code.encoding == Encoding::double_phase && !decoding_.powers.empty())
    passed_ = Array<Complex>(plane, device);
  if (band_ || passed_.given()) filter_ = plan_propagator(plane, plane, device);
}

bool Decoder::decode(const View<const float>& levels, Index channel, const View<Complex>& field) {
  light_levels(decoding_.code.reading(), shown_.at(channel), levels, field);
  if (filter_) {
    filter_->take(field);
    filter_->give(band_.value_or(Transfer{.aperture = decoding_.code.aperture}),
                  passed_.given() ? passed_ : field);
  }
  const double power = mean_power(passed_.given() ? passed_ : field);
  if (!decoding_.powers.empty() && power > 0) {
    axpby(static_cast<float>(std::sqrt(decoding_.powers.at(channel) / power)), as_floats(field), 0,
          as_floats(field));
  }
  return std::isfinite(power);
}

Index Decoder::bytes(const Code& code, const Shape& plane) {
  const bool doubled = code.encoding == Encoding::double_phase;
  return element_count(code.shape(plane)) * Index{sizeof(float)} +
         (doubled ? element_count(plane) * Index{sizeof(Complex)} : 0) +
         (doubled || code.band(plane) ? Propagator::bytes(plane, plane) : 0);
}

}  // namespace ff::holo
