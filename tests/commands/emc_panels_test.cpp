// `emc convert --geom`.
#include <fmt/format.h>

#include <regex>

#include "src/emc/formats/photon_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

// The second panel is turned, leans, and lies further away.
const char* const two_panels_text = R"(clen = 100 mm
photon_energy = 2480
res = 1000
adu_per_photon = 10
data = /run/data
dim0 = %
dim2 = ss
dim3 = fs
min_fs = 0
max_fs = 5
min_ss = 0
max_ss = 3
top/dim1 = 0
top/fs = x
top/ss = y
top/corner_x = -3
top/corner_y = 2
low/dim1 = 1
low/fs = +0.0x +0.8y +0.6z
low/ss = -1.0x
low/corner_x = 3
low/corner_y = -11
low/coffset = 0.005
)";

class EmcPanels : public CommandTest {
 protected:
  static constexpr Index frames = 7;
  static constexpr Index pixels = 48;

  EmcPanels() {
    for (Index i = 0; i < frames * pixels; ++i) {
      photons.push_back(static_cast<float>((i * i + i / 5) % 4));
      raw.push_back(10 * photons.back() + static_cast<float>(i % 7 - 3));
    }
  }

  [[nodiscard]] Hdf5Writer stack() const {
    Hdf5Writer file(folder / "run.h5");
    file.numbers("/run/data", {frames, 2, 4, 6}, raw);
    return file;
  }

  static std::string changed(const std::string& from, const std::string& to,
                             const std::string& text = two_panels_text) {
    const std::string result = std::regex_replace(text, std::regex(from), to);
    EXPECT_NE(result, text) << from;
    return result;
  }

  [[nodiscard]] Outcome convert(const std::string& geometry, const Words& options = {},
                                int ranks = 0) const {
    write_text(folder / "a.geom", geometry);
    return fourfold(
        Words{"emc", "convert", "run.h5", "--geom", "a.geom", "-o", "out.h5", "--overwrite"} +
            options,
        ranks);
  }

  [[nodiscard]] Values own(const std::string& name) const {
    return read_array(folder / ("out.h5:" + name));
  }

  [[nodiscard]] Values converted() const {
    const emc::Photons file = emc::open_photons(folder / "out.h5");
    Values dense(file.frames * file.pixels);
    file.read({0, file.frames}, [&](Index frame, std::span<const emc::Entry> entries) {
      for (const auto [pixel, count] : entries) dense[frame * file.pixels + pixel] = count;
    });
    return dense;
  }

  [[nodiscard]] std::vector<Index> ignored(const std::string& geometry, int ranks = 0) const {
    EXPECT_THAT(convert(geometry, {}, ranks), Succeeded());
    const Values masks = own("/mask");
    std::vector<Index> numbers;
    for (Index i = 0; i < std::ssize(masks); ++i) {
      if (masks[i] == 2) numbers.push_back(i);
    }
    return numbers;
  }

  std::string two_panels = two_panels_text;
  Values photons;
  Values raw;
};

TEST_F(EmcPanels, PixelsLieWhereTheGeometrySays) {
  std::ignore = stack();
  ASSERT_THAT(convert(two_panels, {}, 3), Succeeded());
  EXPECT_EQ(converted(), photons);
  EXPECT_NEAR(own("/wavelength")[0], 4.9994, 1e-4);
  const double distance = (100 + 105 + 3 * 0.6) / 2;
  EXPECT_NEAR(own("/detd")[0], distance, 1e-4);
  std::array<Values, 4> wanted;
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    const double i = static_cast<double>(pixel % 6) + 0.5;
    const double j = std::floor(static_cast<double>(pixel % 24) / 6) + 0.5;
    const auto [x, y, z] = pixel < 24 ? std::array{i - 3, j + 2, 100.0}
                                      : std::array{3 - j, 0.8 * i - 11, 105 + 0.6 * i};
    const double r = std::hypot(x, y, z);
    const std::array row{distance * x / r, distance * y / r, distance * (z / r - 1),
                         (pixel < 24 ? z : 0.8 * z - 0.6 * y) / (r * r * r) * (1 - x * x / r / r)};
    for (std::size_t column = 0; column < 4; ++column)
      wanted.at(column).push_back(static_cast<float>(row.at(column)));
  }
  const float mean = std::reduce(wanted[3].begin(), wanted[3].end()) / pixels;
  for (float& correction : wanted[3]) correction /= mean;
  for (std::size_t column = 0; column < 4; ++column)
    EXPECT_LT(
        test::distance(own(std::array{"/qx", "/qy", "/qz", "/corr"}.at(column)), wanted.at(column)),
        1e-6);
}

