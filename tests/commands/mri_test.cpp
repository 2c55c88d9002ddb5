// The MRI commands, on scans that the tests make.
#include <cstring>

#include "src/io/open_array.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/mri_files.hpp"
#include "tests/support/mri_scenes.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class Mri : public DeviceCommandTest {
 protected:
  [[nodiscard]] Values image(const Words& arguments, int ranks = 0) const {
    return result(Words{"mri"} + arguments, ranks, "/image");
  }

  void simulate(const Words& arguments) const {
    ASSERT_THAT(run_on(Device::cpu,
                       Words{"mri", "simulate", "-o", "scan.h5", "--overwrite"} + arguments, 0),
                Succeeded());
  }

  [[nodiscard]] double error_of(const Values& values) const {
    return distance(magnitudes(values), magnitudes(read_array(folder / "scan.h5:/truth")));
  }

  void save(const std::string& name, const Shape& shape, const Complexes& values) const {
    write_npy(folder / name, shape, to_pairs(values), "<c8");
  }
};
FF_ON_BOTH_DEVICES(Mri);

TEST_P(Mri, ForwardAndAdjointEqualTheDirectSumOnMoreRanksThanCoils) {
  const Shape shape{3, 6, 5};
  ExactSense exact{shape, random_trajectory(70, shape, 1), complex_noise(180, 2)};
  const Complexes x = complex_noise(90, 3);
  const Complexes y = exact.forward(x);
  const Values weights = counting(70);
  save("x.npy", shape, x);
  save("maps.npy", {2, 3, 6, 5}, exact.maps);
  write_npy(folder / "k.npy", {7, 10, 3}, columns_of(exact.trajectory, 3));
  write_npy(folder / "w.npy", {7, 10}, weights);
  const Words forward{"mri",      "forward",     "x.npy", "--traj",   "k.npy", "--maps",
                      "maps.npy", "--tolerance", "1e-5",  "--export", "y.cfl"};
  EXPECT_LT(distance(result(forward, 3, "/samples"), to_pairs(y)), 1e-5);
  EXPECT_EQ(io::open_array(folder / "y")->shape(), (Shape{2, 7, 10, 1}));
  rename(Path(folder / "out.h5"), Path(folder / "y.h5"));
  EXPECT_LT(
      distance(
          image({"adjoint", "y", "--traj", "k.npy", "--maps", "maps.npy", "--weights", "w.npy"}, 3),
          to_pairs(exact.adjoint(y, weights))),
      1e-3);
  exact.maps.clear();
  EXPECT_LT(
      distance(result({"mri", "adjoint", "y.h5", "--oversampling", "1.5", "--kernel-width", "6"}, 3,
                      "/coil_images"),
               to_pairs(exact.adjoint(y))),
      1e-3);
}

TEST_P(Mri, DefaultsGiveTheObjectOnOneToFourRanks) {
  simulate({"--shape", "56,64", "--coils", "3"});
  const Values alone = image({"recon", "scan.h5"});
  EXPECT_LT(error_of(alone), 0.1);
  for (const int ranks : {2, 3, 4})
    EXPECT_LT(distance(image({"recon", "scan.h5"}, ranks), alone), 1e-3) << ranks;
}

TEST_P(Mri, PenaltiesCleanANoisySpiral) {
  simulate({"--shape", "64,64", "--coils", "4", "--trajectory", "spiral", "--snr", "5"});
  const double gridded = error_of(image({"recon", "scan.h5", "--method", "gridding"}));
  EXPECT_LT(gridded, 0.4);
  EXPECT_LT(error_of(image({"recon", "scan.h5", "--method", "wavelet", "--iterations", "40"})),
            0.8 * gridded);
  EXPECT_LT(error_of(image({"recon", "scan.h5", "--method", "tv", "--iterations", "40"}, 2)),
            0.6 * gridded);
}

TEST_P(Mri, MapsAndWeightsAreStepsOfTheirOwnInThreeDimensions) {
  simulate({"--shape", "20,24,28", "--coils", "3", "--trajectory", "radial-3d"});
  const Words espirit{"--espirit-region", "12", "--espirit-kernel", "4", "--virtual-coils", "3"};
  ASSERT_THAT(fourfold(Words{"mri", "maps", "scan.h5", "-o", "maps.h5"} + espirit, 2), Succeeded());
  ASSERT_THAT(
      fourfold({"mri", "weights", "--traj", "scan.h5", "--shape", "20,24,28", "-o", "w.h5"}),
      Succeeded());
  const Words recon{"recon", "scan.h5", "--lambda", "0.05"};
  const Values whole = image(recon + espirit + Words{"--density", "pipe-menon"});
  EXPECT_LT(error_of(whole), 0.3);
  EXPECT_LT(
      distance(image(recon + Words{"--maps", "maps.h5", "--weights", "w.h5", "--coil-batch", "1"}),
               whole),
      1e-3);
}

