// A bounded part of a scan's samples, for the searches that come before its plan.
#pragma once

#include "kernels/core/random.hpp"
#include "src/mri/coils/coil_mixing.hpp"

namespace ff::mri {

struct Stretch {
  Index series;
  Range samples;
};

/// The stretches' samples [coil, sample] one after another, on the host and at any scale. The
/// channels are whitened, and compressed to at most `most` coils. Nothing where they are all 0, or
/// one is not finite. Ranks share the reading. Collective.
std::optional<Array<Complex>> read_excerpt(const Scan& scan, const std::vector<Stretch>& stretches,
                                           CoilMixing whitening, Index most,
                                           const Communicator& ranks);

/// At most `most` of the items, in their order. They are picked at random, since every n-th readout
/// may be one interleaf's.
template <class T>
std::vector<T> some_of(const std::vector<T>& items, Index most) {
  std::vector<T> chosen;
  for (Index i = 0; i < std::ssize(items); ++i) {
    const auto draw = static_cast<Index>(random_words(0, 0, i).a %
                                         static_cast<std::uint32_t>(std::ssize(items) - i));
    if (draw < most - std::ssize(chosen)) chosen.push_back(items[i]);
  }
  return chosen;
}

}  // namespace ff::mri