TEST_F(EmcPanels, ThePreviewLooksAlongTheBeamWithYUp) {
  raw.assign(raw.size(), 0);
  raw[3 * 6 + 0] = 50;  // the top left corner
  std::ignore = stack();
  ASSERT_THAT(convert(two_panels), Succeeded());
  const Values picture = own("/powder");
  EXPECT_EQ(picture.size(), 17 * 6);
  EXPECT_EQ(picture[0], 5);
  EXPECT_LT(std::reduce(picture.begin() + 1, picture.end()), 1);
}

TEST_F(EmcPanels, OtherSpellingsGiveTheSameResult) {
  {
    const Hdf5Writer file = stack();
    file.numbers("/z", {frames}, {100, 100, NAN, 100.1F, 100, 100, 99.9F});
    file.numbers("/kev", {}, {2.48F});
  }
  ASSERT_THAT(convert(two_panels), Succeeded());
  const Values places = own("/qy");
  const float wavelength = own("/wavelength")[0];
  for (const std::string& text :
       {"\xEF\xBB\xBF; a title\n\n" + changed("\n", " ; note\r\n"), changed(" = ", "\t=\t"),
        changed("corner_x", "CORNER_X"), changed("100 mm", "0.1"), changed("100 mm", "100mm"),
        changed("100 mm", "/z"), changed("100 mm", "/z mm"), changed("2480", "2.48 keV"),
        changed("2480", "/kev keV"), changed("photon_energy = 2480", "wavelength = 4.99936 A"),
        changed("adu_per_photon = 10", "adu_per_eV = 0.00403"), changed("-11", "−11"),
        "adu_per_photon = 3\n" + changed("adu_per_photon = 10", "adu_per_eV = 0.00403"),
        changed("-1.0x", "- x + 0e0y"), changed("clen = 100 mm\n", "") + "clen = 0.1 m\n",
        two_panels + "rigid_group_a = top,low\ngroup_all = top,low\npeak_list = /p\nres = 7\n"}) {
    ASSERT_THAT(convert(text), Succeeded()) << text;
    EXPECT_EQ(converted(), photons) << text;
    EXPECT_LT(distance(own("/qy"), places), 1e-6) << text;
    EXPECT_NEAR(own("/wavelength")[0], wavelength, 1e-4) << text;
  }
}

TEST_F(EmcPanels, FramesMayBeGroupsSlabsOrADatasetForEachModule) {
  {
    const Hdf5Writer file(folder / "run.h5");
    std::array<Values, 2> modules;
    for (Index frame = 0; frame < frames; ++frame) {
      const auto first = raw.begin() + frame * pixels;
      file.numbers(fmt::format("/events/shot_{}/data", 8 + frame), {8, 6}, {first, first + pixels});
      modules[0].insert(modules[0].end(), first, first + 24);
      modules[1].insert(modules[1].end(), first + 24, first + 48);
    }
    file.numbers("/events/notes/other", {}, {1});
    file.numbers("/m0", {frames, 4, 6}, modules[0], H5T_NATIVE_INT16, *chunked({1, 4, 6}));
    file.numbers("/m1", {frames, 4, 6}, modules[1]);
    std::ranges::copy(modules[1], std::back_inserter(modules[0]));
    file.numbers("/by_module", {2, frames, 4, 6}, modules[0]);
  }
  const std::string groups = changed("/run/data", "/events/%/data", changed(".*dim.*\n", "")) +
                             "low/min_ss = 4\nlow/max_ss = 7\n";
  const std::string apart =
      changed("dim2 = ss\ndim3", "dim1 = ss\ndim2", changed("dim1 = ", "data = /m"));
  const std::string by_module =
      changed("/run/data\ndim0", "/by_module\ndim1", changed("/dim1", "/dim0"));
  for (const std::string& text : {groups, apart, by_module}) {
    ASSERT_THAT(convert(text, {}, 2), Succeeded()) << text;
    EXPECT_EQ(converted(), photons) << text;
  }
}

