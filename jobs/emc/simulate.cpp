#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "src/core/memory_plan.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/emc/phase/moduli.hpp"
#include "src/emc/simulation.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

emc::Particle particle_named(const std::string& name) {
  const Choices<emc::Particle> known{{"cluster", emc::Particle::cluster},
                                     {"rod", emc::Particle::rod},
                                     {"icosahedron", emc::Particle::icosahedron}};
  for (const auto& [word, particle] : known) {
    if (word == lower_case(name)) return particle;
  }
  throw InputError(
      fmt::format("--particle is \"{}\", but takes cluster, rod or icosahedron.", name));
}

void write_shots(io::ResultFile& file, const std::vector<emc::Shot>& shots) {
  std::vector<double> rotations;
  std::vector<double> fluences;
  std::vector<std::int32_t> modes;
  for (const auto& [rotation, fluence, mode] : shots) {
    rotations.insert(rotations.end(), rotation.begin(), rotation.end());
    fluences.push_back(fluence);
    modes.push_back(mode);
  }
  const Index frames = std::ssize(shots);
  file.write_table("/true_quaternions", {frames, 4}, rotations, {{"axes", "frame,component"}});
  file.write_table("/true_scale", {frames}, fluences, {{"axes", "frame"}});
  file.write_whole<std::int32_t>("/true_mode", {frames}, view_of(modes), {{"axes", "frame"}});
}

class EmcSimulate final : public ResultJob {
 public:
  void declare(Options& options) override {
    output_.declare(options, "/truth as .npy").required();
    options.heading("Experiment");
    options
        .add("particle", particles_,
             "cluster, rod or icosahedron; several make a mixture (default: cluster)")
        .shown_as("WORD");
    options
        .add("speckles", speckles_,
             "Its size, in speckles from the centre to the edge (default: 4)")
        .within(0.1, 1000);
    options
        .add("intensity", intensity_, "Instead, a volume [x, y, z], or a mixture [mode, x, y, z]")
        .path();
    options.add("detector", detector_, "A detector file (default: a square one)").path();
    options
        .add("side", side_,
             "The square detector's, in pixels (default: 40, or what fits the volume)")
        .within(4, 700);
    options
        .add("stoprad", stop_radius_,
             "Its beamstop's radius, in pixels (default: a sixteenth of the side)")
        .within(0, 1000);
    options.add("frames", frames_, "How many frames").within(1, emc::most_frames);
    options.add("photons", photons_, "Photons in a frame's good pixels, on average")
        .within(1e-3, 1e9);
    options
        .add("fluence-shape", fluence_shape_,
             "Of the fluence's gamma distribution; 0 keeps it constant")
        .within(0, 1000);
    options
        .add("normal-noise", deviation_,
             "Real values with normal noise of this deviation, instead of counts")
        .within(0, 1e9);
  }

  void run(const Context& context) override {
    if (!intensity_.empty())
      refuse_idle({{"particle", !particles_.empty()}, {"speckles", speckles_.has_value()}},
                  "with --intensity", "drop --intensity");
    if (!detector_.empty())
      refuse_idle({{"side", side_.has_value()}, {"stoprad", stop_radius_.has_value()}},
                  "with --detector", "drop --detector");
    std::optional<emc::Volumes> given;
    if (!intensity_.empty()) given = emc::read_volumes(intensity_, false, false);
    emc::Detector detector =
        detector_.empty() ? square_detector(given) : emc::read_detector(detector_);
    if (deviation_) detector.simplify();
    context.log.note("{}", describe(detector));
    emc::Volumes truth = given ? std::move(*given) : particles_for(detector);
    truth.drop_negatives();
    if (reach_of(truth.grid) < detector.reach(emc::Mask::good)) {
      throw InputError(
          fmt::format("{} has a side of {}, but good pixels reach |q| = {:.1f}.\nUse a smaller "
                      "detector, or pad the volume.",
                      truth.name, truth.grid.side, detector.reach(emc::Mask::good)));
    }
    const RankPlan all{describe_range("frames", {0, frames_}), exposure_bytes(truth, detector)};
    check_memory(context, all);
    Outputs outputs(
        context, output_,
        MainArray{.dataset = "/truth", .shape = truth.shape(), .preview = io::write_log_preview});
    if (output_.dry_run) return;

    outputs.write_alone([&](io::ResultFile& file) {
      scale_to_count(truth, detector, photons_);
      const std::vector<emc::Shot> shots =
          emc::draw_shots(frames_, truth.modes, fluence_shape_, output_.seed);
      emc::PhotonWriter writer(file, frames_, std::ssize(detector.pixels), deviation_.has_value());
      const emc::Noise noise{!deviation_, static_cast<float>(deviation_.value_or(0)),
                             static_cast<std::uint64_t>(output_.seed)};
      Progress progress(context.log, "frames");
      expose_frames(context.device(), truth, detector, shots, noise,
                    [&](const View<const float>& frames, Index first) {
                      writer.append(frames);
                      progress.update(static_cast<double>(first + frames.extent(0)) /
                                      static_cast<double>(frames_));
                    });
      write_detector(file, detector);
      write_shots(file, shots);
      if (!given) write_densities(file, detector.reach(emc::Mask::good));
      file.write_whole<float>("/truth", truth.shape(), view_of(truth.values),
                              volume_attributes(truth.grid, truth.voxel_size));
    });
  }

