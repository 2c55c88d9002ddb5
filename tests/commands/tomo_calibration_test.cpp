// What `recon` finds out by itself, on scans with known flaws and on scans with none.
#include <fmt/format.h>

#include "src/io/hdf5/hdf5_file.hpp"
#include "tests/support/balls.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using testing::Not;

class Calibration : public DeviceCommandTest {
 protected:
  /// Saves the scan, and returns the command for a user who takes the stage to turn forwards.
  [[nodiscard]] Words saved(const BallScan& scan, const Values& frames = {},
                            const std::string& verb = "recon") const {
    write_npy(folder / "scan.npy", scan.shape(), frames.empty() ? scan.frames() : frames);
    return Words{"tomo", verb, "scan.npy", "--angle-range",
                 fmt::format("0,{}", std::abs(scan.degrees))} +
           scan.beam();
  }

  [[nodiscard]] Outcome written(const Words& command, int ranks = 0) const {
    Outcome outcome =
        fourfold(command + Words{"-o", "out.h5", "--overwrite", "--no-preview"}, ranks);
    EXPECT_THAT(outcome, Succeeded());
    return outcome;
  }

  [[nodiscard]] float stored(const std::string& dataset) const {
    return read_array(folder / ("out.h5:" + dataset)).at(0);
  }
  [[nodiscard]] Values volume() const { return read_array(folder / "out.h5:/volume"); }

  Words one_slice{"--shape", "1,96,96"};
};
FF_ON_BOTH_DEVICES(Calibration);

TEST_P(Calibration, AShortConeThatIsReversedOffCentreRolledAndNoisy) {
  const Words recon = saved(
      {.views = 150, .rows = 48, .degrees = -220, .center = 51.3, .distance = 225, .roll = 1.5});
  const Values right =
      result(recon + Words{"--center", "51.3", "--detector-tilt", "1.5", "--direction", "-1"});
  const Outcome outcome = written(recon, 3);
  EXPECT_EQ(outcome.errors, "");
  EXPECT_THAT(outcome.out, HasSubstr("which are reversed"));
  EXPECT_NEAR(stored("/center"), 51.3, 0.2);
  EXPECT_NEAR(stored("/roll"), 1.5, 0.5);
  EXPECT_EQ(stored("/direction"), -1);
  const Values found = volume();
  EXPECT_LT(distance(found, right), 0.06);

  write_text(folder / "job.toml",
             io::Hdf5File(folder / "out.h5").attribute("/", "job").value_or(""));
  EXPECT_THAT(read_text(folder / "job.toml"), HasSubstr("direction = \"-1\""));
  EXPECT_GT(distance(result(recon + Words{"--no-find-direction", "--detector-tilt", "0"}), right),
            0.3);
  EXPECT_EQ(stored("/direction"), 1);
  EXPECT_EQ(stored("/roll"), 0);
}

TEST_P(Calibration, CleanScansAreLeftAlone) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    BallScan scan{.seed = seed};
    scan.views = std::array{61, 120, 250}.at(seed % 3);
    scan.rows = seed % 4 == 0 ? 1 : 40;
    scan.distance = seed % 2 == 0 ? 0 : 250;
    scan.degrees = std::array{180, 360, 360, 215, 200, 360}.at(seed);
    scan.photons = std::array{1e3, 0.0, 1e5}.at(seed / 2);
    scan.balls = seed == 5 ? 0 : 16;  // a rod on the axis
    scan.center += static_cast<double>(seed) - 2.7;
    const Words recon = saved(scan) + one_slice;
    EXPECT_EQ(written(recon).errors, "") << seed;
    EXPECT_NEAR(stored("/center"), scan.center, 0.2) << seed;
    const Values found = volume();
    const Words as_given{"--center",
                         fmt::format("{:.2f}", stored("/center")),
                         "--detector-tilt",
                         "0",
                         "--no-find-direction",
                         "--no-offset-scan",
                         "--pad",
                         "1"};
    EXPECT_EQ(result(recon + as_given), found) << seed;
  }
}

TEST_P(Calibration, AFixedPatternDoesNotPullTheCentreAndIsNamed) {
  for (const BallScan& scan : {BallScan{.center = 51.3}, BallScan{.center = 51.3, .distance = 225},
                               BallScan{.degrees = 225, .center = 51.3, .distance = 225}}) {
    Values frames = scan.frames();
    const Values stripes = noise(96, 2);
    for (std::size_t i = 0; i < frames.size(); ++i)
      frames[i] += 0.2F * stripes[i % 96] + (i % 96 > 40 && i % 96 < 80 ? 0.3F : 0);
    EXPECT_THAT(written(saved(scan, frames, "center")).errors, HasSubstr("--rings sort"));
    EXPECT_NEAR(stored("/center"), 51.3, 0.1);
  }
}

