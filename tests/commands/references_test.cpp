// Real scans and ASTRA's results, within the limits that the reference data states.
#include <cmath>

#include "src/io/open_array.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

constexpr Index reference_side = 352;

Values slice_of(const Values& volume, Index slice) {
  const auto first = volume.begin() + slice * reference_side * reference_side;
  return {first, first + reference_side * reference_side};
}

class References : public DeviceCommandTest {
 protected:
  void SetUp() override {
    DeviceCommandTest::SetUp();
    FF_NEEDS_DATA(tooth);
  }

  static Values real(const std::string& dataset) {
    return read_array(data_file("tomo/astra_real.h5:/" + dataset));
  }

  [[nodiscard]] Words tooth_slices() const {
    return {"tomo", "recon", tooth, "--center", "296", "--shape", "2,352,352"};
  }

  Path tooth = data_file("tomo/tooth.h5");
  Path neutron = data_file("tomo/sinogram_360_neutron_image.tif");
};

TEST_P(References, ToothNeedsNoOptionsOnAnyRankCount) {
  const Values one_rank = result({"tomo", "recon", tooth}, 1);
  EXPECT_EQ(one_rank.size(), 2U * 640 * 640);
  EXPECT_NEAR(read_array(folder / "out.h5:/center")[0], 296, 0.5);
  Values middle;
  for (Index i = 0; i < reference_side * reference_side; ++i) {
    middle.push_back(one_rank[(144 + i / reference_side) * 640 + 144 + i % reference_side]);
  }
  EXPECT_LT(distance(middle, real("tooth/fbp_row0")), 0.08);  // half a pixel off would be 0.16
  for (const int ranks : {2, 3, 4})
    EXPECT_LT(distance(result({"tomo", "recon", tooth}, ranks), one_rank), 1e-5) << ranks;
}

TEST_P(References, ToothFbp) {
  EXPECT_LT(distance(slice_of(result(tooth_slices()), 0), real("tooth/fbp_row0")), 2e-3);
  EXPECT_LT(distance(slice_of(result(tooth_slices() + Words{"--filter", "shepp-logan"}, 3), 1),
                     real("tooth/fbp_shepp_logan_row1")),
            2e-3);
}

TEST_P(References, ToothByTenPassesOverTenSubsetsIsThatOfAHundredSteps) {
  const Words sirt = tooth_slices() + Words{"--method", "sirt", "--iterations", "10"};
  EXPECT_LT(
      distance(slice_of(result(sirt + Words{"--subsets", "10"}), 0), real("tooth/sirt100_row0")),
      0.01);
}

TEST_P(References, ToothSirt) {
  const Words sirt = tooth_slices() + Words{"--method", "sirt", "--iterations", "100"};
  EXPECT_LT(distance(slice_of(result(sirt, 2), 0), real("tooth/sirt100_row0")), 2e-3);
}

TEST_P(References, ToothAsNxtomoEqualsItsFirstRow) {
  const Values row = result({"tomo", "recon", data_file("tomo/tooth_row0.nx"), "--center", "296",
                             "--shape", "1,352,352"});
  EXPECT_LT(distance(row, slice_of(result(tooth_slices()), 0)), 1e-6);
}

TEST_P(References, ToothStackedDeepEnoughForTensorCores) {
  constexpr Index rows = 34;
  {
    const Hdf5Writer file(folder / "deep.h5");
    for (const std::string name :
         {"/exchange/data", "/exchange/data_white", "/exchange/data_dark"}) {
      const Values frames = read_array(tooth.string() + ":" + name);
      Values deep;
      for (Index i = 0; i < std::ssize(frames) / 2 * rows; ++i)
        deep.push_back(frames[i / 640 / rows * 1280 + i % 1280]);
      file.numbers(name, {std::ssize(frames) / 1280, rows, 640}, deep);
    }
    file.numbers("/exchange/theta", {181}, read_array(tooth.string() + ":/exchange/theta"));
  }
  const Words deep{"tomo", "recon", "deep.h5", "--center", "296", "--shape", "34,352,352"};
  EXPECT_LT(
      distance(slice_of(result(deep + Words{"--split", "angles"}, 2), 32), real("tooth/fbp_row0")),
      2e-3);
  if (device() == Device::cpu) return;  // its kernels are the same at any depth
  EXPECT_LT(
      distance(slice_of(result(deep + Words{"--method", "sirt"}), 32), real("tooth/sirt100_row0")),
      2e-3);
}

