// The EMC commands on data that they simulate.
#include <nlohmann/json.hpp>

#include "src/io/hdf5/ragged.hpp"
#include "tests/support/emc.hpp"
#include "tests/support/emc_program.hpp"

namespace ff::test {
namespace {

using testing::ContainsRegex;

class EmcCommands : public SimulatedFramesTest {
 protected:
  Words recon{"emc", "recon", "frames.h5", "--need-scaling"};
  Words annealed = recon + Words{"--beta", "0.25", "--beta-schedule", "2,5"};
};
FF_ON_BOTH_DEVICES(EmcCommands);

TEST_P(EmcCommands, TwoModesAndClassesSortAMixture) {
  simulate({"--particle", "cluster,rod", "--frames", "2000", "--stoprad", "3"});
  const Words modes = annealed + Words{"--num-modes", "2", "--num-div", "2"};
  EXPECT_GT(purity(result(modes, 2, "/occupancies")), 0.95);
  EXPECT_GT(purity(result(modes + Words{"--update", "pooled"}, 0, "/occupancies")), 0.99);
  EXPECT_GT(
      purity(result(annealed + Words{"--recon-type", "2d", "--num-modes", "6", "--num-rot", "24"},
                    3, "/occupancies")),
      0.95);
  EXPECT_EQ(io::Hdf5File(folder / "out.h5").array("/intens")->shape(), (Shape{6, 37, 37, 1}));
}

TEST_P(EmcCommands, TheTruthGivesTheTrueOrientationsAndScales) {
  simulate({"--frames", "100", "--photons", "3000"});
  const Values scales =
      result(recon + Words{"--start-model", "frames.h5", "--scale", "frames.h5:/true_scale",
                           "--beta", "1", "--iterations", "1"},
             0, "/scale");
  EXPECT_LT(distance(scales, read_array(folder / "frames.h5:/true_scale")), 0.06);
  const Values orientations = read_array(folder / "out.h5:/orientations");
  const Values sampled = read_array(folder / "out.h5:/quaternions");
  const Values truth = read_array(folder / "frames.h5:/true_quaternions");
  int near = 0;
  for (std::size_t frame = 0; frame < orientations.size(); ++frame) {
    const float* const found = &sampled[5 * static_cast<std::size_t>(orientations[frame])];
    near += std::abs(std::inner_product(found, found + 4, &truth[4 * frame], 0.0)) > std::cos(0.1)
                ? 1
                : 0;
  }
  EXPECT_GT(near, 60);  // half a turn about the beam gives nearly the same frame
}

TEST_P(EmcCommands, SymmetryLetsFewFramesSuffice) {
  simulate({"--particle", "icosahedron", "--frames", "100"});
  std::ignore = result(
      recon + Words{"--point-group", "A5", "--num-div", "5", "--beta", "1", "--iterations", "10"},
      0, "/intens");
  EXPECT_GT(correlation_with_truth("5:11"), 0.9);
}

TEST_P(EmcCommands, TheGaussianModelKeepsTheTruthOnlyWithMatchedScales) {
  simulate({"--frames", "1000", "--photons", "400", "--normal-noise", "0.1", "--stoprad", "4"});
  const Words job = recon + Words{"--model", "gaussian", "--sigma", "0.3", "--num-div", "4"};
  const Words from_truth = job + Words{"--start-model", "frames.h5", "--iterations"};
  std::ignore = result(from_truth + Words{"8", "--no-match-scale"}, 0, "/intens");
  EXPECT_LT(correlation_with_truth("5:10"), 0.6);
  const Values model = result(from_truth + Words{"8"}, 0, "/intens");
  EXPECT_GT(correlation_with_truth("5:10"), 0.8);

  std::ignore = result(from_truth + Words{"7"}, 0, "/intens");
  rename(Path(folder / "out.h5"), Path(folder / "7.h5"));
  EXPECT_LT(
      distance(result(job + Words{"--start-model", "7.h5", "--scale", "7.h5", "--iterations", "1"},
                      0, "/intens"),
               model),
      1e-2);
}

TEST_P(EmcCommands, AFolderOfDragonflysWorksAndItsViewerIsServed) {
  simulate({"--frames", "30"});
  create_directories(Path(folder / "run/lists"));
  write_square_detector(folder / "run/lists/small.dat", 5);
  Values counts(100, 1);
  std::fill_n(counts.begin() + 25, 25, 0);
  write_emc(folder / "run/few.emc", 25, counts);
  write_text(folder / "run/lists/photons.txt", "../../frames.h5\r\n\r\nfew.emc\r\n");
  write_text(folder / "run/lists/detectors.txt", "../../frames.h5\nsmall.dat");
  write_text(folder / "run/config.ini",
             "[parameters]\nlambda = 2.5\n[make]\nlist = lists/photons.txt\n[emc]\nin_photons_list "
             "= make:::list\n"
             "in_detector_list = lists/detectors.txt\nnum_div = 1\nnum_modes = 2\nneed_scaling = "
             "1\nsave_prob = 1\n"
             "selection = odd_only\nbeta = 1\nbeta_schedule = 2.0 5\nfixed_seed = 1\noutput_folder "
             "= a/b/\n");
  const Words job{"emc", "recon", "run/config.ini", "--iterations", "2"};
  const Outcome outcome = fourfold(job + Words{"-o", "out.h5"}, 3);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.errors, HasSubstr("1 empty frame"));
  EXPECT_THAT(
      read_text(folder / "run/EMC.log"),
      ContainsRegex("\nIter\ttime\trms_change\tinfo_rate\tlog-likelihood\tnum_rot\tbeta\n1\t.*"
                    "\n2\t[0-9.]+\t[0-9.e+-]+\t[0-9.]+\t-[0-9.e+]+\t60     \t1.000000\n$"));
  const io::Hdf5File last(folder / "run/a/b/output_002.h5");
  EXPECT_EQ(last.describe_dataset("/intens"), "2 x 35 x 35 x 35 float64");
  EXPECT_EQ(last.describe_dataset("/orientations"), "34 int32");
  EXPECT_EQ(last.attribute("/intens", "voxel_size"),
            io::Hdf5File(folder / "out.h5").attribute("/intens", "voxel_size"));
  const Values model = read_array(folder / "out.h5:/intens");
  EXPECT_EQ(read_array(folder / "run/a/b/output_002.h5:/intens"), model);
  const Values orientations = read_array(folder / "out.h5:/orientations");
  io::RaggedBlock places;
  io::RaggedIntegers(last, "/probabilities/place").read({0, 34}, places);
  for (int frame = 0; frame < 34; ++frame) {
    const bool used = frame % 2 == 1 && frame != 31;
    EXPECT_EQ(orientations[frame] >= 0, used);
    EXPECT_EQ(std::count(places[frame].begin(), places[frame].end(), orientations[frame]),
              used ? 1 : 0);
  }

