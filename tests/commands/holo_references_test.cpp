// Holograms against Openholo's own, and a photographed light field against its refocused views.
#include "src/core/arrays/srgb.hpp"
#include "src/holo/formats/light_field_file.hpp"
#include "src/holo/views/light_field.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class HoloReferences : public DeviceCommandTest {
 protected:
  void SetUp() override {
    DeviceCommandTest::SetUp();
    FF_NEEDS_DATA(data_file("holo/reference.h5"));
  }

  [[nodiscard]] static Words as_openholo(const std::string& name) {
    const Path views = data_file("holo/" + name);
    return {"holo",   "make",     views,         "--config", views / "config.xml",
            "--mode", "openholo", "--no-preview"};
  }

  /// With its top row first.
  [[nodiscard]] static Values reference(const std::string& dataset, Index rows, Index row) {
    return rows_reversed(read_array(data_file("holo/reference.h5").string() + ":/" + dataset), rows,
                         row);
  }
};

/// The knights' linear light, with u to the right and v down.
class Knights {
 public:
  static constexpr Index height = 112;
  static constexpr Index width = 128;

  Knights() {
    const holo::ViewReader read = holo::open_light_field(data_file("holo/knights"), {}, {}).open();
    for (Index view = 80; view >= 0; --view) {
      for (const std::uint8_t level : read(view).bytes)
        light_.push_back(static_cast<float>(linear_from_srgb(level / 255.0)));
    }
  }

  /// Calls value(channel, y, x) for all pixels 16 or more from the border.
  template <class Value>
  static Values inside(Value value) {
    Values values;
    for (Index channel = 0; channel < 3; ++channel) {
      for (Index y = 16; y < height - 16; ++y) {
        for (Index x = 16; x < width - 16; ++x)
          values.push_back(static_cast<float>(value(channel, y, x)));
      }
    }
    return values;
  }

  [[nodiscard]] double at(Index view, Index channel, Index y, Index x) const {
    return light_[((view * height + y) * width + x) * 3 + channel];
  }

  [[nodiscard]] Values shifted_and_added(double disparity) const {
    return inside([&](Index channel, Index y, Index x) {
      double sum = 0;
      for (int view = 0; view < 81; ++view) {
        const int v = view / 9 - 4;
        const double row = static_cast<double>(y) - disparity * v;
        const double column = static_cast<double>(x) - disparity * (view % 9 - 4);
        const auto along = [&](Index line) {
          const auto left = static_cast<Index>(column);
          return std::lerp(at(view, channel, line, left), at(view, channel, line, left + 1),
                           column - std::floor(column));
        };
        sum += std::lerp(along(static_cast<Index>(row)), along(static_cast<Index>(row) + 1),
                         row - std::floor(row));
      }
      return sum / 81;
    });
  }

 private:
  Values light_;
};

TEST_P(HoloReferences, FieldsAreOpenholos) {
  EXPECT_LT(
      distance(result(as_openholo("ref_even"), 2, "/field"), reference("even/field_gpu", 56, 240)),
      2e-6);
  EXPECT_LT(
      distance(result(as_openholo("ref_odd"), 0, "/field"), reference("odd/field_gpu", 21, 120)),
      2e-6);
  EXPECT_LT(
      distance(result(as_openholo("ref_pad"), 0, "/field"), reference("pad/field_gpu", 12, 80)),
      2e-6);
  EXPECT_LT(distance(result(as_openholo("ref_even") + Words{"--wavelengths", "532nm"}, 0, "/field"),
                     reference("even/field_mono_532nm", 56, 240)),
            2e-6);
}

TEST_P(HoloReferences, TheDiceAreOpenholosAndTheirDistanceIsWarnedOf) {
  const Outcome outcome = fourfold(as_openholo("dice") + Words{"-o", "out.h5"}, 3);
  ASSERT_THAT(outcome, Succeeded());
  EXPECT_EQ(occurrences(outcome.errors, "500mm is beyond 338.558mm"), 1);
  const Values field = rows_reversed(read_array(folder / "out.h5:/field"), 1080, 3840);
  Values sampled;
  for (Index row = 0; row < Index{3} * 1080; row += 20) {
    for (Index x = 0; x < 3840; x += 40)
      sampled.insert(sampled.end(), {field[row * 3840 + x], field[row * 3840 + x + 1]});
  }
  EXPECT_LT(distance(sampled, reference("dice/field_cpu_every_20th", 1, 1)), 2e-6);
  Values rms = read_array(folder / "out.h5:/power");
  for (float& value : rms) value = std::sqrt(value * 255 * 255 * 100);
  EXPECT_LT(distance(rms, reference("dice/rms", 1, 1)), 2e-6);
}

