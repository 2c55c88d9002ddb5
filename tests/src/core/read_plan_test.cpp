// How often chunks are unpacked, and what is kept of them.
#include "src/core/arrays/read_plan.hpp"

#include <atomic>

#include "comm/mpi/mpi_transport.hpp"
#include "kernels/core/boxes.hpp"
#include "src/core/arrays/packed_array.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/core/run.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

/// Each value is its own number in the array. It counts the chunks that it unpacks.
class NumberedChunks final : public PackedArray {
 public:
  NumberedChunks(const Shape& shape, const Shape& chunk) {
    info_.name = "numbered";
    info_.shape = shape;
    chunk_ = chunk;
  }

  [[nodiscard]] Values numbers_in(const Box& box) const {
    Values values;
    for_each_run(shape(), box, [&](const Box& run, Index first, Index) {
      for (Index i = 0; i < volume_of(run); ++i) values.push_back(static_cast<float>(first + i));
    });
    return values;
  }

  [[nodiscard]] Unpacked unpack(Index chunk) const override {
    ++unpacked;
    const Box box = overlap_of(box_of(chunk), whole_box(shape()));
    Unpacked values = Unpacked::room_for(box, sizeof(float));
    std::ranges::copy(numbers_in(box), reinterpret_cast<float*>(values.bytes.get()));
    return values;
  }

  mutable std::atomic<Index> unpacked = 0;
};

class RanksReadPlan : public testing::Test {
 protected:
  void TearDown() override { Run::current().host->chunk_budget = usual_budget; }

  /// Passes over the rows. In each, every rank takes its slab of all views, a few views at a time.
  [[nodiscard]] std::vector<Reads> passes(const Source& scan, Index rows, Index halo) const {
    std::vector<Reads> stages;
    for (const Range pass : split_range({0, shape[1]}, rows)) {
      Range slab = share_of(pass, world.size(), world.rank());
      if (!slab.empty()) slab.end = std::min(slab.end + halo, shape[1]);
      stages.emplace_back();
      for (const Range views : split_range({0, shape[0]}, 4))
        stages.back().push_back({scan, {views, slab, {0, shape[2]}}});
    }
    return stages;
  }

  /// Checks the values, and returns how often each chunk was unpacked on all ranks together.
  [[nodiscard]] double unpackings(const Shape& chunk, Index rows, Index halo = 0) const {
    const auto scan = std::make_shared<NumberedChunks>(shape, chunk);
    const std::vector<Reads> stages = passes(scan, rows, halo);
    ReadPlan plan(stages, world);
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      plan.begin(stage);
      for (const Read& read : stages[stage])
        EXPECT_EQ(read_values<float>(*scan, read.box), scan->numbers_in(read.box));
    }
    return world.allreduce(static_cast<double>(scan->unpacked)) /
           static_cast<double>(scan->chunks_in(whole_box(shape)).size());
  }

  Communicator world = mpi_world();
  Shape shape{23, 24, 11};
  Index bytes = element_count(shape) * Index{sizeof(float)};
  Index usual_budget = Run::current().host->chunk_budget;
};

TEST_F(RanksReadPlan, UnpacksEachChunkOnceForAllRanksAndPasses) {
  for (const Shape& chunk : {Shape{1, 24, 11}, {23, 1, 11}, {5, 7, 4}, shape}) {
    for (const Index rows : {24, 7, 2}) {
      SCOPED_TRACE(describe_shape(chunk) + " in passes of " + std::to_string(rows));
      EXPECT_EQ(unpackings(chunk, rows), 1);
      EXPECT_EQ(unpackings(chunk, rows, 2), 1);
    }
  }
}

TEST_F(RanksReadPlan, UnpacksAgainForEachBudgetFull) {
  Run::current().host->chunk_budget = bytes / world.size() / 2;
  EXPECT_EQ(unpackings({1, 24, 11}, 12), 2);
  // Not even one pass fits, and every read touches every chunk of the slab.
  EXPECT_THAT(unpackings({23, 1, 11}, 24), testing::AllOf(testing::Ge(2), testing::Le(3)));
  Run::current().host->chunk_budget = 1;
  EXPECT_GT(unpackings({5, 7, 4}, 7), 1);
}

TEST_F(RanksReadPlan, KeepsOnlyWhatARankWillRead) {
  shape = {400, 24, 4096};
  const auto scan = std::make_shared<NumberedChunks>(shape, Shape{1, 24, 4096});
  const Index own = element_count(shape) * Index{sizeof(float)} / world.size();
  const Index working = 8 * scan->most_workers() * std::max<Index>(scan->chunk_bytes(), 1 << 20);
  const Index kept = ReadPlan::bytes(passes(scan, 12, 0), world);
  EXPECT_GE(kept, own / 2);
  EXPECT_LE(kept, own + working);
  const std::vector<Reads> once{blocks_of(scan, whole_box(shape))};
  EXPECT_LE(ReadPlan::bytes(once, std::nullopt), working);
  EXPECT_EQ(scan->unpacked, 0);
}

TEST_F(RanksReadPlan, ReachesThroughOtherAxesAndSelections) {
  const auto stored = std::make_shared<NumberedChunks>(Shape{24, 23, 11}, Shape{1, 23, 11});
  const Source scan = select_frames(with_axes(stored, {1, 0, 2}), {1, 2, 3, 9, 10, 20});
  Reads reads;
  for (const Range view : split_range({0, 6}, 1)) reads.push_back({scan, {view, {0, 24}, {0, 11}}});
  const ReadPlan plan(reads, world);
  Values last;
  for (const Read& read : reads) last = read_values<float>(*scan, read.box);
  EXPECT_EQ(last, stored->numbers_in({{0, 24}, {20, 21}, {0, 11}}));
  EXPECT_EQ(world.allreduce(static_cast<double>(stored->unpacked)), 24);
  // A read that was not listed still gets its values.
  EXPECT_EQ(read_values<float>(*scan, reads.back().box), last);
}

}  // namespace
}  // namespace ff::test
