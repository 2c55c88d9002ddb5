// What the readers take from scanners' files, and what they refuse.
#include "tests/support/scanners.hpp"

#include "src/io/ole/compound_file.hpp"
#include "src/tomo/formats/scan_file.hpp"
#include "tests/support/balls.hpp"

namespace ff::test {
namespace {

auto are_near(const std::vector<double>& expected, double tolerance = 1e-6) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

Values frames_of(const Source& array) {
  return read_values<float>(*array, whole_box(array->shape()));
}

class Scanners : public testing::Test {
 protected:
  [[nodiscard]] tomo::Scan opened(const std::string& name, const std::string& content,
                                  const tomo::ScanOptions& options = {}) const {
    write_text(folder / name, content);
    return tomo::open_scan(folder / name, options);
  }

  [[nodiscard]] std::string cause(const std::string& name, const std::string& content) const {
    return refusal([&] { std::ignore = opened(name, content); });
  }

  static void expect_the_cone(const tomo::Scan& scan) {
    EXPECT_EQ(scan.stated.source_distance, 60);
    EXPECT_EQ(scan.stated.detector_distance, 120);
    EXPECT_THAT(scan.stated.pixel, are_near({0.75, 0.75}));
    EXPECT_EQ(scan.distance.value().value, 120);
    EXPECT_EQ(frames_of(scan.projections), counting(24));
  }

