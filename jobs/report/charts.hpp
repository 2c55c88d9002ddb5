// The curves of a report.
#pragma once

#include "jobs/cli/time_report.hpp"
#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::jobs {

/// HTML with a chart of each curve that the result holds.
std::string draw_charts(const io::Hdf5File& result);

/// HTML with a bar for each activity.
std::string draw_times(const TimeSpent& spent);

}  // namespace ff::jobs
