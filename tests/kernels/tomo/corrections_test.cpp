#include <cmath>
#include <numbers>

#include "kernels/tomo/prepare/frame_corrections.hpp"
#include "kernels/tomo/prepare/paganin.hpp"
#include "kernels/tomo/prepare/rings.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

using namespace tomo;
using Corrections = OnDevice;

float median_of(Values values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

TEST_P(Corrections, ZingersBecomeTheMedianAroundThem) {
  const Shape shape{2, 7, 9};
  const Values values = noise(element_count(shape), 1);
  Values expected = values;
  Index in_rows_2_to_4 = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    Values around(9);
    for (Index k = 0; k < 9; ++k) {
      around[k] = values[i / 63 * 63 + 9 * std::clamp<Index>(i / 9 % 7 + k / 3 - 1, 0, 6) +
                         std::clamp<Index>(i % 9 + k % 3 - 1, 0, 8)];
    }
    if (std::abs(values[i] - median_of(around)) <= 0.2F) continue;
    expected[i] = median_of(around);
    in_rows_2_to_4 += i % 63 >= 18 && i % 63 < 45 ? 1 : 0;
  }
  const Array<float> result(shape, device());
  EXPECT_EQ(remove_zingers(0.2F, array_of(values, shape), result, {63, 18, 45}), in_rows_2_to_4);
  EXPECT_EQ(download(result), expected);
}

TEST_P(Corrections, DriftGoesByTheFiniteAirColumns) {
  const Array<float> frames = array_of({1, 3, 8, 2, NAN, 4, 6, 4, 0, 0, 5, 0}, {3, 1, 4});
  remove_drift({2, 1}, frames);
  EXPECT_THAT(download(frames),
              testing::Pointwise(testing::NanSensitiveFloatEq(),
                                 Values{0.5, 1.5, 4, 1, NAN, 1, 1.5, 1, 0, 0, 5, 0}));
}

TEST_P(Corrections, BinsAreMeans) {
  const Array<float> result({2, 1, 2}, device());
  bin_frames(array_of(counting(56), {2, 4, 7}), 1, 2, 3, result);
  EXPECT_THAT(download(result), testing::ElementsAre(11.5, 14.5, 39.5, 42.5));
}

// The filter inverts 1 - (strength / 4 pi^2) laplacian, which a Gaussian gives in closed form.
TEST_P(Corrections, PaganinUndoesTheTransportOfIntensity) {
  constexpr double unit = 4 * std::numbers::pi * std::numbers::pi;
  constexpr double variance = 9;
  Values contact;
  Values propagated;
  for (Index i = 0; i < Index{2} * 41 * 50; ++i) {
    const double x = static_cast<double>(i % 50) - 27;
    const double y = static_cast<double>(i / 50 % 41) - 19;
    const double blob =
        (i < Index{41} * 50 ? 0.3 : 0.1) * std::exp(-(x * x + y * y) / (2 * variance));
    const auto curvature = [&](double at) { return (at * at / variance - 1) / variance; };
    contact.push_back(static_cast<float>(1 - blob));
    propagated.push_back(
        static_cast<float>(1 - blob * (1 - 200 / unit * curvature(y) - 500 / unit * curvature(x))));
  }
  const Array<float> frames = array_of(propagated, {2, 41, 50});
  PaganinFilter({200, 500}, {3, 41, 50}, device()).apply(frames);
  EXPECT_GT(distance(propagated, contact), 0.03);
  EXPECT_LT(distance(download(frames), contact), 1e-6);
}

TEST_P(Corrections, RingRemovalTakesMediansOfSortedColumns) {
  constexpr Index views = 37;
  constexpr Index columns = 8;
  const Values values = noise(views * 2 * columns, 2);
  const auto sorted = [&](Index pixel) {
    Values column(views);
    for (Index view = 0; view < views; ++view) column[view] = values[view * 2 * columns + pixel];
    std::sort(column.begin(), column.end());
    return column;
  };
  Values expected = values;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index pixel = i % (2 * columns);
    const Values own = sorted(pixel);
    const Index rank = std::find(own.begin(), own.end(), values[i]) - own.begin();
    Values around(5);
    for (Index k = 0; k < 5; ++k) {
      const Index column = pixel % columns + k - 2;
      around[k] = sorted(pixel / columns * columns +
                         std::min(std::max(column, -1 - column), 2 * columns - 1 - column))[rank];
    }
    expected[i] = median_of(around);
  }
  const Array<float> projections = array_of(values, {views, 2, columns});
  EXPECT_EQ(remove_rings(5, projections), 0);
  EXPECT_EQ(download(projections), expected);
}

TEST_P(Corrections, RingRemovalBridgesAStuckColumn) {
  Values clean(Index{50} * 20);
  for (Index i = 0; i < std::ssize(clean); ++i) {
    const Index view = i / 20;
    clean[i] = std::sin(0.2F * static_cast<float>(view));
  }
  Values stuck = clean;
  for (std::size_t i = 7; i < stuck.size(); i += 20) stuck[i] = 3;
  const Array<float> projections = array_of(stuck, {50, 1, 20});
  EXPECT_EQ(remove_rings(5, projections), 1);
  EXPECT_LT(distance(download(projections), clean), 1e-6);
}

FF_ON_BOTH_DEVICES(Corrections);

}  // namespace
}  // namespace ff::test
