// From a coarse sampling of the rotations to a fine one.
#include "src/io/hdf5/ragged.hpp"
#include "tests/support/emc_program.hpp"
#include "tests/support/files.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

class EmcRefinement : public SimulatedFramesTest {
 protected:
  [[nodiscard]] Index rotations_in(const std::string& file) const {
    return std::ssize(read_array(folder / (file + ":/quaternions"))) / 5;
  }

  Words recon{"emc", "recon", "frames.h5"};
};
FF_ON_BOTH_DEVICES(EmcRefinement);

TEST_P(EmcRefinement, FindsTheFullSearchsRotations) {
  simulate({"--frames", "200", "--photons", "3000", "--fluence-shape", "0"}, "40", "4");
  const Words job = recon + Words{"--start-model", "frames.h5", "--beta",      "1",
                                  "--iterations",  "1",         "--precision", "full"};
  const Values everywhere = result(job + Words{"--num-div", "8"}, 0, "/orientations");
  const Values nearby = result(job + Words{"--num-div", "8,4"}, 3, "/orientations");
  EXPECT_GE(std::transform_reduce(nearby.begin(), nearby.end(), everywhere.begin(), 0,
                                  std::plus<>(), std::equal_to<>()),
            190);
}

TEST_P(EmcRefinement, ImprovesOnAnEarlierResult) {
  simulate({"--frames", "500", "--photons", "10000"}, "28", "4");
  std::ignore = result(recon + Words{"--num-div", "2", "--start-model", "frames.h5"}, 0, "/intens");
  const double coarse = correlation_with_truth("4:12");
  std::ignore = result(recon + Words{"--num-div", "5", "--probs", "run.h5"}, 2, "/intens");
  EXPECT_EQ(rotations_in("out.h5"), 6300);
  EXPECT_GT(correlation_with_truth("4:12"), coarse + 0.03);
}

TEST_P(EmcRefinement, AFineSamplingRefinesByItselfUnlessAConfigGivesIt) {
  simulate({"--frames", "30"}, "10", "2");
  const Words plan{"-o", "out.h5", "--dry-run"};
  const auto refines = [&](const Words& job) {
    const Outcome outcome = fourfold(job + plan);
    EXPECT_THAT(outcome, Succeeded());
    return occurrences(outcome.out, "rotations, refined from 10860") > 0;
  };
  EXPECT_TRUE(refines(recon + Words{"--num-div", "13"}));
  EXPECT_FALSE(refines(recon + Words{"--num-div", "12"}));
  EXPECT_FALSE(refines(recon + Words{"--num-div", "13", "--no-refine"}));
  for (const auto& [keys, wanted] : {std::pair("num_div = 13", false),
                                     {"num_div = 13 6", true},
                                     {"refine = 1\ncoarse_div = 6\nfine_div = 8", true},
                                     {"refine = 0\ncoarse_div = 6\nfine_div = 8", false}}) {
    write_text(folder / "config.ini", std::string("[emc]\nin_photons_file = frames.h5\n") + keys);
    EXPECT_EQ(refines({"emc", "recon", "config.ini"}), wanted) << keys;
  }
}

TEST_P(EmcRefinement, DragonflysKeysGoOnFromAnIterationsFile) {
  simulate({"--frames", "60", "--photons", "2000"}, "14");
  const std::string common =
      "[emc]\nin_photons_file = frames.h5\nneed_scaling = 1\nsave_prob = 1\n";
  write_text(folder / "coarse.ini", common + "num_div = 2\n");
  std::ignore = result({"emc", "recon", "coarse.ini", "--iterations", "2"}, 0, "/intens");
  write_text(folder / "fine.ini", common +
                                      "num_div = 4 2\nprobs_file = data/output_002.h5\n"
                                      "output_folder = fine\nlog_file = fine.log\n");
  const Values best = result({"emc", "recon", "fine.ini", "--iterations", "1"}, 3, "/orientations");
  EXPECT_EQ(read_array(folder / "fine/output_000.h5:/intens"),
            read_array(folder / "data/output_002.h5:/intens"));
  EXPECT_EQ(read_array(folder / "fine/output_000.h5:/scale"),
            read_array(folder / "data/output_002.h5:/scale"));
  EXPECT_EQ(rotations_in("fine/output_001.h5"), 3240);
  io::RaggedBlock places;
  io::RaggedIntegers(io::Hdf5File(folder / "fine/output_001.h5"), "/probabilities/place")
      .read({0, 60}, places);
  for (Index frame = 0; frame < 60; ++frame)
    EXPECT_EQ(std::ranges::count(places[frame], best[frame]), 1);
}

TEST_P(EmcRefinement, ResumesInBothStagesAndOnOtherRanks) {
  simulate({"--frames", "100", "--photons", "1000", "--background", "300"}, "14");
  const Words job = recon + Words{"--num-div", "4,2", "--iterations", "4", "--precision", "full"};
  const Values whole = result(job, 0, "/intens");
  const Words resumed = job + Words{"-o", "parts.h5", "--resume"};
  for (const int ranks : {1, 2, 3})
    ASSERT_THAT(run_on(device(), resumed, ranks, told_to_stop()), Stopped());
  ASSERT_THAT(fourfold(resumed), Succeeded());
  EXPECT_LT(distance(read_array(folder / "parts.h5:/intens"), whole), 1e-3);
}

TEST_P(EmcRefinement, AFinishedRunGoesOnAtAFinerSampling) {
  simulate({"--frames", "60"}, "10", "2");
  const Words job = recon + Words{"-o", "out.h5", "--resume"};
  ASSERT_THAT(fourfold(job + Words{"--num-div", "1", "--iterations", "3"}), Succeeded());
  const Outcome outcome = fourfold(job + Words{"--num-div", "3,1"});
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_EQ(occurrences(outcome.out, " of 7.230"), 10);  // ln 1380
  EXPECT_EQ(rotations_in("out.h5"), 1380);
}

}  // namespace
}  // namespace ff::test
