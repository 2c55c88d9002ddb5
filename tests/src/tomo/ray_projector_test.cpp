// The projector for any geometry, against float64 sums from the definitions.
#include <cmath>

#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/deformation.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"
#include "tests/support/tomo.hpp"

namespace ff::test {
namespace {

using namespace tomo;

Geometry mounted(const Shape& volume, const Shape& frames, const Mounting& mounting,
                 Vector3 voxel = {1, 1, 1}) {
  return {volume,
          voxel,
          frames[1],
          frames[2],
          circular_views(even_angles(frames[0], 3, 363, false), {0.9, 1.1}, 1.3, mounting),
          mounting.source_distance > 0 ? Beam::cone : Beam::parallel};
}

/// Views from all sides, with skew detectors, oblong voxels and a volume off the centre.
Geometry tumbling(double source_distance) {
  Geometry geometry = mounted({11, 18, 21}, {13, 19, 35}, {source_distance}, {0.8, 1, 1.3});
  geometry.center = {1, -0.5, 0.75};
  const Values random = noise(65, 9);
  for (std::size_t i = 0; i < geometry.views.size(); ++i) {
    const float* const r = &random[5 * i];
    geometry.views[i] =
        circular_views({720.0 * r[0]}, {i % 3 == 0 ? -1.2 : 1.2, 0.9}, 4 * r[1],
                       {source_distance, 9, 176 * r[2], 2, 360 * r[3], 30 * r[4], 17})[0];
  }
  return geometry;
}

Geometry supersampled(Geometry geometry, int pixel, int voxel) {
  geometry.pixel_samples = pixel;
  geometry.voxel_samples = voxel;
  return geometry;
}

Geometry deformed(Geometry geometry, Shape nodes, float size) {
  const Values random = noise(3 * element_count(nodes), 10);
  std::vector<Shift> shifts(element_count(nodes));
  for (std::size_t i = 0; i < shifts.size(); ++i)
    shifts[i] = {1.7F + size * random[3 * i], size * random[3 * i + 1],
                 size * random[3 * i + 2] - 1.2F};
  const Index keys = nodes[0];
  const KeyFields field(std::move(nodes), shifts);
  check_unfolded(field, geometry.volume, "the test");
  geometry.deformation = std::make_shared<const Deformation>(
      Deformation{field, inverse_of(field, geometry.volume, Device::cpu, "the test"),
                  even_times(std::ssize(geometry.views), keys)});
  return geometry;
}

std::vector<std::pair<std::string, Geometry>> any_geometries() {
  return {{"one of everything", mounted({1, 1, 1}, {1, 1, 3}, {20, 5})},
          {"fan", mounted({1, 37, 45}, {33, 1, 70}, {90, 30})},
          {"cone, one view", mounted({19, 33, 17}, {1, 29, 50}, {60, 30})},
          {"wide cone, truncated", mounted({21, 34, 36}, {9, 17, 40}, {30, 5})},
          {"laminography", mounted({5, 40, 37}, {135, 25, 33}, {.elevation = 30})},
          {"large voxels", mounted({5, 6, 7}, {7, 31, 60}, {80, 40}, {3.7, 3.1, 2.9})},
          {"small voxels", mounted({20, 30, 40}, {7, 10, 15}, {.elevation = 60}, {0.3, 0.35, 0.3})},
          {"tumbling parallel", tumbling(0)},
          {"tumbling cone", tumbling(45)},
          {"supersampled about z", supersampled(mounted({4, 9, 10}, {5, 5, 14}, {}), 3, 2)},
          {"supersampled cone", supersampled(tumbling(45), 2, 2)},
          {"shifted", deformed(mounted({4, 9, 10}, {5, 7, 14}, {}), {1, 1, 1, 1}, 3)},
          {"deformed cone", deformed(tumbling(45), {2, 3, 4, 5}, 1.2)},
          {"key fields, supersampled",
           deformed(supersampled(mounted({6, 9, 10}, {9, 9, 14}, {.elevation = 20}), 2, 2),
                    {4, 2, 2, 3}, 1)}};
}

class RayProjectors : public ProjectorTest {
 protected:
  static double limit(Precision precision) {
    return precision == Precision::fast && device() == Device::cuda ? 3e-3 : 1e-5;
  }

