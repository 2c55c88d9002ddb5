// What the readers do with the geometry that a file states.
#pragma once

#include "src/tomo/formats/scan_file.hpp"

namespace ff::tomo {

/// The detector's distance from the source over the axis's; 1 for a parallel beam.
double magnification(const Stated& stated);

/// Such as "pixels of 0.2 x 0.2 mm, the source ...". `stated` must have a pixel.
std::string describe_lengths(const Stated& stated);

/// A reader's last step, once it has stated the geometry of the frames as they are stored. Lets
/// that follow the user's axes, records the pixel and the distance, and drops the angles and shifts
/// that the user gives instead.
void settle_stated(Scan& scan, const ScanOptions& options);

}  // namespace ff::tomo
