// From raw frames to photons and a detector.
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using EmcConversion = CommandTest;

TEST_F(EmcConversion, FollowsMaskBitsGeometryAndUnits) {
  {
    const Hdf5Writer file(folder / "a.cxi");
    const std::string group = "/entry_1/instrument_1/detector_1/";
    file.numbers(group + "data", {2, 2, 3}, {26, -9, 10, 14, 4, 50, 0, 0, 0, 0, 0, 50});
    file.numbers(group + "mask", {2, 2, 3}, {0x1000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x1004},
                 H5T_STD_U32BE);
    file.numbers(group + "x_pixel_size", {}, {1e-4});
    file.numbers(group + "y_pixel_size", {}, {2e-4});
    file.numbers(group + "corner_position", {3}, {1.5e-4, 1e-4, 0.1});
  }
  const Outcome outcome = fourfold({"emc", "convert", "a.cxi", "--units-per-photon", "10",
                                    "--wavelength", "0.5 NM", "-o", "out.h5"});
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.errors, HasSubstr("1 frame(s) are empty"));
  EXPECT_EQ(read_array(folder / "out.h5:/powder"), (Values{3, 0, 1, 1, 0, 0}));
  EXPECT_EQ(read_array(folder / "out.h5:/mask")[5], 2);
  EXPECT_LT(distance(read_array(folder / "out.h5:/qx"), {-1, 0, 1, -1, 0, 1}), 1e-4);
  EXPECT_LT(distance(read_array(folder / "out.h5:/qy"), {0, 0, 0, 2, 2, 2}), 1e-4);
  EXPECT_EQ(read_array(folder / "out.h5:/wavelength"), Values{5});
  EXPECT_THAT(fourfold({"info", "out.h5"}).out,
              HasSubstr("2 frames of 6 pixels, with 2.5 photons"));
}

TEST_F(EmcConversion, TakesTurnedPanelsAndValuesForEachShot) {
  const auto convert = [&](float corner_unit) {
    {
      const Hdf5Writer file(folder / "a.cxi");
      const std::string group = "/entry_1/instrument_1/detector_1/";
      file.numbers(group + "data", {3, 2, 3}, Values(18, 1));
      file.numbers(group + "mask", {2, 3}, {0, 0, 0x20, 0, 0, 0});
      file.numbers(group + "basis_vectors", {2, 3}, {2e-4, 0, 0, 0, 1e-4, 0});
      file.numbers(group + "corner_position", {3},
                   {-1e-4F * corner_unit, -1.5e-4F * corner_unit, 0.1});
      file.numbers(group + "distance", {3}, {0.1, 0.1, 0.2});
      file.numbers("/entry_1/instrument_1/source_1/energy", {3}, {0, 1.98644586e-16, 0});
    }
    return fourfold({"emc", "convert", "a.cxi", "-o", "out.h5", "--overwrite"});
  };
  const Outcome outcome = convert(1);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.errors, HasSubstr("distance runs from 0.1 to 0.2"));
  EXPECT_THAT(outcome.errors, HasSubstr("1 mark(s) that are no CXI defect"));
  EXPECT_LT(distance(read_array(folder / "out.h5:/qx"), {0, 0, 0, 2, 2, 2}), 1e-4);
  EXPECT_LT(distance(read_array(folder / "out.h5:/qy"), {-1, 0, 1, -1, 0, 1}), 1e-4);
  EXPECT_NEAR(read_array(folder / "out.h5:/wavelength")[0], 10, 1e-4);
  EXPECT_THAT(convert(1000), Refused("not in metres"));
}

TEST_F(EmcConversion, ReadsCondorsGeometry) {
  {
    const Hdf5Writer file(folder / "a.cxi");
    file.numbers("/entry_1/data_1/data", {2, 2, 3}, Values(12, 1));
    file.numbers("/detector/cx", {2}, {2, 2});
    file.numbers("/detector/cy", {2}, {0, 0});
    file.numbers("/detector/distance", {2}, {0.3, 0.3});
    file.numbers("/detector/pixel_size", {2}, {8e-4, 8e-4});
    file.numbers("/source/wavelength", {2}, {1e-9, 1e-9});
  }
  const Outcome outcome = fourfold({"emc", "convert", "a.cxi", "-o", "out.h5"});
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.out, HasSubstr("row 0.00, column 2.00"));
  EXPECT_NEAR(read_array(folder / "out.h5:/detd")[0], 375, 1e-3);
  EXPECT_NEAR(read_array(folder / "out.h5:/wavelength")[0], 10, 1e-4);
}

class EmcPanel : public CommandTest {
 protected:
  static constexpr int side = 40;

