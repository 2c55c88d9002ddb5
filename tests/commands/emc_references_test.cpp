// Dragonfly's and the Uppsala EMC's results, within the limits that the reference data states.
#include "src/emc/formats/model_files.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "tests/support/emc.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class EmcReferences : public DeviceCommandTest {
 protected:
  void SetUp() override {
    DeviceCommandTest::SetUp();
    FF_NEEDS_DATA(data_file("emc/photons.emc"));
  }

  static std::string file(const std::string& name) { return data_file("emc/" + name); }
  [[nodiscard]] Values own(const std::string& dataset) const {
    return read_array(folder / ("out.h5:" + dataset));
  }

  /// Their orientations index their file of rotations, and ours /quaternions.
  [[nodiscard]] Index other_orientations(const Values& theirs) const {
    const emc::Rotations their_rotations =
        emc::read_rotations(emc::open_rotations(file("quat_4.dat")));
    const Values rotations = own("/quaternions");
    const Values orientations = own("/orientations");
    Index count = 0;
    for (std::size_t frame = 0; frame < theirs.size(); ++frame) {
      const emc::Quaternion& right =
          their_rotations.at(static_cast<std::size_t>(theirs[frame])).quaternion;
      const float* const found = &rotations.at(5 * static_cast<std::size_t>(orientations[frame]));
      count +=
          std::abs(std::inner_product(right.begin(), right.end(), found, 0.0)) < 0.9999 ? 1 : 0;
    }
    return count;
  }
};
FF_ON_BOTH_DEVICES(EmcReferences);

TEST_P(EmcReferences, PoissonOnOneToFourRanks) {
  for (const auto& [name, rms_change] : {std::pair<std::string, double>("no_scaling", 6.7538e-2),
                                         {"scaling", 7.1986e-2},
                                         {"known_scales", 7.4755e-2}}) {
    const auto theirs = [&, stem = name](const char* dataset) {
      return read_array(file("reference/" + stem + ".h5:" + dataset));
    };
    for (const int ranks : {1, 2, 3, 4}) {
      SCOPED_TRACE(name + " on " + std::to_string(ranks));
      const Words job{"emc",          "recon", file("reference/" + name + ".ini"),
                      "--iterations", "1",     "--no-iteration-files"};
      EXPECT_LT(distance(result(job, ranks, "/intens"), theirs("/intens")), 2e-4);
      EXPECT_THAT(own("/likelihood"),
                  testing::Pointwise(testing::FloatNear(0.1), theirs("/likelihood")));
      EXPECT_THAT(own("/mutual_info"),
                  testing::Pointwise(testing::FloatNear(0.03), theirs("/mutual_info")));
      EXPECT_LE(other_orientations(theirs("/orientations")), 10);
      EXPECT_NEAR(own("/history/rms_change")[0], rms_change, 1e-5);
      if (name == "no_scaling") continue;
      EXPECT_LT(distance(own("/scale"), theirs("/scale")), 1e-4);
      if (name == "scaling") continue;
      EXPECT_LT(distance(own("/inter_weight"), theirs("/inter_weight")), 2e-4);
    }
  }
}

TEST_P(EmcReferences, RotationsComeInDragonflysOrder) {
  const Values ours = result({"emc", "recon", file("photons.emc"), "--detector",
                              file("detector.h5"), "--num-div", "4", "--iterations", "1"},
                             0, "/quaternions");
  Values theirs;
  for (const emc::Rotation& rotation :
       emc::read_rotations(emc::open_rotations(file("quat_4.dat")))) {
    theirs.insert(theirs.end(), rotation.quaternion.begin(), rotation.quaternion.end());
    theirs.push_back(static_cast<float>(rotation.weight));
  }
  EXPECT_THAT(ours, testing::Pointwise(testing::FloatNear(1e-6), theirs));
}

TEST_P(EmcReferences, PhasingFindsTheProtein) {
  std::ignore =
      result({"emc", "recon", file("config.ini"), "--start-model", file("true_intensity.h5"),
              "--beta", "1", "--update", "pooled", "--iterations", "3", "--no-iteration-files"},
             0, "/intens");
  ASSERT_THAT(fourfold({"emc", "phase", "out.h5", "--starts", "8", "-o", "density.h5"}, 2),
              Succeeded());
  const Values small = read_array(file("true_density.npy"));
  Values padded(Index{55} * 55 * 55);
  for (int i = 0; i < 11 * 11 * 11; ++i)
    padded[((i / 121 + 22) * 55 + i / 11 % 11 + 22) * 55 + i % 11 + 22] = small.at(i);
  write_npy(folder / "truth.npy", {55, 55, 55}, padded);
  const Values fsc =
      result({"emc", "compare", "density.h5", "truth.npy", "--shells", "4:18"}, 0, "/correlation");
  EXPECT_GT(std::accumulate(fsc.begin(), fsc.end(), 0.0) / 15, 0.84);
}

TEST_P(EmcReferences, PhasingFindsTheSizeOfTheVirus) {
  const Values density = result({"emc", "phase", file("virus_pattern.h5:/pattern"), "--mask",
                                 file("virus_pattern.h5:/mask"), "--shells", "0:45"},
                                0, "/density");
  const float level = 0.2F * std::ranges::max(density);
  const auto inside = std::ranges::count_if(density, [&](float value) { return value > level; });
  EXPECT_NEAR(std::sqrt(static_cast<double>(inside) / static_cast<double>(density.size())), 0.070,
              0.12 * 0.070);
}

