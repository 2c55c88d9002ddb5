#include "kernels/tomo/prepare/line_integrals.hpp"

#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

using namespace tomo;
using testing::NanSensitiveFloatNear;

using LineIntegrals = OnDevice;

MATCHER(Near, "") {
  return testing::Matches(NanSensitiveFloatNear(std::get<1>(arg), 1e-5F))(std::get<0>(arg));
}

TEST_P(LineIntegrals, MeanSkipsNonFiniteFrames) {
  FrameMean mean({1, 3}, device());
  mean.add(array_of({1, NAN, NAN, 2, 5, NAN}, {2, 1, 3}));
  mean.add(array_of({6, INFINITY, NAN}, {1, 1, 3}));
  EXPECT_THAT(download(mean.result()), testing::Pointwise(Near(), Values{3, 5, NAN}));
}

TEST_P(LineIntegrals, FollowBeerLambert) {
  const Array<float> dark = array_of({10, 10, 10, 10, 10}, {1, 5});
  const Array<float> flat = array_of({110, 110, 110, 10, 110}, {1, 5});
  const Array<float> frames = array_of({60, 210, 5, 50, -INFINITY}, {1, 1, 5});
  to_transmission(dark, flat, frames);
  EXPECT_EQ(to_line_integrals(1e-3F, frames), 1);
  EXPECT_THAT(download(frames), testing::Pointwise(Near(), Values{std::log(2.0F), -std::log(2.0F),
                                                                  std::log(1e3F), NAN, NAN}));
  EXPECT_EQ(count_non_finite(frames), 2);
}

TEST_P(LineIntegrals, BridgesStayInTheirRow) {
  const Array<float> frames =
      array_of({1, NAN, INFINITY, 4, NAN, 7, 8, NAN, NAN, NAN, NAN, NAN}, {3, 1, 4});
  EXPECT_EQ(bridge_non_finite(0, frames), 4);
  EXPECT_THAT(download(frames),
              testing::Pointwise(Near(), Values{1, 2, 3, 4, 7, 7, 8, 8, 0, 0, 0, 0}));
}

FF_ON_BOTH_DEVICES(LineIntegrals);

}  // namespace
}  // namespace ff::test
