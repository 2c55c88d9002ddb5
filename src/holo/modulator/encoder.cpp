#include "src/holo/modulator/encoder.hpp"

namespace ff::holo {

Encoder::Encoder(const Optics& optics, const Code& code, const Modulator& modulator,
                 const Share& share, PlaneSource fields, Device device, const Communicator& ranks)
    : share_(share),
      fields_(std::move(fields)),
      device_(device),
      diffuses_(code.encoding == Encoding::error_diffusion),
      band_(code.band(optics.plane())) {
  if (band_ && share.size() > 0) {
    filter_ = plan_propagator(optics.plane(), optics.plane(), device);
    filtered_ = Array<Complex>(optics.plane(), device);
  }
  const EncodingMethod& recipe = method_of(code.encoding);
  const bool measured = !modulator.at(0).turns.empty();
  const bool stretches = recipe.stretches && optics.mode == Mode::openholo && !measured;
  // Phases need no scale, which takes a pass over all planes.
  const std::vector<Bounds> moduli = recipe.quantity == Quantity::phase
                                         ? std::vector(optics.channels(), Bounds{1, 1})
                                         : ranges(std::vector<Reading>(optics.channels()), ranks);
  const float peak = joined(moduli).upper;
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    const Drive& drive = modulator.at(channel);
    tables_.push_back(upload(drive.table, device));
    turns_.push_back(upload(drive.turns, device));
    Reading& reading = readings_.emplace_back(code.reading());
    reading.gain = stretches || peak == 0 ? 1 : 1 / peak;
    reading.sign = static_cast<float>(measured ? 1 : drive.phase_sign);
    reading.reference = stretches ? moduli[channel].upper : 1;
    quantisers_.push_back({recipe.range, drive.levels(), sets_phase(code.encoding) && !stretches,
                           tables_.back().data(), turns_.back().data()});
  }
  if (!stretches) return;
  const std::vector<Bounds> found = ranges(readings_, ranks);
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    quantisers_[channel].range = is_side_band(code.encoding) ? found[channel] : joined(found);
  }
}

View<const Complex> Encoder::in_band(Index own) {
  if (!band_) return fields_(own);
  filter_->take(fields_(own));
  filter_->give(*band_, filtered_);
  return filtered_;
}

std::vector<Bounds> Encoder::ranges(const std::vector<Reading>& readings,
                                    const Communicator& ranks) {
  std::vector<std::vector<Bounds>> of_planes(readings.size());
  for (Index own = 0; own < share_.size(); ++own) {
    const Index channel = share_.channel(own);
    of_planes[channel].push_back(range_of(readings[channel], in_band(own)));
  }
  std::vector<Bounds> found;
  for (const std::vector<Bounds>& planes : of_planes) {
    const Bounds own = joined(planes);
    found.push_back(
        {static_cast<float>(ranks.min(own.lower)), -static_cast<float>(ranks.min(-own.upper))});
  }
  return found;
}

Index Encoder::bytes(const Code& code, const Shape& field) {
  return code.band(field)
             ? Propagator::bytes(field, field) + element_count(field) * Index{sizeof(Complex)}
             : 0;
}

}  // namespace ff::holo
