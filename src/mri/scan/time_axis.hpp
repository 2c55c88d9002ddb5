// The label along which a scan's series follow each other in time.
#pragma once

#include "src/core/options.hpp"
#include "src/mri/scan/scan.hpp"

namespace ff::mri {

enum class TimeAxis : std::uint8_t { repetition, phase, contrast };

Choices<TimeAxis> time_axis_names();

/// Series that differ only along a time axis, in its order. They are its *frames*.
using Movie = std::vector<Index>;

inline Index most_frames(const std::vector<Movie>& movies) {
  return movies.empty() ? 0 : std::ssize(std::ranges::max(movies, {}, &Movie::size));
}

/// All series of the scan, in the order of their other labels.
std::vector<Movie> movies_of(const Scan& scan, TimeAxis axis);

/// The only axis along which the series differ, or else repetition. Throws InputError where there
/// are several.
TimeAxis find_time_axis(const Scan& scan);

/// Movies to be solved as such. Throws InputError where one has a single frame.
std::vector<Movie> movies_for(const std::string& method, const Scan& scan, TimeAxis axis);

}  // namespace ff::mri