  Scratch folder;
  ScannerScan made;
};

TEST_F(Scanners, NikonStatesItsCentreAndRoll) {
  made.write_frames(folder / "SCAN_", 4, 1, counting(30));  // with one more, at 360 degrees
  const std::string header =
      "\xEF\xBB\xBF" + replaced(made.nikon(), "InitialAngle=0", "initialangle = 5");
  const tomo::Scan scan = opened("a.xtekct", header);
  expect_the_cone(scan);
  EXPECT_THAT(scan.degrees, are_near({-5, -95, -185, -275}));
  EXPECT_EQ(scan.stated.air_level, 50000);
  EXPECT_FALSE(scan.stated.center || scan.stated.roll);

  const tomo::Stated leaning =
      opened("a.xtekct", replaced(header, "Bottom=0", "Bottom=1.5")).stated;
  EXPECT_EQ(leaning.center, 2);
  EXPECT_NEAR(leaning.roll.value(), 45, 1e-9);
  const tomo::Stated moved =
      opened("a.xtekct", replaced(header, "Units", "ObjectOffsetX=-0.125\nObjectRoll=2\nUnits"))
          .stated;
  EXPECT_EQ(moved.center, 0.5);
  EXPECT_EQ(moved.roll, 2);
}

TEST_F(Scanners, NikonListsCountOnlyWhereUneven) {
  create_directory(Path(folder / "frames"));
  made.write_frames(folder / "frames/scan_", 4, 1, counting(24));
  const std::string header = replaced(made.nikon(), "FolderName=", "FolderName=D:\\CT\\Frames");
  write_text(folder / "scan.ang", "Proj Angle\r\n1: 1\r\n2: 91\r\n3: 181\r\n4: 271\r\n");
  EXPECT_THAT(opened("a.xtekct", header).degrees, are_near({0, -90, -180, -270}));
  write_text(folder / "scan_ctdata.txt", "a\n4\t1\nb\n1\t0\t0\n2\t222\t1\n3\t85\t2\n4\t100\t3\n");
  EXPECT_THAT(opened("a.xtekct", header).degrees, are_near({0, -222, -85, -100}));
  write_text(folder / "scan_ctdata.txt", "a\nb\nc\n1\t0\t0\n");
  EXPECT_THAT(warnings_of([&] { std::ignore = opened("a.xtekct", header); }),
              HasSubstr("no angle for view 2 of 4"));
}

TEST_F(Scanners, HeadersAreRefusedRatherThanMisread) {
  made.write_frames(folder / "scan_", 4, 1, counting(24));
  for (const auto& [part, by, message] :
       {std::tuple{"Object=60", "Object=60,5", "a decimal point and no comma"},
        {"Object=60", "Object=nan", "should be a number"},
        {"Object=60", "Object=600", "no less than \"SrcToObject\""},
        {"SrcToObject=60", "", "has no \"SrcToObject\" under [XTekCT]"},
        {"Units=mm", "Units=in", "Units=in"},
        {"Units=mm", "ObjectTilt=30", "ObjectTilt=30"},
        {"Units=mm", "Projections=3", "stands 2 times"},
        {"Projections=4", "Projections=99999999", "from 1 to 1048576"},
        {"Projections=4", "Projections=5", "scan_0005.tif is missing"},
        {"PixelsX=3", "PixelsX=6", "its frames are 4 x 2 x 3"}})
    EXPECT_THAT(cause("a.xtekct", replaced(made.nikon(), part, by)), HasSubstr(message));
  EXPECT_THAT(cause("a.log", replaced(made.skyscan(), "ROUND", "SPIRAL")),
              HasSubstr("Scanning Trajectory=SPIRAL"));
  EXPECT_THAT(cause("a.log", replaced(made.skyscan(), "Positions=1", "Positions=2")),
              HasSubstr("Offset Positions=2"));
  EXPECT_THAT(cause("a.pca", replaced(made.waygate(), "Active=0", "Active=1")),
              HasSubstr("[Trajectory]"));
}

TEST_F(Scanners, SkyScanDropsOnlyARepeatedView) {
  made.write_frames(folder / "scan", 8, 0, counting(30));
  write_text(folder / "scan_arc00000000.tif", "no view");
  const tomo::Scan scan = opened("scan.log", made.skyscan());
  expect_the_cone(scan);
  EXPECT_THAT(scan.degrees, are_near({0, 90, 180, 270}));
  const tomo::Scan part = opened("scan.log", replaced(replaced(made.skyscan(), "=90", "=50"), "=CC",
                                                      "=cw\r\nOptical Axis (line)= 1"));
  EXPECT_THAT(part.degrees, are_near({0, -50, -100, -150, -200}));
  EXPECT_EQ(part.stated.center_row, 1);
}

TEST_F(Scanners, WaygateFollowsItsProtocolAndTheAxes) {
  made.write_frames(folder / "scan", 5, 1, counting(30));
  expect_the_cone(opened("scan.pca", made.waygate()));
  write_text(folder / "scan.pcp",
             "datos|x\r\nImgNr\tU\tRotPos\r\n1\t9\t0\r\n3\t9\t170\r\n2\t9\t80\r\n4\t9\t275\r\n");
  const std::string header =
      replaced(made.waygate(), "Y=0.25", "Y=0.5\r\ncx=1\r\ncy=0.25\r\nCalibValue=0.5");
  const tomo::Scan scan = opened("scan.pca", header);
  EXPECT_THAT(scan.degrees, are_near({0, 80, 170, 275}));
  EXPECT_THAT(scan.stated.pixel, are_near({1.5, 0.75}));
  EXPECT_EQ(scan.stated.center, 1.5);
  const tomo::Scan turned = opened("scan.pca", header, {"view,column,row"});
  EXPECT_THAT(turned.stated.pixel, are_near({0.75, 1.5}));
  EXPECT_EQ(turned.stated.center, 0.25);
  EXPECT_EQ(turned.stated.center_row, 1.5);
}

TEST_F(Scanners, AFolderStandsForItsOneHeader) {
  made.write_frames(folder / "scan", 4, 0, counting(30));
  for (const char* const name : {"scan.log", "scan_rec.log", "._scan.log"})
    write_text(folder / name, made.skyscan());
  for (const char* const name : {"job.log", "export.mrc"}) write_text(folder / name, "other");
  expect_the_cone(tomo::open_scan(folder.path(), {}));
  write_text(folder / "scan~01.log", made.skyscan());
  EXPECT_THAT(refusal([&] { tomo::open_scan(folder.path(), {}); }),
              HasSubstr("2 scans (scan.log, scan~01.log)"));
}

TEST_F(Scanners, ZeissFramesSpanStorages) {
  const std::string name = folder / "a.txrm";
  if (!io::reads_compound_files()) {
    EXPECT_THAT(cause("a.txrm", "x"), HasSubstr("needs libgsf"));
    return;
  }
  auto streams = made.zeiss(counting(24));
  streams["Alignment/X-Shifts"] = bytes_as<float>({1, 2, 3, 4});
  streams["Alignment/Y-Shifts"] = bytes_as<float>({0, 0, -1, 0});
  write_compound_file(name, streams);
  const tomo::Scan scan = tomo::open_scan(name, {});
  expect_the_cone(scan);
  EXPECT_THAT(scan.degrees, are_near({0, 90, 180, 270}));
  EXPECT_THAT(scan.stated.shifts, are_near({0, -1, 0, -2, 1, -3, 0, -4}));
  EXPECT_EQ(frames_of(scan.flats), Values(6, 50000));

  write_compound_file(name, ScannerScan{{102, 2, 3}}.zeiss(counting(612)));
  EXPECT_EQ(read_values<float>(*tomo::open_scan(name, {}).projections, {{99, 102}, {1, 2}, {2, 3}}),
            (Values{599, 605, 611}));

  for (const auto& [stream, bytes, message] :
       {std::tuple{"ImageData1/Image3", std::string("short"), "Image3 has 5 bytes, not 12"},
        {"ImageInfo/Angles", bytes_as<float>({0}), "Angles has 1 of 4"},
        {"ImageInfo/DataType", bytes_as<std::int32_t>({3}), "DataType is 3"},
        {"ImageInfo/ImageWidth", bytes_as<std::int32_t>({1e9}), "from 1 to 65536"},
        {"ImageInfo/StoRADistance", bytes_as<float>({60, 60, 70, 60}), "varies from 60 to 70"}}) {
    auto damaged = streams;
    damaged[stream] = bytes;
    write_compound_file(name, damaged);
    EXPECT_THAT(refusal([&] { tomo::open_scan(name, {}); }), HasSubstr(message));
  }
}

TEST_F(Scanners, TiltSeriesFindTheirAngles) {
  const std::string frames = bytes_as<float>(counting(6));
  const tomo::Scan fei =
      opened("a.mrc", mrc_bytes({2, 1, 3}, frames, {.stamped = false, .fei_tilts = {-60, 60}}));
  EXPECT_THAT(fei.degrees, are_near({-60, 60}));
  EXPECT_THAT(fei.stated.pixel, are_near({2e-6, 2e-6}, 1e-12));
  EXPECT_EQ(frames_of(fei.projections), counting(6));

  const std::string plain = mrc_bytes({2, 1, 3}, frames, {.angstroms = 10});
  EXPECT_THAT(opened("a.st", plain).degrees, testing::IsEmpty());
  write_text(folder / "a.rawtlt", "-3\n3\n");
  write_text(folder / "a.tlt", "-3.5\n3.5\n");
  EXPECT_THAT(opened("a.st", plain).degrees, are_near({-3, 3}));
  const tomo::Scan aligned = opened("a.ali", plain, {"view,column,row"});
  EXPECT_THAT(aligned.degrees, are_near({-3.5, 3.5}));
  EXPECT_THAT(aligned.stated.pixel, are_near({1e-6, 2e-6}, 1e-12));
}

TEST_F(Scanners, TiltSeriesShowWhichWayTheirAxisRuns) {
  tomo::ScanOptions turning;
  turning.turns = true;
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    BallScan balls{.views = 16,
                   .rows = 40,
                   .columns = 48,
                   .degrees = 120,
                   .center = 23.5,
                   .radius = seed % 3 == 0 ? 30.0 : 16.0,
                   .height = 12,
                   .cylinder = seed % 2 == 0,
                   .seed = seed};
    for (std::uint64_t i = 0; i < 32; ++i) balls.shifts.push_back(3 * std::sin(i * i + seed));
    const Values upright = balls.frames();
    Values lying(upright.size());
    for (std::size_t i = 0; i < lying.size(); ++i)
      lying[i] = upright[i / 1920 * 1920 + i % 40 * 48 + i / 40 % 48];
    for (const auto& [shape, values, axes] : {std::tuple(Shape{16, 40, 48}, upright, ""),
                                              {Shape{16, 48, 40}, lying, "view,column,row"}}) {
      const tomo::Scan scan = opened("a.mrc", mrc_bytes(shape, bytes_as<float>(values)), turning);
      EXPECT_EQ(scan.found_axes, axes) << seed;
      EXPECT_TRUE(frames_of(scan.projections) == upright) << seed;
    }
  }
  const std::string blank = mrc_bytes({8, 16, 16}, bytes_as<float>(Values(2048, 1)));
  EXPECT_THAT(warnings_of([&] { std::ignore = opened("b.mrc", blank, turning); }),
              HasSubstr("do not show which way"));
}

/// A flat, and then three views.
void write_nexus_cone(const Hdf5Writer& file, float source_metres) {
  const std::string detector = "/entry/instrument/detector/";
  file.text("/entry/definition", "NXtomo");
  file.numbers(detector + "data", {4, 2, 3}, counting(24));
  file.numbers(detector + "image_key", {4}, {1, 0, 0, 0});
  file.numbers("/entry/sample/rotation_angle", {4}, {0, 0, 60, 120});
  for (const auto& [name, value, units] :
       {std::tuple{detector + "distance", 500.0F, "mm"},
        {detector + "x_pixel_size", 500.0F, "micron"},
        {detector + "y_pixel_size", 250.0F, "um"},
        {"/entry/instrument/source/distance", source_metres, "m"}}) {
    file.numbers(name, {}, {value});
    file.attribute(name, "units", units);
  }
}

TEST_F(Scanners, NxtomoMakesAConeOnlyOfANearSource) {
  write_nexus_cone(Hdf5Writer(folder / "near.nx"), -0.5);
  const tomo::Stated near = tomo::open_scan(folder / "near.nx", {}).stated;
  EXPECT_NEAR(near.source_distance.value(), 500, 1e-9);
  EXPECT_THAT(near.pixel, are_near({0.25, 0.5}));
  EXPECT_TRUE(near.pixel_needs_distances);
  write_nexus_cone(Hdf5Writer(folder / "far.nx"), -145);
  const tomo::Stated far = tomo::open_scan(folder / "far.nx", {}).stated;
  EXPECT_FALSE(far.source_distance);
  EXPECT_THAT(far.pixel, testing::IsEmpty());
}

TEST_F(Scanners, NxtomoTranslationsBecomeShifts) {
  const auto shifts = [&](const Values& places, const std::string& units, bool read = true) {
    {
      const Hdf5Writer file(folder / "a.nx");
      write_nexus_cone(file, -0.5);
      for (const char* const name :
           {"/entry/sample/x_translation", "/entry/sample/y_translation"}) {
        file.numbers(name, {4}, places);
        if (!units.empty()) file.attribute(name, "units", units);
      }
    }
    return tomo::open_scan(folder / "a.nx", {.axes = "", .read_shifts = read}).stated.shifts;
  };
  EXPECT_THAT(shifts({99, 6, 7, 8}, "mm"), are_near({8, -4, 0, 0, -8, 4}));
  EXPECT_THAT(shifts({99, 7, 7, 7}, ""), testing::IsEmpty());  // it moved only for the flat
  EXPECT_THAT(shifts({99, 6, 7, 8}, "nm"), testing::IsEmpty());
  EXPECT_THAT(refusal([&] { shifts({99, 6, 7, 8}, ""); }),
              HasSubstr("y_translation varies by 2 between the views, but has no units"));
  EXPECT_THAT(shifts({99, 6, 7, 8}, "", false), testing::IsEmpty());
}

/// Marks the file as the ESRF's, of that version.
void write_esrf_marks(const Hdf5Writer& file, const std::string& version) {
  file.numbers("/entry/instrument/detector/image_key_control", {4}, {1, 0, 0, 0});
  file.attribute("/entry", "version", version);
}

TEST_F(Scanners, NxtomoStatesFlipsInEachOfItsForms) {
  struct Case {
    std::string version;
    std::string dataset;
    float value;
    std::pair<bool, bool> rows_and_columns;
  };
  const auto flips = [&](const tomo::ScanOptions& options) {
    const tomo::Flips stated = tomo::open_scan(folder / "a.nx", options).stated.flips;
    return std::pair(stated.rows, stated.columns);
  };
  for (const Case& each : {Case{"1.2", "y_flipped", 1, {true, false}},
                           {"1.2", "x_flipped", 1, {false, true}},
                           {"1.2", "x_flipped", 0, {false, false}},
                           {"1.4", "transformations/ry", 180, {true, false}},
                           {"1.4", "transformations/rz", 180, {false, true}},
                           {"2.1", "transformations/rx", 180, {true, false}},
                           {"2.1", "transformations/ry", -180, {false, true}},
                           {"2.1", "transformations/ry", 360, {false, false}},
                           {"2.1", "transformations/rz", 180, {true, true}}}) {
    {
      const Hdf5Writer file(folder / "a.nx");
      write_nexus_cone(file, -0.5);
      write_esrf_marks(file, each.version);
      file.numbers("/entry/instrument/detector/" + each.dataset, {}, {each.value});
    }
    SCOPED_TRACE(each.version + " " + each.dataset);
    const auto [rows, columns] = each.rows_and_columns;
    EXPECT_EQ(flips({}), each.rows_and_columns);
    EXPECT_EQ(flips({.axes = "view,column,row"}), std::pair(columns, rows));
    EXPECT_EQ(flips({.axes = "", .read_headers = false}), std::pair(false, false));
  }
}

TEST_F(Scanners, ANexusDetectorsOtherTurnsAreWarnedOf) {
  const auto warnings = [&](const std::string& name, float value, const std::string& type) {
    {
      const Hdf5Writer file(folder / "a.nx");
      write_nexus_cone(file, -0.5);
      const std::string dataset = "/entry/instrument/detector/transformations/" + name;
      file.numbers(dataset, {}, {value});
      file.attribute(dataset, "transformation_type", type);
      H5Lcreate_soft("/nowhere", file.file(), (dataset + "_lost").c_str(), H5P_DEFAULT,
                     H5P_DEFAULT);
    }
    return warnings_of([&] { tomo::open_scan(folder / "a.nx", {}); });
  };
  EXPECT_THAT(warnings("rz", 90, "rotation"), HasSubstr("rz turns the detector by 90 degrees"));
  EXPECT_THAT(warnings("roll", 180, "rotation"),
              HasSubstr("roll turns the detector by 180 degrees"));
  EXPECT_EQ(warnings("rz", 180, "rotation"), "");
  EXPECT_EQ(warnings("roll", 0, "rotation"), "");
  EXPECT_EQ(warnings("height", 2, "translation"), "");
}

TEST_F(Scanners, ASingleFlatFollowsTheAxesOfSquareFrames) {
  write_npy(folder / "views.npy", {3, 2, 2}, counting(12));
  write_npy(folder / "flat.npy", {2, 2}, counting(4));
  const auto flat = [&](const std::string& axes) {
    const Source views = tomo::open_scan(folder / "views.npy", {.axes = axes}).projections;
    const Source frames = tomo::as_frames(
        tomo::open_frames(folder / "flat.npy", tomo::FrameKind::flat), *views, axes);
    return read_values<float>(*frames, whole_box(frames->shape()));
  };
  EXPECT_THAT(flat("view,column,row"), testing::ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(flat("view,row,column"), testing::ElementsAre(0, 1, 2, 3));
}

TEST_F(Scanners, NxtomoTranslationsFollowTheFilesFrameAndFlips) {
  const auto shifts = [&](const std::string& version, const std::string& axis, float flipped) {
    {
      const Hdf5Writer file(folder / "a.nx");
      write_nexus_cone(file, -145);
      write_esrf_marks(file, version);
      file.numbers("/entry/instrument/detector/x_flipped", {}, {flipped});
      file.numbers("/entry/sample/" + axis + "_translation", {4}, {0, 6, 7, 8});
      file.attribute("/entry/sample/" + axis + "_translation", "units", "px");
    }
    return tomo::open_scan(folder / "a.nx", {}).stated.shifts;
  };
  EXPECT_THAT(shifts("1.4", "z", 0), are_near({1, 0, 0, 0, -1, 0}));
  EXPECT_THAT(shifts("1.4", "y", 0), are_near({0, -1, 0, 0, 0, 1}));
  EXPECT_THAT(shifts("1.4", "y", 1), are_near({0, 1, 0, 0, 0, -1}));
  EXPECT_THAT(shifts("1.4", "x", 0), testing::IsEmpty());
  EXPECT_THAT(shifts("2.1", "y", 0), are_near({1, 0, 0, 0, -1, 0}));
}

TEST_F(Scanners, NexusNeedsNoDefinition) {
  {
    const Hdf5Writer file(folder / "a.nxs");
    file.numbers("/entry/camera/data", {4, 2, 3}, counting(24));
    file.attribute("/entry/camera", "NX_class", "NXdata");
    file.numbers("/entry/camera/proton_charge", {4}, {1, 2, 3, 4});
    file.numbers("/entry/camera/tilt_angle", {4}, {1, 1, 1, 1});
    file.numbers("/entry/instrument/stage/position", {4}, {0, 0, 0, 90});
    file.numbers("/entry/instrument/keys/image_key", {4}, {2, 1, 0, 0});
    H5Lcreate_soft("/entry/instrument/stage/position", file.file(), "/entry/camera/ss1_rot",
                   H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_hard(file.file(), "/entry/camera/data", file.file(), "/entry/instrument/stage/data",
                   H5P_DEFAULT, H5P_DEFAULT);
  }
  for (const char* const name : {"a.nxs", "a.nxs:/entry", "a.nxs:/entry/camera/data", ""}) {
    const tomo::Scan scan = tomo::open_scan(folder / name, {});
    EXPECT_THAT(scan.degrees, are_near({0, 90})) << name;
    EXPECT_EQ(frames_of(scan.flats)[0], 6);
    EXPECT_EQ(frames_of(scan.projections)[0], 12);
  }
}

TEST(ScannerReferences, NikonHeader) {
  const Path file = data_file("tomo/settings.xtekct");
  FF_NEEDS_DATA(file);
  const std::string message = refusal([&] { tomo::open_scan(file, {}); });
  for (const char* const part : {"3142 views of 2000 x 2000", "76.7193 mm", "1127.464 mm",
                                 "0.0136092 mm", "SNO20160707_R02_01_Cu025_0001.tif is missing"})
    EXPECT_THAT(message, HasSubstr(part));
}

TEST(ScannerReferences, ZeissFrame) {
  const Path file = data_file("tomo/chip.xrm");
  FF_NEEDS_DATA(file);
  if (!io::reads_compound_files()) GTEST_SKIP() << "this build has no libgsf";
  const tomo::Scan scan = tomo::open_scan(file, {});
  EXPECT_EQ(scan.projections->shape(), (Shape{1, 512, 512}));
  EXPECT_EQ(read_values<float>(*scan.projections, {{0, 1}, {0, 1}, {0, 2}}), (Values{15, 15}));
  EXPECT_EQ(read_values<float>(*scan.flats, {{0, 1}, {0, 1}, {0, 2}}), (Values{82, 75}));
  EXPECT_THAT(scan.degrees, are_near({0.06}));
  EXPECT_THAT(scan.stated.pixel, are_near({7.7895e-5, 7.7895e-5}, 1e-9));
  EXPECT_FALSE(scan.stated.source_distance);
}

TEST(ScannerReferences, FeiTiltSeries) {
  const Path file = data_file("tomo/needle.mrc");
  FF_NEEDS_DATA(file);
  tomo::Scan scan;
  EXPECT_THAT(warnings_of([&] { scan = tomo::open_scan(file, {}); }),
              HasSubstr("about a horizontal axis"));
  EXPECT_EQ(scan.projections->shape(), (Shape{77, 80, 80}));
  EXPECT_NEAR(scan.degrees.front(), -76, 0.1);
  EXPECT_NEAR(scan.degrees.back(), 76, 0.1);
  EXPECT_THAT(scan.stated.pixel, are_near({6.72e-6, 6.72e-6}, 1e-12));
}

}  // namespace
}  // namespace ff::test
