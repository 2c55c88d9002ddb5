#include "src/emc/data/detector.hpp"

#include <fmt/format.h>

#include <span>

#include "src/core/log.hpp"
#include "src/emc/data/halving.hpp"

namespace ff::emc {
namespace {

double length_of(const DetectorPixel& pixel) {
  return std::hypot(pixel.q[0], pixel.q[1], pixel.q[2]);
}

/// Orders pixels so that each 32 in a row lie close together, by halving them across their longest
/// extent. The threads of a GPU then meet the model in few lines of its memory.
void order_in_patches(const Detector& detector, std::span<int> numbers) {
  constexpr Index patch = 32;
  if (std::ssize(numbers) <= patch) return static_cast<void>(std::ranges::sort(numbers));
  const Index half = halve(numbers, patch, [&](int number) { return detector.pixels[number].q; });
  order_in_patches(detector, numbers.first(half));
  order_in_patches(detector, numbers.subspan(half));
}

DetectorPixel checked_pixel(const std::string& name, Index number, const double* row) {
  const double mask = row[4];
  if (mask != 0 && mask != 1 && mask != 2) {
    throw InputError(
        fmt::format("{}: pixel {} has the mask {}.\nUse 0 for good pixels, 1 for those that are "
                    "only merged, and 2 for bad ones.",
                    name, number, mask));
  }
  const DetectorPixel pixel{{row[0], row[1], row[2]}, row[3], static_cast<Mask>(mask)};
  if (std::isfinite(length_of(pixel) + pixel.correction) && pixel.correction >= 0) return pixel;
  if (pixel.mask == Mask::ignored) return {{}, 0, Mask::ignored};
  throw InputError(fmt::format(
      "{}: pixel {} has q = ({}, {}, {}) and the correction {}.\nCorrect it, or give it mask 2.",
      name, number, row[0], row[1], row[2], row[3]));
}

}  // namespace

void Detector::normalize_corrections() {
  double sum = 0;
  for (const DetectorPixel& pixel : pixels) sum += pixel.correction;
  if (sum == 0) return;
  const double mean = sum / static_cast<double>(pixels.size());
  for (DetectorPixel& pixel : pixels) pixel.correction /= mean;
}

Index Detector::count(Mask mask) const {
  return std::count_if(pixels.begin(), pixels.end(),
                       [&](const DetectorPixel& pixel) { return pixel.mask == mask; });
}

double Detector::reach(Mask worst) const {
  double longest = 0;
  for (const DetectorPixel& pixel : pixels) {
    if (pixel.mask <= worst) longest = std::max(longest, length_of(pixel));
  }
  return longest;
}

Index Detector::trust_within(double radius) {
  const Index before = count(Mask::good);
  for (DetectorPixel& pixel : pixels) {
    if (pixel.mask == Mask::good && length_of(pixel) > radius) pixel.mask = Mask::merged;
  }
  return before - count(Mask::good);
}

void Detector::flatten() {
  for (auto& [q, correction, mask] : pixels) {
    const double height = ewald_radius - std::abs(q[2]);
    const double stretch = distance > 0 && height > 0 ? distance / height : 1;
    q = {q[0] * stretch, q[1] * stretch, 0};
  }
  if (distance > 0 && ewald_radius > 0) ewald_radius = distance;
}

void Detector::simplify() {
  for (DetectorPixel& pixel : pixels) {
    pixel.correction = 1;
    if (pixel.mask == Mask::merged) pixel.mask = Mask::ignored;
  }
}

void Detector::set_pixels(const std::vector<double>& table) {
  pixels.clear();
  Index blind = 0;
  for (Index number = 0; number * table_columns < std::ssize(table); ++number) {
    DetectorPixel pixel = checked_pixel(name, number, &table[number * table_columns]);
    if (pixel.correction == 0 && std::exchange(pixel.mask, Mask::ignored) != Mask::ignored) ++blind;
    pixels.push_back(pixel);
  }
  if (blind > 0) {
    warn_once(
        fmt::format("{} pixel(s) of {} have a correction of 0, and are ignored", blind, name));
  }
  normalize_corrections();
}

void Detector::set_background(const ArraySource& values) {
  if (element_count(values.shape()) != std::ssize(pixels)) {
    throw InputError(fmt::format(
        "the background {} has {} values, but {} has {} pixels.\nGive one for each pixel, masked "
        "ones too, in the detector's order.{}",
        values.name(), describe_shape(values.shape()), name, pixels.size(),
        values.info().note_on_title));
  }
  background = read_values<double>(values, whole_box(values.shape()));
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    if (pixels[i].mask == Mask::ignored) background[i] = 0;
    if (background[i] >= 0 && background[i] < 1e30) continue;
    throw InputError(
        fmt::format("the background {} is {:g} in pixel {}.\nGive mean photons per frame, which "
                    "are 0 or more, or give that pixel mask 2.",
                    values.name(), background[i], i));
  }
  if (std::ranges::count(background, 0.0) == std::ssize(background)) background.clear();
}

