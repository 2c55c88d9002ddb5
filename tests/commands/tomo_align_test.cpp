// Alignment by projection matching.
#include <fmt/format.h>

#include "src/tomo/align/view_shifts.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "tests/support/balls.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using tomo::ViewShifts;

class Aligning : public DeviceCommandTest {
 protected:
  /// Gives the scan jitter and a drift, and saves it. Returns its file and options.
  [[nodiscard]] Words shaken(BallScan& scan) const {
    const Values jumps = noise(2 * scan.views, scan.seed + 5);
    for (Index i = 0; i < 2 * scan.views; ++i) {
      const double time = static_cast<double>(i) / static_cast<double>(scan.views) - 1;
      scan.shifts.push_back((i % 2 == 0 ? 1 : 1.5) * (4 * jumps[i] + 2 * time * time * time));
    }
    write_npy(folder / "scan.npy", scan.shape(), scan.frames());
    return Words{"scan.npy", "--angle-range", fmt::format("0,{}", std::abs(scan.degrees))} +
           scan.beam();
  }

  /// The rms by which shifts miss the right ones, in rows and in columns, but for the sample's
  /// place.
  static std::array<double, 2> misses(const Values& found, ViewShifts right,
                                      const std::vector<double>& degrees, double elevation = 0) {
    ensure(found.size() == right.size(), "there is a shift for each view");
    std::ranges::transform(found, right, right.begin(), std::minus());
    tomo::remove_translation(
        {.volume = {}, .views = tomo::circular_views(degrees, {}, 0, {.elevation = elevation})},
        true, right);
    std::array<double, 2> squares{};
    for (std::size_t i = 0; i < right.size(); ++i)
      squares.at(i % 2) += right[i] * right[i] / static_cast<double>(degrees.size());
    return {std::sqrt(squares[0]), std::sqrt(squares[1])};
  }

  void expect_aligned(BallScan scan, int ranks = 0) const {
    const Values found = result(Words{"tomo", "align"} + shaken(scan), ranks, "/shifts");
    for (Index view = 0; view < scan.views; ++view)
      scan.shifts[2 * view + 1] += scan.center - tomo::middle_of(scan.columns);
    EXPECT_THAT(misses(found, scan.shifts, tomo::even_angles(scan.views, 0, scan.degrees, false),
                       scan.elevation),
                testing::Each(testing::Lt(0.1)));
  }

  BallScan small{.views = 90, .rows = 40, .columns = 64, .center = 33, .radius = 23, .height = 10};
};
FF_ON_BOTH_DEVICES(Aligning);

TEST_P(Aligning, ASampleTallerThanTheDetectorOnThreeRanks) {
  small.degrees = 180;
  expect_aligned(small, 3);
}

TEST_P(Aligning, ATiltSeriesWithAMissingWedge) {
  small.degrees = 140;
  small.cylinder = false;
  expect_aligned(small);
}

TEST_P(Aligning, Laminography) {
  small.elevation = 30;
  small.cylinder = false;
  small.height = 3;
  expect_aligned(small, 2);
}

TEST_P(Aligning, AConeWhoseJitterHidesThatItIsReversed) {
  small.distance = 150;
  small.degrees = -360;
  expect_aligned(small);
  EXPECT_EQ(read_array(folder / "out.h5:/direction"), Values{-1});
}

