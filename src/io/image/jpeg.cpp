#include <array>

#include "src/io/image/image_formats.hpp"

// jpeglib.h needs size_t and FILE before it.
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
  const bool in_header = reinterpret_cast<j_decompress_ptr>(state)->input_scan_number == 0;
  if (level < 0 && !in_header) refuse_jpeg(state);
}

int jpeg_orientation(const jpeg_decompress_struct& state) {
  using namespace std::string_view_literals;
  constexpr std::string_view label = "Exif\0\0"sv;
  for (const jpeg_marker_struct* marker = state.marker_list; marker != nullptr;
       marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with(label)) return exif_orientation(block.substr(label.size()));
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
  check_image_size(path, image, 8 * 64);  // a block of 8 x 8 takes at least one bit
  const int orientation = jpeg_orientation(state);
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
