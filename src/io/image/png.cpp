// libpng's simplified interface would take 16-bit levels for linear light, and convert them.
#include <png.h>

#include <bit>
#include <cerrno>

#include "src/io/files/pending_file.hpp"
#include "src/io/image/image_formats.hpp"

namespace ff::io {
namespace {

/// libpng's state for one file. Its errors become exceptions.
class PngFile {
 public:
  PngFile(Path path, bool writes) : path_(std::move(path)), writes_(writes) {
    png = (writes ? png_create_write_struct : png_create_read_struct)(
        PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
  }
  PngFile(const PngFile&) = delete;
  PngFile& operator=(const PngFile&) = delete;
  ~PngFile() {
    writes_ ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr);
  }

  void use_own_byte_order() const {
    if (std::endian::native == std::endian::little) png_set_swap(png);
  }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  [[noreturn]] static void fail(png_structp state, png_const_charp message) {
    const auto& file = *static_cast<const PngFile*>(png_get_error_ptr(state));
    if (file.writes_) refuse_write(file.path_, message);
    refuse_damaged_image(file.path_, message);
  }

  Path path_;
  bool writes_;
};

int png_orientation(const PngFile& file) {
  png_uint_32 length = 0;
  png_bytep block = nullptr;
  png_get_eXIf_1(file.png, file.info, &length, &block);
  return exif_orientation({reinterpret_cast<const char*>(block), length});
}

bool has_grey_palette(const PngFile& file) {
  png_colorp palette = nullptr;
  int count = 0;
  return png_get_color_type(file.png, file.info) == PNG_COLOR_TYPE_PALETTE &&
         png_get_PLTE(file.png, file.info, &palette, &count) != 0 &&
         std::all_of(palette, palette + count, [](const png_color& entry) {
           return entry.red == entry.green && entry.red == entry.blue;
         });
}

void write_rows(const PngFile& file, const Image& image) {
  png_set_IHDR(file.png, file.info, image.width, image.height, image.bits,
               image.colours == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(file.png, file.info);
  file.use_own_byte_order();
  for (Index row = 0; row < image.height; ++row) {
    png_write_row(file.png, &image.bytes[row * image.width * image.pixel_bytes()]);
  }
  png_write_end(file.png, nullptr);
}

}  // namespace

Image read_png(const Path& path, ImagePart part) {
  const CFile stream = open_c_file(path);
  const PngFile file(path, false);
  png_init_io(file.png, stream.get());
  png_read_info(file.png, file.info);
  Image image{png_get_image_height(file.png, file.info), png_get_image_width(file.png, file.info)};
  constexpr double deflate_at_best = 1032;
  check_image_size(path, image,
                   deflate_at_best * 8 / png_get_bit_depth(file.png, file.info) /
                       png_get_channels(file.png, file.info));
  const bool grey_palette = has_grey_palette(file);
  const int orientation = png_orientation(file);
  png_set_expand(file.png);
  file.use_own_byte_order();
  const int passes = png_set_interlace_handling(file.png);
  png_read_update_info(file.png, file.info);
  const int channels = png_get_channels(file.png, file.info);
  image.colours = channels < 3 ? 1 : 3;
  image.alpha = channels % 2 == 0;
  image.bits = png_get_bit_depth(file.png, file.info);

  if (part == ImagePart::whole) {
    image.allocate();
    for (Index row = 0; row < passes * image.height; ++row) {
      png_read_row(file.png, &image.bytes[row % image.height * image.width * image.pixel_bytes()],
                   nullptr);
    }
    png_read_end(file.png, nullptr);
  }
  if (grey_palette) {
    Index kept = 0;
    for (Index i = 0; i < std::ssize(image.bytes); ++i) {
      if (i % channels >= 2) image.bytes[kept++] = image.bytes[i];
    }
    image.bytes.resize(kept);
    image.colours = 1;
  }
  return upright(std::move(image), orientation);
}

void write_png(const Image& image, const Path& path) {
  CFile stream(std::fopen(path.c_str(), "wb"), std::fclose);
  if (!stream) refuse_write(path, std::strerror(errno));
  const PngFile file(path, true);
  png_init_io(file.png, stream.get());
  // Holograms are noise, which no effort would compress.
  png_set_compression_level(file.png, 1);
  png_set_filter(file.png, 0, PNG_FILTER_NONE);
  write_rows(file, image);
  if (std::fclose(stream.release()) != 0) refuse_write(path, std::strerror(errno));
}

std::string png_bytes(const Image& image) {
  std::string bytes;
  const PngFile file("a picture", true);
  const auto append = [](png_structp state, png_bytep data, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(state))->append(data, data + count);
  };
  png_set_write_fn(file.png, &bytes, append, [](png_structp) {});
  write_rows(file, image);
  return bytes;
}

}  // namespace ff::io
