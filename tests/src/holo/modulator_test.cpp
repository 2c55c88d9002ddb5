// A modulator's tables, and the light that its levels give.
#include "src/holo/modulator/decoder.hpp"
#include "src/holo/modulator/encoder.hpp"
#include "src/holo/modulator/encoding_settings.hpp"
#include "src/io/open_array.hpp"
#include "tests/support/holo.hpp"

namespace ff::test {
namespace {

using testing::ElementsAre;

class ModulatorTables : public testing::Test {
 protected:
  [[nodiscard]] std::vector<Source> saved(const Texts& tables) const {
    std::vector<Source> files;
    for (const std::string& text : tables) {
      const std::string name = folder / fmt::format("{}.csv", files.size());
      write_text(name, text);
      files.push_back(io::open_array(name));
    }
    return files;
  }

  /// What each channel sends for its higher level.
  std::vector<int> highest(
      const Texts& tables) const {  // NOLINT(modernize-use-nodiscard): it may only throw
    holo::EncodingSettings settings;
    settings.bits = {1};
    settings.tables = saved(tables);
    std::vector<int> values;
    for (const holo::Drive& drive : settings.modulator(wavelengths))
      values.push_back(drive.table.at(1));
    return values;
  }

  /// The turns that green shows for the values 10, 20 and 40.
  Values green_turns(const std::string& table, std::optional<holo::PhaseUnit> unit = {})
      const {  // NOLINT(modernize-use-nodiscard): the same
    holo::EncodingSettings settings;
    settings.responses = saved({table});
    settings.response_unit = unit;
    const Values shown = settings.modulator(wavelengths)[1].shown(true, 256);
    return {shown[10], shown[20], shown[40]};
  }

