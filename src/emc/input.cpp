#include "src/emc/input.hpp"

#include "src/core/length.hpp"
#include "src/core/memory_plan.hpp"
#include "src/emc/data/frame_files.hpp"
#include "src/emc/data/stored.hpp"
#include "src/emc/simulation.hpp"

namespace ff::emc {
namespace {

/// With the user's rotations if they are `given`, and otherwise those of num_div[which].
Sampling sampling_for(const Settings& settings, const Source& given, std::size_t which) {
  Sampling sampling{{}, *settings.num_modes, *settings.num_nonrot_modes};
  if (settings.axial_sym > 1) sampling.symmetry = axial_group(*settings.axial_sym);
  if (settings.point_group == PointGroup::icosahedral) sampling.symmetry = icosahedral_group();
  if (settings.point_group == PointGroup::octahedral) sampling.symmetry = octahedral_group();
  if (*settings.flat) {
    // With Friedel symmetry, num_rot spans half a turn.
    const Index halves = *settings.friedel_sym ? 2 : 1;
    sampling.rotations = in_plane_rotations(halves * *settings.num_rot,
                                            std::lcm(halves, std::ssize(sampling.symmetry)));
  } else if (!given) {
    sampling.rotations =
        fundamental_zone(refined_600_cell(settings.num_div.at(which)), sampling.symmetry);
  } else {
    // A user's rotations stay as they are, so that orientations index them.
    sampling.rotations = read_rotations(given);
  }
  if (sampling.count() > Sampling::most_hypotheses) {
    throw InputError(
        fmt::format("{} rotations in {} modes are over the limit of {} pairs.\nUse fewer.",
                    sampling.rotations.size(), sampling.modes(), Sampling::most_hypotheses));
  }
  return sampling;
}

std::optional<Sampling> coarse_sampling_for(const Settings& settings, const Sampling& fine) {
  if (!*settings.refine) return std::nullopt;
  Sampling coarse =
      sampling_for(settings, settings.num_div.size() == 2 ? nullptr : settings.coarse_rotations, 1);
  if (coarse.count() < fine.count()) return coarse;
  throw InputError(fmt::format(
      "the run is to refine from {} rotations to {}.\nRaise num_div, or give the earlier result "
      "as --start-model instead.",
      coarse.rotations.size(), fine.rotations.size()));
}

/// The share of the background that the frames do not hold, pixel by pixel, beyond 4 standard
/// deviations of their noise. Collective.
double missing_share(const FrameGroup& group, const Communicator& shares) {
  const std::vector<double> powder = group.powder(shares);
  double missing = 0;
  for (Index pixel = 0; pixel < group.pixels.good; ++pixel) {
    const double expected = group.mean_background_scale * group.pixels.background[pixel];
    const double noise = std::sqrt(expected / static_cast<double>(group.totals.frames));
    missing += std::max(expected - powder[pixel] - 4 * noise, 0.0);
  }
  return missing > 0 ? missing / (group.mean_background_scale * group.pixels.good_background) : 0;
}

/// Reads the frames' scales of the background, and checks it against their counts.
void complete_backgrounds(const Log& log, const Settings& settings, FrameSet& frames) {
  if (settings.background_scales)
    frames.scale_backgrounds(read_scales(settings.background_scales, 1, frames));
  for (const FrameGroup& group : frames.groups) {
    if (group.pixels.background.empty()) continue;
    const auto count = static_cast<double>(group.totals.frames);
    const double background = group.mean_background_scale * group.pixels.good_background;
    if (group.mean_signal() <= 0) {
      throw InputError(
          fmt::format("the background has {:.5g} photons in a frame's good pixels, but the frames "
                      "have only {:.5g}.\nGive the mean of the empty frames, and not their sum.",
                      background, group.totals.count / count));
    }
    if (const double missing = missing_share(group, frames.ranks.column); missing > 0.1) {
      throw InputError(
          fmt::format("{:.0f} % of the background lies in pixels where the frames are darker than "
                      "it.\nGive it in the order of the detector's pixels; it may be transposed, "
                      "flipped, or too bright for this run.",
                      100 * missing));
    }
    log.note("background: {:.5g} photons in a frame's good pixels, which leaves a signal of {:.5g}",
             background, group.mean_signal());
  }
}

std::vector<Detector> prepared_detectors(Data& data, const Settings& settings) {
  const std::size_t count = data.detectors.size();
  if (data.photons.empty() || (count != 1 && count != data.photons.size())) {
    throw InputError(
        fmt::format("there are {} photon file(s), but {} detectors.\nGive one detector for all, or "
                    "one for each.",
                    data.photons.size(), count));
  }
  for (Detector& detector : data.detectors) {
    if (settings.radius > 0) detector.trust_within(*settings.radius);
    if (settings.as_uppsala()) detector.simplify();
    if (*settings.flat) detector.flatten();
  }
  return std::move(data.detectors);
}

double reach_among(const std::vector<Detector>& detectors, Mask worst) {
  double reach = 0;
  for (const Detector& detector : detectors) reach = std::max(reach, detector.reach(worst));
  return reach;
}

Index side_among(const std::vector<Detector>& detectors) {
  const double reach = reach_among(detectors, Mask::merged);
  if (side_for(reach) <= ModelGrid::longest_side) return side_for(reach);
  throw InputError(
      fmt::format("{} reaches |q| = {:.6g} voxels, so the model's side would be over the limit of "
                  "{}.\nMake the detector with a smaller ewald_rad, or give --size.",
                  detectors[0].name, reach, ModelGrid::longest_side));
}

/// Off the grid a slice is 0, so a photon there would rule its orientation out. Pixels that reach
/// so far are therefore only merged.
void keep_on_grid(std::vector<Detector>& detectors, ModelGrid grid) {
  constexpr double rounding = 1e-3;
  for (Detector& detector : detectors) {
    const Index changed = detector.trust_within(reach_of(grid) - rounding);
    if (changed == 0) continue;
    warn_once(fmt::format(
        "{} good pixel(s) of {} reach beyond a model of size {}, and do not orient frames", changed,
        detector.name, grid.side));
  }
}

std::vector<float> fitted_start(Volumes start, const Input& input, double good_reach, bool counts) {
  if (start.modes != input.sampling.modes()) {
    throw InputError(fmt::format(
        "{} has {} mode(s), but the run has {}.\nSet num_modes to match, or start from noise.",
        start.name, start.modes, input.sampling.modes()));
  }
  if (start.grid.side < input.grid.side && reach_of(start.grid) < good_reach) {
    throw InputError(
        fmt::format("{} has a side of {}, but good pixels reach |q| = {:.1f} in a model of "
                    "{}.\nName a start model made for this detector, or set size or radius.",
                    start.name, start.grid.side, good_reach, input.grid.side));
  }
  if (start.grid.side != input.grid.side) {
    warn_once(fmt::format("{} has a side of {}, and is {} to {}", start.name, start.grid.side,
                          start.grid.side < input.grid.side ? "padded" : "cropped",
                          input.grid.side));
  }
  if (counts) start.drop_negatives();
  std::vector<float> values = start.on(input.grid);
  if (std::all_of(values.begin(), values.end(), [](float value) { return value == 0; })) {
    throw InputError(fmt::format(
        "the start model {} is 0 everywhere.\nName another, or start from noise.", start.name));
  }
  return values;
}

/// The Poisson model takes a scale for a fluence relative to the start model's, so scales in
/// another unit would make all frames choose the dimmest or the brightest slices. Those whose mean
/// is near 1 stay as they are, as in Dragonfly.
void remove_unit_of_scales(const Log& log, const std::string& name, Input& input) {
  const double mean = input.frames.mean_of(
      [&](const FrameGroup&, const FrameFacts& frame) { return input.scales[frame.number]; });
  if (mean >= 0.5 && mean <= 2) return;
  log.warn("the scales in {} have a mean of {:.4g}, and are divided by it", name, mean);
  for (double& scale : input.scales) scale /= mean;
}

/// An adaptive run sets the floor of real values in the frames' units, so the start takes those
/// too.
void suit_real_values(Input& input, const Detector& detector) {
  for (const FrameGroup& group : input.frames.groups) {
    const double sum = group.totals.count;
    if (sum <= 0)
      throw InputError(
          fmt::format("the frames sum to {:.4g} in their good pixels.\nCheck the dark that was "
                      "subtracted, and the mask.",
                      sum));
  }
  if (input.start.empty()) return;
  Volumes start{"the start model", input.sampling.modes(), input.grid, std::move(input.start)};
  scale_to_count(start, detector, input.frames.mean_count());
  input.start = std::move(start.values);
}

/// A frame meets 1 / (2 Q) of the voxels in shell Q, so it takes 6 Q frames to meet 95 % of them
/// once.
void warn_of_few_frames(const Log& log, const Input& input, double reach) {
  const Sampling& sampling = input.sampling;
  const double each =
      input.grid.depth > 1 ? 6 * reach / static_cast<double>(sampling.symmetry.size()) : 2;
  const Index needed = std::lround(std::ceil(each)) * sampling.rotating_modes;
  if (input.frames.used() >= needed) return;
  log.warn(
      "{} frame(s) are too few for this model, which takes at least {} to fill; add frames, or use "
      "fewer modes or a smaller --radius",
      input.frames.used(), needed);
}

void report(const Log& log, const Input& input, const std::vector<Detector>& detectors) {
  std::set<std::string> said;
  for (const Detector& detector : detectors) {
    if (said.insert(detector.name).second) log.note("{}", describe(detector));
  }
  const FrameSet& frames = input.frames;
  log.note("{} of {} frames take part, with a mean count of {:.7g}", frames.used(), frames.total,
           frames.mean_count());
  const std::string empty =
      fmt::format("{} empty frame(s), with no photons in good pixels, are skipped", frames.empty);
  if (frames.empty > 0)
    50 * frames.empty > frames.used() ? log.warn("{}", empty) : log.note("{}", empty);
  const Sampling& sampling = input.sampling;
  log.note("{} rotations{}{}; the model is {}", sampling.rotations.size(),
           input.coarse ? fmt::format(", refined from {}", input.coarse->rotations.size()) : "",
           sampling.symmetry.size() > 1
               ? fmt::format(" with {}-fold symmetry", sampling.symmetry.size())
               : "",
           describe_shape({sampling.modes(), input.grid.side, input.grid.side, input.grid.depth}));
}

}  // namespace

bool take_backgrounds(Data& data, const Settings& settings) {
  const std::vector<Source>& given = settings.backgrounds;
  // Dragonfly's list has one for each distinct detector file.
  Texts names;
  for (const Detector& detector : data.detectors) {
    if (std::ranges::count(names, detector.name) == 0) names.push_back(detector.name);
  }
  if (given.size() > 1 && given.size() != names.size() && given.size() != data.detectors.size()) {
    throw InputError(
        fmt::format("there are {} backgrounds, but {} distinct detector(s).\nGive one for all, or "
                    "one for each.",
                    given.size(), names.size()));
  }
  for (std::size_t i = 0; i < data.detectors.size() && !given.empty(); ++i) {
    Detector& detector = data.detectors[i];
    const std::size_t distinct = std::ranges::find(names, detector.name) - names.begin();
    const Source& own =
        given[given.size() == data.detectors.size() ? i : std::min(distinct, given.size() - 1)];
    own ? detector.set_background(*own) : detector.background.clear();
  }
  const bool any = std::ranges::any_of(
      data.detectors, [](const Detector& detector) { return !detector.background.empty(); });
  refuse_idle({{"bgscale", settings.background_scales && !any}}, "without a background",
              "add --background");
  if (any && !settings.likelihood().counts) {
    throw InputError(
        "a background belongs to the Poisson model.\nSubtract it from real values, and give "
        "--background none.");
  }
  return any;
}

void refine_from(const DatasetReader& earlier, Data& data, Settings& settings) {
  settings.refines_at_once = true;
  if (earlier.has("/quaternions")) settings.coarse_rotations = earlier.array("/quaternions");
  if (!data.start)
    data.start = stored_volumes(earlier.array("/intens"), false, settings.as_uppsala());
  // Scales would make the run Dragonfly's, and an adaptive one needs none.
  const bool takes_scales = settings.likelihood().counts
                                ? (settings.beta.empty() ? settings.as_dragonfly
                                                         : lower_case(settings.beta) != "adaptive")
                                : settings.sigma.has_value();
  if (settings.scales || !takes_scales || settings.need_scaling == false || !earlier.has("/scale"))
    return;
  settings.scales = earlier.array("/scale");
}

Input::Input(const Run& run, Data data, Settings& settings)
    : sampling(sampling_for(settings, settings.quaternions, 0)),
      coarse(coarse_sampling_for(settings, sampling)) {
  const Log& log = run.log;
  const bool gaussian = settings.as_uppsala();
  const bool counts = settings.likelihood().counts;
  std::vector<Detector> detectors = prepared_detectors(data, settings);
  const double wavelength = parse_length(settings.wavelength, "--wavelength")
                                .value_or(detectors[0].wavelength * angstrom) /
                            angstrom;
  if (wavelength > 0 && detectors[0].ewald_radius > 0)
    voxel_size = 1 / (wavelength * detectors[0].ewald_radius);

  if (!settings.size)
    settings.size = gaussian && data.start ? data.start->grid.side : side_among(detectors);
  grid = grid_of(*settings.size, *settings.flat, gaussian);
  if (!gaussian) keep_on_grid(detectors, grid);
  if (data.start)
    start = fitted_start(*std::move(data.start), *this, reach_among(detectors, Mask::good), counts);

  Index total = 0;
  for (const Photons& photons : data.photons) total += photons.frames;
  FrameFiles files{std::move(data.photons), std::move(detectors),
                   wanted_frames(total, settings.blacklist, *settings.selection), counts};
  // The photons' memory is known only once they are read. Where it calls for another grid, they are
  // read again.
  Workload expected = workload(run, settings);
  expected.frames = files.sizes();
  frames = files.load({run.ranks, expected.grid_of(run.ranks.size())});
  if (const GridShape fitting = workload(run, settings).grid_of(run.ranks.size());
      fitting != frames.ranks.shape()) {
    frames = {};
    frames = files.load({run.ranks, fitting});
  }
  detectors = std::move(files.detectors);
  if (settings.scales)
    scales = read_scales(settings.scales, number_attribute(*settings.scales, "factor").value_or(1),
                         frames);
  if (settings.scales && !gaussian) remove_unit_of_scales(log, settings.scales->name(), *this);
  if (settings.is_adaptive() && !counts) suit_real_values(*this, detectors[0]);
  refuse_idle({{"starts", settings.starts > 1 && !start.empty()}}, "with a start model",
              "start from noise");
  report(log, *this, detectors);
  complete_backgrounds(log, settings, frames);
  warn_of_few_frames(log, *this, reach_among(detectors, Mask::good));
  mean_value_ = frames.mean_of([&](const FrameGroup& group, const FrameFacts& frame) {
    const double scale = !counts && !scales.empty() ? scales[frame.number] : 1;
    return (group.pixels.background.empty() ? frame.count : group.signal_of(frame)) / scale /
           static_cast<double>(group.pixels.good);
  });
}

Workload Input::workload(const Run& run, const Settings& settings) const {
  return {run.device(),   grid,           first_sampling(),
          frames.sizes(), settings.split, with_margin(memory_per_rank(run)),
          fine_sampling()};
}

std::vector<float> Input::first_model(const Settings& settings, Index number) const {
  if (!start.empty()) return start;
  return noise_start(sampling.modes() * grid.voxels(), mean_value_, settings.seed,
                     static_cast<std::uint64_t>(*settings.selection) + 3 * number);
}

}  // namespace ff::emc