  /// On a box of each result.
  static void expect_exact(const Geometry& geometry, const Box& pixels, const Box& voxels,
                           const std::string& name) {
    ASSERT_FALSE(is_about_z(geometry)) << name;
    const Values volume = noise(element_count(geometry.volume), 1);
    const Values projections = noise(element_count(geometry.projections()), 2);
    const Values forward = exact_forward(geometry, volume, pixels);
    const Values back = exact_back(geometry, projections, voxels);
    for (const Precision precision : {Precision::full, Precision::fast}) {
      Projector projector = whole(geometry, precision);
      EXPECT_LT(distance(tabulate(pixels,
                                  lookup(apply(projector, volume, false), geometry.projections())),
                         forward),
                limit(precision))
          << name;
      EXPECT_LT(
          distance(tabulate(voxels, lookup(apply(projector, projections, true), geometry.volume)),
                   back),
          limit(precision))
          << name;
    }
  }

  static void expect_transposed(const Geometry& geometry, const std::string& name) {
    const Values x = noise(element_count(geometry.volume), 3);
    const Values y = noise(element_count(geometry.projections()), 4);
    Projector projector = whole(geometry, Precision::fast, BackProjection::matched);
    const Values forward = apply(projector, x, false);
    const double norms = std::sqrt(inner(forward, forward) * inner(y, y));
    EXPECT_LT(std::abs(inner(forward, y) - inner(x, apply(projector, y, true))), 1e-6 * norms)
        << name;
  }
};

TEST_P(RayProjectors, MatchFloat64OnWhiteNoise) {
  for (const auto& [name, geometry] : any_geometries()) {
    check_volume(geometry, name);
    expect_exact(geometry, whole_box(geometry.projections()), whole_box(geometry.volume), name);
  }
}

TEST_P(RayProjectors, MatchedBackProjectionIsTheTranspose) {
  for (const auto& [name, geometry] : any_geometries()) {
    expect_transposed(geometry, name);
    const Values y = noise(element_count(geometry.projections()), 4);
    const Box line{Range{0, 1}.shifted(geometry.volume[0] / 2), {0, 1}, {0, geometry.volume[2]}};
    Projector projector = whole(geometry, Precision::fast, BackProjection::matched);
    EXPECT_LT(distance(tabulate(line, lookup(apply(projector, y, true), geometry.volume)),
                       exact_back(geometry, y, line, BackProjection::matched)),
              1e-5)
        << name;
  }
}

TEST_P(RayProjectors, KeepTheirAccuracyAtAnyMagnitude) {
  const Geometry geometry = mounted({12, 12, 12}, {12, 12, 12}, {40, 10});
  Projector projector = whole(geometry, Precision::fast);
  for (const float scale : {1e-30F, 7e4F, 1e30F}) {
    Values values = noise(element_count(geometry.volume), 6);
    for (float& value : values) value *= scale;
    const Box all = whole_box(geometry.volume);
    EXPECT_LT(distance(apply(projector, values, false), exact_forward(geometry, values, all)),
              limit(Precision::fast))
        << scale;
    EXPECT_LT(distance(apply(projector, values, true), exact_back(geometry, values, all)),
              limit(Precision::fast))
        << scale;
  }
  EXPECT_THAT(apply(projector, Values(element_count(geometry.volume)), false), testing::Each(0));
}

TEST_P(RayProjectors, HaveNoLimitOnViewsColumnsOrPlanes) {
  const Geometry many = mounted({3, 4, 5}, {20000, 4, 7}, {30, 10});
  expect_exact(many, {{19990, 20000}, {0, 4}, {0, 7}}, whole_box(many.volume), "20,000 views");
  expect_transposed(many, "20,000 views");
  const Geometry wide = mounted({2, 3, 8400}, {4, 3, 8400}, {.elevation = 1});
  expect_exact(wide, {{0, 4}, {1, 2}, {4100, 4300}}, {{0, 2}, {0, 3}, {4100, 4300}},
               "8400 columns");
  expect_transposed(wide, "8400 columns");
  Geometry edge_on = wide;  // the long axis lies along the detector, to its far end
  edge_on.views = circular_views({0, 180.01}, {}, 0.3, {.elevation = 1});
  expect_exact(edge_on, {{0, 2}, {0, 3}, {8200, 8400}}, {{0, 2}, {0, 3}, {8200, 8400}},
               "far columns");
}

TEST_P(RayProjectors, TakeMoreThanTwoToThe31Voxels) {
  if (std::getenv("FOURFOLD_TEST_HUGE") == nullptr)
    GTEST_SKIP() << "it needs 11 GB; FOURFOLD_TEST_HUGE=1 runs it";
  const Shape shape{1300, 1300, 1300};
  const Geometry geometry = mounted(shape, {3, 200, 200}, {9000, 0, 40}, {0.1, 0.1, 0.1});
  const Array<float> volume = zeros<float>(shape, device());
  const Values top = noise(shape[1] * shape[2], 1);
  copy(view_of(top), volume.part({1299, 1300}));
  const Array<float> projections(geometry.projections(), device());
  Projector projector = whole(geometry, Precision::full);
  projector.forward(volume, projections);
  const Values frames = download(projections);
  const Box lines{{0, 3}, {150, 152}, {0, 200}};
  const Lookup voxel = [&](Index z, Index y, Index x) { return z == 1299 ? top[y * 1300 + x] : 0; };
  EXPECT_LT(distance(tabulate(lines, lookup(frames, geometry.projections())),
                     tabulate(lines,
                              [&](Index view, Index row, Index column) {
                                return forward_at(geometry, voxel, view, row, column);
                              })),
            1e-5);
  projector.adjoint(projections, volume);
  EXPECT_LT(distance(download(volume.part({1299, 1300})),
                     exact_back(geometry, frames, {{1299, 1300}, {0, 1300}, {0, 1300}})),
            1e-5);
}

TEST_P(RayProjectors, HoldWhatTheyPlan) {
  const Geometry geometry = mounted({70, 90, 100}, {80, 60, 120}, {300, 100});
  const Array<float> volume = zeros<float>(geometry.volume, device());
  const Array<float> projections(geometry.projections(), device());
  reset_peak_memory(device());
  const Index before = peak_memory(device());
  Projector projector = whole(geometry, Precision::fast);
  projector.forward(volume, projections);
  projector.adjoint(projections, volume);
  const auto planned = static_cast<double>(
      Projector::bytes(geometry, {{0, 80}, {0, 60}, {0, 70}}, {device()}, Task::iterate));
  EXPECT_NEAR(peak_memory(device()) - before, planned, 0.15 * planned);
}

TEST_P(RayProjectors, TheInverseFieldUndoesTheField) {
  // F(Y) = a Y has the inverse G(X) = a X / (1 - a), where Y stays between the outer nodes.
  const KeyFields field({1, 1, 1, 2}, {{-4, 0, 0}, {4, 0, 0}});
  const KeyFields inverse = inverse_of(field, {1, 1, 48}, device(), "the test");
  ASSERT_EQ(inverse.shape, (Shape{1, 1, 1, 48}));
  for (int x = 17; x < 31; ++x) EXPECT_NEAR(inverse.nodes[x].x, (x - 23.5) / 2, 1e-3);
}

FF_ON_BOTH_DEVICES(RayProjectors);

using RanksRayProjector = ProjectorTest;

TEST_P(RanksRayProjector, SharesMakeUpTheWhole) {
  for (const Geometry& geometry :
       {mounted({14, 9, 11}, {3, 24, 14}, {30, 10}),
        deformed(mounted({12, 9, 11}, {5, 20, 14}, {.elevation = 10}), {3, 2, 2, 2}, 1)}) {
    expect_shares_of_the_whole(geometry, Task::iterate, Split::automatic);
    expect_shares_of_the_whole(geometry, Task::iterate, Split::slabs);
    expect_shares_of_the_whole(geometry, Task::project, Split::slabs);
    expect_shares_of_the_whole(geometry, Task::backproject, Split::slabs);
  }
}

FF_ON_BOTH_DEVICES(RanksRayProjector);

}  // namespace
}  // namespace ff::test
