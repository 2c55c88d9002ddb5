// Cartesian scans, in each form that they come in.
#include "src/io/open_array.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/mri_program.hpp"

namespace ff::test {
namespace {

class MriCartesian : public MriCommandTest {
 protected:
  static constexpr Index side = 48;

  /// Sampled in full.
  static Scene lattice_scene(const Shape& shape, Index coils) {
    Scene scene{shape, draw_subject(Subject::organs, shape, 1), Trajectory(element_count(shape)),
                coils};
    for (Index i = 0; i < element_count(shape); ++i) {
      const auto frequency = [&](Index index, std::size_t axis) {
        const Index n = index % shape[axis] - shape[axis] / 2;
        return static_cast<double>(n) / static_cast<double>(shape[axis]);
      };
      scene.trajectory[i] = {frequency(i, 2), frequency(i / shape[2], 1),
                             frequency(i / shape[2] / shape[1], 0)};
    }
    return scene.measure(1000, 1);
  }

  /// The records of the lines that are `wanted`, with no trajectory.
  static std::vector<MrdReadout> lines_of(const Scene& scene,
                                          const std::function<bool(Index)>& wanted,
                                          const std::vector<unsigned>& flags = {}) {
    std::vector<MrdReadout> lines;
    Index number = 0;
    for (MrdReadout& line : readouts_of(scene.samples, scene.coils, {}, scene.shape[2])) {
      line.numbers = {{"kspace_encode_step_1", number % scene.shape[1]},
                      {"kspace_encode_step_2", number / scene.shape[1]},
                      {"center_sample", scene.shape[2] / 2}};
      line.flags = flags;
      if (wanted(number++ % scene.shape[1])) lines.push_back(line);
    }
    return lines;
  }

  static bool is_even(Index line) { return line % 2 == 0; }
  static bool is_central(Index line) { return line >= side / 2 - 10 && line < side / 2 + 10; }
  static bool is_measured(Index line) { return is_even(line) || is_central(line); }

  static std::string header(const Values& recon = {48, 48, 1, 96, 96, 5},
                            const std::string& kind = "cartesian") {
    return mrd_xml({48, 48, 1, 96, 96, 5}, recon, kind);
  }

  [[nodiscard]] double error_of(const std::string& xml, const std::vector<MrdReadout>& records,
                                const Words& options = {}, int ranks = 0) const {
    write_mrd(folder / "scan.h5", xml, records);
    return magnitude_error(image(Words{"scan.h5"} + options, ranks), scene.truth);
  }

  [[nodiscard]] Complexes zero_filled(const std::function<bool(Index)>& wanted) const {
    Complexes samples = scene.samples;
    for (Index i = 0; i < std::ssize(samples); ++i) samples[i] *= wanted(i / side % side) ? 1 : 0;
    return samples;
  }

