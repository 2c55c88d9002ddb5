#include "src/mri/nufft.hpp"

#include <numbers>

#include "jobs/bench/mri/direct_sum.hpp"
#include "src/mri/density.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/toeplitz.hpp"
#include "tests/support/mri.hpp"

namespace ff::test {
namespace {

using mri::Grid;

class Nuffts : public OnDevice {
 protected:
  /// Random maps, images and samples on the device, with their exact counterparts.
  struct Case {
    Case(const Shape& shape, Trajectory positions, Index coils, bool with_maps = true)
        : exact{shape, std::move(positions),
                complex_noise(with_maps ? coils * element_count(shape) : 0, 1)},
          trajectory(upload(exact.trajectory, device())),
          images(with_maps ? shape : Shape{coils, shape[0], shape[1], shape[2]}, device()),
          samples({coils, trajectory.size()}, device()),
          x(complex_noise(images.size(), 2)),
          y(complex_noise(samples.size(), 3)) {
      if (with_maps)
        maps = complex_array(exact.maps, {coils, shape[0], shape[1], shape[2]}, device());
    }

    [[nodiscard]] Complexes forward(const Grid& grid, int coil_batch) const {
      copy(view_of(x), images);
      mri::Nufft(grid, trajectory, coil_batch).forward(images, maps, samples);
      return download(samples);
    }

    [[nodiscard]] Complexes adjoint(const Grid& grid, int coil_batch,
                                    const View<const float>& weights = {}) const {
      copy(view_of(y), samples);
      mri::Nufft(grid, trajectory, coil_batch).adjoint(samples, weights, maps, images);
      return download(images);
    }

    void expect_within(const Grid& grid, int coil_batch, double limit) const {
      SCOPED_TRACE(testing::Message() << testing::PrintToString(exact.shape) << ", " << coil_batch
                                      << " lanes, width " << grid.width());
      EXPECT_LT(distance(forward(grid, coil_batch), exact.forward(x)), limit);
      EXPECT_LT(distance(adjoint(grid, coil_batch), exact.adjoint(y)), limit);
    }

    ExactSense exact;
    Array<mri::KPoint> trajectory;
    Array<Complex> maps;
    Array<Complex> images;
    Array<Complex> samples;
    Complexes x;
    Complexes y;
  };

