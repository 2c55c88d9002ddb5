// Cones, laminography, jitter and deforming samples from the command line, on scans that the tests
// make.
#include <fmt/format.h>

#include <cmath>

#include "src/io/hdf5/hdf5_file.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class TomoGeometry : public SimulatedScanTest {
 protected:
  /// A ball of value 1 and radius 12 in 32^3 voxels, off the centre.
  void write_ball() const {
    Values ball;
    for (int z = 0; z < 32; ++z) {
      for (int y = 0; y < 32; ++y) {
        for (int x = 0; x < 32; ++x)
          ball.push_back(
              std::clamp(12.5F - std::hypot(static_cast<float>(x - 17), static_cast<float>(y - 14),
                                            static_cast<float>(z) - 15.5F),
                         0.0F, 1.0F));
      }
    }
    write_npy(folder / "ball.npy", {32, 32, 32}, ball);
  }

  /// The mean of a cube's inner quarter along each axis.
  static double inner_mean(const Values& cube, Index side) {
    double sum = 0;
    Index count = 0;
    for (Index i = 0; i < std::ssize(cube); ++i) {
      const auto inner = [&](Index index) {
        return 4 * std::abs(2 * (index % side) + 1 - side) < side;
      };
      if (!inner(i) || !inner(i / side) || !inner(i / side / side)) continue;
      sum += cube[i];
      ++count;
    }
    return sum / static_cast<double>(count);
  }

  Words cone{"--source-distance", "60", "--detector-distance", "30", "--pixel", "0.3"};
};

TEST_P(TomoGeometry, WhatAResultRecordsIsUsedOrWarnedOf) {
  const Values truth = simulate(cone + Words{"--shape", "6,12,12", "--views", "20"});
  const Words output{"-o", "out.h5", "--overwrite"};
  const Words project{"tomo", "project", "scan.h5", "--vectors", "scan.h5"};
  EXPECT_THAT(fourfold(recon + output).errors, HasSubstr("records a cone beam"));
  EXPECT_THAT(fourfold(project + output).errors, HasSubstr("has voxels of 0.2,0.2,0.2, but"));
  const Words sized = project + Words{"--voxel", "0.2"};
  EXPECT_EQ(fourfold(sized + output).errors, "");
  EXPECT_EQ(read_array(folder / "out.h5:/projections"),
            result(sized + Words{"--beam", "cone"}, 0, "/projections"));
}

TEST_P(TomoGeometry, AConeNeedsOnlyItsDistances) {
  const Words shape{"--shape", "24,48,48"};
  const Values truth = simulate(cone + shape + Words{"--views", "120", "--center", "36.3"});
  const Values fdk = result(recon + cone + shape);
  EXPECT_NEAR(read_array(folder / "out.h5:/center")[0], 36.3, 0.1);
  EXPECT_LT(distance(fdk, truth), 0.2);
  write_text(folder / "again.toml",
             io::Hdf5File(folder / "out.h5").attribute("/", "job").value_or(""));
  EXPECT_THAT(read_text(folder / "again.toml"), HasSubstr("method = \"fdk\""));
  EXPECT_LT(distance(result({"run", "again.toml"}, 3), fdk), 1e-5);
  EXPECT_LT(
      distance(result(recon + cone + shape + Words{"--split", "slabs", "--precision", "full"}, 4),
               fdk),
      3e-3);
  EXPECT_LT(
      distance(result(recon + shape +
                      Words{"--beam", "cone", "--vectors", "scan.h5:/vectors", "--voxel", "0.2"}),
               fdk),
      0.02);
}

TEST_P(TomoGeometry, ShortScansAndOffsetScansGiveTheFullScansSlice) {
  const Words fan = cone + Words{"--beam", "fan", "--shape", "1,96,96"};
  for (const Words& beam : {fan, Words{"--pixel", "1", "--shape", "1,96,96"}}) {
    const auto slice = [&](const Words& scan, const std::string& center, const Words& method) {
      std::ignore = simulate(beam + scan + Words{"--no-noise", "--center", center});
      return result(recon + beam + method + Words{"--center", center, "--filter", "hann"}, 2);
    };
    const Values full = slice({"--angle-range", "0,360", "--detector", "1,120"}, "59.3", {});
    const Words narrow{"--angle-range", "0,360", "--detector", "1,70"};
    EXPECT_LT(distance(slice(narrow, "9.3", {"--offset-scan"}), full), 0.01);
    EXPECT_LT(distance(slice(narrow, "59.3", {"--offset-scan"}), full), 0.01);
    EXPECT_LT(distance(slice(narrow, "59.3", {}), full), 0.01);
    EXPECT_GT(distance(slice(narrow, "59.3", {"--no-offset-scan", "--pad", "1"}), full), 0.2);
    for (const char* const range : {"30,240", "100,-190"})
      EXPECT_LT(distance(slice({"--angle-range", range, "--detector", "1,120"}, "59.3", {}), full),
                0.03)
          << range;
  }
}

