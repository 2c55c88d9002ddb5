#include "src/tomo/formats/stated.hpp"

#include <fmt/ranges.h>

namespace ff::tomo {

double magnification(const Stated& stated) {
  return stated.source_distance ? 1 + *stated.detector_distance / *stated.source_distance : 1;
}

std::string describe_lengths(const Stated& stated) {
  const std::string pixel = fmt::format("pixels of {:g} mm", fmt::join(stated.pixel, " x "));
  if (!stated.source_distance) return pixel + " in a parallel beam";
  return fmt::format(
      "{}, the source {:g} mm from the axis and {:.7g} mm from the detector, and so voxels of {:g} "
      "mm",
      pixel, *stated.source_distance, *stated.source_distance + *stated.detector_distance,
      stated.pixel.back() / magnification(stated));
}

Texts describe_stated(const Stated& stated) {
  Texts lines;
  if (!stated.pixel.empty()) lines.push_back("it states " + describe_lengths(stated));
  Texts others;
  if (stated.center) others.push_back(fmt::format("the centre at column {:g}", *stated.center));
  if (stated.center_row) others.push_back(fmt::format("the centre row {:g}", *stated.center_row));
  if (stated.roll) others.push_back(fmt::format("a roll of {:g} degrees", *stated.roll));
  if (stated.air_level) others.push_back(fmt::format("an air level of {:g}", *stated.air_level));
  if (!stated.shifts.empty()) others.emplace_back("a shift for each view");
  if (stated.flips.rows) others.emplace_back("flipped rows");
  if (stated.flips.columns) others.emplace_back("flipped columns");
  if (!others.empty()) lines.push_back(fmt::format("it states {}", fmt::join(others, ", ")));
  return lines;
}

void settle_stated(Scan& scan, const ScanOptions& options) {
  Stated& stated = scan.stated;
  if (!options.read_angles) {
    scan.degrees.clear();
    scan.angle_source.clear();
  }
  if (!options.read_shifts) stated.shifts.clear();
  if (swaps_rows_and_columns(options.axes)) {
    std::ranges::reverse(stated.pixel);
    std::swap(stated.center, stated.center_row);
    std::swap(stated.flips.rows, stated.flips.columns);
    for (std::size_t i = 0; i < stated.shifts.size(); i += 2)
      std::swap(stated.shifts[i], stated.shifts[i + 1]);
    stated.roll.reset();  // it was that of an axis along the stored columns
  }
  if (!scan.pixel_size && !stated.pixel.empty())
    scan.pixel_size = Recorded{stated.pixel.back(), "mm"};
  if (!scan.distance && stated.detector_distance > 0)
    scan.distance = Recorded{*stated.detector_distance, "mm"};
}

}  // namespace ff::tomo
