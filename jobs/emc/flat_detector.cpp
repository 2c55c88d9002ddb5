#include "jobs/emc/flat_detector.hpp"

#include "src/core/length.hpp"
#include "src/emc/data/beam_centre.hpp"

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

/// The option's length, or else the file's if it is plausible. Stores it in the option.
std::optional<double> length_from(std::string& text, const std::string& option,
                                  std::optional<double> found, double least, double most,
                                  const std::string& file) {
  if (!text.empty()) return parse_length(text, option);
  if (!found) return std::nullopt;
  if (*found < least || *found > most) {
    throw InputError(
        fmt::format("by {}, {} would be {:g} m, so the file is probably not in SI units.\nGive "
                    "{} with its unit.",
                    file, option, *found, option));
  }
  text = length_text(*found);
  return found;
}

}  // namespace

void FlatDetector::declare(Options& options) {
  options.heading("Detector");
  options.add("distance", distance, "From the sample, such as 581mm (default: the file's)")
      .shown_as("LENGTH");
  options.add("pixel", pixel, "A pixel's width in the file, before --bin (default: the file's)")
      .shown_as("LENGTH");
  options.add("wavelength", wavelength, "Such as 7.9A (default: from the file's energy)")
      .shown_as("LENGTH");
  options.add("center", center, "The beam's row and column (default: the file's, or else found)")
      .shown_as("Y,X")
      .length({2})
      .within(-1e6, 1e6);
  options
      .add("find-center", find_center,
           "Find it by Friedel symmetry (default: where the file has none)")
      .unrecorded();
  options
      .add("ewald-rad", ewald_radius,
           "In voxels (default: the distance in pixels, for a voxel per pixel)")
      .within(1e-3, 1e9);
  options.add("stoprad", stop_radius, "Ignore what is nearer to the beam than this many pixels")
      .within(0, 1e6);
  options.add("polarization", polarization,
              Choices<emc::Polarization>{{"x", emc::Polarization::x},
                                         {"y", emc::Polarization::y},
                                         {"none", emc::Polarization::none}},
              "Of the beam; x runs along a row, unless basis_vectors differ");
}

emc::Detector FlatDetector::detector_for(const Log& log, const emc::RawFrames& raw,
                                         const std::vector<emc::Mask>& masks, Index bin_side) {
  const std::string& file = raw.frames->name();
  const double aspect =
      raw.pixel_width && raw.pixel_height ? *raw.pixel_height / *raw.pixel_width : 1;
  const std::optional<double> width =
      length_from(pixel, "--pixel", raw.pixel_width, 1e-7, 1e-2, file);
  const std::optional<double> depth =
      length_from(distance, "--distance", raw.distance, 1e-3, 30, file);
  const std::optional<double> wave =
      length_from(wavelength, "--wavelength", raw.wavelength, 1e-13, 1e-5, file);
  if (!width || !depth) {
    throw InputError(fmt::format("{} does not give the {}.\nAdd it, such as {}.", file,
                                 width ? "detector's distance" : "pixel size",
                                 width ? "--distance 581mm" : "--pixel 75um"));
  }
  const Shape shape{raw.frames->shape()[1], raw.frames->shape()[2]};
  log.note("distance {}, pixel {}, wavelength {}", distance, pixel, wave ? wavelength : "unknown");
  place_beam(log, raw, masks, {*width * aspect, *width});
  if (std::min(center[0], center[1]) < 0 || center[0] > static_cast<double>(shape[0] - 1) ||
      center[1] > static_cast<double>(shape[1] - 1)) {
    log.warn("the beam lies outside the frames; if that is wrong, give --center");
  }
  const auto bin = static_cast<double>(bin_side);
  const auto binned = [&](double place) { return (place + 0.5) / bin - 0.5; };
  ewald_radius = ewald_radius.value_or(*depth / *width / bin);
  emc::Detector detector = emc::detector_of({{shape[0] / bin_side, shape[1] / bin_side},
                                             {binned(center[0]), binned(center[1])},
                                             raw.x_along_rows,
                                             *depth / *width / bin,
                                             *ewald_radius,
                                             aspect,
                                             polarization,
                                             stop_radius / bin});
  detector.wavelength = wave.value_or(0) / angstrom;
  return detector;
}

void FlatDetector::place_beam(const Log& log, const emc::RawFrames& raw,
                              const std::vector<emc::Mask>& masks, std::array<double, 2> sides) {
  refuse_rivals({{"center", !center.empty()}, {"find-center", find_center == true}},
                "the beam's place");
  const Shape shape{raw.frames->shape()[1], raw.frames->shape()[2]};
  const bool searches = find_center.value_or(center.empty() && !raw.corner && !raw.beam);
  std::string origin = "as given";
  if (center.empty() && raw.corner) {
    // The format has rows and columns run against y and x; many files have them run along.
    center = {std::abs((*raw.corner)[0]) / sides[0] - 0.5,
              std::abs((*raw.corner)[1]) / sides[1] - 0.5};
    origin = "from corner_position";
    if (std::max(center[0], center[1]) > 100 * static_cast<double>(std::max(shape[0], shape[1]))) {
      throw InputError(
          fmt::format("by corner_position in {}, the beam would be at row {:.0f}, column {:.0f}, "
                      "so it is probably not in metres.\nGive --center.",
                      raw.frames->name(), center[0], center[1]));
    }
  } else if (center.empty() && raw.beam) {
    center = {(*raw.beam)[0], (*raw.beam)[1]};
    origin = "from cy and cx";
  } else if (center.empty()) {
    center = {static_cast<double>(shape[0] - 1) / 2, static_cast<double>(shape[1] - 1) / 2};
    origin = "the middle, as the file does not tell";
  }
  if (searches) {
    const auto found =
        emc::find_beam_centre(sample_powder(*raw.frames, masks), shape, {center[0], center[1]});
    if (!found || found->mismatch > 0.3) {
      origin += "; the frames have no clear symmetry, so check it in the preview";
    } else if (found->mismatch < found->mismatch_at_start / 2 || find_center) {
      center = {found->place[0], found->place[1]};
      origin = fmt::format("by Friedel symmetry, whose mismatch falls from {:.2g} to {:.2g}",
                           found->mismatch_at_start, found->mismatch);
    } else {
      origin += "; Friedel symmetry agrees";
    }
  }
  log.note("the beam is at row {:.2f}, column {:.2f}: {}", center[0], center[1], origin);
}

}  // namespace ff::jobs
