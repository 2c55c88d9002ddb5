#include "src/io/tiff/tiff_display.hpp"

#include "src/core/arrays/rearranged.hpp"

namespace ff::io {
namespace {

class DisplayedPages final : public ArraySource {
 public:
  DisplayedPages(Source pages, bool mirror_rows, bool mirror_columns, double white)
      : pages_(std::move(pages)),
        mirror_rows_(mirror_rows),
        mirror_columns_(mirror_columns),
        white_(white) {
    info_ = pages_->info();
  }

  void read_stored(const Box& box, Destination to) const override {
    const auto stored = [&](std::size_t axis, bool mirrored) {
      return mirrored ? Range{shape()[axis] - box[axis].end, shape()[axis] - box[axis].begin}
                      : box[axis];
    };
    for (const Range page : split_range(box[0], 1)) {
      std::vector<double> values =
          read_values<double>(*pages_, {page, stored(1, mirror_rows_), stored(2, mirror_columns_)});
      if (mirror_rows_) std::ranges::reverse(values);  // which mirrors the columns too
      if (mirror_rows_ != mirror_columns_) {
        for (const Range row : split_range({0, std::ssize(values)}, box[2].size()))
          std::reverse(values.begin() + row.begin, values.begin() + row.end);
      }
      std::visit(
          [&]<class T>(T*& next) {
            using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
            for (const double value : values)
              *next++ = static_cast<Real>(white_ > 0 ? white_ - value : value);
          },
          to);
    }
  }

 private:
  Source pages_;
  bool mirror_rows_;
  bool mirror_columns_;
  double white_;
};

}  // namespace

Source as_displayed(Source pages, int orientation, double white) {
  if (orientation > 4) pages = with_axes(std::move(pages), {0, 2, 1});
  const int mirrors = (orientation - 1) % 4;  // of the upright page: none, x, both, y
  if (mirrors <= 0 && white == 0) return pages;
  return std::make_shared<DisplayedPages>(std::move(pages), mirrors >= 2,
                                          mirrors == 1 || mirrors == 2, white);
}

}  // namespace ff::io
