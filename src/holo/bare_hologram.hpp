// The options that say what a hologram is, where there is only its field or its levels.
#pragma once

#include "src/holo/modulator/encoding_settings.hpp"
#include "src/holo/optics_settings.hpp"
#include "src/holo/view.hpp"

namespace ff::holo {

struct BareHologram {
  LightSettings light;
  Shape grid;
  std::vector<double> powers;
  EncodingSettings coding;

  void declare(Options& options);

  /// Both fill in the defaults. The arrays are [frame, channel, y, x], and `open` is told the
  /// number of channels if that is stated.
  Hologram of_field(const Source& field);
  Hologram of_levels(const std::function<Source(std::optional<Index>)>& open);

  /// For a result, which says all that itself. Throws InputError if any option but --aperture is
  /// given.
  void refuse_all(const std::string& name) const;

 private:
  Hologram placed(Hologram hologram);
  void refuse_modulator(const std::string& name) const;
  Decoding decoding_for(const Hologram& hologram);
};

}  // namespace ff::holo