  Scene scene = lattice_scene({1, side, side}, 6);
};
FF_ON_BOTH_DEVICES(MriCartesian);

TEST_P(MriCartesian, EveryFormGivesOneImageOnAnyRankCount) {
  const Complexes samples = zero_filled(is_measured);
  write_cfl(folder / "y", {side, side, 1, 6}, samples);
  save("first.npy", {6, side, side}, samples);
  save("last.npy", {side, side, 6}, transposed(samples, 6));
  write_mrd(folder / "scan.h5", header(), lines_of(scene, is_measured));
  write_mrd(folder / "bare.h5", header({}), lines_of(scene, is_measured));
  const Complexes first = image({"y"});
  EXPECT_LT(magnitude_error(first, scene.truth), 0.02);
  EXPECT_EQ(io::open_array(folder / "out.h5:/set_images")->shape(), (Shape{1, 2, 1, side, side}));
  for (const auto& [name, ranks] :
       {std::pair("first.npy", 2), {"last.npy", 0}, {"scan.h5", 4}, {"bare.h5", 0}})
    EXPECT_LT(distance(image({name}, ranks), first), 1e-3) << name;
}

TEST_P(MriCartesian, CalibrationReadoutsMakeTheMapsButNotTheImage) {
  Scene reference = scene;  // of another contrast
  reference.truth = draw_subject(Subject::organs, scene.shape, 2);
  std::vector<MrdReadout> records = lines_of(reference.measure(1000, 2), is_central, {20});
  std::ranges::copy(lines_of(scene, is_even), std::back_inserter(records));
  EXPECT_LT(error_of(header(), records, {}, 2), 0.02);
}

TEST_P(MriCartesian, CalibrationReadoutsMayHaveAnEncodingOfTheirOwn) {
  std::vector<MrdReadout> records = lines_of(scene, is_even);
  for (MrdReadout line : lines_of(scene, is_central, {20})) {
    line.numbers["encoding_space_ref"] = 1;
    line.numbers["kspace_encode_step_1"] -= 14;
    records.push_back(line);
  }
  std::string xml = header();
  const std::string coarse = mrd_xml({48, 20, 1, 96, 96, 5}, {48, 20, 1, 96, 96, 5}, "cartesian");
  xml.replace(xml.find("</ismrmrdHeader>"), std::string::npos,
              coarse.substr(coarse.find("<encoding>")));
  EXPECT_LT(error_of(xml, records), 0.02);
}

TEST_P(MriCartesian, TheEncodedFieldIsSolvedWhateverIsShown) {
  const Scene whole = scene;
  const std::vector<MrdReadout> records = lines_of(scene, is_measured);
  scene.crop({1, 48, 24});
  EXPECT_LT(error_of(header({24, 48, 1, 48, 96, 5}), records), 0.02);
  scene = whole;
  scene.crop({1, 24, 48});
  EXPECT_LT(error_of(header({48, 24, 1, 96, 48, 5}), records, {"--pad", "2"}), 0.02);
}

TEST_P(MriCartesian, MapsOfTheShownFieldKeepTheScaleAndUnfoldWell) {
  const Complexes maps = ring_maps(scene.shape, 6);
  scene.trajectory = lattice_scene({1, side, 2 * side}, 1).trajectory;
  scene.measure(3000, 1, maps).shape = {1, side, 2 * side};
  for (Complex& value : scene.samples) value *= std::sqrt(0.5F);  // as the FFT of twice the field
  save("maps.npy", {6, side, side}, maps);
  EXPECT_LT(
      error_of(mrd_xml({96, 48, 1, 192, 96, 5}, {48, 48, 1, 96, 96, 5}, "cartesian"),
               lines_of(scene, [](Index line) { return line % 3 == 0; }), {"--maps", "maps.npy"}),
      0.03);
}

TEST_P(MriCartesian, LinesBesideTheLatticeUnfoldWell) {
  scene.trajectory.clear();
  for (int y = 0; y < side; y += 3) {
    for (int x = 0; x < side; ++x) scene.trajectory.push_back({x / 47.0 - 0.5, y / 47.0 - 0.5, 0});
  }
  save("maps.npy", {6, side, side}, ring_maps(scene.shape, 6));
  EXPECT_LT(magnitude_error(image(save(scene.measure(3000, 1), side) + Words{"--maps", "maps.npy"}),
                            scene.truth),
            0.06);
}

TEST_P(MriCartesian, ASpikeIsNotTheEcho) {
  Complexes samples = zero_filled(is_measured);
  for (Index coil = 0; coil < 6; ++coil) std::fill_n(&samples[(coil * side + 4) * side + 9], 3, 20);
  save("y.npy", {6, side, side}, samples);
  const Outcome outcome = fourfold({"mri", "maps", "y.npy", "-o", "out.h5"});
  EXPECT_THAT(outcome, Succeeded());
  EXPECT_EQ(occurrences(outcome.out, "the echo lies"), 0);
}

TEST_P(MriCartesian, ReadoutsMayBeReversedOrPartial) {
  Complexes samples = zero_filled(is_measured);
  for (Index i = 0; i < std::ssize(samples); ++i) samples[i] *= i % side < 10 ? 0 : 1;
  save("y.npy", {6, side, side}, samples);
  scene.truth = image({"y.npy", "--lambda", "0.01"});
  std::vector<MrdReadout> records = lines_of(scene, is_measured);
  for (std::size_t i = 0; i < records.size(); ++i) {
    MrdReadout& line = records[i];
    line.numbers[i % 2 == 0 ? "discard_pre" : "discard_post"] = 10;
    if (i % 2 == 0) continue;
    line.flags = {22};
    for (auto first = line.data.begin(); first != line.data.end(); first += side)
      std::reverse(first, first + side);
  }
  EXPECT_LT(error_of(header(), records, {"--lambda", "0.01"}), 1e-3);
}

TEST_P(MriCartesian, VolumesOfOddSize) {
  scene = lattice_scene({13, 22, 19}, 3);
  EXPECT_LT(error_of(mrd_xml({19, 22, 13, 38, 44, 26}, {}, "cartesian"),
                     lines_of(scene, [](Index) { return true; }), {"--espirit-kernel", "4"}, 2),
            0.02);
  write_cfl(folder / "y", {19, 22, 13, 3}, scene.samples);
  EXPECT_LT(magnitude_error(image({"y", "--espirit-kernel", "4"}), scene.truth), 0.02);
}

TEST_P(MriCartesian, SetsOfMapsPassThroughFiles) {
  write_cfl(folder / "y", {side, side, 1, 6}, zero_filled(is_measured));
  ASSERT_THAT(fourfold({"mri", "maps", "y", "-o", "maps.h5", "--export", "sens.cfl"}, 2),
              Succeeded());
  EXPECT_THAT(read_text(folder / "sens.hdr"), HasSubstr("48 48 1 6 2 1"));
  const Complexes whole = image({"y"});
  for (const char* const maps : {"maps.h5", "sens"})
    EXPECT_LT(distance(image({"y", "--maps", maps}), whole), 1e-3) << maps;
  for (const char* const method : {"gridding", "tv", "wavelet"}) {
    write_cfl(folder / "y", {side, side, 1, 6}, scene.samples);
    EXPECT_LT(magnitude_error(image({"y", "--maps", "maps.h5", "--method", method}), scene.truth),
              0.02)
        << method;
  }
}

TEST_P(MriCartesian, WhatIsNotCartesianOrLacksACentreIsRefused) {
  write_mrd(folder / "epi.h5", header({}, "epi"), lines_of(scene, is_measured));
  expect_refused({"epi.h5"}, "epi.h5 holds no trajectory, and its header calls it EPI");
  write_mrd(folder / "even.h5", header(), lines_of(scene, is_even));
  expect_refused({"even.h5"}, "even.h5 is too small", 2);
  save("y.npy", {2, 40, 96},
       scene_of(Subject::organs, side, mri::golden_radial(40, 96), 2).measure(50, 1).samples);
  expect_refused({"y.npy"}, "y.npy holds no trajectory, and does not look Cartesian", 2);
}

}  // namespace
}  // namespace ff::test