TEST_P(Aligning, ReconNamesJitterAndAlignsAsTheTwoCommandsDo) {
  small.degrees = 180;
  const Words scan = shaken(small);
  const Words recon = Words{"tomo", "recon"} + scan;
  EXPECT_THAT(fourfold(recon + Words{"-o", "blurred.h5"}).errors, HasSubstr("--align corrects"));
  ASSERT_THAT(fourfold(Words{"tomo", "align", "-o", "shifts.h5"} + scan), Succeeded());
  const Outcome given = fourfold(recon + Words{"--shifts", "shifts.h5", "-o", "sharp.h5"});
  EXPECT_EQ(given.errors, "");
  EXPECT_LT(distance(result(recon + Words{"--align"}, 2), read_array(folder / "sharp.h5:/volume")),
            5e-3);
  EXPECT_LT(
      distance(read_array(folder / "out.h5:/shifts"), read_array(folder / "shifts.h5:/shifts")),
      2e-3);
  EXPECT_THAT(fourfold(recon + Words{"--no-positive", "-o", "a.h5"}), Refused("add --align"));
  EXPECT_THAT(fourfold(recon + Words{"--align", "--helix", "9", "-o", "a.h5"}),
              Refused("only circular scans"));
}

TEST_P(Aligning, ShiftsCountTheFilesPixelsWhenViewsAreBinned) {
  BallScan scan{.rows = 40, .degrees = 180, .height = 10};
  const Words align = Words{"tomo", "align"} + shaken(scan);
  for (const Words& coarse :
       {Words{"--bin", "2"}, Words{"--align-bin", "2"}, Words{"--memory-limit", "8MB"}}) {
    EXPECT_THAT(misses(result(align + coarse, 0, "/shifts"), scan.shifts,
                       tomo::even_angles(120, 0, 180, false)),
                testing::Each(testing::Lt(0.1)))
        << coarse[0];
  }
}

TEST_P(Aligning, ARodsRowsStayWhereTheyAre) {
  small.degrees = 180;
  small.balls = 0;
  small.photons = 1000;
  const Values found = result(Words{"tomo", "align"} + shaken(small), 0, "/shifts");
  for (Index view = 0; view < small.views; ++view) {
    small.shifts[2 * view] = 0;
    small.shifts[2 * view + 1] += 1.5;
  }
  EXPECT_THAT(misses(found, small.shifts, tomo::even_angles(90, 0, 180, false)),
              testing::Each(testing::Lt(0.1)));
}

TEST_P(Aligning, ABlankViewAndADeadColumnDoNotSpoilTheOthers) {
  small.degrees = 180;
  const Words align = Words{"tomo", "align", "-o", "out.h5"} + shaken(small);
  Values frames = small.frames();
  for (std::size_t i = 20; i < frames.size(); i += 64) frames[i] = 6;
  std::fill_n(frames.begin() + Index{30} * 40 * 64, 40 * 64, 0);
  write_npy(folder / "scan.npy", small.shape(), frames);
  EXPECT_THAT(fourfold(align, 2).errors, HasSubstr("such as number 30, are blank"));
  Values found = read_array(folder / "out.h5:/shifts");
  for (Index view = 0; view < small.views; ++view) small.shifts[2 * view + 1] += 1.5;
  std::vector<double> degrees = tomo::even_angles(90, 0, 180, false);
  degrees.erase(degrees.begin() + 30);
  found.erase(found.begin() + 60, found.begin() + 62);
  small.shifts.erase(small.shifts.begin() + 60, small.shifts.begin() + 62);
  EXPECT_THAT(misses(found, small.shifts, degrees), testing::Each(testing::Lt(0.2)));
}

TEST_P(Aligning, TheNeedle) {
  const Path needle = data_file("tomo/needle.mrc");
  FF_NEEDS_DATA(needle);
  (void)result(
      {"tomo", "recon", needle, "--align", "--method", "sirt", "--iterations", "30", "--min", "0"});
  const Values residuals = read_array(folder / "out.h5:/history/residual");
  EXPECT_LT(residuals.back() / residuals.front(), 0.07);
  const Values right = read_array(data_file("tomo/needle_shifts.txt"));
  const Values degrees = read_array(folder / "out.h5:/angles");
  const auto [rows, columns] =
      misses(read_array(folder / "out.h5:/shifts"), {right.begin(), right.end()},
             {degrees.begin(), degrees.end()});
  EXPECT_LT(rows, 0.25);
  EXPECT_LT(columns, 0.3);
}

}  // namespace
}  // namespace ff::test
