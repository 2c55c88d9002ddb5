#include "kernels/nufft/grid_transform.hpp"

namespace ff::nufft {

GridTransform::GridTransform(Device device, Sides pixels, Sides cells, int lanes, double scale,
                             const std::function<double(double)>& taper)
    : pixels_(pixels) {
  std::vector<float> factors;
  for (const auto axis : {&Sides::slow, &Sides::middle, &Sides::fast}) {
    for (int i = 0; i < pixels.*axis; ++i) {
      const int n = i - pixels.*axis / 2;
      const double factor = taper && cells.*axis > 1 ? taper(1.0 * n / cells.*axis) : 1;
      factors.push_back(static_cast<float>(axis == &Sides::slow ? scale * factor : factor));
    }
  }
  taper_ = upload(factors, device);

  const auto plan = [&](int Sides::* axis, int stride, int bundles, int used, int stored) {
    const auto count = static_cast<unsigned>(Index{stride} * bundles);
    return plan_line_fft(device,
                         {cells.*axis, pixels.*axis, lanes, static_cast<unsigned>(stride), count,
                          static_cast<unsigned>(used), static_cast<unsigned>(stored)});
  };
  fast_ = plan(&Sides::fast, lanes, pixels.slow * pixels.middle, pixels.middle, cells.middle);
  if (cells.middle > 1) middle_ = plan(&Sides::middle, cells.fast * lanes, pixels.slow, 1, 1);
  slow_ = plan(&Sides::slow, cells.middle * cells.fast * lanes, 1, 1, 1);
}

template <class T>
ImageSide GridTransform::side_of(const CoilImages<T>& coils) const {
  const Index values = coils.maps.given() ? coils.maps.size() : coils.images.size();
  return {const_cast<Cx*>(cx(coils.images)),
          cx(coils.maps),
          static_cast<int>(values / pixels_.count()),
          coils.accumulate,
          pixels_,
          taper_.data()};
}

void GridTransform::forward(const CoilImages<const Complex>& from,
                            const View<Complex>& grid) const {
  fast_->run({Direction::forward, cx(grid), side_of(from)});
  if (middle_) middle_->run({Direction::forward, cx(grid)});
  slow_->run({Direction::forward, cx(grid)});
}

void GridTransform::inverse(const View<Complex>& grid, const CoilImages<Complex>& to) const {
  slow_->run({Direction::inverse, cx(grid)});
  if (middle_) middle_->run({Direction::inverse, cx(grid)});
  fast_->run({Direction::inverse, cx(grid), side_of(to)});
}

void GridTransform::convolve(const CoilImages<const Complex>& from, const View<const float>& filter,
                             const View<Complex>& work, const CoilImages<Complex>& to) const {
  fast_->run({Direction::forward, cx(work), side_of(from)});
  if (middle_) middle_->run({Direction::forward, cx(work)});
  slow_->run({Direction::filtered, cx(work), {}, filter.data()});
  if (middle_) middle_->run({Direction::inverse, cx(work)});
  fast_->run({Direction::inverse, cx(work), side_of(to)});
}

}  // namespace ff::nufft