  Scratch folder;
  std::vector<double> wavelengths{638e-9, 520e-9, 450e-9};
};

TEST_F(ModulatorTables, ComeWithOrWithoutTheirLevels) {
  for (const char* const table : {"7\n300\n", "level value\r\n0\t7\r\n1\t300", "1 7\n2 300",
                                  "# made at 532 nm\ngray,lut\n0,7\n1,300"})
    EXPECT_THAT(highest({table}), ElementsAre(300, 300, 300)) << table;
  for (const Texts& tables :
       {Texts{"1,7,2\n3,300,4"}, {"0;1;7;2\n1;3;300;4"}, {"1\n3", "0 7\n1 300", "2\n4"}})
    EXPECT_THAT(highest(tables), ElementsAre(3, 300, 4));
  EXPECT_THAT(refusal([&] { highest({"1\n2\n3"}); }), HasSubstr("1 bits need 2 rows"));
  EXPECT_THAT(refusal([&] { highest({"5 1\n6 2"}); }), HasSubstr("should count the levels"));
  EXPECT_THAT(refusal([&] { highest({"0.5\n1"}); }), HasSubstr("whole numbers"));
  EXPECT_THAT(warnings_of([&] { highest({"0 0 0\n1 5 6"}); }), HasSubstr("a column is missing"));
}

TEST_F(ModulatorTables, TitlesChooseTheColumns) {
  for (const char* const title :
       {"level,blue,red,green", "Level;B;R;G", "level,450nm,638nm,520nm",
        "gray\t457 nm\t633 nm\t532 nm", "level,450,638,520", "# level blue red green",
        "level 450 nm 638 nm 520 nm", "\"in\",\"LUT_Blue (450nm)\",\"LUT_Red\",\"0.52um\"",
        "x,out_b,out_r,out_g", "level,LutBlue,lutR,LUTGreen", "level,0.45μm,0.638μm,0.52μm"}) {
    EXPECT_THAT(highest({fmt::format("{}\n0,0,0,0\n1,140,250,180\n", title)}),
                ElementsAre(250, 180, 140))
        << title;
  }
  EXPECT_THAT(highest({"green,blue,red\n0,0,0\n180,140,250\n"}), ElementsAre(250, 180, 140));
  for (const char* const title :
       {"level,red,green", "level,638nm,520nm", "grey,first,second", "index,red,green"}) {
    EXPECT_THAT(refusal([&] { highest({fmt::format("{}\n0,0,0\n1,250,180\n", title)}); }),
                HasSubstr("is missing"))
        << title;
  }
  EXPECT_THAT(refusal([&] { highest({"blue\n0\n1", "green\n0\n1", "red\n0\n1"}); }),
              HasSubstr("column for red"));
  for (const char* const title : {"gray,phase_deg", "level,phase", "level,shift (rad)"})
    EXPECT_THAT(refusal([&] { highest({fmt::format("{}\n0,0\n1,180\n", title)}); }),
                HasSubstr("--response"))
        << title;
  EXPECT_THAT(warnings_of([&] { highest({"level,blau,gruen,rot\n0,0,0,0\n1,2,3,4\n"}); }),
              HasSubstr("taken for red, green and blue"));
  wavelengths = {532e-9};
  EXPECT_THAT(highest({"level,blue,green,red\n0,0,0,0\n1,140,180,250\n"}), ElementsAre(180));
}

TEST_F(ModulatorTables, AResponseMayBeUnevenOutOfOrderAndLongerThanATurn) {
  const Values wanted{0, 0.25, 0.5};
  for (const char* const table :
       {"gray,phase_deg\n10,0\n40,540\n20,90\n", "Level;Phase [π]\r\n10;0\r\n20;0,5\r\n40;3\r\n",
        "# level phase (rad)\n10 0\n20 1.5707963\n40 3.1415927\n",
        "gray,std_rad,Phase (\xB0),amplitude\n10,1,0,1\n20,1,90,1\n40,2,180,0.5\n",
        "phase (°),gray value\n0,10\n90,20\n-180,40\n",
        "level,blue_pi,green_pi,red_pi\n10,0,0,0\n20,1,0.5,0.1\n40,2,1,0.2\n"}) {
    EXPECT_LT(distance(green_turns(table), wanted), 1e-6) << table;
  }
  EXPECT_LT(distance(green_turns("10 0\n20 90\n40 180\n", holo::PhaseUnit::degrees), wanted), 1e-6);
  for (const auto& [table, cause] : {std::pair("level,phase\n10,0\n20,2\n", "--response-unit"),
                                     {"level,phase/2pi\n10,0\n20,1\n", "--response-unit"},
                                     {"level,phase (x 2pi rad)\n10,0\n20,1\n", "--response-unit"},
                                     {"level,rad\n10,0\n20,360\n", "Check their unit"},
                                     {"level,deg\n10,0\n10,90\n", "twice"},
                                     {"deg\n0\n90\n180\n", "no column of levels"},
                                     {"level,red_deg,green_deg\n0,0,0\n9,90,90\n", "for blue"}}) {
    EXPECT_THAT(refusal([&, text = table] { green_turns(text); }), HasSubstr(cause)) << table;
  }
}

class Codes : public OnDevice {
 protected:
  /// What the modulator's levels give for a field, at the field's mean intensity.
  [[nodiscard]] Wave shown(const Wave& field, const holo::Code& code, const holo::Drive& drive) {
    const Array<Complex> fields = field_on(device(), pairs_of(field), {1, shape[0], shape[1]});
    const Array<float> sent(code.shape(shape), device());
    holo::Encoder(
        {.hogels = {}, .wavelengths = {532e-9}, .modulator = shape}, code, {drive}, {1, 1, 1, 0},
        [&](Index own) { return holo::plane_of<const Complex>(fields, own); }, device(),
        Communicator::self())
        .encode<float>(0, sent);
    levels = download(sent);
    holo::Decoding decoding = decoding_of(code, {drive}, 65536);
    decoding.powers = {inner(pairs_of(field), pairs_of(field)) / static_cast<double>(field.size())};
    const Array<Complex> light(shape, device());
    EXPECT_TRUE(holo::Decoder(decoding, shape, device()).decode(sent, 0, light));
    return wave_of(download(as_floats(light)));
  }

  /// Noise within that many cycles per pixel of a frequency.
  [[nodiscard]] Wave smooth_field(double band, double middle_y = 0, double middle_x = 0) const {
    return filtered(
        wave_of(noise(2 * element_count(shape), 4)), shape, shape, [=](double fy, double fx) {
          return std::max(std::abs(fy - middle_y), std::abs(fx - middle_x)) < band ? 1 : 0;
        });
  }

