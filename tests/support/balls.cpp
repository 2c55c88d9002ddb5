#include "tests/support/balls.hpp"

#include <numbers>

#include "kernels/core/random.hpp"
#include "src/tomo/geometry/vector3.hpp"

namespace ff::test {
namespace {

using tomo::Vector3;

struct Solid {
  Vector3 middle;
  Vector3 radii;
  double density;

  /// Along the line through a point, with a unit direction.
  [[nodiscard]] double integral(Vector3 point, Vector3 direction) const {
    const Vector3 p = (point - middle) / radii;
    const Vector3 d = direction / radii;
    const double discriminant = dot(p, d) * dot(p, d) - dot(d, d) * (dot(p, p) - 1);
    return discriminant > 0 ? density * 2 * std::sqrt(discriminant) / dot(d, d) : 0;
  }
};

std::vector<Solid> solids_of(const BallScan& scan) {
  const double r = scan.radius;
  std::vector<Solid> solids;
  if (scan.cylinder) solids.push_back({{}, {r, (scan.balls > 0 ? 0.8 : 1) * r, 1e5}, 0.5 / r});
  for (Index ball = 0; ball < scan.balls; ++ball) {
    const RandomWords words = random_words(scan.seed, 0, ball);
    const double away = 0.6 * r * std::sqrt(uniform(words.a));
    const double angle = 2 * std::numbers::pi * uniform(words.b);
    const double size = r * (0.05 + 0.13 * uniform(words.c));
    const double z = scan.rows == 1 ? 0 : scan.height * (2 * uniform(words.d) - 1);
    solids.push_back(
        {{away * std::cos(angle), away * std::sin(angle), z}, {size, size, size}, 0.8 / r});
  }
  return solids;
}

}  // namespace

Values BallScan::frames() const {
  const std::vector<Solid> solids = solids_of(*this);
  const auto turn = [](Vector3& a, Vector3& b, double angle) {
    angle *= std::numbers::pi / 180;
    std::tie(a, b) = std::pair(std::cos(angle) * a + std::sin(angle) * b,
                               std::cos(angle) * b - std::sin(angle) * a);
  };
  Values values;
  for (Index view = 0; view < views; ++view) {
    Vector3 u{1, 0, 0};
    Vector3 ray{0, 1, 0};
    Vector3 v{0, 0, 1};
    const double step = degrees / static_cast<double>(views);
    turn(u, ray, step * static_cast<double>(view));
    turn(v, ray, elevation);
    turn(u, v, roll);
    const Vector3 origin{0, 0,
                         helix * std::abs(step) / 720 * static_cast<double>(2 * view + 1 - views)};
    for (Index row = 0; row < rows; ++row) {
      for (Index column = 0; column < columns; ++column) {
        const double down =
            0.5 * static_cast<double>(2 * row + 1 - rows) - (shifts.empty() ? 0 : shifts[2 * view]);
        const double along =
            static_cast<double>(column) - center - (shifts.empty() ? 0 : shifts[2 * view + 1]);
        const Vector3 offset = along * u + down * v;
        const Vector3 direction = distance > 0 ? unit(offset + distance * ray) : ray;
        double sum = 0;
        for (const Solid& solid : solids) sum += solid.integral(origin + offset, direction);
        if (photons > 0)
          sum += std::sqrt(std::exp(sum) / photons) * normal(random_words(seed, 1, values.size()));
        values.push_back(static_cast<float>(sum));
      }
    }
  }
  return values;
}

std::vector<std::string> BallScan::beam() const {
  if (elevation != 0) return {"--laminography", std::to_string(elevation)};
  if (distance == 0) return {};
  return {"--source-distance",
          std::to_string(distance),
          "--detector-distance",
          std::to_string(distance),
          "--pixel",
          "2"};
}

}  // namespace ff::test
