#include "jobs/commands.hpp"
#include "jobs/emc/particles.hpp"
#include "jobs/output/result_job.hpp"
#include "src/core/length.hpp"
#include "src/core/memory_plan.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/formats/panel_detector.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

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

/// Throws InputError unless the geometry needs nothing from a file but one dataset [frame, ...].
void require_plain(const emc::Geom& geom, const emc::PanelLayout& layout) {
  const emc::PanelLayout::Dataset& data = layout.datasets[0];
  bool plain = layout.datasets.size() == 1 && data.axes[0] == emc::GeomPanel::frame &&
               data.name.find('%') == std::string::npos &&
               data.name.find('/', 1) != std::string::npos;
  for (const emc::GeomPanel& panel : geom.panels)
    plain = plain && panel.masks.empty() && panel.distance.dataset.empty();
  for (const emc::Stated& stated :
       {geom.wavelength.value_or(emc::Stated()), geom.energy.value_or(emc::Stated()), geom.shift[0],
        geom.shift[1]})
    plain = plain && stated.dataset.empty();
  if (plain) return;
  throw InputError(
      fmt::format("{} needs more from its file than one dataset in a group, with dim0 = %.\nGive "
                  "numbers for clen and the wavelength, and no masks; or convert a real run, and "
                  "give that result as --detector.",
                  geom.name));
}

class EmcSimulate final : public ResultJob {
 public:
  void declare(Options& options) override {
    output_.declare(options, "/truth as .npy").required();
    particles_.declare(options);
    options.heading("Experiment");
    options.add("detector", detector_, "A detector file (default: a square one)").path();
    options
        .add("geom", geom_,
             "Instead, CrystFEL's geometry; the raw frames that it names are written too")
        .path();
    options
        .add("side", side_,
             "The square detector's, in pixels (default: 40, or what fits the volume)")
        .within(4, 700);
    options
        .add("stoprad", stop_radius_,
             "Its beamstop's radius, in pixels (default: a sixteenth of the side)")
        .within(0, 1000);
    options.add("distance", distance_, "From the sample to it, such as 400mm (default: two sides)")
        .shown_as("LENGTH");
    options.add("pixel", pixel_, "The width of its pixels, with --distance").shown_as("LENGTH");
    options.add("wavelength", wavelength_, "Such as 5A (default: the detector's, if it has one)")
        .shown_as("LENGTH");
    options
        .add("background", background_,
             "Photons of a streak and a haze in a frame's good pixels (default: the detector's "
             "background)")
        .within(0, 1e9);
    options.add("frames", frames_, "How many frames").within(1, emc::most_frames);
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
    particles_.open(context.log);
    emc::Detector detector = open_detector(context.log);
    context.log.note("{}", describe(detector));
    emc::Volumes truth = particles_.plan(context, detector);
    const RankPlan all{describe_range("frames", {0, frames_}), exposure_bytes(truth, detector)};
    check_memory(context, all);
    Outputs outputs(
        context, output_,
        MainArray{.dataset = "/truth", .shape = truth.shape(), .preview = io::write_log_preview});
    if (output_.dry_run) return;

    outputs.write_alone([&](io::ResultFile& file) {
      particles_.brighten(context.log, detector, truth);
      const std::vector<emc::Shot> shots =
          emc::draw_shots(frames_, truth.modes, fluence_shape_, output_.seed);
      emc::PhotonWriter writer(file, frames_, std::ssize(detector.pixels), deviation_.has_value());
      const emc::Noise noise{!deviation_, static_cast<float>(deviation_.value_or(0)),
                             static_cast<std::uint64_t>(output_.seed)};
      Progress progress(context.log, "frames");
      expose_frames(context.device(), truth, detector, shots, noise,
                    [&](const View<const float>& frames, Index first) {
                      writer.write(frames, first);
                      if (raw_) write_raw(file, frames, first);
                      progress.update(static_cast<double>(first + frames.extent(0)) /
                                      static_cast<double>(frames_));
                    });
      write_detector(file, detector);
      write_shots(file, shots);
      particles_.write_densities(file, truth, detector.reach(emc::Mask::good));
      file.write_whole<float>("/truth", truth.shape(), view_of(truth.values),
                              volume_attributes(truth.grid, truth.voxel_size));
    });
  }

 private:
  /// Frames as a geometry expects them.
  struct RawDataset {
    std::string name;
    Shape frame;
    std::vector<double> units;  ///< per photon, in each pixel
  };

