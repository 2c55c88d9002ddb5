// Delays, padding and off-resonance through the commands, and radial scans as they come.
#include <cstring>
#include <numbers>

#include "src/mri/scan/trajectories.hpp"
#include "tests/support/mri_program.hpp"

namespace ff::test {
namespace {

class MriCorrections : public MriCommandTest {
 protected:
  void expect_delays(const std::vector<std::array<double, 5>>& slices) const {
    const Values found = read_array(folder / "out.h5:/delays");
    ASSERT_EQ(found.size(), 5 * slices.size());
    for (std::size_t i = 0; i < found.size(); ++i)
      EXPECT_NEAR(found[i], slices[i / 5].at(i % 5), 0.02) << i;
  }

  /// Spirals of 256 samples, 10 us apart, in a field that spans four cycles. It writes field.npy.
  [[nodiscard]] Scene off_resonant_scene() const {
    Scene scene = scene_of(Subject::organs, 32, mri::spirals(8, 256, 32), 3);
    ExactSense exact{scene.shape, scene.trajectory, ring_maps(scene.shape, 3)};
    for (Index i = 0; i < 1024; ++i)
      exact.hertz.push_back(100 + 2 * std::pow(std::hypot(i / 32 - 12, i % 32 - 12), 2));
    for (Index i = 0; i < 2048; ++i) exact.seconds.push_back(1e-5 * static_cast<double>(i % 256));
    write_npy(folder / "field.npy", {32, 32}, {exact.hertz.begin(), exact.hertz.end()});
    write_npy(folder / "times.npy", {256}, {exact.seconds.begin(), exact.seconds.begin() + 256});
    save("maps.npy", {3, 32, 32}, exact.maps);
    save("back.npy", {32, 32}, exact.adjoint(scene.samples = exact.forward(scene.truth)));
    return scene;
  }
};
FF_ON_BOTH_DEVICES(MriCorrections);

TEST_P(MriCorrections, MapsAndTheRecordedJobCarryTheDelaysAndThePadding) {
  Scene scene = scene_of(Subject::organs, 60, mri::golden_radial(90, 120), 4);
  const Words scan = save(scene.measure_delayed(typical_delays, 120, 30).narrow({1, 40, 40}), 120);
  const Complexes whole = image(scan, 3);
  EXPECT_LT(magnitude_error(whole, scene.truth), 0.07);
  expect_delays({typical_delays});
  const std::string info = fourfold({"info", "out.h5"}).out;
  write_text(folder / "job.toml", info.substr(info.find("command = ")));
  const Outcome again = fourfold({"run", "job.toml", "-o", "again.h5"});
  EXPECT_EQ(occurrences(again.out, "falls from"), 0);
  EXPECT_LT(distance(read_complex(folder / "again.h5:/image"), whole), 1e-3);

  ASSERT_THAT(fourfold(Words{"mri", "maps", "-o", "maps.h5"} + scan, 2), Succeeded());
  EXPECT_LT(distance(image({"y.npy", "--traj", "k.npy", "--maps", "maps.h5"}), whole), 1e-3);
}

TEST_P(MriCorrections, ReadoutsMayRunAlongTheFirstAxis) {
  Scene scene = scene_of(Subject::organs, 32, mri::golden_radial(50, 64), 3);
  const Words scan =
      save(scene.measure_delayed(typical_delays, 64, 30), 64) + Words{"--weights", "w.npy"};
  Complexes weights = complex_noise(3200, 1);
  for (Complex& weight : weights) weight += 1;
  write_npy(folder / "w.npy", {50, 64}, magnitudes(weights));
  const Complexes usual = image(scan + Words{"--lambda", "0.1"});

  Complexes samples(scene.samples.size());
  for (Index i = 0; i < std::ssize(samples); ++i)
    samples[(i % 64 * 50 + i / 64 % 50) * 3 + i / 3200] = scene.samples[i];
  save("y.npy", {64, 50, 3}, samples);
  save("k.npy", {64, 50}, transposed(to_complex(columns_of(scene.trajectory, 2)), 50));
  write_npy(folder / "w.npy", {64, 50}, magnitudes(transposed(weights, 50)));
  EXPECT_LT(distance(image(scan + Words{"--lambda", "0.1"}), usual), 1e-4);
  expect_delays({typical_delays});
}

TEST_P(MriCorrections, OtherMapsLeaveTheDelaysToTheUser) {
  Scene scene = scene_of(Subject::organs, 32, mri::golden_radial(50, 64), 3);
  const Words scan =
      save(scene.measure_delayed(typical_delays, 64, 50), 64) + Words{"--maps", "maps.npy"};
  save("maps.npy", {3, 32, 32}, ring_maps(scene.shape, 3));
  EXPECT_THAT(fourfold(Words{"mri", "recon", "-o", "out.h5"} + scan).errors,
              HasSubstr("which are not corrected"));
  expect_delays({{}});
  EXPECT_LT(magnitude_error(image(scan + Words{"--delays", "auto"}), scene.truth), 0.15);
  expect_delays({typical_delays});
  expect_refused(scan + Words{"--delays", "1,2"}, "XX,YY,XY");
}

TEST_P(MriCorrections, EachSliceAndAStackOfStarsHaveTheirDelays) {
  const Trajectory spokes = mri::golden_radial(50, 64);
  std::vector<MrdReadout> records;
  const std::vector<std::array<double, 5>> delays{{-0.6, 0.4, 0, 0, 0}, {}, typical_delays};
  for (std::size_t slice = 0; slice < delays.size(); ++slice) {
    const Scene scene =
        scene_of(Subject::organs, 32, spokes, 3).measure_delayed(delays[slice], 64, 50);
    for (MrdReadout& spoke : readouts_of(scene.samples, 3, columns_of(spokes, 2), 64)) {
      spoke.numbers["slice"] = static_cast<double>(slice);
      records.push_back(spoke);
    }
  }
  write_mrd(folder / "slices.h5", mrd_xml({32, 32, 1, 64, 64, 5}, {}), records);
  ASSERT_FALSE(image({"slices.h5"}, 2).empty());
  expect_delays(delays);

  const Shape shape{6, 32, 32};
  Scene stack{shape, draw_subject(Subject::organs, shape, 1), {}, 3};
  for (int z = -3; z < 3; ++z) {
    for (const mri::KPoint& k : spokes) stack.trajectory.push_back({k.x, k.y, z / 6.0});
  }
  records = readouts_of(stack.measure_delayed(typical_delays, 64, 50).samples, 3,
                        columns_of(stack.trajectory, 2), 64);
  for (Index i = 0; i < std::ssize(records); ++i)
    records[i].numbers = {{"kspace_encode_step_2", i / 50}};
  write_mrd(folder / "stack.h5", mrd_xml({32, 32, 6, 64, 64, 12}, {}), records);
  EXPECT_LT(magnitude_error(image({"stack.h5"}), stack.truth), 0.15);
  expect_delays({typical_delays});
}

TEST_P(MriCorrections, OperatorsInAFieldEqualTheDirectSum) {
  const Scene scene = off_resonant_scene();
  const Words scan = save(scene, 256);
  save("x.npy", {32, 32}, scene.truth);
  const Words options{"--traj",      "k.npy",     "--maps",      "maps.npy",
                      "--field-map", "field.npy", "--tolerance", "1e-5"};
  EXPECT_LT(
      distance(result(Words{"mri", "forward", "x.npy", "--dwell", "10us"} + options, 2, "/samples"),
               to_pairs(scene.samples)),
      1e-5);
  EXPECT_LT(distance(result(Words{"mri", "adjoint", scan[0], "--times", "times.npy"} + options, 4,
                            "/image"),
                     read_array(folder / "back.npy")),
            1e-5);
}

TEST_P(MriCorrections, AFieldMapSharpensASpiral) {
  const Scene scene = off_resonant_scene();
  const Words scan = save(scene, 256) + Words{"--iterations", "20"};
  EXPECT_GT(magnitude_error(image(scan), scene.truth), 0.25);
  const Complexes sharp = image(scan + Words{"--field-map", "field.npy", "--dwell", "0.01 ms"}, 2);
  EXPECT_LT(magnitude_error(sharp, scene.truth), 0.12);

  // In rad/s, of the other sign, off by 400 Hz, and masked.
  Values radians = read_array(folder / "field.npy");
  for (std::size_t i = 0; i < radians.size(); ++i)
    radians[i] =
        scene.truth[i] == Complex() ? std::array{0.0F, NAN}.at(i % 2) : 10 * (400 - radians[i]);
  write_npy(folder / "masked.npy", {32, 32}, radians);
  std::vector<MrdReadout> records =
      readouts_of(scene.samples, 3, columns_of(scene.trajectory, 2), 256);
  for (MrdReadout& record : records) record.numbers["sample_time_us"] = 10;
  write_mrd(folder / "scan.h5", mrd_xml({32, 32, 1, 64, 64, 5}, {}, "spiral"), records);
  EXPECT_LT(magnitude_error(image({"scan.h5", "--iterations", "20", "--field-map", "masked.npy",
                                   "--field-scale", "-0.1", "--field-offset", "400"}),
                            scene.truth),
            0.12);
}

TEST_P(MriCorrections, BadFieldMapsAndTimesAreNamed) {
  const Words scan = save(off_resonant_scene(), 256);
  write_npy(folder / "volume.npy", {4, 32, 32}, Values(4096));
  write_npy(folder / "few.npy", {255}, Values(255));
  expect_refused(scan + Words{"--field-map", "volume.npy", "--dwell", "10us"},
                 "volume.npy has the shape 4 x 32 x 32", 2);
  const Words mapped = scan + Words{"--field-map", "field.npy"};
  expect_refused(mapped + Words{"--times", "few.npy"}, "few.npy holds 255 times");
  expect_refused(mapped, "Give --dwell or --times");
  expect_refused(mapped + Words{"--dwell", "10"}, "with its unit");
  expect_refused(mapped + Words{"--dwell", "10ms"}, "over the limit", 2);
  expect_refused(scan + Words{"--dwell", "10us"}, "without a field map");
}

TEST_P(MriCorrections, ArraysMayComeInOtherLayoutsAndUnits) {
  const Scene scene = scene_of(Subject::organs, 24, mri::golden_radial(36, 48), 3).measure(10, 1);
  const Complexes usual = image(save(scene, 48));
  const auto expect_same = [&](const Words& scan) {
    EXPECT_LT(distance(image(scan), usual), 1e-3) << testing::PrintToString(scan);
  };
  save("last.npy", {36, 48, 3}, transposed(scene.samples, 3));
  save("complex.npy", {36, 48}, to_complex(columns_of(scene.trajectory, 2)));
  expect_same({"last.npy", "--traj", "complex.npy", "--shape", "24,24"});
  for (const double per_pixel : {5.0, 0.5, 1000 * std::numbers::pi}) {  // 1/cm, 1/mm and rad/m
    write_npy(folder / "physical.npy", {36, 48, 2}, columns_of(scene.trajectory, 2, per_pixel));
    expect_same({"y.npy", "--traj", "physical.npy", "--fov", "48mm", "--shape", "24,24"});
  }
  write_npy(folder / "physical.npy", {36, 48, 2}, columns_of(scene.trajectory, 2, 500));
  expect_same({"y.npy", "--traj", "physical.npy", "--fov", "4.8cm", "--export", "out.nii"});
  Values voxel(2);
  std::memcpy(voxel.data(), &read_text(folder / "out.nii").at(80), 8);
  EXPECT_EQ(voxel, (Values{2, 2}));

  {
    const Hdf5Writer file(folder / "riesling.h5");
    const io::Handle pair(H5Tcreate(H5T_COMPOUND, sizeof(Complex)));
    H5Tinsert(*pair, "r", 0, H5T_NATIVE_FLOAT);
    H5Tinsert(*pair, "i", sizeof(float), H5T_NATIVE_FLOAT);
    const io::Handle data(H5Dcreate2(file.file(), "data", *pair,
                                     *io::dataspace_of({1, 1, 36, 48, 3}), H5P_DEFAULT, H5P_DEFAULT,
                                     H5P_DEFAULT));
    H5Dwrite(*data, *pair, H5S_ALL, H5S_ALL, H5P_DEFAULT, transposed(scene.samples, 3).data());
    file.numbers("trajectory", {36, 48, 2}, columns_of(scene.trajectory, 2, 24));
  }
  expect_same({"riesling.h5"});

  const Complexes first(scene.samples.begin(), scene.samples.begin() + 1728);
  save("one.npy", {1, 36, 48}, first);
  save("bare.npy", {36, 48}, first);
  EXPECT_LT(distance(image({"bare.npy", "--traj", "k.npy", "--shape", "24,24"}),
                     image({"one.npy", "--traj", "k.npy", "--shape", "24,24"})),
            1e-4);
}

TEST_P(MriCorrections, ATrajectoryMayJustPassTheEdge) {
  Scene scene = scene_of(Subject::blob, 24, mri::golden_radial(36, 48), 1);
  for (mri::KPoint& k : scene.trajectory) k = {1.04 * k.x, 1.04 * k.y, 0};
  EXPECT_THAT(
      fourfold(Words{"mri", "recon", "-o", "out.h5"} + save(scene.measure(1000, 1), 48)).out,
      HasSubstr("passes the edge of k-space by 4 %"));
  EXPECT_LT(distance(read_complex(folder / "out.h5:/image"), scene.truth), 0.02);
}

}  // namespace
}  // namespace ff::test
