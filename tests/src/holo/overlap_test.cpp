// Overlap-add, against its formulas in float64 and against the scene.
#include "src/core/arrays/in_memory.hpp"
#include "src/holo/reconstruct.hpp"
#include "tests/support/holo.hpp"
#include "tests/support/light_fields.hpp"

namespace ff::test {
namespace {

class Overlaps : public OnDevice {
 protected:
  Overlaps() {
    settings.optics.flip_u = false;
    settings.optics.ray_plane = 0;
    settings.optics.linear = true;
    settings.optics.wavelengths = {"640nm", "500nm", "400nm"};
  }

  /// The fields [frame, channel, y, x] of grey views [v, u, y, x].
  Wave fields_of(const Values& views, const Shape& shape) {
    const ff::Run run(Executor::current());
    const holo::Plan plan = holo::plan(
        run, holo::light_field_of(table_source("views", {views.begin(), views.end()}, shape)),
        settings);
    std::vector<Complex> fields(element_count(plan.shape()));
    MemorySink sink(view_of(fields).reshaped(plan.shape()));
    holo::reconstruct(run, plan, sink);
    return {fields.begin(), fields.end()};
  }

  void set_map(const Values& map, const Shape& shape) {
    settings.optics.disparity_maps = table_source("map", {map.begin(), map.end()}, shape);
  }

  holo::Settings settings;
};

/// One axis of smooth overlap-add, for hogels n pixels wide and the wavelength ratio r.
struct SmoothAxis {
  Index views;
  double n;
  double r;

  [[nodiscard]] double steps(Index view) const {
    return static_cast<double>(2 * view + 1 - views) / 2;
  }

  [[nodiscard]] std::complex<double> tap(Index view, Index offset) const {
    const auto t = static_cast<double>(offset);
    return 2 * std::abs(t) >= n + 1 ? 0
                                    : std::polar(std::pow(std::cos(M_PI * t / (n + 1)), 2),
                                                 2 * M_PI * r * steps(view) * t / n);
  }

