#include "jobs/tomo/method_settings.hpp"

#include "src/solve/cgls.hpp"
#include "src/solve/sirt.hpp"

namespace ff::jobs {
namespace {

using tomo::Filter;

Choices<Method> methods() {
  return {{"fbp", Method::fbp}, {"sirt", Method::sirt}, {"cgls", Method::cgls}};
}

}  // namespace

void MethodSettings::declare(Options& options) {
  const Choices<Filter> filters{{"ram-lak", Filter::ram_lak},
                                {"shepp-logan", Filter::shepp_logan},
                                {"cosine", Filter::cosine},
                                {"hamming", Filter::hamming},
                                {"hann", Filter::hann}};
  options.add("method", method, methods(), "The method");
  options.add("filter", filter, filters, "FBP's filter (default: ram-lak)");
  options.add("iterations", iterations, "Steps to take (default: 100 for SIRT, 20 for CGLS)")
      .within(1, 1e7);
  options.add("relaxation", relaxation, "SIRT's step length (default: 1)").within(1e-6, 2);
  options.add("min", lower, "The least value of a voxel");
  options.add("max", upper, "The greatest value of a voxel");
  options.add("matched", matched, "Back-project with the exact transpose (default: on for CGLS)");
  options.add("start", start, "The volume to start from (default: zeros)").path();
  options.add("volume-mask", volume_mask, "Voxels where this is 0 keep their start value").path();
  options
      .add("projection-mask", projection_mask,
           "Pixels where this is 0 are ignored; axes as the data's")
      .path();
}

void MethodSettings::complete() {
  const bool direct = method == Method::fbp;
  const auto refuse_if = [&](bool misplaced, std::string_view option, std::string_view users) {
    if (!misplaced) return;
    throw InputError(fmt::format("--{} has no effect on {}.\nDrop it, or use --method {}.", option,
                                 name(), users));
  };
  refuse_if(filter && !direct, "filter", "fbp");
  refuse_if(relaxation && method != Method::sirt, "relaxation", "sirt");
  for (const auto& [given, option] : {std::pair{iterations.has_value(), "iterations"},
                                      {lower.has_value(), "min"},
                                      {upper.has_value(), "max"},
                                      {matched.value_or(false), "matched"},
                                      {!start.empty(), "start"},
                                      {!volume_mask.empty(), "volume-mask"},
                                      {!projection_mask.empty(), "projection-mask"}}) {
    refuse_if(given && direct, option, "sirt or cgls");
  }
  if (lower && upper && *lower > *upper) {
    throw InputError(fmt::format("--min {} is above --max {}.", *lower, *upper));
  }
  if (direct) {
    filter = filter.value_or(Filter::ram_lak);
    return;
  }
  iterations = iterations.value_or(method == Method::sirt ? 100 : 20);
  matched = matched.value_or(method == Method::cgls);
  if (method == Method::sirt) relaxation = relaxation.value_or(1);
}

std::string MethodSettings::name() const {
  return name_of(method, methods());
}

tomo::BackProjection MethodSettings::back_projection() const {
  if (method == Method::fbp) return tomo::BackProjection::unweighted;
  return matched.value_or(false) ? tomo::BackProjection::matched
                                 : tomo::BackProjection::voxel_driven;
}

Bounds MethodSettings::bounds() const {
  return {static_cast<float>(lower.value_or(-INFINITY)),
          static_cast<float>(upper.value_or(INFINITY))};
}

Footprint MethodSettings::footprint() const {
  if (method == Method::fbp) return {1, 1, true};
  const bool sirt = method == Method::sirt;
  return {
      1 + (sirt ? Sirt::domain_arrays : Cgls<float>::domain_arrays) + (volume_mask.empty() ? 0 : 1),
      1 + (sirt ? Sirt::range_arrays : Cgls<float>::range_arrays) +
          (projection_mask.empty() ? 0 : 1),
      false};
}

}  // namespace ff::jobs
