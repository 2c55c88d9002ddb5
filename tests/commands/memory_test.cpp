// Jobs under a limit on memory.
#include <regex>

#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class QuarterMemory : public SmallJobTest {
 protected:
  [[nodiscard]] Words limit_for(const Words& job, double fraction = 0.25) const {
    const double need =
        bytes_after(fourfold(job + Words{"-o", "none.h5", "--dry-run"}).out, "rank 0: .*; ");
    return {"--memory-limit", std::to_string(std::llround(need * fraction))};
  }

  /// Returns what the limited job printed.
  [[nodiscard]] std::string same_within(const Words& limit, const Words& job, int ranks,
                                        const std::string& dataset) const {
    SCOPED_TRACE(testing::PrintToString(job + limit) + " on " + std::to_string(ranks));
    const Values free = result(job, 0, dataset);
    const Outcome outcome = fourfold(job + limit + Words{"-o", "limited.h5", "--overwrite"}, ranks);
    EXPECT_THAT(outcome, Succeeded());
    EXPECT_LE(bytes_after(outcome.out, "peak memory "),
              std::stod(limit[1]) * 1.005);  // it is printed in 3 digits
    EXPECT_LT(distance(read_array(folder / ("limited.h5:" + dataset)), free), 1e-4);
    return outcome.out;
  }

  void expect_streaming(const Words& job, int ranks = 0) const {
    EXPECT_THAT(same_within(limit_for(job), job, ranks, "/volume"), HasSubstr("streaming: "));
  }

  /// The job is refused on one rank, and runs on as many as that advises.
  void expect_good_advice(const Words& job, const std::string& dataset) const {
    const Words limit = limit_for(job);
    const Outcome outcome = fourfold(job + limit + Words{"-o", "none.h5"});
    ASSERT_THAT(outcome, Refused("does not fit in memory: rank 0 needs"));
    std::smatch found;
    ASSERT_TRUE(
        std::regex_search(outcome.errors, found, std::regex("([0-9]+) ranks with .* would do")))
        << outcome;
    EXPECT_THAT(same_within(limit, job, std::stoi(found[1]), dataset),
                testing::Not(HasSubstr("streaming")));
  }

  Words exact{"--precision", "full"};
  Words tall{"--shape", "600,48,48", "--views", "60"};
  Words cone{"--source-distance", "1500", "--detector-distance", "100"};
};

TEST_P(QuarterMemory, ParallelScansStream) {
  const Words job = tomo(tall) + exact;
  expect_streaming(job);
  expect_streaming(job + Words{"--rings", "sort", "--ring-window", "5", "--zingers", "0.1"}, 2);
  expect_streaming(job + Words{"--method", "sirt", "--iterations", "3"}, 3);
  const Words project =
      Words{"tomo", "project", "in.h5:/truth", "--views", "700", "--angle-range", "0,180"} + exact;
  EXPECT_THAT(same_within(limit_for(project), project, 0, "/projections"), HasSubstr("700 views"));
}

TEST_P(QuarterMemory, ConeScansStream) {
  const Words job = tomo(tall + cone + Words{"--angle-range", "0,360"}) + exact + cone;
  expect_streaming(job);
  expect_streaming(job, 2);
}

TEST_P(QuarterMemory, AnyGeometryFitsOnMoreRanksOrBesideAGpu) {
  const Words job = tomo(tall + cone + Words{"--angle-range", "0,360"}) + exact + cone +
                    Words{"--iterations", "2"};
  const Words sirt = job + Words{"--method", "sirt"};
  if (device() == Device::cpu) return expect_good_advice(sirt, "/volume");
  EXPECT_THAT(same_within(limit_for(sirt), sirt, 0, "/volume"), HasSubstr("staging: "));
}

