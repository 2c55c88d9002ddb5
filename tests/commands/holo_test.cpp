// The holography commands, on light fields that the tests make.
#include <fmt/format.h>

#include "src/core/arrays/srgb.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/image/image_file.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsSupersetOf;

class Holograms : public DeviceCommandTest {
 protected:
  void simulate(const Words& settings, int ranks = 0) const {
    ASSERT_THAT(fourfold(Words{"holo", "simulate", "-o", "views.h5"} + settings, ranks),
                Succeeded());
  }

  /// Makes holo.h5, and returns what it shows.
  [[nodiscard]] Values shown(const Words& making, const Words& viewing, int ranks = 0) const {
    EXPECT_THAT(
        fourfold(Words{"holo", "make", "views.h5", "-o", "holo.h5", "--overwrite", "--no-preview"} +
                 making),
        Succeeded());
    return result(Words{"holo", "view", "holo.h5"} + viewing, ranks, "/intensity");
  }

  [[nodiscard]] Values stored(const std::string& dataset) const {
    return read_array(folder / ("out.h5:" + dataset));
  }

  Words make{"holo", "make", "views", "--distance", "2mm"};
};

/// The disparity at which a channel's brightest pixel is brightest, among -2, -1.75, ..., 2.
double sharpest_disparity(const Values& stack, Index channel) {
  const Index pixels = std::ssize(stack) / 17 / 3;
  std::vector<float> peaks(17);
  for (Index plane = 0; plane < 17; ++plane) {
    const auto first = stack.begin() + (3 * plane + channel) * pixels;
    peaks[plane] = *std::max_element(first, first + pixels);
  }
  return 0.25 * static_cast<double>(std::max_element(peaks.begin(), peaks.end()) - peaks.begin()) -
         2;
}

TEST_P(Holograms, APointFocusesAtItsDepthInAllColours) {
  simulate({"--objects", "points", "--disparities=-1", "--grid", "12,12", "--shape", "24,24"});
  Words sweep{"--disparities=-2"};
  for (int i = 1; i < 17; ++i) sweep[0] += fmt::format(",{}", 0.25 * i - 2);
  const Values stack = shown({"--distance=-5mm", "--frames", "6"}, sweep);
  const Values moved = shown({"--ray-plane=-1.5", "--frames", "6"}, sweep);
  for (Index channel = 0; channel < 3; ++channel) {
    EXPECT_EQ(sharpest_disparity(stack, channel), -1) << channel;
    EXPECT_EQ(sharpest_disparity(moved, channel), 0.5) << channel;
  }
  EXPECT_NEAR(stored("/depths")[4], -96e-6 * 96e-6 / 450e-9, 1e-8);
}

TEST_P(Holograms, TheFocalStackIsTheScenesAndFramesSmoothIt) {
  simulate({"--disparities=-1,0.5", "--shape", "40,64"}, 2);
  const Values truth = read_array(folder / "views.h5:/truth");
  const Words planes{"--disparities=-1,0.5"};
  const double one = distance(shown({"--distance", "5mm"}, planes), truth);
  const Values stack = shown({"--distance", "5mm", "--frames", "4"}, planes);
  EXPECT_LT(distance(stack, truth), std::min(0.9 * one, 0.2));
  EXPECT_NEAR(inner(stack, Values(stack.size(), 1)) / inner(truth, Values(stack.size(), 1)), 1,
              0.02);
  EXPECT_LT(distance(result(Words{"holo", "view", "holo.h5"} + planes, 4, "/intensity"), stack),
            1e-6);
}

TEST_P(Holograms, APupilSeesItsOwnViewInBothModes) {
  // Of 7 x 6 views, only the one in row 2 and column 4 is lit.
  Values levels(Index{42} * 256);
  std::fill_n(&levels[Index{2 * 6 + 4} * 256], 256, 1);
  write_npy(folder / "views.h5", {7, 6, 16, 16}, levels);
  for (const std::string mode : {"physical", "openholo"}) {
    const Values own =
        shown({"--mode", mode, "--random-phase"}, {"--pupil", "2,4", "--pupil-radius", "1"});
    const Values other = result(
        {"holo", "view", "holo.h5", "--pupil", "4,1", "--pupil-radius", "1"}, 0, "/intensity");
    const Values ones(256, 1);
    // The pupil's area is pi views, and 0.82 of a hogel's light lies in the main lobe.
    EXPECT_NEAR(inner(own, ones) / 256 * M_PI, 0.82, 0.05) << mode;
    EXPECT_LT(inner(other, ones), 0.02 * inner(own, ones)) << mode;
  }
}

