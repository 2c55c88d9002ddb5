// Reconstructions that steer themselves, from noise and with no settings.
#include <regex>

#include "tests/support/emc_program.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

using testing::Not;

class EmcAdaptive : public SimulatedFramesTest {
 protected:
  Words recon{"emc", "recon", "frames.h5"};
};
FF_ON_BOTH_DEVICES(EmcAdaptive);

TEST_P(EmcAdaptive, OrientsBrightFramesWhoseFluenceVaries) {
  simulate({"--frames", "600", "--photons", "3000", "--fluence-shape", "2", "--seed", "1"}, "28",
           "4");
  const Outcome outcome = fourfold(recon + Words{"--num-div", "4", "-o", "out.h5"}, 2);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_EQ(outcome.errors, "");
  EXPECT_LT(
      distance(read_array(folder / "out.h5:/scale"), read_array(folder / "frames.h5:/true_scale")),
      0.15);
  EXPECT_GT(correlation_with_truth("4:12"), 0.82);
}

// As many sets as FOURFOLD_FRAME_SETS says, from bright to dim.
TEST_P(EmcAdaptive, NoiseLeadsNearlyAsFarAsTheTruth) {
  const char* const wanted = std::getenv("FOURFOLD_FRAME_SETS");
  const int sets = wanted != nullptr ? std::stoi(wanted) : 1;
  const std::array<std::array<const char*, 2>, 5> exposures{
      {{"1e5", "800"}, {"1e4", "800"}, {"1000", "1500"}, {"300", "2500"}, {"30", "20000"}}};
  int short_of_it = 0;
  int needless_warnings = 0;
  for (int set = 0; set < sets; ++set) {
    SCOPED_TRACE(set);
    simulate({"--photons", exposures[set % 5][0], "--frames", exposures[set % 5][1], "--particle",
              std::array{"cluster", "rod", "icosahedron"}[set % 3], "--stoprad",
              set % 2 == 0 ? "2" : "3", "--fluence-shape", set % 4 < 2 ? "2" : "8", "--seed",
              std::to_string(set)},
             "28");
    const Words job = recon + Words{"--num-div", "3"};
    std::ignore = result(job + Words{"--start-model", "frames.h5"}, 0, "/intens");
    const double best = correlation_with_truth("5:12");
    const Outcome outcome = fourfold(job + Words{"-o", "out.h5", "--overwrite"});
    const double loss = best - correlation_with_truth("5:12");
    EXPECT_TRUE(loss < 0.1 || !outcome.errors.empty()) << loss;
    short_of_it += loss > 0.05 ? 1 : 0;
    needless_warnings += loss <= 0.05 && !outcome.errors.empty() ? 1 : 0;
  }
  EXPECT_LE(short_of_it, sets / 10);
  EXPECT_LE(needless_warnings, sets / 20);
}

TEST_P(EmcAdaptive, OrientsRealValuesWithNoSigma) {
  simulate({"--frames", "600", "--photons", "3000", "--normal-noise", "0.2"}, "28", "4");
  std::ignore = result(recon + Words{"--model", "gaussian", "--num-div", "4"}, 0, "/intens");
  EXPECT_GT(correlation_with_truth("4:12"), 0.8);
}

TEST_P(EmcAdaptive, SortsAMixtureIntoModesAndClasses) {
  simulate({"--particle", "cluster,rod", "--frames", "2000", "--stoprad", "3"});
  EXPECT_GT(purity(result(recon + Words{"--num-modes", "2", "--num-div", "2"}, 3, "/occupancies")),
            0.95);
  EXPECT_GT(
      purity(result(recon + Words{"--recon-type", "2d", "--num-modes", "6", "--num-rot", "24"}, 0,
                    "/occupancies")),
      0.95);
}

