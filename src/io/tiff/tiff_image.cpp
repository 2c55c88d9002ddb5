#include <fmt/format.h>

#include <array>

#include "src/io/image/image_formats.hpp"
#include "src/io/tiff/tiff_file.hpp"

namespace ff::io {
namespace {

/// Grey or RGB, of 8 or 16 bits. Samples beyond the image's channels are passed over.
void read_plain_samples(const TiffFile& file, Image& image) {
  const Index samples = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const bool apart = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const Index sample_bytes = image.bits / 8;
  const Index stored_bytes = (apart ? 1 : samples) * sample_bytes;
  for (Index plane = 0; plane < (apart ? image.channels() : 1); ++plane) {
    file.read({0, image.height}, {0, image.width}, stored_bytes, plane,
              [&](Index row, Range columns, const char* stored) {
                for (Index x = columns.begin; x < columns.end; ++x, stored += stored_bytes) {
                  const Index pixel = (row * image.width + x) * image.pixel_bytes();
                  std::memcpy(&image.bytes[pixel + plane * sample_bytes], stored,
                              apart ? sample_bytes : image.pixel_bytes());
                }
              });
  }
  if (file.photometric() != PHOTOMETRIC_MINISWHITE) return;
  for (Index i = 0; i < image.height * image.width * image.channels(); i += image.channels()) {
    image.set_level(i, image.white() - image.level(i));
  }
}

/// Palettes, YCbCr and the like, which libtiff turns into 8-bit RGB on black.
void read_converted_samples(const TiffFile& file, int orientation, Image& image) {
  std::vector<std::uint32_t> pixels(image.height * image.width);
  file.require(TIFFReadRGBAImageOriented(file.handle(), image.width, image.height, pixels.data(),
                                         orientation, 1) != 0);
  for (Index i = 0; i < std::ssize(image.bytes); ++i) {
    image.bytes[i] =
        static_cast<std::uint8_t>(pixels[i / image.colours] >> 8 * (i % image.colours));
  }
}

/// Colours that have been multiplied by their alpha are on black already.
bool has_straight_alpha(const TiffFile& file) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(file.handle(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count > 0 && kinds[0] == EXTRASAMPLE_UNASSALPHA;
}

bool has_grey_colour_map(const TiffFile& file, int bits) {
  std::array<const std::uint16_t*, 3> maps{};
  return TIFFGetField(file.handle(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) != 0 &&
         std::equal(maps[0], maps[0] + (1 << bits), maps[1]) &&
         std::equal(maps[0], maps[0] + (1 << bits), maps[2]);
}

}  // namespace

Image read_tiff_image(const Path& path, ImagePart part) {
  const TiffFile file(path);
  const std::vector<std::uint64_t> pages = file.for_each_page([] {});
  file.turn_to(pages[0]);
  const int bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto kind = file.photometric();
  const int samples = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const bool grey = kind == PHOTOMETRIC_MINISBLACK || kind == PHOTOMETRIC_MINISWHITE;
  const bool plain = (bits == 8 || bits == 16) && (grey || kind == PHOTOMETRIC_RGB);
  Image image{file.rows(), file.columns(), grey ? 1 : 3, plain && has_straight_alpha(file),
              plain ? bits : 8};
  std::array<char, 1024> why_not{};
  const bool readable = plain ? samples >= image.channels() && samples <= image.colours + 1
                              : bits <= 8 && TIFFRGBAImageOK(file.handle(), why_not.data()) != 0;
  if (pages.size() > 1 || !readable ||
      file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT) {
    throw InputError(fmt::format(
        "{} has {} page(s), with {} sample(s) of {} bits per pixel.\nSave one grey or RGB picture "
        "of unsigned 8- or 16-bit integers.",
        path.string(), pages.size(), samples, bits));
  }
  if (kind == PHOTOMETRIC_PALETTE && has_grey_colour_map(file, bits)) image.colours = 1;
  check_image_size(path, image);
  const int orientation = file.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  if (part == ImagePart::whole) {
    image.allocate();
    plain ? read_plain_samples(file, image) : read_converted_samples(file, orientation, image);
  }
  return upright(std::move(image), orientation);
}

}  // namespace ff::io