TEST_P(TomoGeometry, MethodsAgreeOnTheGreyValueOfABall) {
  write_ball();
  const Words far_cone{"--source-distance", "200", "--detector-distance", "100", "--pixel", "1.5"};
  for (const Words& beam : {Words{"--pixel", "1"}, far_cone}) {
    ASSERT_THAT(fourfold(Words{"tomo", "project", "ball.npy", "--views", "48", "--detector",
                               "34,40", "-o", "ball.h5", "--overwrite"} +
                         beam),
                Succeeded());
    const Words job =
        Words{"tomo",     "recon", "ball.h5:/projections", "--angles", "ball.h5:/angles",
              "--center", "19.5"} +
        beam;
    for (const Index side : {16, 40}) {
      const Words grid{"--shape", fmt::format("{0},{0},{0}", side), "--voxel",
                       fmt::format("{}", 32.0 / static_cast<double>(side))};
      EXPECT_NEAR(inner_mean(result(job + grid), side), 1, 0.01) << side;
      EXPECT_NEAR(
          inner_mean(result(job + grid + Words{"--method", "sirt", "--iterations", "60"}), side), 1,
          0.01)
          << side;
    }
  }
}

TEST_P(TomoGeometry, PlainOptionsGiveTheStatedVectors) {
  write_npy(folder / "a.npy", {2, 2, 2}, counting(8));
  const auto vectors = [&](const Words& options) {
    return result(Words{"tomo", "project", "a.npy", "--views", "1", "--detector", "3,5"} + options,
                  0, "/vectors");
  };
  const auto near = [](const Values& values) {
    return testing::Pointwise(testing::FloatNear(1e-5F), values);
  };
  const float root = std::sqrt(0.75F);
  EXPECT_THAT(vectors({"--laminography", "30", "--angle-range", "90,91"}),
              near({root, 0, 0.5, 0, 0, 0, 0, 1, 0, -0.5, 0, root}));
  EXPECT_THAT(vectors(cone + Words{"--center", "1", "--center-row", "3"}),
              near({0, -60, 0, 0.3, 30, -0.6, 0.3, 0, 0, 0, 0, 0.3}));
  EXPECT_THAT(vectors({"--detector-tilt", "30"}),
              near({0, -1, 0, 0, 0, 0, root, 0, 0.5, -0.5, 0, root}));
  EXPECT_THAT(vectors({"--detector-tilt", "0,30,0"}),
              near({0, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0.5, root}));
  EXPECT_THAT(vectors({"--detector-tilt", "0,0,30"}),
              near({0, -1, 0, 0, 0, 0, root, 0.5, 0, 0, 0, 1}));
}

TEST_P(TomoGeometry, LaminographyFindsItsCentre) {
  const Words tilted{"--laminography", "25", "--shape", "8,48,48"};
  const Values truth = simulate(tilted + Words{"--views", "90", "--center", "31.7"});
  const double direct = distance(result(recon + tilted), truth);
  EXPECT_NEAR(read_array(folder / "out.h5:/center")[0], 31.7, 0.1);
  EXPECT_LT(
      distance(
          result(recon + tilted + Words{"--method", "sirt", "--iterations", "60", "--min", "0"}, 2),
          truth),
      0.6 * direct);
}