TEST_F(EmcPanels, EveryKindOfMaskCounts) {
  raw[5 * pixels + 7] = 9000;
  raw[6 * pixels + 30] = -50;
  {
    const Hdf5Writer file = stack();
    Values bits(raw.size(), 0x11);
    bits[6 * pixels + 3] = 0x13;
    bits[2 * pixels + 40] = 0x10;
    file.numbers("/run/mask", {frames, 2, 4, 6}, bits, H5T_NATIVE_UINT16);
    Values fixed(pixels);
    fixed[25] = 1;
    Hdf5Writer(folder / "mask.h5").numbers("/fixed", {2, 4, 6}, fixed, H5T_NATIVE_UINT8);
  }
  using Numbers = std::vector<Index>;
  EXPECT_EQ(ignored("mask = /run/mask\nmask_good = 1\nmask_bad = 0x0E\n" + two_panels, 3),
            (Numbers{3, 40}));
  EXPECT_EQ(
      ignored("mask3_data = /fixed\nmask3_file = mask.h5\nmask3_badbits = 1\n" + two_panels, 2),
      Numbers{25});
  EXPECT_EQ(ignored("flag_morethan = 8999\nflag_lessthan = -50\n" + two_panels, 2), Numbers{7});
  EXPECT_EQ(own("/powder").size(), 17 * 6);
  EXPECT_EQ(ignored("flag_equal = -50\nflag_equal = 9000\n" + two_panels), (Numbers{7, 30}));
  EXPECT_EQ(ignored(two_panels + "low/no_index = true\n").size(), 24);
  EXPECT_EQ(ignored(two_panels + "top/mask_edge_pixels = 1\n").size(), 16);
  EXPECT_EQ(ignored(two_panels + "low/max_ss = 2\n"), (Numbers{42, 43, 44, 45, 46, 47}));
  EXPECT_EQ(
      ignored(two_panels + "bad1/min_x = 1\nbad1/max_x = 9\nbad1/min_y = 5\nbad1/max_y = 9\n"),
      (Numbers{22, 23}));
  EXPECT_EQ(
      ignored(
          two_panels +
          "bad1/min_fs = 1\nbad1/max_fs = 2\nbad1/min_ss = 3\nbad1/max_ss = 3\nbad1/panel = low\n"),
      (Numbers{43, 44}));
  // From 5 mm behind it, the turned panel's last column lies in the other's shadow.
  EXPECT_EQ(ignored(changed("-11", "-2")), (Numbers{29, 35, 41, 47}));
}

TEST_F(EmcPanels, ADefaultBelowAllPanelsGetsAWarning) {
  std::ignore = stack();
  EXPECT_EQ(convert(two_panels + "clen = 0.1\n").errors, "");
  EXPECT_THAT(convert(two_panels + "coffset = 0.1\n").errors,
              testing::HasSubstr("a.geom, line 24: coffset has no effect"));
}

TEST_F(EmcPanels, BinningSumsWithinPanels) {
  std::ignore = stack();
  ASSERT_THAT(convert(two_panels, {"--bin", "2"}), Succeeded());
  Values sums(frames * 12);
  for (Index i = 0; i < frames * pixels; ++i) sums[i / 12 * 3 + i % 6 / 2] += photons[i];
  EXPECT_EQ(converted(), sums);
  EXPECT_NEAR(own("/qx")[0], own("/detd")[0] * -2 / std::hypot(2, 3, 100), 1e-5);
  EXPECT_THAT(convert(two_panels, {"--bin", "4"}), Refused("panel top of a.geom has an edge at 6"));
}