TEST_P(Calibration, ARampOrSlitsDoNotPullAHalfTurnsCentre) {
  const BallScan scan{.rows = 4, .degrees = 180, .center = 49.3, .radius = 32, .height = 2};
  const Values clean = scan.frames();
  Values ramp = clean;
  Values counts = clean;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    ramp[i] += 0.003F * static_cast<float>(i % 96);
    counts[i] = std::round(std::exp(-clean[i]) * (i % 96 < 6 || i % 96 >= 90 ? 900.0F : 30000.0F));
  }
  const Words center = saved(scan, ramp, "center");
  EXPECT_NEAR(result(center, 0, "/center").at(0), 49.3, 0.15);
  write_npy(folder / "scan.npy", scan.shape(), counts, "<u2");
  EXPECT_THAT(written(center).out, HasSubstr("holding counts"));
  EXPECT_NEAR(stored("/center"), 49.3, 0.15);
}

TEST_P(Calibration, ASampleThatIsWideInOnlyAFewRowsIsPadded) {
  const BallScan scan{.views = 60, .rows = 24, .degrees = 180};
  Values frames = scan.frames();
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i] += i / 96 % 24 < 2 ? 0.8F : 0;
  EXPECT_THAT(written(saved(scan, frames)).errors, HasSubstr("--pad 2 is used"));
}

TEST_P(Calibration, TheCentreIsThatOfTheCentreRowWhicheverRowsAreUsed) {
  const Words recon =
      saved({.rows = 48, .degrees = 180, .center = 44.3, .height = 22, .balls = 30, .roll = 3});
  for (const Words& part :
       {Words{"--rows", "36,44"}, Words{"--volume-center", "16,0,0", "--shape", "2,96,96"}}) {
    (void)written(recon + part + Words{"--detector-tilt", "3"});
    EXPECT_NEAR(stored("/center"), 44.3, 0.1);
  }
  (void)written(recon + one_slice);
  EXPECT_NEAR(stored("/roll"), 3, 0.5);
}

TEST_P(Calibration, AnOffsetScanIsBlendedIntoTheWholeSlice) {
  const Words shape{"--shape", "1,84,84"};
  for (const double source : {0, 250}) {
    const Values whole = result(saved({.views = 240, .distance = source, .photons = 0}) + shape);
    const Words recon =
        saved({.views = 240, .columns = 64, .center = 19.5, .distance = source, .photons = 0}) +
        shape;
    EXPECT_LT(distance(result(recon, 2), whole), 0.06);
    EXPECT_GT(distance(result(recon + Words{"--no-offset-scan", "--pad", "1"}), whole), 0.3);
  }
}

TEST_P(Calibration, AnOffsetScanIsFoundWhereOnlyAFaintPartIsCut) {
  const BallScan scan{.columns = 64, .center = 19.5};
  Values frames = scan.frames();
  const Values core = BallScan{.columns = 64, .center = 19.5, .radius = 10, .photons = 0}.frames();
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i] += 5 * core[i];
  EXPECT_THAT(written(saved(scan, frames)).out, HasSubstr("offset scan: "));
}

TEST_P(Calibration, AWideSampleHasNoBrightRimWithAnyMethod) {
  const Words shape{"--shape", "1,56,56"};
  const Values whole = result(saved({.degrees = 180}) + shape);
  // How much more the rim of the field of view exceeds the right values than its inside does, over
  // the cylinder's density.
  const auto rim_of = [&](const Values& slice) {
    std::array<double, 2> excess{};
    std::array<double, 2> counts{};
    for (Index i = 0; i < std::ssize(slice); ++i) {
      const auto [y, x] = std::div(i, Index{56});
      const double radius =
          std::hypot(static_cast<double>(y) - 27.5, static_cast<double>(x) - 27.5);
      if (radius > 28 || (radius > 20 && radius < 26)) continue;
      excess.at(radius > 20 ? 1 : 0) += slice[i] - whole[i];
      counts.at(radius > 20 ? 1 : 0) += 1;
    }
    return (excess[1] / counts[1] - excess[0] / counts[0]) / (0.5 / 38);
  };
  const Words recon = saved({.columns = 56, .degrees = 180, .center = 27.5}) + shape;
  for (const std::string method : {"fbp", "sirt", "cgls", "tv"}) {
    EXPECT_THAT(written(recon + Words{"--method", method}, 2).errors,
                HasSubstr(method == "fbp" ? "--pad 2 is used" : "--pad 1.5 is used"));
    EXPECT_LT(distance(volume(), whole), 0.35) << method;
    EXPECT_LT(rim_of(volume()), 0.1) << method;
    EXPECT_GT(rim_of(result(recon + Words{"--method", method, "--pad", "1"})), 0.5) << method;
  }
  write_npy(folder / "ones.npy", {1, 56, 56}, Values(3136, 1));
  const Words masked =
      recon + Words{"--method", "sirt", "--iterations", "1", "--volume-mask", "ones.npy"};
  EXPECT_THAT(written(masked).errors, HasSubstr("--volume-mask rules out a wider volume"));
  EXPECT_THAT(fourfold(masked + Words{"--pad", "2", "-o", "other.h5"}), Refused("--pad widens"));
  const Words barely{"--method",     "sirt", "--iterations", "1",
                     "--relaxation", "1e-6", "--start",      "ones.npy"};
  EXPECT_LT(distance(result(recon + barely), Values(3136, 1)), 1e-4);
}

