#include "jobs/demo/tiles.hpp"

#include <Eigen/Geometry>

#include "jobs/report/planes.hpp"
#include "src/emc/formats/photon_file.hpp"

namespace ff::jobs {
namespace {

Image shaded(const ArraySource& array, const Cut& cut, Tone tone) {
  const std::vector<float> plane = read_plane(array, cut, tone);
  return Shading({plane}, cut.picture(), tone).image_of(plane);
}

/// A cube of values between its voxels, by quadratic B-splines, which have smooth slopes.
class SmoothCube {
 public:
  explicit SmoothCube(const ArraySource& density)
      : side_(density.shape()[1]),
        values_(read_values<float>(density, {{0, 1}, {0, side_}, {0, side_}, {0, side_}})) {}

  /// The place counts voxels from the middle.
  [[nodiscard]] double at(const Eigen::Vector3d& place) const {
    const Eigen::Array3d nearest = place.array().round();
    const Eigen::Array3d off = place.array() - nearest;
    const std::array<Eigen::Array3d, 3> weights{(0.5 - off).square() / 2, 0.75 - off.square(),
                                                (0.5 + off).square() / 2};
    const auto index = [&](int axis, int tap) {
      return std::clamp<Index>(std::lround(nearest[axis]) + side_ / 2 + tap - 1, 0, side_ - 1);
    };
    double sum = 0;
    for (int tap = 0; tap < 27; ++tap) {
      const int x = tap / 9;
      const int y = tap / 3 % 3;
      const int z = tap % 3;
      sum += weights.at(x)[0] * weights.at(y)[1] * weights.at(z)[2] *
             values_[(index(0, x) * side_ + index(1, y)) * side_ + index(2, z)];
    }
    return sum;
  }

  [[nodiscard]] Eigen::Vector3d slope_at(const Eigen::Vector3d& place) const {
    Eigen::Vector3d slope;
    for (int axis = 0; axis < 3; ++axis) {
      const Eigen::Vector3d step = 0.2 * Eigen::Vector3d::Unit(axis);
      slope[axis] = at(place + step) - at(place - step);
    }
    return slope;
  }

  /// The greatest value at any voxel, and how far from the middle they reach a quarter of it.
  [[nodiscard]] std::pair<double, double> peak_and_reach() const {
    std::vector<std::pair<double, double>> voxels;
    for (Index i = 0; i < std::ssize(values_); ++i) {
      const Eigen::Vector3d place =
          (Eigen::Array<Index, 3, 1>(i / side_ / side_, i / side_ % side_, i % side_) - side_ / 2)
              .cast<double>();
      voxels.emplace_back(at(place), place.norm());
    }
    const double peak = std::ranges::max(voxels).first;
    double reach = 1;
    for (const auto& [value, distance] : voxels)
      reach = std::max(reach, value > peak / 4 ? distance : 0);
    return {peak, reach};
  }

 private:
  Index side_;
  std::vector<float> values_;
};

}  // namespace

Box without_border(const Shape& shape, Index border) {
  Box box = whole_box(shape);
  for (Range* const side : {&box.end()[-2], &box.back()}) *side = {border, side->end - border};
  return box;
}

Image slice_tile(const ArraySource& array) {
  const std::size_t rows = array.shape().size() - 2;
  Cut cut{whole_box(array.shape()), rows, rows + 1};
  for (std::size_t axis = 0; axis < rows; ++axis)
    cut.box[axis] = Range{0, 1}.shifted(array.shape()[axis] / 2);
  return shaded(array, cut, Tone::linear);
}

Image light_tile(const ArraySource& light, Index plane, Index border) {
  Cut cut{without_border(light.shape(), border), 2, 3, 1};
  cut.box[0] = {plane, plane + 1};
  return shaded(light, cut, Tone::light);
}

// Each pixel becomes a square, so that no viewer blurs the single photons.
Image frames_tile(const std::string& name) {
  constexpr Index zoom = 4;
  const emc::Photons photons = emc::open_photons(name);
  const Index side = std::lround(std::sqrt(photons.pixels));
  const Index pitch = side + 1;
  std::vector<float> counts(4 * photons.pixels);
  photons.read({0, 4}, [&](Index frame, std::span<const emc::Entry> entries) {
    for (const auto& [pixel, count] : entries) counts[frame * photons.pixels + pixel] += count;
  });
  const double most = std::log1p(std::ranges::max(counts));
  Image tile{zoom * (2 * pitch - 1), zoom * (2 * pitch - 1)};
  for (Index i = 0; i < tile.height * tile.width; ++i) {
    const Index y = i / tile.width / zoom;
    const Index x = i % tile.width / zoom;
    if (x == side || y == side) {
      tile.bytes.push_back(255);
      continue;
    }
    const float count =
        counts[((2 * (y / pitch) + x / pitch) * side + y % pitch) * side + x % pitch];
    tile.bytes.push_back(static_cast<std::uint8_t>(255 * std::pow(std::log1p(count) / most, 0.7)));
  }
  return tile;
}

// A ray from each pixel runs to the surface, which is lit from the upper left and darkens with
// depth.
Image surface_tile(const ArraySource& density) {
  constexpr Index side = 320;
  constexpr double step = 0.4;
  constexpr std::array colour{0.55, 0.8, 1.0};
  const SmoothCube cube(density);
  const auto [peak, reach] = cube.peak_and_reach();
  const double level = 0.28 * peak;
  const double radius = 1.1 * reach;
  const Eigen::Matrix3d view =
      Eigen::AngleAxisd(0.5, Eigen::Vector3d(1, 2, 0).normalized()).matrix();
  const Eigen::Vector3d lamp = view * Eigen::Vector3d(-0.45, -0.55, -1).normalized();
  Image tile{side, side, 3};
  tile.allocate();
#pragma omp parallel for schedule(dynamic, side)
  for (Index i = 0; i < side * side; ++i) {
    const auto across = [&, radius = radius](Index pixel) {
      return radius * (2 * static_cast<double>(pixel) / side - 1);
    };
    const auto place = [&](double depth) -> Eigen::Vector3d {
      return view * Eigen::Vector3d(across(i % side), across(i / side), depth);
    };
    double depth = -radius;
    while (depth < radius && cube.at(place(depth)) < level) depth += step;
    if (depth >= radius) continue;
    const double inside = cube.at(place(depth));
    depth -= step * (inside - level) / (inside - cube.at(place(depth - step)));
    const double lit = std::max(-cube.slope_at(place(depth)).normalized().dot(lamp), 0.0);
    const double shade = (0.2 + 0.8 * lit) * std::min(0.75 - 0.4 * depth / radius, 1.0);
    for (std::size_t channel = 0; channel < 3; ++channel)
      tile.bytes[3 * i + channel] = static_cast<std::uint8_t>(255 * shade * colour.at(channel));
  }
  return tile;
}

}  // namespace ff::jobs