TEST_P(Holograms, OneToFourRanksGiveTheSameFieldAndLevels) {
  save_noise_views(folder / "views", {3, 3}, {5, 7});
  const Words job = make + Words{"--frames", "2", "--encoding", "burch", "--seed", "5"};
  const Values field = result(job, 1, "/field");
  const Values levels = stored("/encoded");
  const std::string picture = read_text(folder / "out.png");
  for (const int ranks : {2, 3, 4}) {
    EXPECT_EQ(result(job, ranks, "/field"), field);
    EXPECT_EQ(stored("/encoded"), levels);
    EXPECT_EQ(read_text(folder / "out.png"), picture);
  }
  const Values first(field.begin(), field.begin() + std::ssize(field) / 2);
  EXPECT_GT(distance({field.begin() + std::ssize(first), field.end()}, first), 1.2);
  EXPECT_EQ(result(make + Words{"--seed", "5", "--encoding", "ssb-top"}, 4, "/field"), first);
  EXPECT_GT(distance(result(make, 0, "/field"), first), 1.2);
}

TEST_P(Holograms, GerchbergSaxtonImprovesAPhaseOnlyPicture) {
  simulate({"--disparities=0", "--shape", "24,32", "--grid", "6,6"});
  const Values truth = read_array(folder / "views.h5:/truth");
  const Words plane{"--disparities=0"};
  const double plain = distance(shown({"--distance", "30mm", "--encoding", "phase"}, plane), truth);
  EXPECT_LT(
      distance(result(Words{"holo", "view", "holo.h5", "--no-phase-only"} + plane, 0, "/intensity"),
               truth),
      plain);
  const Words fitted{"--distance", "30mm", "--encoding", "gerchberg-saxton", "--iterations", "20"};
  EXPECT_LT(distance(shown(fitted, plane), truth), plain);

  const Wave field = wave_of(result(Words{"holo", "make", "views.h5"} + fitted, 4, "/field"));
  EXPECT_EQ(pairs_of(field), read_array(folder / "holo.h5:/field"));
  const Values errors = stored("/history/residual");
  EXPECT_EQ(errors.size(), 20U);
  EXPECT_LT(errors.back(), 0.9 * errors.front());
  const Values powers = stored("/power");
  const Values levels = stored("/encoded");
  for (std::size_t i = 0; i < field.size(); ++i) {
    const double modulus = std::sqrt(powers[3 * i / field.size()]);
    ASSERT_LT(std::abs(field[i] - std::polar(modulus, 2 * M_PI * levels[i] / 256)),
              0.0124 * modulus);
  }
}

TEST_P(Holograms, APlainExportGetsADistanceAtWhichItsPictureForms) {
  simulate({"--disparities=0", "--shape", "48,48", "--grid", "6,6"});
  const Values seen = shown({"--export", "slm.png"}, {"--disparities=0", "--export", "seen.png"});
  const Values truth = read_array(folder / "views.h5:/truth");
  EXPECT_GT(correlation(seen, truth), 0.85);
  const Values corner =
      result({"holo", "view", "holo.h5", "--pupil", "0,0", "--pupil-radius", "1"}, 0, "/intensity");
  EXPECT_GT(correlation(corner, truth), 0.5);
  const Image picture = io::read_image(folder / "seen.png");
  ASSERT_EQ(describe_image(picture), "48 x 48, 8-bit colour");
  for (Index i = 0; i < std::ssize(seen); ++i)
    ASSERT_EQ(picture.level(i % 2304 * 3 + i / 2304), srgb_level(seen[i]));
  EXPECT_THAT(fourfold({"holo", "make", "views.h5", "--encoding", "phase", "--distance", "0",
                        "--dry-run", "-o", "a.h5"})
                  .errors,
              HasSubstr("Try --distance 16.4mm"));
  // Further away the middle view is better, at the cost of the outer ones.
  EXPECT_GT(
      correlation(shown({"--encoding", "phase", "--distance", "52mm"}, {"--disparities=0"}), truth),
      0.9);
}

TEST_P(Holograms, BlackChannelsAndFinePitchesStayFinite) {
  Values levels(Index{4} * 6 * 3);
  for (std::size_t i = 0; i < levels.size(); i += 3) levels[i] = 0.5;
  write_npy(folder / "red.npy", {2, 2, 2, 3, 3}, levels);
  write_npy(folder / "black.npy", {2, 2, 2, 3, 3}, Values(levels.size()));
  const auto finite = testing::Truly([](float value) { return std::isfinite(value); });
  for (const Words& settings : {Words{"--encoding", "gerchberg-saxton"},
                                {"--mode", "openholo", "--encoding", "ssb-left"}}) {
    const Words job = Words{"holo", "make", "--pitch", "300nm", "--distance=-1um"} + settings;
    const Values field = result(job + Words{"red.npy"}, 0, "/field");
    EXPECT_THAT(field, Each(finite));
    EXPECT_GT(stored("/power")[0], 0.01);
    EXPECT_THAT(Values(field.begin() + 48, field.end()), Each(0));
    const Values encoded = stored("/encoded");
    EXPECT_THAT(Values(encoded.begin() + 24, encoded.end()), Each(0));
  }
  EXPECT_THAT(
      result({"holo", "make", "black.npy", "--encoding", "real", "--distance", "0"}, 0, "/encoded"),
      Each(128));
}

