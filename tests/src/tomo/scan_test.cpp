#include "src/tomo/prepare/scan.hpp"

#include "src/io/open_array.hpp"
#include "src/tomo/formats/scan_file.hpp"
#include "src/tomo/geometry/geometry.hpp"
#include "src/tomo/geometry/shifts.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

using namespace tomo;
using testing::ElementsAre;

Values all_of(const Source& source) {
  return read_values<float>(*source, whole_box(source->shape()));
}

class Scans : public testing::Test {
 protected:
  /// Frame i holds 2 i and 2 i + 1.
  static void add_entry(const Hdf5Writer& file, const std::string& entry, Index frames = 8) {
    const std::string detector = entry + "/instrument/detector/";
    file.text(entry + "/definition", "NXtomo");
    file.numbers(detector + "data", {frames, 1, 2}, counting(2 * frames), H5T_STD_U16BE);
    file.numbers(detector + "image_key", {8}, {2, 1, 0, 3, 0, 0, 1, 0}, H5T_NATIVE_DOUBLE);
    file.numbers(detector + "image_key_control", {8}, {2, 1, 0, 3, 0, 0, 1, -1}, H5T_NATIVE_INT);
    file.numbers(detector + "x_pixel_size", {}, {6.5});
    file.attribute(detector + "x_pixel_size", "units", "um");
    file.numbers(entry + "/sample/rotation_angle", {8}, {NAN, NAN, 0, 5, 60, 120, 0, 90});
  }

  Scratch folder;
  std::string name = folder / "scan.h5";
};

TEST_F(Scans, NxtomoFramesAreSortedByTheirKeys) {
  add_entry(Hdf5Writer(name), "/entry1/tomo_entry");
  const Scan scan = open_scan(name, {});
  EXPECT_THAT(all_of(scan.projections), ElementsAre(4, 5, 8, 9, 10, 11));
  EXPECT_THAT(all_of(scan.flats), ElementsAre(2, 3, 12, 13));
  EXPECT_THAT(all_of(scan.darks), ElementsAre(0, 1));
  EXPECT_THAT(scan.degrees, ElementsAre(0, 60, 120));
  EXPECT_EQ(scan.pixel_size.value_or(Recorded{}).value, 6.5);
  EXPECT_EQ(scan.pixel_size.value_or(Recorded{}).units, "um");
}

TEST_F(Scans, OneOfSeveralNxtomoEntriesMustBeNamed) {
  {
    const Hdf5Writer file(name);
    add_entry(file, "/a");
    add_entry(file, "/b", 7);
  }
  EXPECT_THAT(refusal([&] { open_scan(name, {}); }), HasSubstr("2 NXtomo scans (/a, /b)"));
  EXPECT_EQ(open_scan(name + ":/a", {}).degrees.size(), 3U);
  EXPECT_EQ(open_scan(name + ":/a/instrument/detector/data", {}).degrees.size(), 3U);
  EXPECT_THAT(refusal([&] { open_scan(name + ":/b", {}); }), HasSubstr("image_key lists 8 frames"));
}

TEST_F(Scans, AnNxtomoEntryMayLieInAnotherFile) {
  add_entry(Hdf5Writer(folder / "entry.nx"), "/entry");
  H5Lcreate_external("entry.nx", "/entry", Hdf5Writer(name).file(), "/linked", H5P_DEFAULT,
                     H5P_DEFAULT);
  EXPECT_THAT(open_scan(name, {}).degrees, ElementsAre(0, 60, 120));
  EXPECT_THAT(input_log().files(), testing::Contains(Path(folder / "entry.nx")));
}

TEST_F(Scans, FlatsFollowTheAxesOfTheDataAndBlankOnesAreLeftOut) {
  {
    const Hdf5Writer file(name);
    file.numbers("/exchange/data", {2, 3, 1}, counting(6));
    file.numbers("/exchange/data_white", {2, 2, 1}, {101, 900, 102, 800});
    file.numbers("/exchange/data_dark", {2, 1}, {100, 100});
  }
  Scan scan = open_scan(name, {"row,view,column"});
  EXPECT_THAT(all_of(scan.flats), ElementsAre(101, 102, 900, 800));
  EXPECT_THAT(warnings_of([&] { drop_blank_flats(scan); }), HasSubstr("1 of the 2 flats"));
  EXPECT_THAT(all_of(scan.flats), ElementsAre(900, 800));
}

TEST_F(Scans, DataExchangeHonoursAxesAndUnits) {
  {
    const Hdf5Writer file(name);
    file.numbers("/exchange/data", {2, 3, 2}, counting(12));
    file.attribute("/exchange/data", "axes", "y:theta:x");
    file.numbers("/exchange/data_white", {2, 2}, {5, 6, 7, 8});
    file.numbers("/exchange/data_dark", {1, 2, 2}, {});
    file.numbers("/exchange/theta", {3}, {0, 1, 2});
    file.attribute("/exchange/theta", "units", "Radians");
  }
  for (const std::string& spelling : {name, name + ":/exchange", name + ":/exchange/data"}) {
    const Scan scan = open_scan(spelling, {});
    EXPECT_THAT(all_of(scan.projections), ElementsAre(0, 1, 6, 7, 2, 3, 8, 9, 4, 5, 10, 11));
    EXPECT_EQ(scan.flats->shape(), (Shape{1, 2, 2}));
    EXPECT_EQ(scan.darks, nullptr);
    EXPECT_NEAR(scan.degrees[2], 114.591559, 1e-6);
  }
}

