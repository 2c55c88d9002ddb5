#include "src/mri/unexplained.hpp"

#include <fmt/ranges.h>

#include "src/mri/reconstruct.hpp"

namespace ff::mri {
namespace {

Texts likely_causes(const Plan& plan) {
  const ScanInput& input = *plan.input;
  const MethodSettings& method = plan.settings.method;
  const bool cartesian = !input.geometry.has_open_axis();
  Texts causes;
  const auto suspect = [&](bool possible, const char* cause) {
    if (possible) causes.emplace_back(cause);
  };
  suspect(input.maps.has_value(), "maps that do not suit the scan");
  suspect(!input.maps && input.scan.coils > 1, "maps that crop the object (--espirit-crop 0)");
  suspect(!input.maps && plan.sets() == 1 && input.scan.coils > 1,
          "a body that folds (--espirit-sets 2)");
  suspect(input.scan.cartesian && input.geometry.pad_gain < 1,
          "an object beyond the maps or --pad, which are narrower than the encoded field");
  suspect(!cartesian && input.geometry.pad_gain < 2, "an object beyond the field of view (--pad)");
  suspect(!cartesian && std::ranges::none_of(input.delays, &Delays::any),
          "gradient delays (--delays)");
  suspect(!cartesian && !input.field, "off-resonance (--field-map)");
  suspect(input.field.has_value(),
          "the field map's sign or offset (--field-scale, --field-offset)");
  suspect(input.basis.has_value(), "a basis that does not span the signal (--basis)");
  suspect(!input.scan.cartesian, "a wrong trajectory");
  suspect(method.lambda || method.lambda_relative, "too large a lambda");
  suspect(*method.iterations < method.method().iterations, "too few steps");
  suspect(true, "motion or a changing contrast");
  return causes;
}

}  // namespace

void report(const Log& log, const Misfit& misfit, const Plan& plan) {
  if (misfit.data == 0) return;
  const double share = std::sqrt(misfit.residual / misfit.data);
  const double noise = std::min(std::sqrt(misfit.noise / misfit.data), 1.0);
  log.note("unexplained: {:.1f} % of the data; noise accounts for up to {:.1f} %", 100 * share,
           100 * noise);
  if (!plan.settings.method.iterates() || share < 0.1 || share < 2 * noise) return;
  log.warn(
      "the image leaves {:.0f} % of the data unexplained, far more than the noise; likely causes: "
      "{}",
      100 * share, fmt::join(likely_causes(plan), "; "));
}

}  // namespace ff::mri