/// Scans of two channels in 24 spokes of 32 samples, for an image of 16 x 16.
class MriFiles : public CommandTest {
 protected:
  [[nodiscard]] Values image(const Words& arguments, int ranks = 0) const {
    EXPECT_THAT(fourfold(Words{"mri"} + arguments + Words{"-o", "out.h5", "--overwrite"}, ranks),
                Succeeded());
    return read_array(folder / "out.h5:/image");
  }

  /// A blob of that height, seen by two even coils.
  [[nodiscard]] std::vector<MrdReadout> blob(float height) const {
    Complexes images;
    for (const Complex map : {Complex(0.6F), Complex(0, 0.8F)}) {
      for (const float value : object()) images.push_back(height * value * map);
    }
    return readouts_of(ExactSense{{1, 16, 16}, spokes, {}}.forward(images), 2,
                       columns_of(spokes, 2), 32);
  }

  static Values object() {
    Values values;
    for (int y = 0; y < 16; ++y) {
      for (int x = 0; x < 16; ++x)
        values.push_back(std::exp(-static_cast<float>((y - 9) * (y - 9) + (x - 6) * (x - 6)) / 8));
    }
    return values;
  }

  void expect_refused(const Words& arguments, const std::string& cause, int ranks = 0) const {
    const Words before = folder.names();
    EXPECT_THAT(fourfold(Words{"mri"} + arguments + Words{"-o", "bad.h5"}, ranks), Refused(cause));
    EXPECT_EQ(folder.names(), before) << cause;
  }

  Trajectory spokes = mri::golden_radial(24, 32);
  std::string xml = mrd_xml({32, 32, 1, 64, 64, 5}, {16, 16, 1, 32, 32, 5});
};

TEST_F(MriFiles, TheImageFollowsTheDatasMagnitude) {
  for (const char* const method : {"cg", "tv"}) {
    Values first;
    for (const float height : {1e-25F, 1.0F, 1e25F}) {
      std::vector<MrdReadout> records = blob(height);
      records.push_back({complex_noise(200, 1), {}, 2, {19}});
      for (Complex& value : records.back().data) value *= height / 100;
      write_mrd(folder / "scan.h5", xml, records);
      Values found =
          magnitudes(image({"recon", "scan.h5", "--method", method, "--espirit-crop", "0.2"}));
      for (float& value : found) value /= height;
      EXPECT_LT(distance(found, object()), 0.08) << method << height;
      if (first.empty()) first = found;
      EXPECT_LT(distance(found, first), 1e-3) << method << height;
    }
  }
}

TEST_F(MriFiles, MapsAndWeightsMayHaveAnyMagnitude) {
  write_mrd(folder / "scan.h5", xml, blob(1));
  for (const float size : {1e-20F, 1e15F}) {
    Complexes maps(256, size * 0.6F);
    maps.resize(512, {0, size * 0.8F});
    write_cfl(folder / "maps", {16, 16, 1, 2}, maps);
    write_npy(folder / "w.npy", {768}, Values(768, size));
    const Words recon{"recon", "scan.h5", "--maps", "maps", "--weights", "w.npy"};
    Values found = magnitudes(image(recon));
    for (float& value : found) value *= size;
    EXPECT_LT(distance(found, object()), 0.02) << size;
  }
}

TEST_F(MriFiles, DarkOrInvertedSeriesDoNotSpoilTheOthers) {
  std::vector<MrdReadout> records;
  const Values heights{0, 0.02F, 1, -1};
  for (std::size_t series = 0; series < heights.size(); ++series) {
    for (MrdReadout readout : blob(heights[series])) {
      readout.numbers = {{"contrast", series > 1}, {"repetition", series % 2}};
      records.push_back(readout);
    }
  }
  records.insert(records.begin(), {complex_noise(90, 1), {}, 1, {19}});  // of another coil
  write_mrd(folder / "scan.h5", xml, records);
  const Values found = magnitudes(image({"recon", "scan.h5", "--no-whiten"}, 2));
  EXPECT_LT(distance(Values(found.begin() + 768, found.end()), object()), 0.08);
  const Values lambdas = read_array(folder / "out.h5:/lambda");
  write_mrd(folder / "scan.h5", xml, blob(1));
  ASSERT_FALSE(image({"recon", "scan.h5"}).empty());
  EXPECT_LT(distance(lambdas, Values(4, read_array(folder / "out.h5:/lambda").at(0))), 0.2);
}

