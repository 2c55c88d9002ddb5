// Every linear operator is linear and has its adjoint, at random sizes and settings.
#include "src/holo/synthesis.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/mri.hpp"
#include "tests/support/tomo.hpp"

namespace ff::test {
namespace {

/// Complex values go in and out as pairs.
using Map = std::function<Values(const Values&)>;

constexpr double rounding = 1e-5;

double norm_of(const Values& values) {
  return std::sqrt(inner(values, values));
}

void expect_linear(const Map& map, Index inputs, Dice& dice) {
  const double a = dice.real(-3, 3);
  const double b = dice.real(-3, 3);
  const auto mixed = [&](const Values& x, Values y) {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = static_cast<float>(a * x[i] + b * y[i]);
    return y;
  };
  const Values x = noise(inputs, dice.whole(0, 1000));
  const Values y = noise(inputs, dice.whole(1001, 2000));
  EXPECT_LT(distance(map(mixed(x, y)), mixed(map(x), map(y))), rounding);
}

void expect_linear_pair(const Map& forward, const Map& adjoint, Index inputs, Dice& dice) {
  const Values x = noise(inputs, dice.whole(0, 1000));
  const Values image = forward(x);
  ASSERT_GT(norm_of(image), 0);
  // Partly along the image, so that the product is large, and a wrong scale shows.
  Values y = noise(std::ssize(image), dice.whole(1001, 2000));
  const double along = norm_of(y) / norm_of(image);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += static_cast<float>(along * image[i]);
  EXPECT_NEAR(inner(image, y), inner(x, adjoint(y)), rounding * norm_of(image) * norm_of(y));
  expect_linear(forward, inputs, dice);
  expect_linear(adjoint, std::ssize(image), dice);
}

/// Parallel about z, a cone, laminography, or a cone on a tilted detector.
tomo::Geometry random_geometry(Dice& dice) {
  const Index kind = dice.whole(0, 3);
  tomo::Mounting mounting;
  if (kind % 2 == 1) mounting = {dice.real(60, 200), dice.real(0, 100)};
  if (kind >= 2) mounting.elevation = dice.real(-60, 60);
  if (kind == 3) mounting.roll = dice.real(-180, 180);
  std::vector<double> degrees(dice.whole(2, 20));
  for (double& angle : degrees) angle = dice.real(-360, 360);
  const tomo::PixelSize pixel{dice.real(0.6, 1.6), dice.real(0.6, 1.6)};
  const double side = dice.real(0.7, 1.4);
  return {{dice.whole(2, 12), dice.whole(3, 24), dice.whole(3, 24)},
          {side, side, dice.real(0.7, 1.4)},
          dice.whole(1, 14),
          dice.whole(8, 40),
          tomo::circular_views(degrees, pixel, dice.real(-2, 2), mounting),
          kind % 2 == 1 ? tomo::Beam::cone : tomo::Beam::parallel};
}

using AnyOperator = ProjectorTest;

TEST_P(AnyOperator, OfTomography) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const tomo::Geometry geometry = random_geometry(dice);
    tomo::Projector matched = whole(geometry, tomo::Precision::full, tomo::BackProjection::matched);
    tomo::Projector unmatched = whole(geometry, tomo::Precision::full);
    expect_linear_pair([&](const Values& x) { return apply(matched, x, false); },
                       [&](const Values& y) { return apply(matched, y, true); },
                       element_count(geometry.volume), dice);
    expect_linear([&](const Values& y) { return apply(unmatched, y, true); },
                  element_count(geometry.projections()), dice);
  }
}

TEST_P(AnyOperator, OfMri) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Shape shape{dice.coin() ? 1 : dice.whole(2, 9), dice.whole(2, 30), dice.whole(2, 30)};
    const Index coils = dice.whole(1, 19);
    const Index count = dice.whole(20, 300);
    const Array<mri::KPoint> trajectory = upload(random_trajectory(count, shape, seed), device());
    const mri::Nufft transform(
        mri::Grid::for_tolerance(shape, count, dice.one_of<double>({0.1, 1e-3, 1e-5})), trajectory,
        mri::choose_coil_batch(device(), coils));
    const Array<Complex> maps = complex_array(complex_noise(coils * element_count(shape), seed),
                                              {coils, shape[0], shape[1], shape[2]}, device());
    const Array<Complex> image(shape, device());
    const Array<Complex> samples({coils, count}, device());
    const Map forward = [&](const Values& x) {
      transform.forward(complex_array(to_complex(x), shape, device()), maps, samples);
      return to_pairs(download(samples));
    };
    const Map adjoint = [&](const Values& y) {
      transform.adjoint(complex_array(to_complex(y), {coils, count}, device()), {}, maps, image);
      return to_pairs(download(image));
    };
    expect_linear_pair(forward, adjoint, 2 * element_count(shape), dice);
  }
}

TEST_P(AnyOperator, OfHolography) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto count = [&](Index most) { return static_cast<int>(dice.whole(1, most)); };
    const holo::Optics optics{dice.coin() ? holo::Mode::physical : holo::Mode::openholo,
                              {count(7), count(7), count(20), count(20)},
                              dice.real(3e-6, 9e-6),
                              dice.real(3e-6, 9e-6),
                              {638e-9, 520e-9, 450e-9},
                              dice.real(-2e-3, 2e-3)};
    holo::Synthesis synthesis(optics, device());
    const Index channel = dice.whole(0, 2);
    const auto through = [&](auto step) {
      return [&, step](const Values& values) {
        const Array<Complex> plane =
            complex_array(to_complex(values), optics.hogels.plane(), device());
        (synthesis.*step)(channel, plane);
        return to_pairs(download(plane));
      };
    };
    expect_linear_pair(through(&holo::Synthesis::forward), through(&holo::Synthesis::adjoint),
                       2 * element_count(optics.hogels.plane()), dice);
  }
}

FF_ON_BOTH_DEVICES(AnyOperator);

using RanksAnyGeometry = ProjectorTest;

TEST_P(RanksAnyGeometry, SharesMakeUpTheWhole) {
  for (int seed = 100; seed < 112; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    expect_shares_of_the_whole(random_geometry(dice), tomo::Task::iterate,
                               seed % 2 == 0 ? tomo::Split::angles : tomo::Split::slabs);
  }
}

FF_ON_BOTH_DEVICES(RanksAnyGeometry);

}  // namespace
}  // namespace ff::test
