// Finding a light field's views, choosing among them, and Openholo's XML.
#include <fmt/format.h>

#include "src/core/arrays/srgb.hpp"
#include "src/holo/formats/light_field_file.hpp"
#include "src/holo/formats/openholo_config.hpp"
#include "src/holo/formats/view_names.hpp"
#include "src/holo/views/view_samples.hpp"
#include "src/io/open_array.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/scanners.hpp"

namespace ff::test {
namespace {

using Names = std::vector<std::string>;
using testing::ElementsAre;

/// The format takes a running number, a row and a column.
Names names_like(const std::string& format, const Shape& grid, Index first = 0, Index step = 1) {
  Names names;
  for (Index i = 0; i < element_count(grid); ++i) {
    names.push_back(fmt::format(fmt::runtime(format), first + step * i,
                                first + step * (i / grid[1]), first + step * (i % grid[1])));
  }
  return names;
}

std::pair<Shape, Names> found_among(const Names& names, const Names& others = {},
                                    const holo::NamingHints& hints = {}) {
  const Scratch folder;
  for (const Names& list : {names, others}) {
    for (const std::string& name : list) write_text(folder / name, "x");
  }
  const holo::ViewFiles files = holo::find_views(folder.path(), hints);
  Names found;
  for (const Path& path : files.paths) found.push_back(path.filename());
  return {files.grid, found};
}

TEST(ViewNames, TheUsualSchemesGiveTheirGrids) {
  const Names clutter{"parameters.cfg",     "gt_disp_lowres_Cam000.pfm",
                      "mask_fg_lowres.png", "objectids_2.png",
                      "._0_0.png",          "Thumbs.db"};
  for (const auto& [grid, names] :
       {std::pair(Shape{4, 4}, names_like("LightField_{:03}.bmp", {4, 4}, 1)),
        {{4, 4}, names_like("scene2-view-{}.JPG", {4, 4}, 1)},
        {{3, 3}, names_like("input_Cam{:03}.png", {3, 3})},
        {{3, 3}, names_like("IMG_0001_{:03}.tif", {3, 3})},
        {{11, 12}, names_like("{1}_{2}.png", {11, 12}, 1)},
        {{3, 5}, names_like("view_{1}_{2}.png", {3, 5}, -2)},
        {{2, 3}, names_like("x{2}_y{1}.jpeg", {2, 3})},
        {{3, 4}, names_like("view_{1:+}_{2:+}.png", {3, 4}, -1)},
        {{3, 4}, names_like("PosX{2}_PosY{1}.png", {3, 4}, -2)},
        {{3, 4}, names_like("view({1},{2}).png", {3, 4}, -1)},
        {{3, 4}, names_like("view-{1}-{2}.png", {3, 4}, -1)},
        {{2, 3}, names_like("cam_{1}.5_{2}.25.png", {2, 3})},
        {{2, 8}, names_like("{0:03}_r{1}_c{2}.png", {2, 8})},
        {{3, 4}, names_like("out_{1:02}_{2:02}_-{1}99.{0}1_10{2}.5{0}_.png", {3, 4}, 0, 2)}}) {
    EXPECT_EQ(found_among(names, clutter), std::pair(grid, names));
  }
  const Names row = names_like("0_{}.png", {1, 9});
  EXPECT_EQ(found_among(row, {}, {{1, 9}, "--grid", ""}), std::pair(Shape{1, 9}, row));
}

TEST(ViewNames, JoinedRowsAndColumnsAreCut) {
  for (const auto& [grid, format] : {std::pair(Shape{9, 9}, "view.{1}.{2}.png"),
                                     {{12, 11}, "view.{1}.{2}.png"},
                                     {{10, 10}, "{1}.{2}.png"},
                                     {{9, 9}, "{1:02}{2:02}.png"},
                                     {{4, 17}, "a{1:03}{2:03}.png"},
                                     {{3, 5}, "cam{1}{2}.png"}}) {
    for (const Index first : {0, 1}) {
      const Names names = names_like(format, grid, first);
      EXPECT_EQ(found_among(names), std::pair(grid, names)) << names.back();
    }
  }
  Names names = names_like("{1:02}{2:02}.png", {9, 9});
  names.erase(names.begin() + 32);
  EXPECT_THAT(refusal([&] { found_among(names); }), HasSubstr("row 3 and column 5 is missing"));
  EXPECT_THAT(refusal([&] { found_among({"0.0.png", "0.5.png", "1.0.png", "1.5.png"}); }),
              HasSubstr("do not tell the grid"));
}

TEST(ViewNames, UnevenNumbersServeWhereTheGridIsGiven) {
  for (const Names& names :
       {names_like("{1}5{2}.png", {2, 3}, 1), names_like("20260101120{1}5{2}.jpg", {2, 3}),
        Names{"a-1.5.png", "a-0.25.png", "a0.png", "a0.3.png", "a2.png", "a10.png"}}) {
    EXPECT_THAT(refusal([&] { found_among(names); }), HasSubstr("--grid"));
    EXPECT_THAT(warnings_of([&] {
                  EXPECT_EQ(found_among(names, {}, {{2, 3}, "--grid", ""}).second, names);
                }),
                HasSubstr("uneven"));
  }
}

TEST(ViewNames, ASecondSetOfPicturesIsNeverTakenSilently) {
  Names views = names_like("v{}.png", {3, 3});
  const Names depths = names_like("v{}_depth.png", {3, 3});
  EXPECT_EQ(found_among(views, depths, {{}, "", "V*[0-9].png"}).second, views);
  EXPECT_THAT(warnings_of([&] { found_among(views, names_like("slm_{}.png", {2, 2})); }),
              HasSubstr("4 like slm_0.png"));
  views.erase(views.begin() + 4);
  EXPECT_THAT(refusal([&] { found_among(views, depths); }), HasSubstr("or --views 'v*[0-9].png'"));
}

TEST(ViewNames, OpenholosOrderIsByLetters) {
  Names names = names_like("{}.bmp", {4, 4}, 1);
  const std::string warning =
      warnings_of([&] { names = found_among(names, {}, {{}, "", "", true}).second; });
  EXPECT_EQ(names[1], "10.bmp");
  EXPECT_THAT(warning, HasSubstr("Pad the numbers"));
}

TEST(ViewNames, GapsAndAmbiguitiesAreNamed) {
  const auto refused = [](const Names& names, const Names& others = {},
                          const holo::NamingHints& hints = {}) {
    return refusal([&] { found_among(names, others, hints); });
  };
  const Names grid = names_like("{1}_{2}.png", {4, 3}, 1);
  for (Index missing = 0; missing < 12; ++missing) {
    Names names = grid;
    names.erase(names.begin() + missing);
    EXPECT_THAT(refused(names), HasSubstr(fmt::format("row {} and column {} is missing",
                                                      missing / 3 + 1, missing % 3 + 1)));
  }
  Names names = grid;
  names.erase(names.begin() + 3, names.begin() + 6);
  EXPECT_THAT(refused(names), HasSubstr("row 2 and column 1 is missing, after 1_3.png"));
  names = names_like("v{}.png", {2, 5});
  EXPECT_THAT(refused(names), HasSubstr("--grid"));
  EXPECT_THAT(refused(names, {}, {{3, 3}, "--grid", ""}), HasSubstr("--grid asks for 3 x 3"));
  names.erase(names.begin() + 4);
  EXPECT_THAT(refused(names), HasSubstr("numbered 4 is missing"));
  EXPECT_THAT(refused(names_like("0_{}.png", {1, 9})), HasSubstr("do not tell the grid"));
  EXPECT_THAT(refused(grid, {"2_2.bmp"}),
              HasSubstr("2_2.bmp and 2_2.png are numbered as the same"));
  EXPECT_THAT(refused(grid, {}, {{3, 4}, "--grid", ""}), HasSubstr("has 4 x 3 views"));
  EXPECT_THAT(refused({"a.png"}), HasSubstr("no numbered"));
}

class Views : public testing::Test {
 protected:
  /// Linear light [view, y, x, channel].
  [[nodiscard]] static Values light_in(const std::string& name, const holo::ViewChoice& choice = {},
                                       const holo::Tone& tone = {},
                                       std::optional<holo::Layout> layout = {},
                                       const Shape& grid = {}) {
    const holo::ViewSamples samples =
        holo::ChosenViews(holo::open_light_field(name, layout, {grid, "", ""}), choice, tone)
            .load({0, tone.channels}, Device::cpu);
    const Values amplitudes = download(samples.amplitudes);
    Values light = samples.levels.given() ? Values() : amplitudes;
    for (const std::uint8_t level : download(samples.levels)) light.push_back(amplitudes[level]);
    for (float& value : light) value *= value;
    return light;
  }

