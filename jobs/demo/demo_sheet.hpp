#pragma once

#include "src/io/image/image_file.hpp"

namespace ff::jobs {

/// The first tile of a result's preview, which has the last two axes of the array that it shows.
io::Image first_tile(const io::Path& result, const std::string& dataset);

/// Rows of pictures, each scaled to one height, on white.
io::Image sheet_of(const std::vector<std::vector<io::Image>>& rows);

}  // namespace ff::jobs