TEST_P(Calibration, IntegersThatAreBrightOnDarkAreEmission) {
  const BallScan scan{.degrees = 180, .photons = 0};
  Values frames = scan.frames();
  const Words recon = saved(scan, frames);
  Values right = result(recon);
  for (float& value : right) value *= 10000;
  for (float& value : frames) value = std::round(10000 * value) - 3000;
  write_npy(folder / "scan.npy", scan.shape(), frames, "<i2");
  EXPECT_THAT(written(recon).errors, HasSubstr("taken for emission"));
  EXPECT_LT(distance(volume(), right), 1e-3);
  EXPECT_THAT(written(recon + Words{"--input", "emission", "--air-level", "-3000"}).errors,
              Not(HasSubstr("emission")));
  EXPECT_LT(distance(volume(), right), 1e-3);
}

TEST_P(Calibration, FloatsThatAreDarkInAnOpenBeamAreTransmissionsOrCounts) {
  const BallScan scan{.degrees = 180, .photons = 0};
  const Values right = result(saved(scan));
  for (const auto& [open, word] : {std::pair(1.0F, "transmission"), {900.0F, "counts"}}) {
    Values frames = scan.frames();
    for (float& value : frames) value = open * std::exp(-value);
    EXPECT_THAT(written(saved(scan, frames)).errors, HasSubstr(std::string("taken for ") + word));
    EXPECT_LT(distance(volume(), right), 1e-3);
  }
}

// Its wall makes the edges the brightest, as an open beam would.
TEST_P(Calibration, ATubeThatIsWiderThanTheDetectorStaysLineIntegrals) {
  const BallScan scan{.degrees = 180, .photons = 0};
  for (const double radius : {50, 70, 100}) {
    Values frames = scan.frames();
    for (Index i = 0; i < std::ssize(frames); ++i) {
      const double across = (static_cast<double>(i % 96) - 47.5) / radius;
      frames[i] = static_cast<float>(0.02 * frames[i] + 0.8 / std::sqrt(1 - across * across));
    }
    const Outcome outcome = written(saved(scan, frames));
    EXPECT_THAT(outcome.out, HasSubstr("holding attenuation")) << radius;
    EXPECT_THAT(outcome.errors, HasSubstr("their edges are bright")) << radius;
  }
}

TEST_P(Calibration, AnglesThatSpanPiAreRadians) {
  const BallScan scan{.degrees = 180, .photons = 0};
  const Values right = result(saved(scan));
  std::string radians;
  for (Index view = 0; view < scan.views; ++view)
    radians += fmt::format(
        "{}\n", 3.14159265 * static_cast<double>(view) / static_cast<double>(scan.views));
  write_text(folder / "angles.txt", radians);
  EXPECT_THAT(written({"tomo", "recon", "scan.npy", "--angles", "angles.txt"}).errors,
              HasSubstr("taken for radians"));
  EXPECT_LT(distance(volume(), right), 1e-3);
  EXPECT_THAT(
      written({"tomo", "recon", "scan.npy", "--angle-range", "0,3.14159", "--center", "47.5"})
          .errors,
      Not(HasSubstr("taken for radians")));
}

TEST_P(Calibration, BeamHardeningIsUndone) {
  const BallScan scan{.degrees = 180, .photons = 0};
  const Words center{"--center", "47.5"};
  Values frames = scan.frames();
  const Values right = result(saved(scan, frames) + center);
  for (float& b : frames) b = (std::sqrt(1 + 4 * 0.3F * b) - 1) / (2 * 0.3F);
  const Words recon = saved(scan, frames) + center;
  EXPECT_GT(distance(result(recon), right), 0.15);
  EXPECT_LT(distance(result(recon + Words{"--beam-hardening", "0.3"}), right), 1e-3);
  for (float& b : frames) b += 0.2F * b * b + 0.1F * b * b * b;
  const Values cubic = result(recon + Words{"--beam-hardening", "0.2,0.1"});
  EXPECT_LT(distance(cubic, result(saved(scan, frames) + center)), 1e-3);
}