TEST_P(EmcReferences, GaussianOnOneToFourRanks) {
  const auto theirs = [&](const std::string& dataset) {
    return read_array(file("reference/gaussian.h5:" + dataset));
  };
  Values first_500(Index{500} * 1600);
  const emc::Photons stored = emc::open_photons(file("photons.emc"));
  stored.read({0, stored.frames}, [&](Index frame, std::span<const emc::Entry> entries) {
    for (const emc::Entry& entry : frame < 500 ? entries : entries.first(0))
      first_500[frame * 1600 + entry.pixel] = entry.value;
  });
  write_emc(folder / "frames.emc", 1600, first_500, 2);
  for (const int ranks : {1, 2, 3, 4}) {
    const Words job{"emc",
                    "recon",
                    "frames.emc",
                    "--detector",
                    file("detector.h5"),
                    "--start-model",
                    file("start_model.h5"),
                    "--quat",
                    file("quat_4.dat"),
                    "--model",
                    "gaussian",
                    "--sigma",
                    "0.05",
                    "--scale",
                    file("reference/gaussian.h5:/scale_in"),
                    "--iterations",
                    "1"};
    EXPECT_LT(distance(result(job, ranks, "/intens"), theirs("/intens")), 1e-3);
    EXPECT_LT(distance(own("/scale"), theirs("/scale")), 1e-4);
    EXPECT_EQ(own("/orientations"), theirs("/orientations"));
    EXPECT_THAT(own("/best_probability"),
                testing::Pointwise(testing::FloatNear(1e-3), theirs("/best_probability")));
    EXPECT_NEAR(own("/sum_p_log_p")[0], -905.2991, 0.01);
  }
}

TEST_P(EmcReferences, TheBestOfThreeStartsFindsTheProtein) {
  double best = 0;
  for (const char* const seed : {"1", "2", "3"}) {
    ASSERT_THAT(fourfold({"emc", "recon", file("config.ini"), "--no-iteration-files", "--seed",
                          seed, "-o", "run.h5", "--overwrite"}),
                Succeeded());
    const Values correlation = result(
        {"emc", "compare", "run.h5:/intens", file("true_intensity.h5:/intens"), "--shells", "4:18"},
        0, "/correlation");
    ASSERT_EQ(correlation.size(), 15U);
    best = std::max(best, std::accumulate(correlation.begin(), correlation.end(), 0.0) / 15);
    if (best >= 0.94) break;
  }
  EXPECT_GE(best, 0.94);
}

TEST_P(EmcReferences, TheStartModelCorrelatesAsStated) {
  const Values correlation = result(
      {"emc", "compare", file("start_model.h5"), file("true_intensity.h5"), "--shells", "4:18"}, 2,
      "/correlation");
  EXPECT_NEAR(std::accumulate(correlation.begin(), correlation.end(), 0.0) / 15, 0.86, 0.01);
}

TEST_P(EmcReferences, BothFormsOfPhotonsAgree) {
  std::string blacklist;
  for (int frame = 0; frame < 2500; ++frame) blacklist += frame < 20 ? "0\n" : "1\n";
  write_text(folder / "skip.txt", blacklist);
  const Words job{"emc",          "recon", file("reference/scaling.ini"), "--no-iteration-files",
                  "--iterations", "1"};
  const Values from_emc = result(job + Words{"--blacklist", "skip.txt"}, 0, "/intens");
  EXPECT_LT(distance(result(job + Words{"--photons", file("photons_first20.h5")}, 0, "/intens"),
                     from_emc),
            1e-5);
}

TEST_P(EmcReferences, RealFramesConvert) {
  const Values frames = result({"emc", "convert", file("real_frames.cxi"), "--real"}, 2, "/frames");
  const Index pixels = Index{260} * 257;
  const Doubles sums{1620921.82, 577540.16, 6970977.56, 1307244.09};
  for (Index frame = 0; frame < 4; ++frame) {
    EXPECT_NEAR(
        std::accumulate(&frames.at(frame * pixels), &frames.at(frame * pixels) + pixels, 0.0),
        sums[frame], 0.01);
  }
  const Values mask = own("/mask");
  EXPECT_EQ(std::count(mask.begin(), mask.end(), 2), 1630);
  EXPECT_NEAR(own("/wavelength")[0], 7.9, 1e-4);
  EXPECT_NEAR(own("/detd")[0], 581 / 0.3, 1e-3);

  const Outcome outcome = fourfold(
      {"emc", "convert", file("real_frames.cxi"), "--units-per-photon", "130", "-o", "photons.h5"});
  EXPECT_THAT(outcome.errors, HasSubstr("1 non-finite"));
  const Values classes = result(
      {"emc", "recon", "photons.h5", "--recon-type", "2d", "--num-rot", "12", "--iterations", "2"},
      0, "/intens");
  EXPECT_TRUE(std::isfinite(inner(classes, classes)) && inner(classes, classes) > 0);
}

}  // namespace
}  // namespace ff::test
