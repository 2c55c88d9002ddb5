#include "jobs/demo/demo_sheet.hpp"

#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::jobs {
namespace {

/// Copies the top left `from` of a picture into a box of a colour picture, by nearest neighbours.
void paste(const Image& picture, const Shape& from, const Box& to, Image& sheet) {
  for (Index y = 0; y < to[0].size(); ++y) {
    for (Index x = 0; x < to[1].size(); ++x) {
      const Index source = y * from[0] / to[0].size() * picture.width + x * from[1] / to[1].size();
      const Index target = (to[0].begin + y) * sheet.width + to[1].begin + x;
      for (Index colour = 0; colour < 3; ++colour) {
        sheet.set_level(3 * target + colour,
                        picture.level(source * picture.colours + colour % picture.colours));
      }
    }
  }
}

}  // namespace

Image first_tile(const Path& result, const std::string& dataset) {
  const Shape shape = io::Hdf5File(result).array(dataset)->shape();
  const Shape size(shape.end() - 2, shape.end());
  Image tile{size[0], size[1], 3};
  tile.allocate();
  const Image preview = io::read_image(Path(result).replace_extension(".png"));
  const Index zoom = std::min(preview.height / size[0], preview.width / size[1]);
  paste(preview, {zoom * size[0], zoom * size[1]}, whole_box(size), tile);
  return tile;
}

Image projection_tile(const Path& result, const std::string& dataset) {
  const Source density = io::Hdf5File(result).array(dataset);
  const Index side = density->shape()[1];
  const Range middle{side / 4, side - side / 4};
  const std::vector<float> values = read_values<float>(*density, {{0, 1}, middle, middle, middle});
  std::vector<double> sums(middle.size() * middle.size());
  for (Index i = 0; i < std::ssize(values); ++i) sums[i / middle.size()] += values[i];
  const double peak = std::ranges::max(sums);
  Image tile{middle.size(), middle.size(), 1};
  tile.bytes.reserve(sums.size());
  for (const double sum : sums)
    tile.bytes.push_back(static_cast<std::uint8_t>(sum > 0 ? 255 * sum / peak : 0));
  return tile;
}

Image sheet_of(const std::vector<std::vector<Image>>& rows) {
  constexpr Index height = 192;
  constexpr Index gap = 4;
  const auto width_of = [](const Image& picture) {
    return picture.width * height / picture.height;
  };
  Image sheet{std::ssize(rows) * (height + gap) - gap, 0, 3};
  for (const std::vector<Image>& row : rows) {
    Index width = -gap;
    for (const Image& picture : row) width += width_of(picture) + gap;
    sheet.width = std::max(sheet.width, width);
  }
  sheet.bytes.assign(sheet.height * sheet.width * 3, 255);
  Range down{0, height};
  for (const std::vector<Image>& row : rows) {
    Index left = 0;
    for (const Image& picture : row) {
      paste(picture, {picture.height, picture.width}, {down, {left, left + width_of(picture)}},
            sheet);
      left += width_of(picture) + gap;
    }
    down = down.shifted(height + gap);
  }
  return sheet;
}

}  // namespace ff::jobs