TEST_P(EmcAdaptive, UsesSymmetry) {
  simulate({"--particle", "icosahedron", "--frames", "100"});
  std::ignore = result(recon + Words{"--point-group", "A5", "--num-div", "5"}, 0, "/intens");
  EXPECT_GT(correlation_with_truth("5:11"), 0.9);
}

TEST_P(EmcAdaptive, MergesSeveralDetectors) {
  simulate({"--frames", "400", "--photons", "300", "--stoprad", "4"});
  rename(Path(folder / "frames.h5"), Path(folder / "other.h5"));
  simulate({"--frames", "400", "--photons", "2000"});
  std::ignore = result(recon + Words{"--photons", "other.h5", "--num-div", "3"}, 0, "/intens");
  EXPECT_GT(correlation_with_truth("4:10"), 0.85);
}

TEST_P(EmcAdaptive, KeepsTheLikeliestStartAlsoAcrossAStop) {
  simulate({"--frames", "200"});
  const Words job = recon + Words{"--num-div", "1", "--iterations", "3", "--precision", "full"};
  const Words several = job + Words{"--starts", "6"};
  const Outcome outcome = fourfold(several + Words{"-o", "whole.h5"});
  const std::regex line("of 6: log-likelihood (\\S+)");
  std::map<double, std::string> starts;
  for (std::sregex_iterator match(outcome.out.begin(), outcome.out.end(), line);
       match != std::sregex_iterator(); ++match)
    starts[std::stod(match->str(1))] = match->str(1);
  ASSERT_EQ(starts.size(), 6U);
  EXPECT_THAT(outcome.out, HasSubstr("is kept, with " + starts.rbegin()->second));
  ASSERT_THAT(run_on(device(), several + Words{"-o", "out.h5"}, 0, told_to_stop()), Stopped());
  EXPECT_LT(distance(result(several + Words{"--resume"}, 2, "/intens"),
                     read_array(folder / "whole.h5:/intens")),
            1e-4);
}

TEST_P(EmcAdaptive, GoesOnAtAFinerSampling) {
  simulate({"--frames", "600", "--photons", "1000"});
  const Words job = recon + Words{"-o", "out.h5", "--num-div"};
  ASSERT_THAT(fourfold(job + Words{"2"}), Succeeded());
  const double coarse = correlation_with_truth("4:10");
  rename(Path(folder / "run.h5"), Path(folder / "out.h5"));
  const Outcome outcome = fourfold(job + Words{"4", "--resume"}, 2);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_EQ(read_array(folder / "out.h5:/history/rms_change").size(), 60U);
  EXPECT_EQ(read_array(folder / "out.h5:/quaternions").size(), 5U * 3240);
  EXPECT_GT(correlation_with_truth("4:10"), coarse);
}

TEST_P(EmcAdaptive, WarnsOfTooFewFramesButNotOfARepeat) {
  simulate({"--frames", "20"});
  const Words job =
      recon + Words{"--num-div", "2", "--iterations", "2", "-o", "out.h5", "--overwrite"};
  EXPECT_THAT(fourfold(job).errors, HasSubstr("20 frame(s) are too few"));
  EXPECT_THAT(fourfold(job).errors, Not(HasSubstr("checkpoint")));
}

TEST_P(EmcAdaptive, AConfigKeepsDragonflysMethodAndNoneMeansAbsent) {
  simulate({"--frames", "100"});
  write_text(folder / "config.ini",
             "[emc]\nin_photons_file = frames.h5\nnum_div = 1\nselection = None\n"
             "start_model_file = None\nblacklist_file = none\n");
  const Words steps{"--iterations", "2", "--no-iteration-files", "--num-div", "1"};
  const Values model = result(Words{"emc", "recon", "config.ini"} + steps, 0, "/intens");
  EXPECT_LT(distance(result(recon + steps + Words{"--beta", "auto"}, 0, "/intens"), model), 1e-4);
  EXPECT_GT(distance(result(recon + steps, 0, "/intens"), model), 1e-2);
}

}  // namespace
}  // namespace ff::test