DetectorPixel pixel_at(const std::array<double, 3>& place, double facing, double ewald_radius,
                       Polarization polarization) {
  const auto [x, y, z] = place;
  const double path = std::hypot(std::hypot(x, y), z);
  double lost = (x * x + y * y) / 2;
  if (polarization != Polarization::none) lost = polarization == Polarization::x ? x * x : y * y;
  const double scale = ewald_radius / path;
  return {{scale * x, scale * y, scale * (z - path)},
          (1 - lost / (path * path)) * facing / std::pow(path, 3),
          Mask::good};
}

Detector detector_of(const Panel& panel) {
  Detector detector{"the detector", {}, panel.distance, panel.ewald_radius};
  const auto span = [&](std::size_t axis) {
    return std::max(panel.beam[axis],
                    static_cast<double>(panel.shape[axis] - 1) - panel.beam[axis]);
  };
  const double circle = std::min(span(0) * panel.pixel_height, span(1));
  for (Index pixel = 0; pixel < element_count(panel.shape); ++pixel) {
    const auto [row, column] = std::div(pixel, panel.shape[1]);
    double x = (static_cast<double>(row) - panel.beam[0]) * panel.pixel_height;
    double y = static_cast<double>(column) - panel.beam[1];
    if (panel.x_along_rows) std::swap(x, y);
    const double radius = std::hypot(x, y);
    DetectorPixel& own = detector.pixels.emplace_back(
        pixel_at({x, y, panel.distance}, panel.distance, panel.ewald_radius, panel.polarization));
    if (radius > circle) own.mask = Mask::merged;
    if (radius < panel.stop_radius) own.mask = Mask::ignored;
  }
  detector.normalize_corrections();
  return detector;
}

PixelSet::PixelSet(const Detector& detector)
    : good(detector.count(Mask::good)), places(detector.pixels.size(), absent) {
  if (good == 0) {
    throw InputError(
        fmt::format("{} has no good pixel to orient frames by.\nGood pixels have mask 0, and lie "
                    "within any radius or size that is given.",
                    detector.name));
  }
  for (const Mask kind : {Mask::good, Mask::merged}) {
    std::vector<int> numbers;
    for (int number = 0; number < std::ssize(places); ++number) {
      if (detector.pixels[number].mask == kind) numbers.push_back(number);
    }
    order_in_patches(detector, numbers);
    for (const int number : numbers) {
      const auto& [q, correction, mask] = detector.pixels[number];
      places[number] = static_cast<int>(pixels.size());
      pixels.push_back(
          {{static_cast<float>(q[0]), static_cast<float>(q[1]), static_cast<float>(q[2])},
           static_cast<float>(correction)});
      if (detector.background.empty()) continue;
      background.push_back(static_cast<float>(detector.background[number]));
      good_background += kind == Mask::good ? background.back() : 0;
    }
  }
}

Index ignore_gaps(const std::string& name, const std::vector<Index>& faults, Index frames,
                  Detector& detector) {
  const Index gaps = std::ranges::count(faults, frames);
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (faults[i] == frames) detector.pixels[i].mask = Mask::ignored;
  }
  if (gaps > 0)
    warn_once(fmt::format(
        "{} pixel(s) of {} are never finite; they are taken for gaps, and get mask 2", gaps, name));
  return gaps;
}

std::string describe(const Detector& detector) {
  return fmt::format(
      "{}: {} pixels: {} good, {} only merged and {} ignored; |q| reaches {:.1f} voxels",
      detector.name, detector.pixels.size(), detector.count(Mask::good),
      detector.count(Mask::merged), detector.count(Mask::ignored), detector.reach(Mask::merged));
}

}  // namespace ff::emc
