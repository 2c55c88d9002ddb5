#include "src/tomo/projector.hpp"

#include <cmath>

#include "kernels/tomo/slice/forward_tiles.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "tests/support/tomo.hpp"

namespace ff::test {
namespace {

using namespace tomo;

Geometry scan(const Shape& volume, Index views, Index rows, Index columns,
              Vector3 voxel = {1, 1, 1}, double degrees = 180) {
  return {volume, voxel, rows, columns,
          circular_views(even_angles(views, 0, degrees, false), {}, 1.3)};
}

/// Unordered angles, and detectors that are shifted, turned from the rays, mirrored and upside
/// down.
Geometry irregular_scan() {
  Geometry geometry = scan({9, 30, 41}, 37, 11, 50, {0.9, 0.7, 1.2});
  const Values random = noise(111, 5);
  for (std::size_t i = 0; i < geometry.views.size(); ++i) {
    const double angle = 720.0 * random[3 * i];
    ViewVectors& view = geometry.views[i];
    view = circular_views({angle + 30 * random[3 * i + 1]}, {-1.1, i % 3 == 0 ? -0.95 : 0.95},
                          9 * random[3 * i + 2])[0];
    view.ray = circular_views({angle}, {}, 0)[0].ray;
    view.middle.z = 0.4;
  }
  return geometry;
}

/// Between them they reach every kernel, and every remainder of a tile or a stage.
std::vector<std::pair<std::string, Geometry>> geometries() {
  return {{"one of everything", {{1, 1, 1}, {1, 1, 1}, 1, 1, circular_views({20}, {}, 0.1)}},
          {"one slice", scan({1, 37, 45}, 33, 1, 51)},
          {"two slices, full turn", scan({2, 45, 37}, 70, 2, 40, {1, 1, 1}, 360)},
          {"three slices between rows", scan({3, 20, 26}, 21, 6, 36)},
          {"13 slices, one view", scan({13, 33, 17}, 1, 13, 35)},
          {"27 slices, dense views", scan({27, 18, 35}, 131, 27, 33, {1, 1, 1}, 100)},
          {"105 slices", scan({105, 19, 34}, 19, 105, 41)},
          {"wide slices, sparse views", scan({6, 150, 260}, 24, 6, 300)},
          {"voxels at the tensor cores' limit", scan({7, 30, 36}, 24, 7, 70, {1.4, 1.4, 1})},
          {"pixels at the tensor cores' limit", scan({7, 60, 70}, 24, 7, 50, {0.72, 0.72, 1})},
          {"large voxels", scan({10, 11, 13}, 15, 31, 60, {3.7, 3.1, 2.9})},
          {"small voxels", scan({30, 60, 70}, 15, 10, 25, {0.3, 0.35, 0.3})},
          {"largest voxels", scan({10, 3, 4}, 8, 10, 300, {64, 64, 1})},
          {"smallest voxels", scan({10, 150, 170}, 8, 10, 5, {1.0 / 64, 1.0 / 64, 1})},
          {"irregular", irregular_scan()}};
}

TEST(ForwardTiles, TakeEachViewOnceAndShorterBandsForViewsThatAreFarApart) {
  const auto bands_for = [](Index views) {
    const ForwardTiling tiling = tile_forward(
        slice_geometry(scan({1, 1100, 700}, views, 1, 1200), {0, views}, BackProjection::matched),
        200);
    std::vector<int> listed(views);
    for (const ForwardGroup& group : tiling.groups) {
      for (const ForwardView& view : group.views) {
        if (view.view >= 0) ++listed.at(view.view);
      }
    }
    EXPECT_THAT(listed, testing::Each(1));
    EXPECT_LE(tiling.window, 200);
    EXPECT_GE(tiling.bands * most_band_lines, 1100);
    return tiling.bands;
  };
  EXPECT_GT(bands_for(40), bands_for(1000));
}

class Projectors : public ProjectorTest {
 protected:
  static double limit(Precision precision) {
    return precision == Precision::fast && device() == Device::cuda ? 5e-4 : 1e-5;
  }
};

TEST_P(Projectors, MatchFloat64OnWhiteNoise) {
  for (const auto& [name, geometry] : geometries()) {
    ASSERT_TRUE(is_about_z(geometry)) << name;
    const Values volume = noise(element_count(geometry.volume), 1);
    const Values projections = noise(element_count(geometry.projections()), 2);
    const Values forward = exact_forward(geometry, volume, whole_box(geometry.projections()));
    const Values back = exact_back(geometry, projections, whole_box(geometry.volume));
    for (const Precision precision : {Precision::full, Precision::fast}) {
      Projector projector = whole(geometry, precision);
      EXPECT_LT(distance(apply(projector, volume, false), forward), limit(precision)) << name;
      EXPECT_LT(distance(apply(projector, projections, true), back), limit(precision)) << name;
    }
  }
}

TEST_P(Projectors, MatchedBackProjectionIsTheTranspose) {
  for (const auto& [name, geometry] : geometries()) {
    const Values x = noise(element_count(geometry.volume), 3);
    const Values y = noise(element_count(geometry.projections()), 4);
    Projector full = whole(geometry, Precision::full, BackProjection::matched);
    const Values forward = apply(full, x, false);
    const Values back = apply(full, y, true);
    const double norms = std::sqrt(inner(forward, forward) * inner(y, y));
    EXPECT_LT(std::abs(inner(forward, y) - inner(x, back)), 5e-7 * norms) << name;
    Projector fast = whole(geometry, Precision::fast, BackProjection::matched);
    EXPECT_LT(distance(apply(fast, y, true), back), limit(Precision::fast)) << name;
  }
}

TEST_P(Projectors, UnmatchedBackProjectionIsNot) {
  const Geometry geometry = scan({2, 20, 26}, 21, 2, 36);
  const Values y = noise(element_count(geometry.projections()), 4);
  Projector matched = whole(geometry, Precision::full, BackProjection::matched);
  Projector unmatched = whole(geometry, Precision::full);
  EXPECT_GT(distance(apply(unmatched, y, true), apply(matched, y, true)), 0.05);
}

TEST_P(Projectors, KeepEverySlicesAccuracyAtAnyMagnitude) {
  const Values scales{1e-36F, 1e-20F, 1e-7F, 1, 7e4F, 1e20F, 1e36F};
  constexpr Index side = 40;  // of every axis but z, so that both arrays' planes have one size
  const Geometry geometry = scan({std::ssize(scales), side, side}, side, std::ssize(scales), side);
  Values volume = noise(element_count(geometry.volume), 6);
  Values projections = volume;
  for (std::size_t i = 0; i < volume.size(); ++i) {
    volume[i] *= scales[i / (side * side)];
    projections[i] *= scales[i / side % scales.size()];
  }
  Projector projector = whole(geometry, Precision::fast);
  const Values forward = apply(projector, volume, false);
  const Values back = apply(projector, projections, true);
  for (const Range plane : split_range({0, std::ssize(scales)}, 1)) {
    const Box row{{0, side}, plane, {0, side}};
    const Box slice{plane, {0, side}, {0, side}};
    EXPECT_LT(distance(tabulate(row, lookup(forward, geometry.projections())),
                       exact_forward(geometry, volume, row)),
              limit(Precision::fast));
    EXPECT_LT(distance(tabulate(slice, lookup(back, geometry.volume)),
                       exact_back(geometry, projections, slice)),
              limit(Precision::fast));
  }
}

TEST_P(Projectors, AddUpManyBandsOfLinesAlikeEachTime) {
  const Geometry geometry = scan({6, 1100, 700}, 40, 6, 1200);
  const Values volume = noise(element_count(geometry.volume), 8);
  const Box row{{0, 40}, {2, 3}, {0, 1200}};
  const Values exact = exact_forward(geometry, volume, row);
  for (const Precision precision : {Precision::full, Precision::fast}) {
    Projector projector = whole(geometry, precision);
    const Values forward = apply(projector, volume, false);
    EXPECT_LT(distance(tabulate(row, lookup(forward, geometry.projections())), exact),
              limit(precision));
    EXPECT_TRUE(apply(projector, volume, false) == forward);
  }
}

TEST_P(Projectors, StayExactFarFromTheFirstColumn) {
  const Geometry geometry = scan({5, 3, 5000}, 6, 5, 5000);
  const Values projections = noise(element_count(geometry.projections()), 7);
  const Values volume = noise(element_count(geometry.volume), 8);
  Projector projector = whole(geometry, Precision::full);
  const Box views{{0, 2}, {0, 5}, {0, 5000}};
  EXPECT_LT(distance(apply(projector, projections, true),
                     exact_back(geometry, projections, whole_box(geometry.volume))),
            1e-5);
  EXPECT_LT(
      distance(tabulate(views, lookup(apply(projector, volume, false), geometry.projections())),
               exact_forward(geometry, volume, views)),
      1e-5);
}

TEST_P(Projectors, HoldLittleForThinScans) {
  const auto bytes = [](Index slices) {
    const Geometry geometry = scan({slices, 256, 256}, 256, slices, 256);
    reset_peak_memory(device());
    const Index before = peak_memory(device());
    const Projector projector = whole(geometry, Precision::fast);
    const Index used = peak_memory(device()) - before;
    const Index planned =
        Projector::bytes(geometry, {{0, 256}, {0, slices}, {0, slices}}, {device()}, Task::iterate);
    EXPECT_NEAR(used, planned, 50000 + 0.02 * static_cast<double>(planned));
    return used;
  };
  EXPECT_LT(7 * bytes(2), bytes(64));
}

FF_ON_BOTH_DEVICES(Projectors);

using RanksProjector = ProjectorTest;

TEST_P(RanksProjector, SharesMakeUpTheWhole) {
  for (const Split split : {Split::angles, Split::slabs, Split::automatic}) {
    expect_shares_of_the_whole(scan({40, 9, 11}, 7, 44, 14), Task::iterate,
                               split);  // 2 x 2 on 4 ranks
    expect_shares_of_the_whole(scan({2, 9, 11}, 2, 2, 14), Task::iterate, split);   // empty shares
    expect_shares_of_the_whole(scan({12, 9, 11}, 5, 2, 14), Task::iterate, split);  // unseen slabs
    expect_shares_of_the_whole(irregular_scan(), Task::project, split);
    expect_shares_of_the_whole(irregular_scan(), Task::backproject, split);
  }
  expect_shares_of_the_whole(scan({140, 9, 11}, 7, 140, 14), Task::iterate,
                             Split::angles);  // many sums
}

FF_ON_BOTH_DEVICES(RanksProjector);

TEST(Decompositions, PreferSlabsWhereThereAreEnoughSlices) {
  const auto grid = [](Index slices, Index rows, Task task, int ranks) {
    const GridShape shape =
        grids_for(scan({slices, 8, 8}, 10, rows, 8), task, Split::automatic, ranks)[0];
    return std::pair(shape.rows, shape.columns);
  };
  EXPECT_EQ(grid(2, 2, Task::iterate, 4), std::pair(1, 4));
  EXPECT_EQ(grid(50, 50, Task::iterate, 6), std::pair(3, 2));
  EXPECT_EQ(grid(256, 256, Task::iterate, 8), std::pair(8, 1));
  EXPECT_EQ(grid(256, 255, Task::iterate, 8), std::pair(1, 8));
  EXPECT_EQ(grid(256, 255, Task::backproject, 8), std::pair(8, 1));
}

TEST(Decompositions, ReadOnlyTheRowsThatASlabNeeds) {
  const Shares shares =
      decompose(scan({14, 8, 8}, 10, 22, 8), Task::iterate, {2, 1}, {{0, 10}, {0, 14}});
  EXPECT_EQ(shares[0].rows, (Range{4, 11}));
  EXPECT_EQ(shares[1].rows, (Range{11, 18}));
}

}  // namespace
}  // namespace ff::test
