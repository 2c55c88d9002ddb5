#include "jobs/commands.hpp"
#include "jobs/emc/flat_detector.hpp"
#include "jobs/output/result_job.hpp"
#include "src/core/length.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/panel_detector.hpp"
#include "src/emc/formats/panel_frames.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

/// Frames in detector units, and what is to become of their pixels.
struct RawRun {
  Source frames;
  emc::Conversion::RawPixels pixels;
  emc::Detector detector;
  Shape picture;
  std::function<std::vector<double>(const std::vector<double>&)> assemble = std::identity();
};

/// Each rank converts a share of the frames. HDF5 cannot write rows of varying length in parallel,
/// so the others pass their blocks to rank 0, which alone has the writer.
void convert_frames(const Context& context, const Source& frames, emc::Conversion& conversion,
                    emc::PhotonWriter* writer) {
  const Communicator& ranks = context.ranks;
  const Index count = frames->shape()[0];
  const Index pixels = std::ssize(conversion.powder);
  const auto share = [&](int rank) { return share_of({0, count}, ranks.size(), rank); };
  const View<float> nothing(nullptr, {0, pixels}, Device::cpu);
  std::vector<std::vector<Range>> blocks(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank)
    blocks[rank] = emc::frame_blocks(share(rank), element_count(frames->shape()) / count);
  const Progress progress(context.log, "frames");
  std::size_t round = 0;
  emc::for_each_frame_block(
      frames, share(ranks.rank()), {}, [&](const View<float>& raw, Index first) {
        const View<float> block = conversion.convert(raw);
        if (writer == nullptr) return ranks.exchange(block, 0, nothing, 0);
        writer->write(block, first);
        // No share is larger than rank 0's, whose block is now free.
        for (int rank = 1; rank < ranks.size() && round < blocks[rank].size(); ++rank) {
          const View<float> theirs = block.part({0, blocks[rank][round].size()});
          ranks.exchange(nothing, rank, theirs, rank);
          writer->write(theirs, blocks[rank][round].begin);
        }
        progress.update(static_cast<double>(++round) / static_cast<double>(blocks[0].size()));
      });
}

class EmcConvert final : public ResultJob {
 public:
  void declare(Options& options) override {
    options.add("data", data_, "A CXI file, or an array of frames [frame, y, x]")
        .positional()
        .path()
        .required();
    output_.declare(options, "/powder as .npy").required();
    options.heading("Input");
    options.add("geom", geom_, "CrystFEL's geometry, for a detector of several panels").path();
    options
        .add("units-per-photon", units_,
             "Detector units that make one photon (default: the geometry's, or 1)")
        .within(1e-30, 1e30);
    options.add("real", real_,
                "Keep real values, for the Gaussian model, and do not round to counts");
    options.add("mask", mask_, "Bad pixels [y, x] or [frame, y, x] (default: the file's)").path();
    options.add("mask-marks", meaning_,
                Choices<emc::MaskMeaning>{{"cxi-bits", emc::MaskMeaning::cxi_bits},
                                          {"bad", emc::MaskMeaning::bad},
                                          {"good", emc::MaskMeaning::good},
                                          {"dragonfly", emc::MaskMeaning::dragonfly}},
                "What a value other than 0 means (default: cxi-bits, but dragonfly for a --mask of "
                "0, 1 and 2)");
    options.add("bin", bin_, "Sum this many rows and columns into one pixel").within(1, 1024);
    flat_.declare(options);
  }

  void run(const Context& context) override {
    RawRun raw = geom_.empty() ? open_flat(context.log) : open_panels(context);
    emc::Detector& detector = raw.detector;
    const Index frames = raw.frames->shape()[0];
    const Index raw_pixels = std::ssize(raw.pixels.targets);
    const bool scaled = std::ranges::any_of(
        raw.pixels.responses, [](const emc::Response& panel) { return panel.units != 1; });
    emc::Conversion conversion(std::move(raw.pixels), real_, detector);
    require_good_pixels(detector);
    Outputs outputs(
        context, output_,
        MainArray{.dataset = "/powder", .shape = raw.picture, .preview = io::write_log_preview});
    context.host->settle(context, 0);
    // A block of frames, and their lists of photons.
    context.host->tables +=
        2 * std::min(frames * raw_pixels, transfer_values + raw_pixels) * Index{sizeof(float)};
    if (output_.dry_run) {
      context.log.note("{}", describe(detector));
      for (int rank = 0; rank < context.ranks_to_plan(); ++rank)
        context.log.answer(
            "rank {}: {}, a few at a time", rank,
            describe_range("frames", share_of({0, frames}, context.ranks_to_plan(), rank)));
      return;
    }
    const auto convert = [&](emc::PhotonWriter* writer) {
      convert_frames(context, raw.frames, conversion, writer);
      return conversion.finish(context.ranks, detector);
    };
    if (context.ranks.rank() > 0) convert(nullptr);
    outputs.write_alone([&](io::ResultFile& file) {
      emc::PhotonWriter writer(file, frames, std::ssize(detector.pixels), real_);
      const std::vector<Index> faults = convert(&writer);
      const Index gaps = ignore_gaps(data_, faults, frames, detector);
      require_good_pixels(detector);
      context.log.note("{}", describe(detector));
      write_detector(file, detector);
      report(context.log, conversion, frames,
             std::reduce(faults.begin(), faults.end()) - gaps * frames, scaled);
      file.write_table("/powder", raw.picture, raw.assemble(conversion.powder), {{"axes", "y,x"}});
    });
  }

