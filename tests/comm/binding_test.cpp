#include "comm/mpi/binding.hpp"

#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

Placement on(const std::string& host, const std::string& uuid) {
  return {host, 1, 0, "card", uuid};
}

TEST(Binding, TakesTheOnlyVisibleGpuOrTheLocalRanks) {
  EXPECT_EQ(gpu_for(3, 1), 0);  // srun --gpus-per-task=1
  EXPECT_EQ(gpu_for(3, 4), 3);  // mpirun, or srun --gpus-per-node=4
}

TEST(Binding, TellsGpusApartByIdentityAndNotByNumber) {
  EXPECT_NO_THROW(refuse_shared_gpus({on("a", "1"), on("a", "2"), on("b", "3")}));
  const std::string message = refusal([] {
    refuse_shared_gpus({on("a", "1"), on("b", "2"), on("b", "3"), on("b", "2"), on("b", "3")});
  });
  EXPECT_THAT(message, HasSubstr("4 ranks were started on node b, which shows them 2 GPUs"));
  EXPECT_THAT(message, HasSubstr("--share-gpus"));
}

TEST(Partition, SharesTileTheWholeEvenly) {
  for (const Index count : {0, 2, 7, 12}) {
    Index next = 5;
    for (int part = 0; part < 4; ++part) {
      const Range share = share_of({5, 5 + count}, 4, part);
      EXPECT_EQ(share.begin, next);
      EXPECT_THAT(share.size(), testing::AnyOf(count / 4, ceil_div(count, 4)));
      next = share.end;
    }
    EXPECT_EQ(next, 5 + count);
  }
}

}  // namespace
}  // namespace ff::test
