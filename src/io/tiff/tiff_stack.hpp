// What ImageJ, tifffile and OME say of a stack, in its first page's description.
#pragma once

#include <string_view>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// How many images the stack should have, or 0. ImageJ above 4 GB, and tifffile when it truncates,
/// make a page of the first image only, and append the others' pixels.
Index announced_images(std::string_view description, Index image_pixels);

/// Throws InputError where the images of a stack [image, row, column] lie along several axes.
void refuse_hyperstack(std::string_view description, const ArraySource& stack);

}  // namespace ff::io