 private:
  RawRun open_flat(const Log& log) {
    emc::RawFrames raw = emc::open_raw_frames(data_);
    meaning_ = mask_.empty() ? meaning_.value_or(emc::MaskMeaning::cxi_bits)
                             : use_mask(mask_, meaning_, raw);
    const Shape& shape = raw.frames->shape();
    log.note("{}: {} frame(s) of {} x {}{}", raw.frames->name(), shape[0], shape[1], shape[2],
             raw.corrections);
    if (bin_ > std::min(shape[1], shape[2]))
      throw InputError(fmt::format("--bin is {}, but {} has frames of {} x {}.", bin_, data_,
                                   shape[1], shape[2]));
    const std::vector<emc::Mask> masks = read_defects(raw, *meaning_);
    if (2 * std::ranges::count(masks, emc::Mask::ignored) > std::ssize(masks))
      log.warn(
          "the mask marks most pixels as bad; if it marks the good ones, add --mask-marks good");
    return {raw.frames,
            {emc::binning_of({shape[1], shape[2]}, bin_), masks, {{units_.value_or(1)}}},
            flat_.detector_for(log, raw, masks, bin_),
            {shape[1] / bin_, shape[2] / bin_}};
  }

  RawRun open_panels(const Context& context) {
    refuse_idle({{"mask", !mask_.empty()},
                 {"mask-marks", meaning_.has_value()},
                 {"pixel", !flat_.pixel.empty()},
                 {"center", !flat_.center.empty()},
                 {"find-center", flat_.find_center == true}},
                "beside --geom", "put it into the geometry");
    emc::Geom& geom = geometry_.emplace(emc::read_geom(geom_));
    for (const std::string& warning : geom.warnings) context.log.warn("{}", warning);
    if (const std::optional<double> distance = parse_length(flat_.distance, "--distance")) {
      for (emc::GeomPanel& panel : geom.panels) panel.distance = {*distance};
    }
    if (const std::optional<double> wavelength = parse_length(flat_.wavelength, "--wavelength")) {
      geom.wavelength = emc::Stated{*wavelength};
      geom.energy.reset();
    }
    const emc::PanelFrames& stored = panel_frames_.emplace(geom, data_);
    stored.settle(geom);
    const emc::PlacedPanels panels(geom, stored.layout, bin_);
    const std::optional<double> wavelength = wavelength_of(geom);
    if (wavelength && flat_.wavelength.empty()) flat_.wavelength = length_text(*wavelength);
    flat_.ewald_radius = flat_.ewald_radius.value_or(panels.distance());
    context.log.note("{}: {} frame(s) of {} panel(s), {:.5g} pixels from the sample; wavelength {}",
                     stored.frames->name(), stored.frames->shape()[0], geom.panels.size(),
                     panels.distance(), wavelength ? flat_.wavelength : "unknown");
    RawRun raw{stored.frames,
               {panels.targets(), panels.masks(context.log, flat_.stop_radius),
                panels.responses(units_, wavelength), stored.layout.panel_of_pixel},
               panels.detector(*flat_.ewald_radius, flat_.polarization),
               panels.picture_shape(),
               [panels](const std::vector<double>& powder) { return panels.assemble(powder); }};
    stored.apply_masks(geom, context.ranks, raw.pixels.masks);
    raw.detector.wavelength = wavelength.value_or(0) / angstrom;
    return raw;
  }

  void require_good_pixels(const emc::Detector& detector) const {
    if (detector.count(emc::Mask::good) > 0) return;
    throw InputError(
        fmt::format("no pixel of {} is left to orient frames by.\nCheck --stoprad, and {}.", data_,
                    geom_.empty() ? "whether the mask needs --mask-marks good"
                                  : "the geometry's masks and flags"));
  }

  void report(const Log& log, const emc::Conversion& found, Index frames, Index non_finite,
              bool scaled) const {
    if (found.empty == frames) {
      throw InputError(fmt::format(
          "{} gives no photons at all in its {} frame(s).\nCheck --units-per-photon and the mask.",
          data_, frames));
    }
    log.note("a frame has {:.7g} photons on average",
             std::accumulate(found.powder.begin(), found.powder.end(), 0.0) /
                 static_cast<double>(frames));
    if (non_finite > 0)
      log.warn("{} non-finite value(s) in unmasked pixels are taken as 0", non_finite);
    if (found.empty > 0) log.warn("{} frame(s) are empty", found.empty);
    if (found.fractions && !units_ && !scaled && !real_) {
      log.warn(
          "the values are not whole, so they are probably not photons; --units-per-photon scales "
          "them before rounding");
    }
  }

  std::string data_;
  std::optional<double> units_;
  bool real_ = false;
  std::string mask_;
  std::optional<emc::MaskMeaning> meaning_;
  Index bin_ = 1;
  FlatDetector flat_;
  std::string geom_;
  std::optional<emc::Geom> geometry_;
  std::optional<emc::PanelFrames> panel_frames_;
};

}  // namespace

Command emc_convert_command() {
  return {"emc convert", "Turn CXI frames into photons and a detector",
          "hits.cxi --units-per-photon 130 -o photons.h5", make_job<EmcConvert>};
}

}  // namespace ff::jobs
