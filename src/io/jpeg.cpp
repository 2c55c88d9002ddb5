#include <array>

#include "src/io/image_formats.hpp"

// jpeglib.h needs size_t and FILE before it.
#include <jerror.h>
#include <jpeglib.h>

namespace ff::io {
namespace {

[[noreturn]] void refuse_jpeg(j_common_ptr state) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  state->err->format_message(state, message.data());
  refuse_damaged_image(*static_cast<const Path*>(state->client_data), message.data());
}

/// libjpeg only warns of missing or corrupt data, and makes up grey pixels for it.
void weigh_jpeg_message(j_common_ptr state, int level) {
  if (level < 0 && state->err->msg_code != JWRN_JFIF_MAJOR) refuse_jpeg(state);
}

/// From the first directory of an Exif block, which is laid out as a TIFF file. 0 if there is none.
int exif_orientation(const jpeg_marker_struct& marker) {
  using namespace std::string_view_literals;
  std::string_view block(reinterpret_cast<const char*>(marker.data), marker.data_length);
  if (!block.starts_with("Exif\0\0"sv)) return 0;
  block.remove_prefix(6);
  const auto number = [&](Index offset, Index bytes) {
    Index value = 0;
    for (Index i = 0; i < bytes && offset + bytes <= std::ssize(block); ++i) {
      value = 256 * value +
              static_cast<std::uint8_t>(block[offset + (block[0] == 'M' ? i : bytes - 1 - i)]);
    }
    return value;
  };
  const Index directory = number(4, 4);
  for (Index entry = 0; entry < number(directory, 2); ++entry) {
    const Index at = directory + 2 + 12 * entry;
    if (number(at, 2) == 0x112) return static_cast<int>(number(at + 8, 2));
  }
  return 0;
}

}  // namespace

Image read_jpeg(const Path& path, ImagePart part) {
  const CFile stream = open_c_file(path);
  jpeg_error_mgr errors{};
  jpeg_decompress_struct state{};
  state.err = jpeg_std_error(&errors);
  errors.error_exit = refuse_jpeg;
  errors.emit_message = weigh_jpeg_message;
  state.client_data = const_cast<Path*>(&path);
  jpeg_create_decompress(&state);
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(
      &state, jpeg_destroy_decompress);
  jpeg_stdio_src(&state, stream.get());
  jpeg_save_markers(&state, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&state, TRUE);

  Image image{state.image_height, state.image_width, state.num_components};
  if (image.colours != 1 && image.colours != 3) {
    throw InputError(path.string() + " is a CMYK picture.\nSave it as RGB or grey.");
  }
  // A block of 8 x 8 samples takes at least one bit, and a sample covers at most 4 x 4 pixels.
  check_image_size(path, image, 8 * 64 * 16);
  int orientation = 0;
  for (const jpeg_marker_struct* marker = state.marker_list; marker != nullptr && orientation == 0;
       marker = marker->next) {
    orientation = exif_orientation(*marker);
  }
  if (part == ImagePart::whole) {
    jpeg_start_decompress(&state);
    image.allocate();
    while (state.output_scanline < state.output_height) {
      JSAMPROW row = &image.bytes[state.output_scanline * image.width * image.colours];
      jpeg_read_scanlines(&state, &row, 1);
    }
  }
  return upright(std::move(image), orientation);
}

}  // namespace ff::io
