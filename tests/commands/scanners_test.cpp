// Scanners' files need no option, and exports carry their scale.
#include "tests/support/scanners.hpp"

#include <fmt/format.h>
#include <tiffio.h>

#include <cmath>

#include "src/io/ole/compound_file.hpp"
#include "src/io/raw/mrc.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

class ScannerCommands : public CommandTest {
 protected:
  [[nodiscard]] Values volume_from(const Words& options, int ranks = 0) const {
    EXPECT_THAT(fourfold(Words{"tomo", "recon", "-o", "out.h5", "--overwrite"} + options, ranks),
                Succeeded());
    return read_array(folder / "out.h5:/volume");
  }

  /// The counts of a box that lies off the axis, so that the sense of rotation shows.
  [[nodiscard]] Values counts_of(const Words& geometry) const {
    Values box(std::size_t{6} * 16 * 16);
    for (Index i = 0; i < std::ssize(box); ++i)
      box[i] = i / 256 > 1 && i / 16 % 16 / 3 == 2 && i % 16 / 4 == 2 ? 0.5F : 0;
    write_npy(folder / "box.npy", {6, 16, 16}, box);
    EXPECT_THAT(fourfold(Words{"tomo", "project", "box.npy", "--views", "24", "--detector", "6,20",
                               "-o", "views.h5", "--overwrite"} +
                         geometry),
                Succeeded());
    Values counts = read_array(folder / "views.h5:/projections");
    for (float& value : counts) value = std::round(50000 * std::exp(-value));
    write_npy(folder / "counts.npy", made.shape, counts, "<u2");
    return counts;
  }

  /// An NXtomo file of the views, after a flat. `lengths` are in mm.
  void write_nxtomo(Values counts, const std::map<std::string, Values>& lengths) const {
    const Hdf5Writer file(folder / "scan.nx");
    counts.insert(counts.begin(), 120, 50000);
    Values keys(25);
    keys[0] = 1;
    Values angles = counting(25);
    for (float& angle : angles) angle = 15 * (angle - 1);
    file.text("/entry/definition", "NXtomo");
    file.numbers("/entry/instrument/detector/data", {25, 6, 20}, counts);
    file.numbers("/entry/instrument/detector/image_key", {25}, keys);
    file.numbers("/entry/sample/rotation_angle", {25}, angles);
    for (const auto& [name, values] : lengths) {
      file.numbers("/entry/" + name, {std::ssize(values)}, values);
      file.attribute("/entry/" + name, "units", "mm");
    }
  }

  ScannerScan made{{24, 6, 20}};
  Words centered{"--center", "9.5"};
  Words plain = Words{"counts.npy", "--air-level", "50000"} + centered;
  Words cone{"--source-distance", "60", "--detector-distance", "120", "--pixel", "0.75"};
  Words forwards{"--angle-range", "0,360"};
};

TEST_F(ScannerCommands, EachFormatGivesThePlainArraysVolume) {
  const Words backwards{"--angle-range", "0,-360"};
  for (const char* const name : {"nikon", "skyscan", "waygate"})
    create_directory(Path(folder / name));
  made.write_frames(folder / "nikon/scan_", 4, 1, counts_of(cone + backwards));
  write_text(folder / "nikon/scan.xtekct", made.nikon());
  Values expected = volume_from(plain + cone + backwards);
  EXPECT_LT(distance(volume_from(Words{"nikon"} + centered), expected), 1e-5);
  EXPECT_THAT(fourfold({"info", "nikon"}).out, HasSubstr("voxels of 0.25 mm"));

  const Values counts = counts_of(cone + forwards);
  expected = volume_from(plain + cone + forwards);
  made.write_frames(folder / "skyscan/scan", 4, 0, counts);
  write_text(folder / "skyscan/scan.log", made.skyscan());
  made.write_frames(folder / "waygate/scan", 5, 1, counts);
  write_text(folder / "waygate/scan.pca", made.waygate());
  write_nxtomo(counts, {{"instrument/source/distance", {-60}},
                        {"instrument/detector/distance", {120}},
                        {"instrument/detector/x_pixel_size", {0.75}}});
  for (const char* const name : {"skyscan/scan.log", "waygate", "scan.nx"})
    EXPECT_LT(distance(volume_from(Words{name} + centered), expected), 1e-5) << name;
  if (!io::reads_compound_files()) return;
  write_compound_file(folder / "scan.txrm", made.zeiss(counts));
  EXPECT_LT(distance(volume_from(Words{"scan.txrm"} + centered, 2), expected), 1e-5);
}

TEST_F(ScannerCommands, AFlippedDetectorGivesTheSameVolume) {
  struct Case {
    Words geometry;
    Words method;
    std::string axis;  ///< about which the detector is turned over
  };
  const Words sirt{"--method", "sirt", "--iterations", "3"};
  for (const Case& each : {Case{{}, {}, "x"},
                           {cone, {}, "x"},
                           {cone, {}, "y"},
                           {cone, sirt, "z"},
                           {{"--laminography", "20"}, sirt, "y"}}) {
    const Values counts = counts_of(each.geometry + forwards);
    const Words job = Words{"scan.nx", "--no-find-direction", "--detector-tilt", "0"} + centered +
                      each.geometry + each.method;
    write_nxtomo(counts, {});
    const Values expected = volume_from(job);
    Values stored(counts.size());
    for (Index i = 0; i < std::ssize(counts); ++i) {
      const Index row = each.axis == "y" ? i / 20 % 6 : 5 - i / 20 % 6;
      const Index column = each.axis == "x" ? i % 20 : 19 - i % 20;
      stored[i / 120 * 120 + row * 20 + column] = counts[i];
    }
    write_nxtomo(stored, {{"instrument/detector/transformations/r" + each.axis, {180}}});
    EXPECT_LT(distance(volume_from(job, 2), expected), 1e-4)
        << testing::PrintToString(job) << each.axis;
  }
}

