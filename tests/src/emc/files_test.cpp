// Photons, detectors and configs in the forms that users have.
#include "src/core/arrays/in_memory.hpp"
#include "src/emc/data/rotations.hpp"
#include "src/emc/data/volumes.hpp"
#include "src/emc/formats/crystfel.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/emc/formats/structure_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/mrc.hpp"
#include "src/io/text/ini_file.hpp"
#include "tests/support/emc.hpp"

namespace ff::test {
namespace {

using namespace emc;
using testing::ElementsAre;

class EmcFiles : public testing::Test {
 protected:
  static Values dense(const std::string& name) {
    const Photons file = open_photons(name);
    Values values(file.frames * file.pixels);
    for (const Range frames : split_range({0, file.frames}, 2))
      file.read(frames, [&](Index frame, std::span<const Entry> entries) {
        for (const Entry& entry : entries) values[frame * file.pixels + entry.pixel] += entry.value;
      });
    return values;
  }

  Scratch folder;
  Values counts{0, 1, 0, 7, 0, 0, 0, 0, 3, 1, 1, 70000};
};

TEST_F(EmcFiles, EveryFormOfPhotonsReadsAlike) {
  for (const int type : {0, 1, 2}) {
    for (const bool big_endian : {false, true}) {
      write_emc(folder / "a.emc", 4, counts, type, big_endian);
      EXPECT_EQ(dense(folder / "a.emc"), counts) << type << big_endian;
    }
  }
  for (const bool real : {false, true}) {
    io::ResultFile file(folder / "named.emc");
    PhotonWriter writer(file, 3, 4, real);
    writer.write(view_of(counts).reshaped({3, 4}).part({0, 1}), 0);
    writer.write(view_of(counts).reshaped({3, 4}).part({1, 3}), 1);
    file.close();
    EXPECT_EQ(dense(folder / "named.emc"), counts);
  }
  write_npy(folder / "a.npy", {3, 2, 2}, counts);
  EXPECT_EQ(dense(folder / "a.npy"), counts);
}

TEST_F(EmcFiles, EveryTruncationOfPhotonsIsRefused) {
  for (const int type : {0, 1, 2}) {
    write_emc(folder / "a.emc", 4, counts, type);
    const std::string whole = read_text(folder / "a.emc");
    for (std::size_t length = 1000; length < whole.size(); length += 3) {
      write_text(folder / "a.emc", whole.substr(0, length));
      EXPECT_THAT(refusal([&] { dense(folder / "a.emc"); }), HasSubstr("a.emc is truncated"));
    }
    write_text(folder / "a.emc", whole + whole);
    EXPECT_THAT(refusal([&] { dense(folder / "a.emc"); }), HasSubstr("header accounts for"));
  }
}

TEST_F(EmcFiles, DamagedPhotonsAreReadOrRefused) {
  write_emc(folder / "a.emc", 4, counts);
  const std::string whole = read_text(folder / "a.emc");
  int refused = 0;
  for (std::size_t place = 0; place < whole.size(); place = place == 11 ? 1024 : place + 1) {
    for (const char damage : {'\x7F', '\xFF'}) {
      std::string bytes = whole;
      bytes[place] = damage;
      write_text(folder / "a.emc", bytes);
      const auto read = [&] {
        const Photons file = open_photons(folder / "a.emc");
        file.read({0, file.frames}, [](Index, auto) {});
      };
      refused += refusal(read) == "no error" ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(EmcFiles, AFrameMayListAPixelTwice) {
  write_square_detector(folder / "detector.dat", 2);
  FrameGroup group(read_detector(folder / "detector.dat"), true);
  FrameBatch raw;
  raw.add(0, std::vector<Entry>{{1, 1}, {3, 1}, {1, 2}});
  raw.add(1, {});
  raw.add(2, std::vector<Entry>{{1, 1}});
  EXPECT_EQ(group.add(raw), 2);
  EXPECT_THAT(group.starts, ElementsAre(0, 2, 3));
  EXPECT_EQ(group.facts[0].squares, 10);
  EXPECT_DOUBLE_EQ(group.facts[0].log_factorials, std::log(6));

  raw.clear();
  raw.add(7, std::vector<Entry>{{3, 4}, {1, NAN}});
  EXPECT_EQ(group.add(raw), 1);
  EXPECT_THAT(group.starts, ElementsAre(0, 2, 3, 4));
  EXPECT_EQ(group.facts[2].number, 7);
  EXPECT_EQ(group.entries[3].pixel, group.pixels.places[3]);
  EXPECT_EQ(group.entries[3].value, 4);
}

TEST_F(EmcFiles, PixelsKeepTheirPositionsAndComeInPatches) {
  write_square_detector(folder / "detector.dat", 64);
  const Detector detector = read_detector(folder / "detector.dat");
  const PixelSet set(detector);
  for (std::size_t number = 0; number < set.places.size(); ++number) {
    const Point found = set.pixels.at(set.places[number]).position;
    EXPECT_EQ(found.x, static_cast<float>(detector.pixels[number].q[0]));
    EXPECT_EQ(found.y, static_cast<float>(detector.pixels[number].q[1]));
  }
  for (Index i = 0; i < set.good; ++i) {
    const Point own = set.pixels[i].position;
    const Point first = set.pixels[i / 32 * 32].position;
    EXPECT_LT(std::hypot(own.x - first.x, own.y - first.y), 12) << i;
  }
}

TEST_F(EmcFiles, TextDetectorsReadAsTheyAreTyped) {
  for (const char* const text :
       {"2 80 90\n1 2 3 1 0\n4 5 6 3 2\n", "2\r\n1,2,3,1,0\r\n\r\n4,5,6,3,2",
        "\xEF\xBB\xBFqx qy qz corr mask\n1\t2\t3\t1\t0\n4\t5\t6\t3\t2\n\n"}) {
    write_text(folder / "detector.dat", text);
    const Detector detector = read_detector(folder / "detector.dat");
    ASSERT_EQ(detector.pixels.size(), 2U);
    EXPECT_THAT(detector.pixels[1].q, ElementsAre(4, 5, 6));
    EXPECT_EQ(detector.pixels[0].correction, 0.5);
    EXPECT_EQ(detector.pixels[1].mask, Mask::ignored);
  }
  for (const auto& [text, cause] :
       {std::pair("3 80 90\n1 2 3 1 0\n4 5 6 3 2\n", "announces 3 rows"),
        {"1 2 3 1 3\n", "has the mask 3"},
        {"1 nan 3 1 0\n", "pixel 0 has q"},
        {"1 2 3 1\n", "not a detector"}}) {
    write_text(folder / "detector.dat", text);
    EXPECT_THAT(refusal([&] { read_detector(folder / "detector.dat"); }), HasSubstr(cause));
  }
}

TEST_F(EmcFiles, ADetectorsFirstLineMayBeAComment) {
  write_text(folder / "a.txt", "# 2 80 90\n1 2 3 1 0\n4 5 6 3 2\n");
  EXPECT_EQ(read_detector(folder / "a.txt").ewald_radius, 90);
  write_text(folder / "a.txt", "# 2026 12 24\n1 2 3 1 0\n4 5 6 3 2\n");
  EXPECT_EQ(read_detector(folder / "a.txt").ewald_radius, 0);
}

TEST_F(EmcFiles, TitledColumnsMustBeInOrder) {
  const Path file = folder / "a.txt";
  for (const std::string count : {"", "1\n"}) {
    write_text(file, "qy qx qz corr mask\n" + count + "1 2 0 1 0\n");
    EXPECT_THAT(refusal([&] { read_detector(file); }), HasSubstr("has qy in column 1"));
    for (const std::string title : {"x,y,z,w\n", "# x y z w\n"}) {
      write_text(file, title + count + "0,0,0,1\n");
      EXPECT_THAT(refusal([&] { read_rotations(open_rotations(file)); }),
                  HasSubstr("has x in column 1"));
    }
    for (const std::string title : {"w,x,y,z,weight\n", "my very fancy rotation table\n"}) {
      write_text(file, title + count + "1,0,0,0,1\n");
      EXPECT_EQ(read_rotations(open_rotations(file)).size(), 1);
    }
  }
}

TEST_F(EmcFiles, ABareCubeMayHaveEitherByteOrder) {
  for (const Values& values : {counting(27), noise(27, 1)}) {
    for (const char* const type : {"<f8", ">f8"}) {
      write_npy(folder / "a.npy", {27}, values, type);
      const std::string bytes = read_text(folder / "a.npy");
      write_text(folder / "a.bin", bytes.substr(bytes.size() - 27 * sizeof(double)));
      EXPECT_EQ(emc::read_volumes(folder / "a.bin", false, false).values, values) << type;
    }
  }
}

TEST_F(EmcFiles, ABareCubeOfMostlyTinyValuesKeepsItsByteOrder) {
  std::vector<double> peak(std::size_t{9} * 9 * 9);
  for (std::size_t i = 0; i < peak.size(); ++i) peak[i] = 1e-200 / static_cast<double>(i + 3);
  peak[peak.size() / 2] = 1;
  write_text(folder / "a.bin", {reinterpret_cast<const char*>(peak.data()), 8 * peak.size()});
  EXPECT_EQ(read_volumes(folder / "a.bin", false, false).values, Values(peak.begin(), peak.end()));
}

TEST_F(EmcFiles, APanelGivesDragonflysDetector) {
  FF_NEEDS_DATA(data_file("emc/detector.h5"));
  // Its file says 80, but its voxel is the step in q to the first pixel from the beam.
  const double ewald_radius = 0.5 / std::sin(std::atan(1.0 / 80) / 2);
  const Detector own =
      detector_of({{40, 40}, {19.5, 19.5}, false, 80, ewald_radius, 1, Polarization::x, 3});
  for (const char* const name : {"emc/detector.h5", "emc/detector.dat"}) {
    const Detector theirs = read_detector(data_file(name));
    ASSERT_EQ(theirs.pixels.size(), own.pixels.size());
    for (std::size_t i = 0; i < own.pixels.size(); ++i) {
      ASSERT_THAT(own.pixels[i].q,
                  testing::Pointwise(testing::DoubleNear(1e-9), theirs.pixels[i].q));
      ASSERT_NEAR(own.pixels[i].correction, theirs.pixels[i].correction, 1e-9);
      ASSERT_EQ(own.pixels[i].mask, theirs.pixels[i].mask);
    }
  }
}

TEST_F(EmcFiles, SelectionsAlternateAmongFramesThatAreNotBlacklisted) {
  write_text(folder / "skip.txt", "0\n1\n0\n0\n1\n0\n");
  EXPECT_THAT(wanted_frames(6, io::open_array(folder / "skip.txt"), Selection::odd),
              ElementsAre(0, 0, 1, 0, 0, 1));
  EXPECT_THAT(wanted_frames(6, io::open_array(folder / "skip.txt"), Selection::even),
              ElementsAre(1, 0, 0, 1, 0, 0));
  EXPECT_THAT(
      refusal([&] { wanted_frames(7, io::open_array(folder / "skip.txt"), Selection::all); }),
      HasSubstr("6 values, but there are 7 frames"));
}

TEST_F(EmcFiles, AVolumeKeepsItsCentreOnAnotherGrid) {
  write_npy(folder / "a.npy", {3, 3, 3}, counting(27));
  const Volumes volumes = read_volumes(folder / "a.npy", false, false);
  const Values padded = volumes.on(grid_of(6, false, false));
  EXPECT_EQ(padded[(3 * 6 + 3) * 6 + 3], 13);
  EXPECT_EQ(padded[(4 * 6 + 4) * 6 + 4], 26);
  EXPECT_EQ(volumes.on(grid_of(4, false, true))[(1 * 4 + 1) * 4 + 1], 6.5);
}

TEST_F(EmcFiles, AGeometrysMaskWithoutBitsGetsOneWarning) {
  const auto warnings = [&](const std::string& mask) {
    write_text(folder / "a.geom", mask +
                                      "clen = 0.1\nres = 1000\nfs = x\nss = y\nmin_fs = 0\nmax_fs "
                                      "= 3\nmin_ss = 0\nmax_ss = 3\n"
                                      "corner_y = 0\na/corner_x = 0\nb/corner_x = 9\n");
    return read_geom(folder / "a.geom").warnings;
  };
  EXPECT_THAT(warnings("mask = /bits\n"), ElementsAre(HasSubstr("/bits has neither good nor bad")));
  EXPECT_THAT(warnings("mask = /bits\nmask_bad = 1\n"), ElementsAre());
  EXPECT_THAT(warnings("mask2_data = /bits\nmask2_goodbits = 1\n"), ElementsAre());
}

TEST_F(EmcFiles, PdbRecordsThatWouldBeSkippedAreRefused) {
  const auto outcome = [&](const std::string& text) {
    write_text(folder / "a.pdb", text);
    std::string assembly;
    return refusal([&] { read_atoms(folder / "a.pdb", assembly); });
  };
  const std::string atom =
      "ATOM      1  CA  GLY A   1       1.000   2.000   3.000  1.00 10.00           C\n";
  if (!emc::reads_atoms()) GTEST_SKIP() << "this build has no gemmi";
  EXPECT_EQ(outcome(atom), "no error");
  EXPECT_THAT(outcome(atom + " " + atom), HasSubstr("line 2 is indented"));
  EXPECT_THAT(outcome("ATOM\t" + atom.substr(8)), HasSubstr("has a tab"));
  EXPECT_THAT(
      outcome("remark 350   biomt1   1  1.000000  0.000000  0.000000        0.00000\n" + atom),
      HasSubstr("line 1 is in lower case"));
}

TEST_F(EmcFiles, AnMrcFileOfAnEvenSideIsADensityWithXFastest) {
  const auto written = [&](Index side) {
    std::string name = folder / (std::to_string(side) + ".mrc");
    Doubles values(side * side * side);
    values[1] = 1;
    write_text(name, "");
    io::write_mrc(*table_source("a", values, {side, side, side}), Path(name), {});
    return name;
  };
  EXPECT_FALSE(names_density(written(5)));
  const std::string even = written(4);
  EXPECT_TRUE(names_density(even));
  for (const Source& array :
       {open_densities(even), open_support(even), open_volumes(even), open_unmeasured(even)})
    EXPECT_EQ(read_values<float>(*array, {{1, 2}, {0, 1}, {0, 1}}), Values{1});
}

TEST_F(EmcFiles, ConfigsFollowReferences) {
  write_text(folder / "a.ini",
             "\xEF\xBB\xBF; a title\r\n[Other]\r\nstray text\r\nfile: \"a #1.emc\"\r\nnext = Other "
             "::: FILE\r\n\r\n"
             "[ EMC ] # ours\r\n  In_File = other:::next ; why\r\nloop = emc:::loop\r\nlost = "
             "other:::none\r\nblank =\r\n"
             "twice = 1\r\ntwice = 2");
  const io::IniFile file(folder / "a.ini");
  EXPECT_THAT(file.keys("emc"), ElementsAre("blank", "in_file", "loop", "lost", "twice", "twice"));
  EXPECT_EQ(file.value("emc", "in_file"), "a #1.emc");
  EXPECT_EQ(file.value("emc", "blank"), std::nullopt);
  EXPECT_THAT(refusal([&] { std::ignore = file.value("emc", "loop"); }), HasSubstr("circle"));
  EXPECT_THAT(refusal([&] { std::ignore = file.value("emc", "lost"); }), HasSubstr("other:::none"));
  EXPECT_THAT(refusal([&] { std::ignore = file.value("emc", "twice"); }), HasSubstr("2 times"));
  EXPECT_THAT(refusal([&] { std::ignore = file.keys("other"); }), HasSubstr("line 3"));
}

}  // namespace
}  // namespace ff::test
