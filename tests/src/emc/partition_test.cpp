// Grids of ranks, which are played in turns.
#include "jobs/bench/turns.hpp"
#include "src/emc/data/frame_files.hpp"
#include "src/emc/data/volumes.hpp"
#include "src/emc/iteration.hpp"
#include "tests/support/emc.hpp"

namespace ff::test {
namespace {

using namespace emc;

/// Frame f has f + 1 photons in pixel 7, and the value of `other` in pixel 8. It notes the frames
/// that are read.
Photons counting_photons(
    Index frames, Index pixels, std::vector<Index>& read,
    const std::function<float(Index)>& other = [](Index) { return 1.0F; }) {
  return {"counted", frames, pixels, [&read, other](Range wanted, const FrameVisitor& visit) {
            for (Index frame = wanted.begin; frame < wanted.end; ++frame) {
              read.push_back(frame);
              visit(frame,
                    std::vector<Entry>{{7, static_cast<float>(frame + 1)}, {8, other(frame)}});
            }
          }};
}

Detector plain_detector(const Shape& panel) {
  Detector detector = small_detector(panel);
  for (auto& pixel : detector.pixels) pixel.mask = Mask::good;
  return detector;
}

TEST(EmcShares, ReadOnlyTheirOwnFramesAndKnowTheTotals) {
  take_turns(6, Device::cpu, [](const Communicator& ranks) {
    const RankGrid grid(ranks, {3, 2});
    std::array<std::vector<Index>, 3> read;
    std::vector<bool> wanted(13, true);
    wanted[1] = false;
    FrameFiles files{{counting_photons(4, 72, read[0]), counting_photons(2, 30, read[1]),
                      counting_photons(7, 72, read[2])},
                     {plain_detector({9, 8}), plain_detector({5, 6}), plain_detector({9, 8})},
                     wanted,
                     true};
    const FrameSet set = files.load(grid);
    using Lists = std::array<std::vector<Index>, 3>;
    const std::array expected{Lists{{{0, 1, 2, 3}, {0}, {0}}}, Lists{{{}, {1}, {1, 2, 3}}},
                              Lists{{{}, {}, {4, 5, 6}}}};
    EXPECT_EQ(read, expected.at(grid.column.rank()));
    EXPECT_EQ(set.used(), 12);
    EXPECT_EQ(set.groups.size(), 2U);
    EXPECT_EQ(set.groups.at(0).largest, 7);
    EXPECT_DOUBLE_EQ(set.mean_count(), 1 + (8 + 3 + 28) / 12.0);
  });
}

TEST(EmcShares, TakeAPixelForAGapOnlyIfNoneSeesItFinite) {
  for (const Index finite_frame : {5, 6}) {
    take_turns(3, Device::cpu, [&](const Communicator& ranks) {
      std::vector<Index> read;
      FrameFiles files{
          {counting_photons(6, 72, read,
                            [&](Index frame) { return frame == finite_frame ? 1.0F : NAN; })},
          {plain_detector({9, 8})},
          std::vector<bool>(6, true),
          true};
      EXPECT_EQ(files.load({ranks, {3, 1}}).groups.at(0).pixels.good, finite_frame == 5 ? 72 : 71);
    });
  }
}

TEST(EmcShares, SendWhatTheFormulaSays) {
  constexpr GridShape shape{3, 2};
  constexpr Index frames = 300;
  take_turns(6, Device::cpu, [&](const Communicator& ranks) {
    std::vector<Index> read;
    const FrameSet set = FrameFiles{{counting_photons(frames, 72, read)},
                                    {plain_detector({9, 8})},
                                    std::vector<bool>(frames, true),
                                    true}
                             .load({ranks, shape});
    const Sampling sampling{refined_600_cell(1)};
    const ModelGrid grid = grid_of(15, false, false);
    Emc method(Device::cpu, {Device::cpu, grid, sampling, set.sizes_of_share(), shape.columns, 0},
               sampling, set, {});
    method.start({}, Values(grid.voxels(), 1), {});
    const Index before = ranks.traffic().bytes;
    method.step();
    // A frame's tally of 20 bytes goes to the other rank of its row, and its information is summed.
    EXPECT_EQ(ranks.traffic().bytes - before,
              frames / 3 * (20 + 4) + 2 * 8 * grid.voxels() * 5 / 6);
  });
}

TEST(EmcWorkloads, TakeTheSpecifiedGridsAndMoreSharesOfFramesWhereMemoryIsShort) {
  const Sampling sampling{refined_600_cell(10)};
  Workload work{Device::cuda,
                grid_of(153, false, false),
                sampling,
                {{1'000'000, 1'000'000'000, 17104, 17104}},
                emc::Split::automatic,
                100'000'000'000};
  EXPECT_EQ(work.grid_of(8), (GridShape{4, 2}));
  EXPECT_EQ(work.grid_of(64), (GridShape{8, 8}));
  work.frames[0].entries *= 60;
  EXPECT_EQ(work.grid_of(8), (GridShape{8, 1}));
}

}  // namespace
}  // namespace ff::test
