#include "src/tomo/fbp.hpp"

#include <cmath>

#include "kernels/tomo/row_filter.hpp"
#include "src/tomo/about_z.hpp"
#include "src/tomo/angles.hpp"

namespace ff::tomo {
namespace {

using std::numbers::pi;

/// f is in cycles per pixel.
double window(Filter filter, double f) {
  switch (filter) {
    case Filter::shepp_logan:
      return f == 0 ? 1 : std::sin(pi * f) / (pi * f);
    case Filter::cosine:
      return std::cos(pi * f);
    case Filter::hamming:
      return 0.54 + 0.46 * std::cos(2 * pi * f);
    case Filter::hann:
      return 0.5 + 0.5 * std::cos(2 * pi * f);
    case Filter::ram_lak:
      break;
  }
  return 1;
}

}  // namespace

// The ramp is the spectrum of h[0] = 1/4, h[k] = -1/(pi k)^2 for odd k. Sampling |f| instead would
// lose the mean and shift all grey values. The sums cancel to 1e-4 near f = 0, hence float64.
std::vector<float> filter_response(Filter filter, Index length) {
  std::vector<double> cosines(length);
  std::vector<double> taps(length / 2 + 1);
  for (Index k = 0; k < length; ++k) {
    cosines[k] = std::cos(2 * pi * static_cast<double>(k) / static_cast<double>(length));
  }
  for (Index k = 1; k <= length / 2; k += 2) {
    taps[k] = (k == length / 2 ? -1 : -2) / std::pow(pi * static_cast<double>(k), 2);  // k and -k
  }
  std::vector<float> response(length / 2 + 1);
  for (Index f = 0; f <= length / 2; ++f) {
    double ramp = 0.25;
    for (Index k = 1; k <= length / 2; k += 2) ramp += taps[k] * cosines[(f * k) & (length - 1)];
    response[f] = static_cast<float>(
        ramp * window(filter, static_cast<double>(f) / static_cast<double>(length)));
  }
  return response;
}

void filter_projections(const Geometry& geometry, Range views, Filter filter,
                        const View<float>& projections) {
  const std::vector<double> shares = angle_weights(view_angles(geometry));  // of the whole scan
  std::vector<float> weights;
  for (Index view = views.begin; view < views.end; ++view) {
    weights.push_back(static_cast<float>(shares[view] / ray_spacing(geometry.views[view])));
  }
  filter_rows(filter_response(filter, padded_row_length(geometry.columns)), weights, projections);
}

}  // namespace ff::tomo
