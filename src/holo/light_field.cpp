#include "src/holo/light_field.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/io/open_array.hpp"

namespace ff::holo {
namespace {

LightField open_view_folder(const io::Path& folder, const NamingHints& hints) {
  const ViewFiles files = find_views(folder, hints);
  std::vector<io::Image> headers;
  for (const io::Path& path : files.paths) {
    io::require_file(path);
    headers.push_back(io::read_image(path, io::ImagePart::header));
  }
  const auto same_size = [](const io::Image& a, const io::Image& b) {
    return a.height == b.height && a.width == b.width;
  };
  // The odd one out may be the first.
  const std::size_t usual = headers.size() > 2 && same_size(headers[1], headers[2]) ? 1 : 0;
  io::Image format = headers[usual];
  for (std::size_t view = 0; view < headers.size(); ++view) {
    const io::Image& header = headers[view];
    if (!same_size(header, format)) {
      throw InputError(
          fmt::format("{} has {} x {} pixels, but {} has {} x {}.\nAll views must have one size.",
                      files.paths[view].string(), header.height, header.width,
                      files.paths[usual].filename().string(), format.height, format.width));
    }
    format.colours = std::max(format.colours, header.colours);
    format.bits = std::max(format.bits, header.bits);
    format.alpha = format.alpha || header.alpha;
  }
  const std::string others =
      files.other_pictures == 0
          ? ""
          : fmt::format("; {} other picture(s) passed over", files.other_pictures);
  return {folder.string(), files.grid, format, files.scheme + others, [paths = files.paths] {
            return [paths](Index view) { return io::read_image(paths[view]); };
          }};
}

io::Image cut_view(const io::Image& whole, Layout layout, const Shape& grid, Index number) {
  io::Image view{whole.height / grid[0], whole.width / grid[1], whole.colours, whole.alpha,
                 whole.bits};
  view.allocate();
  const Index v = number / grid[1];
  const Index u = number % grid[1];
  const Index bytes = view.pixel_bytes();
  for (Index y = 0; y < view.height; ++y) {
    const Index row = layout == Layout::mosaic ? v * view.height + y : y * grid[0] + v;
    for (Index x = 0; x < view.width; ++x) {
      const Index column = layout == Layout::mosaic ? u * view.width + x : x * grid[1] + u;
      std::copy_n(&whole.bytes[(row * whole.width + column) * bytes], bytes,
                  &view.bytes[(y * view.width + x) * bytes]);
    }
  }
  return view;
}

LightField open_one_picture(const io::Path& path, std::optional<Layout> layout,
                            const NamingHints& hints) {
  io::require_file(path);
  io::Image format = io::read_image(path, io::ImagePart::header);
  const Shape& grid = hints.grid;
  if (!layout || grid.empty()) {
    throw InputError(fmt::format(
        "{} is one picture of {} x {} pixels, whose size cannot tell how it holds its views.\nGive "
        "--layout mosaic or lenslet, and --grid ROWS,COLUMNS. For a picture per view, name the "
        "folder.",
        path.string(), format.height, format.width));
  }
  if (format.height % grid[0] != 0 || format.width % grid[1] != 0) {
    throw InputError(fmt::format(
        "{} has {} x {} pixels, which the {} views of {} do not divide.\nCorrect the grid, or crop "
        "the picture.",
        path.string(), format.height, format.width, io::describe(grid), hints.grid_source));
  }
  format.height /= grid[0];
  format.width /= grid[1];
  return {path.string(),
          grid,
          format,
          layout == Layout::mosaic ? "as a mosaic" : "as a lenslet image",
          [=] {
            return [=, whole = std::make_shared<io::Image>(io::read_image(path))](Index view) {
              return cut_view(*whole, *layout, grid, view);
            };
          },
          nullptr,
          true};
}

Box box_of_view(const Shape& shape, Index number) {
  Box box = whole_box(shape);
  box[0] = Range{0, 1}.shifted(number / shape[1]);
  box[1] = Range{0, 1}.shifted(number % shape[1]);
  return box;
}

io::Image read_array_view(const io::ArraySource& array, io::Image view, Index number) {
  const std::vector<float> values =
      io::read_values<float>(array, box_of_view(array.shape(), number));
  view.allocate();
  const bool integer = array.info().integer;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!integer && values[i] != std::clamp(values[i], 0.0F, 1.0F)) {
      throw InputError(fmt::format("{} has the value {:g}.\nReal values must lie from 0 to 1.",
                                   array.name(), values[i]));
    }
    view.set_level(i, static_cast<int>(std::lround(integer ? values[i] : values[i] * 65535)));
  }
  return view;
}

LightField open_view_array(const std::string& name, const NamingHints& hints) {
  const io::Source array = io::open_array(name, {"/views"});
  const Shape& shape = array->shape();
  const io::ArrayInfo& info = array->info();
  constexpr Index most_channels = 4;
  const bool shaped =
      shape.size() == 5 ? shape[4] <= most_channels : shape.size() == 4 && shape[3] > most_channels;
  if (!shaped || info.complex || (info.integer && info.type != "uint8" && info.type != "uint16")) {
    throw InputError(
        fmt::format("{} is {} {}.\nA light field is [v, u, y, x, colour], of uint8, uint16 or "
                    "reals from 0 to 1.",
                    array->name(), io::describe(shape), info.type));
  }
  const Shape grid{shape[0], shape[1]};
  if (std::ranges::max(grid) > longest_grid) {
    throw InputError(
        fmt::format("{} claims {} views, over the limit of {} along an axis.\nA light field is [v, "
                    "u, y, x, colour].",
                    array->name(), io::describe(grid), longest_grid));
  }
  if (!hints.grid.empty() && hints.grid != grid) {
    throw InputError(fmt::format("{} has {} views, but {} asks for {}.\nCorrect the grid.",
                                 array->name(), io::describe(grid), hints.grid_source,
                                 io::describe(hints.grid)));
  }
  const Index channels = shape.size() == 5 ? shape[4] : 1;
  const io::Image format{shape[2], shape[3], channels < 3 ? 1 : 3, channels % 2 == 0,
                         info.type == "uint8" ? 8 : 16};
  return {name,
          grid,
          format,
          "as an array",
          [=] { return [=](Index view) { return read_array_view(*array, format, view); }; },
          array};
}

}  // namespace

io::Reads LightField::reads_of(const std::vector<Index>& views) const {
  io::Reads reads;
  if (!array) return reads;
  for (const Index view : views) reads.push_back({array, box_of_view(array->shape(), view)});
  return reads;
}

LightField open_light_field(const std::string& name, std::optional<Layout> layout,
                            const NamingHints& hints) {
  std::error_code ignored;
  const bool folder = is_directory(io::Path(name), ignored);
  if (!folder && !hints.pattern.empty()) {
    throw InputError(fmt::format("--views is for a folder, which {} is not.\nLeave it out.", name));
  }
  if (!folder && io::has_image_extension(name)) return open_one_picture(name, layout, hints);
  if (!layout) return folder ? open_view_folder(name, hints) : open_view_array(name, hints);
  throw InputError(fmt::format(
      "--layout is for one PNG, BMP, JPEG or TIFF file, which {} is not.\nLeave it out.", name));
}

}  // namespace ff::holo