  EXPECT_THAT(fourfold(job + Words{"-o", "other.h5"}), Refused("output_000.h5 exists"));
  EXPECT_THAT(fourfold(job + Words{"-o", "other.h5", "--overwrite", "--start-model",
                                   "run/a/b/output_001.h5"}),
              Refused("is an input"));
  EXPECT_THAT(fourfold(job + Words{"-o", "run/a/b/output_001.h5", "--overwrite"}),
              Refused("named twice"));
  write_text(folder / "again.toml",
             io::Hdf5File(folder / "out.h5").attribute("/", "job").value_or(""));
  remove(Path(folder / "run/config.ini"));
  EXPECT_LT(distance(result({"run", "again.toml"}, 0, "/intens"), model), 1e-3);
}

TEST_P(EmcCommands, WarnsOfRunsThatFreezeOrOrientNothing) {
  simulate({"--frames", "40", "--photons", "1e5"});
  const Words job =
      recon + Words{"--num-div", "2", "--iterations", "2", "-o", "out.h5", "--overwrite"};
  const Outcome frozen = fourfold(job + Words{"--beta", "1"});
  EXPECT_THAT(frozen.out, ContainsRegex("iteration 2: rms change [0-9.e+-]+, mutual information"));
  EXPECT_EQ(occurrences(frozen.errors, "has frozen"), 1);
  EXPECT_THAT(fourfold(job + Words{"--beta", "1e-8"}).errors, HasSubstr("orienting nothing"));
}

TEST_P(EmcCommands, WarnsOfCollapsedRunsAndOfSphericalVolumes) {
  simulate({"--frames", "200", "--photons", "1e4", "--fluence-shape", "0"});
  const Words job =
      Words{"emc",       "recon",        "frames.h5", "--num-div", "2",      "--start-model",
            "frames.h5", "--iterations", "1",         "-o",        "out.h5", "--overwrite"};
  EXPECT_THAT(fourfold(job + Words{"--beta", "1"}).errors, testing::Not(HasSubstr("crowd")));
  // With such scales every frame prefers the dimmest slice.
  write_npy(folder / "scales.npy", {200}, Values(200, 1e-3F));
  EXPECT_THAT(
      fourfold(job + Words{"--model", "gaussian", "--sigma", "1", "--scale", "scales.npy"}).errors,
      HasSubstr("crowd"));

  const Words compare{"emc", "compare", "--shells", "5:10"};
  EXPECT_EQ(fourfold(compare + Words{"frames.h5", "frames.h5"}).errors, "");
  ASSERT_THAT(fourfold(job + Words{"--beta", "1e-9"}), Succeeded());
  EXPECT_THAT(fourfold(compare + Words{"out.h5", "out.h5"}).errors, HasSubstr("nearly spherical"));
}

TEST_P(EmcCommands, TheInnermostShellAloneDoesNotLimitTheResolution) {
  simulate({"--frames", "1"});
  Values volume = read_array(folder / "frames.h5:/truth");
  const Index side = std::lround(std::cbrt(volume.size()));
  const Values scrambled = noise(std::ssize(volume), 1);
  const auto resolution_without = [&](int shell) {
    for (Index i = 0; i < std::ssize(volume); ++i) {
      const std::array<Index, 3> q{i / side / side - side / 2, i / side % side - side / 2,
                                   i % side - side / 2};
      if (std::floor(std::hypot(q[0], q[1], q[2])) == shell) volume[i] = 2 + scrambled[i];
    }
    write_npy(folder / "a.npy", {side, side, side}, volume);
    return result({"emc", "compare", "frames.h5", "a.npy", "--shells", "2:10"}, 0,
                  "/resolution_shell")[0];
  };
  EXPECT_EQ(resolution_without(2), 10);
  EXPECT_NEAR(resolution_without(7), 6.5, 0.3);
  EXPECT_EQ(resolution_without(3), 2);
}

TEST_P(EmcCommands, FilesWithEqualDetectorsShareTheirScale) {
  simulate({"--frames", "50", "--photons", "1500"});
  rename(Path(folder / "frames.h5"), Path(folder / "bright.h5"));
  simulate({"--frames", "50", "--photons", "300"});
  const Words job = recon + Words{"--photons", "bright.h5", "--num-div", "2", "--iterations", "1"};
  EXPECT_LT(distance(result(job, 0, "/scale"),
                     result(job + Words{"--detector", "frames.h5"}, 0, "/scale")),
            1e-5);
}

TEST_P(EmcCommands, KeysMeanWhatTheyDoInDragonfly) {
  simulate({"--frames", "20", "--normal-noise", "0"});
  write_text(folder / "list.txt", "frames.h5  /frames\n");
  write_text(folder / "config.ini",
             "[emc]\nin_photons_list = list.txt\nfriedel_sym = 0\npoint_group = 1\ngaussian_sigma "
             "= 0\nverbosity = 2\nnum_nonrot = 1\nbeta_schedule = 2.0, 5\nnum_div = 1\n");
  const Words job{"emc", "recon", "config.ini", "--no-iteration-files", "--iterations", "1"};
  EXPECT_EQ(result(job + Words{"--model", "gaussian", "--sigma", "1"}, 0, "/occupancies").size(),
            40U);

  simulate({"--frames", "20"});
  const auto asymmetry = [&](const Words& more) {
    const Values model = result(
        job + Words{"--photons", "frames.h5", "--num-nonrot-modes", "0"} + more, 0, "/intens");
    return distance(model, Values(model.rbegin(), model.rend()));
  };
  EXPECT_EQ(asymmetry({}), 0);
  EXPECT_GT(asymmetry({"--no-friedel-sym"}), 0.01);
  EXPECT_GT(asymmetry({"--recon-type", "2d", "--num-rot", "3"}), 0.01);
  EXPECT_EQ(asymmetry({"--recon-type", "2d", "--num-rot", "3", "--friedel-sym"}), 0);
  // The second of three steps in half a turn takes x to 60 degrees.
  const Values table = read_array(folder / "out.h5:/quaternions");
  ASSERT_EQ(table.size(), 15U);
  EXPECT_THAT(turned_back({table[5], table[6], table[7], table[8]}, {1, 0, 0}),
              testing::Pointwise(testing::DoubleNear(1e-6), std::array{0.5, std::sqrt(0.75), 0.0}));
}

TEST_P(EmcCommands, OneFrameOfOnePhotonGivesNoNan) {
  write_square_detector(folder / "detector.dat", 4);
  Values frame(16);
  frame[5] = 1;
  write_emc(folder / "one.emc", 16, frame);
  for (const Words& model : {Words{"--beta", "1"}, {"--model", "gaussian", "--sigma", "1e-4"}}) {
    const Values values = result(Words{"emc", "recon", "one.emc", "--detector", "detector.dat",
                                       "--num-div", "1", "--num-modes", "2", "--need-scaling"} +
                                     model,
                                 2, "/intens");
    EXPECT_TRUE(std::isfinite(inner(values, values)) && inner(values, values) > 0);
  }
}

TEST_P(EmcCommands, SimulatesAUsersVolumeAlikeOnAnyRanks) {
  write_npy(folder / "even.npy", {21, 21, 21}, Values(Index{21} * 21 * 21, 5));
  const Words job{"emc",       "simulate", "--intensity",     "even.npy", "--frames",       "50",
                  "--photons", "100",      "--fluence-shape", "0",        "--normal-noise", "0"};
  const Values frames = result(job, 2, "/frames");
  EXPECT_NEAR(std::accumulate(frames.begin(), frames.end(), 0.0), 50 * 100, 0.1);
  EXPECT_EQ(result(job, 0, "/frames"), frames);
}

// E3 checks its answers in Manual.Performance.
TEST_P(EmcCommands, BenchChecksBothStages) {
  ASSERT_THAT(fourfold({"bench", "E1", "E2", "E5", "--shrink", "5", "--frames", "600", "--json",
                        "times.json"}),
              Succeeded());
  Words operations;
  for (const nlohmann::json& row : nlohmann::json::parse(read_text(folder / "times.json"))) {
    operations.push_back(row.at("operation"));
    // E5's error is a share of the frames, and may be 0.
    EXPECT_TRUE(row.at("workload") == "E5" || row.at("error") > 0);
  }
  EXPECT_THAT(operations, testing::ElementsAre("early", "late", "adaptive", "background", "early",
                                               "late", "full-search", "refine"));
}

}  // namespace
}  // namespace ff::test
