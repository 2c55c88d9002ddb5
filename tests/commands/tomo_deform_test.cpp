// Estimating a sample's deformation.
#include "src/tomo/align/flow_field.hpp"
#include "tests/support/files.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

class Deforming : public SimulatedScanTest {
 protected:
  /// Overlapping balls, within the circle that all views cover.
  static Values foam() {
    const Values places = noise(Index{3} * 90, 1);
    Values volume(Index{12} * 40 * 40);
    for (Index i = 0; i < std::ssize(volume); ++i) {
      const std::array<Index, 3> at{i / 1600, i / 40 % 40, i % 40};
      for (std::size_t ball = 0; ball < places.size(); ball += 3) {
        const float distance =
            std::hypot(static_cast<float>(at[0]) - 5.5F - 6 * places[ball],
                       static_cast<float>(at[1]) - 19.5F - 22 * places[ball + 1],
                       static_cast<float>(at[2]) - 19.5F - 22 * places[ball + 2]);
        volume[i] = std::max(volume[i], std::clamp(1.2F - distance / 2, 0.0F, 0.5F));
      }
    }
    return volume;
  }

  /// Projects the foam over three half turns, in which it shears and swells unevenly in time.
  /// Returns the job that reconstructs it.
  [[nodiscard]] Words scan_foam(const Words& beam) const {
    write_npy(folder / "foam.npy", {12, 40, 40}, foam());
    Values field;
    for (const float size : {0.0F, 0.6F, 2.0F, 2.4F}) {
      for (const float node :
           {-1.0F, -0.6F, 0.8F, 1.0F, 0.2F, -1.0F, 1.0F, 0.0F, 0.1F, 0.0F, 0.0F, -0.1F})
        field.push_back(size * node);
    }
    write_npy(folder / "field.npy", {4, 3, 1, 2, 2}, field);
    const Words geometry = beam + Words{"--angle-range", "0,540", "--center", "19.5"};
    EXPECT_THAT(fourfold(Words{"tomo", "project", "foam.npy", "--views", "120", "--detector",
                               "12,40", "--deform", "field.npy", "-o", "views.h5", "--overwrite"} +
                         geometry),
                Succeeded());
    return Words{"tomo",    "recon",   "views.h5:/projections", "--input", "attenuation",
                 "--shape", "12,40,40"} +
           geometry;
  }

  Words estimate{"--estimate-deform", "3"};
};
FF_ON_BOTH_DEVICES(Deforming);

TEST_P(Deforming, TheEstimateGainsThreeQuartersOfWhatTheTrueFieldDoes) {
  for (const Words& beam :
       {Words{}, {"--source-distance", "120", "--detector-distance", "0", "--pixel", "1"}}) {
    const Words job = scan_foam(beam);
    const double rigid = distance(result(job), foam());
    const double best = distance(result(job + Words{"--deform", "field.npy"}), foam());
    const Values estimated = result(job + estimate);
    EXPECT_LT(best, 0.8 * rigid);
    EXPECT_LT(distance(estimated, foam()), best + 0.25 * (rigid - best));
    rename(Path(folder / "out.h5"), Path(folder / "found.h5"));
    EXPECT_LT(distance(result(job + Words{"--deform", "found.h5"}), estimated), 1e-6);
  }
}

TEST_P(Deforming, TheFieldIsTheSameOnAnyRanksAndIsKeptByACheckpoint) {
  const Words job = scan_foam({}) + estimate +
                    Words{"--precision", "full", "--method", "sirt", "--iterations", "3"};
  const Values alone = result(job);
  const Values field = read_array(folder / "out.h5:/deform");
  const Words resumed = job + Words{"-o", "resumed.h5", "--resume"};
  ASSERT_THAT(run_on(device(), resumed, 4, told_to_stop()), Stopped());
  const Outcome last = fourfold(resumed, 2);
  ASSERT_THAT(last, Succeeded());
  EXPECT_THAT(last.out, testing::Not(HasSubstr("the residual falls")));
  EXPECT_LT(distance(read_array(folder / "resumed.h5:/deform"), field), 1e-3);
  EXPECT_LT(distance(read_array(folder / "resumed.h5:/volume"), alone), 1e-4);
}

TEST_P(Deforming, ARigidSampleIsLeftAlone) {
  std::ignore = simulate(
      {"--shape", "10,32,32", "--views", "90", "--angle-range", "0,540", "--photons", "3000"});
  const Values plain = result(recon);
  EXPECT_EQ(result(recon + estimate), plain);
  EXPECT_EQ(read_array(folder / "out.h5:/deform"), Values(12));
}

TEST_P(Deforming, ARigidSampleThatIsWiderThanTheDetectorIsStillPadded) {
  std::ignore = simulate(
      {"--shape", "8,32,32", "--detector", "8,22", "--views", "48", "--angle-range", "0,360"});
  const Words job = recon + Words{"--method", "cgls", "--iterations", "3", "--center", "10.5"};
  EXPECT_EQ(result(job + Words{"--estimate-deform", "2"}), result(job));
}

TEST_P(Deforming, TheSearchKeepsToItsPlanAndItsResultKeepsTheAxis) {
  std::ignore = simulate({"--shape", "12,32,32", "--views", "72", "--angle-range", "0,540",
                          "--warp", "3", "--center", "19"});
  const Words job = recon + estimate + Words{"-o", "found.h5"};
  const double planned =
      bytes_after(fourfold(job + Words{"--dry-run"}, 3).out, "rank 0: the deformation [^;]*; ");
  const Outcome outcome = fourfold(job, 3);
  EXPECT_THAT(outcome.out, HasSubstr("the residual falls"));
  EXPECT_LE(bytes_after(outcome.out, "peak memory "), planned);
  EXPECT_LT(distance(result(recon + Words{"--deform", "found.h5"}),
                     read_array(folder / "found.h5:/volume")),
            1e-3);
}

TEST_P(Deforming, BlocksUnderHalfATurnAreRefused) {
  std::ignore = simulate({"--shape", "4,16,16", "--views", "60", "--angle-range", "0,360"});
  EXPECT_THAT(fourfold(recon + estimate + Words{"-o", "out.h5"}, 2),
              Refused("block 0 of 3 in scan.h5 has 20 views, which span 114 degrees"));
  EXPECT_THAT(fourfold(recon + Words{"--deform-smoothing", "3", "-o", "out.h5"}),
              Refused("add --estimate-deform"));
}

TEST(FlowFields, NeverFoldWhateverTheFlow) {
  const Shape volume{9, 30, 41};
  tomo::FlowField field(2, volume);
  const Index values = element_count(field.shape());
  for (int round = 0; round < 30; ++round) {
    Values squares = noise(values, 1);
    for (float& square : squares) square = std::pow(2 * square, 16.0F);
    Values flow(values);
    for (Index i = 0; i < values; ++i) flow[i] = i % field.shape()[3] < 5 ? -100 : 100;
    std::ignore = field.step(squares, {Values(values), flow}, 1);
  }
  EXPECT_GT(field.keys().largest[0], 2);
  EXPECT_EQ(refusal([&] {
              check_unfolded(field.keys(), volume, "the field");
              std::ignore = inverse_of(field.keys(), volume, Device::cpu, "the field");
            }),
            "no error");
}

}  // namespace
}  // namespace ff::test
