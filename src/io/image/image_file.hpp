// Pictures in PNG, BMP, JPEG and TIFF files. Threads may read different files at once.
#pragma once

#include <cstring>
#include <optional>

#include "src/core/arrays/array_source.hpp"
#include "src/core/arrays/image.hpp"

namespace ff::io {

enum class ImagePart : std::uint8_t { header, whole };

/// The content tells the format. A picture is turned upright where its file asks for that. Throws
/// InputError where it is damaged, or over 65536 pixels a side or 2^31 in all.
Image read_image(const Path& path, ImagePart part = ImagePart::whole);

/// Whether its extension is that of one of these formats.
bool has_image_extension(const Path& path);

/// Turns and mirrors a picture as TIFF's and Exif's orientation, from 1 to 8, asks.
Image upright(Image image, int orientation);

/// Both write a picture that has no alpha. A BMP has 8 bits.
void write_png(const Image& image, const Path& path);
void write_bmp(const Image& image, const Path& path);

/// The content of a PNG file, well compressed.
std::string png_bytes(const Image& image);

}  // namespace ff::io