TEST_P(References, NeutronFbp) {
  Values sinogram = read_array(neutron);
  sinogram.resize(std::size_t{458} * 503);
  for (float& value : sinogram) value = -std::log(std::max(value / 46904.149F, 0.001F));
  const auto reconstruct = [&] {
    write_npy(folder / "sinogram.npy", {458, 503}, sinogram);
    return result({"tomo", "recon", "sinogram.npy", "--input", "attenuation", "--angle-range",
                   "0,360", "--filter", "hann", "--center", "244.9", "--shape", "1,352,352"},
                  2);
  };
  EXPECT_LT(distance(reconstruct(), real("neutron/fbp_hann")), 2e-3);
  for (std::size_t i = 0; i < sinogram.size(); ++i) {
    if (i % 503 == 314 || i % 503 == 346) sinogram[i] = (sinogram[i - 1] + sinogram[i + 1]) / 2;
  }
  EXPECT_LT(distance(reconstruct(), real("neutron/fbp_hann_repaired")), 1e-3);
}

TEST_P(References, NeutronFromItsRawTiff) {
  const Words raw{neutron, "--angle-range", "0,360", "--endpoint"};
  const Outcome center = fourfold(Words{"tomo", "center", "--quiet"} + raw);
  ASSERT_THAT(center, Succeeded());
  EXPECT_NEAR(std::stod(center.out), 244.9, 0.5);
  const Values volume = result(Words{"tomo", "recon", "--filter", "hann", "--center", "244.9",
                                     "--shape", "1,352,352", "--min-transmission", "1e-3"} +
                               raw);
  EXPECT_LT(distance(volume, real("neutron/fbp_hann")), 1e-2);  // the air level is an estimate
}

TEST_P(References, NeutronRingsAreRemoved) {
  const Words job{"tomo",       "recon",     neutron,   "--angle-range", "0,360",
                  "--endpoint", "--filter",  "hann",    "--center",      "244.9",
                  "--shape",    "1,352,352", "--rings", "sort"};
  for (const int ranks : {1, 2, 3, 4})
    EXPECT_LT(distance(result(job, ranks), real("neutron/fbp_hann_repaired")), 0.05) << ranks;
}

TEST_P(References, HtcSirt) {
  const Words job{"tomo",
                  "recon",
                  data_file("tomo/htc2022_ta_sinogram.tif"),
                  "--beam",
                  "cone",
                  "--vectors",
                  data_file("tomo/htc2022_ta_cone_vec.txt"),
                  "--shape",
                  "1,256,256",
                  "--voxel",
                  "0.3",
                  "--method",
                  "sirt",
                  "--iterations",
                  "200",
                  "--min",
                  "0"};
  for (const int ranks : device() == Device::cuda ? std::vector{1, 2, 3, 4} : std::vector{2})
    EXPECT_LT(distance(result(job, ranks), real("htc/sirt200")), 2e-3) << ranks;
}

FF_ON_BOTH_DEVICES(References);

using RealFiles = CommandTest;

TEST_F(RealFiles, AMasterFileWithoutItsFramesIsDescribed) {
  const Path master = data_file("tomo/112482.nxs");
  FF_NEEDS_DATA(master);
  for (const Words& command :
       {Words{"info", master}, Words{"tomo", "recon", master, "-o", "out.h5"}}) {
    const Outcome outcome = fourfold(command);
    EXPECT_THAT(outcome, Refused("pco1-112482.hdf"));
    EXPECT_THAT(
        outcome.errors,
        HasSubstr(
            "/entry1/tomo_entry lists 50 darks, 100 flats and 3601 views (0 to 360.015 degrees)"));
  }
}

}  // namespace
}  // namespace ff::test
