#include <array>

#include "src/solve/cg.hpp"
#include "src/solve/fista.hpp"
#include "src/solve/low_rank.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

/// A^H A for a diagonal A.
class Diagonal final : public NormalOperator {
 public:
  Diagonal(const Values& squares, Device device)
      : NormalOperator({{std::ssize(squares)}, device, Communicator::self()}),
        squares_(upload(squares, device)) {}

  void apply(const View<const float>& x, const View<float>& y) override {
    copy(x, y);
    apply_mask(squares_, y);
  }

 private:
  Array<float> squares_;
};

std::vector<int> all_axes() {
  return {0, 1, 2};
}

class NormalSolvers : public OnDevice {
 protected:
  /// With that many floats in a value.
  static Space images(const Shape& shape, int parts) {
    return {.shape = shape, .device = device(), .holders = Communicator::self(), .parts = parts};
  }

  static Values noise_in(const Space& space, std::uint64_t seed) {
    return noise(element_count(space.shape) * space.parts, seed);
  }

  static Values shrunk(Penalty& penalty, float weight, const Values& image) {
    const Array<float> array = upload(image, device());
    penalty.prox(weight, array);
    return download(array);
  }

  static History run(IterativeMethod& method, Index steps) {
    return iterate(method, device(), steps);
  }
};
FF_ON_BOTH_DEVICES(NormalSolvers);

TEST_P(NormalSolvers, CgSolvesTheDampedProblemAndReportsItsResidual) {
  const Values data = noise(50, 1);
  Values squares;
  Values right_side;
  Values expected;
  double residual = 0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const auto a = static_cast<float>(1 + i % 7);
    squares.push_back(a * a);
    right_side.push_back(a * data[i]);
    expected.push_back(a * data[i] / (a * a + 3));
    residual += std::pow(a * expected[i] - data[i], 2);
  }
  Diagonal op(squares, device());
  EXPECT_NEAR(largest_eigenvalue(op), 49, 0.1);
  const Array<float> b = upload(right_side, device());
  const Array<float> x({50}, device());
  Cg method({op, b, inner(data, data)}, 3, x);
  const History history = run(method, 100);
  EXPECT_LT(distance(download(x), expected), 1e-6);
  EXPECT_LT(history.residuals.size(), 20U);
  EXPECT_NEAR(history.residuals.front(), std::sqrt(inner(data, data)), 1e-6);
  EXPECT_NEAR(history.residuals.back(), std::sqrt(residual), 1e-4);
}

TEST_P(NormalSolvers, ZeroDataGivesZeros) {
  Diagonal op(Values(8, 1), device());
  const Array<float> b = zeros<float>({8}, device());
  const Array<float> x = upload(Values(8, NAN), device());
  Cg method({op, b, 0}, 0, x);
  run(method, 5);
  TotalVariation penalty(images({1, 2, 2}, 2), {all_axes()});
  Fista fista({op, b, 0}, penalty, 1, x);
  run(fista, 5);
  EXPECT_EQ(download(x), Values(8, 0));
}

// A periodic plateau of n voxels has two edges, so it moves by 2 lambda / (a^2 n) towards the rest.
TEST_P(NormalSolvers, FistaWithTotalVariationLowersAPlateauAlongEachAxis) {
  for (const Space& space : {images({10, 1, 1}, 1), images({1, 10, 3}, 2), images({2, 3, 10}, 2)}) {
    const Voxels voxels(space.shape, space.parts, all_axes());
    const int axis = static_cast<int>(std::ranges::find(space.shape, 10) - space.shape.begin());
    const Values direction = voxels.parts == 1 ? Values{1} : Values{0.6F, -0.8F};
    Values right_side;
    Values expected;
    for (Index voxel = 0; voxel < voxels.count; ++voxel) {
      const bool high = voxel / voxels.strides[axis] % 10 < 4;
      for (const float part : direction) {
        right_side.push_back(high ? 4 * part : 0);
        expected.push_back(part * (high ? 1 - 2 * 0.8F / (4 * 4) : 2 * 0.8F / (4 * 6)));
      }
    }
    Diagonal op(Values(expected.size(), 4), device());
    const Array<float> b = upload(right_side, device());
    const Array<float> x = zeros<float>(b.shape(), device());
    TotalVariation penalty(space, {all_axes()});
    Fista method({op, b, inner(right_side, right_side) / 4}, penalty, 0.8, x);
    run(method, 100);
    EXPECT_LT(distance(download(x), expected), 1e-4) << axis;
  }
}

