// Holograms for a modulator, and what the modulator shows of them.
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/image/image_file.hpp"
#include "src/io/raw/little_endian.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/light_fields.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scanners.hpp"

namespace ff::test {
namespace {

using testing::IsEmpty;

class Modulators : public DeviceCommandTest {
 protected:
  void save(const Cards& scene, holo::Order order = {}) {
    cards = scene;
    write_npy(folder / "cards.npy", cards.shape(order), cards.levels(order));
  }

  /// Makes holo.h5.
  Outcome make(const Words& settings,
               int ranks = 0) const {  // NOLINT(modernize-use-nodiscard): it is checked here
    Outcome outcome = fourfold(
        Words{"holo", "make", "cards.npy", "-o", "holo.h5", "--overwrite"} + settings, ranks);
    EXPECT_THAT(outcome, Succeeded());
    return outcome;
  }

  [[nodiscard]] Values seen(const Words& viewing, const std::string& name = "holo.h5",
                            int ranks = 0) const {
    return result(Words{"holo", "view", name} + viewing, ranks, "/intensity");
  }

  [[nodiscard]] Values stored(const std::string& dataset) const {
    return read_array(folder / ("holo.h5:" + dataset));
  }

  /// In dB, of the far and the near plane at the size of a view.
  [[nodiscard]] double focal_psnr(const Words& viewing = {}) const {
    Values wanted = cards.refocused(-1);
    std::ranges::copy(cards.refocused(1), std::back_inserter(wanted));
    return amplitude_psnr(without_edges(seen(viewing + Words{"--disparities=-1,1"}), cards.size, 7),
                          without_edges(wanted, cards.size, 7));
  }

