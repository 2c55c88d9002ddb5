// A beamline's corrections and files from the command line, on scans that the tests make.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "tests/support/program.hpp"

namespace ff::test {
namespace {

constexpr Index scan_views = 90;
constexpr Index scan_rows = 9;
constexpr Index scan_columns = 72;
constexpr Index frame_pixels = scan_rows * scan_columns;

Values part_of(const Values& values, Index first, Index count) {
  return {values.begin() + first, values.begin() + first + count};
}

class Beamline : public SimulatedScanTest {
 protected:
  /// A scan with air on both sides, whose counts the tests may damage.
  void SetUp() override {
    SimulatedScanTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    std::ignore = simulate(
        {"--shape", "9,56,56", "--detector", "9,72", "--views", "90", "--photons", "20000"});
    counts = read_array(folder / "scan.h5:/exchange/data");
  }

  [[nodiscard]] Words job() const {
    write_npy(folder / "counts.npy", {scan_views, scan_rows, scan_columns}, counts);
    return {"tomo",
            "recon",
            "counts.npy",
            "--flats",
            "scan.h5:/exchange/data_white",
            "--darks",
            "scan.h5:/exchange/data_dark",
            "--angle-range",
            "0,180",
            "--center",
            "35.5",
            "--precision",
            "full"};
  }

  /// The damage is plain without the correction, which leaves under a fifth of it.
  void expect_repaired(const Words& correction, const std::function<float(Index, float)>& damage) {
    const Values clean = result(job());
    const Values corrected = result(job() + correction);
    for (Index i = 0; i < std::ssize(counts); ++i) counts[i] = damage(i, counts[i]);
    const double harm = distance(result(job()), clean);
    EXPECT_GT(harm, 0.05);
    EXPECT_LT(distance(result(job() + correction), corrected), harm / 5);
    EXPECT_LT(distance(corrected, clean), harm / 2);
  }