TEST_P(NormalSolvers, WaveletsAreOrthonormalForAnySize) {
  for (const Space& space : {images({1, 37, 50}, 2), images({5, 3, 67}, 1), images({1, 1, 2}, 2)}) {
    const Values image = noise_in(space, 2);
    WaveletSparsity shifted(space, {all_axes(), true, 7});
    EXPECT_LT(distance(shrunk(shifted, 0, image), image), 1e-6);

    // With every detail gone, what is left is an orthogonal projection.
    WaveletSparsity fixed(space, {all_axes()});
    const Values smooth = shrunk(fixed, 100, image);
    EXPECT_NEAR(inner(smooth, image), inner(smooth, smooth), 1e-5 * inner(image, image));
    EXPECT_LT(distance(shrunk(fixed, 100, smooth), smooth), 1e-5);
  }
}

TEST_P(NormalSolvers, PenaltiesShrinkAlikeAtAnyMagnitude) {
  const Space space = images({3, 9, 20}, 2);
  const auto shrunk_at = [&](Penalty&& penalty, float magnitude) {
    Values image = noise_in(space, 3);
    for (float& value : image) value *= magnitude;
    image = shrunk(penalty, 0.1F * magnitude, image);
    for (float& value : image) value /= magnitude;
    return image;
  };
  for (const float magnitude : {1e-30F, 1e30F}) {
    EXPECT_LT(distance(shrunk_at(TotalVariation(space, {all_axes()}), magnitude),
                       shrunk_at(TotalVariation(space, {all_axes()}), 1)),
              1e-5);
    EXPECT_LT(distance(shrunk_at(WaveletSparsity(space, {all_axes()}), magnitude),
                       shrunk_at(WaveletSparsity(space, {all_axes()}), 1)),
              1e-5);
  }
}

// Of [frame, z, y, x], a temporal penalty treats each voxel's series alone, and a spatial one each
// frame.
TEST_P(NormalSolvers, PenaltiesCoupleOnlyTheirAxes) {
  const Space series = images({8, 3, 4, 5}, 2);
  const Values movie = noise_in(series, 4);
  constexpr Index frames = 8;
  constexpr Index voxels = 60;
  const auto picked = [](const Values& all, Index first, Index count, Index stride) {
    Values values;
    for (Index i = 0; i < 2 * count; ++i)
      values.push_back(all[2 * (first + i / 2 * stride) + i % 2]);
    return values;
  };
  const auto check = [&]<class Kind>() {
    const auto prox = [](const Space& space, const std::vector<int>& axes, const Values& image) {
      Kind penalty(space, {axes});
      return shrunk(penalty, 0.05F, image);
    };
    const Values in_time = prox(series, {0}, movie);
    const Values in_space = prox(series, {1, 2, 3}, movie);
    EXPECT_GT(distance(in_time, movie), 0.02);
    EXPECT_LT(distance(picked(in_time, 17, frames, voxels),
                       prox(images({frames}, 2), {0}, picked(movie, 17, frames, voxels))),
              1e-6);
    EXPECT_LT(
        distance(picked(in_space, 5 * voxels, voxels, 1),
                 prox(images({3, 4, 5}, 2), all_axes(), picked(movie, 5 * voxels, voxels, 1))),
        1e-6);
  };
  check.operator()<TotalVariation>();
  check.operator()<WaveletSparsity>();
}

TEST_P(NormalSolvers, AWaveletOfDaubechiesShrinksByTheWeight) {
  const double root = std::sqrt(3.0);
  const std::array taps{1 - root, root - 3, 3 + root, -1 - root};
  Values wavelet(64);
  Values expected(64);
  for (std::size_t i = 0; i < taps.size(); ++i) {
    for (const std::size_t part : {0, 1}) {
      const std::size_t at = 2 * (6 + i) + part;
      wavelet[at] =
          static_cast<float>((3.0 + static_cast<double>(part)) * taps.at(i) / std::sqrt(32.0));
      expected[at] = wavelet[at] * (5 - 2) / 5;
    }
  }
  WaveletSparsity penalty(images({1, 1, 32}, 2), {all_axes()});
  EXPECT_LT(distance(shrunk(penalty, 2, wavelet), expected), 1e-6);
}

