#pragma once

#include "src/core/run.hpp"

namespace ff::jobs {

/// A whole HTML page of under 10 MB about a result. Throws InputError for any other file.
std::string report_page(const Run& run, const Path& name);

}  // namespace ff::jobs