TEST_F(MriFiles, FineDetailIsNotTakenForNoise) {
  const Complexes detail = complex_noise(256, 1);
  const Trajectory scattered = random_trajectory(3000, {1, 16, 16}, 2);
  write_npy(folder / "y.npy", {1, 3000},
            to_pairs(ExactSense{{1, 16, 16}, scattered, {}}.forward(detail)), "<c8");
  write_npy(folder / "k.npy", {3000, 2}, columns_of(scattered, 2));
  EXPECT_LT(
      distance(image({"recon", "y.npy", "--traj", "k.npy", "--shape", "16,16"}), to_pairs(detail)),
      0.05);
}

TEST_F(MriFiles, AnObjectBeyondAGivenFieldOfViewDrawsAWarning) {
  write_mrd(folder / "scan.h5", xml, blob(1));
  const Words recon{"mri", "recon", "scan.h5", "-o", "out.h5", "--overwrite"};
  EXPECT_EQ(fourfold(recon).errors, "");
  EXPECT_THAT(fourfold(recon + Words{"--shape", "16,6", "--pad", "1"}).errors, HasSubstr("--pad"));
}

TEST_F(MriFiles, ZerosGiveZeros) {
  write_mrd(folder / "scan.h5", xml, blob(0));
  for (const char* const method : {"gridding", "cg", "wavelet", "tv"}) {
    EXPECT_EQ(image({"recon", "scan.h5", "--method", method, "--virtual-coils", "1"}, 2),
              Values(512))
        << method;
  }
}

TEST_F(MriFiles, SlicesAreExportedInTheirOrderInSpace) {
  std::vector<MrdReadout> records;
  for (const int series : {0, 1, 2, 3, 4, 5}) {
    const int slice = series / 2;
    for (MrdReadout readout : blob(static_cast<float>(series + 1))) {
      readout.numbers = {{"slice", slice}, {"contrast", series % 2}};
      readout.position = {std::array{10.0F, 22.0F, 16.0F}.at(slice), 3, 4};
      records.push_back(readout);
    }
  }
  write_mrd(folder / "scan.h5", xml, records);
  const Values images =
      image({"recon", "scan.h5", "--export", "a.nii", "--export", "a.cfl", "--export", "a.npy"}, 2);
  EXPECT_EQ(read_array(folder / "out.h5:/series"),
            (Values{0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0,
                    1, 1, 0, 0, 0, 2, 0, 0, 0, 0, 2, 1, 0, 0, 0}));
  EXPECT_EQ(read_array(folder / "a.npy"), images);
  EXPECT_EQ(read_array(folder / "a"), images);
  EXPECT_EQ(read_text(folder / "a.hdr"), "# Dimensions\n16 16 1 1 1 2 1 1 1 1 1 1 1 3 1 1\n");

  const std::string nifti = read_text(folder / "a.nii");
  ASSERT_EQ(nifti.size(), 352U + 6 * 256 * 4);
  Values floats(nifti.size() / 4);
  std::memcpy(floats.data(), nifti.data(), nifti.size());
  EXPECT_EQ(nifti.substr(40, 10), std::string("\4\0\20\0\20\0\3\0\2\0", 10));
  EXPECT_EQ(Values(floats.begin() + 70, floats.begin() + 82),
            (Values{0, 0, -6, -10, -2, 0, 0, 13, 0, 2, 0, -12}));
  Values peaks;
  for (Index plane = 0; plane < 6; ++plane)
    peaks.push_back(floats[88 + plane * 256 + 9 * Index{16} + 6]);
  EXPECT_LT(distance(peaks, {1, 5, 3, 2, 6, 4}), 0.08);

  for (MrdReadout& record : records) record.position[0] *= record.position[0];
  write_mrd(folder / "scan.h5", xml, records);
  expect_refused({"recon", "scan.h5", "--export", "b.nii"}, "evenly spaced");
}

TEST_F(MriFiles, AStackIsSolvedWholeAndCropped) {
  std::vector<MrdReadout> records;
  for (int partition = 0; partition < 4; ++partition) {
    for (MrdReadout readout : blob(0.5)) {  // of height 1, one slice above the middle
      for (Complex& value : readout.data) value *= std::pow(Complex(0, -1), partition - 2);
      readout.numbers["kspace_encode_step_2"] = partition;
      records.push_back(readout);
    }
  }
  write_mrd(folder / "scan.h5", mrd_xml({32, 32, 4, 64, 64, 8}, {16, 16, 3, 32, 32, 6}), records);
  Values expected(512);
  for (const float value : object()) expected.push_back(value);
  EXPECT_LT(distance(magnitudes(image({"recon", "scan.h5"})), expected), 0.08);
}

