#include "src/core/blur.hpp"

#include <cmath>
#include <numbers>

#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

TEST(Blur, SpreadsAlongOneAxisAndKeepsALevelUpToTheEnds) {
  Values values(84, 5);
  values[42 + 2 * 10 + 1] += 1;
  const Values result = blurred(values, {2, 21, 2}, 1, 1.5);
  for (Index i = 0; i < std::ssize(result); ++i) {
    const Index along = i / 2 % 21;
    const double bell = std::exp(-0.5 * std::pow(static_cast<double>(along - 10) / 1.5, 2)) /
                        (1.5 * std::sqrt(2 * std::numbers::pi));
    EXPECT_NEAR(result[i], i >= 42 && i % 2 == 1 ? 5 + bell : 5, 1e-4) << i;
  }
}

}  // namespace
}  // namespace ff::test
