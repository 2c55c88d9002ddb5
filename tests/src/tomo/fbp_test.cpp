#include "src/tomo/fbp.hpp"

#include <cmath>

#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/projector.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

using namespace tomo;

using std::numbers::pi;

TEST(AngleWeights, AreHalfTheGapBetweenNeighbours) {
  const auto weights = [](const std::vector<double>& degrees) {
    std::vector<double> shares = angle_weights(to_radians(degrees), false);
    for (double& share : shares) share = std::round(1e6 * share / radians_per_degree) / 1e6;
    return shares;
  };
  using testing::ElementsAre;
  EXPECT_THAT(weights({33}), ElementsAre(180));
  EXPECT_THAT(weights({100, 0, -160}), ElementsAre(80, 50, 50));
  EXPECT_THAT(weights({0, 60, 120, 180}), ElementsAre(30, 60, 60, 30));
  EXPECT_THAT(weights({0, 90, 180, 270, 360}), ElementsAre(30, 45, 30, 45, 30));
  EXPECT_THAT(weights(even_angles(61, -60, 60, true)), testing::Each(2));  // a missing wedge
}

TEST(Filters, HaveTheirWindows) {
  const std::vector<float> ramp = filter_response(Filter::ram_lak, 512);
  EXPECT_NEAR(ramp[0], 2 / (pi * pi * 512), 1e-8);  // the taps that padding cuts off
  EXPECT_NEAR(ramp[128], 0.25, 1e-7);
  const auto at_one_eighth = [&](Filter filter) {
    return filter_response(filter, 512)[64] / ramp[64];
  };
  EXPECT_NEAR(at_one_eighth(Filter::shepp_logan), 0.974495, 1e-6);
  EXPECT_NEAR(at_one_eighth(Filter::cosine), 0.923880, 1e-6);
  EXPECT_NEAR(at_one_eighth(Filter::hamming), 0.865269, 1e-6);
  EXPECT_NEAR(at_one_eighth(Filter::hann), 0.853553, 1e-6);
}

void filter_in_place(const Geometry& geometry, Range views, const View<float>& projections) {
  Fbp(geometry, fit_orbit(geometry), {})
      .filter({views, {0, geometry.rows}, {}}, projections, projections);
}

class FilteredBackProjection : public OnDevice {
 protected:
  /// Reconstructs a Gaussian of height 1 and variance 20 at (5, -3), all in pixels of that size.
  static Values reconstruct(const std::vector<double>& degrees, double pixel) {
    const Geometry geometry{
        {1, 48, 52}, {pixel, pixel, pixel}, 1, 90, circular_views(degrees, {pixel, pixel}, 2.5)};
    Values integrals;
    for (const double angle : to_radians(degrees)) {
      for (int column = 0; column < 90; ++column) {
        const double q = column - 47 - 5 * std::cos(angle) + 3 * std::sin(angle);
        integrals.push_back(
            static_cast<float>(pixel * std::sqrt(2 * pi * 20) * std::exp(-q * q / 40)));
      }
    }
    const Share share{{0, std::ssize(degrees)}, {0, 1}, {0, 1}};
    const Array<float> projections = array_of(integrals, geometry.projections());
    filter_in_place(geometry, share.views, projections);
    const Array<float> volume(geometry.volume, device());
    Projector(geometry, share, RankGrid(Communicator::self(), {}),
              {device(), BackProjection::unweighted})
        .adjoint(projections, volume);
    return download(volume);
  }
};

TEST_P(FilteredBackProjection, FiltersLikeTheDirectConvolution) {
  // Enough rows for two batches, the second of which starts inside a view.
  const Geometry geometry{
      {1, 1, 1}, {}, 3000, 37, circular_views({0, 10, 20, 50, 90, 130, 170}, {1, 2}, 0)};
  const Values values = noise(Index{6} * 3000 * 37, 1);
  const Array<float> projections = array_of(values, {6, 3000, 37});
  filter_in_place(geometry, {1, 7}, projections);
  const std::vector<double> degrees{10, 20, 35, 40, 40, 25};
  Values expected(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) {
    double sum = values[i] / 4;
    for (Index k = -(i % 37); k < 37 - i % 37; ++k) {
      if (k % 2 != 0) sum -= values[i + k] / std::pow(pi * static_cast<double>(k), 2);
    }
    expected[i] = static_cast<float>(sum * degrees[i / 37 / 3000] * radians_per_degree / 2);
  }
  EXPECT_LT(distance(download(projections), expected), 1e-6);
}

TEST_P(FilteredBackProjection, GivesTheObjectForAnyAnglesAndPixelSize) {
  constexpr double variance = 20 + 1.0 / 6;  // linear interpolation adds that of its tent
  Values object;
  for (int y = 0; y < 48; ++y) {
    for (int x = 0; x < 52; ++x) {
      const double square = std::pow(x - 30.5, 2) + std::pow(y - 20.5, 2);
      object.push_back(static_cast<float>(20 / variance * std::exp(-square / (2 * variance))));
    }
  }
  std::vector<double> uneven = even_angles(500, 0, 60, false);
  for (const double angle : even_angles(240, 240, 360, false)) uneven.push_back(angle);
  for (const auto& degrees :
       {even_angles(360, 0, 180, false), even_angles(721, 0, 360, true), uneven}) {
    EXPECT_LT(distance(reconstruct(degrees, 1), object), 1e-3) << degrees.size();
    EXPECT_LT(distance(reconstruct(degrees, 3e-9), object), 1e-3) << degrees.size();
  }
}

FF_ON_BOTH_DEVICES(FilteredBackProjection);

}  // namespace
}  // namespace ff::test
