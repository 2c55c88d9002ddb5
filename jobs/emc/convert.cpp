#include "jobs/commands.hpp"
#include "jobs/output/result_job.hpp"
#include "src/core/length.hpp"
#include "src/emc/formats/cxi.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/io/image/preview.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

/// What a pass over the frames finds.
struct Conversion {
  std::vector<double> powder;  ///< each pixel's sum
  Index non_finite = 0;
  Index empty = 0;
  bool fractions = false;
};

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
                                          {"good", emc::MaskMeaning::good}},
                "What a value other than 0 means");
    options.heading("Detector");
    options.add("distance", distance_, "From the sample, such as 581mm (default: the file's)")
        .shown_as("LENGTH");
    options.add("pixel", pixel_, "A pixel's width, after any binning (default: the file's)")
        .shown_as("LENGTH");
    options.add("wavelength", wavelength_, "Such as 7.9A (default: from the file's energy)")
        .shown_as("LENGTH");
    options.add("center", center_, "The beam's row and column (default: the file's, or the middle)")
        .shown_as("Y,X")
        .length({2})
        .within(-1e6, 1e6);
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
    if (!mask_.empty()) raw.mask = io::open_array(mask_, {"/mask"});
    const Shape& shape = raw.frames->shape();
    context.log.note("{}: {} frame(s) of {} x {}{}", raw.frames->name(), shape[0], shape[1],
                     shape[2], raw.corrections);
    const emc::Detector detector = detector_for(context.log, raw);
    Outputs outputs(
        context, output_,
        MainArray{
            .dataset = "/powder", .shape = {shape[1], shape[2]}, .preview = io::write_log_preview});
    context.host->settle(context, 0);
    // A block of frames, and their lists of photons.
    if (context.ranks.rank() == 0)
      context.host->tables +=
          2 * std::min(element_count(shape), transfer_values + shape[1] * shape[2]) *
          Index{sizeof(float)};
    if (output_.dry_run) return context.log.answer("rank 0: all frames, a few at a time");

    outputs.write_alone([&](io::ResultFile& file) {
      write_detector(file, detector);
      const Conversion found = convert(context.log, raw.frames, detector, file);
      report(context.log, found, shape[0]);
      file.write_table("/powder", {shape[1], shape[2]}, found.powder, {{"axes", "y,x"}});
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

  emc::Detector detector_for(const Log& log, const emc::RawFrames& raw) {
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
    const char* origin = "as given";
    if (center_.empty() && raw.corner) {
      // The format has rows and columns run against y and x; many files have them run along.
      center_ = {std::abs((*raw.corner)[0]) / (*pixel * aspect) - 0.5,
                 std::abs((*raw.corner)[1]) / *pixel - 0.5};
      origin = "from corner_position";
      if (std::max(center_[0], center_[1]) >
          100 * static_cast<double>(std::max(shape[0], shape[1]))) {
        throw InputError(
            fmt::format("by corner_position in {}, the beam would be at row {:.0f}, column {:.0f}, "
                        "so it is probably not in metres.\nGive --center.",
                        data_, center_[0], center_[1]));
      }
    } else if (center_.empty()) {
      center_ = {static_cast<double>(shape[0] - 1) / 2, static_cast<double>(shape[1] - 1) / 2};
      origin = "the middle, as the file has no corner_position; check it in the preview";
    }
    log.note("distance {}, pixel {}, wavelength {}", distance_, pixel_,
             wavelength ? wavelength_ : "unknown");
    log.note("the beam is at row {:.2f}, column {:.2f}: {}", center_[0], center_[1], origin);
    if (std::min(center_[0], center_[1]) < 0 || center_[0] > static_cast<double>(shape[0] - 1) ||
        center_[1] > static_cast<double>(shape[1] - 1)) {
      log.warn("the beam lies outside the frames; if that is wrong, give --center");
    }
    ewald_radius_ = ewald_radius_.value_or(*distance / *pixel);
    emc::Detector detector = emc::detector_of({shape,
                                               {center_[0], center_[1]},
                                               raw.x_along_rows,
                                               *distance / *pixel,
                                               *ewald_radius_,
                                               aspect,
                                               polarization_,
                                               stop_radius_});
    detector.wavelength = wavelength.value_or(0) / angstrom;
    const std::vector<bool> defects = read_defects(raw, meaning_);
    for (std::size_t i = 0; i < defects.size(); ++i) {
      if (defects[i]) detector.pixels[i].mask = emc::Mask::ignored;
    }
    log.note("{}", describe(detector));
    if (detector.count(emc::Mask::good) == 0) {
      throw InputError(
          fmt::format("no pixel of {} is left to orient frames by.\nCheck --stoprad, and whether "
                      "the mask needs --mask-marks good.",
                      data_));
    }
    if (2 * std::count(defects.begin(), defects.end(), true) > std::ssize(defects)) {
      log.warn(
          "the mask marks most pixels as bad; if it marks the good ones, add --mask-marks good");
    }
    return detector;
  }

  Conversion convert(const Log& log, const Source& frames, const emc::Detector& detector,
                     io::ResultFile& file) const {
    const Index pixels = std::ssize(detector.pixels);
    const Index count = frames->shape()[0];
    emc::PhotonWriter writer(file, count, pixels, real_);
    Conversion found{std::vector<double>(pixels)};
    Progress progress(log, "frames");
    emc::for_each_frame_block(frames, {}, [&](const View<float>& block, Index first) {
      for (Index frame = 0; frame < block.extent(0); ++frame)
        convert_frame(detector, block.data() + frame * pixels, found);
      writer.append(block);
      progress.update(static_cast<double>(first + block.extent(0)) / static_cast<double>(count));
    });
    return found;
  }

  void convert_frame(const emc::Detector& detector, float* values, Conversion& found) const {
    bool empty = true;
    for (std::size_t pixel = 0; pixel < detector.pixels.size(); ++pixel) {
      const float value = std::exchange(values[pixel], 0);
      if (detector.pixels[pixel].mask == emc::Mask::ignored) continue;
      if (!std::isfinite(value)) {
        ++found.non_finite;
        continue;
      }
      found.fractions = found.fractions || value != std::floor(value);
      const double photons = value / units_.value_or(1);
      values[pixel] = static_cast<float>(real_ ? photons : std::max(0.0, std::nearbyint(photons)));
      found.powder[pixel] += values[pixel];
      empty = empty && values[pixel] == 0;
    }
    found.empty += empty ? 1 : 0;
  }

  void report(const Log& log, const Conversion& found, Index frames) const {
    if (found.empty == frames) {
      throw InputError(fmt::format(
          "{} gives no photons at all in its {} frame(s).\nCheck --units-per-photon and the mask.",
          data_, frames));
    }
    log.note("a frame has {:.7g} photons on average",
             std::accumulate(found.powder.begin(), found.powder.end(), 0.0) /
                 static_cast<double>(frames));
    if (found.non_finite > 0)
      log.warn("{} non-finite value(s) in unmasked pixels are taken as 0", found.non_finite);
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
  emc::MaskMeaning meaning_ = emc::MaskMeaning::cxi_bits;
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