TEST_F(ScannerCommands, AResumedBackProjectionKeepsTheFilesGeometry) {
  write_nxtomo(counts_of(cone + forwards), {{"instrument/source/distance", {-60}},
                                            {"instrument/detector/distance", {120}},
                                            {"instrument/detector/x_pixel_size", {0.75}},
                                            {"instrument/detector/y_flipped", {1}}});
  const Words job{"tomo", "backproject",    "scan.nx", "--shape",  "48,128,128", "--voxel",
                  "0.03", "--memory-limit", "2MB",     "--resume", "-o"};
  ASSERT_THAT(fourfold(job + Words{"unbroken.h5"}), Succeeded());
  ASSERT_THAT(run_on(Device::cpu, job + Words{"out.h5"}, 0, told_to_stop()), Stopped());
  const Outcome resumed = fourfold(job + Words{"out.h5"});
  ASSERT_THAT(resumed, Succeeded());
  EXPECT_THAT(resumed.out, HasSubstr("resuming from"));
  EXPECT_LT(
      distance(read_array(folder / "out.h5:/volume"), read_array(folder / "unbroken.h5:/volume")),
      1e-5);
}

TEST_F(ScannerCommands, ATiltSeriesIsPerMillimetre) {
  const Values counts = counts_of(forwards);
  Values tilts = counting(24);
  for (float& tilt : tilts) tilt *= 15;
  write_text(folder / "scan.st", mrc_bytes(made.shape, bytes_as<std::uint16_t>(counts),
                                           {.mode = 6, .stamped = false, .fei_tilts = tilts}));
  const Values expected = volume_from(plain + forwards + Words{"--pixel", "2e-6"});
  EXPECT_LT(distance(volume_from(Words{"scan.st", "--air-level", "50000"} + centered), expected),
            1e-4);
}

TEST_F(ScannerCommands, ADamagedZeissFileGetsOneMessage) {
  if (!io::reads_compound_files()) GTEST_SKIP() << "this build has no libgsf";
  write_compound_file(folder / "scan.txrm", made.zeiss(counting(2880)));
  const std::string sound = read_text(folder / "scan.txrm");
  for (const std::string& damaged :
       {sound.substr(0, sound.size() / 2),
        std::string(sound).replace(sound.size() - 512, 64, 64, '\1')}) {
    write_text(folder / "scan.txrm", damaged);
    const Outcome outcome = fourfold({"info", "scan.txrm"});
    EXPECT_THAT(outcome, Refused("scan.txrm is truncated or damaged"));
    EXPECT_EQ(occurrences(outcome.errors, "\n"), 2) << outcome;
  }
}

TEST_F(ScannerCommands, ExportsCarryTheirScale) {
  const Values counts = counts_of(forwards);
  write_nxtomo(counts, {{"instrument/detector/x_pixel_size", {0.002}}});
  made.write_frames(folder / "scan", 5, 1, counts);
  write_text(folder / "scan.pca", made.waygate());
  struct Case {
    Words options;
    double width;  ///< in the TIFF's unit, as is the spacing
    double spacing;
    bool metric = true;
  };
  for (const Case& each : {Case{{"scan.pca"}, 0.025, 0.025},
                           {{"scan.nx", "--bin", "1,2"}, 4e-4, 2e-4},
                           {{"scan.nx", "--voxel", "1.5"}, 3e-4, 3e-4},
                           {{"scan.nx", "--pixel", "0.1"}, 0.1, 0.1, false}}) {
    const Values volume =
        volume_from(each.options + centered + Words{"--export", "v.tif", "--export", "v.mrc"});
    EXPECT_EQ(read_array(folder / "v.tif"), volume);
    EXPECT_EQ(read_array(folder / "v.mrc"), volume);
    const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(
        TIFFOpen((folder / "v.tif").c_str(), "r"), TIFFClose);
    float resolution = 0;
    std::uint16_t unit = 0;
    const char* description = "";
    TIFFGetField(tiff.get(), TIFFTAG_XRESOLUTION, &resolution);
    TIFFGetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, &unit);
    TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
    EXPECT_NEAR(resolution * each.width, 1, 1e-5);
    EXPECT_EQ(unit, each.metric ? RESUNIT_CENTIMETER : RESUNIT_NONE);
    const std::string text = description;
    EXPECT_THAT(text, HasSubstr(each.metric ? "\nunit=cm\n" : "\nunit=unit\n"));
    EXPECT_NEAR(std::stod(text.substr(text.find("spacing=") + 8)) / each.spacing, 1, 1e-5);
    const std::vector<double> voxel = io::open_mrc(folder / "v.mrc").voxel;
    EXPECT_NEAR(voxel.empty() ? 0 : 100 * voxel[2] / each.width, each.metric ? 1 : 0, 1e-5);
  }
}

TEST_F(ScannerCommands, LargeArraysComeBeforeScalars) {
  {
    const Hdf5Writer file(folder / "many.h5");
    for (int i = 0; i < 200; ++i) file.numbers(fmt::format("/a/motor{}", i), {}, {1});
    file.numbers("/z/frames", {4, 2, 3}, counting(24));
  }
  const std::string listing = fourfold({"info", "many.h5"}).out;
  EXPECT_LT(listing.find("/z/frames: 4 x 2 x 3"), listing.find("/a/motor"));
  EXPECT_THAT(listing, HasSubstr("and 189 more"));
  EXPECT_THAT(fourfold({"tomo", "recon", "many.h5", "-o", "out.h5"}),
              Refused("as in many.h5:/z/frames"));
}

}  // namespace
}  // namespace ff::test
