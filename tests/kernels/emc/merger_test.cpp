#include "kernels/emc/compress.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

class EmcMergers : public OnDevice {};
FF_ON_BOTH_DEVICES(EmcMergers);

// On a GPU, 65,535 blocks along y take 512 pixels fewer than 2^25.
TEST_P(EmcMergers, TakeMorePixelsThanOneLaunchHolds) {
  const int count = (device() == Device::cuda ? 1 << 25 : 1 << 17) + 777;
  constexpr emc::ModelGrid grid{33, 33, 16, false};
  constexpr int cells = 32 * 32 * 32;
  std::vector<emc::Pixel> pixels(count);
  std::vector<int> order(count);
  Values sums(count);
  Values expected(2 * grid.voxels());
  for (int i = 0; i < count; ++i) {
    const int cell = i % cells;
    const int voxel = (cell / 1024 * grid.side + cell / 32 % 32) * grid.depth + cell % 32;
    pixels[i] = {grid.position(voxel), 1};
    order[i] = count - 1 - i;
    sums[i] = static_cast<float>(i % 7);
    expected[Index{2} * voxel] += sums[i];
    expected[Index{2} * voxel + 1] += 1;
  }
  const emc::RotationMatrix identity{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const emc::Evidence evidence{1, 0};

  const emc::Merger merger(device(), grid, 1, emc::Merger::spares_for(device(), grid, 1));
  merger.clear();
  merger.add({emc::Pooling::equal, upload(pixels, device()), upload(order, device()),
              upload(std::vector{emc::Hypothesis{identity, 0, 0, 1, true}}, device()),
              upload(std::vector{identity}, device()), array_of(sums, {1, count}),
              upload(std::vector{evidence}, device())});
  merger.fold();
  EXPECT_EQ(distance(download(as_floats(merger.sums())), expected), 0);
}

}  // namespace
}  // namespace ff::test
