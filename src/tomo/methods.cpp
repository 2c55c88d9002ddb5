#include "src/tomo/methods.hpp"

#include "src/solve/cgls.hpp"
#include "src/tomo/sirt_settings.hpp"
#include "src/tomo/total_variation.hpp"

namespace ff::tomo {
namespace {

using Solver = std::unique_ptr<IterativeMethod>;

void default_filter(MethodSettings& settings) {
  settings.filter = settings.filter.value_or(Filter::ram_lak);
}

template <Index Iterations, bool Matched>
void default_steps(MethodSettings& settings) {
  settings.iterations = settings.iterations.value_or(Iterations);
  settings.matched = settings.matched.value_or(Matched);
}

void default_sirt(MethodSettings& settings) {
  default_steps<100, false>(settings);
  settings.relaxation = settings.relaxation.value_or(1);
}

Solver make_sirt(const SlabProblem& problem) {
  const MethodSettings& settings = problem.settings;
  SirtSettings sirt = sirt_settings(problem.geometry, settings.back_projection(),
                                    settings.volume_mask != nullptr, *settings.relaxation);
  sirt.momentum = settings.momentum.value_or(false);
  return std::make_unique<Sirt>(problem.subsets, problem.projections, problem.volume,
                                settings.bounds(), sirt);
}

Solver make_cgls(const SlabProblem& problem) {
  return std::make_unique<Cgls>(*problem.subsets.at(0).op, problem.projections, problem.volume,
                                problem.settings.bounds());
}

Solver make_total_variation(const SlabProblem& problem) {
  MethodSettings& settings = problem.settings;
  auto solver = std::make_unique<TotalVariationMethod>(problem);
  if (!settings.lambda) problem.log.note("lambda: {:.4g}", solver->lambda());
  if (!settings.lambda_relative) settings.lambda = solver->lambda();
  return solver;
}

/// With the options that every iterative method takes.
Texts iterative_and(Texts own) {
  own.insert(own.end(),
             {"iterations", "min", "max", "matched", "start", "volume-mask", "projection-mask"});
  return own;
}

/// Such as "sirt, cgls or tv".
std::string methods_that_take(std::string_view option) {
  Texts names;
  for (const Method& method : methods()) {
    if (std::ranges::count(method.options, option) > 0) names.push_back(method.name);
  }
  std::string list = names.at(0);
  for (std::size_t i = 1; i < names.size(); ++i)
    list += (i + 1 == names.size() ? " or " : ", ") + names[i];
  return list;
}

}  // namespace

const std::vector<Method>& methods() {
  static const std::vector<Method> table{
      {.name = "fbp", .options = {"filter", "parker"}, .fill_defaults = default_filter},
      {.name = "fdk", .options = {"filter", "parker"}, .fill_defaults = default_filter},
      {.name = "sirt",
       .task = Task::iterate,
       .options = iterative_and({"relaxation", "subsets", "momentum"}),
       .fill_defaults = default_sirt,
       .make = make_sirt,
       .domain_arrays = Sirt::domain_arrays,
       .range_arrays = Sirt::range_arrays,
       .streams = true},
      {.name = "cgls",
       .task = Task::iterate,
       .options = iterative_and({"weights"}),
       .fill_defaults = default_steps<20, true>,
       .make = make_cgls,
       .domain_arrays = Cgls::domain_arrays,
       .range_arrays = Cgls::range_arrays},
      {.name = "tv",
       .task = Task::iterate,
       .options = iterative_and({"lambda", "lambda-relative", "subsets", "momentum", "weights"}),
       .fill_defaults = default_steps<100, true>,
       .make = make_total_variation,
       .domain_arrays = TotalVariationMethod::domain_arrays,
       .range_arrays = TotalVariationMethod::range_arrays}};
  return table;
}

void MethodSettings::declare(Options& options) {
  const Choices<Filter> filters{{"ram-lak", Filter::ram_lak},
                                {"shepp-logan", Filter::shepp_logan},
                                {"cosine", Filter::cosine},
                                {"hamming", Filter::hamming},
                                {"hann", Filter::hann}};
  options.heading("Method");
  options
      .add("method", name,
           "The method (default: for a circular scan fbp, or in a cone fdk; otherwise sirt)")
      .one_of(names_in(methods()));
  options.add("filter", filter, filters, "The filter of FBP and FDK (default: ram-lak)");
  options.add("parker", parker, "Weigh a cone's short scan (default: on, short of a full turn)");
  options
      .add("pad", pad,
           "For a sample wider than the detector: how many times as wide FBP makes the rows, or "
           "another method the volume that it solves (default: 2 or 1.5 for such a sample, else 1)")
      .within(1, 8)
      .or_auto();
  options.add("offset-scan", offset_scan,
              "A full turn that sees half of the sample only in the opposite views (default: from "
              "the views)");
  options.add("circular-mask", circular_mask,
              "Set voxels to 0 outside the circle that every view covers");
  options.add("iterations", iterations, "Steps to take (default: 100 for SIRT and TV, 20 for CGLS)")
      .within(1, 1e7);
  options.add("relaxation", relaxation, "SIRT's step length (default: 1)").within(1e-6, 2);
  options
      .add("subsets", subsets,
           "Update the volume after each of this many sets of views; a step is a pass over all "
           "(default: 1)")
      .within(1, 4096);
  options.add("momentum", momentum,
              "Start each update ahead of the last (default: off for SIRT, on for TV)");
  options
      .add("weights", weights,
           "Weigh each pixel's squared residual: by exp(-attenuation), or by an array with the "
           "data's "
           "axes (default: evenly)")
      .path({"transmission"});
  options.add("lambda", lambda, "The weight of the total variation (default: from the noise)")
      .within(0, 1e30);
  options
      .add("lambda-relative", lambda_relative,
           "The same, over the greatest value of the data's back-projection")
      .within(0, 1e3);
  options.add("min", lower, "The least value of a voxel, in /volume's units");
  options.add("max", upper, "The greatest value of a voxel, in /volume's units");
  options.add("matched", matched,
              "Back-project with the exact transpose (default: on for CGLS and TV)");
}

void MethodSettings::choose(const Log& log, const Geometry& geometry, const std::string& source) {
  const bool cone = geometry.beam == Beam::cone;
  const std::string fault = fit_orbit(geometry).fault;
  if (name.empty() && !fault.empty()) {
    log.note("method: SIRT, as {}", fault);
    name = "sirt";
  }
  if (name.empty()) name = cone ? "fdk" : "fbp";
  if (name == "fdk" && !cone)
    throw InputError(
        "--method fdk is for cone beams, and this beam is parallel.\nUse --method fbp, or describe "
        "the cone.");
  if (fault.empty()) return;
  if (direct())
    throw InputError(fmt::format("{}: {}, so {} does not apply.\nUse --method sirt, cgls or tv.",
                                 source, fault, cone ? "FDK" : "FBP"));
  if (circular_mask || is_offset())
    throw InputError(
        fmt::format("{}: {}.\nDrop --circular-mask and --offset-scan.", source, fault));
}

void MethodSettings::refuse_other_methods_options() const {
  const Given given{{"filter", filter.has_value()},

                    {"parker", parker.value_or(false)},
                    {"relaxation", relaxation.has_value()},
                    {"subsets", subsets.has_value()},
                    {"momentum", momentum.has_value()},
                    {"weights", !weights.empty()},
                    {"lambda", lambda.has_value()},
                    {"lambda-relative", lambda_relative.has_value()},
                    {"iterations", iterations.has_value()},
                    {"min", lower.has_value()},
                    {"max", upper.has_value()},
                    {"matched", matched.value_or(false)},
                    {"start", start != nullptr},
                    {"volume-mask", volume_mask != nullptr},
                    {"projection-mask", projection_mask != nullptr}};
  for (const auto& option : given) {
    if (std::ranges::count(method().options, option.first) == 0)
      refuse_idle({option}, "on " + name, "use --method " + methods_that_take(option.first));
  }
}

void MethodSettings::complete(const Log& log, const Geometry& geometry, const std::string& source) {
  choose(log, geometry, source);
  refuse_other_methods_options();
  if (parker.value_or(false) && (geometry.beam != Beam::cone || is_offset()))
    throw InputError(
        "--parker is for a cone's short scan, and not for parallel rays or --offset-scan.\nDrop "
        "it.");
  refuse_rivals({{"lambda", lambda.has_value()}, {"lambda-relative", lambda_relative.has_value()}},
                "the penalty's weight");
  if (lower && upper && *lower > *upper) {
    throw InputError(fmt::format("--min {} is above --max {}.", *lower, *upper));
  }
  if (subsets > std::ssize(geometry.views))
    throw InputError(fmt::format("--subsets is {}, but there are only {} views.\nGive fewer.",
                                 subsets.value_or(1), geometry.views.size()));
  method().fill_defaults(*this);
}

BackProjection MethodSettings::back_projection() const {
  if (direct()) return BackProjection::unweighted;
  return matched.value_or(false) ? BackProjection::matched : BackProjection::voxel_driven;
}

Bounds MethodSettings::bounds() const {
  return {static_cast<float>(lower.value_or(-INFINITY)),
          static_cast<float>(upper.value_or(INFINITY))};
}

Fbp MethodSettings::fbp(const Geometry& geometry) const {
  return {geometry,
          fit_orbit(geometry),
          {filter.value_or(Filter::ram_lak), pad.value_or(1), is_offset(), parker}};
}

}  // namespace ff::tomo
