#pragma once

#include "src/io/image/image_file.hpp"

namespace ff::jobs {

/// The first tile of a result's preview, which has the last two axes of the array that it shows.
Image first_tile(const Path& result, const std::string& dataset);

/// The middle of a result's first density, summed along z.
Image projection_tile(const Path& result, const std::string& dataset);

/// Rows of pictures, each scaled to one height, on white.
Image sheet_of(const std::vector<std::vector<Image>>& rows);

}  // namespace ff::jobs
