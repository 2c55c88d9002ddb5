#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "src/core/length.hpp"
#include "src/emc/data/beam_centre.hpp"
#include "src/emc/data/conversion.hpp"
#include "src/emc/formats/cxi.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

/// The sum of up to 256 frames, evenly chosen; NaN where a pixel is masked.
std::vector<float> sample_powder(const ArraySource& frames, const std::vector<emc::Mask>& masks) {
  const Index count = frames.shape()[0];
  const Index taken = std::min({count, Index{256}, ceil_div(Index{1} << 26, std::ssize(masks))});
  std::vector<float> sums(masks.size());
  Box box = whole_box(frames.shape());
  for (Index i = 0; i < taken; ++i) {
    box[0] = Range{0, 1}.shifted(i * count / taken);
    std::ranges::transform(sums, read_values<float>(frames, box), sums.begin(), std::plus<>());
  }
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] = masks[i] == emc::Mask::ignored ? NAN : sums[i];
  return sums;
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
    options.add("units-per-photon", units_, "Detector units that make one photon (default: 1)")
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
    options.heading("Detector");
    options.add("distance", distance_, "From the sample, such as 581mm (default: the file's)")
        .shown_as("LENGTH");
    options.add("pixel", pixel_, "A pixel's width in the file, before --bin (default: the file's)")
        .shown_as("LENGTH");
    options.add("wavelength", wavelength_, "Such as 7.9A (default: from the file's energy)")
        .shown_as("LENGTH");
    options.add("center", center_, "The beam's row and column (default: the file's, or else found)")
        .shown_as("Y,X")
        .length({2})
        .within(-1e6, 1e6);
    options
        .add("find-center", find_center_,
             "Find it by Friedel symmetry (default: where the file has none)")
        .unrecorded();
    options
        .add("ewald-rad", ewald_radius_,
             "In voxels (default: the distance in pixels, for a voxel per pixel)")
        .within(1e-3, 1e9);
    options.add("stoprad", stop_radius_, "Ignore what is nearer to the beam than this many pixels")
        .within(0, 1e6);
    options.add("polarization", polarization_,
                Choices<emc::Polarization>{{"x", emc::Polarization::x},
                                           {"y", emc::Polarization::y},
                                           {"none", emc::Polarization::none}},
                "Of the beam; x runs along a row, unless basis_vectors differ");
  }

  void run(const Context& context) override {
    emc::RawFrames raw = emc::open_raw_frames(data_);
    meaning_ = mask_.empty() ? meaning_.value_or(emc::MaskMeaning::cxi_bits)
                             : use_mask(mask_, meaning_, raw);
    const Shape& shape = raw.frames->shape();
    context.log.note("{}: {} frame(s) of {} x {}{}", raw.frames->name(), shape[0], shape[1],
                     shape[2], raw.corrections);
    if (bin_ > std::min(shape[1], shape[2]))
      throw InputError(fmt::format("--bin is {}, but {} has frames of {} x {}.", bin_, data_,
                                   shape[1], shape[2]));
    std::vector<emc::Mask> masks = read_defects(raw, *meaning_);
    if (2 * std::ranges::count(masks, emc::Mask::ignored) > std::ssize(masks))
      context.log.warn(
          "the mask marks most pixels as bad; if it marks the good ones, add --mask-marks good");
    emc::Detector detector = detector_for(context.log, raw, masks);
    for (Index i = 0; bin_ == 1 && i < std::ssize(masks); ++i)
      masks[i] = std::max(masks[i], detector.pixels[i].mask);
    emc::Conversion conversion({shape[1], shape[2]}, masks, bin_, units_.value_or(1), real_);
    apply_masks(context.log, conversion.masks(), detector);
    Outputs outputs(
        context, output_,
        MainArray{
            .dataset = "/powder", .shape = conversion.shape(), .preview = io::write_log_preview});
    context.host->settle(context, 0);
    // A block of frames, and their lists of photons.
    if (context.ranks.rank() == 0)
      context.host->tables +=
          2 * std::min(element_count(shape), transfer_values + shape[1] * shape[2]) *
          Index{sizeof(float)};
    if (output_.dry_run) return context.log.answer("rank 0: all frames, a few at a time");

    outputs.write_alone([&](io::ResultFile& file) {
      convert(context.log, raw.frames, conversion, file);
      const std::vector<Index> faults = conversion.faults();
      const Index gaps = ignore_gaps(data_, faults, shape[0], detector);
      write_detector(file, detector);
      report(context.log, conversion, shape[0],
             std::reduce(faults.begin(), faults.end()) - gaps * shape[0]);
      file.write_table("/powder", conversion.shape(), conversion.powder, {{"axes", "y,x"}});
    });
  }

 private:
  /// The option's length, or else the file's if it is plausible. Stores it in the option.
  std::optional<double> length_from(std::string& text, const std::string& option,
                                    std::optional<double> found, double least, double most) const {
    if (!text.empty()) return parse_length(text, option);
    if (!found) return std::nullopt;
    if (*found < least || *found > most) {
      throw InputError(
          fmt::format("by {}, {} would be {:g} m, so the file is probably not in SI units.\nGive "
                      "{} with its unit.",
                      data_, option, *found, option));
    }
    text = length_text(*found);
    return found;
  }

  emc::Detector detector_for(const Log& log, const emc::RawFrames& raw,
                             const std::vector<emc::Mask>& masks) {
    const double aspect =
        raw.pixel_width && raw.pixel_height ? *raw.pixel_height / *raw.pixel_width : 1;
    const std::optional<double> pixel = length_from(pixel_, "--pixel", raw.pixel_width, 1e-7, 1e-2);
    const std::optional<double> distance =
        length_from(distance_, "--distance", raw.distance, 1e-3, 30);
    const std::optional<double> wavelength =
        length_from(wavelength_, "--wavelength", raw.wavelength, 1e-13, 1e-5);
    if (!pixel || !distance) {
      throw InputError(fmt::format("{} does not give the {}.\nAdd it, such as {}.", data_,
                                   pixel ? "detector's distance" : "pixel size",
                                   pixel ? "--distance 581mm" : "--pixel 75um"));
    }
    const Shape shape{raw.frames->shape()[1], raw.frames->shape()[2]};
    log.note("distance {}, pixel {}, wavelength {}", distance_, pixel_,
             wavelength ? wavelength_ : "unknown");
    place_beam(log, raw, masks, {*pixel * aspect, *pixel});
    if (std::min(center_[0], center_[1]) < 0 || center_[0] > static_cast<double>(shape[0] - 1) ||
        center_[1] > static_cast<double>(shape[1] - 1)) {
      log.warn("the beam lies outside the frames; if that is wrong, give --center");
    }
    const auto bin = static_cast<double>(bin_);
    const auto binned = [&](double place) { return (place + 0.5) / bin - 0.5; };
    ewald_radius_ = ewald_radius_.value_or(*distance / *pixel / bin);
    emc::Detector detector = emc::detector_of({{shape[0] / bin_, shape[1] / bin_},
                                               {binned(center_[0]), binned(center_[1])},
                                               raw.x_along_rows,
                                               *distance / *pixel / bin,
                                               *ewald_radius_,
                                               aspect,
                                               polarization_,
                                               stop_radius_ / bin});
    detector.wavelength = wavelength.value_or(0) / angstrom;
    return detector;
  }

  /// Sets center_. `pixel` is a pixel's height and width.
  void place_beam(const Log& log, const emc::RawFrames& raw, const std::vector<emc::Mask>& masks,
                  std::array<double, 2> pixel) {
    refuse_rivals({{"center", !center_.empty()}, {"find-center", find_center_ == true}},
                  "the beam's place");
    const Shape shape{raw.frames->shape()[1], raw.frames->shape()[2]};
    const bool searches = find_center_.value_or(center_.empty() && !raw.corner && !raw.beam);
    std::string origin = "as given";
    if (center_.empty() && raw.corner) {
      // The format has rows and columns run against y and x; many files have them run along.
      center_ = {std::abs((*raw.corner)[0]) / pixel[0] - 0.5,
                 std::abs((*raw.corner)[1]) / pixel[1] - 0.5};
      origin = "from corner_position";
      if (std::max(center_[0], center_[1]) >
          100 * static_cast<double>(std::max(shape[0], shape[1]))) {
        throw InputError(
            fmt::format("by corner_position in {}, the beam would be at row {:.0f}, column {:.0f}, "
                        "so it is probably not in metres.\nGive --center.",
                        data_, center_[0], center_[1]));
      }
    } else if (center_.empty() && raw.beam) {
      center_ = {(*raw.beam)[0], (*raw.beam)[1]};
      origin = "from cy and cx";
    } else if (center_.empty()) {
      center_ = {static_cast<double>(shape[0] - 1) / 2, static_cast<double>(shape[1] - 1) / 2};
      origin = "the middle, as the file does not tell";
    }
    if (searches) {
      const auto found =
          emc::find_beam_centre(sample_powder(*raw.frames, masks), shape, {center_[0], center_[1]});
      if (!found || found->mismatch > 0.3) {
        origin += "; the frames have no clear symmetry, so check it in the preview";
      } else if (found->mismatch < found->mismatch_at_start / 2 || find_center_) {
        center_ = {found->place[0], found->place[1]};
        origin = fmt::format("by Friedel symmetry, whose mismatch falls from {:.2g} to {:.2g}",
                             found->mismatch_at_start, found->mismatch);
      } else {
        origin += "; Friedel symmetry agrees";
      }
    }
    log.note("the beam is at row {:.2f}, column {:.2f}: {}", center_[0], center_[1], origin);
  }

  void apply_masks(const Log& log, const std::vector<emc::Mask>& masks,
                   emc::Detector& detector) const {
    for (std::size_t i = 0; i < masks.size(); ++i)
      detector.pixels[i].mask = std::max(detector.pixels[i].mask, masks[i]);
    log.note("{}", describe(detector));
    if (detector.count(emc::Mask::good) == 0) {
      throw InputError(
          fmt::format("no pixel of {} is left to orient frames by.\nCheck --stoprad, and whether "
                      "the mask needs --mask-marks good.",
                      data_));
    }
  }

  void convert(const Log& log, const Source& frames, emc::Conversion& conversion,
               io::ResultFile& file) const {
    const Index count = frames->shape()[0];
    emc::PhotonWriter writer(file, count, element_count(conversion.shape()), real_);
    Progress progress(log, "frames");
    emc::for_each_frame_block(frames, {0, frames->shape()[0]}, {},
                              [&](const View<float>& block, Index first) {
                                writer.append(conversion.convert(block));
                                progress.update(static_cast<double>(first + block.extent(0)) /
                                                static_cast<double>(count));
                              });
  }

  void report(const Log& log, const emc::Conversion& found, Index frames, Index non_finite) const {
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
    if (found.fractions && !units_ && !real_) {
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
  std::optional<bool> find_center_;
  std::string distance_;
  std::string pixel_;
  std::string wavelength_;
  std::vector<double> center_;
  std::optional<double> ewald_radius_;
  double stop_radius_ = 0;
  emc::Polarization polarization_ = emc::Polarization::x;
};

}  // namespace

Command emc_convert_command() {
  return {"emc convert", "Turn CXI frames into photons and a detector",
          "hits.cxi --units-per-photon 130 -o photons.h5", make_job<EmcConvert>};
}

}  // namespace ff::jobs