  [[nodiscard]] double gain() const {
    std::complex<double> sum = 0;
    for (Index i = 0; i < 41 * views; ++i) sum += tap(i / 41, i % 41 - 20);
    return std::abs(sum);
  }
};

/// Of views and maps [v, u, y, x]. `sine` is that between neighbouring views, and `waves` the
/// wavelengths in the depth of one pixel of disparity.
Wave smooth_overlap(const Values& views, const Values& maps, const Shape& shape, SmoothAxis down,
                    SmoothAxis across, double sine, double waves) {
  const Index pixels = shape[2] * shape[3];
  const double gain = down.gain() * across.gain();
  Wave field(pixels);
  for (Index ray = 0; ray < std::ssize(views); ++ray) {
    const Index v = ray / pixels / shape[1];
    const Index u = ray / pixels % shape[1];
    const double bend =
        1 / std::sqrt(1 - std::pow(sine * std::hypot(down.steps(v), across.steps(u)), 2)) - 1;
    const std::complex<double> value =
        std::polar(std::sqrt(views[ray]) / gain, -2 * M_PI * maps[ray] * waves * bend);
    for (Index y = 0; y < shape[2]; ++y) {
      const std::complex<double> row = value * down.tap(v, y - ray % pixels / shape[3]);
      const Index middle = ray % shape[3];
      for (Index x = std::max<Index>(middle - 7, 0);
           row != 0.0 && x < std::min(middle + 8, shape[3]); ++x)
        field[y * shape[3] + x] += row * across.tap(u, x - middle);
    }
  }
  return field;
}

TEST_P(Overlaps, FollowTheirFormulaOnOddEvenOblongAndSingleRowGrids) {
  settings.optics.random_phase = false;
  settings.optics.method = holo::Method::overlap_add;
  for (const auto& [shape, pitch_y] : {std::pair(Shape{5, 5, 9, 11}, 8.0),
                                       {{4, 4, 7, 10}, 8},
                                       {{3, 6, 8, 9}, 8},
                                       {{1, 7, 3, 400}, 8},
                                       {{11, 1, 11, 5}, 8},
                                       {{4, 4, 9, 9}, 10}}) {
    settings.optics.pitch = {fmt::format("{}um", pitch_y), "8um"};
    Values views = noise(element_count(shape), 1);
    Values maps = noise(element_count(shape), 2);
    for (float& value : views) value = std::round(32768 + 60000 * value) / 65535;
    for (float& value : maps) value = std::round(80 * value) / 16;
    set_map(maps, shape);
    const Wave fields = fields_of(views, shape);
    const double width = std::max(static_cast<double>(shape[0]) * pitch_y,
                                  static_cast<double>(shape[1]) * 8);  // in um
    for (const auto& [channel, ratio] : {std::pair(0, 400.0 / 640), {2, 1}}) {
      const Wave wanted = smooth_overlap(
          views, maps, shape, {shape[0], shape[0] == 1 ? 1 : width / pitch_y, ratio},
          {shape[1], shape[1] == 1 ? 1 : width / 8, ratio}, 0.4 / width, 8 * width / 0.16 * ratio);
      const auto first = fields.begin() + channel * std::ssize(wanted);
      EXPECT_LT(distance(pairs_of({first, first + std::ssize(wanted)}), pairs_of(wanted)), 1e-5)
          << describe_shape(shape);
    }
  }
}

TEST_P(Overlaps, WhiteStaysWhiteAtAnyDepthInAllColours) {
  settings.optics.modulator = {96, 96};
  settings.frames = 2;
  for (const Shape& grid : {Shape{9, 9}, {4, 6}, {1, 8}}) {
    for (const float disparity : {NAN, 0.0F, 0.7F, -2.0F, 6.0F}) {
      settings.optics.disparity_maps = nullptr;
      if (!std::isnan(disparity)) set_map(Values(100, disparity / 9.6F), {10, 10});
      const Wave fields =
          fields_of(Values(element_count(grid) * 100, 1), {grid[0], grid[1], 10, 10});
      Values light(fields.size());
      std::ranges::transform(fields, light.begin(), [](auto value) { return std::norm(value); });
      const Values inner = without_edges(light, {96, 96}, 6);
      std::vector<double> means(3);
      for (std::size_t i = 0; i < inner.size(); ++i)
        means[i * 6 / inner.size() % 3] += 3.0 * inner[i] / static_cast<double>(inner.size());
      EXPECT_THAT(means, testing::Each(testing::DoubleNear(1, 0.07)))
          << describe_shape(grid) << " " << disparity;
    }
  }
}

TEST_P(Overlaps, APointFocusesToAPixelAtItsDepthInAllColours) {
  constexpr Index side = 41;
  settings.optics.modulator = {side, side};
  for (const Index n : {5, 6}) {
    Values views(n * n * side * side);
    for (Index view = 0; view < n * n; ++view)  // at the disparity 2
      views[(view * side + 20 - (2 * (view / n) + 1 - n)) * side + 20 - (2 * (view % n) + 1 - n)] =
          1;
    set_map(Values(side * side, 2), {side, side});
    const Wave fields = fields_of(views, {n, n, side, side});
    for (const auto& [channel, wavelength] : {std::pair(0, 640e-9), {2, 400e-9}}) {
      const Wave field(fields.begin() + channel * side * side,
                       fields.begin() + (channel + 1) * side * side);
      const auto share_at = [&, colour = wavelength](double disparity) {
        const Wave seen = propagated(
            field, {side, side}, {96, 96},
            {colour, disparity * static_cast<double>(n) * 64e-12 / 400e-9, 8e-6, 8e-6, true});
        return std::norm(seen[20 * side + 20]) / inner(pairs_of(seen), pairs_of(seen));
      };
      // A longer wavelength has a narrower band, and so a wider spot.
      EXPECT_GT(share_at(2), 0.75 * std::pow(400e-9 / wavelength, 2)) << n;
      EXPECT_GT(share_at(2), 1.1 * std::max(share_at(1.5), share_at(2.5))) << n;
    }
  }
}

TEST_P(Overlaps, ViewsAreScaledAndCentredOnBlack) {
  settings.optics.wavelengths = {"500nm"};
  const auto light = [&](const Shape& modulator, const Values& view, const Shape& size) {
    settings.optics.modulator = modulator;
    Values found;
    for (const std::complex<double> value : fields_of(view, {1, 1, size[0], size[1], 1}))
      found.push_back(static_cast<float>(std::norm(value)));
    return found;
  };
  EXPECT_LT(distance(light({2, 7}, {0.2, 1}, {1, 2}),
                     {0, 0.2, 0.4, 0.8, 1, 0, 0, 0, 0.2, 0.4, 0.8, 1, 0, 0}),
            1e-4);
  EXPECT_LT(distance(light({4, 2}, {0, 1, 1, 1, 0, 0, 1, 1}, {2, 4}), {0, 0, 0.25, 1, 0, 0, 0, 0}),
            1e-4);
  settings.optics.pitch = {"16um", "8um"};
  EXPECT_LT(distance(light({2, 2}, {0, 1, 1, 1}, {2, 2}), {0.5, 1, 0, 0}), 1e-4);
}

TEST_P(Overlaps, AMapMovesToEachViewWithItsOcclusions) {
  const Cards cards{.disparities = {-1, 0.5, 2}};
  const Array<float> middle = upload(cards.map(), device());
  const Array<int> scratch(cards.size, device());
  const Array<std::int16_t> moved(cards.size, device());
  for (const auto& [v, u] : {std::pair(0, 0), {0, 2}, {-2, 0}, {2, -2}}) {
    holo::move_map(middle.reshaped(cards.size), static_cast<float>(v), static_cast<float>(u),
                   {.unit = 0.25}, scratch, moved);
    const std::vector<std::int16_t> found = download(moved);
    const Values truth = cards.map(v, u);
    Index wrong = 0;
    for (std::size_t i = 0; i < truth.size(); ++i)
      wrong += found[i] == std::lround(4 * truth[i]) ? 0 : 1;
    EXPECT_LE(wrong, v == 0 && u == 0 ? 0 : 40)
        << v << "," << u;  // what the middle view does not see
  }
}

FF_ON_BOTH_DEVICES(Overlaps);

}  // namespace
}  // namespace ff::test