TEST_F(MriFiles, AWeightColumnServesGriddingWhateverItsScale) {
  std::vector<MrdReadout> records = blob(1);
  Trajectory weighted = spokes;
  for (mri::KPoint& k : weighted) k.z = 900 * std::max(std::hypot(k.x, k.y), 0.25 / 32);
  const Values rows = columns_of(weighted, 3);
  for (Index i = 0; i < 24; ++i)
    records[i].trajectory.assign(rows.begin() + i * 96, rows.begin() + (i + 1) * 96);
  write_mrd(folder / "scan.h5", xml, records);
  EXPECT_LT(distance(magnitudes(image({"recon", "scan.h5", "--method", "gridding"})), object()),
            0.1);
  EXPECT_LT(distance(magnitudes(image({"recon", "scan.h5", "--pad", "1.5"})), object()), 0.08);
}

TEST_F(MriFiles, TheRecordedJobRepeatsTheRun) {
  write_mrd(folder / "scan.h5", xml, blob(1));
  const Values first = image(
      {"recon", "scan.h5", "--method", "wavelet", "--lambda-relative", "0.01", "--seed", "5"});
  const std::string info = fourfold({"info", "out.h5"}).out;
  write_text(folder / "job.toml", info.substr(info.find("command = ")));
  ASSERT_THAT(fourfold({"run", "job.toml", "-o", "again.h5"}), Succeeded());
  EXPECT_EQ(read_array(folder / "again.h5:/image"), first);
  EXPECT_THAT(fourfold({"info", "scan.h5"}).out,
              HasSubstr("ISMRMRD, 2 coil(s), 1 series, 768 samples"));
}

TEST_F(MriFiles, StoppingEarlyWritesEachCoilsGrid) {
  write_mrd(folder / "scan.h5", xml, blob(1));
  ASSERT_THAT(fourfold({"mri", "adjoint", "scan.h5", "--oversampling", "2", "--stop-after", "fft",
                        "-o", "out.h5"},
                       3),
              Succeeded());
  EXPECT_EQ(io::open_array(folder / "out.h5:/grid")->shape(), (Shape{1, 2, 1, 32, 32}));
  const Complexes grids = read_complex(folder / "out.h5:/grid");
  EXPECT_LT(std::abs(grids[1024] / grids[0] - Complex(0, 0.8F / 0.6F)), 1e-5);
}

TEST_F(MriFiles, BadInputIsNamedOnce) {
  Complexes samples = complex_noise(2 * Index{768}, 1);
  const Values rows = columns_of(spokes, 3, 16);
  write_cfl(folder / "y", {1, 32, 24, 2}, samples);
  write_cfl(folder / "k", {3, 32, 24}, {rows.begin(), rows.end()});
  write_cfl(folder / "few", {3, 32, 12}, {rows.begin(), rows.begin() + 1152});
  write_cfl(folder / "maps", {16, 16, 1, 3}, Complexes(768, 1));
  write_cfl(folder / "short", {1, 32, 25, 2}, samples);
  const Words recon{"recon", "y", "--traj", "k"};
  expect_refused({"recon", "y", "--traj", "few"}, "is for 384 samples");
  expect_refused({"recon", "short", "--traj", "k"}, "short.cfl is truncated", 2);
  expect_refused(recon + Words{"--maps", "maps"}, "has 3 coil(s)");
  expect_refused(recon + Words{"--shape", "12,12", "--traj-units", "cycles-per-fov"},
                 "out of range");
  expect_refused(recon + Words{"--shape", "16,16", "--traj-units", "radians"},
                 "looks like cycles-per-fov", 3);
  write_cfl(folder / "echoes", {16, 16, 1, 2, 1, 2}, Complexes(1024, 1));
  expect_refused(recon + Words{"--maps", "echoes"}, "another dimension");
  expect_refused(recon + Words{"--whiten"}, "no noise scans");
  expect_refused(recon + Words{"--virtual-coils", "3"}, "has only 2");
  expect_refused(recon + Words{"--tolerance", "1e-6"}, "tolerance");
  expect_refused(recon + Words{"--tolerance", "1e-3", "--kernel-width", "4"}, "either it or them");
  expect_refused(recon + Words{"--method", "gridding", "--lambda", "1"}, "no effect on gridding");
  expect_refused(recon + Words{"--export", "y.cfl", "--overwrite"}, "input");

  std::fill_n(samples.begin() + 768, 768, 0);
  write_cfl(folder / "noise", {768, 1, 1, 2}, samples);
  expect_refused(recon + Words{"--noise", "noise"}, "channel 1 (counted from 0) is dead", 2);
  samples[800] = NAN;
  write_cfl(folder / "y", {1, 32, 24, 2}, samples);
  expect_refused(recon, "NaN in coil 1 at sample 32", 3);
}

}  // namespace
}  // namespace ff::test
