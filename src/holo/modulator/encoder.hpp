// From fields to a modulator's levels.
#pragma once

#include "kernels/holo/propagator.hpp"
#include "src/holo/modulator/encoding.hpp"
#include "src/holo/modulator/modulator.hpp"
#include "src/holo/optics.hpp"
#include "src/holo/share.hpp"

namespace ff::holo {

class Encoder {
 public:
  /// Finds the scales that all ranks share. Collective.
  Encoder(const Optics& optics, const Code& code, const Modulator& modulator, const Share& share,
          PlaneSource fields, Device device, const Communicator& ranks);

  /// Writes the levels of this rank's plane number `own`.
  template <class Level>
  void encode(Index own, const View<Level>& levels) {
    const Index channel = share_.channel(own);
    const View<const Complex> field = in_band(own);
    if (diffuses_) diffuse_errors(readings_[channel], filtered_);
    quantise(diffuses_ ? Reading{Quantity::real} : readings_[channel], quantisers_[channel], field,
             levels);
  }

  [[nodiscard]] Device device() const { return device_; }

  /// Its device memory, beside the fields and the levels.
  [[nodiscard]] static Index bytes(const Code& code, const Shape& field);

 private:
  /// The plane, filtered where the encoding keeps only a band. That lasts until the next call.
  View<const Complex> in_band(Index own);

  /// The least and largest value of each channel's reading, over all frames and ranks.
  std::vector<Bounds> ranges(const std::vector<Reading>& readings, const Communicator& ranks);

  Share share_;
  PlaneSource fields_;
  Device device_;
  bool diffuses_;
  std::optional<Transfer> band_;
  std::unique_ptr<Propagator> filter_;
  Array<Complex> filtered_;
  std::vector<Reading> readings_;  ///< for each channel, as are the others
  std::vector<Quantiser> quantisers_;
  std::vector<Array<std::uint16_t>> tables_;
  std::vector<Array<float>> turns_;
};

}  // namespace ff::holo