TEST_P(QuarterMemory, AConeRunsOnTheGridThatWasPlannedForIt) {
  const Words job =
      tomo(cone + Words{"--shape", "600,24,24", "--views", "60", "--angle-range", "0,360"}) +
      exact + cone + Words{"--method", "tv", "--iterations", "2", "--subsets", "2"};
  const Values alone = result(job);
  const Words plan{"-o", "planned.h5", "--dry-run", "--plan-ranks"};
  const auto first_need = [&](const Words& more) {
    return bytes_after(fourfold(job + plan + more).out, "rank 0: [^;]*; ");
  };
  // Too little for a whole volume on each rank.
  const double room =
      0.5 * (first_need({"8", "--split", "angles"}) + first_need({"8", "--split", "slabs"}));
  const Words limited = job + Words{"--memory-limit", std::to_string(std::lround(room))};
  const Outcome planned = fourfold(limited + plan + Words{"8"});
  ASSERT_THAT(planned, Succeeded());
  EXPECT_THAT(planned.out, testing::AllOf(testing::ContainsRegex("x [24] slab"),
                                          testing::HasSubstr("rank 7: views "),
                                          testing::HasSubstr("on 8 H200s")));
  const Outcome run = fourfold(limited + Words{"-o", "out.h5", "--overwrite"}, 8);
  ASSERT_THAT(run, Succeeded());
  EXPECT_THAT(run.out, testing::HasSubstr(planned.out.substr(planned.out.find("ranks: "), 44)));
  EXPECT_LE(bytes_after(run.out, "peak memory "), room);
  EXPECT_LT(distance(read_array(folder / "out.h5:/volume"), alone), 1e-5);
}

TEST_P(QuarterMemory, EveryProblemPlansForRanksThatItDoesNotStart) {
  for (const auto& simulate : std::vector<std::function<Words()>>{
           [&] { return mri(); }, [&] { return emc(); }, [&] { return holo(); }}) {
    const Words job = simulate() + Words{"-o", "out.h5", "--dry-run"};
    // The sizes on a CPU depend on a rank's threads.
    const auto shares = [](const Outcome& outcome) {
      Words all;
      for (const char* const rank : {"rank 0: ", "rank 1: ", "rank 2: "}) {
        const std::size_t first = outcome.out.find(rank);
        all.push_back(outcome.out.substr(first, outcome.out.find(';', first) - first));
      }
      return all;
    };
    EXPECT_EQ(shares(fourfold(job + Words{"--plan-ranks", "3"})), shares(fourfold(job, 3)));
  }
}

TEST_P(QuarterMemory, MriSaysWhatDoesNotFit) {
  const Words job = mri();
  EXPECT_THAT(fourfold(job + limit_for(job) + Words{"-o", "out.h5"}),
              testing::AllOf(Refused("for coils 0-7"), Refused("would do")));
}

TEST_P(QuarterMemory, MriTransformsFewerCoilsAtOnce) {
  ASSERT_THAT(fourfold({"mri", "simulate", "--trajectory", "radial-3d", "--shape", "24,24,24",
                        "--readouts", "100", "--snr", "2", "-o", "in.h5"}),
              Succeeded());
  const Words job{"mri", "recon", "in.h5", "--iterations", "4", "--maps", "in.h5:/maps"};
  const Words limit = limit_for(job, 0.85);
  EXPECT_THAT(fourfold(job + limit + Words{"-o", "none.h5", "--dry-run"}).out,
              testing::ContainsRegex("coils 0-7, [124] at a time"));
  EXPECT_THAT(same_within(limit, job, 0, "/image"), HasSubstr("wrote"));
}

TEST_P(QuarterMemory, EmcTakesFewerFramesAtOnceOrMoreRanks) {
  const Words job = emc() + exact + Words{"--num-div", "6", "--iterations", "2"};
  EXPECT_THAT(same_within(limit_for(job, 0.9), job, 0, "/intens"), HasSubstr("2 iteration(s)"));
  expect_good_advice(job, "/intens");
}

TEST_P(QuarterMemory, FittedHologramsNeedMoreRanks) {
  expect_good_advice(holo() + Words{"--frames", "60", "--no-preview", "--encoding",
                                    "gerchberg-saxton", "--iterations", "1"},
                     "/field");
}

TEST_P(QuarterMemory, ALimitMustBeASize) {
  const Words job = tomo() + Words{"-o", "out.h5", "--dry-run", "--memory-limit"};
  for (const char* const size : {"16GB", "1.5 GiB", "800m", "2e9"})
    EXPECT_THAT(fourfold(job + Words{size}), Succeeded());
  for (const char* const size : {"16", "1,5GB", "much", "1PB"})
    EXPECT_THAT(fourfold(job + Words{size}), Refused("such as 16GB"));
}

FF_ON_BOTH_DEVICES(QuarterMemory);

}  // namespace
}  // namespace ff::test
