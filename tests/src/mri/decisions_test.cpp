// What `recon` decides by itself, on simulated scans with known flaws.
#include <cstdlib>

#include "src/mri/scan/trajectories.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/mri_scenes.hpp"

namespace ff::test {
namespace {

using testing::Not;

class MriDecisions : public OnDevice {
 protected:
  static Reconstruction solved(const Scene& scene, const mri::Settings& settings = {}) {
    return reconstruct(scene, settings, device());
  }

  static double error_of(const Scene& scene, const mri::Settings& settings = {}) {
    return magnitude_error(solved(scene, settings).image, scene.truth);
  }

  static mri::Settings by(const std::string& method) {
    mri::Settings settings;
    settings.method.name = method;
    return settings;
  }

  static void expect_found(const Reconstruction& result, const std::array<double, 5>& delays) {
    const mri::Delays found = mri::parse_delays(result.settings.scan.delays, 1).value().at(0);
    for (std::size_t i = 0; i < delays.size(); ++i)
      EXPECT_NEAR(found.numbers.at(i), delays.at(i), 0.02) << i;
  }
};
FF_ON_BOTH_DEVICES(MriDecisions);

TEST_P(MriDecisions, MapsEraseNothingWhereTheEchoHasMoved) {
  Scene scene = scene_of(Subject::organs, 64, undersampled(Readouts::spiral, 64, 1), 4);
  for (Index i = 0; i < std::ssize(scene.truth); ++i) {
    const Index row = i / 64;
    scene.truth[i] *= std::polar(1.0F, static_cast<float>(13 * (i % 64) - 6 * row) * 6.283F / 64);
  }
  scene.measure(100, 1);
  for (const char* const method : {"cg", "gridding"}) {
    const Reconstruction result = solved(scene, by(method));
    EXPECT_THAT(result.notes, HasSubstr("the echo lies at (0, -6, 13)"));
    for (std::size_t i = 0; i < scene.truth.size(); ++i)
      ASSERT_TRUE(scene.truth[i] == Complex() || result.image[i] != Complex()) << method << i;
    EXPECT_LT(magnitude_error(result.image, scene.truth), 0.15) << method;
  }
}

TEST_P(MriDecisions, MapsKeepADimObjectBesideABrightOne) {
  const auto disc = [](Index i, Index column) {
    return std::hypot(i / 64 - 32, i % 64 - column) < 9 ? 1.0F : 0.0F;
  };
  for (const float height : {0.07F, 0.02F}) {
    Scene scene{{1, 64, 64}, Complexes(4096), undersampled(Readouts::radial, 64, 1), 6};
    for (Index i = 0; i < 4096; ++i) scene.truth[i] = disc(i, 16) + height * disc(i, 48);
    Complexes image = solved(scene.measure(1000, 1)).image;
    for (Index i = 0; i < 4096; ++i) {
      if (i % 64 < 32) image[i] = scene.truth[i] = 0;
    }
    EXPECT_LT(magnitude_error(image, scene.truth), 0.2) << height;
  }
}

TEST_P(MriDecisions, DelaysAreFoundFromFewSpokesOrMany) {
  for (const Index spokes : {7, 96}) {
    Scene scene = scene_of(Subject::organs, 48, mri::golden_radial(spokes, 96), 4);
    const double clean = error_of(scene.measure(100, 1));
    scene.measure_delayed(typical_delays, 96, 100);
    const Reconstruction result = solved(scene);
    expect_found(result, typical_delays);
    EXPECT_LT(magnitude_error(result.image, scene.truth), 1.1 * clean) << spokes;
  }
}

TEST_P(MriDecisions, GivenDelaysWinAndOneCoilOnlyWarns) {
  Scene scene = scene_of(Subject::organs, 48, mri::golden_radial(75, 96), 1);
  scene.measure_delayed(typical_delays, 96, 100);
  const Reconstruction result = solved(scene);
  EXPECT_EQ(result.settings.scan.delays, Texts{"off"});
  EXPECT_THAT(result.warnings, HasSubstr("it takes 2 coils"));
  mri::Settings settings;
  settings.scan.delays = {"1.3,0.7,-0.15,0.2,-0.1"};
  EXPECT_LT(error_of(scene, settings), magnitude_error(result.image, scene.truth) / 3);
}

TEST_P(MriDecisions, TheFieldWidensToHoldTheObjectWithOrWithoutDelays) {
  for (const std::array<double, 5>& delays : {std::array<double, 5>{}, typical_delays}) {
    Scene scene = scene_of(Subject::organs, 72, mri::golden_radial(100, 144), 6);
    scene.measure_delayed(delays, 144, 50);
    scene.narrow({1, 48, 48});
    const Reconstruction result = solved(scene);
    expect_found(result, delays);
    EXPECT_THAT(result.settings.scan.pad, testing::Optional(testing::AnyOf(1.25, 1.5)));
    EXPECT_LT(magnitude_error(result.image, scene.truth), 0.06);
    EXPECT_EQ(result.warnings, "");
    mri::Settings narrow;
    narrow.scan.pad = 1;
    EXPECT_GT(error_of(scene, narrow), 0.15);
  }
}

TEST_P(MriDecisions, TwoSetsOfMapsServeABodyThatFolds) {
  // The lines encode 48 rows, and the body spans 61.
  const Shape wide{1, 72, 48};
  Scene scene{wide, draw_subject(Subject::organs, wide, 1), undersampled(Readouts::lines, 48, 1),
              8};
  scene.measure(1000, 1).shape = {1, 48, 48};
  const Complexes coil_images =
      ExactSense{scene.shape, scene.trajectory, {}}.adjoint(scene.samples);
  Complexes expected(2304);
  for (std::size_t i = 0; i < coil_images.size(); ++i)
    expected[i % 2304] = std::hypot(expected[i % 2304].real(), std::abs(coil_images[i]));
  scene.trajectory = undersampled(Readouts::lines, 48, 2);
  scene.shape = wide;
  scene.measure(1000, 1).shape = {1, 48, 48};
  scene.truth = expected;
  EXPECT_LT(error_of(scene), 0.04);
  mri::Settings one_set;
  one_set.espirit.sets = 1;
  EXPECT_GT(error_of(scene, one_set), 0.1);
}

TEST_P(MriDecisions, ZeroFilledSamplesAreNotMeasurements) {
  Scene filled = scene_of(Subject::organs, 48, mri::golden_radial(60, 96), 3).measure(50, 1);
  const auto is_dropped = [](std::size_t i) { return i / 96 % 3 == 1 || i % 96 < 20; };
  Scene cut{filled.shape, filled.truth, {}, filled.coils};
  for (std::size_t i = 0; i < filled.samples.size(); ++i) {
    if (is_dropped(i)) {
      filled.samples[i] = 0;
      continue;
    }
    cut.samples.push_back(filled.samples[i]);
    if (i < filled.trajectory.size()) cut.trajectory.push_back(filled.trajectory[i]);
  }
  for (const char* const method : {"cg", "gridding"}) {
    const Reconstruction result = solved(filled, by(method));
    EXPECT_THAT(result.notes, HasSubstr("2720 of 5760 samples are 0"));
    EXPECT_LT(distance(result.image, solved(cut, by(method)).image), 1e-3) << method;
  }
}

TEST_P(MriDecisions, ABadFitDrawsAWarningButNoiseDoesNot) {
  Scene scene = scene_of(Subject::organs, 48, mri::golden_radial(75, 96), 4);
  const Reconstruction noisy = solved(scene.measure(1, 1));
  EXPECT_THAT(noisy.notes, testing::ContainsRegex("unexplained: [3-6][0-9]\\.[0-9] % of the data"));
  EXPECT_EQ(noisy.warnings, "");
  scene.measure_delayed(typical_delays, 96, 100);
  mri::Settings settings;
  settings.scan.delays = {"off"};
  EXPECT_THAT(solved(scene, settings).warnings,
              testing::AllOf(HasSubstr("far more than the noise"), HasSubstr("(--delays)"),
                             Not(HasSubstr("lambda")), Not(HasSubstr("basis"))));
}

TEST_P(MriDecisions, AnUndersampledCentreDrawsAWarningAndNoPadding) {
  const Reconstruction result = solved(
      scene_of(Subject::ring, 55, undersampled(Readouts::spiral, 55, 2), 8).measure(1000, 1));
  EXPECT_THAT(result.warnings, HasSubstr("the centre of k-space is undersampled"));
  EXPECT_EQ(result.settings.scan.pad, 1);
}

TEST_P(MriDecisions, AThinRingStaysBrightInNoise) {
  const Scene scene = scene_of(Subject::ring, 64, mri::golden_radial(100, 128), 1).measure(15, 1);
  const Values truth = magnitudes(scene.truth);
  EXPECT_GT(inner(magnitudes(solved(scene).image), truth) / inner(truth, truth), 0.9);
}

TEST_P(MriDecisions, AQuietAcceleratedScanKeepsNoGhosts) {
  EXPECT_LT(
      error_of(
          scene_of(Subject::organs, 64, undersampled(Readouts::lines, 64, 3), 8).measure(3000, 1)),
      0.02);
}

// In a long sweep, 1 % of the scenes may get a needless padding, and 2 % may miss the limit.
TEST_P(MriDecisions, CleanScansGetNoCorrectionAndNearlyTheBestLambda) {
  Texts padded;
  Texts missed;
  for (std::uint64_t seed = 0; seed < scene_count(); ++seed) {
    std::string description;
    const Scene scene = random_scene(seed, description);
    const Reconstruction result = solved(scene);
    EXPECT_EQ(result.settings.scan.delays, Texts{"off"}) << description;
    if (result.settings.scan.pad > 1) padded.push_back(description);
    mri::Settings settings = result.settings;
    double least = INFINITY;
    for (int halves = -8; halves <= 2; ++halves) {
      settings.method.lambda = std::pow(10, halves / 2.0);
      least = std::min(least, error_of(scene, settings));
    }
    if (!(magnitude_error(result.image, scene.truth) < 1.25 * least)) missed.push_back(description);
  }
  EXPECT_THAT(padded, testing::SizeIs(testing::Le(scene_count() / 100)));
  EXPECT_THAT(missed, testing::SizeIs(testing::Le(scene_count() / 50)));
}

}  // namespace
}  // namespace ff::test
