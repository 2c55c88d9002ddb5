#include "jobs/holo/exports.hpp"

#include "src/core/arrays/rearranged.hpp"
#include "src/core/arrays/srgb.hpp"
#include "src/holo/formats/ohc.hpp"
#include "src/io/image/image_file.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

/// With leading zeros, so that names sort in their order.
std::string numbered(Index number, Index count) {
  return fmt::format("_{:0{}}", number, fmt::formatted_size("{}", count - 1));
}

std::string numbered_if_several(Index number, Index count) {
  return count == 1 ? "" : numbered(number, count);
}

void write_picture(const Image& image, const std::string& extension, const Path& path) {
  (extension == ".png" ? io::write_png : io::write_bmp)(image, path);
}

Image encoded_picture(const ArraySource& encoded, Index frame, Range channels,
                      const PictureStyle& style) {
  const Shape& shape = encoded.shape();
  Image image{shape[2], shape[3], static_cast<int>(channels.size()), false, style.wide ? 16 : 8};
  image.allocate();
  for (Index channel = channels.begin; channel < channels.end; ++channel) {
    const std::vector<float> levels = read_values<float>(
        encoded, {{frame, frame + 1}, {channel, channel + 1}, {0, shape[2]}, {0, shape[3]}});
    for (Index i = 0; i < std::ssize(levels); ++i) {
      image.set_level(i * channels.size() + channel - channels.begin, static_cast<int>(levels[i]));
    }
  }
  const int orientation =
      style.mirror_rows ? (style.mirror_columns ? 3 : 4) : (style.mirror_columns ? 2 : 1);
  return io::upright(std::move(image), orientation);
}

std::vector<FileWriter> encoded_pictures(const std::string& extension, Index frames, Index channels,
                                         const PictureStyle& style) {
  if (style.wide && extension == ".bmp") {
    throw InputError("the modulator's levels need 16 bits, and a BMP has 8.\nExport a .png.");
  }
  std::vector<FileWriter> writers;
  for (Index frame = 0; frame < frames; ++frame) {
    for (const Range part : split_range({0, channels}, style.merge ? channels : 1)) {
      writers.push_back({extension,
                         [=](const Source& encoded, const Path& path) {
                           write_picture(encoded_picture(*encoded, frame, part, style), extension,
                                         path);
                         },
                         "/encoded", part.size() == channels ? "" : fmt::format("{}_", part.begin),
                         numbered_if_several(frame, frames)});
    }
  }
  return writers;
}

/// A file for each of the `count` arrays that the main array's last three axes form.
std::vector<FileWriter> file_per_section(
    const std::string& extension, Index count,
    const std::function<void(const ArraySource&, const Path&)>& write) {
  std::vector<FileWriter> writers(count);
  for (Index number = 0; number < count; ++number) {
    writers[number] = {
        .extension = extension,
        .write = [=](const Source& array,
                     const Path& path) { write(*section_of(array, 3, number), path); },
        .suffix = numbered_if_several(number, count)};
  }
  return writers;
}

Image light_picture(const ArraySource& plane, double white) {
  const Shape& shape = plane.shape();
  Image image{shape[1], shape[2], static_cast<int>(shape[0])};
  image.allocate();
  const std::vector<float> light = read_values<float>(plane, whole_box(shape));
  const Index pixels = shape[1] * shape[2];
  for (Index i = 0; i < std::ssize(light); ++i)
    image.set_level(i % pixels * shape[0] + i / pixels, srgb_level(light[i] / white));
  return image;
}

Image view_picture(const ArraySource& view) {
  Image image{view.shape()[0], view.shape()[1], 3};
  for (const float level : read_values<float>(view, whole_box(view.shape()))) {
    image.bytes.push_back(static_cast<std::uint8_t>(level));
  }
  return image;
}

}  // namespace

MainArray hologram_array(const holo::Optics& optics, Index frames, const PictureStyle& style) {
  const Index channels = optics.channels();
  MainArray main{
      "/field", {frames, channels, optics.plane()[0], optics.plane()[1]}, sizeof(Complex)};
  main.formats[".ohc"] = [=] {
    const io::OhcHeader header{optics.pitch_y, optics.pitch_x, optics.wavelengths};
    return file_per_section(".ohc", frames, [=](const ArraySource& field, const Path& path) {
      io::write_ohc(field, header, path);
    });
  };
  for (const char* const extension : {".png", ".bmp"}) {
    main.formats[extension] = [=] { return encoded_pictures(extension, frames, channels, style); };
  }
  return main;
}

std::vector<FileWriter> light_pictures(Index planes, const std::string& extension,
                                       const std::function<double()>& white) {
  return file_per_section(extension, planes, [=](const ArraySource& plane, const Path& path) {
    write_picture(light_picture(plane, white()), extension, path);
  });
}

void preview_light(MainArray& main, const Array<float>& light, const Shape& border) {
  main.preview = [&light, border](const Source&, const Path& path) {
    io::write_light_preview(light, border, path);
  };
  main.preview_bytes = main.bytes();
}

Shape binned_border(const Shape& border, const holo::Viewing& viewing, const holo::Optics& optics) {
  const holo::Blocks blocks = viewing.blocks(optics);
  const Shape shape = viewing.shape(optics);
  return {std::min(ceil_div(border[0], blocks.down), shape[2] / 4),
          std::min(ceil_div(border[1], blocks.across), shape[3] / 4)};
}

std::vector<FileWriter> view_pictures(const holo::Hogels& hogels, const std::string& extension) {
  std::vector<FileWriter> writers =
      file_per_section(extension, hogels.views(), [=](const ArraySource& view, const Path& path) {
        write_picture(view_picture(view), extension, path);
      });
  for (Index view = 0; view < hogels.views(); ++view) {
    writers[view].dataset = "/views";
    writers[view].suffix =
        numbered(view / hogels.across, hogels.down) + numbered(view % hogels.across, hogels.across);
  }
  return writers;
}

}  // namespace ff::jobs