  Values counts;
  Words paganin{"--paganin",          "100", "--paganin-energy", "20",
                "--paganin-distance", "5mm", "--paganin-pixel",  "1um"};
};

TEST_P(Beamline, ZingersAreRemoved) {
  expect_repaired({"--zingers", "8000"},
                  [](Index i, float value) { return i % 211 == 0 ? 65535 : value; });
}

TEST_P(Beamline, DriftIsRemoved) {
  expect_repaired({"--drift", "5,6"}, [](Index i, float value) {
    const Index view = i / frame_pixels;
    return 100 + (value - 100) * (1 - 0.005F * static_cast<float>(view));
  });
}

TEST_P(Beamline, RingsAreRemoved) {
  expect_repaired({"--rings", "sort", "--ring-window", "5"}, [](Index i, float value) {
    if (i % scan_columns == 30) return 3000.0F;
    return i % scan_columns == 41 ? 1.5F * value : value;
  });
}

TEST_P(Beamline, PaganinsStrengthFollowsThePhysics) {
  // A ripple of 8 pixels a period, in rows that are all alike.
  constexpr double strength = std::numbers::pi * 1.23984e-9 / 20 * 5e-3 * 100 / 1e-12;
  const Words back{"tomo",         "backproject",   "ripple.npy", "--input",
                   "transmission", "--angle-range", "0,1",        "--shape",
                   "1,1,8",        "--precision",   "full"};
  Values ripple(std::size_t{3} * 200);
  for (std::size_t i = 0; i < ripple.size(); ++i)
    ripple[i] =
        static_cast<float>(1 + 0.01 * std::cos(std::numbers::pi / 4 * static_cast<double>(i)));
  write_npy(folder / "ripple.npy", {1, 3, 200}, ripple);
  const auto damping = [&](const Words& beam) {
    const Values filtered = result(back + beam + paganin);
    const Values plain = result(back + beam);
    return inner(plain, plain) / inner(plain, filtered);
  };
  EXPECT_NEAR(damping({}), 1 + strength / 64, 0.01);
  EXPECT_NEAR(damping({"--source-distance", "900", "--detector-distance", "1800"}),
              1 + 3 * strength / 64, 0.02);
}

TEST_P(Beamline, CorrectionsDoNotDependOnTheRanksOrTheRows) {
  counts[5 * frame_pixels + 4 * scan_columns + 9] = NAN;
  for (std::size_t i = 0; i < counts.size(); i += 211) counts[i] = 65535;
  const Words local{"--zingers",       "8000",  "--drift", "5", "--bin", "1,2",
                    "--circular-mask", "--pad", "2"};
  const Words rings{"--rings", "sort"};
  for (const Words& options : {local, local + rings, local + paganin, local + paganin + rings}) {
    const Words all = job() + options + Words{"--shape", "8,36,36"};  // slabs share rows
    const Outcome alone = fourfold(all + Words{"-o", "alone.h5", "--overwrite"});
    const Values expected = read_array(folder / "alone.h5:/volume");
    const Outcome slabs =
        fourfold(all + Words{"--split", "slabs", "-o", "slabs.h5", "--overwrite"}, 4);
    EXPECT_LT(distance(read_array(folder / "slabs.h5:/volume"), expected), 1e-5);
    EXPECT_EQ(occurrences(slabs.errors, " 1 non-finite pixel(s)"), 1);
    EXPECT_THAT(slabs.out, HasSubstr(alone.out.substr(alone.out.find("zingers:"), 20)));
    EXPECT_LT(distance(result(all, 3), expected), 1e-5);
    constexpr Index slice = Index{36} * 36;
    EXPECT_LT(distance(result(job() + options + Words{"--rows", "2,5", "--shape", "2,36,36"}, 2),
                       part_of(expected, 2 * slice, 2 * slice)),
              1e-5);
  }
}

TEST_P(Beamline, BinsKeepTheGreyValuesAndThePlace) {
  const Values coarse = result(job() + Words{"--bin", "3"});
  ASSERT_EQ(coarse.size(), 3U * 24 * 24);
  const Values fine = result(job());
  Values averaged(coarse.size());
  for (Index i = 0; i < std::ssize(fine); ++i)
    averaged[(i / 72 / 72 / 3 * 24 + i / 72 % 72 / 3) * 24 + i % 72 / 3] += fine[i] / 27;
  EXPECT_LT(distance(coarse, averaged), 0.2);
  EXPECT_NEAR(std::accumulate(coarse.begin(), coarse.end(), 0.0) /
                  std::accumulate(averaged.begin(), averaged.end(), 0.0),
              1, 0.05);
  EXPECT_EQ(read_array(folder / "out.h5:/center")[0], 35.5);
}

TEST_P(Beamline, PaddingRepeatsTheEndsOfEachRow) {
  const Values narrow = noise(Index{12} * 30, 1);
  Values wide(Index{12} * 60);
  for (Index i = 0; i < std::ssize(wide); ++i)
    wide[i] = narrow[i / 60 * 30 + std::clamp<Index>(i % 60 - 15, 0, 29)];
  write_npy(folder / "narrow.npy", {12, 30}, narrow);
  write_npy(folder / "wide.npy", {12, 60}, wide);
  const Words job{"tomo", "recon", "--angle-range", "0,180", "--shape", "1,20,20"};
  const Values expected = result(job + Words{"wide.npy", "--center", "29.5", "--pad", "1"});
  EXPECT_LT(distance(result(job + Words{"narrow.npy", "--center", "14.5", "--pad", "2"}), expected),
            1e-5);
  EXPECT_GT(distance(result(job + Words{"narrow.npy", "--center", "14.5"}), expected), 0.01);
}

TEST_P(Beamline, TheCircularMaskKeepsWhatEveryViewCovers) {
  const Words job = recon + Words{"--center", "30.5", "--shape", "1,72,72"};
  Values expected = result(job);
  for (Index i = 0; i < std::ssize(expected); ++i) {
    const Index y = i / 72;
    if (std::hypot(static_cast<double>(i % 72) - 35.5, static_cast<double>(y) - 35.5) > 31)
      expected[i] = 0;
  }
  EXPECT_EQ(result(job + Words{"--circular-mask"}), expected);
}

TEST_P(Beamline, TrialCentresGiveTheMiddleSliceForEach) {
  const Values trials = result(recon + Words{"--trial-centers", "35,36.2,0.5"}, 2, "/trials");
  EXPECT_THAT(read_array(folder / "out.h5:/centers"), testing::ElementsAre(35, 35.5, 36));
  constexpr Index slice = scan_columns * scan_columns;
  EXPECT_LT(distance(part_of(trials, 2 * slice, slice),
                     result(recon + Words{"--center", "36", "--rows", "4,5"})),
            1e-5);
}

TEST_P(Beamline, FoldersOfTiffsGiveTheSameVolume) {
  const auto save = [&](const std::string& name, const Values& frames, Index first, Index count) {
    create_directories(Path(folder / name).parent_path());
    write_tiff(folder / name, {count, scan_rows, scan_columns},
               part_of(frames, first * frame_pixels, count * frame_pixels), {"wb", true});
  };
  const Values flats = read_array(folder / "scan.h5:/exchange/data_white");
  const Values darks = read_array(folder / "scan.h5:/exchange/data_dark");
  for (Index view = 0; view < scan_views; ++view)
    save(fmt::format("raw data/Dark Matter_{}.TIF", view + 1), counts, view, 1);
  for (Index flat = 0; flat < 20; ++flat)
    save(fmt::format("raw data/flat_{}_{:03}.tif", flat < 10 ? "before" : "after", flat), flats,
         flat, 1);
  save("raw data/di000000.tiff", darks, 0, 1);
  write_text(folder / "raw data/._Dark Matter_1.TIF", "a resource fork");
  save("stacks/part1.tif", counts, 0, 50);
  save("stacks/part2.tif", counts, 50, 40);
  const Values expected = result(recon);
  const Words half_turn{"tomo", "recon", "--angle-range", "0,180"};
  EXPECT_LT(distance(result(half_turn + Words{"raw data"}, 2), expected), 1e-6);
  EXPECT_LT(distance(result(half_turn + Words{"stacks/", "--flats", "raw data/flat*", "--darks",
                                              "raw data/di000000.tiff"}),
                     expected),
            1e-6);
  EXPECT_THAT(fourfold({"info", "raw data"}).out, HasSubstr("1 darks, 20 flats and 90 views"));

  remove(Path(folder / "raw data/Dark Matter_17.TIF"));
  const Words again = half_turn + Words{"raw data", "-o", "out.h5", "--overwrite"};
  EXPECT_THAT(fourfold(again).errors, HasSubstr("1 gap(s), the first before Dark Matter_18.TIF"));
  write_tiff(folder / "raw data/Dark Matter_17.TIF", {1, 2, 3}, counting(6), {"wb", true});
  EXPECT_THAT(fourfold(again, 2), Refused("Dark Matter_17.TIF is 1 x 2 x 3"));
  save("stacks/other1.tif", counts, 0, 1);
  EXPECT_THAT(fourfold(half_turn + Words{"stacks", "-o", "new.h5"}),
              Refused("'stacks/part[0-9]*'"));
}

TEST_P(Beamline, TiffExportsHaveOneRangeForAllSlices) {
  const Values volume = result(recon + Words{"--export", "floats.tif"}, 2);
  EXPECT_EQ(read_array(folder / "floats.tif"), volume);
  const auto expect_levels = [&](const Words& options, float low, float high, float white) {
    ASSERT_EQ(result(recon + options + Words{"--export", "levels.TIFF"}, 2), volume);
    Values levels = volume;
    for (float& value : levels)
      value = white * std::clamp((value - low) / (high - low), 0.0F, 1.0F);
    EXPECT_THAT(read_array(folder / "levels.TIFF"),
                testing::Pointwise(testing::FloatNear(0.52F), levels));
  };
  expect_levels({"--export-bits", "16"}, std::ranges::min(volume), std::ranges::max(volume), 65535);
  expect_levels({"--export-bits", "8", "--export-range", "0,0.05"}, 0, 0.05F, 255);
}

FF_ON_BOTH_DEVICES(Beamline);

}  // namespace
}  // namespace ff::test