TEST_P(HoloReferences, EncodingsAreOpenholos) {
  for (const std::string name : {"phase", "amplitude", "real", "imaginary", "simple_ni", "ssb_left",
                                 "ssb_right", "ssb_top", "ssb_bottom"}) {
    const bool interference = name == "simple_ni";
    const Values levels =
        result(as_openholo("ref_even") + Words{"--encoding", interference ? "interference" : name},
               interference ? 3 : 0, "/encoded");
    const Values right = reference("even/encoded/" + name, 56, 120);
    ASSERT_EQ(levels.size(), right.size());
    Index differing = 0;
    for (std::size_t i = 0; i < right.size(); ++i) {
      const float difference = std::abs(levels[i] - right[i]);
      ASSERT_TRUE(difference <= 1 || (name == "phase" && difference == 255)) << name;
      differing += difference > 0 ? 1 : 0;
    }
    EXPECT_LE(differing, std::ssize(right) / 1000) << name;
  }
}

TEST_P(HoloReferences, ExportsAreOpenholosFiles) {
  ASSERT_THAT(fourfold(as_openholo("ref_even") +
                       Words{"--export", "a.ohc", "--export", "a.bmp", "-o", "out.h5"}),
              Succeeded());
  const auto compare = [&](const std::string& name, const std::string& right_name,
                           std::size_t header, auto type) {
    const auto values = [&](const std::string& bytes) {
      std::vector<decltype(type)> numbers((bytes.size() - header) / sizeof type);
      std::memcpy(numbers.data(), &bytes[header], numbers.size() * sizeof type);
      return Values(numbers.begin(), numbers.end());
    };
    const std::string file = read_text(folder / name);
    const std::string right = read_text(data_file("holo/" + right_name));
    EXPECT_EQ(file.substr(0, header), right.substr(0, header));
    return distance(values(file), values(right));
  };
  EXPECT_LT(compare("a.ohc", "ref_even_field.ohc", 113, double{}), 2e-6);
  // One level in 0.1 % of pixels.
  EXPECT_LT(compare("a.bmp", "ref_even_phase.bmp", 54, std::uint8_t{}), std::sqrt(0.001) / 128);
}

TEST_P(HoloReferences, TheKnightsRefocusAndShowParallax) {
  ASSERT_THAT(fourfold({"holo", "make", data_file("holo/knights"), "--pitch", "8um", "--distance",
                        "20mm", "--wavelengths", "638nm,520nm,450nm", "-o", "holo.h5"}),
              Succeeded());
  const Knights knights;
  Values seen = result({"holo", "view", "holo.h5", "--depths=-13.2mm,2.3mm"}, 2, "/intensity");
  const auto plane = [&](Index number) {
    return Knights::inside([&](Index channel, Index y, Index x) {
      return seen[((3 * number + channel) * Knights::height + y) * Knights::width + x];
    });
  };
  const std::vector<Values> right{knights.shifted_and_added(-1.15), knights.shifted_and_added(0.2)};
  for (const Index number : {0, 1}) {
    const Values ones(right[0].size(), 1);
    EXPECT_GT(correlation(plane(number), right[number]), 0.95);
    EXPECT_LT(correlation(plane(number), right[1 - number]), 0.87);
    EXPECT_NEAR(inner(plane(number), ones) / inner(right[number], ones), 1, 0.005);
  }

  seen = result({"holo", "view", "holo.h5", "--pupil", "1,7"}, 0, "/intensity");
  std::vector<double> likeness(81);
  for (Index view = 0; view < 81; ++view) {
    likeness[view] = correlation(plane(0), Knights::inside([&](Index channel, Index y, Index x) {
                                   return knights.at(view, channel, y, x);
                                 }));
  }
  EXPECT_EQ(std::max_element(likeness.begin(), likeness.end()) - likeness.begin(), 1 * 9 + 7);
}

FF_ON_BOTH_DEVICES(HoloReferences);

}  // namespace
}  // namespace ff::test
