#include "src/mri/specimen.hpp"

#include <Eigen/Eigenvalues>
#include <numbers>

#include "kernels/core/ellipsoids.hpp"

namespace ff::mri {
namespace {

// The specimen is taller than the volume that it is made for, and MRI has no part outside.
std::vector<Ellipsoid> ellipsoids_for(const Shape& shape) {
  return specimen({ceil_div(shape[0], 2), shape[1], shape[2]}, 1);
}

Array<Complex> draw(const std::vector<Ellipsoid>& ellipsoids, const Shape& shape, Device device) {
  const Array<float> values(shape, device);
  draw_ellipsoids(ellipsoids, Profile::solid, -0.5F * static_cast<float>(shape[0] - 1), values);
  const std::vector<float> real = download(values);
  return upload(std::vector<Complex>(real.begin(), real.end()), device);
}

/// The fruit's signal at a place within a ball of radius 1.
double fruit_at(double x, double y, double z) {
  constexpr double segments = 11;
  const double angle = std::atan2(y, x);
  const double across = std::hypot(x, y);
  const double radius = std::hypot(across, z) * (1 + 0.02 * std::sin(2 * angle + 1));
  if (radius > 0.92) return 0;
  if (radius > 0.87) return 0.55 + 0.25 * std::sin(70 * angle) * std::sin(90 * radius);  // glands
  // The segments differ in width, and their walls bend.
  const double turns = segments *
                       (angle + 0.1 * std::sin(3 * angle) + 0.12 * across + std::numbers::pi) /
                       (2 * std::numbers::pi);
  const double segment = std::fmod(std::floor(turns), segments);
  const double within = turns - std::floor(turns) - 0.5;
  const double from_wall = (0.5 - std::abs(within)) * across * 2 * std::numbers::pi / segments;
  if (radius > 0.8 - 0.8 * std::pow(within, 4) || across < 0.09 || from_wall < 0.009) return 0.2;
  const double from_pip =
      std::hypot((across - 0.27 - 0.01 * segment) / 0.075, within / 0.2, z / 0.1);
  if (std::fmod(segment, 3) == 0 && from_pip < 1) return from_pip < 0.65 ? 0.45 : 0.08;
  const double vesicles = std::sin(22 * within + 5 * std::sin(13 * across + 2 * segment));
  return 0.82 + 0.07 * std::sin(2.4 * segment) + 0.1 * vesicles * across;
}

/// `progress` runs from 0 to 1 over a train of 3 s.
double recovery(double t1_seconds, double progress) {
  return 1 - 2 * std::exp(-3 * progress / t1_seconds);
}

/// A bolus arrives after a fifth of the scan. It passes through vessels, and gathers in tissue.
double enhancement(double vessels, double gathered, double progress) {
  const double since = std::max(progress - 0.2, 0.0) / 0.15;
  return 1 + vessels * since * since * std::exp(2 * (1 - since)) +
         gathered * (1 - std::exp(-since / 2));
}

double progress_at(Index time, Index times) {
  return (static_cast<double>(time) + 0.5) / static_cast<double>(times);
}

}  // namespace

Array<Complex> draw_specimen(const Shape& shape, Device device) {
  return draw(ellipsoids_for(shape), shape, device);
}

// A pixel is the mean of 3 x 3 points.
Array<Complex> draw_fruit(const Shape& shape, Device device) {
  const auto place = [&](std::size_t axis, Index index, int third) {
    return (2 * (static_cast<double>(index) + third / 3.0) + 1) / static_cast<double>(shape[axis]) -
           1;
  };
  std::vector<Complex> image(element_count(shape));
  for (Index i = 0; i < std::ssize(image); ++i) {
    double sum = 0;
    for (int point = 0; point < 9; ++point) {
      sum += fruit_at(place(2, i % shape[2], point % 3 - 1),
                      place(1, i / shape[2] % shape[1], point / 3 - 1),
                      place(0, i / shape[2] / shape[1], 0));
    }
    image[i] = static_cast<float>(sum / 9);
  }
  return upload(image, device);
}

// The shell holds the body, and that all other ellipsoids. The last tissue is the beads.
Array<Complex> draw_tissue(Index tissue, const Shape& shape, Device device) {
  const std::vector<Ellipsoid> all = ellipsoids_for(shape);
  const float around = (tissue > 0 ? all[0].value : 0) + (tissue > 1 ? all[1].value : 0);
  std::vector<Ellipsoid> own;
  for (Index i = 0; i < std::ssize(all); ++i) {
    const bool is_inside = i > 0 && std::min<Index>(i - 1, 1) == tissue;
    if (std::min(i, tissue_count - 1) != tissue && !is_inside) continue;
    own.push_back(all[i]);
    own.back().value = (around + all[tissue].value) * (is_inside ? -1.0F : 1.0F);
  }
  return draw(own, shape, device);
}

std::vector<double> tissue_curves(Dynamics dynamics, Index times) {
  constexpr std::array<double, tissue_count> t1_seconds{0.25, 0.9, 1.4, 2, 2.2, 0.55, 0.35};
  constexpr std::array<double, tissue_count> vessels{0, 0.05, 0.2, 0, 1, 0, 0.8};
  constexpr std::array<double, tissue_count> gathered{0, 0.15, 0.9, 0, 0.3, 1.5, 0.2};
  std::vector<double> curves(tissue_count * times, 1);
  for (Index i = 0; i < std::ssize(curves) && dynamics != Dynamics::none; ++i) {
    const double progress = progress_at(i % times, times);
    curves[i] = dynamics == Dynamics::inversion
                    ? recovery(t1_seconds.at(i / times), progress)
                    : enhancement(vessels.at(i / times), gathered.at(i / times), progress);
  }
  return curves;
}

// The leading right singular vectors of a dictionary of curves.
std::vector<double> inversion_basis(Index times) {
  constexpr Index entries = 48;
  Eigen::MatrixXd dictionary(times, entries);
  for (Index entry = 0; entry < entries; ++entry) {
    const double t1 = 0.2 * std::pow(2.5 / 0.2, static_cast<double>(entry) / (entries - 1));
    for (Index time = 0; time < times; ++time)
      dictionary(time, entry) = recovery(t1, progress_at(time, times));
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> gram(dictionary.transpose() * dictionary);
  std::vector<double> rows;
  for (Index term = 0; term < inversion_terms; ++term) {
    const Eigen::VectorXd row =
        (dictionary * gram.eigenvectors().col(entries - 1 - term)).normalized();
    for (const double value : row) rows.push_back(row[times - 1] < 0 ? -value : value);
  }
  return rows;
}

}  // namespace ff::mri
