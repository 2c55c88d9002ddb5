#include "src/io/image/grey_scale.hpp"

#include <cmath>

#include "src/core/quantile.hpp"

namespace ff::io {

std::uint8_t GreyScale::level(float value) const {
  const double share = (value - black) / (white - black);
  const double grey = std::lerp(darkest, 255, share > 0 ? std::min(share, 1.0) : 0);
  return value > -INFINITY ? static_cast<std::uint8_t>(std::lround(grey)) : 0;
}

GreyScale grey_scale_of(std::vector<float> values, Contrast contrast) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  const GreyScale scale{quantile(values, contrast.dark_percentile / 100),
                        quantile(values, contrast.bright_percentile / 100), contrast.darkest};
  if (scale.black != scale.white) return scale;
  return {quantile(values, 0), quantile(values, 1),
          contrast.darkest};  // a small object on an even ground
}

void take_logarithms(std::vector<float>& values) {
  for (float& value : values) value = value > 0 ? std::log10(value) : -INFINITY;
}

}  // namespace ff::io
