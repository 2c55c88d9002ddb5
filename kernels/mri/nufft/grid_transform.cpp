#include "kernels/mri/nufft/grid_transform.hpp"

#include "kernels/mri/nufft/point_spread.hpp"

namespace ff::nufft {

GridTransform::GridTransform(Device device, Sides pixels, Sides cells, double scale,
                             const std::function<double(double)>& deapodization)
    : device_(device), pixels_(pixels), cells_(cells) {
  std::vector<float> factors;
  for (const auto axis : {&Sides::slow, &Sides::middle, &Sides::fast}) {
    for (int i = 0; i < pixels.*axis; ++i) {
      const int n = i - pixels.*axis / 2;
      const double factor =
          deapodization && cells.*axis > 1 ? deapodization(1.0 * n / cells.*axis) : 1;
      factors.push_back(static_cast<float>(axis == &Sides::slow ? scale * factor : factor));
    }
  }
  deapodization_ = upload(factors, device);
}

Index GridTransform::buffer_bytes(Sides cells, int coil_batch) {
  constexpr Index with_work_area = 6;  // Bluestein's method pads a line to as much as four times
  Index buffers = 0;
  for (const int length : {cells.slow, cells.middle, cells.fast})
    buffers += length > 1 && !suits_tiles(length) ? 2 : 0;
  return buffers * with_work_area * std::min(cells.count() * coil_batch, line_buffer_values) *
         Index{sizeof(Complex)};
}

const GridTransform::Axes& GridTransform::axes_for(int coils, int frames) const {
  const int coil_batch = padded_coil_batch(device_, coils);
  Axes& axes = axes_[{coil_batch, frames}];
  if (axes.fast) return axes;
  const auto plan = [&](int Sides::* axis, int stride, int bundles, int used, int stored) {
    const auto count = static_cast<unsigned>(Index{stride} * bundles);
    return plan_line_fft(
        device_, {cells_.*axis, pixels_.*axis, coil_batch, static_cast<unsigned>(stride), count,
                  static_cast<unsigned>(used), static_cast<unsigned>(stored),
                  axis == &Sides::slow ? pixels_.slow : cells_.*axis});
  };
  const int planes = frames * pixels_.slow;
  axes.slow = plan(&Sides::slow, cells_.middle * cells_.fast * coil_batch, frames, 1, 1);
  if (cells_.middle > 1) axes.middle = plan(&Sides::middle, cells_.fast * coil_batch, planes, 1, 1);
  axes.fast =
      plan(&Sides::fast, coil_batch, planes * pixels_.middle, pixels_.middle, cells_.middle);
  return axes;
}

template <class T>
ImageSide GridTransform::side_of(const CoilImages<T>& coils) const {
  const auto images = static_cast<int>(coils.images.size() / pixels_.count() / coils.frames);
  const bool mapped = coils.maps.given();
  return {const_cast<Cx*>(cx(coils.images)),
          cx(coils.maps),
          mapped ? static_cast<int>(coils.maps.size() / pixels_.count() / images) : images,
          mapped ? images : 1,
          coils.accumulate,
          pixels_,
          deapodization_.data()};
}

void GridTransform::forward(const CoilImages<const Complex>& from,
                            const View<Complex>& grid) const {
  const auto& [slow, middle, fast] = axes_for(side_of(from).coils, 1);
  fast->run({Direction::forward, cx(grid), side_of(from)});
  if (middle) middle->run({Direction::forward, cx(grid)});
  slow->run({Direction::forward, cx(grid)});
}

void GridTransform::inverse(const View<Complex>& grid, const CoilImages<Complex>& to) const {
  const auto& [slow, middle, fast] = axes_for(side_of(to).coils, 1);
  slow->run({Direction::inverse, cx(grid)});
  if (middle) middle->run({Direction::inverse, cx(grid)});
  fast->run({Direction::inverse, cx(grid), side_of(to)});
}

void GridTransform::convolve(const CoilImages<const Complex>& from, const View<const float>& filter,
                             const View<const float>& line_gains, const View<Complex>& work,
                             const CoilImages<Complex>& to) const {
  const int coils = side_of(from).coils;
  const auto& [slow, middle, fast] = axes_for(coils, from.frames);
  fast->run({Direction::forward, cx(work), side_of(from)});
  if (middle) middle->run({Direction::forward, cx(work)});
  slow->run({Direction::filtered, cx(work), {}, filter.data(), line_gains.data()});
  const Index lines = line_gains.size() / from.frames;
  for (Index frame = 0; line_gains.given() && frame < from.frames; ++frame) {
    const Shape planes{Index{from.frames} * pixels_.slow, lines, padded_coil_batch(device_, coils)};
    clear_lines(line_gains.flat().part({frame * lines, (frame + 1) * lines}),
                work.reshaped(planes).part({frame * pixels_.slow, (frame + 1) * pixels_.slow}));
  }
  if (middle) middle->run({Direction::inverse, cx(work)});
  fast->run({Direction::inverse, cx(work), side_of(to)});
}

}  // namespace ff::nufft
