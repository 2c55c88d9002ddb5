#include "src/holo/formats/light_field_file.hpp"

#include "src/io/image/image_file.hpp"
#include "src/io/open_array.hpp"

namespace ff::holo {
namespace {

LightField open_view_folder(const Path& folder, const NamingHints& hints) {
  const ViewFiles files = find_views(folder, hints);
  std::vector<Image> headers;
  for (const Path& path : files.paths) {
    require_file(path);
    headers.push_back(io::read_image(path, io::ImagePart::header));
  }
  const auto same_size = [](const Image& a, const Image& b) {
    return a.height == b.height && a.width == b.width;
  };
  // The odd one out may be the first.
  const std::size_t usual = headers.size() > 2 && same_size(headers[1], headers[2]) ? 1 : 0;
  Image format = headers[usual];
  for (std::size_t view = 0; view < headers.size(); ++view) {
    const Image& header = headers[view];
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

Image cut_view(const Image& whole, Layout layout, const Shape& grid, Index number) {
  Image view{whole.height / grid[0], whole.width / grid[1], whole.colours, whole.alpha, whole.bits};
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

LightField open_one_picture(const Path& path, std::optional<Layout> layout,
                            const NamingHints& hints) {
  require_file(path);
  Image format = io::read_image(path, io::ImagePart::header);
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
        path.string(), format.height, format.width, describe_shape(grid), hints.grid_source));
  }
  format.height /= grid[0];
  format.width /= grid[1];
  return {path.string(),
          grid,
          format,
          layout == Layout::mosaic ? "as a mosaic" : "as a lenslet image",
          [=] {
            return [=, whole = std::make_shared<Image>(io::read_image(path))](Index view) {
              return cut_view(*whole, *layout, grid, view);
            };
          },
          nullptr,
          true};
}

LightField open_view_array(const std::string& name, const NamingHints& hints) {
  const Source array = io::open_array(name, {"/views"});
  LightField views = light_field_of(array);
  views.name = name;
  if (!hints.grid.empty() && hints.grid != views.grid) {
    throw InputError(fmt::format("{} has {} views, but {} asks for {}.\nCorrect the grid.",
                                 array->name(), describe_shape(views.grid), hints.grid_source,
                                 describe_shape(hints.grid)));
  }
  return views;
}

}  // namespace

LightField open_light_field(const std::string& name, std::optional<Layout> layout,
                            const NamingHints& hints) {
  std::error_code ignored;
  const bool folder = is_directory(Path(name), ignored);
  if (!folder && !hints.pattern.empty()) {
    throw InputError(fmt::format("--views is for a folder, which {} is not.\nLeave it out.", name));
  }
  if (!folder && io::has_image_extension(name)) return open_one_picture(name, layout, hints);
  if (!layout) return folder ? open_view_folder(name, hints) : open_view_array(name, hints);
  throw InputError(fmt::format(
      "--layout is for one PNG, BMP, JPEG or TIFF file, which {} is not.\nLeave it out.", name));
}

}  // namespace ff::holo