TEST_F(Scans, DataExchangeWithoutThetaFallsBackInOrder) {
  const auto write = [&](bool steps) {
    const Hdf5Writer file(name);
    file.numbers("/exchange/data", {3, 1, 2}, counting(6));
    if (!steps) return;
    file.numbers("/process/acquisition/rotation/rotation_start", {1}, {10});
    file.numbers("/process/acquisition/rotation/rotation_step", {}, {0.5});
  };
  write(true);
  EXPECT_THAT(open_scan(name, {}).degrees, ElementsAre(10, 10.5, 11));
  write(false);
  EXPECT_THAT(open_scan(name, {}).degrees, ElementsAre(0, 90, 180));
  EXPECT_THAT(warnings_of([&] { open_scan(name, {}); }), HasSubstr("holds no angles"));
}

TEST_F(Scans, AnAbortedScanIsNotTakenForZeros) {
  Hdf5Writer(name).numbers("/exchange/data", {4, 1, 2}, {});
  EXPECT_THAT(refusal([&] { open_scan(name, {}); }), HasSubstr("never written"));
  {
    const Hdf5Writer file(name);
    file.numbers("/exchange/data", {4, 1, 2}, {}, H5T_NATIVE_FLOAT, *chunked({1, 1, 2}));
    const io::Handle data(H5Dopen2(file.file(), "/exchange/data", H5P_DEFAULT));
    H5Dwrite(*data, H5T_NATIVE_FLOAT, *io::dataspace_of({6}),
             *io::select_box(*data, {{0, 3}, {0, 1}, {0, 2}}), H5P_DEFAULT, counting(6).data());
  }
  EXPECT_THAT(warnings_of([&] { open_scan(name, {}); }), HasSubstr("25 % of"));
}

TEST_F(Scans, TitledVectorsMustBeInOrder) {
  const auto outcome = [&](const std::string& title) {
    write_text(folder / "a.csv", title + "\n0,-1,0,0,0,0,1,0,0,0,0,1\n");
    return refusal([&] { tomo::read_vectors(*io::open_array(folder / "a.csv")); });
  };
  EXPECT_EQ(outcome("rayX,rayY,rayZ,dX,dY,dZ,uX,uY,uZ,vX,vY,vZ"), "no error");
  EXPECT_THAT(outcome("rayZ,rayY,rayX,dZ,dY,dX,uZ,uY,uX,vZ,vY,vX"),
              HasSubstr("has rayZ in column 1"));
  EXPECT_EQ(outcome("ray,ray,ray,det,det,det,u,u,u,v,v,v"), "no error");
}

TEST_F(Scans, ACountOfTheViewsIsNoShift) {
  write_text(folder / "a.csv", "1,0.5\n2,0\n3,1\n4,0\n5,2\n");
  std::vector<ViewVectors> views = circular_views({0, 10, 20, 30, 40}, {}, 0);
  EXPECT_THAT(refusal([&] { apply_shifts(*io::open_array(folder / "a.csv"), views); }),
              HasSubstr("counts the views"));
}

TEST_F(Scans, PlainArraysTakeAnyOrderOfAxes) {
  write_npy(folder / "a.npy", {2, 3}, counting(6));
  const auto open = [&](const std::string& axes) {
    return open_scan(folder / "a.npy", {axes}).projections;
  };
  EXPECT_EQ(open("")->shape(), (Shape{2, 1, 3}));
  EXPECT_THAT(all_of(open("Column, View")), ElementsAre(0, 3, 1, 4, 2, 5));
  for (const char* const axes : {"view,view", "view,row,column", "view,colunm", "row,view"}) {
    EXPECT_THAT(refusal([&] { open(axes); }), HasSubstr("do not describe")) << axes;
  }
}

TEST(TiffFolders, FlatsAndDarksInOneFolderAreToldApart) {
  const Scratch folder;
  for (const auto& [name, level] :
       {std::pair{"flat_1.tif", 9.0F}, {"flat_2.tif", 7.0F}, {"dark_1.tif", 1.0F}})
    write_tiff(folder / name, {1, 2, 2}, Values(4, level));
  const auto values = [&](FrameKind kind) {
    const Source frames = open_frames(folder.path(), kind);
    return read_values<float>(*frames, whole_box(frames->shape()));
  };
  EXPECT_EQ(values(FrameKind::flat), (Values{9, 9, 9, 9, 7, 7, 7, 7}));
  EXPECT_EQ(values(FrameKind::dark), Values(4, 1));
}

TEST(TiffFolders, ACounterThatStartsAgainIsWarnedOf) {
  const Scratch folder;
  const auto warnings_with = [&](const std::string& scan) {
    for (const char* const view : {"_0.tif", "_1.tif", "_2.tif"})
      write_tiff(folder / (scan + view), {1, 2, 2}, counting(4));
    return warnings_of([&] { open_scan(folder.path(), {}); });
  };
  EXPECT_EQ(warnings_with("s1"), "");
  EXPECT_THAT(warnings_with("s2"), HasSubstr("starts 2 times"));
}

}  // namespace
}  // namespace ff::test
