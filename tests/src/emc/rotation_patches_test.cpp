#include "src/emc/data/rotation_patches.hpp"

#include "kernels/emc/softmax.hpp"
#include "src/emc/simulation.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

using namespace emc;

TEST(RotationPatches, HoldEveryRotationOnceAndFindAllThatAreNear) {
  Sampling coarse{{}, 2, 1};
  for (const Shot& shot : draw_shots(20, 1, 4, 7))
    coarse.rotations.push_back({shot.rotation, 0.05});
  for (const Group& symmetry : {axial_group(1), octahedral_group()}) {
    const Sampling fine{fundamental_zone(refined_600_cell(9), symmetry), 2, 1, symmetry};
    constexpr double radius = 0.6;
    const RotationPatches patches(fine, radius);
    std::vector<Index> patch_of(fine.count(), -1);
    for (Index i = 0; i < std::ssize(patches.hypotheses()); ++i) {
      const Hypothesis& hypothesis = patches.hypotheses()[i];
      if (hypothesis.weight == 0) continue;
      EXPECT_EQ(std::exchange(patch_of[hypothesis.number], i / patch_size), -1);
    }
    EXPECT_EQ(std::ranges::count(patch_of, -1), 0);
    for (int number = 0; number < 40; ++number) {
      const std::vector<int> near = patches.near(coarse, std::array{number, -1});
      EXPECT_TRUE(std::ranges::is_sorted(near));
      EXPECT_EQ(near.back(), patch_of.back());
      for (Index other = 0; other + 1 < fine.count(); ++other) {
        double angle = HUGE_VAL;
        for (const Quaternion& element : symmetry) {
          angle = std::min(angle,
                           angle_between(compose(coarse.rotations[number / 2].quaternion, element),
                                         fine.rotations[other / 2].quaternion));
        }
        const bool in_mode = other % 2 == number % 2;
        const bool found = std::ranges::binary_search(near, patch_of[other]);
        ASSERT_TRUE(found || !in_mode || angle > radius / 4) << angle;
        ASSERT_TRUE(!found || (in_mode && angle < 2.5 * radius)) << angle;
      }
    }
  }
}

}  // namespace
}  // namespace ff::test