// Rows of a Fourier matrix are orthogonal, so these frames have the singular values of their terms.
// The smallest lies beyond what float32 could tell from the squares.
TEST_P(NormalSolvers, LowRankShrinksEachBlocksSingularValues) {
  constexpr Index frames = 5;
  const Space space = images({frames, 2, 1, 4, 7}, 2);
  const auto movie = [&](double threshold) {
    Values parts;
    for (Index i = 0; i < element_count(space.shape); ++i) {
      const Index frame = i / 56;
      const Index width = i % 7 < 4 ? 4 : 3;  // of its block
      const Index pixel = i / 7 % 4 * width + i % 7 % 4;
      const double gain = i / 28 % 2 == 0 ? 1 : 2;  // of its set
      std::complex<double> value;
      for (const auto& [term, singular] : {std::pair(0, 100.0), {1, 0.02}, {3, 0.004}}) {
        const double turns = term * (static_cast<double>(frame) / frames +
                                     static_cast<double>(pixel) / static_cast<double>(4 * width));
        value += std::polar(std::max(gain * singular - threshold, 0.0), 2 * M_PI * turns) /
                 std::sqrt(frames * 4 * width);
      }
      parts.insert(parts.end(),
                   {static_cast<float>(value.real()), static_cast<float>(value.imag())});
    }
    return parts;
  };
  LocallyLowRank fixed(space, {4});
  EXPECT_LT(distance(shrunk(fixed, 0.01F, movie(0)), movie(0.01)), 5e-7);
  LocallyLowRank moving(space, {3, true, 7});
  for (int call = 0; call < 6; ++call) {
    EXPECT_LT(distance(shrunk(moving, 0, noise_in(space, 1)), noise_in(space, 1)), 1e-6);
    EXPECT_THAT(shrunk(moving, 100, noise_in(space, 1)), testing::Each(0));
  }
}

// Sums of the outer products of chirps, which are orthonormal. The largest shape does not fit in a
// GPU's shared memory.
TEST_P(NormalSolvers, LowRankTakesMatricesOfAnyShapeRankAndMagnitude) {
  for (const auto& [frames, side, rank, unit] :
       {std::tuple<Index, Index, Index, double>{64, 8, 64, 1},
        {37, 3, 9, 1e-20},
        {21, 5, 2, 1e20},
        {2, 1, 1, 1},
        {1, 4, 1, 1},
        {45, 26, 45, 1}}) {
    SCOPED_TRACE(fmt::format("{} frames of {} x {}", frames, side, side));
    const auto chirp = [](Index term, Index i, Index length) {
      const double turns = static_cast<double>(term * i) / static_cast<double>(length) +
                           0.137 * static_cast<double>(i * i);
      return std::polar(1 / std::sqrt(length), 2 * M_PI * turns);
    };
    const auto movie = [&](double threshold) {
      Values parts;
      for (Index i = 0; i < frames * side * side; ++i) {
        std::complex<double> value;
        for (Index term = 0; term < rank; ++term) {
          const Index level = term / 2;  // so that they come in equal pairs
          value += std::max(std::pow(0.75, level) - threshold, 0.0) *
                   chirp(term, i / (side * side), frames) *
                   chirp(term, i % (side * side), side * side);
        }
        parts.insert(parts.end(), {static_cast<float>(unit * value.real()),
                                   static_cast<float>(unit * value.imag())});
      }
      return parts;
    };
    LocallyLowRank penalty(images({frames, 1, 1, side, side}, 2), {side});
    for (const double threshold : {3e-4, 0.02, 0.4}) {
      EXPECT_LT(distance(shrunk(penalty, static_cast<float>(unit * threshold), movie(0)),
                         movie(threshold)),
                1e-5);
    }
  }
}

// One term's map after another's would give another image, since the variation is isotropic.
TEST_P(NormalSolvers, ASumOfPenaltiesDoesNotDependOnTheirOrder) {
  const Space space = images({4, 3, 5}, 2);
  const auto result = [&](const std::vector<std::vector<int>>& axes) {
    PenaltySum sum(space);
    for (const std::vector<int>& some : axes)
      sum.add(0.1 * static_cast<double>(some.size()),
              std::make_unique<TotalVariation>(space, TotalVariation::Settings{some}));
    for (int call = 0; call < 200; ++call) shrunk(sum, 0.3F, noise_in(space, 1));
    return shrunk(sum, 0.3F, noise_in(space, 1));
  };
  EXPECT_LT(distance(result({{0}, {1, 2}}), result({{1, 2}, {0}})), 1e-4);
  EXPECT_GT(distance(result({{0}, {1, 2}}), result({{1, 2}})), 0.05);
}

}  // namespace
}  // namespace ff::test
