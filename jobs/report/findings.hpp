// The tables of a report.
#pragma once

#include "jobs/output/run_record.hpp"

namespace ff::jobs {

/// HTML with the settings that the run chose, each with the option that overrules it.
std::string draw_inferred(const io::Hdf5File& result, const std::string& job,
                          const RunRecord& record);

/// HTML with the result's datasets, and the values of the smallest.
std::string draw_datasets(const io::Hdf5File& result);

}  // namespace ff::jobs