 private:
  void write_densities(io::ResultFile& file, double edge) const {
    const Range shells{0, static_cast<Index>(edge) + 1};
    const emc::DensityGrid grid{static_cast<int>(emc::density_side(shells)), false};
    const Shape shape = grid.shape(std::ssize(built_in_));
    file.create<float>("/true_density", shape, emc::density_attributes(0, shells));
    Box box = whole_box(shape);
    for (Index mode = 0; mode < shape[0]; ++mode) {
      box[0] = {mode, mode + 1};
      file.write_part<float>("/true_density", box,
                             view_of(density_of(built_in_[mode], grid, *speckles_, edge)));
    }
  }

  /// It lies two sides from the sample, and has a voxel per pixel.
  emc::Detector square_detector(const std::optional<emc::Volumes>& volumes) {
    side_ = side_.value_or(
        volumes
            ? std::clamp<Index>(std::lround(std::sqrt(2) * (reach_of(volumes->grid) - 1)), 4, 700)
            : 40);
    const auto side = static_cast<double>(*side_);
    stop_radius_ = stop_radius_.value_or(side / 16);
    return emc::detector_of({{*side_, *side_},
                             {(side - 1) / 2, (side - 1) / 2},
                             false,
                             2 * side,
                             2 * side,
                             1,
                             emc::Polarization::x,
                             *stop_radius_});
  }

  emc::Volumes particles_for(const emc::Detector& detector) {
    const Index side = emc::side_for(detector.reach(emc::Mask::merged));
    if (side > emc::ModelGrid::longest_side || detector.reach(emc::Mask::good) == 0) {
      throw InputError(
          fmt::format("{} has no good pixels, or needs a volume with a side over {}.\nUse another.",
                      detector.name, emc::ModelGrid::longest_side));
    }
    if (particles_.empty()) particles_ = {"cluster"};
    speckles_ = speckles_.value_or(4);
    emc::Volumes volumes{"the particle", 0, emc::grid_of(side, false, false), {}};
    for (const std::string& names : particles_) {
      for (const std::string& name : split(names, ", ")) {
        const std::vector<float> values =
            intensity_of(built_in_.emplace_back(particle_named(name)), volumes.grid, *speckles_,
                         detector.reach(emc::Mask::good));
        volumes.values.insert(volumes.values.end(), values.begin(), values.end());
        ++volumes.modes;
      }
    }
    if (volumes.modes == 0) particle_named(particles_[0]);
    return volumes;
  }

  Texts particles_;
  std::vector<emc::Particle> built_in_;
  std::optional<double> speckles_;
  std::string intensity_;
  std::string detector_;
  std::optional<Index> side_;
  std::optional<double> stop_radius_;
  Index frames_ = 2500;
  double photons_ = 300;
  Index fluence_shape_ = 8;
  std::optional<double> deviation_;
};

}  // namespace

Command emc_simulate_command() {
  return {"emc simulate", "Write a detector, diffraction frames of a particle, and the truth",
          "--particle cluster,rod --frames 5000 -o frames.h5", make_job<EmcSimulate>};
}

}  // namespace ff::jobs
