#include "jobs/emc/input.hpp"

#include <map>

#include "jobs/length.hpp"
#include "src/emc/volumes.hpp"

namespace ff::jobs {
namespace {

using emc::Detector;
using emc::Mask;

emc::Sampling sampling_for(const EmcSettings& settings) {
  emc::Sampling sampling{{}, *settings.num_modes, *settings.num_nonrot_modes};
  if (settings.axial_sym > 1) sampling.symmetry = emc::axial_group(*settings.axial_sym);
  if (settings.point_group == PointGroup::icosahedral) sampling.symmetry = emc::icosahedral_group();
  if (settings.point_group == PointGroup::octahedral) sampling.symmetry = emc::octahedral_group();
  if (*settings.flat) {
    // With Friedel symmetry, num_rot spans half a turn.
    const Index halves = *settings.friedel_sym ? 2 : 1;
    sampling.rotations = emc::in_plane_rotations(halves * *settings.num_rot,
                                                 std::lcm(halves, std::ssize(sampling.symmetry)));
  } else if (settings.quat.empty()) {
    sampling.rotations =
        fundamental_zone(emc::refined_600_cell(*settings.num_div), sampling.symmetry);
  } else {
    // A user's rotations stay as they are, so that orientations index them.
    sampling.rotations = emc::read_rotations(settings.quat);
  }
  if (sampling.count() > emc::Sampling::most_hypotheses) {
    throw InputError(
        fmt::format("{} rotations in {} modes are over the limit of {} pairs.\nUse fewer.",
                    sampling.rotations.size(), sampling.modes(), emc::Sampling::most_hypotheses));
  }
  return sampling;
}

std::vector<Detector> read_detectors(const EmcSettings& settings) {
  std::vector<Detector> detectors;
  std::map<io::Path, std::size_t> known;
  for (const std::string& name : settings.detector) {
    io::require_file(name);
    const auto [first, is_new] = known.emplace(std::filesystem::canonical(name), detectors.size());
    Detector& detector = detectors.emplace_back(is_new ? emc::read_detector(name)
                                                       : Detector(detectors[first->second]));
    if (!is_new) continue;
    if (settings.radius > 0) detector.trust_within(*settings.radius);
    if (*settings.gaussian) detector.simplify();
    if (*settings.flat) detector.flatten();
  }
  return detectors;
}

double reach_among(const std::vector<Detector>& detectors, Mask worst) {
  double reach = 0;
  for (const Detector& detector : detectors) reach = std::max(reach, detector.reach(worst));
  return reach;
}

Index side_among(const std::vector<Detector>& detectors) {
  const double reach = reach_among(detectors, Mask::merged);
  if (emc::side_for(reach) <= emc::ModelGrid::longest_side) return emc::side_for(reach);
  throw InputError(
      fmt::format("{} reaches |q| = {:.6g} voxels, so the model's side would be over the limit of "
                  "{}.\nMake the detector with a smaller ewald_rad, or give --size.",
                  detectors[0].name, reach, emc::ModelGrid::longest_side));
}

/// Off the grid a slice is 0, so a photon there would rule its orientation out.
void keep_on_grid(std::vector<Detector>& detectors, emc::ModelGrid grid) {
  constexpr double rounding = 1e-3;
  for (Detector& detector : detectors) {
    const Index changed = detector.trust_within(emc::reach_of(grid) - rounding);
    if (changed == 0) continue;
    io::input_log().warn(fmt::format(
        "{} good pixel(s) of {} reach beyond a model of size {}, and do not orient frames", changed,
        detector.name, grid.side));
  }
}

std::vector<float> fitted_start(emc::Volumes start, const EmcInput& input, double good_reach,
                                bool counts) {
  if (start.modes != input.sampling.modes()) {
    throw InputError(fmt::format(
        "{} has {} mode(s), but the run has {}.\nSet num_modes to match, or start from noise.",
        start.name, start.modes, input.sampling.modes()));
  }
  if (start.grid.side < input.grid.side && emc::reach_of(start.grid) < good_reach) {
    throw InputError(
        fmt::format("{} has a side of {}, but good pixels reach |q| = {:.1f} in a model of "
                    "{}.\nName a start model made for this detector, or set size or radius.",
                    start.name, start.grid.side, good_reach, input.grid.side));
  }
  if (start.grid.side != input.grid.side) {
    io::input_log().warn(
        fmt::format("{} has a side of {}, and is {} to {}", start.name, start.grid.side,
                    start.grid.side < input.grid.side ? "padded" : "cropped", input.grid.side));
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
void remove_unit_of_scales(const Console& console, const std::string& name, EmcInput& input) {
  const auto used = static_cast<double>(input.frames.used());
  double mean = 0;
  for (const emc::FrameGroup& group : input.frames.groups) {
    for (const emc::FrameFacts& frame : group.facts) mean += input.scales[frame.number] / used;
  }
  if (mean >= 0.5 && mean <= 2) return;
  console.warn("the scales in {} have a mean of {:.4g}, and are divided by it", name, mean);
  for (double& scale : input.scales) scale /= mean;
}

void report(const Console& console, const EmcInput& input, const std::vector<Detector>& detectors) {
  std::set<std::string> said;
  for (const Detector& detector : detectors) {
    if (said.insert(detector.name).second) console.note("{}", describe(detector));
  }
  const emc::FrameSet& frames = input.frames;
  console.note("{} of {} frames take part, with a mean count of {:.7g}", frames.used(),
               frames.total, frames.mean_count());
  if (frames.empty > 0)
    console.warn("{} empty frame(s), with no photons in good pixels, are skipped", frames.empty);
  const emc::Sampling& sampling = input.sampling;
  console.note(
      "{} rotations{}; the model is {}", sampling.rotations.size(),
      sampling.symmetry.size() > 1 ? fmt::format(" with {}-fold symmetry", sampling.symmetry.size())
                                   : "",
      io::describe({sampling.modes(), input.grid.side, input.grid.side, input.grid.depth}));
}

}  // namespace

EmcInput::EmcInput(const Console& console, EmcSettings& settings,
                   const std::optional<Communicator>& ranks)
    : sampling(sampling_for(settings)) {
  const bool gaussian = *settings.gaussian;
  std::vector<Detector> detectors = read_detectors(settings);
  const double wavelength = parse_length(settings.wavelength, "--wavelength")
                                .value_or(detectors[0].wavelength * angstrom) /
                            angstrom;
  if (wavelength > 0 && detectors[0].ewald_radius > 0)
    voxel_size = 1 / (wavelength * detectors[0].ewald_radius);

  std::optional<emc::Volumes> start;
  if (!settings.start_model.empty())
    start = emc::read_volumes(settings.start_model, *settings.flat, gaussian);
  if (!settings.size) settings.size = gaussian && start ? start->grid.side : side_among(detectors);
  grid = emc::grid_of(*settings.size, *settings.flat, gaussian);
  if (!gaussian) keep_on_grid(detectors, grid);
  if (start)
    start_ = fitted_start(std::move(*start), *this, reach_among(detectors, Mask::good), !gaussian);

  std::vector<emc::PhotonFile> files;
  Index total = 0;
  for (const std::string& name : settings.photons)
    total += files.emplace_back(emc::open_photons(name)).frames;
  frames =
      load_frames(files, detectors, wanted_frames(total, settings.blacklist, *settings.selection),
                  !gaussian, ranks);
  if (!settings.scale.empty()) scales = read_scales(settings.scale, frames);
  if (!scales.empty() && !gaussian) remove_unit_of_scales(console, settings.scale, *this);
  report(console, *this, detectors);
}

std::vector<float> EmcInput::take_start(const EmcSettings& settings, Index seed) {
  if (!start_.empty()) return std::move(start_);
  double mean = 0;
  for (const emc::FrameGroup& group : frames.groups) {
    for (const emc::FrameFacts& frame : group.facts) {
      const double scale = *settings.gaussian && !scales.empty() ? scales[frame.number] : 1;
      mean += frame.count / scale / static_cast<double>(group.pixels.good);
    }
  }
  return emc::noise_start(sampling.modes() * grid.voxels(),
                          mean / static_cast<double>(frames.used()), seed,
                          static_cast<std::uint64_t>(*settings.selection));
}

std::string describe(const emc::Detector& detector) {
  return fmt::format(
      "{}: {} pixels: {} good, {} only merged and {} ignored; |q| reaches {:.1f} voxels",
      detector.name, detector.pixels.size(), detector.count(Mask::good),
      detector.count(Mask::merged), detector.count(Mask::ignored), detector.reach(Mask::merged));
}

}  // namespace ff::jobs
