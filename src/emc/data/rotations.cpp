#include "src/emc/data/rotations.hpp"

#include <fmt/format.h>

#include <functional>
#include <numbers>

namespace ff::emc {
namespace {

using std::numbers::phi;
using std::numbers::pi;

constexpr double tiny = 1e-9;

double inner(const Quaternion& a, const Quaternion& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// True for exactly one of v and -v.
bool leads(const Quaternion& v) {
  return *std::find_if(v.begin(), v.end(), [](double x) { return std::abs(x) > tiny; }) > 0;
}

Rotations normalized(Rotations rotations) {
  double total = 0;
  for (const Rotation& rotation : rotations) total += rotation.weight;
  for (Rotation& rotation : rotations) rotation.weight /= total;
  return rotations;
}

/// The patterns' permutations with all signs, in falling order.
std::vector<Quaternion> signed_permutations(const std::vector<Quaternion>& patterns,
                                            bool only_even) {
  std::vector<Quaternion> points;
  std::array order{0, 1, 2, 3};
  do {
    int inversions = 0;
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < i; ++j) inversions += order[j] > order[i] ? 1 : 0;
    }
    if (only_even && inversions % 2 != 0) continue;
    for (const Quaternion& pattern : patterns) {
      for (unsigned signs = 0; signs < 16; ++signs) {
        Quaternion& point = points.emplace_back();
        for (unsigned i = 0; i < 4; ++i)
          point[i] = pattern[order[i]] * ((signs >> i & 1U) == 0 ? 1 : -1);
      }
    }
  } while (std::next_permutation(order.begin(), order.end()));
  std::sort(points.begin(), points.end(), std::greater<>());
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

std::vector<Quaternion> vertices_of_600_cell() {
  return signed_permutations({{1, 0, 0, 0}, {0.5, 0.5, 0.5, 0.5}, {phi / 2, 0.5, 0.5 / phi, 0}},
                             true);
}

/// A point whose component j is (a + b phi) / 2, as the integers a0, b0, a1, ..., b3.
using GoldenPoint = std::array<Index, 8>;

Quaternion value_of(const GoldenPoint& point) {
  Quaternion value{};
  for (std::size_t j = 0; j < 4; ++j)
    value[j] =
        (static_cast<double>(point[2 * j]) + phi * static_cast<double>(point[2 * j + 1])) / 2;
  return value;
}

std::vector<GoldenPoint> vertices_in_dragonflys_order() {
  const auto sign = [](unsigned signs, unsigned bit) { return (signs >> bit & 1U) == 0 ? -1 : 1; };
  std::vector<GoldenPoint> vertices;
  vertices.reserve(120);
  for (unsigned signs = 0; signs < 16; ++signs)
    vertices.push_back(
        {sign(signs, 3), 0, sign(signs, 2), 0, sign(signs, 1), 0, sign(signs, 0), 0});
  for (std::size_t i = 0; i < 8; ++i) vertices.emplace_back()[2 * (i % 4)] = i < 4 ? -2 : 2;
  for (unsigned signs = 0; signs < 8; ++signs) {
    const GoldenPoint pattern{
        0, sign(signs, 2), sign(signs, 1), 0, -sign(signs, 0), sign(signs, 0), 0, 0};
    for (const char* const order : {"0123", "0231", "0312", "1203", "1032", "1320", "2013", "2301",
                                    "2130", "3102", "3021", "3210"}) {
      GoldenPoint& vertex = vertices.emplace_back();
      for (std::size_t i = 0; i < vertex.size(); ++i)
        vertex[i] = pattern[2 * static_cast<std::size_t>(order[i / 2] - '0') + i % 2];
    }
  }
  return vertices;
}

/// Each set of mutual neighbours, with each later vertex that adjoins them all; in lexical order.
std::vector<std::vector<int>> extended(const std::vector<std::vector<int>>& sets,
                                       const std::vector<GoldenPoint>& vertices) {
  std::vector<std::vector<int>> larger;
  for (const std::vector<int>& set : sets) {
    for (int next = set.empty() ? 0 : set.back() + 1; next < std::ssize(vertices); ++next) {
      const auto adjoins = [&](int other) {
        return std::abs(inner(value_of(vertices[other]), value_of(vertices[next])) - phi / 2) <
               tiny;
      };
      if (std::ranges::all_of(set, adjoins)) larger.emplace_back(set).push_back(next);
    }
  }
  return larger;
}

/// Visits `sum` plus each combination of the corners from `first` on with positive parts, where
/// corner 0 takes what is left of `parts`.
void each_inner_point(const std::vector<GoldenPoint>& corners, std::size_t first, Index parts,
                      const GoldenPoint& sum,
                      const std::function<void(const GoldenPoint&)>& visit) {
  const auto plus = [&](Index times, const GoldenPoint& corner) {
    GoldenPoint point = sum;
    for (std::size_t i = 0; i < point.size(); ++i) point[i] += times * corner[i];
    return point;
  };
  if (first == corners.size()) return visit(plus(parts, corners[0]));
  for (Index part = 1; part < parts; ++part)
    each_inner_point(corners, first + 1, parts - part, plus(part, corners[first]), visit);
}

Group leading_half(std::vector<Quaternion> points) {
  std::erase_if(points, [](const Quaternion& point) { return !leads(point); });
  return points;
}

}  // namespace

Quaternion unit(Quaternion v) {
  const double length = std::sqrt(inner(v, v));
  for (double& component : v) component /= length;
  return v;
}

Quaternion compose(const Quaternion& a, const Quaternion& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

Quaternion rotation_about(const std::array<double, 3>& vector) {
  const double angle = std::hypot(vector[0], vector[1], vector[2]);
  const double scale = angle == 0 ? 0 : std::sin(angle / 2) / angle;
  return {std::cos(angle / 2), scale * vector[0], scale * vector[1], scale * vector[2]};
}

RotationMatrix matrix_of(const Quaternion& rotation) {
  const auto [a, b, c, d] = rotation;
  const auto row = [](double x, double y, double z) {
    return Point{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  return {row(1 - 2 * (c * c + d * d), 2 * (b * c + a * d), 2 * (b * d - a * c)),
          row(2 * (b * c - a * d), 1 - 2 * (b * b + d * d), 2 * (c * d + a * b)),
          row(2 * (b * d + a * c), 2 * (c * d - a * b), 1 - 2 * (b * b + c * c))};
}

Rotations refined_600_cell(Index divisions) {
  const std::vector<GoldenPoint> vertices = vertices_in_dragonflys_order();
  Rotations rotations;
  std::vector<std::vector<int>> sets(1);
  // Vertices, edges, faces and cells. Flat cells leave gaps around the first two.
  for (const double filled : {5.0 / 6, 35.0 / 36, 1.0, 1.0}) {
    for (const std::vector<int>& set : sets = extended(sets, vertices)) {
      std::vector<GoldenPoint> corners(set.size());
      std::ranges::transform(set, corners.begin(), [&](int vertex) { return vertices[vertex]; });
      each_inner_point(corners, 1, divisions, {}, [&](const GoldenPoint& golden) {
        if (golden < GoldenPoint{}) return;  // its opposite is the same rotation
        const Quaternion point = value_of(golden);
        // The Jacobian of the projection onto the sphere.
        rotations.push_back({unit(point), filled / std::pow(inner(point, point), 2)});
      });
    }
  }
  return normalized(rotations);
}

Rotations in_plane_rotations(Index steps, Index order) {
  const Group turns = axial_group(steps);
  Rotations rotations;
  for (Index step = 0; step < ceil_div(steps, order); ++step)
    rotations.push_back({turns[(steps - step) % steps], 1});
  return normalized(rotations);
}

Rotations read_rotations(const Source& array) {
  constexpr Index most_rotations = Index{1} << 24;
  const Shape& shape = array->shape();
  if (shape.size() != 2 || (shape[1] != 4 && shape[1] != 5) || shape[0] > most_rotations) {
    throw InputError(
        fmt::format("{} is a table of {}.\nGive each of at most {} rotations a row: a b c d, and "
                    "perhaps its weight.",
                    array->name(), describe_shape(shape), most_rotations));
  }
  const std::vector<double> table = read_values<double>(*array, whole_box(shape));
  Rotations rotations;
  for (Index number = 0; number < shape[0]; ++number) {
    const double* const row = &table[number * shape[1]];
    const Quaternion quaternion{row[0], row[1], row[2], row[3]};
    const double length = std::sqrt(inner(quaternion, quaternion));
    const double weight = shape[1] == 5 ? row[4] : 1;
    if (!(std::abs(length - 1) < 0.01) || weight <= 0 || !std::isfinite(weight)) {
      throw InputError(
          fmt::format("{}: rotation {} has the length {:.4g} and the weight {:.4g}.\nGive unit "
                      "quaternions, the scalar first, with positive weights.",
                      array->name(), number, length, weight));
    }
    rotations.push_back({unit(quaternion), weight});
  }
  return normalized(rotations);
}

std::vector<RotationMatrix> matrices_of(const Group& group) {
  std::vector<RotationMatrix> matrices(group.size());
  std::ranges::transform(group, matrices.begin(), matrix_of);
  return matrices;
}

Group icosahedral_group() {
  return leading_half(vertices_of_600_cell());
}

Group octahedral_group() {
  const double root = std::sqrt(0.5);
  return leading_half(
      signed_permutations({{1, 0, 0, 0}, {0.5, 0.5, 0.5, 0.5}, {root, root, 0, 0}}, false));
}

Group axial_group(Index order) {
  Group group;
  for (Index step = 0; step < order; ++step) {
    group.push_back(
        rotation_about({0, 0, 2 * pi * static_cast<double>(step) / static_cast<double>(order)}));
  }
  return group;
}

Rotations fundamental_zone(const Rotations& rotations, const Group& group) {
  Rotations kept;
  for (const auto& [quaternion, weight] : rotations) {
    // |q . g| is the scalar part of q g^-1. A rotation on the zone's border shares its weight.
    int ties = 0;
    bool nearest = true;
    for (const Quaternion& element : group) {
      const double lead = std::abs(quaternion[0]) - closeness(quaternion, element);
      nearest = nearest && lead > -tiny;
      ties += std::abs(lead) < tiny ? 1 : 0;
    }
    if (nearest) kept.push_back({quaternion, weight / ties});
  }
  return normalized(kept);
}

}  // namespace ff::emc
