#include "jobs/demo/gallery.hpp"

#include "jobs/report/markup.hpp"

namespace ff::jobs {
namespace {

constexpr double tile_height = 320;
constexpr double gap = 10;
constexpr double title_height = 34;
constexpr double caption_height = 32;

std::string draw_image(const Image& image, const Area& area) {
  return fmt::format(R"(<image {} preserveAspectRatio="none" href="{}"/>)", area.attributes(),
                     address_of(image));
}

std::string draw_tile(const Tile& tile, const Area& area) {
  return draw_image(tile.image, area) + draw_text(tile.caption, area.left + area.width / 2,
                                                  area.bottom() + 21, "middle",
                                                  R"(font-size="17")");
}

std::string draw_truth(const Image& truth, const Area& tile) {
  constexpr double share = 0.3;
  const Area inset{tile.right() - share * tile.width, tile.bottom() - share * tile.height,
                   share * tile.width, share * tile.height};
  return draw_image(truth, inset) +
         fmt::format(R"(<rect {} fill="none" stroke="#fff"/>)", inset.attributes()) +
         draw_text(
             "truth", inset.right() - 4, inset.top - 5, "end",
             R"(font-size="16" fill="#fff" stroke="#000" stroke-width="3" paint-order="stroke")");
}

}  // namespace

std::string draw_gallery(const std::vector<Panel>& panels) {
  std::string content = R"(<rect width="100%" height="100%" fill="#fff"/>)";
  double left = gap;
  for (const Panel& panel : panels) {
    const Image& result = panel.after.image;
    const double width =
        tile_height * static_cast<double>(result.width) / static_cast<double>(result.height);
    const Area lower{left, title_height + tile_height + caption_height, width, tile_height};
    content += draw_text(panel.title, left + width / 2, 24, "middle",
                         R"(font-size="20" font-weight="bold")") +
               draw_tile(panel.before, {left, title_height, width, tile_height}) +
               draw_tile(panel.after, lower) + draw_truth(panel.truth, lower) + "\n";
    left += width + gap;
  }
  return drawing(left, title_height + 2 * (tile_height + caption_height),
                 "Four flawed scans, and below each its reconstruction", content);
}

}  // namespace ff::jobs
