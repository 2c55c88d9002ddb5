#include "comm/communicator.hpp"

#include <cstdlib>

#include "comm/mpi/mpi_transport.hpp"
#include "comm/transport.hpp"
#include "kernels/core/device.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

class RanksSum : public OnDevice {
 protected:
  /// Rank r holds r + 1 everywhere, but 0 in its last place.
  void expect_long_sum(Index count) const {
    const Array<float> values({count}, device());
    fill(values, static_cast<float>(world.rank() + 1));
    fill(values.part({count - 1, count}), 0);
    world.allreduce(values);
    EXPECT_EQ(dot(values, values), static_cast<double>(count - 1) * total * total);
    EXPECT_THAT(download(values.part({count - 2, count})), testing::ElementsAre(total, 0));
  }

  Communicator world = mpi_world();
  float total = static_cast<float>(world.size() * (world.size() + 1)) / 2;
};

TEST_P(RanksSum, AddsComplexValues) {
  const auto own = static_cast<float>(world.rank() + 1);
  const Array<Complex> values = upload(std::vector<Complex>{{own, -2 * own}, {0, 1}}, device());
  world.allreduce(values);
  EXPECT_THAT(download(values), testing::ElementsAre(Complex(total, -2 * total),
                                                     Complex(0, static_cast<float>(world.size()))));
}

TEST_P(RanksSum, OverlapsWithLaterWork) {
  const Array<float> values({9, 1001}, device());
  for (const Range part : split_range({0, 9}, 1)) {
    fill(values.part(part), static_cast<float>((world.rank() + 1) * part.end));
    world.start_allreduce(values.part(part));
    world.start_allreduce(values.part({0, 0}));
  }
  world.finish();
  for (const Range part : split_range({0, 9}, 1)) {
    EXPECT_THAT(download(values.part(part)), testing::Each(total * static_cast<float>(part.end)));
  }
}

TEST_P(RanksSum, RunsOverARowOrAColumn) {
  const GridShape shape =
      world.size() % 2 == 0 ? GridShape{2, world.size() / 2} : GridShape{1, world.size()};
  const RankGrid grid(world, shape);
  const auto bit = [](int rank) { return static_cast<float>(1 << rank); };
  const Array<float> sums = upload(Values(2, bit(world.rank())), device());
  grid.row.allreduce(sums.part({0, 1}));
  grid.column.allreduce(sums.part({1, 2}));
  Values expected(2);
  for (int rank = 0; rank < world.size(); ++rank) {
    if (shape.row_of(rank) == shape.row_of(world.rank())) expected[0] += bit(rank);
    if (shape.column_of(rank) == shape.column_of(world.rank())) expected[1] += bit(rank);
  }
  EXPECT_EQ(download(sums), expected);
}

TEST_P(RanksSum, GivesEachRankItsPieceAndThenAll) {
  for (const Index length : {Index{1}, (Index{1} << 20) + 3}) {
    const auto times = [&](float factor) {
      Values values(length * world.size());
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = factor * static_cast<float>(1 + i % 1009);
      return values;
    };
    const Array<float> values = upload(times(static_cast<float>(world.rank() + 1)), device());
    world.reduce_scatter(values);
    world.allgather(values);
    EXPECT_EQ(distance(download(values), times(total)), 0);
  }
}

TEST_P(RanksSum, JoinsThePiecesOfALongArray) {
  expect_long_sum(mpi_piece + 5);
}

TEST_P(RanksSum, PassesTwoToThe31Values) {
  if (std::getenv("FOURFOLD_TEST_HUGE") == nullptr) {
    GTEST_SKIP() << "it needs 9 GB a rank; set FOURFOLD_TEST_HUGE=1";
  }
  expect_long_sum((Index{1} << 31) + 7);
}

FF_ON_BOTH_DEVICES(RanksSum);

TEST(RanksTalk, GathersTextsOfAnyLength) {
  const Communicator world = mpi_world();
  const std::vector<std::string> texts = world.allgather_text(std::string(world.rank(), 'x'));
  ASSERT_EQ(std::ssize(texts), world.size());
  for (int rank = 0; rank < world.size(); ++rank) EXPECT_EQ(texts[rank], std::string(rank, 'x'));
  EXPECT_EQ(world.broadcast(world.rank() + 0.5), 0.5);
}

}  // namespace
}  // namespace ff::test
