#include "src/holo/fit/fit_settings.hpp"

namespace ff::holo {

void FitSettings::declare(Options& options) {
  options
      .add("iterations", iterations,
           "Of the fit (default: 60 for optimized, 30 for gerchberg-saxton)")
      .within(1, 1e6);
  options.add(
      "loss", loss,
      Choices<Loss>{{"both", Loss::both}, {"views", Loss::views}, {"focus", Loss::focus}},
      "What optimized frames are fitted to: the views, their focal stack, or both (default: both)");
}

void FitSettings::complete(const EncodingSettings& coding, bool focal_stack) {
  if (coding.encoding && coding.fits()) {
    iterations = iterations.value_or(method_of(*coding.encoding).iterations);
  } else {
    refuse_idle({{"iterations", iterations.has_value()}}, "on this encoding",
                "use --encoding optimized or gerchberg-saxton");
  }
  if (coding.encoding != Encoding::optimized) {
    return refuse_idle({{"loss", loss.has_value()}, {"depths", focal_stack}}, "on this encoding",
                       "use --encoding optimized");
  }
  loss = loss.value_or(focal_stack ? Loss::focus : Loss::both);
  if (focal_stack && loss != Loss::focus)
    throw InputError(
        "--loss asks for views, which a focal stack does not have.\nDrop it, or give a light "
        "field.");
}

}  // namespace ff::holo