  static Case random_case(const Shape& shape, Index coils, bool with_maps = true) {
    return {shape, random_trajectory(400, shape, 4), coils, with_maps};
  }
};
FF_ON_BOTH_DEVICES(Nuffts);

TEST_P(Nuffts, MeetTheToleranceForOddAndUnequalSizes) {
  for (const Shape& shape : {Shape{1, 37, 50}, {1, 1, 9}, {1, 2, 1}, {9, 14, 23}, {2, 1, 5}}) {
    const Case scan = random_case(shape, 3);
    for (const double tolerance : {1e-1, 1e-2, 1e-3, 1e-4, 1e-5}) {
      scan.expect_within(Grid::for_tolerance(shape, 400, tolerance), 4, tolerance);
    }
  }
}

TEST_P(Nuffts, MeetTheToleranceForAPointInTheCorner) {
  for (const Shape& shape : {Shape{1, 48, 60}, {24, 24, 24}}) {
    Case scan(shape, random_trajectory(1500, shape, 5), 1, false);
    std::fill(scan.x.begin(), scan.x.end(), 0);
    scan.x[0] = 1;
    for (const double tolerance : {1e-3, 1e-5}) {
      const Grid grid = Grid::for_tolerance(shape, 1500, tolerance);
      const double error = distance(scan.forward(grid, 1), scan.exact.forward(scan.x));
      EXPECT_LT(error, tolerance);
    }
  }
}

TEST_P(Nuffts, MeetTheToleranceOnACartesianGrid) {
  const Shape shape{8, 12, 12};
  Trajectory lattice;
  for (int z = -4; z < 4; ++z) {
    for (int y = -6; y < 6; ++y) {
      for (int x = -6; x < 6; ++x) lattice.push_back({x / 12.0, y / 12.0, z / 8.0});
    }
  }
  Case scan(shape, lattice, 1, false);
  std::fill(scan.x.begin() + 1, scan.x.end(), 0);
  for (const double tolerance : {1e-2, 1e-3, 1e-4, 1e-5}) {
    scan.expect_within(Grid::for_tolerance(shape, 1152, tolerance), 1, tolerance);
  }
}

TEST_P(Nuffts, EveryWidthAndBatchGivesTheSameScale) {
  for (const Shape& shape : {Shape{1, 21, 30}, {6, 9, 7}}) {
    for (const bool with_maps : {true, false}) {
      const Case scan = random_case(shape, 19, with_maps);
      for (int width = 2; width <= 8; ++width) {
        const Grid grid(shape, width % 2 == 0 ? 2 : 1.5, width);
        scan.expect_within(grid, 1 << (width + (with_maps ? 0 : 2)) % 5, grid.error());
      }
    }
  }
}

TEST_P(Nuffts, TakeEveryNumberOfCoilsAtOnce) {
  for (const Shape& shape : {Shape{1, 21, 30}, {6, 9, 7}, {1, 2, 1100}}) {
    for (int coils = 1; coils <= nufft::largest_coil_batch; ++coils) {
      const Case scan(shape, random_trajectory(60, shape, coils), coils);
      scan.expect_within(Grid(shape, 2, 7), coils, 5e-6);
    }
  }
}

TEST_P(Nuffts, TransformEveryLengthOfLine) {
  for (const Index side : {5,   6,   9,   10,  12,  15,  25,  27,  45,   81,  125,
                           128, 144, 160, 192, 200, 288, 375, 729, 1215, 2048}) {
    for (const Shape& shape : {Shape{1, 3, side}, {1, side, 3}}) {
      const Case scan(shape, random_trajectory(40, shape, 6), 10);
      scan.expect_within(Grid(shape, 2, 7), 16, 5e-6);
    }
  }
}

TEST_P(Nuffts, CrowdedAndLoneSamplesAreBothCounted) {
  const Shape shape{8, 10, 12};
  const Case crowded(shape, mri::golden_radial_3d(150, 20), 9);
  const Case lone({1, 40, 40}, {{0.3, -0.2, 0}}, 9);
  for (const int coil_batch : {1, 2, 8}) {
    crowded.expect_within(Grid(shape, 2, 7), coil_batch, 1e-5);
    lone.expect_within(Grid({1, 40, 40}, 2, 7), coil_batch, 1e-5);
  }
}

TEST_P(Nuffts, ManyCoilsMeetCrowdedAndScatteredSamplesInAVolume) {
  const Shape shape{20, 6, 7};
  for (const Trajectory& positions :
       {mri::golden_radial_3d(150, 20), random_trajectory(90, shape, 3)}) {
    const Case scan(shape, positions, 14);
    scan.expect_within(Grid(shape, 2, 4), 14, 2e-3);
    scan.expect_within(Grid(shape, 2, 7), 14, 1e-5);
  }
}

TEST_P(Nuffts, AdjointIsTheExactTranspose) {
  const Case scan = random_case({5, 8, 11}, 3);
  const Grid coarse(scan.exact.shape, 1.25, 3);
  const Values ax = to_pairs(scan.forward(coarse, 2));
  const Values y = to_pairs(scan.y);
  EXPECT_NEAR(inner(ax, y), inner(to_pairs(scan.x), to_pairs(scan.adjoint(coarse, 2))),
              1e-6 * std::sqrt(inner(ax, ax) * inner(y, y)));
}

TEST_P(Nuffts, ToeplitzEqualsAdjointOfWeightedForward) {
  for (const Shape& shape : {Shape{1, 23, 18}, {1, 4, 400}, {7, 6, 11}}) {
    for (const int coil_batch : {1, 4, 5, 16}) {
      const Case scan = random_case(shape, 9, coil_batch != 4);
      Values weights = noise(400, 7);
      for (float& weight : weights) weight += 1;
      const Array<float> on_device = array_of(weights, {400});
      const Complexes normal = scan.exact.adjoint(scan.exact.forward(scan.x), weights);
      const Array<Complex> x = complex_array(scan.x, scan.images.shape(), device());
      mri::Toeplitz(mri::Toeplitz::grid_for(shape, 400, 1e-5), scan.trajectory, on_device,
                    coil_batch)
          .apply(x, scan.maps, scan.images);
      EXPECT_LT(distance(download(scan.images), normal), 1e-5);
      EXPECT_LT(distance(scan.adjoint(Grid(shape, 2, 7), coil_batch, on_device),
                         scan.exact.adjoint(scan.y, weights)),
                1e-5);
    }
  }
}

TEST_P(Nuffts, FramesTogetherEqualEachAlone) {
  constexpr Index frames = 7;
  constexpr Index coils = 3;
  for (const auto& [shape, sets, lattice] : {std::tuple(Shape{1, 40, 38}, 1, false),
                                             {{1, 13, 7}, 2, true},
                                             {{5, 6, 9}, 2, false},
                                             {{8, 7, 10}, 1, true}}) {
    SCOPED_TRACE(testing::PrintToString(shape));
    const Grid grid = lattice ? Grid::lattice(shape) : mri::Toeplitz::grid_for(shape, 30, 1e-3);
    const Shape one = mri::with_sets(shape, sets);
    const Index values = element_count(one);
    const Array<Complex> maps =
        complex_array(complex_noise(coils * values, 1), mri::with_coils(one, coils), device());
    const Array<Complex> x =
        complex_array(complex_noise(frames * values, 2), mri::with_coils(one, frames), device());
    const Array<Complex> alone(x.shape(), device());
    const Array<Complex> result(x.shape(), device());
    mri::Toeplitz together(grid, frames, 2, device());
    for (Index i = 0; i < frames; ++i) {
      const mri::Toeplitz own(grid, upload(random_trajectory(30, shape, 3 + i), device()), {}, 2);
      own.apply(x.part({i, i + 1}).reshaped(one), maps, alone.part({i, i + 1}).reshaped(one));
      together.set(i, own);
    }
    together.apply(x, maps, result);
    EXPECT_LT(distance(download(result), download(alone)), 1e-6);
  }
}

TEST_P(Nuffts, PipeMenonWeightsGiveGriddingUnitGain) {
  const Shape shape{1, 48, 48};
  Case scan(shape, mri::golden_radial(144, 96), 1, false);
  for (Index i = 0; i < element_count(shape); ++i) {
    const Index row = i / 48;
    scan.x[i] =
        static_cast<float>(std::exp(-(std::pow(row - 26, 2) + std::pow(i % 48 - 21, 2)) / 18));
  }
  const Grid grid(shape, 2, 7);
  const Array<float> weights = mri::pipe_menon_weights(shape, scan.trajectory);
  scan.y = scan.forward(grid, 1);
  EXPECT_LT(distance(scan.adjoint(grid, 1, weights), scan.x), 3e-3);
  const Values values = download(weights);
  // They cover the sampled disc, which the kernel widens by less than a cell.
  const double share = std::accumulate(values.begin(), values.end(), 0.0) / (48 * 48);
  EXPECT_GT(share, std::numbers::pi / 4);
  EXPECT_LT(share, std::numbers::pi * std::pow(0.5 + 1.0 / 96, 2));
}

TEST_P(Nuffts, StopAfterTheConvolutionOrTheFft) {
  const Shape shape{1, 8, 10};
  const Grid grid(shape, 2, 4);
  Case scan(shape, {{3.0 / 20, -2.0 / 16, 0}}, 1, false);
  copy(view_of(scan.y), scan.samples);
  const Array<Complex> cells({1, 1, 16, 20}, Device::cpu);
  mri::partial_adjoint(grid, scan.trajectory, scan.samples, {}, mri::Stop::convolution, cells);
  const Complexes spread = download(cells);
  EXPECT_LT(std::abs(spread[(8 - 2) * 20 + 10 + 3] - scan.y[0]), 1e-6);  // the kernel's peak is 1

  Trajectory frequencies;
  for (int y = -8; y < 8; ++y) {
    for (int x = -10; x < 10; ++x) frequencies.push_back({x / 20.0, y / 16.0, 0});
  }
  const Complexes centred = ExactSense{{1, 16, 20}, frequencies, {}}.adjoint(spread);
  Complexes expected;
  for (int i = 0; i < 320; ++i) {
    expected.push_back(std::sqrt(320.0F) * centred[(i / 20 + 8) % 16 * 20 + (i + 10) % 20]);
  }
  mri::partial_adjoint(grid, scan.trajectory, scan.samples, {}, mri::Stop::fft, cells);
  EXPECT_LT(distance(download(cells), expected), 1e-6);
}

TEST_P(Nuffts, TheBenchmarksDirectSumsAreRight) {
  const Case scan = random_case({3, 6, 5}, 2);
  copy(view_of(scan.x), scan.images);
  copy(view_of(scan.y), scan.samples);
  const auto forward = direct_forward(scan.trajectory, scan.maps, scan.images, {7, 399});
  const auto adjoint = direct_adjoint(scan.trajectory, scan.maps, scan.samples, {0, 71});
  const Complexes samples = scan.exact.forward(scan.x);
  const Complexes image = scan.exact.adjoint(scan.y);
  EXPECT_LT(distance(Complexes(forward.begin(), forward.end()),
                     {samples[7], samples[399], samples[407], samples[799]}),
            1e-7);
  EXPECT_LT(distance(Complexes(adjoint.begin(), adjoint.end()), {image[0], image[71]}), 1e-7);
}

}  // namespace
}  // namespace ff::test
