#include "comm/mpi/binding_faults.hpp"

#include "comm/sum_reserve.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

using testing::AllOf;

Placement card_on(const std::string& host, const std::string& uuid) {
  return {host, 1, 3, "Tesla", uuid};
}

TEST(BindingFaults, NameTheCardThatTheBuildCannotRunOn) {
  const Placement rank = card_on("gpu07", "a");
  EXPECT_EQ(unfit_gpu(rank, {75, ""}), "");
  EXPECT_THAT(unfit_gpu(rank, {70, "no kernel image"}),
              AllOf(HasSubstr("GPU 3 on node gpu07 (Tesla) has compute capability 7.0"),
                    HasSubstr("needs 7.5")));
  EXPECT_THAT(
      unfit_gpu(rank, {86, "no kernel image"}),
      AllOf(HasSubstr("no kernel image"), HasSubstr("Build with -DCMAKE_CUDA_ARCHITECTURES=86")));
  EXPECT_THAT(unfit_gpu(rank, {120, "unsupported toolchain", true}),
              AllOf(HasSubstr("capability 12.0"), HasSubstr("Update the NVIDIA driver")));
}

TEST(BindingFaults, TakeMigSlicesForOneCard) {
  const std::vector ranks{card_on("a", "1"), card_on("b", "2"), card_on("b", "3")};
  EXPECT_FALSE(share_a_card(ranks, {"07:00", "07:00", "0A:00"}));
  EXPECT_NO_THROW(refuse_sliced_cards(ranks, {"07:00", "07:00", "0A:00"}));
  EXPECT_TRUE(share_a_card(ranks, {"07:00", "0A:00", "0A:00"}));
  EXPECT_THAT(refusal([&] { refuse_sliced_cards(ranks, {"07:00", "0A:00", "0A:00"}); }),
              HasSubstr("ranks 1 and 2 on node b have MIG slices of one card"));
  // Two ranks on one whole GPU get other advice.
  EXPECT_NO_THROW(refuse_sliced_cards({ranks[1], ranks[1]}, {"07:00", "07:00"}));
}

TEST(SumReserve, IsTwoGigabytesForEachGroupOfEachRankOnAGpu) {
  constexpr Index gigabyte = 1'000'000'000;
  const auto reserve = [](int ranks, int ranks_on_gpu, Index free) {
    return reserve_for_sums(most_sum_groups(ranks), ranks_on_gpu, free * gigabyte) / gigabyte;
  };
  EXPECT_EQ(reserve(1, 1, 80), 0);
  EXPECT_EQ(reserve(2, 1, 80), 2);
  EXPECT_EQ(reserve(7, 1, 16), 2);
  EXPECT_EQ(reserve(4, 1, 16), 4);
  EXPECT_EQ(reserve(9, 1, 80), 4);
  EXPECT_EQ(reserve(3, 3, 80), 6);
  EXPECT_EQ(reserve(4, 4, 8), 2);  // a small card keeps three quarters
}

}  // namespace
}  // namespace ff::test