  Shape shape{96, 80};
  Values levels;
};

TEST_P(Codes, RealCodesGiveTheirBandBack) {
  using enum holo::Encoding;
  for (const auto& [code, field] :
       {std::pair(holo::Code(burch), smooth_field(0.2)),
        {holo::Code(burch, 0.125), smooth_field(0.12)},
        {holo::Code(burckhardt), smooth_field(1)},
        {holo::Code(side_band_left), smooth_field(0.1, 0.2, -0.2)},
        {holo::Code(side_band_right, 0.25), smooth_field(0.1, 0.3, 0.2)},
        {holo::Code(side_band_top, 0.125), smooth_field(0.1, 0.2)},
        {holo::Code(side_band_bottom, 0.125), smooth_field(0.1, -0.2)}}) {
    EXPECT_LT(distance(pairs_of(shown(field, code, {12})), pairs_of(field)), 2e-3)
        << method_of(code.encoding).name;
  }
  // A carrier moves the band away from the axis.
  std::ignore = shown(smooth_field(0.05, -0.06), holo::Code(side_band_bottom, 0.25), {12});
  const Values near_axis =
      pairs_of(filtered({levels.begin(), levels.end()}, shape, shape,
                        [](double fy, double) { return fy != 0 && std::abs(fy) < 0.25 ? 1 : 0; }));
  EXPECT_LT(inner(near_axis, near_axis) / static_cast<double>(levels.size()), 1);
}

TEST_P(Codes, DiffusedErrorsAvoidTheSideBand) {
  const auto in_band = [&](const Wave& wave) {
    return filtered(wave, shape, shape,
                    [](double fy, double fx) { return std::hypot(fy, fx) < 0.125 ? 1 : 0; });
  };
  const Wave field = in_band(smooth_field(1));
  const auto error_of = [&](holo::Encoding encoding) {
    const Values seen = pairs_of(in_band(shown(field, holo::Code(encoding), {})));
    EXPECT_THAT(levels, testing::Each(testing::AnyOf(0, 255)));
    const Values wanted = pairs_of(field);
    return std::sqrt(1 -
                     std::pow(inner(seen, wanted), 2) / inner(seen, seen) / inner(wanted, wanted));
  };
  EXPECT_NEAR(error_of(holo::Encoding::binary), 0.40, 0.05);
  EXPECT_LT(error_of(holo::Encoding::error_diffusion), 0.15);
}

TEST_P(Codes, EveryTableSignAndRangeIsUndone) {
  const Wave field = smooth_field(1);
  holo::Drive halved{.bits = 8, .phase_sign = -1};
  for (int level = 0; level < 256; ++level)
    halved.table.push_back(static_cast<std::uint16_t>(900 - level / 2));
  holo::EncodingSettings ranged;
  ranged.phase_ranges = {"2.9pi"};
  ranged.phase_signs = {-1};
  for (const auto& [drive, most_turns] : {std::pair(holo::Drive{2}, 1.0 / 8),
                                          {halved, 1.0 / 256},
                                          {ranged.modulator({532e-9})[0], 1.45 / 512}}) {
    const Wave seen = shown(field, holo::Code(holo::Encoding::phase), drive);
    double worst = 0;
    for (std::size_t i = 0; i < seen.size(); ++i)
      worst = std::max(worst, std::abs(std::arg(seen[i] / field[i])) / (2 * M_PI));
    EXPECT_NEAR(worst / most_turns, 1, 0.02);
  }
  // The last is held against what its modulator really does.
  for (std::size_t i = 0; i < field.size(); ++i)
    ASSERT_LT(std::abs(std::arg(std::polar(1.0, -2.9 * M_PI * levels[i] / 256) / field[i])), 0.018);
}

TEST_P(Codes, DoublePhaseNeedsItsAperture) {
  const Wave field = smooth_field(1.0 / 16);
  const Wave seen = shown(field, holo::Code(holo::Encoding::double_phase), {});
  const auto through = [&](double band) {
    return pairs_of(filtered(seen, shape, shape, [=](double fy, double fx) {
      return std::max(std::abs(fy), std::abs(fx)) <= band ? 1 : 0;
    }));
  };
  EXPECT_LT(distance(through(0.25), pairs_of(field)), 0.25);
  EXPECT_GT(distance(through(0.5), pairs_of(field)), 1);
}

FF_ON_BOTH_DEVICES(Codes);

}  // namespace
}  // namespace ff::test