TEST_P(TomoGeometry, ShiftsMoveEachViewsPicture) {
  write_npy(folder / "a.npy", {3, 4, 4}, noise(48, 1));
  const Words project{"tomo",       "project", "a.npy",       "--views", "2",
                      "--detector", "7,12",    "--precision", "full"};
  const Values still = result(project, 0, "/projections");
  Values moved(still.size());
  std::rotate_copy(still.begin(), still.begin() + 84 - 14, still.begin() + 84, moved.begin());
  std::rotate_copy(still.begin() + 84, still.begin() + 84 + 1, still.end(), moved.begin() + 84);
  for (const char* const text :
       {"1 2\n0 -1\n", "dX (px);dY (px)\r\n2;1\r\n-1;0\r\n", "row_shift,column_shift\n1,2\n0,-1",
        "# shift_x shift_y\n2 1\n-1 0"}) {
    write_text(folder / "shifts.txt", text);
    EXPECT_LT(distance(result(project + Words{"--shifts", "shifts.txt"}, 0, "/projections"), moved),
              1e-6)
        << text;
  }
}

TEST_P(TomoGeometry, ScaledResultsAreAddedToAnArray) {
  const Values object = noise(Index{3} * 4 * 5, 1);
  write_npy(folder / "object.npy", {3, 4, 5}, object);
  const Words geometry = cone + Words{"--angle-range", "0,360", "--matched"};
  const Words project = Words{"tomo", "project", "object.npy", "--views", "6"} + geometry;
  const Values lines = result(project + Words{"--detector", "4,7"}, 0, "/projections");
  write_npy(folder / "lines.npy", {6, 4, 7}, lines);
  EXPECT_THAT(result(project + Words{"--scale", "-1", "--add-to", "lines.npy"}, 2, "/projections"),
              testing::Each(testing::FloatNear(0, 1e-6F)));
  const Words back = Words{"tomo", "backproject", "lines.npy"} + geometry;
  Values expected = result(back + Words{"--shape", "3,4,5"});
  EXPECT_NEAR(inner(expected, object) / inner(lines, lines), 1, 1e-5);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = object[i] + 2.5F * expected[i];
  EXPECT_LT(distance(result(back + Words{"--scale", "2.5", "--add-to", "object.npy"}, 3), expected),
            1e-6);
}

TEST_P(TomoGeometry, ADeformingSampleComesOutThreeTimesBetterWithItsField) {
  const Words scan{"--shape", "6,64,64", "--center", "45"};
  const Values truth = simulate(scan + Words{"--views", "80", "--warp", "3"});
  const Words cgls = recon + scan + Words{"--method", "cgls", "--iterations", "15"};
  const Words field{"--deform", "scan.h5:/deform"};
  EXPECT_LT(3 * distance(result(cgls + field, 2), truth), distance(result(cgls), truth));
  const Words sirt =
      recon + scan + field + Words{"--method", "sirt", "--iterations", "4", "--precision", "full"};
  EXPECT_LT(distance(result(sirt, 3), result(sirt)), 1e-5);
  const Words subsets = sirt + Words{"--subsets", "5", "--momentum"};
  const Values alone = result(subsets);
  EXPECT_LT(distance(result(subsets, 3), alone), 1e-5);
  EXPECT_LT(distance(alone, truth), 1.5 * distance(result(cgls + field), truth));
}

TEST_P(TomoGeometry, TotalVariationSuitsFewNoisyViews) {
  const Words scan{"--shape", "1,128,128", "--center", "63.5"};
  const Values truth = simulate(scan + Words{"--views", "32", "--photons", "3000"});
  const Words tv = recon + scan + Words{"--method", "tv", "--min", "0", "--precision", "full"};
  const Values smooth = result(tv);
  EXPECT_LT(distance(smooth, truth),
            0.7 * distance(result(recon + scan + Words{"--method", "sirt", "--min", "0"}), truth));
  EXPECT_THAT(smooth, testing::Each(testing::Ge(0)));
  EXPECT_LT(distance(result(tv, 3), smooth), 1e-4);
  Values scaled = result(tv + Words{"--pixel", "1e-3"});
  for (float& value : scaled) value *= 1e-3F;
  EXPECT_LT(distance(scaled, smooth), 1e-4);

  Values mask(truth.size(), 1);
  std::fill_n(mask.begin(), 128 * 30, 0);
  write_npy(folder / "mask.npy", {1, 128, 128}, mask);
  const Values masked = result(tv + Words{"--volume-mask", "mask.npy", "--start", "scan.h5:/truth",
                                          "--lambda-relative", "1e-3"});
  for (int i = 0; i < 128 * 30; ++i) ASSERT_NEAR(masked[i], std::max(truth[i], 0.0F), 1e-6);
}

FF_ON_BOTH_DEVICES(TomoGeometry);

}  // namespace
}  // namespace ff::test
