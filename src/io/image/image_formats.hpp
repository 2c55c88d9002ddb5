// The readers behind read_image, and what they share.
#pragma once

#include <cmath>
#include <cstdio>

#include "src/io/image/image_file.hpp"

namespace ff::io {

Image read_png(const Path& path, ImagePart part);
Image read_bmp(const Path& path, ImagePart part);
Image read_jpeg(const Path& path, ImagePart part);
Image read_tiff_image(const Path& path, ImagePart part);

using CFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Throws InputError where it cannot be read.
CFile open_c_file(const Path& path);

[[noreturn]] void refuse_damaged_image(const Path& path, const std::string& cause);

/// Throws InputError where a header claims more pixels than the limits allow, or than a file of its
/// size can hold if a byte stands for at most `pixels_per_byte`.
void check_image_size(const Path& path, const Image& image, double pixels_per_byte = INFINITY);

/// The orientation in the first directory of an Exif block, which is laid out as a TIFF file. 0 if
/// there is none.
int exif_orientation(std::string_view block);

}  // namespace ff::io
