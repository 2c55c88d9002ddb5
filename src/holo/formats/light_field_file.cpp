#include "src/holo/formats/light_field_file.hpp"

#include <regex>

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
  return {.name = folder.string(),
          .grid = files.grid,
          .format = format,
          .description = files.scheme + others,
          .open =
              [paths = files.paths] {
                return [paths](Index view) { return io::read_image(paths[view]); };
              },
          .grid_is_guessed = files.guessed};
}

struct QuiltName {
  Shape tiles;        ///< rows and columns
  double aspect = 0;  ///< of a view as it is shown, width over height; 0 if the name has none
};

std::optional<QuiltName> quilt_name_of(const Path& path) {
  const std::string stem = lower_case(path.stem());
  std::smatch parts;
  if (!std::regex_search(
          stem, parts,
          std::regex("[_-]qs([1-9][0-9]{0,3})x([1-9][0-9]{0,3})(a([0-9]*[.,]?[0-9]+))?")))
    return std::nullopt;
  std::string aspect = parts.str(4);
  std::ranges::replace(aspect, ',', '.');
  return QuiltName{{std::stoi(parts.str(2)), std::stoi(parts.str(1))},
                   parse_number(aspect).value_or(0)};
}

Image cut_view(const Image& whole, Layout layout, const Shape& grid, Index number) {
  Image view{whole.height / grid[0], whole.width / grid[1], whole.colours, whole.alpha, whole.bits};
  view.allocate();
  const Index v = number / grid[1];
  const Index u = number % grid[1];
  const Index bytes = view.pixel_bytes();
  for (Index y = 0; y < view.height; ++y) {
    const Index top =
        layout == Layout::quilt ? whole.height - (v + 1) * view.height : v * view.height;
    const Index row = layout == Layout::lenslet ? y * grid[0] + v : top + y;
    for (Index x = 0; x < view.width; ++x) {
      const Index column = layout == Layout::lenslet ? x * grid[1] + u : u * view.width + x;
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
  const std::optional<QuiltName> quilt = quilt_name_of(path);
  if (quilt && layout.value_or(Layout::quilt) != Layout::quilt)
    warn_once(
        fmt::format("{} is named as a quilt, which holds one row of views. Without --layout and "
                    "--grid it is read as one.",
                    path.string()));
  if (quilt && !layout) layout = Layout::quilt;
  const bool named = quilt && layout == Layout::quilt;
  const Shape grid = named && hints.grid.empty() ? quilt->tiles : hints.grid;
  if (!layout || grid.empty()) {
    throw InputError(fmt::format(
        "{} is one picture of {} x {} pixels, whose size cannot tell how it holds its views.\nGive "
        "--grid ROWS,COLUMNS, and --layout mosaic or lenslet for a grid of cameras, or quilt for "
        "one row of them. For a picture per view, name the folder.",
        path.string(), format.height, format.width));
  }
  if (named && grid != quilt->tiles) {
    throw InputError(fmt::format(
        "{} is named as a quilt of {} rows and {} columns, but {} asks for {}.\nCorrect the grid, "
        "or leave it out.",
        path.string(), quilt->tiles[0], quilt->tiles[1], hints.grid_source, describe_shape(grid)));
  }
  const bool uneven = format.height % grid[0] != 0 || format.width % grid[1] != 0;
  if (layout == Layout::quilt ? format.height < grid[0] || format.width < grid[1] : uneven) {
    throw InputError(fmt::format(
        "{} has {} x {} pixels, which the {} views of {} do not divide.\nCorrect the grid, or crop "
        "the picture.",
        path.string(), format.height, format.width, describe_shape(grid),
        hints.grid.empty() ? "its name" : hints.grid_source));
  }
  format.height /= grid[0];
  format.width /= grid[1];
  LightField views{.name = path.string(),
                   .grid = grid,
                   .format = format,
                   .description = layout == Layout::mosaic ? "as a mosaic" : "as a lenslet image",
                   .open =
                       [=, held = *layout] {
                         return [=, whole = std::make_shared<Image>(io::read_image(path))](
                                    Index view) { return cut_view(*whole, held, grid, view); };
                       },
                   .is_one_picture = true};
  if (layout != Layout::quilt) return views;
  views.grid = {1, element_count(grid)};
  views.description = fmt::format("as a quilt of {} rows and {} columns", grid[0], grid[1]);
  views.order_is_stated = true;
  if (named && quilt->aspect > 0)
    views.pixel_aspect =
        quilt->aspect * static_cast<double>(format.height) / static_cast<double>(format.width);
  return views;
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

LightField open_focal_stack(const std::string& name, const std::string& pattern, Index planes) {
  std::error_code ignored;
  const bool folder = is_directory(Path(name), ignored);
  if (folder || !pattern.empty())
    return open_light_field(name, std::nullopt, {{planes, 1}, "--depths", pattern});
  return io::has_image_extension(name)
             ? open_light_field(name, Layout::mosaic, {{1, 1}, "", ""})
             : stack_as_views(io::open_array(name, {"/intensity", "/truth"}));
}

bool is_named_as_quilt(const Path& path) {
  return io::has_image_extension(path) && quilt_name_of(path);
}

}  // namespace ff::holo
