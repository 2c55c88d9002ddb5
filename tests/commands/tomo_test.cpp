// Tomography from the command line, on scans that the tests make.
#include <cmath>

#include "src/io/hdf5/hdf5_file.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using Tomo = SimulatedScanTest;

TEST_P(Tomo, EveryMethodRecoversASimulatedScan) {
  const Values truth = simulate({"--shape", "6,96,96", "--views", "150", "--center", "49.3"});
  EXPECT_LT(distance(result(recon), truth), 0.11);
  EXPECT_NEAR(read_array(folder / "out.h5:/center")[0], 49.3, 0.1);
  EXPECT_LT(distance(result(recon + Words{"--method", "sirt", "--iterations", "150"}), truth),
            0.09);
  const Values residuals = read_array(folder / "out.h5:/history/residual");
  EXPECT_EQ(residuals.size(), 150U);
  EXPECT_TRUE(std::is_sorted(residuals.rbegin(), residuals.rend()));
  // In float64, CGLS's error on this scan is least after 12 steps, at 0.083, and 0.10 after 20.
  const double free =
      distance(result(recon + Words{"--method", "cgls", "--iterations", "12"}), truth);
  EXPECT_NEAR(free, 0.083, 0.003);
  const Values bounded = result(recon + Words{"--method", "cgls", "--min", "0"});
  EXPECT_LT(distance(bounded, truth), free);
  EXPECT_THAT(bounded, testing::Each(testing::Ge(0)));
}

TEST_P(Tomo, RankCountsAndSplitsAgree) {
  const Values truth = simulate({"--shape", "35,24,26", "--views", "61"});
  Values mask = truth;
  for (float& value : mask) value = value > 0 ? 255 : 0;
  write_npy(folder / "mask.npy", {35, 24, 26}, mask, "<u2");
  for (const Words& method :
       {Words{}, Words{"--method", "sirt", "--iterations", "10", "--volume-mask", "mask.npy"},
        Words{"--method", "cgls", "--iterations", "6", "--min", "0"},
        Words{"--method", "sirt", "--iterations", "2", "--subsets", "23", "--volume-mask",
              "mask.npy"}}) {
    const Words job = recon + method + Words{"--shape", "35,24,26", "--precision", "full"};
    const Values alone = result(job);
    EXPECT_LT(distance(result(job + Words{"--split", "angles"}, 3), alone), 1e-5);
    EXPECT_LT(distance(result(job + Words{"--split", "slabs"}, 2), alone), 1e-5);
    EXPECT_LT(distance(result(job, 4), alone), 1e-5);  // 2 x 2
  }
  const Words tv =
      recon + Words{"--method", "tv",        "--iterations", "2",           "--subsets",
                    "23",       "--weights", "transmission", "--precision", "full"};
  const Values alone = result(tv);
  EXPECT_LT(distance(result(tv, 3), alone), 1e-5);
  EXPECT_LT(distance(result(tv, 4), alone), 1e-5);
}

TEST_P(Tomo, SharesMayBeEmpty) {
  write_npy(folder / "volume.npy", {2, 5, 6}, noise(60, 1));
  const Words project{"tomo", "project", "volume.npy", "--views", "3"};
  const Values projections = result(project, 0, "/projections");
  write_npy(folder / "frames.npy", {3, 2, 8}, projections);
  const Words cgls{"tomo", "recon",    "frames.npy", "--angle-range", "0,180", "--center",
                   "3.5",  "--method", "cgls",       "--iterations",  "3"};
  const Values volume = result(cgls);
  for (const char* const split : {"angles", "slabs"}) {
    EXPECT_LT(distance(result(project + Words{"--split", split}, 4, "/projections"), projections),
              1e-6);
    EXPECT_LT(distance(result(cgls + Words{"--split", split}, 4), volume), 1e-5);
  }
}

TEST_P(Tomo, SimulationDependsOnTheSeedAlone) {
  const Words small{"tomo", "simulate", "--shape", "3,20,20", "--views", "7"};
  const Values counts = result(small, 0, "/exchange/data");
  EXPECT_EQ(result(small, 3, "/exchange/data"), counts);
  EXPECT_GT(distance(result(small + Words{"--seed", "1"}, 0, "/exchange/data"), counts), 1e-3);
  ASSERT_THAT(run_on(Device::cpu, small + Words{"-o", "cpu.h5"}, 0), Succeeded());
  EXPECT_LT(distance(read_array(folder / "cpu.h5:/exchange/data"), counts), 1e-4);
}