  [[nodiscard]] Values one_pixel(const Picture& picture, const holo::Tone& tone,
                                 Index bin = 1) const {
    save_png(folder / "one.png", picture);
    return light_in(folder / "one.png", {.bin = bin}, tone, holo::Layout::mosaic, {1, 1});
  }

  Scratch folder;
};

TEST_F(Views, EveryLayoutAndDepthGivesTheSameLight) {
  const Shape grid{2, 3};
  const std::vector<Picture> views = save_noise_views(folder / "views", grid, {4, 5});
  Picture mosaic{8, 15, 3, 8, std::vector<int>(360)};
  Picture lenslet{8, 15, 4, 16, std::vector<int>(480, 65535)};
  Values levels;
  Values right;
  for (Index i = 0; i < 360; ++i) {
    const Index view = i / 60;
    const Index y = i / 15 % 4;
    const Index x = i / 3 % 5;
    const int level = views[view].levels[i % 60];
    mosaic.levels[((view / 3 * 4 + y) * 15 + view % 3 * 5 + x) * 3 + i % 3] = level;
    lenslet.levels[((y * 2 + view / 3) * 15 + x * 3 + view % 3) * 4 + i % 3] = 257 * level;
    levels.push_back(static_cast<float>(level) / 255);
    right.push_back(static_cast<float>(
        level <= 10 ? level / 255.0 / 12.92 : std::pow((level / 255.0 + 0.055) / 1.055, 2.4)));
  }
  save_bmp(folder / "mosaic.bmp", mosaic);
  save_png(folder / "lenslet.png", lenslet);
  write_npy(folder / "array.npy", {2, 3, 4, 5, 3}, levels);
  EXPECT_LT(distance(light_in(folder / "views"), right), 1e-6);
  EXPECT_LT(distance(light_in(folder / "mosaic.bmp", {}, {}, holo::Layout::mosaic, grid), right),
            1e-6);
  EXPECT_LT(distance(light_in(folder / "lenslet.png", {}, {}, holo::Layout::lenslet, grid), right),
            1e-6);
  EXPECT_LT(distance(light_in(folder / "array.npy"), right), 1e-6);

  Picture wide = views[4];
  wide.bits = 16;
  for (int& level : wide.levels) level *= 257;
  remove(Path(folder / "views/1_1.png"));
  save_tiff(folder / "views/1_1.TIF", wide);
  EXPECT_LT(distance(light_in(folder / "views"), right), 1e-6);
}

TEST_F(Views, ChoicesReorderAndThinTheGrid) {
  Picture numbers{3, 5, 1, 8, std::vector<int>(15)};
  std::iota(numbers.levels.begin(), numbers.levels.end(), 0);
  save_png(folder / "numbers.png", numbers);
  const auto chosen = [&](const holo::ViewChoice& choice) {
    std::vector<long> views;
    for (const float light :
         light_in(folder / "numbers.png", choice, {.linear = true, .channels = 1},
                  holo::Layout::mosaic, {3, 5})) {
      views.push_back(std::lround(255 * light));
    }
    return views;
  };
  EXPECT_THAT(chosen({.subset = {1, 3}}), ElementsAre(6, 7, 8));
  EXPECT_THAT(chosen({.order = {.flip_u = true}, .step = 2}), ElementsAre(4, 2, 0, 14, 12, 10));
  EXPECT_THAT(chosen({.order = {.flip_v = true}, .subset = {3, 1}}), ElementsAre(12, 7, 2));
  EXPECT_THAT(chosen({.order = {.transpose = true, .flip_u = true}, .subset = {1, 3}}),
              ElementsAre(12, 7, 2));
  EXPECT_THAT(refusal([&] { chosen({.subset = {4, 4}}); }), HasSubstr("--subset asks for 4"));
  EXPECT_THAT(refusal([&] { chosen({.bin = 2}); }), HasSubstr("outside the limits"));
}

TEST_F(Views, LevelsBecomeLightAsTheModeSays) {
  const Picture faint{1, 1, 4, 8, {255, 51, 1, 102}};
  EXPECT_LT(distance(one_pixel(faint, {.linear = true}), {0.4, 0.08, 0.4 / 255}), 1e-6);
  EXPECT_LT(distance(one_pixel(faint, {.linear = true, .composite = false}), {1, 0.2, 1.0 / 255}),
            1e-6);
  EXPECT_LT(distance(one_pixel({1, 1, 3, 8, {0, 255, 0}}, {.channels = 1}), {0.7152}), 1e-6);
  EXPECT_LT(distance(one_pixel({1, 1, 1, 8, {188}}, {}), Values(3, 0.502886)), 1e-5);
  EXPECT_LT(distance(one_pixel({2, 3, 1, 8, {255, 0, 9, 0, 0, 9}}, {.channels = 1}, 2), {0.25}),
            1e-6);
  const holo::Tone mono{.mode = holo::Mode::openholo, .channels = 1};
  EXPECT_EQ(one_pixel({1, 1, 3, 8, {10, 11, 11}}, mono), Values{100});
  EXPECT_EQ(one_pixel({1, 1, 3, 16, {2570, 2827, 2827}}, mono), Values{100});
  for (int level = 0; level < 256; ++level)
    EXPECT_EQ(srgb_level(linear_from_srgb(level / 255.0)), level);
}

TEST_F(Views, OpenholosXmlIsReadAsItIsSavedOrRefusedByKey) {
  const std::string xml =
      "\xEF\xBB\xBF<?xml version='1.0'?>\r\n<LightField><!-- note "
      "-->\r\n<FieldLength>1</FieldLength>"
      "<distance> -5e-3 </distance><Image_NumOfX>4</Image_NumOfX><Image_NumOfY>2</Image_NumOfY>"
      "<Image_Width>10</Image_Width><Image_Height>6</Image_Height><RandomPhase>true</RandomPhase>"
      "<SLM_PixelNumX>40</SLM_PixelNumX><SLM_PixelNumY>12</SLM_PixelNumY><IMG_Flip>1</IMG_Flip>"
      "<SLM_PixelPitchX>8e-6</SLM_PixelPitchX><SLM_PixelPitchY>1e-5</"
      "SLM_PixelPitchY><IMG_Rotation>1</IMG_Rotation>"
      "<SLM_WaveNum>1</SLM_WaveNum><SLM_WaveLength_1>532e-9</SLM_WaveLength_1></LightField>";
  const auto read = [&](const std::string& from, const std::string& to) {
    write_text(folder / "a.xml", std::string(xml).replace(xml.find(from), from.size(), to));
    return holo::read_openholo_config(folder / "a.xml");
  };
  const holo::OpenholoConfig config = read("", "");
  EXPECT_EQ(std::tuple(config.grid, config.view, config.distance),
            std::tuple(Shape{2, 4}, Shape{6, 10}, -5e-3));
  EXPECT_THAT(config.pitch, ElementsAre(1e-5, 8e-6));
  EXPECT_THAT(config.wavelengths, ElementsAre(532e-9));
  EXPECT_TRUE(config.random_phase && !config.merge && !config.mirror_rows && config.mirror_columns);
  EXPECT_THAT(warnings_of([&] { read("<!-- note -->", "<RandomPhaze>1</RandomPhaze>"); }),
              HasSubstr("RandomPhaze"));
  for (const Names& fault : {Names{">40<", ">0<", "SLM_PixelNumX is \"0\""},
                             {"532e-9", "532", "SLM_WaveLength_1 is \"532\""},
                             {"8e-6", "-8e-6", "SLM_PixelPitchX"},
                             {"-5e-3", "0,5", "Distance is \"0,5\""},
                             {"Num>1", "Num>3", "has no SLM_WaveLength_2"},
                             {"Num>1", "Num>2", "SLM_WaveNum is 2"},
                             {"<!-- note -->", "<Distance>1</Distance>", "twice"},
                             {"</LightField>", "", "is not XML"}}) {
    EXPECT_THAT(refusal([&] { read(fault[0], fault[1]); }), HasSubstr(fault[2]));
  }
}

TEST_F(Views, AQuiltIsOneRowFromTheBottomLeft) {
  // Tiles of 2 x 1 pixels, with a spare row on top and a spare column on the right.
  save_png(folder / "a_qs3x2a1.5.png", {5, 4, 1, 8, {99, 99, 99, 99, 30, 40, 50, 99, 31, 41,
                                                     51, 99, 0,  10, 20, 99, 1,  11, 21, 99}});
  copy_file(Path(folder / "a_qs3x2a1.5.png"), Path(folder / "plain.png"));
  const holo::Tone levels{.linear = true, .channels = 1};
  Values wanted;
  for (int i = 0; i < 12; ++i) wanted.push_back(static_cast<float>(5 * i - 4 * (i % 2)) / 255);
  EXPECT_LT(distance(light_in(folder / "a_qs3x2a1.5.png", {}, levels), wanted), 1e-6);
  EXPECT_LT(
      distance(light_in(folder / "plain.png", {}, levels, holo::Layout::quilt, {2, 3}), wanted),
      1e-6);
  copy_file(Path(folder / "plain.png"), Path(folder / "a_QS3x2a1.5.v2.png"));
  const holo::LightField quilt = holo::open_light_field(folder / "a_QS3x2a1.5.v2.png", {}, {});
  EXPECT_EQ(std::pair(quilt.grid, quilt.pixel_aspect), std::pair(Shape{1, 6}, 3.0));
  EXPECT_THAT(
      refusal([&] { std::ignore = light_in(folder / "a_qs3x2a1.5.png", {}, levels, {}, {3, 2}); }),
      HasSubstr("2 rows and 3 columns"));
}

TEST_F(Views, APfmHasItsBottomRowFirstInEitherByteOrder) {
  const auto read = [&](const std::string& header, bool big_endian) {
    write_text(folder / "a.pfm", header + bytes_as<float>({4, 5, 6, 1, 2, -3}, big_endian));
    return read_array(folder / "a.pfm");
  };
  for (const auto& [header, big_endian] : {std::pair("Pf\n3 2\n-1.0\n", false),
                                           {"Pf\r\n3\r\n2\r\n1\r\n", true},
                                           {"Pf\n# a note\n3 2\n-0.004 \n", false}})
    EXPECT_THAT(read(header, big_endian), ElementsAre(1, 2, -3, 4, 5, 6));
  EXPECT_THAT(refusal([&] { read("Pf\n3 2\n0\n", false); }), HasSubstr("no whole PFM header"));
  EXPECT_THAT(refusal([&] { read("Pf\n3 3\n-1\n", false); }), HasSubstr("a.pfm"));
  EXPECT_THAT(refusal([&] { read("Pf\n2 2\n-1\n", false); }), HasSubstr("8 bytes more"));
}

TEST(ViewPictures, ShrinkByAreaAndGrowLinearly) {
  const holo::Picture ramp{{1, 3}, {0, 3, 6}};
  EXPECT_LT(distance(ramp.resampled({2, 2}).values, {1, 5, 1, 5}), 1e-6);
  EXPECT_LT(distance(ramp.resampled({1, 6}).values, {0, 0.75, 2.25, 3.75, 5.25, 6}), 1e-6);
  holo::Picture holed{{2, 3}, {2, NAN, 2, INFINITY, NAN, 2}};
  holed.fill_gaps();
  EXPECT_LT(distance(holed.values, Values(6, 2)), 1e-6);
}

}  // namespace
}  // namespace ff::test
