// From a modulator's levels to the light that leaves it.
#pragma once

#include "kernels/holo/propagator.hpp"
#include "src/holo/modulator/encoding.hpp"
#include "src/holo/modulator/modulator.hpp"

namespace ff::holo {

/// All that says what levels show.
struct Decoding {
  Code code;
  std::vector<std::vector<float>> shown;  ///< for each channel, as Drive::shown gives it

  /// The mean intensity of each channel's light. Without them, the lasers have the intensity 1.
  std::vector<double> powers{};
};

Decoding decoding_of(const Code& code, const Modulator& modulator, Index values);

class Decoder {
 public:
  Decoder(Decoding decoding, const Shape& plane, Device device);

  /// Returns whether every level was one that the modulator has. The field is before the aperture.
  [[nodiscard]] bool decode(const View<const float>& levels, Index channel,
                            const View<Complex>& field);

  /// With the levels of one plane.
  [[nodiscard]] static Index bytes(const Code& code, const Shape& plane);

 private:
  Decoding decoding_;
  std::vector<Array<float>> shown_;
  std::optional<Transfer> band_;
  std::unique_ptr<Propagator> filter_;
  Array<Complex> passed_;  ///< what double phase lets through its aperture
};

}  // namespace ff::holo
