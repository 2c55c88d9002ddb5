// The operators beyond the plain non-uniform FFT: on a lattice, with sets of maps, and in a field.
#include "src/mri/encoding.hpp"

#include "src/mri/field_factors.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/mri.hpp"

namespace ff::test {
namespace {

class Encodings : public OnDevice {
 protected:
  /// Points of the lattice at random, some twice and some on either edge.
  static Trajectory lattice_points(Index count, const Shape& shape) {
    Trajectory points = random_trajectory(count, shape, 1);
    const auto snap = [](double& k, Index side) {
      k = std::trunc(k * static_cast<double>(side)) / static_cast<double>(side);
    };
    for (mri::KPoint& k : points) {
      snap(k.z, shape[0]);
      snap(k.y, shape[1]);
      snap(k.x, shape[2]);
    }
    return points;
  }

  /// A rough field and uneven times, whose ranges multiply to that many cycles.
  static void add_field(double cycles, ExactSense& exact) {
    for (const float value : noise(element_count(exact.shape), 5))
      exact.hertz.push_back(300 + 100 * cycles * value);
    for (const float value : noise(std::ssize(exact.trajectory), 6))
      exact.seconds.push_back(0.007 + 0.01 * value);
  }

  /// Checks A, A^H w and A^H w A. With no sets it takes no maps.
  static void expect_within(const mri::Encoding& encoding, ExactSense exact, Index coils,
                            int coil_batch, double limit) {
    SCOPED_TRACE(testing::Message() << testing::PrintToString(exact.shape) << ", " << exact.sets
                                    << " set(s), " << coils << " coils by " << coil_batch);
    const Shape map_shape = mri::with_coils(mri::with_sets(exact.shape, exact.sets), coils);
    const Shape shape = exact.sets > 0 ? mri::with_sets(exact.shape, exact.sets) : map_shape;
    Array<Complex> maps;
    if (exact.sets > 0) {
      exact.maps = complex_noise(element_count(map_shape), 2);
      maps = complex_array(exact.maps, map_shape, device());
    }
    exact.sets = std::max<Index>(exact.sets, 1);
    const Index count = std::ssize(exact.trajectory);
    const Complexes x = complex_noise(element_count(shape), 3);
    const Complexes y = exact.forward(x);
    Values weights = noise(count, 4);
    for (float& weight : weights) weight += 1;
    const Complexes back = exact.adjoint(y, weights);

    const Array<mri::KPoint> points = upload(exact.trajectory, device());
    const Array<float> on_device = array_of(weights, {count});
    const Array<Complex> images = complex_array(x, shape, device());
    const Array<Complex> samples({coils, count}, device());
    const Array<Complex> result(shape, device());
    const auto transform = encoding.transform(
        {}, points, exact.seconds, [&](const Shape&) { return exact.hertz; }, coil_batch);
    transform->forward(images, maps, samples);
    EXPECT_LT(distance(download(samples), y), limit);
    copy(view_of(y), samples);
    transform->adjoint(samples, on_device, maps, result);
    EXPECT_LT(distance(download(result), back), limit);
    encoding.normal(*transform, points, on_device, coil_batch)->apply(images, maps, result);
    EXPECT_LT(distance(download(result), back), limit);
  }
};
FF_ON_BOTH_DEVICES(Encodings);

TEST_P(Encodings, ALatticeOfAnySizeIsExactWhateverTheTolerance) {
  Dice dice(1);
  for (const Shape& shape : {Shape{1, 16, 24},
                             {1, 37, 50},
                             {1, 1, 9},
                             {1, 2, 1},
                             {1, 88, 7},
                             {1, 3, 1021},
                             {1, 2048, 2},
                             {9, 14, 23},
                             {8, 4, 32},
                             {2, 1, 5}}) {
    for (const Index sets : {0, 1, 2}) {
      const Index coils = dice.whole(1, 19);
      expect_within(
          {shape, {.tolerance = 0.1}, true}, {shape, lattice_points(150, shape), {}, sets}, coils,
          mri::choose_coil_batch(device(), coils, static_cast<int>(dice.whole(1, 16))), 3e-6);
    }
  }
}

TEST_P(Encodings, EachCoilSeesTheSumOfTheSets) {
  for (const Shape& shape : {Shape{1, 21, 30}, {6, 9, 7}}) {
    for (const auto& [sets, coil_batch] : {std::pair(2, 1), {2, 16}, {3, 4}}) {
      expect_within({shape, {.tolerance = 1e-5}},
                    {shape, random_trajectory(200, shape, 1), {}, sets}, 9, coil_batch, 1e-5);
    }
  }
}

TEST_P(Encodings, AFieldKeepsTheTolerance) {
  Dice dice(2);
  for (const Shape& shape : {Shape{1, 21, 30}, {6, 9, 7}}) {
    for (const double cycles : {0.0, 1.0, 20.0}) {
      for (const double tolerance : {1e-1, 1e-3, 1e-5}) {
        const bool lattice = dice.whole(0, 2) == 0;
        ExactSense exact{shape,
                         lattice ? lattice_points(200, shape) : random_trajectory(200, shape, 1),
                         {},
                         dice.whole(0, 2)};
        add_field(cycles, exact);
        expect_within({shape, {.tolerance = tolerance}, lattice, true}, exact, 5, 2, tolerance);
      }
    }
  }
}

// The corner has the kernel's largest error, and the ends of both ranges have the field's.
TEST_P(Encodings, AFieldKeepsTheToleranceInEverySample) {
  const Shape shape{1, 48, 60};
  ExactSense exact{shape, random_trajectory(1000, shape, 1), {}};
  add_field(10, exact);
  exact.hertz[0] = 800;
  Complexes x(element_count(shape));
  x[0] = 1;
  const Complexes y = exact.forward(x);
  const Array<Complex> samples({1, 1000}, device());
  for (const double tolerance : {1e-2, 1e-3, 1e-4, 1e-5}) {
    mri::Encoding{shape, {.tolerance = tolerance}, false, true}
        .transform(
            {}, upload(exact.trajectory, device()), exact.seconds,
            [&](const Shape&) { return exact.hertz; }, 1)
        ->forward(complex_array(x, mri::with_coils(shape, 1), device()), {}, samples);
    const Complexes found = download(samples);
    for (std::size_t j = 0; j < y.size(); ++j)
      ASSERT_LT(std::abs(found[j] / y[j] - 1.0F), tolerance) << j;
  }
}

// The limits are the ranks at which a singular value decomposition of the whole table is that
// close.
TEST(FieldFactors, TakeNoMoreTermsThanNeeded) {
  for (const auto& [cycles, coarse, fine] :
       {std::tuple(0.0, 1U, 1U), {1, 6, 7}, {2, 7, 9}, {5, 12, 14}, {10, 17, 20}, {20, 28, 31}}) {
    EXPECT_LE(mri::FieldFactors({0, 1}, {0, cycles}, 1e-3, {}).coefficients.size(), coarse)
        << cycles;
    EXPECT_LE(mri::FieldFactors({0, 1}, {0, cycles}, 1e-5, {}).coefficients.size(), fine) << cycles;
  }
  EXPECT_EQ(mri::FieldFactors({0, 1}, {0, 5}, 1e-3, 4).coefficients.size(), 4U);
  EXPECT_THAT(refusal([] { mri::FieldFactors({0, 3000}, {0, 100}, 1e-3, {}); }),
              HasSubstr("Hz and seconds"));
}

}  // namespace
}  // namespace ff::test