  /// Two frames of fringes about row 17 and column 22.5, with a gap in column 8.
  void SetUp() override {
    Values frames;
    frames.reserve(std::size_t{2} * side * side);
    for (int row = 0; row < 2 * side; ++row) {
      for (int column = 0; column < side; ++column) {
        const double radius = std::hypot(row % side - 17, 1.3 * (column - 22.5));
        frames.push_back(column == 8
                             ? NAN
                             : static_cast<float>(std::round(1e4 * (1.2 + std::cos(radius)) /
                                                             (4 + radius * radius))));
      }
    }
    write_npy(folder / "frames.npy", {2, side, side}, frames);
  }

  [[nodiscard]] Outcome convert(const Words& more) const {
    return fourfold(Words{"emc", "convert", "frames.npy", "--distance", "1000mm", "--pixel", "1mm",
                          "--wavelength", "5A", "-o", "out.h5", "--overwrite"} +
                    more);
  }
  [[nodiscard]] Values own(const std::string& dataset) const {
    return read_array(folder / ("out.h5:" + dataset));
  }

  Words centre{"--center", "17,22.5"};
};

TEST_F(EmcPanel, FindsTheBeamAndIgnoresAGap) {
  ASSERT_THAT(convert(centre), Succeeded());
  const Values across = own("/qx");
  const Values down = own("/qy");
  ASSERT_THAT(convert({}), Succeeded());
  EXPECT_THAT(own("/qx"), testing::Pointwise(testing::FloatNear(0.1), across));
  EXPECT_THAT(own("/qy"), testing::Pointwise(testing::FloatNear(0.1), down));
  const Values mask = own("/mask");
  for (int pixel = 0; pixel < side * side; ++pixel) EXPECT_EQ(mask[pixel] == 2, pixel % side == 8);
}

TEST_F(EmcPanel, ReconIgnoresAGapAsConvertDoes) {
  ASSERT_THAT(convert(centre), Succeeded());
  const Words job{"emc", "recon", "--num-div", "1", "--iterations", "1", "--size", "31", "-o"};
  ASSERT_THAT(fourfold(job + Words{"converted.h5", "out.h5"}), Succeeded());
  write_npy(folder / "finite.npy", {2, side, side}, Values(Index{2} * side * side, 1));
  ASSERT_THAT(fourfold(Words{"emc", "convert", "finite.npy", "--distance", "1000mm", "--pixel",
                             "1mm", "--wavelength", "5A", "-o", "whole.h5"} +
                       centre),
              Succeeded());
  ASSERT_THAT(fourfold(job + Words{"direct.h5", "frames.npy", "--detector", "whole.h5"}),
              Succeeded());
  EXPECT_LT(distance(read_array(folder / "direct.h5:/intens"),
                     read_array(folder / "converted.h5:/intens")),
            1e-4);
}

TEST_F(EmcPanel, BinsKeepThePhotonsAndTheirPlace) {
  ASSERT_THAT(convert(centre), Succeeded());
  const Values powder = own("/powder");
  const Values across = own("/qx");
  const Values down = own("/qy");
  ASSERT_THAT(convert(centre + Words{"--bin", "2"}), Succeeded());
  ASSERT_EQ(own("/powder").size(), 400U);
  const auto corner_sum = [](const Values& all) {
    return all[0] + all[1] + all[side] + all[side + 1];
  };
  EXPECT_EQ(own("/powder")[0], corner_sum(powder));
  EXPECT_NEAR(own("/qx")[0], corner_sum(across) / 8, 1e-2);
  EXPECT_NEAR(own("/qy")[0], corner_sum(down) / 8, 1e-2);
  EXPECT_EQ(own("/mask")[4], 2);
}

TEST_F(EmcPanel, ReadsDragonflysMasks) {
  constexpr int first = 17 * side + 20;
  std::string bytes(std::size_t{side} * side, '\0');
  bytes[first] = 1;
  bytes[first + 1] = 2;
  write_text(folder / "mask.byt", bytes);
  write_npy(folder / "mask.npy", {side, side}, Values(bytes.begin(), bytes.end()));
  for (const Words& mask :
       {Words{"--mask", "mask.npy"}, {"--mask", "mask.byt", "--mask-marks", "dragonfly"}}) {
    const Outcome outcome = convert(centre + mask);
    ASSERT_THAT(outcome, Succeeded());
    EXPECT_EQ(occurrences(outcome.errors, "only 0, 1 and 2") > 0, mask.size() == 2);
    EXPECT_EQ(own("/mask")[first], 1);
    EXPECT_EQ(own("/mask")[first + 1], 2);
  }
}

}  // namespace
}  // namespace ff::test
