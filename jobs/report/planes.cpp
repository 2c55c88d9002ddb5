#include "jobs/report/planes.hpp"

#include <numbers>

#include "src/core/arrays/srgb.hpp"
#include "src/io/image/preview.hpp"

namespace ff::jobs {
namespace {

std::vector<float> read_shown(const ArraySource& array, const Box& box, Tone tone) {
  if (!array.info().complex) return read_values<float>(array, box);
  if (tone != Tone::phase) return read_magnitudes(array, box);
  const std::vector<Complex> values = read_values<Complex>(array, box);
  std::vector<float> phases(values.size());
  std::ranges::transform(values, phases.begin(), [](Complex value) { return std::arg(value); });
  return phases;
}

/// Appends the mean of each bin of some rows. The last bins may be smaller.
void append_bins(const std::vector<float>& values, Index width, const Shape& bins,
                 std::vector<float>& means) {
  for (const Range rows : split_range({0, std::ssize(values) / width}, bins[0])) {
    for (Index left = 0; left < width; left += bins[1]) {
      const Index count = std::min(bins[1], width - left);
      double sum = 0;
      for (Index row = rows.begin; row < rows.end; ++row) {
        const float* const first = &values[row * width + left];
        sum = std::accumulate(first, first + count, sum);
      }
      means.push_back(static_cast<float>(sum / static_cast<double>(count * rows.size())));
    }
  }
}

}  // namespace

Shape Cut::picture() const {
  return {colours ? box[*colours].size() : 1, ceil_div(box[rows].size(), bins[0]),
          ceil_div(box[columns].size(), bins[1])};
}

std::vector<float> read_plane(const ArraySource& array, const Cut& cut, Tone tone) {
  const Index width = cut.box[cut.columns].size();
  const Index band = std::max<Index>(transfer_values / (width * cut.bins[0]), 1) * cut.bins[0];
  std::vector<float> plane;
  Box box = cut.box;
  for (Index colour = 0; colour < cut.picture()[0]; ++colour) {
    if (cut.colours) box[*cut.colours] = {colour, colour + 1};
    for (const Range rows : split_range(cut.box[cut.rows], band)) {
      box[cut.rows] = rows;
      append_bins(read_shown(array, box, tone), width, cut.bins, plane);
    }
  }
  if (tone == Tone::logarithmic) io::take_logarithms(plane);
  return plane;
}

Shading::Shading(const std::vector<std::vector<float>>& planes, Shape picture, Tone tone,
                 std::size_t opening)
    : picture_(std::move(picture)), tone_(tone) {
  std::vector<float> all;
  for (const std::vector<float>& plane : planes) all.insert(all.end(), plane.begin(), plane.end());
  if (tone == Tone::linear) {
    scale_ = io::grey_scale_of(all, {});
    scale_.white = std::max(scale_.white, io::grey_scale_of(planes[opening], {}).white);
  }
  if (tone == Tone::logarithmic) scale_ = io::grey_scale_of(all, {2, 24, 99.9});
  if (tone == Tone::phase) scale_ = {-std::numbers::pi, std::numbers::pi};
  if (tone == Tone::light) {
    std::ranges::replace_if(all, [](float value) { return !std::isfinite(value); }, 0);
    scale_ = {0, io::white_of(view_of(all).reshaped(
                     {std::ssize(planes), picture_[0], picture_[1], picture_[2]}))};
  }
  if (!(scale_.white - scale_.black > 1e-5 * std::abs(scale_.black)))  // rounding is no picture
    scale_.white = scale_.black + std::max(std::abs(scale_.black), 1.0);
}

std::uint8_t Shading::level(float value) const {
  return tone_ == Tone::light ? static_cast<std::uint8_t>(srgb_level(value / scale_.white))
                              : scale_.level(value);
}

Image Shading::image_of(const std::vector<float>& plane) const {
  Image image{picture_[1], picture_[2], static_cast<int>(picture_[0])};
  image.allocate();
  const Index pixels = image.height * image.width;
  for (Index i = 0; i < std::ssize(plane); ++i)
    image.bytes[i % pixels * image.colours + i / pixels] = level(plane[i]);
  return image;
}

Image Shading::colour_bar() const {
  Image bar{256, 1};
  for (Index row = 0; row < bar.height; ++row) {
    const double share = (static_cast<double>(row) + 0.5) / static_cast<double>(bar.height);
    bar.bytes.push_back(level(static_cast<float>(std::lerp(scale_.white, scale_.black, share))));
  }
  return bar;
}

}  // namespace ff::jobs