TEST_P(Holograms, ExportsHoldTheModulatorsLevels) {
  save_noise_views(folder / "views", {2, 2}, {3, 5});
  write_text(folder / "slm.lut", "0 0 0\n100 200 300\n1000 2000 3000\n10000 20000 30000\n");
  const Values plain = result(make + Words{"--bits", "2", "--frames", "2", "--no-merge", "--export",
                                           "a.bmp", "--export", "a.ohc"},
                              0, "/encoded");
  EXPECT_THAT(folder.names(), IsSupersetOf({"0_a_0.bmp", "2_a_1.bmp", "a_0.ohc", "a_1.ohc"}));
  const std::vector<std::uint8_t> last = io::read_image(folder / "2_a_1.bmp").bytes;
  EXPECT_EQ(Values(last.begin(), last.end()), Values(plain.end() - 60, plain.end()));

  const Values sent = result(
      make + Words{"--bits", "2", "--lut", "slm.lut", "--phase-sign=1,-1,1", "--export", "b.png"},
      2, "/encoded");
  const Image picture = io::read_image(folder / "b.png");
  ASSERT_EQ(describe_image(picture), "6 x 10, 16-bit colour");
  for (Index i = 0; i < 180; ++i) {
    const Index channel = i / 60;
    const int level = (4 + (channel == 1 ? -1 : 1) * static_cast<int>(plain[i])) % 4;
    EXPECT_EQ(sent[i], level == 0 ? 0 : std::pow(10, level + 1) * static_cast<double>(channel + 1));
    EXPECT_EQ(picture.level(i % 60 * 3 + channel), sent[i]);
  }
}

TEST_P(Holograms, ThePreviewIsAPictureAndTheRecordRepeatsTheRun) {
  create_directory(Path(folder / "views"));
  simulate({"--disparities=0", "--shape", "20,30", "--grid", "8,8", "--export", "views/v.png"});
  const Values field = result(make + Words{"--flip-u", "--subset", "7,7"}, 0, "/field");
  const Image preview = io::read_image(folder / "out.png");
  constexpr Index zoom = 6;
  ASSERT_EQ(describe_image(preview), "264 x 384, 8-bit colour");
  const std::vector<std::uint8_t> view = io::read_image(folder / "views/v_3_3.png").bytes;
  Values in_focus;
  for (Index i = 0; i < 1800; ++i)
    in_focus.push_back(preview.bytes[(i / 90 * 64 * zoom + 34 + i % 90 / 3) * zoom * 3 + i % 3]);
  EXPECT_GT(correlation(in_focus, {view.begin(), view.end()}), 0.98);

  write_text(folder / "job.toml",
             io::Hdf5File(folder / "out.h5").attribute("/", "job").value_or(""));
  EXPECT_EQ(result({"run", "job.toml"}, 0, "/field"), field);
  EXPECT_EQ(result({"run", "job.toml", "views.h5"}, 0, "/field"), field);
  EXPECT_THAT(fourfold({"info", "views"}).out, HasSubstr("8 x 8 views of 20 x 30, 8-bit colour"));
}

FF_ON_BOTH_DEVICES(Holograms);

class HoloInput : public CommandTest {
 protected:
  void SetUp() override { views = save_noise_views(folder / "views", {2, 3}, {4, 5}); }

  void expect_refused(const Words& arguments, const std::string& cause, int ranks = 0) const {
    const Words before = folder.names();
    EXPECT_THAT(fourfold(Words{"holo"} + arguments + Words{"-o", "out.h5"}, ranks), Refused(cause));
    EXPECT_EQ(folder.names(), before) << cause;
  }

  void write_config(int width, const std::string& more) const {
    std::string keys;
    for (const auto& [key, value] : {std::pair("Distance", 1e-3),
                                     {"Image_NumOfX", 3},
                                     {"Image_NumOfY", 2},
                                     {"Image_Width", width},
                                     {"Image_Height", 4},
                                     {"SLM_PixelNumX", 3 * width},
                                     {"SLM_PixelNumY", 8},
                                     {"SLM_PixelPitchX", 8e-6},
                                     {"SLM_PixelPitchY", 8e-6},
                                     {"SLM_WaveNum", 1},
                                     {"SLM_WaveLength_1", 532e-9}}) {
      keys += fmt::format("<{0}>{1}</{0}>", key, value);
    }
    write_text(folder / "a.xml", "<LightField>" + keys + more + "</LightField>");
  }