  emc::Detector open_detector(const Log& log) {
    refuse_rivals({{"detector", !detector_.empty()}, {"geom", !geom_.empty()}}, "the detector");
    const bool square = detector_.empty() && geom_.empty();
    refuse_idle({{"side", side_ && !square},
                 {"stoprad", stop_radius_ && !detector_.empty()},
                 {"distance", !distance_.empty() && !square},
                 {"pixel", !pixel_.empty() && !square}},
                geom_.empty() ? "with --detector" : "with --geom",
                geom_.empty() ? "drop --detector" : "drop --geom");
    const std::optional<double> wavelength = parse_length(wavelength_, "--wavelength");
    emc::Detector detector = square          ? square_detector()
                             : geom_.empty() ? emc::read_detector(detector_)
                                             : panels_detector(log, wavelength);
    if (wavelength) detector.wavelength = *wavelength / angstrom;
    if (background_) detector.background.clear();
    if (background_ > 0) detector.background = stray_light(detector, *background_);
    if (!deviation_) return detector;
    if (!detector.background.empty())
      throw InputError(
          "a background belongs to counts.\nDrop --normal-noise, or give --background 0.");
    detector.simplify();
    return detector;
  }

  /// It has a voxel per pixel.
  emc::Detector square_detector() {
    const std::optional<emc::ModelGrid> grid = particles_.given_grid();
    side_ = side_.value_or(
        grid ? std::clamp<Index>(std::lround(std::sqrt(2) * (reach_of(*grid) - 1)), 4, 700) : 40);
    const auto side = static_cast<double>(*side_);
    stop_radius_ = stop_radius_.value_or(side / 16);
    const std::optional<double> metres = parse_length(distance_, "--distance");
    const std::optional<double> pixel = parse_length(pixel_, "--pixel");
    const double distance = metres && pixel ? *metres / *pixel : 2 * side;
    if (metres.has_value() != pixel.has_value() || distance < 1 || distance > 1e7)
      throw InputError(
          "--distance and --pixel go together, for a distance of 1 to 1e7 pixels.\nGive both, such "
          "as 400mm and 1mm.");
    return emc::detector_of({{*side_, *side_},
                             {(side - 1) / 2, (side - 1) / 2},
                             false,
                             distance,
                             distance,
                             1,
                             emc::Polarization::x,
                             *stop_radius_});
  }

  emc::Detector panels_detector(const Log& log, std::optional<double> wavelength) {
    const emc::Geom geom = emc::read_geom(geom_);
    for (const std::string& warning : geom.warnings) log.warn("{}", warning);
    const emc::PanelLayout layout(geom);
    require_plain(geom, layout);
    const emc::PlacedPanels panels(geom, layout, 1);
    if (!wavelength) wavelength = wavelength_of(geom);
    emc::Detector detector = panels.detector(panels.distance(), emc::Polarization::x);
    detector.wavelength = wavelength.value_or(0) / angstrom;
    const std::vector<emc::Mask> masks = panels.masks(log, stop_radius_.value_or(0));
    const std::vector<emc::Response> responses = panels.responses({}, wavelength);
    raw_ = {layout.datasets[0].name, layout.datasets[0].shape, {}};
    for (Index pixel = 0; pixel < layout.pixels; ++pixel) {
      detector.pixels[pixel].mask = masks[pixel];
      raw_->units.push_back(responses[std::max(layout.panel_of_pixel[pixel], 0)].units);
    }
    return detector;
  }

  void write_raw(io::ResultFile& file, const View<const float>& frames, Index first) const {
    const auto& [name, frame, units] = raw_.value();
    Box box = whole_box(frame);
    box.insert(box.begin(), {0, frames_});
    if (first == 0) file.create<float>(name, shape_of(box), {{"units", "adu"}});
    box[0] = Range{0, frames.extent(0)}.shifted(first);
    std::vector<float> values = download(frames);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] *= static_cast<float>(units[i % units.size()]);
    file.write_part<float>(name, box, view_of(values));
  }

  Particles particles_;
  std::string detector_;
  std::string geom_;
  std::optional<Index> side_;
  std::optional<double> stop_radius_;
  std::string distance_;
  std::string pixel_;
  std::string wavelength_;
  std::optional<double> background_;
  Index frames_ = 2500;
  Index fluence_shape_ = 8;
  std::optional<double> deviation_;
  std::optional<RawDataset> raw_;
};

}  // namespace

Command emc_simulate_command() {
  return {"emc simulate", "Write a detector, diffraction frames of a particle, and the truth",
          "--particle cluster,rod --frames 5000 -o frames.h5", make_job<EmcSimulate>};
}

}  // namespace ff::jobs
