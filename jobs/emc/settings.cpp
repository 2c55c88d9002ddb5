#include "jobs/emc/settings.hpp"

#include "jobs/emc/config.hpp"
#include "src/emc/rotations.hpp"
#include "src/emc/volumes.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/packed_file.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::jobs {
namespace {

void refuse_if(bool fault, const char* message) {
  if (fault) throw InputError(message);
}

void expand_list(std::string& list, const io::Path& config, Texts& names, const char* what) {
  if (list.empty()) return;
  if (!names.empty()) {
    throw InputError(
        fmt::format("the {} are named both directly and by the list {}.\nDrop one.", what, list));
  }
  names = read_file_list(std::exchange(list, {}), config);
}

}  // namespace

void EmcSettings::declare(Options& options) {
  options.add("data", data, "Dragonfly's config.ini, or a photon file").positional().path();
  options
      .add("photons", photons, "A photon file: .emc, HDF5 or an array of frames; may be repeated")
      .path();
  options.add("photons-list", photons_list, "A file that names them, one per line").path();
  options
      .add("detector", detector,
           "One for all photon files, or one for each (default: in those files)")
      .path();
  options.add("detector-list", detector_list, "A file that names them, one per line").path();
  options.add("blacklist", blacklist, "For each frame, 1 to skip it or 0").path();
  options.add("selection", selection,
              Choices<emc::Selection>{{"all", emc::Selection::all},
                                      {"odd-only", emc::Selection::odd},
                                      {"even-only", emc::Selection::even}},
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
  options.heading("Files for Dragonfly's viewer");
  // These are not recorded, so that repeating a run replaces nothing.
  options
      .add("iteration-files", iteration_files,
           "Write output_NNN.h5 and the log (default: with a config, or the next three options)")
      .unrecorded();
  options.add("output-folder", output_folder, "For output_NNN.h5 (default: data)")
      .path()
      .shown_as("DIR")
      .unrecorded();
  options.add("log", log, "Dragonfly's log (default: EMC.log)").path().unrecorded();
  options
      .add("save-prob", save_prob, "Also write the probabilities into output_NNN.h5 (default: off)")
      .unrecorded();
}

void EmcSettings::declare_sampling(Options& options) {
  options.heading("Model and rotations");
  options.add("recon-type", flat, Choices<bool>{{"3d", false}, {"2d", true}},
              "A volume, or classes of frames (default: 3d)");
  options.add("num-div", num_div, "Samples 10 (5 N^3 + N) rotations (default: 6)")
      .within(1, emc::most_divisions);
  options.add("num-rot", num_rot, "2-D: angles in the plane (default: 180)").within(1, 1e5);
  options.add("quat", quat, "The rotations, as quaternions with weights (default: by --num-div)")
      .path();
  options.add("num-modes", num_modes, "Volumes or classes that compete for frames (default: 1)")
      .within(1, 0.5 * emc::most_modes);
  options
      .add("num-nonrot-modes", num_nonrot_modes,
           "Further classes, which do not rotate (default: 0)")
      .within(0, 0.5 * emc::most_modes);
  options.add("point-group", point_group,
              Choices<PointGroup>{{"none", PointGroup::none},
                                  {"a5", PointGroup::icosahedral},
                                  {"s4", PointGroup::octahedral}},
              "Impose icosahedral or octahedral symmetry");
  options.add("axial-sym", axial_sym, "Impose this order of symmetry about z").within(0, 1000);
  options.add("friedel-sym", friedel_sym,
              "Make q and -q equal (default: for the Poisson model in 3-D)");
  options.add("size", size, "The model's side, in voxels (default: what the detector needs)")
      .within(3, emc::ModelGrid::longest_side);
  options.add("start-model", start_model, "The first model (default: noise)").path();
}

void EmcSettings::declare_method(Options& options) {
  options.heading("Method");
  options
      .add("iterations", iterations, "How many in all; with --resume, more extend a finished run")
      .within(1, 1e6)
      .incidental();
  options.add("model", gaussian, Choices<bool>{{"poisson", false}, {"gaussian", true}},
              "For photon counts, or for bright frames of real values (default: poisson)");
  options.add("sigma", sigma, "Gaussian: the temperature, in units of a frame over its scale")
      .within(1e-12, 1e12);
  options.add("beta", beta,
              "Poisson: the power that softens P, up to 1 (default: auto, from the counts)");
  options.add("beta-factor", beta_factor, "Multiplies beta (default: 1)").within(1e-12, 1e12);
  options
      .add("beta-schedule", beta_schedule,
           "Multiplies beta by JUMP after every PERIOD iterations (default: 1,100)")
      .shown_as("JUMP,PERIOD")
      .length({2})
      .within(1e-12, 1e9);
  options.add("alpha", alpha, "The share of the old model that stays (default: 0)").within(0, 1);
  options.add("need-scaling", need_scaling,
              "Give each frame a scale (default: for the Gaussian model, or with --scale)");
  options.add("update-scale", update_scale, "Refine the scales (default: on)");
  options.add("match-scale", match_scale,
              "Gaussian: make the scales follow the normalised model (default: on)");
  options.add("scale", scale, "The first scales, one for each frame (default: 1)").path();
  options.add(
      "update", pooled, Choices<bool>{{"equal", false}, {"pooled", true}},
      "Poisson: slices count equally, as in Dragonfly, or by their evidence (default: equal)");
  options.add("precision", full_precision, Choices<bool>{{"fast", false}, {"full", true}},
              "On a GPU, tensor cores or float32");
}

void EmcSettings::complete(const Options& options, const Console& console) {
  complete_files(options);
  complete_sampling();
  complete_method(console);
}

void EmcSettings::complete_files(const Options& options) {
  io::Path config;
  if (!data.empty() && is_config(data)) {
    config = std::exchange(data, {});
    const bool friedel_by_option = friedel_sym.has_value();
    apply_config(config, options);
    // Dragonfly's 0, which is its default, holds only for 2-D classes.
    if (!friedel_by_option && friedel_sym == false) friedel_sym.reset();
  } else if (!data.empty()) {
    photons.insert(photons.begin(), std::exchange(data, {}));
  }
  expand_list(photons_list, config, photons, "photons");
  expand_list(detector_list, config, detector, "detectors");
  if (photons.empty()) {
    throw InputError(
        config.empty()
            ? "emc recon needs a config or photons.\nFor example: fourfold emc recon config.ini -o "
              "out.h5"
            : fmt::format("{} names no photons.\nAdd in_photons_file or in_photons_list to [emc].",
                          config.string()));
  }
  for (std::size_t i = detector.empty() ? 0 : photons.size(); i < photons.size(); ++i) {
    const io::Path file = io::ArrayName(photons[i]).file;
    io::require_file(file);
    if (!emc::holds_detector(file)) {
      if (file.extension() != ".emc") io::refuse_if_packed(file);
      throw InputError(
          fmt::format("{} holds no detector, and none is named.\nGive --detector, or "
                      "in_detector_file in a config. Raw frames go through `emc convert` first.",
                      photons[i]));
    }
    detector.push_back(file);
  }
  if (detector.size() != 1 && detector.size() != photons.size()) {
    throw InputError(
        fmt::format("there are {} photon file(s), but {} detectors.\nGive one detector for all, or "
                    "one for each.",
                    photons.size(), detector.size()));
  }
  iteration_files = iteration_files.value_or(!config.empty() || !output_folder.empty() ||
                                             !log.empty() || save_prob == true);
  refuse_if(
      save_prob == true && !*iteration_files,
      "save_prob writes into output_NNN.h5.\nDrop --no-iteration-files, or add --no-save-prob.");
  if (output_folder.empty()) output_folder = config.parent_path() / "data";
  if (log.empty()) log = config.parent_path() / "EMC.log";
}

void EmcSettings::complete_sampling() {
  flat = flat.value_or(false);
  num_modes = num_modes.value_or(1);
  num_nonrot_modes = num_nonrot_modes.value_or(0);
  selection = selection.value_or(emc::Selection::all);
  const bool has_group = point_group.value_or(PointGroup::none) != PointGroup::none;
  refuse_if(has_group && axial_sym > 1, "point_group and axial_sym are both set.\nKeep one.");
  if (*flat) {
    refuse_if(
        has_group || !quat.empty(),
        "2-D classes take neither a point_group nor quaternions.\nUse num_rot and axial_sym.");
    // Dragonfly's users switch between the two types in one config.
    if (num_div)
      io::input_log().warn("num_div has no effect on 2-D classes; num_rot sets their angles");
    num_div.reset();
    num_rot = num_rot.value_or(180);
    return;
  }
  if (num_rot) io::input_log().warn("num_rot has no effect without recon_type = 2d");
  num_rot.reset();
  refuse_if(num_div && !quat.empty(),
            "both num_div and a quaternion file give the rotations.\nKeep one.");
  if (quat.empty()) num_div = num_div.value_or(6);
}

void EmcSettings::complete_method(const Console& console) {
  gaussian = gaussian.value_or(false);
  alpha = alpha.value_or(0);
  friedel_sym = friedel_sym.value_or(!*gaussian && !*flat);
  need_scaling = need_scaling.value_or(*gaussian || !scale.empty());
  if (!*need_scaling && !scale.empty())
    console.warn("need_scaling is off, so {} is not read", std::exchange(scale, {}));
  if (*need_scaling) update_scale = update_scale.value_or(true);
  refuse_if(!*gaussian && sigma,
            "sigma belongs to the Gaussian model.\nAdd --model gaussian, or drop it.");
  if (*gaussian) {
    refuse_if(!sigma,
              "the Gaussian model needs sigma.\nGive --sigma; 0.45 suits frames whose mean is 1.");
    refuse_if(pooled == false, "the Gaussian model always pools its slices.\nDrop --update.");
    if (!beta.empty() || beta_factor || !beta_schedule.empty())
      console.warn("beta has no effect on the Gaussian model; sigma sets its temperature");
    match_scale = match_scale.value_or(true);
    beta.clear();
    beta_factor.reset();
    beta_schedule.clear();
    return;
  }
  beta = beta.empty() ? "auto" : io::lower_case(beta);
  const double number = io::parse_number(beta).value_or(0);
  if (beta != "auto" && (number < 1e-12 || !std::isfinite(number))) {
    throw InputError(fmt::format(
        "beta is \"{}\", but takes auto or a positive number, with a point for decimals.", beta));
  }
  beta_factor = beta_factor.value_or(1);
  if (beta_schedule.empty()) beta_schedule = {1, 100};
  refuse_if(
      beta_schedule[1] != std::round(beta_schedule[1]),
      "the period of beta_schedule is no whole number.\nGive the jump first, and then the period.");
  pooled = pooled.value_or(false);
}

emc::Method EmcSettings::method() const {
  emc::Method method;
  method.sigma = sigma;
  if (!sigma)
    method.beta = {io::parse_number(beta), *beta_factor, beta_schedule[0],
                   static_cast<Index>(beta_schedule[1])};
  method.alpha = *alpha;
  method.scaling = *need_scaling;
  method.update_scales = update_scale == true;
  method.match_scales = match_scale == true;
  method.scales_known = !scale.empty();
  method.friedel = *friedel_sym;
  method.pooled = pooled == true;
  method.full_precision = full_precision;
  return method;
}

}  // namespace ff::jobs