TEST_P(Tomo, GreyValuesFollowTheUnitOfLengthAndNotTheVoxel) {
  const Values truth = simulate({"--shape", "2,64,64", "--no-noise"});
  const double mass = std::accumulate(truth.begin(), truth.end(), 0.0);
  for (const char* const method : {"fbp", "sirt", "cgls"}) {
    const Values coarse = result(recon + Words{"--method", method, "--pixel", "2e-9", "--voxel",
                                               "2e-9,4e-9,4e-9", "--shape", "2,26,28"});
    EXPECT_NEAR(std::accumulate(coarse.begin(), coarse.end(), 0.0) * 4 * 2e-9 / mass, 1, 0.02)
        << method;
  }
}

TEST_P(Tomo, AStartVolumeContinuesSirt) {
  ASSERT_FALSE(simulate({"--shape", "2,32,32", "--views", "60"}).empty());
  const Words sirt = recon + Words{"--method", "sirt", "--iterations"};
  ASSERT_THAT(fourfold(sirt + Words{"4", "-o", "half.h5", "--export", "half.npy"}), Succeeded());
  EXPECT_LT(distance(result(sirt + Words{"5", "--start", "half.npy"}), result(sirt + Words{"9"})),
            1e-6);
}

TEST_P(Tomo, NonFinitePixelsAreCountedAndContained) {
  ASSERT_FALSE(simulate({"--shape", "2,64,64", "--views", "90", "--no-noise"}).empty());
  const Values clean = result(recon);
  Values counts = read_array(folder / "scan.h5:/exchange/data");
  Values flats = read_array(folder / "scan.h5:/exchange/data_white");
  counts[30] = NAN;
  counts[5000] = INFINITY;
  counts[counts.size() - 1] = -INFINITY;
  flats[40] = NAN;
  for (std::size_t i = 2; i < flats.size(); i += 128) flats[i] = 0;
  write_npy(folder / "counts.npy", {90, 2, 64}, counts);
  write_npy(folder / "flats.npy", {20, 2, 64}, flats);
  const Outcome outcome =
      fourfold({"tomo", "recon", "counts.npy", "--flats", "flats.npy", "--darks",
                "scan.h5:/exchange/data_dark", "--angles", "scan.h5:/exchange/theta", "--center",
                "31.5", "-o", "faulty.h5"},
               2);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_EQ(occurrences(outcome.errors, "3 non-finite pixel(s)"), 1);
  EXPECT_EQ(occurrences(outcome.errors, "90 pixel(s) with a flat no brighter"), 1);
  EXPECT_LT(distance(read_array(folder / "faulty.h5:/volume"), clean), 0.01);
}

TEST_P(Tomo, CountsTransmissionAndAttenuationAgree) {
  Values attenuation = noise(Index{30} * 40, 1);
  Values transmission;
  Values counts;
  for (std::size_t i = 0; i < attenuation.size(); ++i) {
    counts.push_back(i % 40 < 4 ? 50000 : std::round(20000 * (1 + attenuation[i])));
    transmission.push_back(counts[i] / 50000);
    attenuation[i] = -std::log(transmission[i]);
  }
  write_npy(folder / "attenuation.npy", {30, 40}, attenuation);
  write_npy(folder / "transmission.npy", {30, 40}, transmission);
  write_tiff(folder / "counts.tif", {1, 30, 40}, counts, {"wb", true});
  const Words job{"tomo", "recon", "--angle-range", "-90,90", "--center", "20"};
  const Values expected = result(job + Words{"attenuation.npy"});
  EXPECT_LT(distance(result(job + Words{"transmission.npy", "--input", "transmission"}), expected),
            1e-5);
  EXPECT_LT(distance(result(job + Words{"counts.tif"}), expected), 1e-5);
}

TEST_P(Tomo, ADamagedShareEndsAllRanksWithOneMessage) {
  Hdf5Writer(folder / "scan.h5")
      .numbers("/frames", {30, 8, 64}, noise(Index{30} * 8 * 64, 1), H5T_NATIVE_FLOAT,
               *chunked({1, 8, 64}));
  std::string bytes = read_text(folder / "scan.h5");
  bytes.replace(bytes.size() - 1000, 200, 200, 'x');  // in the last view
  write_text(folder / "scan.h5", bytes);
  EXPECT_THAT(
      fourfold(recon + Words{"--angle-range", "0,180", "--center", "32", "-o", "out.h5"}, 3),
      Refused("cannot read scan.h5:/frames"));
  EXPECT_EQ(folder.names(), Words{"scan.h5"});
}

TEST_P(Tomo, AJobThatCannotFitIsRefusedAtOnce) {
  write_npy(folder / "a.npy", {2, 2, 2}, counting(8));
  EXPECT_THAT(fourfold({"tomo", "recon", "a.npy", "--angle-range", "0,180", "--shape",
                        "60000,60000,60000", "--method", "cgls", "-o", "out.h5"},
                       2),
              Refused("does not fit in memory"));
  EXPECT_EQ(folder.names(), Words{"a.npy"});
}

FF_ON_BOTH_DEVICES(Tomo);

}  // namespace
}  // namespace ff::test
