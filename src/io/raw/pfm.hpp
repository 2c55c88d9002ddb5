// Portable float maps, in which benchmarks keep their disparities.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

bool is_pfm_signature(std::string_view start);

/// [row, column] or [row, column, colour], with the top row first. The file has it last.
Source open_pfm(const Path& path);

}  // namespace ff::io
