#include "src/emc/settings.hpp"

#include "src/emc/data/rotations.hpp"
#include "src/emc/data/volumes.hpp"

namespace ff::emc {
namespace {

void refuse_if(bool fault, const char* message) {
  if (fault) throw InputError(message);
}

void complete_adaptive(Settings& settings, const Log& log) {
  refuse_if(settings.need_scaling == false || settings.update_scale == false,
            "an adaptive run always finds each frame's scale.\nDrop need_scaling and update_scale, "
            "or give beta or sigma a number.");
  if (settings.beta_factor || !settings.beta_schedule.empty())
    log.warn("beta_factor and beta_schedule have no effect on an adaptive run");
  if (settings.scales)
    log.warn("an adaptive run finds the scales anew, so {} is not read",
             std::exchange(settings.scales, nullptr)->name());
  settings.beta_factor.reset();
  settings.beta_schedule.clear();
  settings.need_scaling = true;
  settings.pooled = settings.pooled.value_or(true);
}

void complete_poisson(Settings& settings, const Log& log) {
  refuse_if(settings.sigma.has_value(),
            "sigma belongs to the Gaussian model.\nAdd --model gaussian, or drop it.");
  std::string& beta = settings.beta;
  // What is asked of the scales or of beta's course is asked of Dragonfly's iteration.
  const bool by_hand = settings.beta_factor || !settings.beta_schedule.empty() ||
                       settings.need_scaling == false || settings.update_scale == false ||
                       settings.scales;
  if (beta.empty()) beta = by_hand || settings.as_dragonfly ? "auto" : "adaptive";
  beta = lower_case(beta);
  if (beta == "adaptive") return complete_adaptive(settings, log);
  const double number = parse_number(beta).value_or(0);
  if (beta != "auto" && (number < 1e-12 || !std::isfinite(number))) {
    throw InputError(fmt::format(
        "beta is \"{}\", but takes adaptive, auto or a positive number, with a point for decimals.",
        beta));
  }
  settings.beta_factor = settings.beta_factor.value_or(1);
  if (settings.beta_schedule.empty()) settings.beta_schedule = {1, 100};
  refuse_if(
      settings.beta_schedule[1] != std::round(settings.beta_schedule[1]),
      "the period of beta_schedule is no whole number.\nGive the jump first, and then the period.");
  settings.pooled = settings.pooled.value_or(false);
}

void complete_gaussian(Settings& settings, const Log& log) {
  refuse_if(settings.pooled == false,
            "the Gaussian model always pools its slices.\nDrop --update.");
  const bool steered = !settings.sigma;
  if (steered && lower_case(settings.beta) == "adaptive") settings.beta.clear();
  if (!settings.beta.empty() || settings.beta_factor || !settings.beta_schedule.empty())
    log.warn("beta has no effect on the Gaussian model; sigma sets its temperature");
  if (!steered) settings.match_scale = settings.match_scale.value_or(true);
  settings.beta.clear();
  settings.beta_factor.reset();
  settings.beta_schedule.clear();
  refuse_idle({{"match-scale", steered && settings.match_scale}}, "without sigma", "give --sigma");
  if (steered) complete_adaptive(settings, log);
}

}  // namespace

const std::vector<Likelihood>& likelihoods() {
  static const std::vector<Likelihood> table{
      {"poisson", true, complete_poisson, poisson_model},
      {"gaussian", false, complete_gaussian, gaussian_model}};
  return table;
}

const Likelihood& Settings::likelihood() const {
  return model.empty() ? likelihoods().front() : entry_in(likelihoods(), "model", model);
}

void Settings::declare(Options& options) {
  options.heading("Input");
  options.add(
      "selection", selection,
      Choices<Selection>{
          {"all", Selection::all}, {"odd-only", Selection::odd}, {"even-only", Selection::even}},
      "Which of the other frames to use, counted from 0 (default: all)");
  options
      .add("radius", radius,
           "Pixels beyond this |q|, in voxels, do not orient frames; 0 for none (default: 0)")
      .within(0, 1e6);
  options
      .add("wavelength", wavelength,
           "Such as 7.9A; gives the result a voxel size (default: the config's or the detector's)")
      .shown_as("LENGTH");
  declare_sampling(options);
  declare_method(options);
}

void Settings::declare_sampling(Options& options) {
  options.heading("Model and rotations");
  options.add("recon-type", flat, Choices<bool>{{"3d", false}, {"2d", true}},
              "A volume, or classes of frames (default: 3d)");
  options
      .add("num-div", num_div,
           "Samples 10 (5 N^3 + N) rotations; a second number is where a run that refines begins "
           "(default: 6)")
      .shown_as("N[,COARSE]")
      .length({1, 2})
      .within(1, most_divisions);
  options
      .add("refine", refine,
           "Orient at a coarse sampling, and then search only around each frame's likely rotations "
           "(default: with COARSE or --probs, or over 12 without a config)")
      .released_as("false");
  options.add("num-rot", num_rot, "2-D: angles in the plane (default: 180)").within(1, 1e5);
  options.add("num-modes", num_modes, "Volumes or classes that compete for frames (default: 1)")
      .within(1, 0.5 * most_modes);
  options
      .add("num-nonrot-modes", num_nonrot_modes,
           "Further classes, which do not rotate (default: 0)")
      .within(0, 0.5 * most_modes);
  options.add("point-group", point_group,
              Choices<PointGroup>{{"none", PointGroup::none},
                                  {"a5", PointGroup::icosahedral},
                                  {"s4", PointGroup::octahedral}},
              "Impose icosahedral or octahedral symmetry");
  options.add("axial-sym", axial_sym, "Impose this order of symmetry about z").within(0, 1000);
  options.add("friedel-sym", friedel_sym,
              "Make q and -q equal (default: in 3-D, unless sigma is given)");
  options.add("size", size, "The model's side, in voxels (default: what the detector needs)")
      .within(3, ModelGrid::longest_side);
}

void Settings::declare_method(Options& options) {
  options.heading("Method");
  options
      .add("iterations", iterations,
           "How many in all; with --resume, more extend a finished run (default: 50 if adaptive, "
           "or 200 with a background; else 20; and 10 more to refine)")
      .within(1, 1e6)
      .incidental();
  options.add("starts", starts, "Runs from different noise, of which the likeliest is kept")
      .within(1, 1000)
      .released_as("1");
  options
      .add("model", model,
           "For photon counts, or for bright frames of real values (default: poisson)")
      .one_of(names_in(likelihoods()));
  options
      .add("sigma", sigma,
           "Gaussian: the temperature, in units of a frame over its scale (default: adaptive)")
      .within(1e-12, 1e12);
  options.add("beta", beta,
              "Poisson: the power that softens P, up to 1; auto, from the counts; or adaptive "
              "(default: adaptive, but auto with a config)");
  options.add("beta-factor", beta_factor, "Multiplies beta (default: 1)").within(1e-12, 1e12);
  options
      .add("beta-schedule", beta_schedule,
           "Multiplies beta by JUMP after every PERIOD iterations (default: 1,100)")
      .shown_as("JUMP,PERIOD")
      .length({2})
      .within(1e-12, 1e9);
  options.add("alpha", alpha, "The share of the old model that stays (default: 0)").within(0, 1);
  options.add("need-scaling", need_scaling,
              "Give each frame a scale (default: if adaptive, for the Gaussian model, or with "
              "--scale or a background)");
  options.add("update-scale", update_scale, "Refine the scales (default: on)");
  options.add("match-scale", match_scale,
              "Gaussian: make the scales follow the normalised model (default: on)");
  options.add("update", pooled, Choices<bool>{{"equal", false}, {"pooled", true}},
              "Poisson: slices count equally, as in Dragonfly, or by their evidence (default: "
              "pooled if adaptive, else equal)");
  options.add("precision", full_precision, Choices<bool>{{"fast", false}, {"full", true}},
              "On a GPU, tensor cores or float32");
  options.heading("Running");
  options
      .add("split", split,
           Choices<Split>{{"auto", Split::automatic},
                          {"rotations", Split::rotations},
                          {"frames", Split::frames}},
           "What the ranks divide")
      .incidental();
}

void Settings::refuse_num_div() const {
  refuse_if(!num_div.empty(), "both num_div and a quaternion file give the rotations.\nKeep one.");
}

void Settings::complete_sampling(const Log& log) {
  flat = flat.value_or(false);
  num_modes = num_modes.value_or(1);
  num_nonrot_modes = num_nonrot_modes.value_or(0);
  selection = selection.value_or(Selection::all);
  const bool has_group = point_group.value_or(PointGroup::none) != PointGroup::none;
  refuse_if(has_group && axial_sym > 1, "point_group and axial_sym are both set.\nKeep one.");
  if (*flat) {
    refuse_if(
        has_group || quaternions,
        "2-D classes take neither a point_group nor quaternions.\nUse num_rot and axial_sym.");
    refuse_if(refine == true || refines_at_once,
              "2-D classes cannot be refined.\nDrop refine and probs_file, or raise num_rot.");
    refine = false;
    // Dragonfly's users switch between the two types in one config.
    if (!num_div.empty())
      log.warn("num_div has no effect on 2-D classes; num_rot sets their angles");
    num_div.clear();
    num_rot = num_rot.value_or(180);
    return;
  }
  if (num_rot) log.warn("num_rot has no effect without recon_type = 2d");
  num_rot.reset();
  if (quaternions) refuse_num_div();
  if (!quaternions && num_div.empty()) num_div = {6};
  complete_refining();
}

void Settings::complete_refining() {
  constexpr Index finest_full_search = 12;
  const bool has_coarse = num_div.size() == 2 && num_div[1] != num_div[0];
  refuse_if(has_coarse && num_div[1] > num_div[0],
            "the second number of num_div is the larger.\nGive the fine sampling first, and then "
            "the coarse one.");
  refuse_if(refine == false && (has_coarse || refines_at_once),
            "refine is off, but num_div or probs_file gives a coarse sampling.\nDrop one.");
  refine =
      refine.value_or(has_coarse || refines_at_once ||
                      (!as_dragonfly && num_div.size() == 1 && num_div[0] > finest_full_search));
  refuse_idle({{"split", *refine && split == Split::rotations}},
              "in a run that refines, whose ranks divide the frames", "give --no-refine");
  if (!*refine || has_coarse || coarse_rotations) return;
  refuse_if(refines_at_once || quaternions,
            "the run is to refine, but has no coarse sampling.\nGive num_div as FINE COARSE, or a "
            "probs_file that has /quaternions.");
  refuse_if(num_div.size() == 2 || num_div[0] == 1,
            "refine needs a num_div that is finer than the coarse one.\nRaise it, or drop refine.");
  num_div.push_back(std::min(std::max<Index>(ceil_div(3 * num_div[0], 10), 6), num_div[0] / 2));
}

void Settings::complete(const Log& log, bool has_background) {
  complete_sampling(log);
  model = likelihood().name;
  const bool counts = likelihood().counts;
  alpha = alpha.value_or(0);
  likelihood().complete(*this, log);
  // With a background, a step moves the model only by the signal's share of the way.
  const Index adaptive_iterations = has_background ? 200 : 50;
  const Index orienting = refines_at_once ? 0 : (is_adaptive() ? adaptive_iterations : 20);
  iterations = iterations.value_or(orienting + (*refine ? refining_iterations : 0));
  coarse_iterations = refines_at_once ? 0 : *iterations;
  if (*refine && !refines_at_once)
    coarse_iterations -= std::min(ceil_div(*iterations, 3), refining_iterations);
  friedel_sym = friedel_sym.value_or(!as_uppsala() && !*flat);
  need_scaling = need_scaling.value_or(!counts || scales || has_background);
  if (!*need_scaling && scales) warn_of_unread_scales(log, std::exchange(scales, nullptr)->name());
  if (*need_scaling) update_scale = update_scale.value_or(true);
}

void warn_of_unread_scales(const Log& log, const std::string& name) {
  log.warn("need_scaling is off, so {} is not read", name);
}

Method Settings::method() const {
  Method method;
  method.noise_model = likelihood().noise_model;
  method.sigma = sigma;
  method.adaptive = is_adaptive();
  if (!sigma && !method.adaptive)
    method.beta = {parse_number(beta), *beta_factor, beta_schedule[0],
                   static_cast<Index>(beta_schedule[1])};
  method.alpha = *alpha;
  method.scaling = *need_scaling;
  method.update_scales = update_scale == true;
  method.match_scales = match_scale == true;
  method.scales_known = scales != nullptr;
  method.friedel = *friedel_sym;
  method.pooled = pooled == true;
  method.full_precision = full_precision;
  if (*refine) method.refines_after = coarse_iterations;
  return method;
}

}  // namespace ff::emc