  Cards cards;
};

/// The means of equal parts.
std::vector<double> means_of(const Values& values, std::size_t parts) {
  std::vector<double> means(parts);
  for (std::size_t i = 0; i < values.size(); ++i)
    means[i * parts / values.size()] +=
        values[i] * static_cast<double>(parts) / static_cast<double>(values.size());
  return means;
}

TEST_P(Modulators, AnInsideOutGridGivesTheRightFieldAndItsRecordRepeatsThat) {
  save({});
  const Words job{"--slm", "70,90", "--distance", "2mm"};
  EXPECT_THAT(make(job).errors, IsEmpty());
  const Values right = stored("/field");
  save({}, {true, true, false});
  const Outcome found = make(job, 2);
  EXPECT_THAT(found.out, HasSubstr("the views need --transpose --flip-v,"));
  EXPECT_THAT(found.errors, IsEmpty());
  EXPECT_EQ(stored("/field"), right);
  EXPECT_EQ(stored("/disparity").size(), 6300U);
  const std::string record = io::Hdf5File(folder / "holo.h5").attribute("/", "job").value_or("");
  EXPECT_THAT(record, testing::AllOf(HasSubstr("flip-v = true"), HasSubstr("flip-u = false"),
                                     HasSubstr("disparity = \"auto\"")));
  create_directory(Path(folder / "elsewhere"));
  write_text(folder / "elsewhere/job.toml", record);
  EXPECT_EQ(result({"run", "elsewhere/job.toml"}, 0, "/field"), right);
  EXPECT_THAT(make(job + Words{"--no-flip-u"}).errors,
              HasSubstr("seem to need --transpose --flip-v"));
  EXPECT_GT(distance(stored("/field"), right), 0.1);
}

TEST_P(Modulators, TheRayPlaneGoesToTheScenesMiddle) {
  save({.disparities = {1, 2, 3}});
  EXPECT_THAT(make({}).errors, HasSubstr("Try --ray-plane=2"));
  EXPECT_EQ(stored("/ray_plane"), Values{0});
  for (const Words& settings :
       {Words{"--ray-plane", "auto"}, {"--slm", "128,128", "--frames", "4"}}) {
    EXPECT_THAT(make(settings).errors, IsEmpty());
    EXPECT_NEAR(stored("/ray_plane")[0], 2, 0.03);
  }
  EXPECT_NEAR(stored("/depth_per_disparity")[0], 2 * 5 * 64e-12 / 532e-9, 1e-8);
  const Values near = without_edges(seen({"--disparities=1", "--bin", "2"}), cards.size, 8);
  EXPECT_GT(correlation(near, without_edges(cards.refocused(3), cards.size, 8)),
            correlation(near, without_edges(cards.refocused(1), cards.size, 8)) + 0.2);
}

TEST_P(Modulators, FlatGroundDoesNotMoveTheRayPlane) {
  ASSERT_THAT(run_on(device(),
                     {"holo", "simulate", "--grid", "5,5", "--shape", "144,192",
                      "--disparities=-1.5,0,1.5", "-o", "letters.h5"},
                     0),
              Succeeded());
  EXPECT_NEAR(result({"holo", "make", "letters.h5", "--ray-plane", "auto"}, 0, "/ray_plane").at(0),
              0, 0.1);
}

TEST_P(Modulators, HogelsAreCentredOnAModulatorOfAnySize) {
  save({.grid = {3, 4}, .size = {14, 16}, .disparities = {0}});
  make({"--frames", "2"});
  const Values alone = seen({"--disparities=0"});
  make({"--frames", "2", "--slm", "44,83", "--method", "hogels"});
  const Values fitted = seen({"--disparities=0"});
  ASSERT_EQ(fitted.size(), 14U * 20);
  Values wanted(fitted.size());
  for (Index y = 0; y < 14; ++y) std::copy_n(&alone[16 * y], 16, &wanted[20 * y + 2]);
  EXPECT_LT(distance(fitted, wanted), 1e-5);
}

TEST_P(Modulators, OptimizedFramesBeatPlainPhaseAndShowTheirColoursFromTheirPicturesAlone) {
  save({.size = {48, 56}, .colours = 3});
  const Words job{"--slm", "48,56", "--ray-plane", "0", "--frames", "4", "--export", "slm.png"};
  make(job + Words{"--encoding", "phase"});
  const double plain = focal_psnr();
  const Outcome outcome = make(job + Words{"--iterations", "30"});
  EXPECT_THAT(outcome.out,
              testing::AllOf(HasSubstr("optimized"), HasSubstr("takes the spare light"),
                             HasSubstr("views keep 7")));
  EXPECT_THAT(outcome.errors, IsEmpty());
  EXPECT_GT(focal_psnr(), plain + 6);
  EXPECT_EQ(describe_image(io::read_image(folder / "slm_3.png")), "48 x 56, 8-bit colour");
  const std::vector<double> wanted = means_of(without_edges(cards.refocused(0), cards.size, 7), 3);
  const std::vector<double> whole =
      means_of(without_edges(seen({"--depths", "0"}), cards.size, 7), 3);
  const std::vector<double> eye =
      means_of(without_edges(seen({"--pupil", "2,2"}), cards.size, 7), 3);
  for (const std::size_t colour : {0, 1, 2}) {
    EXPECT_NEAR(whole[colour] / wanted[colour], 1, 0.07);
    EXPECT_NEAR(eye[colour] / wanted[colour], 1, 0.2);
  }

  const Values powers = stored("/power");
  const Words optics{"--distance", fmt::format("{}m", stored("/distance")[0]),
                     "--power",    fmt::format("{},{},{}", powers[0], powers[1], powers[2]),
                     "--grid",     "5,5"};
  const Words planes{"--disparities=-1,1"};
  const Values right = seen(planes);
  EXPECT_LT(distance(seen(planes + Words{"--no-modulator"}), right), 1e-4);
  EXPECT_LT(distance(seen(planes + optics, "slm_*.png", 2), right), 1e-4);
  EXPECT_LT(distance(seen(planes + optics, "slm.png"), right), 1e-4);
}

TEST_P(Modulators, AMeasuredResponseIsFittedToAndUndone) {
  save({.size = {48, 56}});
  write_text(folder / "few.csv", "gray,phase_deg\n200,460\n0,0\n30,50\n90,170\n140,290\n");
  const Words job{"--slm", "48,56",        "--ray-plane", "0",        "--frames",
                  "4",     "--iterations", "30",          "--export", "slm.png"};
  make(job + Words{"--response", "few.csv", "--phase-sign=-1"});
  const Values levels = stored("/encoded");
  EXPECT_EQ(std::set(levels.begin(), levels.end()), (std::set<float>{0, 30, 90, 140, 200}));
  const Words planes{"--depths=-0.6mm", "--distance", fmt::format("{}m", stored("/distance")[0]),
                     "--power", fmt::format("{}", stored("/power")[0])};
  const Values right = seen({planes[0]});
  EXPECT_LT(distance(seen({planes[0], "--no-modulator"}), right), 1e-4);
  EXPECT_LT(
      distance(seen(planes + Words{"--response", "few.csv", "--phase-sign=-1"}, "slm.png"), right),
      1e-4);
  EXPECT_GT(distance(seen(planes, "slm.png"), right), 0.3);
  EXPECT_GT(focal_psnr(), 19);
}

TEST_P(Modulators, RanksShareChannelsAndFramesWithoutChangingAStep) {
  save({.grid = {3, 4}, .size = {20, 24}, .colours = 3});
  const Words job{"--slm", "21,30",        "--frames",     "3", "--bits",
                  "16",    "--no-preview", "--iterations", "2"};
  for (const char* const encoding : {"optimized", "gerchberg-saxton"}) {
    make(job + Words{"--encoding", encoding});
    const Values field = stored("/field");
    const Values errors = stored("/history/residual");
    for (const int ranks : {2, 4}) {
      make(job + Words{"--encoding", encoding}, ranks);
      EXPECT_LT(distance(stored("/history/residual"), errors), 1e-4);
      EXPECT_LT(distance(stored("/field"), field), 5e-3);
    }
  }
  make({"--slm", "21,30", "--wavelengths", "532nm", "--loss", "views", "--iterations", "2"}, 3);
}

TEST_P(Modulators, AFocalStackMayBeTheTarget) {
  save({.size = {40, 48}});
  Values stack = cards.refocused(-1);
  std::ranges::copy(cards.refocused(1), std::back_inserter(stack));
  write_npy(folder / "cards.npy", {2, 1, 40, 48}, stack);
  make({"--depths=-0.6mm,0.6mm", "--frames", "3", "--iterations", "40"});
  const Values shown = without_edges(seen({}), cards.size, 4);
  EXPECT_LT(distance(shown, without_edges(stack, cards.size, 4)), 0.1);
}

TEST_P(Modulators, GerchbergSaxtonBeatsPlainPhaseAtTheModulatorsPixels) {
  save({.size = {24, 24}});
  const Values wanted =
      Cards{.size = {120, 120}, .disparities = {-5, 0, 5}, .grain = 5}.refocused(5);
  for (const char* const frames : {"1", "4"}) {
    const auto psnr = [&](const char* encoding) {
      make({"--no-flip-u", "--frames", frames, "--encoding", encoding, "--no-preview"});
      return amplitude_psnr(without_edges(seen({"--disparities=1", "--bin", "1"}), {120, 120}, 12),
                            without_edges(wanted, {120, 120}, 12));
    };
    const double plain = psnr("phase");
    EXPECT_GT(psnr("gerchberg-saxton"), plain) << frames;
  }
  EXPECT_TRUE(std::ranges::is_sorted(stored("/history/residual"), std::greater()));
}

TEST_P(Modulators, ThePreviewShowsTheLevels) {
  save({.grid = {3, 3}, .size = {16, 16}});
  std::set<std::string> previews;
  const std::vector<Words> codes{{},
                                 {"--bits", "1"},
                                 {"--encoding", "phase"},
                                 {"--encoding", "amplitude"},
                                 {"--encoding", "double-phase"},
                                 {"--encoding", "binary"}};
  for (const Words& code : codes) {
    make(code + Words{"--distance", "2mm"});
    previews.insert(read_text(folder / "holo.png"));
  }
  EXPECT_EQ(previews.size(), codes.size());
}

TEST_P(Modulators, LeftOverFramesAndUnusedBitsAreWarnedOf) {
  save({.grid = {3, 3}, .size = {8, 8}});
  const Words job{"--bits", "2", "--export", "slm.png", "--frames"};
  EXPECT_THAT(make(job + Words{"3"}).errors, IsEmpty());
  EXPECT_THAT(make(job + Words{"2"}).errors, HasSubstr("1 file(s) such as slm_2.png"));
  EXPECT_THAT(fourfold({"holo", "view", "slm_0.png", "--depths", "1mm", "-o", "seen.h5"}).errors,
              HasSubstr("reach only 3"));
}

TEST_P(Modulators, AResultWithoutItsResponseIsDecodedByItsJob) {
  save({.grid = {3, 3}, .size = {8, 8}});
  make({"--bits", "2", "--phase-sign=-1"});
  const Values right = seen({});
  {  // as 0.1.0 wrote it
    const io::Handle file(H5Fopen((folder / "holo.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    for (const char* const dataset : {"/response", "/ray_plane"})
      ASSERT_GE(H5Ldelete(*file, dataset, H5P_DEFAULT), 0);
  }
  EXPECT_LT(distance(seen({}), right), 1e-5);
  EXPECT_GT(distance(seen({"--phase-only"}), right), 0.05);
}

TEST_P(Modulators, OtherProgramsPicturesShowTheirPropagation) {
  const Picture picture = noise_picture(40, 56, 3, 8, 1);
  save_bmp(folder / "colour.bmp", picture);
  Values wanted;
  for (const auto& [channel, wavelength] : {std::pair(0, 638e-9), {1, 520e-9}, {2, 450e-9}}) {
    Picture grey{40, 56, 1, 8, {}};
    Wave field;
    for (std::size_t i = channel; i < picture.levels.size(); i += 3) {
      grey.levels.push_back(picture.levels[i]);
      field.push_back(std::polar(1.0, 2 * M_PI * picture.levels[i] / 256));
    }
    save_png(folder / fmt::format("{}_apart.png", channel), grey);
    for (const std::complex<double> value :
         propagated(field, {40, 56}, {400, 400}, {wavelength, -3e-3, 8e-6, 8e-6, true}))
      wanted.push_back(static_cast<float>(std::norm(value)));
  }
  const Values shown = seen({"--depths=-3mm"}, "colour.bmp");
  EXPECT_LT(distance(shown, wanted), 0.04);
  EXPECT_EQ(seen({"--distance", "3mm"}, "apart.png"), shown);
  const Values green = seen({"--depths=-3mm", "--wavelengths", "520nm"}, "1_apart.png");
  EXPECT_LT(distance(green, {wanted.begin() + 2240, wanted.begin() + 4480}), 0.04);
  const Values passed = seen({"--depths", "0", "--encoding", "amplitude"}, "0_apart.png");
  EXPECT_NEAR(passed[1], std::pow(picture.levels[3] / 255.0, 2), 1e-5);
}

/// Of 3 channels of 2 x 4 pixels, in um and nm, as float32 with the channel fastest.
std::string small_ohc(std::uint8_t code, const Values& parts) {
  using Byte = std::uint8_t;
  return "OH" +
         io::packed(Index{305}, Byte{0}, Byte{4}, 0, 0, 113, 89, 4, 2, 8.0, 10.0, Byte{4}, 3) +
         io::packed(Byte{2}, Byte{1}, Byte{5}, Byte{9}, Byte{1}, code, Byte{0}, -1.0, 1.0,
                    Index{192}, Byte{0}, 638.0, 520.0, 450.0) +
         bytes_as<float>(parts);
}

TEST_P(Modulators, OhcFilesAreReadInTheirFormsOrRefusedByName) {
  save({.grid = {3, 3}, .size = {6, 7}, .colours = 3});
  make({"--distance", "1mm", "--frames", "2", "--pitch", "10um,8um", "--export", "field.ohc"});
  EXPECT_LT(distance(seen({"--distance", "1mm", "--depths=0.2mm"}, "field_*.ohc"),
                     seen({"--depths=0.2mm", "--bin", "1"})),
            1e-5);

  Values parts = counting(48);
  write_text(folder / "a.ohc", small_ohc(1, parts));
  EXPECT_THAT(fourfold({"info", "a.ohc"}).out,
              HasSubstr("2 x 4 pixels, complex64; pitch 10um x 8um; 638nm, 520nm, 450nm"));
  Values wanted(24);
  for (int i = 0; i < 24; ++i)
    wanted[i] = std::pow(parts[((1 - i / 4 % 2) * 4 + i % 4) * 3 + i / 8], 2.0F);
  EXPECT_LT(distance(seen({"--depths", "0"}, "a.ohc"), wanted), 1e-5);
  const auto changed = [&](std::size_t at, char value) {
    return small_ohc(2, parts).replace(at, 1, 1, value);
  };
  for (const auto& [bytes, cause] : {std::pair(small_ohc(3, parts), "only the amplitude"),
                                     {small_ohc(4, parts), "only the phase"},
                                     {changed(61, 2), "links"},
                                     {changed(88, 1), "compressed"},
                                     {changed(52, 1), "pitch of 10"},
                                     {changed(28, 5), "a.ohc"},
                                     {"OH\r\nResolution 1920 1080\r\n", "old text form"},
                                     {"OH", "truncated"}}) {
    write_text(folder / "a.ohc", bytes);
    EXPECT_THAT(fourfold({"holo", "view", "a.ohc", "-o", "refused.h5"}), Refused(cause));
  }
}

FF_ON_BOTH_DEVICES(Modulators);

using ModulatorInput = CommandTest;

TEST_F(ModulatorInput, WhatCannotServeIsRefusedByName) {
  const Cards cards{.grid = {3, 3}, .size = {16, 20}};
  write_npy(folder / "cards.npy", cards.shape(), cards.levels());
  write_npy(folder / "map.npy", {20, 16}, cards.map());
  save_png(folder / "slm.png", noise_picture(8, 10, 3, 8, 1));
  const Words make{"make", "cards.npy"};
  ASSERT_THAT(fourfold(Words{"holo"} + make + Words{"-o", "holo.h5"}), Succeeded());
  for (const auto& [arguments, cause] :
       {std::pair(make + Words{"--slm", "30,30", "--disparity", "map.npy"}, "map.npy is 20 x 16"),
        {make + Words{"--disparity", "auto"}, "--disparity has no effect"},
        {make + Words{"--slm", "2,30", "--method", "hogels"}, "smaller than one hogel"},
        {make + Words{"--slm", "30,30", "--mode", "openholo"}, "--slm has no effect"},
        {make + Words{"--encoding", "phase", "--loss", "views"}, "--loss has no effect"},
        {make + Words{"--encoding", "phase", "--carrier", "0.2"}, "--carrier has no effect"},
        {make + Words{"--phase-range", "2.9"}, "with their unit"},
        {make + Words{"--phase-range", "2.9pi", "--lut", "map.npy"}, "--lut and --phase-range"},
        {make + Words{"--depths", "1mm"}, "makes it a focal stack"},
        {{"view", "holo.h5", "--pitch", "4um"}, "--pitch has no effect"},
        {{"view", "holo.h5", "--modulator"}, "no modulator's levels"},
        {{"view", "slm.png", "--wavelengths", "532nm"}, "slm.png is in colour"},
        {{"view", "slm.png", "--bits", "5", "--depths", "1mm"}, "Give its --bits"},
        {{"view", "slm.png", "--pupil", "1,1"}, "--grid"},
        {{"view", "other_*.png"}, "stands for no"}}) {
    EXPECT_THAT(fourfold(Words{"holo"} + arguments + Words{"-o", "out.h5"},
                         arguments.back() == "map.npy" ? 2 : 0),
                Refused(cause));
  }
}

}  // namespace
}  // namespace ff::test