TEST_P(Calibration, AHelixIsCalibratedAndItsVolumeHoldsThePath) {
  const BallScan scan{.views = 120,
                      .rows = 12,
                      .columns = 32,
                      .degrees = -1080,
                      .center = 16.7,
                      .radius = 12,
                      .height = 12,
                      .cylinder = false,
                      .balls = 40,
                      .distance = 75,
                      .helix = 8,
                      .photons = 0};
  EXPECT_THAT(written(saved(scan) + Words{"--helix", "-8", "--iterations", "1"}).errors,
              HasSubstr("try --helix 8"));
  const Words recon = saved(scan) + Words{"--helix", "8", "--iterations", "50"};
  EXPECT_EQ(written(recon, 2).errors, "");
  EXPECT_NEAR(stored("/center"), 16.7, 0.2);
  EXPECT_EQ(stored("/direction"), -1);
  const Values helical = volume();
  EXPECT_EQ(helical.size(), 36U * 32 * 32);
  const Values residuals = read_array(folder / "out.h5:/history/residual");
  EXPECT_LT(residuals.back(), 0.2 * residuals.front());

  copy_file(Path(folder / "out.h5"), Path(folder / "helix.h5"));
  const Words listed{"tomo", "recon", "scan.npy", "--vectors", "helix.h5", "--iterations", "50"};
  EXPECT_LT(distance(result(listed), helical), 5e-3);
  // Many rays only graze a volume that is too short.
  EXPECT_EQ(written(listed + Words{"--shape", "12,32,32"}).errors, "");
  EXPECT_LT(std::ranges::max(volume()), 3 * std::ranges::max(helical));
}

// In a parallel beam the centre row only names the height of z = 0.
TEST_P(Calibration, ACentreRowOffTheMiddleLosesNoRows) {
  const Words recon = saved({.rows = 12, .degrees = 180, .height = 6}) + Words{"--center", "47.5"};
  const Values all = result(recon);
  EXPECT_LT(distance(result(recon + Words{"--center-row", "1"}), all), 1e-3);
  EXPECT_GT(distance(result(recon + Words{"--center-row", "1", "--volume-center", "0,0,0"}), all),
            0.3);
}

TEST_P(Calibration, AResidualThatEndsAboveItsFirstIsNamed) {
  const Words recon = saved({.degrees = 180}) + Words{"--method", "sirt", "--iterations", "3"};
  EXPECT_THAT(written(recon + Words{"--min", "1"}).errors, HasSubstr("the residual rose"));
}

/// Files that another program simulated, and real scans.
class CalibrationReferences : public Calibration {
 protected:
  static Words fault(const std::string& name, const std::string& degrees) {
    return {"tomo", "recon", data_file("../faults/tomo/" + name), "--angle-range", degrees};
  }
};
FF_ON_BOTH_DEVICES(CalibrationReferences);

TEST_P(CalibrationReferences, FlawedCones) {
  FF_NEEDS_DATA(data_file("../faults/tomo/stripes.npy"));
  const Words cone{"--source-distance", "200", "--detector-distance", "200", "--pixel", "2"};
  for (const auto& [name, degrees] :
       {std::pair{"stripes.npy", "0,360"}, {"short.npy", "0,225"}, {"reversed.npy", "0,360"}}) {
    (void)written(fault(name, degrees) + cone);
    EXPECT_NEAR(stored("/center"), 51.3, 0.05) << name;
  }
  const Values found = volume();
  EXPECT_EQ(result(fault("reversed.npy", "0,-360") + cone), found);
}

TEST_P(CalibrationReferences, TheNeutronScanNeedsNotAllItsColumns) {
  const Path file = data_file("tomo/sinogram_360_neutron_image.tif");
  FF_NEEDS_DATA(file);
  Values whole = read_array(file);
  for (float& value : whole) value = -std::log(std::max(value / 46904.149F, 1e-3F));
  const auto slice_without = [&](Index lost) {
    Values frames;
    for (Index i = 0; i < Index{458} * 503; ++i) {
      if (i % 503 >= lost)
        frames.push_back(i % 503 == 314 || i % 503 == 346 ? (whole[i - 1] + whole[i + 1]) / 2
                                                          : whole[i]);
    }
    return result(saved({.views = 458, .columns = 503 - lost}, frames) +
                  Words{"--filter", "hann", "--shape", "1,300,300"});
  };
  const Values right = slice_without(0);
  for (const Index lost : {130, 200}) EXPECT_LT(distance(slice_without(lost), right), 0.06) << lost;
}

}  // namespace
}  // namespace ff::test
