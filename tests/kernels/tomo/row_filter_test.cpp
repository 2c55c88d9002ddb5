#include "kernels/tomo/prepare/row_filter.hpp"

#include <cmath>
#include <numbers>

#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

using RowFilters = OnDevice;

// The kernel is 1 at distance 0 and -0.4 at the distances +-3.
TEST_P(RowFilters, AreConvolutionsOfThePaddedRows) {
  const std::vector<tomo::RowFilter> filters{
      {1, 0, {0, 1}},     {37, 0, {0, 37}},     {300, 2, {0, 300}},  {100, 7, {-40, 100}},
      {100, 0, {0, 190}}, {1500, 0, {0, 1500}}, {9000, 1, {0, 9000}}};
  const std::vector<float> weights{0.5F, 2, -1};
  constexpr Index rows = 5;
  for (tomo::RowFilter filter : filters) {
    const Index reach = filter.columns == 1 ? 0 : 3;
    for (Index f = 0; f <= filter.length() / 2; ++f) {
      const double turns = static_cast<double>(reach * f) / static_cast<double>(filter.length());
      filter.response.push_back(
          static_cast<float>(1 - 0.8 * std::cos(2 * std::numbers::pi * turns)));
    }
    const Values values = noise(3 * rows * filter.columns, 1);
    Values expected;
    for (Index row = 0; row < 3 * rows; ++row) {
      const auto at = [&](Index column) {
        const Index nearest = std::clamp<Index>(column, 0, filter.columns - 1);
        return std::abs(column - nearest) > filter.repeats ? 0
                                                           : values[row * filter.columns + nearest];
      };
      for (Index column = filter.kept.begin; column < filter.kept.end; ++column) {
        expected.push_back(weights[row / rows] *
                           (at(column) - 0.4F * (at(column - reach) + at(column + reach))));
      }
    }
    const Array<float> input = upload(values, device());
    const Array<float> wider({filter.kept.size() > filter.columns ? std::ssize(expected) : 0},
                             device());
    const View<float> output = wider.size() > 0 ? wider : input;
    filter.apply(weights, input.reshaped({3, rows, filter.columns}), output);
    EXPECT_LT(distance(download(output), expected), 1e-6) << filter.columns;
  }
}

TEST_P(RowFilters, GiveARowTheSameDigitsBesideAnyOther) {
  tomo::RowFilter filter{100, 0, {0, 100}};
  filter.response = noise(filter.length() / 2 + 1, 2);
  const Values values = noise(700, 1);
  const Array<float> all = upload(values, device());
  const Array<float> later = upload(Values(values.begin() + 100, values.end()), device());
  filter.apply({1}, all.reshaped({1, 7, 100}), all);
  filter.apply({1}, later.reshaped({1, 6, 100}), later);
  EXPECT_EQ(download(all.part({100, 700})), download(later));
}

FF_ON_BOTH_DEVICES(RowFilters);

}  // namespace
}  // namespace ff::test