  std::vector<Picture> views;
  Words job{"make", "views"};
};

TEST_F(HoloInput, FaultyViewsAreNamed) {
  const Path view = folder / "views/1_1.png";
  const std::string bytes = read_text(view);
  write_text(view, bytes.substr(0, bytes.size() - 30));
  expect_refused(job, "1_1.png is truncated or damaged", 4);
  save_png(view, noise_picture(4, 6, 3, 8, 0));
  expect_refused(job, "1_1.png has 4 x 6 pixels, but 0_1.png has 4 x 5");
  remove(view);
  expect_refused(job, "row 1 and column 1 is missing", 2);
  expect_refused({"make", "views/0_0.png"}, "--layout");
  expect_refused({"make", "views/0_0.png", "--layout", "lenslet", "--grid", "2,2"},
                 "do not divide");
}

TEST_F(HoloInput, FaultySettingsAreNamed) {
  expect_refused(job + Words{"--wavelengths", "532"}, "--wavelengths is \"532\"");
  expect_refused(job + Words{"--wavelengths", "638nm,520nm"}, "takes 1 or 3");
  expect_refused(job + Words{"--pitch", "8mm"}, "--pitch is \"8mm\"");
  expect_refused(job + Words{"--distance", "0,5mm"}, "--distance is \"0,5mm\"");
  expect_refused(job + Words{"--bits", "10", "--export", "a.bmp"}, "Export a .png");
  expect_refused(job + Words{"--encoding", "real", "--phase-sign=-1"}, "--phase-sign");
  expect_refused(job + Words{"--iterations", "5"}, "gerchberg-saxton");
  write_config(6, "");
  expect_refused(job + Words{"--config", "a.xml"}, "Image_Width in a.xml is 4 x 6");
  expect_refused({"view", "a.xml"}, "holo make");
  ASSERT_THAT(fourfold(Words{"holo"} + job + Words{"-o", "holo.h5"}), Succeeded());
  expect_refused({"view", "holo.h5", "--depths", "5"}, "--depths is \"5\"");
  expect_refused({"view", "holo.h5", "--pupil", "2,0"}, "0,0 to 1,2");
}

TEST_F(HoloInput, TheXmlSetsPhasesAndTurnsOnlyThePictures) {
  const auto made = [&](const std::string& keys, const Words& more) {
    write_config(5, keys);
    EXPECT_THAT(fourfold(Words{"holo"} + job + more +
                         Words{"--config", "a.xml", "--mode", "openholo", "--export", "a.png", "-o",
                               "out.h5", "--overwrite"}),
                Succeeded());
    const std::vector<std::uint8_t> bytes = io::read_image(folder / "a.png").bytes;
    return std::pair(read_array(folder / "out.h5:/encoded"), Values(bytes.begin(), bytes.end()));
  };
  const auto [levels, picture] = made("<RandomPhase>1</RandomPhase>", {});
  EXPECT_EQ(picture, levels);
  EXPECT_EQ(made("<IMG_Flip>1</IMG_Flip>", {"--random-phase"}),
            std::pair(levels, rows_reversed(levels, 8, 15)));
  EXPECT_NE(made("", {}).first, levels);
}

TEST_F(HoloInput, TheXmlsPixelsAreTheModulatorsWhereTheyAreNotTheRays) {
  write_config(5, "");
  std::string xml = read_text(folder / "a.xml");
  write_text(folder / "a.xml", xml.replace(xml.find(">15<"), 4, ">21<"));
  expect_refused(job + Words{"--config", "a.xml", "--mode", "openholo"}, "SLM_PixelNumX is 8 x 21");
  EXPECT_THAT(fourfold(Words{"holo"} + job + Words{"--config", "a.xml", "-o", "out.h5"}).out,
              HasSubstr("8 x 21 pixels, in overlapping"));
}

TEST_F(HoloInput, DoubtfulOpticsAreWarnedOf) {
  const Outcome outcome =
      fourfold(Words{"holo"} + job +
                   Words{"--distance=-1m", "--wavelengths", "450nm,520nm,638nm", "--encoding",
                         "double-phase", "--dry-run", "-o", "out.h5"},
               4);
  ASSERT_THAT(outcome, Succeeded());
  for (const char* const warning :
       {"aliases", "stretched", "is a row missing", "do not fall in that order", "smooth field"}) {
    EXPECT_EQ(occurrences(outcome.errors, warning), 1) << warning;
  }
  EXPECT_THAT(outcome.out, HasSubstr("rank 3: 0 plane(s) of no channels"));
  EXPECT_THAT(folder.names(), ElementsAre("views"));
}

}  // namespace
}  // namespace ff::test
