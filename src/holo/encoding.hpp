// Encodings of a complex field for modulators that set only a phase or only an amplitude.
#pragma once

#include "kernels/holo/coding.hpp"
#include "src/holo/gerchberg_saxton.hpp"
#include "src/holo/modulator.hpp"
#include "src/holo/optics.hpp"
#include "src/holo/share.hpp"

namespace ff::holo {

enum class Encoding : std::uint8_t {
  phase,
  amplitude,
  real,
  imaginary,
  interference,
  burch,
  burckhardt,
  double_phase,
  side_band_left,
  side_band_right,
  side_band_top,
  side_band_bottom,
  gerchberg_saxton,  ///< phase only, after the field has been optimised for that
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

  /// Makes the iterative method that first fits this rank's fields to the modulator. Null if the
  /// encoding needs none.
  std::unique_ptr<IterativeMethod> (*fit)(Synthesis&, const ViewSamples&, const Share&,
                                          const View<Complex>& fields,
                                          const Communicator&) = nullptr;
  std::string fit_name{};
  Index iterations = 0;  ///< of that method, by default
};

const std::vector<EncodingMethod>& encoding_methods();
const EncodingMethod& method_of(Encoding encoding);

/// Whether the modulator sets a phase; and whether that is the field's own phase, unlike in double
/// phase.
bool sets_phase(Encoding encoding);
bool shows_phase_alone(Encoding encoding);

/// The shape [y, x] of a field's levels. Burckhardt's encoding has three sub-pixels along x.
Shape encoded_shape(Encoding encoding, const Shape& field);

class Encoder {
 public:
  /// Filters this rank's fields [plane, y, x] in place where the encoding keeps only a band, and
  /// finds the scales that all ranks share. Collective.
  Encoder(const Optics& optics, Encoding encoding, const Modulator& modulator, const Share& share,
          const View<Complex>& fields, const Communicator& ranks);

  /// Writes the levels of this rank's plane number `own`.
  template <class Level>
  void encode(Index own, const View<Level>& levels) const {
    const Index channel = share_.channel(own);
    quantise(readings_[channel], quantisers_[channel], plane_of(fields_, own), levels);
  }

  /// The device memory that encoding needs, beside the fields.
  [[nodiscard]] static Index bytes(Encoding encoding, const Shape& field);

 private:
  void keep_band(Encoding encoding) const;

  /// The least and largest value of each channel's reading, over all frames and ranks.
  [[nodiscard]] std::vector<Bounds> ranges(const std::vector<Reading>& readings,
                                           const Communicator& ranks) const;

  Share share_;
  View<Complex> fields_;
  std::vector<Reading> readings_;  ///< for each channel, as are the others
  std::vector<Quantiser> quantisers_;
  std::vector<Array<std::uint16_t>> tables_;
};

}  // namespace ff::holo
