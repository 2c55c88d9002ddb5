// Samplings, symmetries, and aligning volumes.
#include <numbers>

#include "src/emc/alignment.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/simulation.hpp"
#include "tests/support/emc.hpp"

namespace ff::test {
namespace {

using namespace emc;

TEST(RotationSamplings, IntegrateOverTheRotations) {
  for (const Index n : {1, 2, 3, 6}) {
    const Rotations rotations = refined_600_cell(n);
    EXPECT_EQ(std::ssize(rotations), 10 * (5 * n * n * n + n));
    double fourth_power = 0;
    for (const auto& [quaternion, weight] : rotations)
      fourth_power += weight * std::pow(closeness(quaternion, unit({1, 2, 3, 4})), 4);
    EXPECT_NEAR(fourth_power, 1.0 / 8, 1e-12);
  }
}

TEST(RotationSamplings, AreDragonflys) {
  FF_NEEDS_DATA(data_file("emc/quat_4.dat"));
  const Rotations own = refined_600_cell(4);
  const Rotations theirs = read_rotations(open_rotations(data_file("emc/quat_4.dat")));
  ASSERT_EQ(own.size(), theirs.size());
  for (const Rotation& wanted : theirs) {
    const auto same = std::find_if(own.begin(), own.end(), [&](const Rotation& rotation) {
      return closeness(rotation.quaternion, wanted.quaternion) > 1 - 1e-9;
    });
    ASSERT_NE(same, own.end());
    EXPECT_NEAR(same->weight, wanted.weight, 1e-12);
  }
}

TEST(RotationGroups, AreClosedAndThinTheSamplingEvenly) {
  const Rotations all = refined_600_cell(5);
  for (const auto& [group, order] :
       {std::pair(icosahedral_group(), 60), {octahedral_group(), 24}, {axial_group(5), 5}}) {
    ASSERT_EQ(std::ssize(group), order);
    EXPECT_EQ(group[0][0], 1);
    for (const Quaternion& element : group) {
      const Quaternion product = compose(element, group.back());
      EXPECT_EQ(std::count_if(
                    group.begin(), group.end(),
                    [&](const Quaternion& other) { return closeness(other, product) > 1 - 1e-9; }),
                1);
    }
    // The zone's images cover all rotations.
    double square = 0;
    const Rotations zone = fundamental_zone(all, group);
    for (const auto& [quaternion, weight] : zone) {
      for (const Quaternion& element : group)
        square += weight / order *
                  std::pow(closeness(compose(quaternion, element), unit({1, 2, 3, 4})), 2);
    }
    EXPECT_NEAR(square, 0.25, 2e-3);
    EXPECT_LT(zone.size() * order, 2 * all.size());
  }
}

TEST(RotationGroups, TheIcosahedronHasItsSymmetry) {
  const ModelGrid grid = grid_of(31, false, false);
  const Values values = intensity_of(Particle::icosahedron, grid, 2, 14);
  for (const Quaternion& element : icosahedral_group()) {
    EXPECT_LT(distance(rotated({grid, view_of(values)}, element, grid), values), 0.06);
  }
}

using Alignments = OnDevice;
FF_ON_BOTH_DEVICES(Alignments);

TEST_P(Alignments, FindTheRotationWhateverTheScaleAndSize) {
  const ModelGrid grid = grid_of(41, false, false);
  const ModelGrid other = grid_of(36, false, true);
  const Values first = intensity_of(Particle::cluster, grid, 3, 16);
  const Quaternion rotation = unit({0.3, -0.5, 0.7, 0.2});
  Values second(other.voxels());
  for (int voxel = 0; voxel < other.voxels(); ++voxel) {
    const Point q = other.position(voxel);
    const auto [x, y, z] = turned_back(rotation, {q.x, q.y, q.z});
    second[voxel] = 40 * grid.read(first.data(), {static_cast<float>(x), static_cast<float>(y),
                                                  static_cast<float>(z)});
  }
  const Alignment found =
      align(device(), {grid, view_of(first)}, {other, view_of(second)}, {3, 15});
  EXPECT_GT(closeness(found.rotation, rotation), std::cos(0.1 * std::numbers::pi / 180));
  EXPECT_THAT(found.correlations,
              testing::AllOf(testing::SizeIs(12), testing::Each(testing::DoubleNear(1, 1e-3))));

  const Values unrelated = noise(other.voxels(), 1);
  EXPECT_LT(align(device(), {grid, view_of(first)}, {other, view_of(unrelated)}, {6, 15}).mean(),
            0.06);
  const Values even(other.voxels(), 3);
  EXPECT_EQ(align(device(), {other, view_of(even)}, {grid, view_of(first)}, {3, 5}).mean(), 0);
}

TEST(Resolution, IsWhereTheCorrelationFirstFallsToAHalf) {
  EXPECT_DOUBLE_EQ(first_fall({0.9, 0.6, 0.2, 0.7}, 0.5).value_or(0), 1.25);
  EXPECT_EQ(first_fall({0.9, 0.6}, 0.5), std::nullopt);
  EXPECT_EQ(first_fall({0.4, 0.6}, 0.5), 0);
}

}  // namespace
}  // namespace ff::test
