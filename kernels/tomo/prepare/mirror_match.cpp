#include "kernels/tomo/prepare/mirror_match.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {

void add_bands(float weight, const View<const float>& frame, const View<float>& profiles) {
  ensure(profiles.extent(0) <= frame.extent(0) && profiles.extent(1) == frame.extent(1),
         "every band needs a row");
  for_each(profiles.device(), profiles.size(),
           loops::AddBand{weight, frame.data(), frame.extent(0), frame.extent(1),
                          profiles.extent(0), profiles.data()});
}

Array<float> without_spikes(const View<const float>& profiles) {
  ensure(profiles.extent(1) >= 5, "a median needs five columns");
  Array<float> result(profiles.shape(), profiles.device());
  for_each(result.device(), result.size(),
           loops::MedianOfFive{profiles.data(), profiles.extent(1), result.data()});
  return result;
}

std::vector<MirrorMoments> mirror_moments(const View<const float>& a, const View<const float>& b) {
  ensure(a.shape() == b.shape(), "profiles come in pairs");
  const Array<MirrorMoments> moments({2 * a.extent(1) - 1}, a.device());
  for_each(a.device(), moments.size(),
           loops::MirrorTrial{a.data(), b.data(), a.extent(0), a.extent(1), moments.data()});
  return download(moments);
}

}  // namespace ff::tomo