TEST_F(EmcPanels, FaultsAreRefusedByName) {
  std::ignore = stack();
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {changed("max_fs = 5", "max_fs = 6"),
            "panel top reaches fs 6, but a frame of /run/data is 2 x 4 x 6"},
           {changed("dim1 = 1", "dim1 = 2"), "panel low reaches module 2"},
           {changed("dim1 = 1", "dim1 = 0"),
            "the panels top and low overlap: both have fs 0, ss 0"},
           {two_panels +
                "low/fs = x\nlow/ss = y\nlow/corner_x = -2\nlow/corner_y = 2\nlow/coffset = 0\n",
            "overlap in space"},
           {changed(".*dim.*\n", ""), "/run/data is 7 x 2 x 4 x 6, but a.geom gives it 2 axes"},
           {changed("/run/data", "/data"), "a.geom names /data, which run.h5 lacks"},
           {changed("top/corner_x", "top/cornr_x"),
            "line 16: \"cornr_x\" is not a key that fourfold reads.\n  Did you mean corner_x?"},
           {changed("res = 1000\n", "") + "res = 1000\n", "top has no res"},
           {changed("0.005", "0,005"), "line 23: coffset is \"0,005\""},
           {changed("100 mm", "100"), "would lie 100 m behind the sample"},
           {changed("2480", "2.48"), "the wavelength would be"},
           {changed("top/ss = y", "top/ss = -x"), "a direction across fs"},
           {changed("photon_energy = 2480\n", "", changed("per_photon", "per_eV")),
            "no photon_energy"},
           {"; nothing\n", "a.geom has no panels"}}) {
    EXPECT_THAT(convert(text), Refused(cause));
    EXPECT_THAT(folder.names(), testing::ElementsAre("a.geom", "run.h5"));
  }
  EXPECT_THAT(convert(changed("dim1 = 1", "dim1 = 0"), {}, 2), Refused("overlap"));
  EXPECT_THAT(convert(two_panels, {"--center", "1,1"}),
              Refused("--center has no effect beside --geom"));
  EXPECT_THAT(fourfold({"emc", "convert", "run.h5:/run/data", "-o", "out.h5"}), Refused("--geom"));
}

TEST_F(EmcPanels, SimulatedRawFramesConvertBack) {
  write_text(folder / "a.geom", two_panels);
  ASSERT_THAT(fourfold({"emc", "simulate", "--geom", "a.geom", "--frames", "20", "-o", "out.h5"}),
              Succeeded());
  const Values simulated = converted();
  const Values places = own("/qz");
  rename(Path(folder / "out.h5"), Path(folder / "run.h5"));
  ASSERT_THAT(convert(two_panels), Succeeded());
  EXPECT_EQ(converted(), simulated);
  EXPECT_EQ(own("/qz"), places);
}

TEST_F(EmcPanels, RanksPassSeveralBlocksEach) {
  constexpr Index many = 13;
  constexpr Index side = 2048;  // a block has two frames
  {
    const Hdf5Writer file(folder / "run.h5");
    Values values(many * side * side);
    for (Index frame = 0; frame < many; ++frame)
      values[frame * side * side + frame * 64] = static_cast<float>(frame + 1);
    file.numbers("/data/data", {many, side, side}, values, H5T_NATIVE_UINT8);
  }
  ASSERT_THAT(convert("clen = 1\nres = 1e4\np/dim0 = %\np/dim1 = ss\np/dim2 = fs\np/min_fs = "
                      "0\np/min_ss = 0\np/max_fs = 2047\n"
                      "p/max_ss = 2047\np/fs = x\np/ss = y\np/corner_x = 0\np/corner_y = 0\n",
                      {"--bin", "64"}, 3),
              Succeeded());
  Values wanted(many * 1024);
  for (Index frame = 0; frame < many; ++frame) wanted[frame * 1025] = static_cast<float>(frame + 1);
  EXPECT_EQ(converted(), wanted);
}

}  // namespace
}  // namespace ff::test
