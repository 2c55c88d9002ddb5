#include "kernels/tomo/phantom.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {

void project_ellipsoids(const std::vector<Ellipsoid>& ellipsoids,
                        const std::vector<double>& radians, float center, float first_z,
                        const View<float>& frames) {
  ensure(std::ssize(radians) == frames.extent(0), "every view needs an angle");
  std::vector<loops::Direction> directions;
  directions.reserve(radians.size());
  for (const double angle : radians) {
    directions.push_back(
        {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
  }
  const Array<Ellipsoid> shapes = upload(ellipsoids, frames.device());
  const Array<loops::Direction> views = upload(directions, frames.device());
  for_each(frames.device(), frames.size(),
           loops::ProjectPixel{shapes.data(), shapes.size(), views.data(), center, first_z,
                               frames.extent(1), frames.extent(2), frames.data()});
}

void expose(const Exposure& exposure, const View<float>& frames) {
  for_each(frames.device(), frames.size(),
           loops::ExposePixel{exposure, frames.extent(1) * frames.extent(2), frames.extent(2),
                              frames.data()});
}

}  // namespace ff::tomo
